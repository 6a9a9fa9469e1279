/*
 * Unrolled, vectorised and whole-struct loops stride at each access site, yet touch every byte.
 * Such accesses are linear. Reads and writes count alike, since they fetch the same cache lines.
 */
#ifndef BASE_STRIDE_H
#define BASE_STRIDE_H

#include <stddef.h>
#include <stdint.h>

/* One of the accesses that a loop makes to one buffer at one stride. */
struct stride_access {
    int64_t offset; /* from any origin that all share, in any iteration */
    uint64_t width;
};

/* How many bytes of each `stride` > 0 the accesses touch together. Overwrites `accesses`. */
uint64_t stride_covered_bytes(struct stride_access *accesses, size_t count, uint64_t stride);

#endif
