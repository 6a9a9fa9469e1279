/* Small helpers for the counts of a model, which all views must apply alike. */
#ifndef VIEWS_DATA_COUNTS_H
#define VIEWS_DATA_COUNTS_H

#include "store/series.h"

/* Like count_add(). The result is never below 0. */
static inline uint64_t count_subtract(uint64_t from, uint64_t amount)
{
    return from == UNKNOWN || amount == UNKNOWN ? UNKNOWN : from - MIN(from, amount);
}

/* For sorting: the largest first, and UNKNOWN last, since adding 1 wraps it round. */
static inline int count_compare_descending(uint64_t left, uint64_t right)
{
    return COMPARE(right + 1, left + 1);
}

/* Scales a value from 0..top to 0..steps. It rounds up, so that any nonzero value shows. */
static inline int count_scale(uint64_t value, uint64_t top, int steps)
{
    if (value == UNKNOWN || top == 0)
        return 0;
    const long double exact = (long double)MIN(value, top) * steps / (long double)top;
    return (int)exact + (exact > (int)exact);
}

/* A collector's own totals and async spans are on no stack, and would count a time twice. */
static inline bool site_is_work(const struct site *site)
{
    return !site->collector_total && site->kind != SITE_ASYNC;
}

/* A static source gives a block of unknown size one placeholder byte, to show that it is live. */
static inline bool buffer_is_unsized(const struct buffer *buffer)
{
    return buffer->largest == UNKNOWN && buffer->access_evidence == EVIDENCE_STATIC;
}

static inline process_id buffer_process(const struct model *model, buffer_id buffer)
{
    return model_space(model, model_buffer(model, buffer)->space)->process;
}

/* The ids among which the buffers of a process lie. */
static inline struct buffer_range process_buffers(const struct model *model, process_id process)
{
    struct buffer_range all = {UINT32_MAX, 0};
    model_each (const struct space, space, &model->spaces) {
        if (space->process == process && space->end_buffer) {
            const struct buffer_range own = model_buffers_of(model, (space_id)space_row);
            all = (struct buffer_range){MIN(all.first, own.first), MAX(all.end, own.end)};
        }
    }
    return all;
}

/* The bytes of a footprint's series at a position. It has no item while nothing is live. */
static inline uint64_t level_at(struct series *series, position at)
{
    struct level_item level;
    return series_level_at(series, at, &level) ? level.value : 0;
}

/* The levels of the first simulated hierarchy, which are the first rows of `cache_levels`. */
static inline size_t first_hierarchy_levels(const struct model *model)
{
    size_t levels = 0;
    while (levels < model->cache_levels.count && model_cache_level(model, levels)->hierarchy == 0)
        levels++;
    return levels;
}

#endif
