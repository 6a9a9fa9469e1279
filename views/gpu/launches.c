/* Credits the time of kernels and copies to the stacks that launched them. */
#include "store/cursor.h"
#include "views/gpu/gpu.h"
#include "views/gpu/hosts.h"

enum {
    /* The links that are searched back from a launch, for the one from its forward operator. */
    MOST_LINKS_IN_OPERATOR = 64
};

static int compare_charges(const void *a, const void *b)
{
    const struct gpu_charge *left = a;
    const struct gpu_charge *right = b;
    return FIRST_ORDER(COMPARE(right->time, left->time), COMPARE(left->start, right->start),
                       COMPARE(left->stream, right->stream), COMPARE(left->at, right->at),
                       COMPARE(left->cause, right->cause));
}

void gpu_sort_charges(gpu_charges *charges)
{
    vec_sort(charges, compare_charges);
}

void gpu_charge_add(struct gpu_charge *charge, const struct gpu_charge *more)
{
    const uint64_t time = count_add(charge->time, more->time);
    const uint64_t count = count_add(charge->count, more->count);
    if (!charge->count || more->longest > charge->longest)
        *charge = *more;
    charge->time = time;
    charge->count = count;
}

struct grouping {
    gpu_charges charges;
    struct map row_of_key; /* + 1 */
};

static void add_under(struct grouping *groups, uint64_t key, const struct gpu_charge *charge)
{
    const size_t known = map_get(&groups->row_of_key, key);
    const size_t row = known ? known : groups->charges.count + 1;
    map_set(&groups->row_of_key, key, row);
    vec_extend(&groups->charges, row);
    gpu_charge_add(&groups->charges.items[row - 1], charge);
}

static gpu_charges finish(struct grouping *groups)
{
    map_free(&groups->row_of_key);
    gpu_sort_charges(&groups->charges);
    return groups->charges;
}

static void credit_row(struct stays *stays, const struct query *query, track_id stream,
                       uint32_t row, struct grouping *groups)
{
    const struct model *model = store_model(stays->store);
    struct cursor cursor =
        cursor_open(store_series(stays->store, SERIES_SPANS, stream, row), query->range);
    for (const union item *work; (work = cursor_take(&cursor));) {
        const context_id context = (context_id)work->span.context;
        if (!site_is_gpu_work(model_context_site(model, context)) ||
            !interval_overlaps(work->when, query->range))
            continue;
        const struct launch launch = launch_of(stays, stream, work->when);
        const uint64_t time = interval_clamp(query->range, work->when.end) -
                              interval_clamp(query->range, work->when.start);
        if (launch.thread &&
            (query_has_track(query, stream) || query_has_track(query, launch.thread)))
            add_under(groups, launch.context,
                      &(struct gpu_charge){.context = launch.context,
                                           .time = time,
                                           .count = 1,
                                           .longest = time,
                                           .start = work->when.start,
                                           .thread = launch.thread,
                                           .at = launch.at,
                                           .stream = stream,
                                           .work = context});
    }
    cursor_close(&cursor);
}

gpu_charges gpu_launches(struct store *store, const struct query *query)
{
    const struct model *model = store_model(store);
    struct grouping groups = {0};
    if (gpu_is_stored(model, query)) {
        model_each (const struct gpu_charge, launch, &model->gpu_launches)
            vec_push(&groups.charges, *launch);
        return groups.charges;
    }
    struct stays stays = {.store = store};
    for (track_id id = 1; model->overview.links && id < model->tracks.count; id++)
        for (uint32_t row = 0;
             is_working_stream(model_track(model, id)) && row < model_track(model, id)->depth;
             row++)
            credit_row(&stays, query, id, row, &groups);
    stays_free(&stays);
    return finish(&groups);
}

void gpu_group_by_place(const struct model *model, gpu_charges *charges)
{
    struct grouping groups = {0};
    vec_each (const struct gpu_charge, charge, charges) {
        const struct host_place place = host_place_of(model, charge->context);
        add_under(&groups, host_place_key(model, &place), charge);
    }
    vec_free(charges);
    *charges = finish(&groups);
}

struct map gpu_times_of(const struct model *model, const gpu_charges *launches, bool by_site)
{
    struct map times = {0};
    struct map counted_for = {0};
    vec_each (const struct gpu_charge, launch, launches) {
        for (context_id at = launch->context; at; at = model_context(model, at)->parent) {
            const uint32_t key = by_site ? model_context(model, at)->site : at;
            if (map_get(&counted_for, key) != launch->context)
                map_set(&times, key, count_add(map_get(&times, key), launch->time));
            map_set(&counted_for, key, launch->context);
        }
    }
    map_free(&counted_for);
    return times;
}

/* The launch of the visit of a kernel at `at`, or else of its first visit. */
static struct launch launch_of_context(struct stays *stays, context_id work, track_id track,
                                       position at)
{
    const struct model *model = store_model(stays->store);
    struct span_item visit = stays_at(stays, track, at).visit;
    for (track_id id = 1; visit.context != work && id < model->tracks.count; id++) {
        if (model_track(model, id)->kind == TRACK_STREAM) {
            track = id;
            visit = stays_at(stays, id, model_context(model, work)->first).visit;
        }
    }
    return visit.context == work && model_track(model, track)->kind == TRACK_STREAM
               ? launch_of(stays, track, visit.when)
               : (struct launch){0};
}

/* The stack at the other end of the last flow into a thread's outermost scope. */
static context_id forward_stack(struct stays *stays, track_id thread, position at)
{
    const context_id context = (context_id)stays_at(stays, thread, at).visit.context;
    if (!context)
        return 0;
    const position start =
        stays_visit(stays, thread, model_ancestor(store_model(stays->store), context, 1))
            .when.start;
    struct series links = store_series(stays->store, SERIES_LINKS, thread, 0);
    const uint64_t end = series_count_before(&links, at + 1);
    union item item;
    for (uint64_t back = 1; back <= MIN(end, (uint64_t)MOST_LINKS_IN_OPERATOR) &&
                            series_get(&links, end - back, &item) && item.when.start >= start;
         back++)
        if (!item.link.outgoing && item.link.other_rank == UNKNOWN)
            return (context_id)stays_at(stays, (track_id)item.link.other_track, item.link.other_at)
                .visit.context;
    return 0;
}

site_id gpu_line_behind(struct store *store, context_id context, track_id track, position at)
{
    const struct model *model = store_model(store);
    struct stays stays = {.store = store};
    struct launch origin = {track, at, .context = context};
    if (model->overview.links && site_is_gpu_work(model_context_site(model, context))) {
        const struct launch launch = launch_of_context(&stays, context, track, at);
        origin = launch.thread ? launch : origin;
    }
    site_id line = host_place_of(model, origin.context).line;
    if (!line && origin.thread && origin.at != UNKNOWN &&
        model_is_within(model, (context_id)stays_at(&stays, origin.thread, origin.at).visit.context,
                        origin.context))
        line = host_place_of(model, forward_stack(&stays, origin.thread, origin.at)).line;
    stays_free(&stays);
    return line;
}

site_id gpu_source_of(struct store *store, context_id context, track_id track, position at)
{
    const site_id own = model_context(store_model(store), context)->site;
    const site_id line =
        model_site(store_model(store), own)->file ? 0 : gpu_line_behind(store, context, track, at);
    return line ? line : own;
}
