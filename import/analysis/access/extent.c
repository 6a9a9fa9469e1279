#include "import/analysis/access/extent.h"

static void sort_by_stride(struct repeat *repeats, size_t count)
{
    for (size_t sorted = 1; sorted < count; sorted++) {
        for (size_t at = sorted; at > 0 && repeats[at].stride < repeats[at - 1].stride; at--) {
            const struct repeat shorter = repeats[at];
            repeats[at] = repeats[at - 1];
            repeats[at - 1] = shorter;
        }
    }
}

bool extent_repeat(struct extent *extent, struct repeat *repeats, size_t count)
{
    bool exact = true;
    sort_by_stride(repeats, count);
    for (const struct repeat *repeat = repeats; repeat < repeats + count; repeat++) {
        struct repeat *outermost = &extent->repeats[0];
        const uint64_t reach = extent_reach(extent, 0);
        if (repeat->stride < reach || (repeat->stride == reach && extent->dimensions == 0)) {
            exact = exact && repeat->stride == reach;
            extent->end = extent->start + reach + repeat->stride * (repeat->count - 1);
            extent->dimensions = 0;
        } else if (extent->dimensions && repeat->stride == outermost->stride * outermost->count) {
            outermost->count *= repeat->count;
        } else {
            memmove(outermost + 1, outermost, extent->dimensions++ * sizeof *outermost);
            *outermost = *repeat;
        }
    }
    return exact;
}

uint64_t count_share(uint64_t value, uint64_t part, uint64_t whole)
{
    if (value == UNKNOWN || part == whole)
        return value;
    const uint64_t of_remainder =
        (uint64_t)((long double)(value % whole) * (long double)part / (long double)whole);
    return count_add(count_multiply(value / whole, part), of_remainder);
}
