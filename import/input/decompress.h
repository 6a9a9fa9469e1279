/* Reads a file, and decompresses it if it has the magic of gzip or zstd. Used through input.h. */
#ifndef IMPORT_INPUT_DECOMPRESS_H
#define IMPORT_INPUT_DECOMPRESS_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct decompressor;

struct decompressor_status {
    uint64_t bytes_read; /* from the file */
    uint64_t file_size;  /* 0 for a pipe */
    bool compressed;
    bool cut; /* the file ended inside a compressed stream */
};

/* Takes over `descriptor`. `name` and `error` are borrowed. */
struct decompressor *decompressor_create(int descriptor, const char *name, struct error *error);

/* Reads up to `size` decompressed bytes. Returns 0 at the end, or with the error set. */
size_t decompressor_read(struct decompressor *decompressor, char *out, size_t size);

struct decompressor_status decompressor_status(const struct decompressor *decompressor);

/* `most`, or less for a small file: a job leaves thousands of those, and many are open at once. */
size_t decompressor_buffer_size(const struct decompressor *decompressor, size_t most);

/* Takes NULL. */
void decompressor_close(struct decompressor *decompressor);

#endif
