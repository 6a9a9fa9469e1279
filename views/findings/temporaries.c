#include "views/findings/temporaries.h"

#include "base/alloc.h"
#include "views/data/counts.h"
#include "views/findings/what_if.h"

enum {
    MOST_NAMED = 6
};

/* The facts that decide whether a buffer is a temporary of the pair. */
struct role {
    bool connects;   /* the second loop reads what the first wrote */
    bool is_needed;  /* elsewhere, or from one iteration to another */
    bool holds_rows; /* accessed in inner loops; only the outer loops were checked */
};

enum side {
    SIDE_NEITHER,
    SIDE_FIRST,
    SIDE_SECOND
};

/* Which loop of the pair contains a context. */
struct membership {
    enum side side;
    context_id loop; /* of that side */
};

/* By context. The caller frees them. */
static struct membership *find_memberships(const struct model *model, const pair_list *pairs)
{
    struct membership *memberships = NEW_ARRAY(struct membership, model->contexts.count);
    vec_each (const struct loop_pair *, pair, pairs) {
        memberships[(*pair)->first] = (struct membership){SIDE_FIRST, (*pair)->first};
        memberships[(*pair)->second] = (struct membership){SIDE_SECOND, (*pair)->second};
    }
    for (context_id id = 1; id < model->contexts.count; id++)
        if (!memberships[id].side)
            memberships[id] = memberships[model_context(model, id)->parent];
    return memberships;
}

/* By buffer. The caller frees them. */
static struct role *find_roles(const struct model *model, const pair_list *pairs)
{
    struct membership *memberships = find_memberships(model, pairs);
    struct role *roles = NEW_ARRAY(struct role, model->buffers.count);
    model_each (const struct pattern, pattern, &model->patterns) {
        const struct membership membership = memberships[pattern->context];
        roles[pattern->buffer].is_needed |= membership.side == SIDE_NEITHER;
        roles[pattern->buffer].holds_rows |=
            innermost_loop(model, pattern->context) != membership.loop;
    }
    model_each (const struct edge, edge, &model->edges) {
        if (edge->kind != EDGE_READ_AFTER_WRITE)
            continue;
        const bool connects =
            memberships[edge->from].side == SIDE_FIRST && memberships[edge->to].side == SIDE_SECOND;
        const bool is_carried =
            edge->carrier && model_is_within(model, memberships[edge->to].loop, edge->carrier);
        roles[edge->buffer].connects |= connects;
        /* An approximate edge within one loop may be a loop-carried dependence. */
        roles[edge->buffer].is_needed |= is_carried || (edge->approximate && !connects);
    }
    free(memberships);
    return roles;
}

static bool is_temporary(const struct buffer *buffer, struct role role)
{
    return role.connects && !role.is_needed && buffer->kind == BUFFER_ALLOCATED && !buffer->input &&
           !buffer->output && !buffer->unseen;
}

/* Keeps the removals of the process with the peak, or else of the first that has any. */
static void keep_one_process(const struct model *model, finding_list *removals)
{
    process_id chosen = buffer_process(model, removals->items->buffer);
    vec_each (const struct finding, removal, removals)
        if (model_buffer(model, removal->buffer)->space == model->overview.peak_space)
            chosen = buffer_process(model, removal->buffer);
    size_t kept = 0;
    vec_each (const struct finding, removal, removals)
        if (buffer_process(model, removal->buffer) == chosen)
            removals->items[kept++] = *removal;
    removals->count = kept;
}

static uint64_t peak_saved(const struct rule_context *rule_context, const finding_list *removals)
{
    const space_id space = rule_context->model->overview.peak_space;
    const uint64_t peak =
        what_if_peak_with(rule_context->store, space, removals->items, removals->count);
    return peak == UNKNOWN ? 0 : model_space(rule_context->model, space)->peak - peak;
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
    struct role *roles = find_roles(model, pairs);
    struct freed_interval always = {.when = WHOLE_TRACE};
    finding_list removals = {0};
    bool rows_stay = false;
    for (buffer_id id = 1; id < model->buffers.count; id++) {
        const struct buffer *buffer = model_buffer(model, id);
        if (!is_temporary(buffer, roles[id]))
            continue;
        rows_stay |= roles[id].holds_rows;
        vec_push(&removals,
                 (struct finding){.buffer = id, .freed_intervals = {.items = &always, .count = 1}});
    }
    free(roles);
    if (!removals.count)
        return 0;

    keep_one_process(model, &removals);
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
