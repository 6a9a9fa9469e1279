/* Peak resident set sizes (RSS), and their gap to the recorded blocks. */
#ifndef VIEWS_MEMORY_RESIDENT_H
#define VIEWS_MEMORY_RESIDENT_H

#include "store/model.h"

/* The highest RSS of any process; may be UNKNOWN. */
uint64_t resident_highest(const struct model *model);

struct resident_gap {
    process_id process; /* 0 if no process has a gap */
    uint64_t resident;
    uint64_t bytes; /* a lower bound, since the spaces need not peak together */
};

/* The process whose RSS is furthest above its blocks, if by more than code and stacks explain. */
struct resident_gap resident_widest_gap(const struct model *model);

#endif
