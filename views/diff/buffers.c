/* Peak, allocations and traffic, for the whole run and for each buffer. */
#include "views/reports/buffers.h"

#include "base/alloc.h"
#include "store/evidence.h"
#include "views/diff/parts.h"
#include "views/memory/resident.h"

static uint64_t traffic_of(const struct buffer_row *metrics)
{
    return count_add(metrics->read_bytes, metrics->written_bytes);
}

static bool compares_static_arrays(const struct diff *diff)
{
    return trace_counts_static_arrays(diff->models[BEFORE]) &&
           trace_counts_static_arrays(diff->models[AFTER]);
}

uint64_t diff_uncompared_static_bytes(const struct diff *diff, enum diff_side side)
{
    const struct model *model = diff->models[side];
    return compares_static_arrays(diff)
               ? 0
               : model_space(model, model->overview.peak_space)->static_bytes;
}

/* Traffic leaves out minor buffers, since sources differ in which of those they record. */
static void add_up(struct diff *diff, enum diff_side side)
{
    const struct model *model = diff->models[side];
    const bool sees_blocks = trace_has_allocations(model);
    const bool sees_bytes = trace_measures_traffic(model);
    uint64_t allocated = sees_blocks ? 0 : UNKNOWN;
    uint64_t traffic = sees_bytes ? 0 : UNKNOWN;
    for (buffer_id id = 1; id < model->buffers.count; id++) {
        const struct buffer_row metrics = buffer_totals(model, id);
        if (model_buffer(model, id)->kind == BUFFER_ALLOCATED)
            allocated = count_add(allocated, metrics.bytes);
        if (!metrics.minor)
            traffic = count_add(traffic, traffic_of(&metrics));
    }
    /* A source that records every allocation, and has none, has a peak of 0. */
    const space_id space = model->overview.peak_space;
    const bool none_made = !space && trace_has_every_allocation(model);
    diff->totals[DIFF_PEAK].of[side] = none_made ? 0 : model_space(model, space)->peak;
    diff->totals[DIFF_PEAK].of[side] -= space ? diff_uncompared_static_bytes(diff, side) : 0;
    diff->totals[DIFF_RESIDENT].of[side] = resident_highest(model);
    diff->totals[DIFF_ALLOCATIONS].of[side] = sees_blocks ? model->overview.allocations : UNKNOWN;
    diff->totals[DIFF_ALLOCATED].of[side] = allocated;
    diff->totals[DIFF_TRAFFIC].of[side] = traffic;
}

static bool sees_each_place_once(const struct model *model)
{
    return trace_has_first_visits_only(model) || trace_is_static(model);
}

static void compare_totals(struct diff *diff)
{
    static const char *const needs[DIFF_TOTAL_COUNT] = {
        [DIFF_PEAK] = "it needs allocations in both traces",
        [DIFF_RESIDENT] = "it needs the RSS in both traces",
        [DIFF_TRAFFIC] = "it needs the bytes of all accesses in both traces",
        [DIFF_ALLOCATIONS] = "it needs every allocation in both traces",
        [DIFF_ALLOCATED] = "it needs every allocation in both traces",
    };
    add_up(diff, BEFORE);
    add_up(diff, AFTER);
    const bool alike =
        sees_each_place_once(diff->models[BEFORE]) == sees_each_place_once(diff->models[AFTER]);
    for (enum diff_total total = 0; total < DIFF_TOTAL_COUNT; total++) {
        if (needs[total] && !change_is_known(diff->totals[total]))
            diff->why_not[total] = needs[total];
        else if (needs[total] && !alike)
            diff->why_not[total] = "only one of the traces records more than first visits";
    }
}

static void begin_row(const struct diff *diff, struct diff_row *row)
{
    static const struct {
        enum diff_metric metric;
        enum diff_total total;
    } parts[] = {
        {METRIC_PEAK, DIFF_PEAK},
        {METRIC_BYTES, DIFF_ALLOCATED},
        {METRIC_TRAFFIC, DIFF_TRAFFIC},
        {METRIC_OCCURRENCES, DIFF_ALLOCATIONS},
    };
    row->minor = true;
    for (size_t at = 0; at < COUNT_OF(parts); at++)
        if (!diff->why_not[parts[at].total])
            row->metrics[parts[at].metric] = (struct change){0};
}

static void add_buffer(const struct diff *diff, enum diff_side side, buffer_id id,
                       struct diff_row *row)
{
    const struct model *model = diff->models[side];
    const struct buffer *buffer = model_buffer(model, id);
    const struct buffer_row metrics = buffer_totals(model, id);
    const bool is_held = buffer_is_in_footprint(buffer) &&
                         (buffer->kind != BUFFER_GLOBAL || compares_static_arrays(diff));
    const uint64_t at_peak = buffer->space == model->overview.peak_space ? buffer->live_at_peak : 0;
    const uint64_t amounts[METRIC_COUNT] = {
        [METRIC_PEAK] = is_held ? at_peak : UNKNOWN,
        [METRIC_BYTES] = metrics.bytes,
        [METRIC_TRAFFIC] = traffic_of(&metrics),
        [METRIC_OCCURRENCES] = metrics.allocations,
    };
    for (enum diff_metric metric = 0; metric < METRIC_COUNT; metric++)
        row->metrics[metric].of[side] = count_add(row->metrics[metric].of[side], amounts[metric]);
    /* The runtime's own blocks stay in, so that the rows add up to the change of the peak. */
    row->minor = row->minor && buffer->minor && !is_held;
    diff_row_note_place(
        row, side,
        (struct diff_place){.context = buffer->context, .buffer = id, .site = buffer->place});
}

void diff_add_buffers(struct diff *diff, const struct matching *buffers)
{
    compare_totals(diff);
    if (diff->why_not[DIFF_PEAK] && diff->why_not[DIFF_TRAFFIC])
        return;
    struct diff_row *rows = diff_add_rows(diff, DIFF_BUFFER, buffers->count);
    for (uint32_t at = 0; at < buffers->count; at++)
        begin_row(diff, &rows[at]);
    for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++)
        for (buffer_id id = 1; id < diff->models[side]->buffers.count; id++)
            add_buffer(diff, side, id, &rows[buffers->of[side][id] - 1]);
}
