#include "views/gpu/hosts.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "store/quirks.h"
#include "views/text/labels.h"

enum {
    /* In nanoseconds. An asynchronous copy that takes longer has blocked, as on pageable memory. */
    LONGEST_ASYNCHRONOUS_CALL = 100000,
    SCOPES_THAT_TELL_A_THREAD = 16,
    /* A thread with fewer scopes than this part of another's is not the main one. */
    MINOR_THREAD_DIVISOR = 100
};

static struct slice name_of(const struct model *model, uint64_t context)
{
    return slice_of(model_string(model, model_context_site(model, (context_id)context)->name));
}

/* Places */

/* Fails unless the context is a library's call. */
static bool take_call(const struct model *model, context_id context, struct host_place *place)
{
    const struct slice name = name_of(model, context);
    const bool is_torch_collective =
        slice_starts_with_any(name, WORDS("gloo:", "c10d::barrier", "c10d::monitored_barrier"));
    struct library_call call = {.activity = ACTIVITY_COMMUNICATION};
    if (!is_torch_collective && !call_named(name, &call))
        return false;
    const enum gpu_call gpu_call = gpu_call_named(name);
    /* A wrapper such as cudaCheck(), or NCCL's call that only launches, says less than its callee.
     */
    const bool is_plain =
        gpu_call ? gpu_call == GPU_CALL_OTHER
                 : call.activity == ACTIVITY_COMPUTE || slice_starts_with(name, "nccl");
    if (is_plain && place->call)
        return true;
    place->call = context;
    place->gpu_call = gpu_call;
    place->frees = gpu_call == GPU_CALL_SYNC && slice_find(name, "Free");
    place->activity = is_plain || gpu_call ? ACTIVITY_COMPUTE : call.activity;
    place->awaits = call.awaits;
    place->awaits_ranks =
        is_torch_collective || (call_is_binding(name) && (call.activity == ACTIVITY_COMMUNICATION ||
                                                          call.activity == ACTIVITY_SYNC));
    return true;
}

static bool is_own_line(const struct model *model, site_id id)
{
    const struct site *site = model_site(model, id);
    return site->file && site->line && !site->runtime;
}

static bool is_operator(const struct model *model, context_id context)
{
    return slice_starts_with(name_of(model, context), "aten::");
}

struct host_place host_place_of(const struct model *model, context_id context)
{
    struct host_place place = {.scope = context};
    while (place.scope && (take_call(model, place.scope, &place) ||
                           model_context_site(model, place.scope)->runtime))
        place.scope = model_context(model, place.scope)->parent;
    /* The user wrote conv2d, and not the operators that it is made of. */
    while (is_operator(model, place.scope) &&
           is_operator(model, model_context(model, place.scope)->parent))
        place.scope = model_context(model, place.scope)->parent;
    for (; context && !place.line; context = model_context(model, context)->parent) {
        const struct context *frame = model_context(model, context);
        if (is_own_line(model, frame->site))
            place.line = frame->site;
        else if (is_own_line(model, frame->call_site))
            place.line = frame->call_site;
    }
    return place;
}

static site_id named_call(const struct model *model, const struct host_place *place)
{
    const bool matters = place->activity != ACTIVITY_COMPUTE || place->gpu_call == GPU_CALL_COPY ||
                         place->gpu_call == GPU_CALL_SYNC || place->gpu_call == GPU_CALL_ALLOCATE;
    return matters || !place->scope ? model_context(model, place->call)->site : 0;
}

uint64_t host_place_key(const struct model *model, const struct host_place *place)
{
    const struct site *line = model_site(model, place->line);
    const struct site *scope = model_context_site(model, place->scope);
    const uint64_t key = hash_word(hash_word(0, map_key(line->file, line->line)),
                                   map_key(scope->name, scope->function));
    return hash_word(key, model_site(model, named_call(model, place))->name);
}

