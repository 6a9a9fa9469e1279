#include "views/calls/calls.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/text.h"
#include "store/activity.h"
#include "store/args.h"
#include "store/quirks.h"
#include "views/data/counts.h"
#include "views/data/scan.h"
#include "views/text/labels.h"

enum {
    DEFAULT_ROWS = 1000000,
    MOST_GROUPS = 10000
};

const char *const call_grouping_names[] = {"call",   "name",  "rank", "track",
                                           "caller", "args.", NULL};

struct gatherer {
    struct calls calls;
    const struct model *model;
    const struct query *query;
    uint64_t most_rows;
    uint64_t shortest_kept;
    struct map group_of_key; /* where the group follows from a context or a track */
    struct bytes args;
    struct bytes name;
};

static void add_messages(struct store *store, const struct call *call, struct bytes *args)
{
    struct series links = store_series(store, SERIES_LINKS, call->track, 0);
    uint64_t bytes = 0;
    uint64_t peer = UNKNOWN;
    size_t count = 0;
    union item item;
    for (uint64_t at = series_count_before(&links, call->when.start);
         series_get(&links, at, &item) && item.when.start <= call->when.end; at++) {
        if (item.link.bytes == UNKNOWN || item.link.more_messages ||
            !link_is_in(&item.link, call->when))
            continue;
        bytes = count_add(bytes, item.link.bytes);
        peer = !count++ || peer == item.link.other_rank ? item.link.other_rank : UNKNOWN;
    }
    if (count && args_find(bytes_slice(args), "bytes").type == ARG_NONE)
        args_add_number(args, "bytes", "%" PRIu64, bytes);
    if (peer != UNKNOWN && args_find(bytes_slice(args), "peer").type == ARG_NONE)
        args_add_number(args, "peer", "%" PRIu64, peer);
}

struct slice call_arguments(struct store *store, const struct call *call, struct bytes *out)
{
    const struct model *model = store_model(store);
    bytes_assign(out, store_args(store, call->args));
    if (model->message_totals.count &&
        site_is_communication_or_sync(model_context_site(model, call->context)))
        add_messages(store, call, out);
    return bytes_slice(out);
}

static struct context_set choose_contexts(struct gatherer *gatherer)
{
    const struct model *model = gatherer->model;
    const struct query *query = gatherer->query;
    struct context_set chosen = {0};
    bool *is_sampled = NEW_ARRAY(bool, model->contexts.count); /* as is the chosen scope above it */
    string_id name = 0;
    for (context_id id = 1; id < model->contexts.count; id++) {
        const struct context *context = model_context(model, id);
        const struct site *site = model_site(model, context->site);
        const bool is_asked = query->scope_sites
                                  ? query->scope_sites[context->site] || is_sampled[context->parent]
                                  : (site_is_work(site) || query->all) &&
                                        !scope_is_placeholder(model_string(model, site->name));
        is_sampled[id] = is_asked && site->caller && query->scope_sites;
        gatherer->calls.is_sampled |= is_sampled[id];
        if (!is_asked || site->caller || !context->calls)
            continue;
        context_set_add(&chosen, model, id);
        gatherer->calls.has_several_names |= name && name != site->name;
        name = site->name;
    }
    free(is_sampled);
    return chosen;
}

static const char *name_of(const struct model *model, const struct call *call)
{
    return model_string(model, model_context_site(model, call->context)->name);
}

static void name_group(struct gatherer *gatherer, const struct call *call, struct bytes *name)
{
    const struct model *model = gatherer->model;
    const size_t grouping = gatherer->query->grouping;
    name->length = 0;
    if (grouping == CALLS_BY_ARGUMENT)
        arg_append_value(name,
                         args_find(bytes_slice(&gatherer->args), gatherer->query->calls.argument));
    else if (grouping == CALLS_BY_NAME)
        bytes_append_string(name, name_of(model, call));
    else if (grouping == CALLS_BY_RANK)
        bytes_append_string(name,
                            label_process(model, model_track(model, call->track)->process).text);
    else if (grouping == CALLS_BY_TRACK)
        bytes_append_string(name, label_call_track(model, call->track).text);
    else
        bytes_append_string(name, label_caller(model, call->context).text);
}

static struct call_group *group_of(struct gatherer *gatherer, const struct call *call)
{
    struct calls *calls = &gatherer->calls;
    const size_t grouping = gatherer->query->grouping;
    const uint64_t key =
        grouping == CALLS_BY_RANK || grouping == CALLS_BY_TRACK ? call->track : call->context;
    uint64_t id = grouping == CALLS_BY_ARGUMENT ? 0 : map_get(&gatherer->group_of_key, key);
    if (id)
        return &calls->groups.items[id - 1];
    name_group(gatherer, call, &gatherer->name);
    struct slice name = bytes_slice(&gatherer->name);
    if (calls->groups.count >= MOST_GROUPS && !intern_find(&calls->group_names, name))
        name = slice_of("(further groups)");
    id = intern_add(&calls->group_names, name);
    if (id > calls->groups.count)
        vec_push(&calls->groups,
                 (struct call_group){.name = intern_key(&calls->group_names, (uint32_t)id).data});
    map_set(&gatherer->group_of_key, key, id);
    return &calls->groups.items[id - 1];
}

