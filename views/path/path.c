/*
 * Walks backward in time from the end. It stays on a track while that works, and where the track
 * has waited, goes over to what ended the wait. So it reads only what lies along the path.
 */
#include "views/path/path.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "store/cursor.h"
#include "store/evidence.h"
#include "store/quirks.h"
#include "views/gpu/gpu.h"
#include "views/gpu/hosts.h"

enum {
    /* In nanoseconds. Work that starts later than this after it could was held up by something. */
    LONGEST_START = 20000,
    /* Tracks whose clocks disagree may seem to wait for each other in a circle. */
    MOST_MOVES_AT_ONE_TIME = 8,
    MOST_LEGS = 1 << 18
};

/* The path is known from `at` on, and reaches that time on `track`. */
struct point {
    track_id track;
    position at;
};

struct walk {
    struct hosts hosts;
    const struct model *model;
    bool sees_host; /* the trace has calls that launch work or wait for it */
    activity_cache activities;
    struct map row_of_key; /* of `path.scopes`, + 1 */
    struct path path;
};

/* Adding up */

static void add_piece(struct path_part *part, const struct path_part *piece)
{
    const uint64_t time = part->time + piece->time;
    if (piece->time >= part->longest)
        *part = *piece;
    part->time = time;
}

static void record(struct walk *walk, const struct path_part *piece)
{
    struct path *path = &walk->path;
    const struct host_place place = hosts_place(&walk->hosts, piece->context);
    const uint64_t where = model_track(walk->model, piece->track)->kind == TRACK_STREAM
                               ? model_context(walk->model, piece->context)->site
                               : host_place_key(walk->model, &place);
    const uint64_t key = hash_word(hash_word(0, map_key(piece->track, piece->kind)), where);
    size_t row = map_get(&walk->row_of_key, key);
    if (!row || row > path->scopes.count) {
        vec_push(&path->scopes, (struct path_part){0});
        row = path->scopes.count;
        map_set(&walk->row_of_key, key, row);
    }
    add_piece(&path->scopes.items[row - 1], piece);
    path->kinds[piece->kind] += piece->time;

    if (path->legs.count && vec_last(&path->legs)->track == piece->track &&
        vec_last(&path->legs)->when.start == piece->when.end) {
        struct path_part *leg = vec_last(&path->legs);
        const position end = leg->when.end;
        add_piece(leg, piece);
        leg->when = (struct interval){piece->when.start, end};
    } else if (path->legs.count < MOST_LEGS) {
        vec_push(&path->legs, *piece);
    }
}

/* Searching */

/* The last item of a series to start before `at`, or a zeroed one. */
static union item last_before(const struct walk *walk, enum series_kind kind, track_id track,
                              uint32_t row, position at)
{
    struct series series = store_series(walk->hosts.store, kind, track, row);
    const uint64_t begun = series_count_before(&series, at);
    union item item;
    return begun && series_get(&series, begun - 1, &item) ? item : (union item){0};
}

/* The latest end of an outermost scope up to `limit`, on the tracks of one kind of the same host.
 */
static struct point latest_end(struct walk *walk, struct point now, enum track_kind kind,
                               position limit, bool only_backward)
{
    struct hosts *hosts = &walk->hosts;
    struct point latest = {0};
    for (track_id id = hosts->first_track[hosts->tracks[now.track].host]; id;
         id = hosts->tracks[id].next) {
        const struct track *track = model_track(walk->model, id);
        if (id == now.track || track->kind != kind || !track->busy ||
            (only_backward && !hosts->tracks[id].is_backward))
            continue;
        struct span_item span = last_before(walk, SERIES_SPANS, id, 0, now.at).span;
        if (span.when.end > limit)
            span = last_before(walk, SERIES_SPANS, id, 0, span.when.start).span;
        if (span.when.end > latest.at)
            latest = (struct point){id, span.when.end};
    }
    latest.at = MIN(latest.at, now.at);
    return latest;
}

