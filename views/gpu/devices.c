/* Sweeps over the work of all the streams of each device, in the order of its start. */
#include "base/alloc.h"
#include "store/args.h"
#include "store/cursor.h"
#include "store/evidence.h"
#include "store/quirks.h"
#include "views/gpu/idle.h"

enum {
    /* With fewer scopes on its streams, a store's figures take a few milliseconds. */
    MANY_SCOPES = 4096
};

enum work_kind {
    WORK_UNCLASSIFIED,
    WORK_COMPUTE,
    WORK_COMMUNICATION,
    WORK_COLLECTIVE, /* communication whose wait for late ranks is measured */
    WORK_COPY,
    WORK_WAIT, /* a part of a collective */
    WORK_NONE,
    WORK_KIND_COUNT
};

/* One row of a stream's spans, or its waits. */
struct feed {
    track_id stream;
    struct cursor cursor;
    position next; /* UNKNOWN after its last item */
};

struct sweep {
    struct store *store;
    const struct model *model;
    struct interval range;
    uint8_t *kind_of_site;
    bool has_ranks;
    struct idle_finder idle;
    VEC(struct feed) feeds;
    struct gpu_use use;              /* its `end` is how far it is counted */
    position until[WORK_KIND_COUNT]; /* how long the work of each kind that has begun lasts */
};

static enum work_kind kind_of(struct sweep *sweep, uint64_t context)
{
    const site_id id = model_context(sweep->model, context)->site;
    if (sweep->kind_of_site[id])
        return sweep->kind_of_site[id];
    const struct site *site = model_site(sweep->model, id);
    const struct slice name = slice_of(model_string(sweep->model, site->name));
    struct library_call call;
    enum work_kind kind = site->kind == SITE_KERNEL ? WORK_COMPUTE : WORK_COPY;
    if (!site_is_gpu_work(site))
        kind = WORK_NONE;
    else if (kernel_communicates(name) && call_of_library(name, &call))
        kind = call.awaits == AWAITS_NOBODY ? WORK_COMMUNICATION : WORK_COLLECTIVE;
    sweep->kind_of_site[id] = (uint8_t)kind;
    return kind;
}

/* Counts the time up to `end`. No work begins in it, so each kind covers its first part. */
static void count_until(struct sweep *sweep, position end)
{
    struct gpu_use *use = &sweep->use;
    uint64_t length[WORK_KIND_COUNT];
    for (enum work_kind kind = 0; kind < WORK_KIND_COUNT; kind++)
        length[kind] =
            interval_clamp((struct interval){use->end, end}, sweep->until[kind]) - use->end;
    const uint64_t compute = length[WORK_COMPUTE];
    const uint64_t communication = MAX(length[WORK_COMMUNICATION], length[WORK_COLLECTIVE]);
    const uint64_t busy = MAX(MAX(compute, communication), length[WORK_COPY]);
    use->busy += busy;
    use->compute += compute;
    use->communication += communication;
    use->copy += length[WORK_COPY];
    use->overlapped += MIN(compute, communication);
    use->waiting += length[WORK_WAIT] - MIN(length[WORK_WAIT], compute);
    use->end += busy;
}

/* A copy that the range cuts counts whole, so that the bandwidth stays true. */
static void count_copy(struct sweep *sweep, const struct span_item *copy)
{
    static const enum copy_route routes[] = {[GPU_COPY_NONE] = ROUTE_AMONG_DEVICES,
                                             [GPU_COPY_TO_DEVICE] = ROUTE_TO_DEVICE,
                                             [GPU_COPY_TO_HOST] = ROUTE_TO_HOST};
    const context_id context = (context_id)copy->context;
    const enum copy_route route = routes[gpu_copy_direction(sweep->model, context)];
    uint64_t bytes;
    if ((route == ROUTE_AMONG_DEVICES && !gpu_copy_is_among_devices(sweep->model, context)) ||
        !number_parse_unsigned(args_find(store_args(sweep->store, copy->args), "bytes").value,
                               &bytes))
        return;
    sweep->use.copied[route] = count_add(sweep->use.copied[route], bytes);
    sweep->use.copy_time[route] += copy->when.end - copy->when.start;
}

static void take(struct sweep *sweep, const struct feed *feed, const union item *item)
{
    const bool is_wait = feed->cursor.series.kind == SERIES_WAITS;
    const enum work_kind kind = is_wait ? WORK_WAIT : kind_of(sweep, item->span.context);
    if (kind == WORK_NONE || !interval_overlaps(item->when, sweep->range))
        return;
    struct gpu_use *use = &sweep->use;
    const position start = MAX(MAX(item->when.start, sweep->range.start), use->end);
    if (use->start == UNKNOWN)
        use->start = use->end = start;
    count_until(sweep, start);
    if (use->end < start && !is_wait)
        idle_explain(&sweep->idle, use, (struct interval){use->end, start}, feed->stream,
                     &item->span);
    use->end = start;
    sweep->until[kind] = MAX(sweep->until[kind], MIN(item->when.end, sweep->range.end));
    use->kernels += kind < WORK_COPY;
    if (kind == WORK_COPY)
        count_copy(sweep, &item->span);
}

static void look_ahead(struct feed *feed)
{
    const union item *item = cursor_peek(&feed->cursor);
    feed->next = item ? item->when.start : UNKNOWN;
}

static void add_feed(struct sweep *sweep, enum series_kind kind, track_id stream, uint32_t row)
{
    const struct series series = store_series(sweep->store, kind, stream, row);
    if (series.root.count) {
        vec_push(&sweep->feeds, (struct feed){stream, .cursor = cursor_open(series, sweep->range)});
        look_ahead(vec_last(&sweep->feeds));
    }
}

