#include "views/reports/profile_groups.h"

#include "base/alloc.h"
#include "store/activity.h"
#include "store/evidence.h"
#include "store/quirks.h"
#include "views/data/counts.h"
#include "views/reports/profile.h"

struct grouper {
    const struct model *model;
    enum profile_grouping grouping;
    struct intern keys;
    profile_groups groups;
    uint32_t *group_of_site; /* its row + 1, once it is known */
};

/* The wrappers of timed calls do not tell which library they stand in for. */
static const char *module_of(const struct model *model, const struct site *site)
{
    const struct slice name = slice_of(model_string(model, site->name));
    struct library_call call;
    if (site_is_asleep(model, site))
        return "(asleep)";
    if (site->module || scope_is_placeholder(name.data))
        return model_string(model, site->module ? site->module : site->name);
    if (slice_starts_with(name, "MPI_"))
        return "(MPI)";
    if (slice_starts_with(name, "omp "))
        return "(OpenMP)";
    return call_named(name, &call) ? "(waits and I/O)" : "(unknown)";
}

static struct profile_group *group_of(struct grouper *grouper, site_id id)
{
    if (grouper->group_of_site[id])
        return &grouper->groups.items[grouper->group_of_site[id] - 1];
    const struct model *model = grouper->model;
    const struct site *site = model_site(model, id);
    struct profile_group group = {model_string(model, site->function ? site->function : site->name),
                                  module_of(model, site), .file = site->file};
    group.is_asleep = site_is_asleep(model, site);
    uint32_t row;
    if (grouper->grouping == GROUP_BY_MODULE) {
        group = (struct profile_group){group.module, .module = group.module,
                                       .is_asleep = group.is_asleep};
        row = intern_add(&grouper->keys, slice_of(group.name));
    } else if (grouper->grouping == GROUP_BY_LINE && site->line) {
        group.line = site->line;
        row = intern_add(&grouper->keys, INTERN_WORDS(map_key(site->file, site->line)));
    } else {
        row = intern_add(&grouper->keys,
                         INTERN_WORDS(site->function ? site->function : site->name, site->module));
    }
    if (row > grouper->groups.count)
        vec_push(&grouper->groups, group);
    grouper->group_of_site[id] = row;
    return &grouper->groups.items[row - 1];
}

static bool has_own_line(const struct model *model, site_id id)
{
    return model_site(model, id)->line && !model_site(model, id)->runtime;
}

/* Time whose innermost scope or statement is `leaf`. */
struct piece {
    context_id leaf;
    uint64_t amount;
    bool is_estimate;
    bool has_owner; /* it has been counted as a group's self */
};

static void count_for(struct grouper *grouper, site_id site, struct piece *piece)
{
    struct profile_group *group = group_of(grouper, site);
    if (!piece->has_owner)
        group->self = count_add(group->self, piece->amount);
    if (group->counted_for != piece->leaf)
        group->inclusive = count_add(group->inclusive, piece->amount);
    group->counted_for = piece->leaf;
    group->is_estimate |= piece->is_estimate;
    piece->has_owner = true;
}

/* The program's own code without a line stands for itself, and so does a library without a caller.
 */
static void count_for_lines(struct grouper *grouper, struct piece *piece)
{
    const struct model *model = grouper->model;
    for (context_id at = piece->leaf; at; at = model_context(model, at)->parent) {
        const struct context *context = model_context(model, at);
        const struct site *site = model_site(model, context->site);
        if (!piece->has_owner && !site->runtime)
            count_for(grouper, context->site, piece);
        if (has_own_line(model, context->call_site))
            count_for(grouper, context->call_site, piece);
    }
    if (!piece->has_owner)
        count_for(grouper, model_context(model, piece->leaf)->site, piece);
}

static void count_piece(struct grouper *grouper, struct piece piece)
{
    const struct model *model = grouper->model;
    if (grouper->grouping == GROUP_BY_LINE) {
        count_for_lines(grouper, &piece);
        return;
    }
    for (context_id at = piece.leaf; at; at = model_context(model, at)->parent) {
        const struct context *context = model_context(model, at);
        const struct site *site = model_site(model, context->site);
        const bool is_part = site->kind == SITE_STATEMENT || site->kind == SITE_LOOP ||
                             site->kind == SITE_CONDITIONAL ||
                             model_site(model, context->call_site)->inlines;
        /* The scopes of our tracer have no module, but their samples do. */
        const bool is_skipped = grouper->grouping == GROUP_BY_SYMBOL
                                    ? is_part && context->parent
                                    : piece.has_owner && !site->module;
        if (!is_skipped)
            count_for(grouper, context->site, &piece);
    }
}

/* Samples may go deeper than the scopes: to a statement or a library. This moves their time there.
 */
static void split_by_samples(struct store *store, const struct query *query,
                             struct profile_row *rows)
{
    const struct model *model = store_model(store);
    const struct query of_lines = profile_query_of_lines(model, query);
    if (!of_lines.event || !trace_samples_time(model))
        return;
    struct profile_row *lines = profile_by_context(store, &of_lines);
    for (context_id id = 1; id < model->contexts.count; id++) {
        uint64_t *of_scope = &rows[model_context(model, id)->parent].timed_self;
        if (lines[id].self && !rows[id].calls) {
            rows[id].timed_self = MIN(lines[id].self, *of_scope);
            *of_scope -= rows[id].timed_self;
        }
    }
    free(lines);
}

static int compare_groups(const void *a, const void *b)
{
    const struct profile_group *left = a;
    const struct profile_group *right = b;
    return FIRST_ORDER(COMPARE(left->is_asleep, right->is_asleep), COMPARE(right->self, left->self),
                       COMPARE(right->inclusive, left->inclusive), strcmp(left->name, right->name),
                       COMPARE(left->line, right->line));
}

profile_groups profile_groups_compute(struct store *store, const struct query *query,
                                      enum profile_grouping grouping)
{
    const struct model *model = store_model(store);
    struct grouper grouper = {model, grouping,
                              .group_of_site = NEW_ARRAY(uint32_t, model->sites.count)};
    const bool by_side_times = profile_has_side_times(model, query);
    struct query counted = by_side_times ? profile_query_of_lines(model, query) : *query;
    counted.by_statement = true;
    struct profile_row *rows = profile_by_context(store, &counted);
    split_by_samples(store, &counted, rows);
    for (context_id id = 1; id < model->contexts.count; id++) {
        const uint64_t amount = rows[id].timed_self;
        if (amount && amount != UNKNOWN && site_is_work(model_context_site(model, id)))
            count_piece(
                &grouper,
                (struct piece){id, amount, .is_estimate = rows[id].is_estimate || by_side_times});
    }
    vec_sort(&grouper.groups, compare_groups);
    free(rows);
    free(grouper.group_of_site);
    intern_free(&grouper.keys);
    return grouper.groups;
}
