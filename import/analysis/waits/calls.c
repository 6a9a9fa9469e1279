/* Scans each track's blocking calls in time order, together with its messages and sync events. */
#include "base/alloc.h"
#include "base/hash.h"
#include "import/analysis/waits/state.h"
#include "store/series_writer.h"
#include "store/store.h"

enum {
    /* After this many other scopes in a row, the zoom tiles are searched for the next call. */
    LONGEST_LINEAR_SEARCH = 512
};

/* The scopes of one depth, at the next call that may wait. */
struct row {
    struct series spans;
    uint64_t index;
    struct span_item call;
    bool has_call;
};

struct scan {
    struct wait_analysis *analysis;
    struct sink *sink;
    const struct model *model;
    bool *wanted;        /* by context */
    bool *wanted_depths; /* by row */
    struct store *written;
    bool has_links;
    struct reported_sync_event reported; /* the next one */
    bool has_reported;
    uint64_t calls_done;
    uint64_t calls_total;

    /* Of the current track. */
    track_id track;
    VEC(struct row) rows;
    struct series links;
    uint64_t next_link;
    struct map rounds; /* so far, by name */
    uint64_t skipped;  /* aggregated collectives */
    position detail_until;
};

static void find_call(const struct scan *scan, struct row *row)
{
    union item item;
    for (size_t passed = 0;; passed++, row->index++) {
        row->has_call = (passed % LONGEST_LINEAR_SEARCH != LONGEST_LINEAR_SEARCH - 1 ||
                         series_find_wanted(&row->spans, scan->wanted, true, &row->index)) &&
                        series_get(&row->spans, row->index, &item);
        if (!row->has_call)
            return;
        /* In a folded loop, one span stands for many calls whose times are not known. */
        if (scan->wanted[item.span.context] &&
            (item.span.weight == 1 || (item.span.flags & SPAN_LAID_OUT))) {
            row->call = item.span;
            return;
        }
    }
}

static process_id process_of(const struct scan *scan, uint64_t track)
{
    return scan->model->tracks.items[track].process;
}

/* Groups of different families never match. An inferred group's family is its `enum awaited`. */
enum {
    FAMILY_OF_REPORTED = 0
};

static uint64_t group_key(uint32_t family, process_id process, uint64_t name)
{
    return hash_word(hash_word(0, map_key(family, process)), name);
}

/* Messages */

/* Fails if the sender of one of the call's messages is lost with the detail. */
static bool find_late_sender(struct scan *scan, const struct waiting_call *call)
{
    bool lacks_sender = false;
    struct wait_item wait = {
        .when = {call->when.start, call->when.start},
        .context = call->context,
        .call = call->context,
        .participants = MAX(scan->analysis->ranks, 2),
    };
    union item item;
    for (; series_get(&scan->links, scan->next_link, &item) && item.when.start <= call->when.end;
         scan->next_link++) {
        const struct link_item *link = &item.link;
        if (link->outgoing || link->when.start < call->when.start)
            continue;
        lacks_sender = lacks_sender || !link->other_track;
        if (!link->other_track || link->other_at <= wait.when.end)
            continue;
        if (scan->model->overview.source.unaligned &&
            process_of(scan, link->other_track) != process_of(scan, scan->track))
            continue;
        wait.when.end = MIN(link->other_at, call->when.end);
        wait.late_track = link->other_track;
    }
    if (lacks_sender && scan->model->overview.source.past_detail)
        return false;
    waits_add(scan->analysis, scan->track, WAITS_MEASURED, wait);
    estimates_learn(scan->analysis->estimates, call, &wait, group_key(AWAITS_SENDER, 0, 0),
                    call->context);
    return true;
}

/* Sync events */

static void next_reported(struct scan *scan)
{
    scan->has_reported =
        scan->sink->sync_events && spool_next(scan->sink->sync_events->spool, &scan->reported.key);
}

/* Consumes the sync event that the format reported for a call, if any. */
static bool take_reported(struct scan *scan, const struct span_item *call,
                          struct reported_sync_event *reported)
{
    for (; scan->has_reported && scan->reported.key.group <= scan->track; next_reported(scan)) {
        *reported = scan->reported;
        if (reported->key.group < scan->track ||
            sink_position(scan->sink, scan->track, time_from_key(reported->key.time)) <
                call->when.start)
            continue;
        if (sink_position(scan->sink, scan->track, reported->departure) > call->when.end)
            return false;
        next_reported(scan);
        return true;
    }
    return false;
}

/* A thread that runs tasks in a barrier has arrived when it has done the last of them. */
static position arrival_at(struct scan *scan, const struct span_item *call)
{
    const uint32_t depth = scan->model->contexts.items[call->context].depth;
    if (!scan->analysis->context_activities[call->context].runs_own_code ||
        depth >= scan->rows.count)
        return call->when.start;
    struct series *inner = &scan->rows.items[depth].spans;
    union item last;
    for (uint64_t before = series_count_before(inner, call->when.end);
         before && series_get(inner, before - 1, &last) && last.when.start >= call->when.start;
         before--)
        if (scan->analysis->context_activities[last.span.context].activity == ACTIVITY_COMPUTE)
            return MIN(last.when.end, call->when.end);
    return call->when.start;
}

