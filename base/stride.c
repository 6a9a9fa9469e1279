#include "base/stride.h"

#include "base/number.h"
#include "base/vec.h"

static int compare_offsets(const void *a, const void *b)
{
    const struct stride_access *left = a;
    const struct stride_access *right = b;
    return COMPARE(left->offset, right->offset);
}

uint64_t stride_covered_bytes(struct stride_access *accesses, size_t count, uint64_t stride)
{
    uint64_t reached = 0;
    for (struct stride_access *access = accesses; access < accesses + count; access++) {
        const uint64_t rest = number_magnitude(access->offset) % stride;
        const uint64_t start = access->offset < 0 && rest ? stride - rest : rest;
        const uint64_t width = MIN(access->width, stride);
        const uint64_t within = MIN(width, stride - start);
        *access = (struct stride_access){(int64_t)start, within};
        /* Bytes past the end of one stride cover the start of the next. */
        reached = MAX(reached, width - within);
    }
    qsort(accesses, count, sizeof *accesses, compare_offsets);

    uint64_t covered = reached;
    for (const struct stride_access *access = accesses; access < accesses + count; access++) {
        const uint64_t start = MAX(reached, (uint64_t)access->offset);
        reached = MAX(reached, (uint64_t)access->offset + access->width);
        covered += reached - start;
    }
    return covered;
}
