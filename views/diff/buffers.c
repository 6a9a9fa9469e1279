/* Peak, allocations and traffic, for the whole run and for each buffer. */
#include "views/reports/buffers.h"

#include "base/alloc.h"
#include "store/evidence.h"
#include "views/diff/parts.h"

static uint64_t traffic_of(const struct buffer_row *figures)
{
    return count_add(figures->read_bytes, figures->written_bytes);
}

/* Traffic is that of the program's own data, since sources differ in what else they see. */
static void add_up(struct diff *diff, enum diff_side side)
{
    const struct model *model = diff->models[side];
    const bool sees_blocks = trace_has_allocations(model);
    const bool sees_bytes = trace_measures_traffic(model);
    uint64_t allocated = sees_blocks ? 0 : UNKNOWN;
    uint64_t traffic = sees_bytes ? 0 : UNKNOWN;
    for (buffer_id id = 1; id < model->buffers.count; id++) {
        const struct buffer_row figures = buffer_figures(model, id);
        if (model->buffers.items[id].kind == BUFFER_ALLOCATED)
            allocated = count_add(allocated, figures.bytes);
        if (!figures.minor)
            traffic = count_add(traffic, traffic_of(&figures));
    }
    /* A source that sees every allocation, and saw none, has a peak of 0. */
    const space_id space = model->overview.peak_space;
    const bool none_made = !space && trace_has_every_allocation(model);
    diff->totals[DIFF_PEAK].of[side] = none_made ? 0 : model->spaces.items[space].peak;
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
            diff->why_not[total] = "only one of the traces records every visit to a place";
    }
}

static void begin_row(const struct diff *diff, struct diff_row *row)
{
    static const struct {
        enum diff_figure figure;
        enum diff_total total;
    } parts[] = {
        {FIGURE_PEAK, DIFF_PEAK},
        {FIGURE_BYTES, DIFF_ALLOCATED},
        {FIGURE_TRAFFIC, DIFF_TRAFFIC},
        {FIGURE_COUNT_OF, DIFF_ALLOCATIONS},
    };
    row->minor = true;
    for (size_t at = 0; at < COUNT_OF(parts); at++)
        if (!diff->why_not[parts[at].total])
            row->figures[parts[at].figure] = (struct change){0};
}

static void add_buffer(const struct model *model, enum diff_side side, buffer_id id,
                       struct diff_row *row)
{
    const struct buffer *buffer = &model->buffers.items[id];
    const struct buffer_row figures = buffer_figures(model, id);
    const bool is_held = buffer->kind == BUFFER_ALLOCATED || buffer->kind == BUFFER_HELD_BEFORE;
    const uint64_t at_peak = buffer->space == model->overview.peak_space ? buffer->live_at_peak : 0;
    const uint64_t amounts[FIGURE_COUNT] = {
        [FIGURE_PEAK] = is_held ? at_peak : UNKNOWN,
        [FIGURE_BYTES] = figures.bytes,
        [FIGURE_TRAFFIC] = traffic_of(&figures),
        [FIGURE_COUNT_OF] = figures.allocations,
    };
    for (enum diff_figure figure = 0; figure < FIGURE_COUNT; figure++)
        row->figures[figure].of[side] = count_add(row->figures[figure].of[side], amounts[figure]);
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
            add_buffer(diff->models[side], side, id, &rows[buffers->of[side][id] - 1]);
}