static struct feed *earliest_feed(const struct sweep *sweep)
{
    struct feed *earliest = NULL;
    vec_each (struct feed, feed, &sweep->feeds)
        if (feed->next < (earliest ? earliest->next : UNKNOWN))
            earliest = feed;
    return earliest;
}

static struct gpu_use sweep_device(struct sweep *sweep, const track_id *streams, size_t count)
{
    sweep->use = (struct gpu_use){.stream = streams[0], .start = UNKNOWN};
    sweep->idle.stall = (struct gpu_charge){0};
    memset(sweep->until, 0, sizeof sweep->until);
    for (size_t at = 0; at < count; at++)
        for (uint32_t row = 0; row < model_track(sweep->model, streams[at])->depth; row++)
            add_feed(sweep, SERIES_SPANS, streams[at], row);
    /* Last, so that a wait comes after the kernel that it starts with. */
    for (size_t at = 0; at < count; at++)
        add_feed(sweep, SERIES_WAITS, streams[at], WAITS_MEASURED);

    for (struct feed *feed; (feed = earliest_feed(sweep));) {
        take(sweep, feed, cursor_take(&feed->cursor));
        look_ahead(feed);
    }
    count_until(sweep, UNKNOWN);
    if (!sweep->until[WORK_COLLECTIVE] || !sweep->has_ranks)
        sweep->use.waiting = UNKNOWN;
    vec_each (struct feed, feed, &sweep->feeds)
        cursor_close(&feed->cursor);
    sweep->feeds.count = 0;
    return sweep->use;
}

bool trace_has_gpu_work(const struct model *model)
{
    model_each (const struct track, track, &model->tracks)
        if (is_working_stream(track))
            return trace_has_real_time(model);
    return false;
}

static int compare_devices(const struct model *model, track_id one, track_id other)
{
    const struct track *left = model_track(model, one);
    const struct track *right = model_track(model, other);
    return FIRST_ORDER(COMPARE(model_process(model, left->process)->rank,
                               model_process(model, right->process)->rank),
                       COMPARE(left->device, right->device),
                       COMPARE(left->process, right->process));
}

static int compare_streams(const void *a, const void *b, void *state)
{
    const track_id left = *(const track_id *)a;
    const track_id right = *(const track_id *)b;
    return FIRST_ORDER(compare_devices(((const struct sweep *)state)->model, left, right),
                       COMPARE(left, right));
}

static struct gpu_figures sweep_devices(struct store *store, const struct query *query)
{
    const struct model *model = store_model(store);
    struct hosts hosts = hosts_open(store);
    struct sweep sweep = {
        store, model, query->range, NEW_ARRAY(uint8_t, model->sites.count),
        .idle = {&hosts, .sampled_event = model_find_event(model, slice_of("cpu"))}};
    VEC(track_id) streams = {0};
    process_id first_host = 0;
    for (track_id id = 1; id < model->tracks.count; id++) {
        if (!is_working_stream(model_track(model, id)))
            continue;
        first_host = first_host ? first_host : hosts.tracks[id].host;
        sweep.has_ranks |= hosts.tracks[id].host != first_host && trace_has_common_clock(model);
        if (query_has_track(query, id))
            vec_push(&streams, id);
    }
    vec_sort_with(&streams, compare_streams, &sweep);

    struct gpu_figures figures = {0};
    for (size_t first = 0, end = 0; first < streams.count; first = end) {
        store_set_progress(store, "sweeping the streams", first, streams.count);
        while (end < streams.count &&
               compare_devices(model, streams.items[first], streams.items[end]) == 0)
            end++;
        const struct gpu_use use = sweep_device(&sweep, &streams.items[first], end - first);
        if (use.start != UNKNOWN)
            vec_push(&figures.uses, use);
    }
    idle_finish(&sweep.idle, &figures);
    vec_free(&streams);
    vec_free(&sweep.feeds);
    free(sweep.kind_of_site);
    hosts_close(&hosts);
    return figures;
}

struct gpu_figures gpu_compute(struct store *store, const struct query *query)
{
    const struct model *model = store_model(store);
    struct gpu_figures figures = {0};
    if (!gpu_is_stored(model, query))
        return trace_has_gpu_work(model) ? sweep_devices(store, query) : figures;
    model_each (const struct gpu_use, use, &model->gpu_uses)
        vec_push(&figures.uses, *use);
    model_each (const struct gpu_charge, idle, &model->gpu_idles)
        vec_push(&figures.idles, *idle);
    model_each (const struct gpu_charge, gap, &model->gpu_gaps)
        vec_push(&figures.gaps, *gap);
    return figures;
}

void gpu_figures_free(struct gpu_figures *figures)
{
    vec_free(&figures->uses);
    vec_free(&figures->idles);
    vec_free(&figures->gaps);
}

void gpu_write_rankings(struct store_writer *writer)
{
    uint64_t scopes = 0;
    model_each (const struct track, track, &store_writer_model(writer)->tracks)
        scopes = count_add(scopes, is_working_stream(track) ? track->scopes : 0);
    if (scopes < MANY_SCOPES)
        return;
    struct gpu_figures figures = gpu_compute(store_writer_store(writer), &QUERY_EVERYTHING);
    gpu_charges launches = gpu_launches(store_writer_store(writer), &QUERY_EVERYTHING);
    store_writer_put_table(writer, TABLE_GPU_USES, figures.uses.items, figures.uses.count);
    store_writer_put_table(writer, TABLE_GPU_IDLES, figures.idles.items, figures.idles.count);
    store_writer_put_table(writer, TABLE_GPU_GAPS, figures.gaps.items, figures.gaps.count);
    store_writer_put_table(writer, TABLE_GPU_LAUNCHES, launches.items, launches.count);
    gpu_figures_free(&figures);
    vec_free(&launches);
}