/* The time after a region, up to whatever the track does next. */
static struct interval gap_after(struct scan *scan, size_t depth)
{
    struct row *row = &scan->rows.items[depth];
    struct interval gap = {row->call.when.end, scan->model->overview.end};
    union item item;
    if (series_get(&row->spans, row->index + 1, &item))
        gap.end = item.when.start;
    if (depth > 0) {
        struct series *outer = &scan->rows.items[depth - 1].spans;
        const uint64_t started = series_count_before(outer, row->call.when.start + 1);
        if (started && series_get(outer, started - 1, &item))
            gap.end = MIN(gap.end, item.when.end);
    }
    return gap;
}

/* Each fills in a participant, or returns false if its sync event cannot be analysed. */

static bool group_as_reported(const struct scan *scan, const struct reported_sync_event *reported,
                              struct participant *participant)
{
    if (reported->kind == SYNC_EVENT_OF_THREADS) {
        participant->key.group =
            group_key(FAMILY_OF_REPORTED, process_of(scan, scan->track), reported->group);
        return true;
    }
    participant->grouping =
        reported->kind == SYNC_EVENT_OF_RANKS ? GROUP_BY_ROUND : GROUP_BY_ROUND_ROOTED;
    participant->key.group = group_key(FAMILY_OF_REPORTED, 0, reported->group);
    participant->key.time = reported->round;
    return !scan->model->overview.source.unaligned;
}

static bool group_by_name(struct scan *scan, size_t depth, struct participant *participant)
{
    const enum awaited awaits =
        scan->analysis->context_activities[participant->call.context].awaits;
    const struct context *call = &scan->model->contexts.items[participant->call.context];
    const string_id name = scan->model->sites.items[call->site].name;
    const process_id process = process_of(scan, scan->track);
    participant->inferred = true;
    if (awaits == AWAITS_THREADS) {
        participant->key.group = group_key(awaits, process, 0);
        return true;
    }
    if (awaits == AWAITS_TEAM_AFTER) {
        participant->grouping = GROUP_UNTIL_REPEAT;
        participant->key.group = group_key(awaits, process, call->site);
        participant->context = call->parent;
        participant->when = gap_after(scan, depth);
        return true;
    }
    participant->key.group = group_key(awaits, 0, name);
    if (awaits == AWAITS_SOME_RANKS) {
        participant->grouping = GROUP_BY_ROUND_ROOTED;
        participant->key.time = map_get(&scan->rounds, name) + 1;
        map_set(&scan->rounds, name, participant->key.time);
    }
    return awaits != AWAITS_NOBODY && !scan->model->overview.source.unaligned;
}

/* Fails if the call's sync event is lost with the detail. */
static bool add_participant(struct scan *scan, size_t depth, const struct waiting_call *waiting)
{
    const struct span_item *call = &scan->rows.items[depth].call;
    const struct interval when = {arrival_at(scan, call), call->when.end};
    struct participant participant = {
        .key = {.time = when.start,
                .tiebreak = when.end,
                .sequence = spool_count(scan->analysis->participants)},
        .call = *waiting,
        .when = when,
        .skipped = scan->skipped,
        .context = waiting->context,
        .grouping = GROUP_BY_TIME,
    };
    const bool is_region =
        scan->analysis->context_activities[call->context].awaits == AWAITS_TEAM_AFTER;
    struct reported_sync_event reported;
    const bool is_reported = !is_region && take_reported(scan, call, &reported);
    /* Tracks keep different calls past their detail, so names and order would match wrong ones. */
    if (!is_reported && !is_region && scan->model->overview.source.past_detail)
        return false;
    if (is_reported ? group_as_reported(scan, &reported, &participant)
                    : group_by_name(scan, depth, &participant))
        spool_add(scan->analysis->participants, &participant.key);
    return true;
}

/* The scan */

static struct row *earliest_row(const struct scan *scan)
{
    struct row *earliest = NULL;
    vec_each (struct row, row, &scan->rows)
        if (row->has_call && (!earliest || row->call.when.start < earliest->call.when.start))
            earliest = row;
    return earliest;
}

static void add_callers(struct scan *scan, const struct series *spans)
{
    const struct wait_analysis *analysis = scan->analysis;
    struct sums sums = {0};
    series_sum(spans, WHOLE_TRACE, &sums);
    vec_each (const struct sum, sum, &sums.rows) {
        const enum awaited awaits = analysis->context_activities[sum->context].awaits;
        if (scan->wanted[sum->context] && awaits != AWAITS_NOBODY && awaits != AWAITS_TEAM_AFTER)
            estimates_add_caller(analysis->estimates, scan->track, (context_id)sum->context,
                                 sum->count);
    }
    sums_free(&sums);
}

