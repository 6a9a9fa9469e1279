/* Which rank each of several traces stands for, where the traces themselves do not say. */
#ifndef IMPORT_RANKS_H
#define IMPORT_RANKS_H

#include <stddef.h>
#include <stdint.h>

/*
 * A rank for each path, in an array that the caller frees: the numbers in the paths if those look
 * like ranks, and else the order of the paths. A single trace gets UNKNOWN, as does one without a
 * number among numbered ones.
 */
uint64_t *ranks_of_paths(const char *const *paths, size_t count);

#endif