struct label host_place_label(const struct model *model, const struct host_place *place)
{
    const site_id call = named_call(model, place);
    const site_id scope = model_context(model, place->scope)->site;
    if (!call)
        return scope ? label_scope(model, scope) : label_printf("(code outside every scope)");
    if (!scope || scope_is_placeholder(name_of(model, place->scope).data))
        return label_site(model, call);
    return label_printf("%.36s in %.55s", label_site(model, call).text,
                        label_scope(model, scope).text);
}

struct host_place hosts_place(struct hosts *hosts, context_id context)
{
    if (!map_get(&hosts->place_of_context, context)) {
        vec_push(&hosts->places, host_place_of(hosts->model, context));
        map_set(&hosts->place_of_context, context, hosts->places.count);
    }
    return hosts->places.items[map_get(&hosts->place_of_context, context) - 1];
}

enum idle_cause hosts_blocking(struct hosts *hosts, track_id thread, const struct stay *stay,
                               struct interval *call)
{
    const struct host_place place = hosts_place(hosts, (context_id)stay->visit.context);
    if (!place.call)
        return IDLE_LAUNCH;
    *call = stays_visit(&hosts->stays, thread, place.call).when;
    if (place.awaits_ranks)
        return IDLE_RANK;
    if (place.gpu_call == GPU_CALL_COPY &&
        (call->end - call->start > LONGEST_ASYNCHRONOUS_CALL ||
         !slice_find(name_of(hosts->model, place.call), "Async")))
        return IDLE_COPY;
    return place.gpu_call == GPU_CALL_SYNC ? IDLE_SYNC : IDLE_LAUNCH;
}

/* Launches */

/* A lane's links are with its stream. */
static struct series launches_on(struct store *store, track_id stream)
{
    const track_id owner = model_track(store_model(store), stream)->lane_of;
    return store_series(store, SERIES_LINKS, owner ? owner : stream, 0);
}

struct launch launch_of(struct stays *stays, track_id stream, struct interval work)
{
    const struct model *model = store_model(stays->store);
    if (stays->launching_stream != stream)
        stays->launches = launches_on(stays->store, stream);
    stays->launching_stream = stream;
    union item item;
    if (!series_get(&stays->launches, series_count_before(&stays->launches, work.start), &item) ||
        item.when.start >= MAX(work.end, work.start + 1) || item.link.outgoing ||
        !item.link.other_track || model_track(model, item.link.other_track)->kind != TRACK_THREAD)
        return (struct launch){0};
    struct launch launch = {.thread = (track_id)item.link.other_track,
                            .at = item.link.other_at,
                            .end = item.link.other_at};
    const struct span_item visit = stays_at(stays, launch.thread, launch.at).visit;
    launch.context = (context_id)visit.context;
    /* A link from the middle of a scope marks a call that has no span, or the end of one. */
    if (visit.context && visit.when.start == launch.at)
        launch.end = visit.when.end;
    return launch;
}

/* Without a link: nothing ran in the gap, so the first call that gives work in it gave this work.
 */
static struct launch infer_launch(struct hosts *hosts, track_id thread, struct interval gap)
{
    for (position at = gap.start; thread && at <= gap.end && !store_is_stopped(hosts->store);) {
        const struct stay stay = stays_at(&hosts->stays, thread, at);
        const struct host_place place = hosts_place(hosts, (context_id)stay.visit.context);
        if (place.gpu_call == GPU_CALL_LAUNCH || place.gpu_call == GPU_CALL_COPY) {
            const struct interval call = stays_visit(&hosts->stays, thread, place.call).when;
            /* One that began earlier may be that of the work before, unless it lasts to this work.
             */
            if (call.start >= gap.start || call.end >= gap.end)
                return (struct launch){thread, call.start, call.end, place.call};
        }
        at = stay.when.end;
    }
    return (struct launch){0};
}

struct launch hosts_launch(struct hosts *hosts, track_id stream, struct interval work,
                           position idle_from)
{
    /* Where other work has links, this was launched before the trace began, or by an unseen call.
     */
    if (launches_on(hosts->store, stream).root.count)
        return launch_of(&hosts->stays, stream, work);
    return infer_launch(hosts, hosts_main_thread(hosts, stream),
                        (struct interval){idle_from, work.start});
}