static void take_call(struct scan *scan, size_t depth)
{
    struct wait_analysis *analysis = scan->analysis;
    const struct span_item *span = &scan->rows.items[depth].call;
    const enum awaited awaits = analysis->context_activities[span->context].awaits;
    struct waiting_call call = {span->when, scan->track, .context = (context_id)span->context};
    estimates_count_call(analysis->estimates, &call,
                         span->flags & SPAN_CONTINUED ? 0 : span->weight);
    if (span->flags & SPAN_LAID_OUT) {
        if (awaits == AWAITS_ALL_RANKS || awaits == AWAITS_SOME_RANKS)
            scan->skipped += span->weight;
    } else if (awaits == AWAITS_SENDER ? find_late_sender(scan, &call)
                                       : add_participant(scan, depth, &call)) {
        /* In the tail, a wait for sends alone looks as if it had its detail. */
        scan->detail_until = awaits == AWAITS_SENDER ? scan->detail_until : span->when.end;
        return;
    }
    if (!analysis->estimates)
        return;
    estimates_defer(analysis->estimates, &call);
    position *lost = &analysis->detail_lost[scan->model->contexts.items[call.context].site];
    *lost = MIN(*lost - 1, scan->detail_until) + 1;
}

static void scan_track(struct scan *scan)
{
    scan->rows.count = 0;
    scan->links = store_series(scan->written, SERIES_LINKS, scan->track, 0);
    scan->next_link = scan->skipped = scan->detail_until = 0;
    for (uint32_t depth = 0; depth < scan->model->tracks.items[scan->track].depth; depth++) {
        struct row row = {.spans = store_series(scan->written, SERIES_SPANS, scan->track, depth)};
        if (scan->wanted_depths[depth])
            find_call(scan, &row);
        if (row.has_call && scan->analysis->estimates)
            add_callers(scan, &row.spans);
        vec_push(&scan->rows, row);
    }
    for (struct row *row; !scan->sink->error->failed && (row = earliest_row(scan));) {
        sink_progress(scan->sink, "calls", scan->calls_done++, scan->calls_total);
        take_call(scan, (size_t)(row - scan->rows.items));
        row->index++;
        find_call(scan, row);
    }
    map_free(&scan->rounds);
}

static bool may_wait(const struct scan *scan, context_id id)
{
    const struct context_activity *context_activity = &scan->analysis->context_activities[id];
    if (context_activity->awaits == AWAITS_SENDER)
        return scan->has_links;
    if (context_activity->awaits != AWAITS_NOBODY)
        return context_activity->awaits != AWAITS_THREAD_END;
    /* A format may report a sync event for a call whose name is not recognised. */
    struct library_call call;
    const struct site *site = model_context_site(scan->model, id);
    return scan->has_reported && context_activity->call == id && !context_activity->runs_own_code &&
           site_is_communication_or_sync(site) &&
           !call_named(slice_of(model_string(scan->model, site->name)), &call);
}

static void prepare(struct scan *scan)
{
    const struct model *model = scan->model;
    scan->written = store_writer_store(scan->sink->store);
    struct series_root links = {.key.kind = SERIES_LINKS};
    scan->has_links = store_next_series(scan->written, &links) && links.key.kind == SERIES_LINKS;
    vec_each (const struct process, process, &model->processes)
        scan->analysis->ranks += process->rank != UNKNOWN;
    next_reported(scan);
    bool lacks_detail = model->overview.source.past_detail;
    for (context_id id = 1; id < model->contexts.count; id++) {
        const struct context *context = &model->contexts.items[id];
        scan->wanted[id] = context->calls && may_wait(scan, id);
        if (scan->wanted[id]) {
            scan->wanted_depths[context->depth - 1] = true;
            scan->calls_total = count_add(scan->calls_total, context->calls);
            lacks_detail = lacks_detail || context->aggregated_calls;
        }
    }
    if (lacks_detail) {
        scan->analysis->estimates = estimates_create(scan->sink->error);
        scan->analysis->detail_lost = NEW_ARRAY(position, model->sites.count);
    }
}

void waits_scan_calls(struct wait_analysis *analysis)
{
    const struct model *model = analysis->sink->model;
    struct scan scan = {
        .analysis = analysis,
        .sink = analysis->sink,
        .model = model,
        .wanted = NEW_ARRAY(bool, model->contexts.count),
        .wanted_depths = NEW_ARRAY(bool, model->contexts.count),
    };
    prepare(&scan);
    for (scan.track = 1; scan.calls_total && scan.track < model->tracks.count; scan.track++)
        if (model->tracks.items[scan.track].kind != TRACK_ASYNC)
            scan_track(&scan);
    vec_free(&scan.rows);
    free(scan.wanted);
    free(scan.wanted_depths);
}
