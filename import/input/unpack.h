/* Reads a file, and decompresses it if it has the magic of gzip or zstd. Used through input.h. */
#ifndef IMPORT_INPUT_UNPACK_H
#define IMPORT_INPUT_UNPACK_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct unpacker;

struct unpacker_status {
    uint64_t bytes_read; /* from the file */
    uint64_t file_size;  /* 0 for a pipe */
    bool packed;
    bool cut; /* the file ended inside a compressed stream */
};

/* Takes over `descriptor`. `name` and `error` are borrowed. */
struct unpacker *unpacker_create(int descriptor, const char *name, struct error *error);

/* Reads up to `size` decompressed bytes. Returns 0 at the end, or with the error set. */
size_t unpacker_read(struct unpacker *unpacker, char *out, size_t size);

struct unpacker_status unpacker_status(const struct unpacker *unpacker);

/* `most`, or less for a small file: a job leaves thousands of those, and many are open at once. */
size_t unpacker_buffer_size(const struct unpacker *unpacker, size_t most);

/* Takes NULL. */
void unpacker_close(struct unpacker *unpacker);

#endif