/* Threads */

static bool is_backward(const struct hosts *hosts, track_id thread)
{
    struct series spans = store_series(hosts->store, SERIES_SPANS, thread, 0);
    union item item;
    for (uint64_t at = 0; at < SCOPES_THAT_TELL_A_THREAD && series_get(&spans, at, &item); at++) {
        const struct slice name = name_of(hosts->model, item.span.context);
        if (slice_find(name, "autograd::engine") || slice_ends_with(name, "::AccumulateGrad"))
            return true;
    }
    return false;
}

static bool has_work(const struct track *track, enum track_kind kind)
{
    return track->kind == kind && track->depth && !track->collector_total;
}

static position start_of(const struct hosts *hosts, track_id track)
{
    return track ? store_series(hosts->store, SERIES_SPANS, track, 0).root.start : UNKNOWN;
}

/* The main thread is the first to do something, of those that do much. */
static void find_main_threads(struct hosts *hosts)
{
    const struct model *model = hosts->model;
    uint64_t *most_scopes = NEW_ARRAY(uint64_t, model->processes.count);
    for (track_id id = 1; id < model->tracks.count; id++) {
        const struct track *track = model_track(model, id);
        if (!has_work(track, TRACK_THREAD) || track->lane_of)
            continue;
        hosts->tracks[id] =
            (struct host_track){track->process, .is_backward = is_backward(hosts, id)};
        if (!hosts->tracks[id].is_backward)
            most_scopes[track->process] = MAX(most_scopes[track->process], track->scopes);
    }
    for (track_id id = 1; id < model->tracks.count; id++) {
        const process_id host = hosts->tracks[id].host;
        if (host && !hosts->tracks[id].is_backward &&
            model_track(model, id)->scopes >= most_scopes[host] / MINOR_THREAD_DIVISOR &&
            start_of(hosts, id) < start_of(hosts, hosts->main_thread[host]))
            hosts->main_thread[host] = id;
    }
    for (track_id id = 1; id < model->tracks.count; id++) {
        const process_id host = hosts->tracks[id].host;
        if (host && !hosts->main_thread[host]) {
            hosts->main_thread[host] = id;
            hosts->tracks[id].is_backward = false;
        }
    }
    free(most_scopes);
}

static process_id host_of_stream(const struct hosts *hosts, track_id stream)
{
    const struct model *model = hosts->model;
    const struct track *track = model_track(model, stream);
    if (hosts->main_thread[track->process])
        return track->process;
    struct series links = launches_on(hosts->store, stream);
    union item first;
    if (series_get(&links, 0, &first) &&
        hosts->main_thread[model_track(model, first.link.other_track)->process])
        return model_track(model, first.link.other_track)->process;
    for (process_id id = 1; id < model->processes.count; id++)
        if (hosts->main_thread[id] &&
            model_process(model, id)->rank == model_process(model, track->process)->rank)
            return id;
    return track->process;
}

struct hosts hosts_open(struct store *store)
{
    const struct model *model = store_model(store);
    struct hosts hosts = {
        .store = store,
        .model = model,
        .stays.store = store,
        .tracks = NEW_ARRAY(struct host_track, model->tracks.count),
        .first_track = NEW_ARRAY(track_id, model->processes.count),
        .main_thread = NEW_ARRAY(track_id, model->processes.count),
    };
    find_main_threads(&hosts);
    for (track_id id = (track_id)model->tracks.count - 1; id > 0; id--) {
        struct host_track *track = &hosts.tracks[id];
        if (has_work(model_track(model, id), TRACK_STREAM))
            track->host = host_of_stream(&hosts, id);
        if (track->host) {
            track->next = hosts.first_track[track->host];
            hosts.first_track[track->host] = id;
        }
    }
    return hosts;
}

void hosts_close(struct hosts *hosts)
{
    stays_free(&hosts->stays);
    free(hosts->tracks);
    free(hosts->first_track);
    free(hosts->main_thread);
    vec_free(&hosts->places);
    map_free(&hosts->place_of_context);
}
