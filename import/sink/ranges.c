#include "import/sink/memory.h"

void ranges_take(struct memory *memory, const struct record *record)
{
    const struct sink_range *range = &record->range;
    struct record single = *record;
    single.access = (struct sink_access){
        .space = range->space,
        .site = range->site,
        .flags = (range->flags & (ACCESS_WRITE | ACCESS_CONDITIONAL | ACCESS_BY_KERNEL)) |
                 (range->flags & ACCESS_POSTED ? ACCESS_USE_ONLY : 0),
        .width = (uint32_t)MIN(range->size, UINT32_MAX),
        .address = range->address,
        .stated_class = range->access_class,
    };
    accesses_take(memory, &single);
}
