/* Hashes that logs hold, so they never change. Nothing here allocates. */
#ifndef BASE_FINGERPRINT_H
#define BASE_FINGERPRINT_H

#include "base/slice.h"

/* Continues a hash, which starts as 0. */
uint64_t fingerprint_add(uint64_t hash, struct slice data);

/*
 * Tells one version of a file from another; 0 if it cannot be read. That is by its content, or if
 * it is too large to read at once, by its size and modification time. `buffer` is scratch.
 */
uint64_t fingerprint_of_file(const char *path, char *buffer, size_t size);

#endif