/* The thread that gives a stream its work, or 0 if the trace does not show that. */
static track_id driver_of(const struct walk *walk, track_id stream)
{
    return walk->sees_host ? hosts_main_thread(&walk->hosts, stream) : 0;
}

/* Each function below gives the point from which the path comes to `now`. */

/* What let a stream's work start: its launch, the work before it, or that of another stream. */
static struct point before_work(struct walk *walk, struct point now, struct interval work,
                                position idle_from)
{
    const struct launch launch = hosts_launch(&walk->hosts, now.track, work, idle_from);
    struct point ready = {now.track, idle_from};
    if (launch.thread && launch.end > idle_from)
        ready = (struct point){launch.thread, MIN(launch.end, now.at)};
    if (now.at - ready.at <= LONGEST_START && (launch.thread || idle_from > walk->path.when.start))
        return ready;
    const struct point other =
        latest_end(walk, now, TRACK_STREAM, count_add(now.at, DEVICE_CLOCK_ERROR), false);
    if (other.at > ready.at)
        return other;
    const track_id thread = driver_of(walk, now.track);
    return launch.thread || !thread ? ready : (struct point){thread, now.at};
}

static bool is_work(const struct walk *walk, const struct stay *stay)
{
    return stay->visit.context &&
           site_is_gpu_work(model_context_site(walk->model, (context_id)stay->visit.context));
}

/* A thread that has nothing to do is woken by the main one. */
static bool is_parked(const struct walk *walk, context_id context)
{
    return !context || scope_is_placeholder(model_string(
                           walk->model, model_context_site(walk->model, context)->name));
}

/* A blocking send may last until its receiver asks for the message. */
static struct point late_receiver(struct walk *walk, struct point now, const struct stay *stay)
{
    const struct link_item link = last_before(walk, SERIES_LINKS, now.track, 0, now.at).link;
    if (!link.outgoing || link.bytes == UNKNOWN || !link.other_track ||
        link.when.start < stay->visit.when.start || !trace_has_common_clock(walk->model))
        return (struct point){0};
    const struct span_item receive =
        stays_at(&walk->hosts.stays, (track_id)link.other_track, link.other_at - 1).visit;
    const bool is_late = receive.when.start < now.at &&
                         hosts_place(&walk->hosts, (context_id)receive.context).awaits_ranks;
    return is_late ? (struct point){(track_id)link.other_track, receive.when.start}
                   : (struct point){0};
}

static struct point on_thread(struct walk *walk, struct point now, const struct stay *stay)
{
    struct hosts *hosts = &walk->hosts;
    const context_id context = (context_id)stay->visit.context;
    const track_id main_thread = hosts_main_thread(hosts, now.track);
    const struct point own = {now.track, stay->when.start};
    struct interval call;
    const enum idle_cause cause = hosts_blocking(hosts, now.track, stay, &call);
    struct point other = {0};
    if (cause == IDLE_SYNC || cause == IDLE_COPY) {
        other = latest_end(walk, now, TRACK_STREAM, count_add(now.at, DEVICE_CLOCK_ERROR), false);
    } else if (cause == IDLE_RANK && hosts_place(hosts, context).awaits == AWAITS_NOBODY) {
        other = late_receiver(walk, now, stay);
    } else if (hosts_place(hosts, context).awaits == AWAITS_THREAD_END) {
        other = latest_end(walk, now, TRACK_THREAD, now.at, false);
    } else if (now.track == main_thread) {
        other = latest_end(walk, now, TRACK_THREAD, now.at, true);
    } else if (main_thread && is_parked(walk, context)) {
        /* Between two of PyTorch's backward operators, the main thread is as it was before them. */
        const position moved = stays_at(&hosts->stays, main_thread, now.at - 1).when.start;
        if (!hosts->tracks[now.track].is_backward || moved >= own.at)
            other = (struct point){main_thread, now.at};
    }
    return other.track && other.at > own.at ? other : own;
}

