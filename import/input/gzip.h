/* Inflates the members of a gzip file. A build has gzip_isal.c, or else the slower gzip_zlib.c. */
#ifndef IMPORT_INPUT_GZIP_H
#define IMPORT_INPUT_GZIP_H

#include "base/slice.h"

struct gzip;

struct gzip_step {
    size_t produced;
    bool ends_member;  /* another may follow */
    const char *fault; /* NULL unless the data is damaged */
};

struct gzip *gzip_create(void);

/* Consumes from `rest`, which may be cut anywhere, until that or `out` or the member ends. */
struct gzip_step gzip_inflate(struct gzip *gzip, struct slice *rest, char *out, size_t size);

/* Takes NULL. */
void gzip_close(struct gzip *gzip);

#endif