static int compare_calls(const void *a, const void *b, void *context)
{
    const struct model *model = ((const struct gatherer *)context)->model;
    const struct call *left = a;
    const struct call *right = b;
    return FIRST_ORDER(COMPARE(call_duration(model, right), call_duration(model, left)),
                       COMPARE(left->when.start, right->when.start),
                       COMPARE(left->track, right->track), COMPARE(left->context, right->context));
}

static void keep_longest(struct gatherer *gatherer)
{
    struct calls *calls = &gatherer->calls;
    vec_sort_with(&calls->rows, compare_calls, gatherer);
    if (calls->rows.count > gatherer->most_rows) {
        calls->rows.count = gatherer->most_rows;
        gatherer->shortest_kept = call_duration(gatherer->model, vec_last(&calls->rows));
    }
}

static void add_to_group(const struct model *model, struct call_group *group,
                         const struct call *call)
{
    const uint64_t duration = call_duration(model, call);
    if (!group->durations.count || duration > call_duration(model, &group->longest))
        group->longest = *call;
    distribution_add(&group->durations, duration);
    group->total = count_add(group->total, duration);
}

static void add_call(struct gatherer *gatherer, const struct call *call)
{
    struct calls *calls = &gatherer->calls;
    const struct query *query = gatherer->query;
    const struct call_choice *choice = &query->calls;
    const uint64_t duration = call_duration(gatherer->model, call);
    if (duration < choice->least || (choice->too_long && duration >= choice->too_long))
        return;
    if (choice->pattern || query->grouping == CALLS_BY_ARGUMENT)
        call_arguments(calls->store, call, &gatherer->args);
    if (choice->pattern && !args_match(bytes_slice(&gatherer->args), choice->pattern) &&
        !text_matches(name_of(gatherer->model, call), choice->pattern))
        return;
    struct call_group *group = query->grouping ? group_of(gatherer, call) : NULL;
    if (group && choice->group && strcmp(group->name, choice->group) != 0)
        return;
    add_to_group(gatherer->model, &calls->all, call);
    if (group && calls->is_grouped)
        add_to_group(gatherer->model, group, call);
    else if (duration >= gatherer->shortest_kept)
        vec_push(&calls->rows, *call);
    if (calls->rows.count / 2 > gatherer->most_rows)
        keep_longest(gatherer);
}

static int compare_groups(const void *a, const void *b)
{
    const struct call_group *left = a;
    const struct call_group *right = b;
    return FIRST_ORDER(COMPARE(right->total, left->total), strcmp(left->name, right->name));
}

struct calls calls_compute(struct store *store, const struct query *query)
{
    const struct model *model = store_model(store);
    struct gatherer gatherer = {
        .calls = {.store = store, .is_grouped = query->grouping && !query->calls.group},
        .model = model,
        .query = query,
        .most_rows = query->calls.most_rows ? query->calls.most_rows : DEFAULT_ROWS,
    };
    struct calls *calls = &gatherer.calls;
    struct context_set chosen = choose_contexts(&gatherer);
    struct scan scan = scan_of(store, SERIES_SPANS);
    scan.contexts = &chosen;
    scan.tracks = query->tracks;
    scan.starts = query->range;
    scan.least_length = count_subtract(query->calls.least, 1) << model->overview.subtick_bits;
    while (scan_next(&scan)) {
        const struct span_item *span = &scan.item.span;
        if (span->weight == 1 && !span->flags)
            add_call(&gatherer, &(struct call){span->when, span->args, (context_id)span->context,
                                               scan.root.key.owner});
        else if (!(span->flags & SPAN_CONTINUED))
            calls->aggregated = count_add(calls->aggregated, span->weight);
    }
    keep_longest(&gatherer);
    distribution_finish(&calls->all.durations);
    vec_each (struct call_group, group, &calls->groups)
        distribution_finish(&group->durations);
    vec_sort(&calls->groups, compare_groups);
    context_set_free(&chosen);
    map_free(&gatherer.group_of_key);
    bytes_free(&gatherer.args);
    bytes_free(&gatherer.name);
    return *calls;
}

void calls_free(struct calls *calls)
{
    vec_each (struct call_group, group, &calls->groups)
        distribution_free(&group->durations);
    distribution_free(&calls->all.durations);
    vec_free(&calls->rows);
    vec_free(&calls->groups);
    intern_free(&calls->group_names);
    *calls = (struct calls){0};
}