static enum path_kind kind_on(struct walk *walk, track_id track, const struct stay *stay)
{
    static const enum path_kind of_activity[ACTIVITY_COUNT] = {[ACTIVITY_COMMUNICATION] =
                                                                   PATH_COMMUNICATION,
                                                               [ACTIVITY_SYNC] = PATH_SYNC,
                                                               [ACTIVITY_IO] = PATH_IO,
                                                               [ACTIVITY_IDLE] = PATH_IDLE};
    const context_id context = (context_id)stay->visit.context;
    const struct site *site = model_context_site(walk->model, context);
    if (stay->visit.weight > 1 || (stay->visit.flags & SPAN_LAID_OUT))
        return PATH_UNKNOWN;
    if (model_track(walk->model, track)->kind == TRACK_STREAM) {
        if (!is_work(walk, stay))
            return driver_of(walk, track) || stay->when.end - stay->when.start <= LONGEST_START
                       ? PATH_LAUNCH
                       : PATH_UNKNOWN;
        if (kernel_communicates(slice_of(model_string(walk->model, site->name))))
            return PATH_COMMUNICATION;
        return site->kind == SITE_KERNEL ? PATH_KERNEL : PATH_COPY;
    }
    const struct host_place place = hosts_place(&walk->hosts, context);
    if (place.gpu_call)
        return place.gpu_call == GPU_CALL_COPY   ? PATH_COPY
               : place.gpu_call == GPU_CALL_SYNC ? PATH_SYNC
                                                 : PATH_COMPUTE;
    return of_activity[activity_of(&walk->activities, walk->model, context).own];
}

/* Records the piece of the path that ends at `now`, and gives the point before it. */
static struct point step_back(struct walk *walk, struct point now, bool may_leave)
{
    struct stays *stays = &walk->hosts.stays;
    const bool on_stream = model_track(walk->model, now.track)->kind == TRACK_STREAM;
    const struct stay next = on_stream ? stays_at(stays, now.track, now.at) : (struct stay){0};
    struct stay stay = stays_at(stays, now.track, now.at - 1);
    struct point before = {now.track, stay.when.start};
    if (may_leave && !on_stream)
        before = on_thread(walk, now, &stay);
    else if (may_leave && !is_work(walk, &stay) && is_work(walk, &next))
        before = before_work(walk, now, next.visit.when, stay.when.start);

    const struct wait_item wait =
        last_before(walk, SERIES_WAITS, now.track, WAITS_MEASURED, now.at).wait;
    if (may_leave && wait.late_track && wait.when.end > before.at)
        before = (struct point){(track_id)wait.late_track, MIN(wait.when.end, now.at)};

    before.at = MAX(before.at, walk->path.when.start);
    const enum path_kind kind = kind_on(walk, now.track, &stay);
    if (before.at < now.at)
        record(walk, &(struct path_part){now.track,
                                         kind,
                                         (context_id)stay.visit.context,
                                         {before.at, now.at},
                                         now.at - before.at,
                                         now.at - before.at,
                                         before.at});
    return before;
}

static int compare_times(const void *a, const void *b)
{
    const struct path_part *left = a;
    const struct path_part *right = b;
    return FIRST_ORDER(COMPARE(right->time, left->time),
                       COMPARE(left->when.start, right->when.start));
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const struct path_part *)a)->when.start,
                   ((const struct path_part *)b)->when.start);
}

static struct walk walk_open(struct store *store)
{
    const struct model *model = store_model(store);
    bool sees_host = model->overview.links || !trace_has_gpu_work(model);
    for (site_id id = 1; !sees_host && id < model->sites.count; id++)
        sees_host = gpu_call_named(slice_of(model_string(model, model_site(model, id)->name)));
    return (struct walk){hosts_open(store), model, .sees_host = sees_host};
}

