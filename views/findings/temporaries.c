#include "views/findings/temporaries.h"

#include "base/alloc.h"
#include "views/findings/what_if.h"

enum {
    MOST_NAMED = 6
};

/* What speaks for and against a buffer's being a temporary of the pair. */
struct role {
    bool joins;      /* the second loop reads what the first wrote */
    bool is_needed;  /* elsewhere, or from one iteration to another */
    bool holds_rows; /* inner loops pass it on; only the outer ones were judged */
};

/* By buffer. The caller frees them. */
static struct role *find_roles(const struct model *model, const struct loop_pair *pair)
{
    struct role *roles = NEW_ARRAY(struct role, model->buffers.count);
    vec_each (const struct pattern, pattern, &model->patterns) {
        const context_id loop = innermost_loop(model, pattern->context);
        roles[pattern->buffer].is_needed |=
            !model_is_within(model, pattern->context, pair->first) &&
            !model_is_within(model, pattern->context, pair->second);
        roles[pattern->buffer].holds_rows |= loop != pair->first && loop != pair->second;
    }
    vec_each (const struct edge, edge, &model->edges) {
        if (edge->kind != EDGE_READ_AFTER_WRITE)
            continue;
        struct role *role = &roles[edge->buffer];
        const bool from_first = model_is_within(model, edge->from, pair->first);
        const bool to_second = model_is_within(model, edge->to, pair->second);
        role->joins |= from_first && to_second;
        /* Sums do not show in which iteration a value is read, so a loop may not read its own. */
        role->is_needed |= (edge->carrier && model_is_within(model, pair->first, edge->carrier)) ||
                           edge->carrier == pair->second ||
                           (edge->approximate && !(from_first && to_second));
    }
    return roles;
}

static bool is_temporary(const struct buffer *buffer, struct role role)
{
    return role.joins && !role.is_needed && buffer->kind == BUFFER_ALLOCATED && !buffer->input &&
           !buffer->output && !buffer->unseen;
}

static uint64_t peak_saved(const struct inquiry *inquiry, const finding_list *removals)
{
    const space_id space = inquiry->model->overview.peak_space;
    const uint64_t peak =
        what_if_peak_with(inquiry->store, space, removals->items, removals->count);
    return peak == UNKNOWN ? 0 : inquiry->model->spaces.items[space].peak - peak;
}

static void name_all(const struct model *model, const finding_list *removals, struct bytes *out)
{
    uint64_t bytes = 0;
    for (size_t at = 0; at < removals->count; at++) {
        const buffer_id buffer = removals->items[at].buffer;
        bytes = figure_add(bytes, model->buffers.items[buffer].largest);
        if (at < MOST_NAMED)
            bytes_printf(out, "%s %s", at ? "," : "", label_buffer(model, buffer).text);
    }
    if (removals->count > MOST_NAMED)
        bytes_printf(out, " and %zu more", removals->count - MOST_NAMED);
    bytes_printf(out, " (%s)", number_size(bytes).text);
}

uint64_t temporaries_describe(const struct inquiry *inquiry, const struct loop_pair *pair,
                              struct bytes *out)
{
    const struct model *model = inquiry->model;
    if (!pair->in_step)
        return 0;
    struct role *roles = find_roles(model, pair);
    struct absence always = {.when = WHOLE_TRACE};
    finding_list removals = {0};
    bool rows_stay = false;
    for (buffer_id id = 1; id < model->buffers.count; id++) {
        const struct buffer *buffer = &model->buffers.items[id];
        if (!is_temporary(buffer, roles[id]))
            continue;
        rows_stay |= roles[id].holds_rows;
        vec_push(&removals,
                 (struct finding){.buffer = id, .absences = {.items = &always, .count = 1}});
    }
    free(roles);
    if (!removals.count)
        return 0;

    name_all(model, &removals, out);
    bytes_printf(out, " then %s%s%s", rows_stay ? "shrink" : "disappear",
                 removals.count == 1 ? "s" : "", rows_stay ? " to one iteration's part" : "");
    const uint64_t saved = peak_saved(inquiry, &removals);
    if (saved)
        bytes_printf(out, ", which takes %s%s off the peak", rows_stay ? "up to " : "",
                     number_size(saved).text);
    bytes_append_byte(out, '.');
    vec_free(&removals);
    return saved;
}
