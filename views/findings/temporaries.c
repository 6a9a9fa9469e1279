#include "views/findings/temporaries.h"

#include "views/data/counts.h"
#include "views/findings/what_if.h"

enum {
    MOST_NAMED = 6
};

/* The loop of the pairs that holds a context, on one side; or 0. */
static context_id loop_around(const struct access_index *index, const pair_list *pairs,
                              context_id context, bool is_second)
{
    vec_each (const struct loop_pair *, pair, pairs) {
        const context_id loop = is_second ? (*pair)->second : (*pair)->first;
        if (index_is_within(index, context, loop))
            return loop;
    }
    return 0;
}

static context_id either_loop_around(const struct access_index *index, const pair_list *pairs,
                                     context_id context)
{
    const context_id first = loop_around(index, pairs, context, false);
    return first ? first : loop_around(index, pairs, context, true);
}

/* Sets `*holds_rows` if it is accessed in inner loops, since only the outer ones were checked. */
static bool is_temporary(const struct access_index *index, const pair_list *pairs, buffer_id id,
                         bool *holds_rows)
{
    const struct model *model = index->model;
    const struct buffer *buffer = model_buffer(model, id);
    if (buffer->kind != BUFFER_ALLOCATED || buffer->input || buffer->output || buffer->unseen ||
        buffer->initial_content == CONTENT_READ)
        return false;
    bool in_inner_loops = false;
    const struct row_list patterns = index_patterns_of(index, id);
    vec_each (const pattern_id, row, &patterns) {
        const context_id context = model_pattern(model, *row)->context;
        const context_id loop = either_loop_around(index, pairs, context);
        if (!loop)
            return false;
        in_inner_loops |= innermost_loop(model, context) != loop;
    }
    bool connects = false;
    const struct row_list edges = index_edges_of(index, id);
    vec_each (const uint32_t, row, &edges) {
        const struct edge *edge = model_edge(model, *row);
        if (edge->kind != EDGE_READ_AFTER_WRITE)
            continue;
        const bool crosses = loop_around(index, pairs, edge->from, false) &&
                             loop_around(index, pairs, edge->to, true);
        const bool is_carried =
            edge->carrier &&
            index_is_within(index, either_loop_around(index, pairs, edge->to), edge->carrier);
        /* An approximate edge within one loop may be a loop-carried dependence. */
        if (is_carried || (edge->approximate && !crosses))
            return false;
        connects |= crosses;
    }
    *holds_rows |= connects && in_inner_loops;
    return connects;
}

/* Keeps the removals of the process with the peak, or else of the first that has any. */
static void keep_one_process(const struct model *model, space_id peak_space, finding_list *removals)
{
    process_id chosen = buffer_process(model, removals->items->buffer);
    vec_each (const struct finding, removal, removals)
        if (model_buffer(model, removal->buffer)->space == peak_space)
            chosen = buffer_process(model, removal->buffer);
    size_t kept = 0;
    vec_each (const struct finding, removal, removals)
        if (buffer_process(model, removal->buffer) == chosen)
            removals->items[kept++] = *removal;
    removals->count = kept;
}

static uint64_t peak_saved(const struct rule_context *rule_context, const finding_list *removals)
{
    const uint64_t peak =
        what_if_peak_with(rule_context->store, rule_context->peak_space, rule_context->query->range,
                          removals->items, removals->count);
    return peak == UNKNOWN ? 0 : rule_context->totals[GAIN_PEAK_BYTES] - peak;
}

static void name_all(const struct model *model, const finding_list *removals, struct bytes *out)
{
    uint64_t bytes = 0;
    for (size_t at = 0; at < removals->count; at++) {
        const buffer_id buffer = removals->items[at].buffer;
        bytes = count_add(bytes, model_buffer(model, buffer)->largest);
        if (at < MOST_NAMED)
            bytes_printf(out, "%s %s", at ? "," : "", label_buffer(model, buffer).text);
    }
    if (removals->count > MOST_NAMED)
        bytes_printf(out, " and %zu more", removals->count - MOST_NAMED);
    bytes_printf(out, " (%s)", number_size(bytes).text);
}

uint64_t temporaries_describe(const struct rule_context *rule_context, const pair_list *pairs,
                              struct bytes *out)
{
    const struct model *model = rule_context->model;
    vec_each (const struct loop_pair *, pair, pairs)
        if (!(*pair)->in_step)
            return 0;
    struct freed_interval always = {.when = WHOLE_TRACE};
    finding_list removals = {0};
    bool rows_stay = false;
    struct map seen = {0};
    vec_each (const struct loop_pair *, pair, pairs) {
        const struct row_list patterns =
            index_patterns_within(&rule_context->index, (*pair)->first);
        vec_each (const pattern_id, id, &patterns) {
            const buffer_id buffer = model_pattern(model, *id)->buffer;
            if (!map_get(&seen, buffer) &&
                is_temporary(&rule_context->index, pairs, buffer, &rows_stay))
                vec_push(&removals,
                         (struct finding){.buffer = buffer,
                                          .freed_intervals = {.items = &always, .count = 1}});
            map_set(&seen, buffer, true);
        }
    }
    map_free(&seen);
    if (!removals.count)
        return 0;

    keep_one_process(model, rule_context->peak_space, &removals);
    name_all(model, &removals, out);
    bytes_printf(out, " then %s%s%s", rows_stay ? "shrink" : "disappear",
                 removals.count == 1 ? "s" : "", rows_stay ? " to one iteration's part" : "");
    const uint64_t saved = peak_saved(rule_context, &removals);
    if (saved)
        bytes_printf(out, ", which takes %s%s off the peak", rows_stay ? "up to " : "",
                     number_size(saved).text);
    bytes_append_byte(out, '.');
    vec_free(&removals);
    return saved;
}