/* Closes the walk. */
static struct path walk_from(struct walk *walk, struct point end, position start)
{
    struct store *store = walk->hosts.store;
    walk->path.when = (struct interval){start, MAX(start, end.at)};
    size_t moves = 0;
    for (struct point now = end; now.track && now.at > start && !store_is_stopped(store);) {
        store_set_progress(store, "following the path", end.at - now.at, end.at - start);
        const struct point before = step_back(walk, now, moves < MOST_MOVES_AT_ONE_TIME);
        moves = before.at == now.at ? moves + 1 : 0;
        now = before;
    }
    store_set_progress(store, NULL, 0, 0);
    vec_sort(&walk->path.scopes, compare_times);
    vec_sort(&walk->path.legs, compare_starts);
    hosts_close(&walk->hosts);
    vec_free(&walk->activities);
    map_free(&walk->row_of_key);
    return walk->path;
}

/* The end of the last work that a stream is given before `at`; 0 if there is none. */
static position end_of_work_launched(struct walk *walk, track_id stream, position at)
{
    struct series links = store_series(walk->hosts.store, SERIES_LINKS, stream, 0);
    union item item;
    size_t launched;
    BISECT(launched, 0, links.root.count,
           series_get(&links, launched, &item) && item.link.other_at < at);
    if (!launched || !series_get(&links, launched - 1, &item))
        return 0;
    return stays_at(&walk->hosts.stays, stream, item.when.start).visit.when.end;
}

const struct main_step *path_choose_step(const struct main_steps *steps, uint64_t number,
                                         position at)
{
    const struct main_step *longest = NULL;
    vec_each (const struct main_step, step, &steps->rows) {
        if (step->count != 1 || (number != UNKNOWN && step->number != number))
            continue;
        if (interval_holds(step->when, at))
            return step;
        longest = !longest || step_is_slower(step, longest) ? step : longest;
    }
    return longest;
}

struct path path_of_step(struct store *store, const struct main_step *step)
{
    struct walk walk = walk_open(store);
    const struct hosts *hosts = &walk.hosts;
    struct point end = {step->last, step->when.end};
    const bool is_on_host = model_track(walk.model, step->last)->kind != TRACK_STREAM;
    for (track_id id = hosts->first_track[hosts->tracks[step->last].host]; id && is_on_host;
         id = hosts->tracks[id].next) {
        const position done = is_working_stream(model_track(walk.model, id))
                                  ? end_of_work_launched(&walk, id, step->when.end)
                                  : 0;
        end = done > end.at ? (struct point){id, done} : end;
    }
    /* A host that shows no calls is taken to have waited for its devices. */
    const struct point device = is_on_host && !walk.sees_host
                                    ? latest_end(&walk, end, TRACK_STREAM, end.at, false)
                                    : (struct point){0};
    end.track = device.at > step->when.start ? device.track : end.track;
    return walk_from(&walk, end, step->when.start);
}

struct path path_of_range(struct store *store, const struct query *query)
{
    struct walk walk = walk_open(store);
    struct point end = {0};
    for (track_id id = 1; id < walk.model->tracks.count; id++) {
        /* Helper threads may outlive the work, and are reached where they are waited for. */
        const bool leads = id == hosts_main_thread(&walk.hosts, id) ||
                           model_track(walk.model, id)->kind == TRACK_STREAM || query->tracks;
        if (!leads || !walk.hosts.tracks[id].host || !model_track(walk.model, id)->busy ||
            !query_has_track(query, id))
            continue;
        const position done = MIN(
            last_before(&walk, SERIES_SPANS, id, 0, query->range.end).when.end, query->range.end);
        end = done > end.at ? (struct point){id, done} : end;
    }
    return walk_from(&walk, end, query->range.start);
}

void path_free(struct path *path)
{
    vec_free(&path->scopes);
    vec_free(&path->legs);
}
