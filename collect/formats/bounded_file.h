/* A log that another process writes for the program, within --log-limit and the free space. */
#ifndef COLLECT_FORMATS_BOUNDED_FILE_H
#define COLLECT_FORMATS_BOUNDED_FILE_H

#include "base/bytes.h"

struct bounded_file {
    const char *path;
    int descriptor; /* or -1 */
    uint64_t limit; /* 0 for none */
    uint64_t size;
    uint64_t granted; /* the size for which the file system was last found to have room */
};

/* Only its owner can read it, since a log names the user's code and holds its values. */
bool bounded_file_create(struct bounded_file *file, const char *path, uint64_t limit,
                         struct error *error);

/* How many of `wanted` further bytes may be written. */
uint64_t bounded_file_room(struct bounded_file *file, uint64_t wanted);

bool bounded_file_append(struct bounded_file *file, struct slice data, struct error *error);

/* With `is_cut`, it tells the user why the log ends before the run does. */
void bounded_file_close(struct bounded_file *file, bool is_cut, struct error *error);

#endif
