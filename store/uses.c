#include "store/uses.h"

#include "base/alloc.h"

/* What has accrued by `at`. Differences of these add up to the amount, however it is cut. */
static uint64_t part_before(uint64_t amount, struct interval when, position at)
{
    return at == when.end ? amount
                          : (uint64_t)((long double)amount * (long double)(at - when.start) /
                                       (long double)(when.end - when.start));
}

static bool clip(position *start, position *end, uint64_t *const *amounts, size_t count,
                 struct interval range)
{
    const struct interval when = {*start, *end};
    if (when.start > when.end || !interval_overlaps(when, range))
        return false;
    *start = MAX(when.start, range.start);
    *end = MIN(when.end, range.end);
    for (size_t at = 0; at < count && when.start < when.end; at++)
        if (*amounts[at] != UNKNOWN)
            *amounts[at] =
                part_before(*amounts[at], when, *end) - part_before(*amounts[at], when, *start);
    return true;
}

bool file_use_clip(struct file_use *use, struct interval range)
{
    uint64_t *const amounts[] = {&use->calls,       &use->opens,         &use->stats,
                                 &use->read_bytes,  &use->written_bytes, &use->system_time,
                                 &use->library_time};
    return clip(&use->start, &use->end, amounts, COUNT_OF(amounts), range);
}

bool processor_use_clip(struct processor_use *use, struct interval range)
{
    uint64_t *const amounts[] = {&use->running, &use->ready, &use->working};
    return clip(&use->start, &use->end, amounts, COUNT_OF(amounts), range);
}
