/*
 * A gap has two parts: until the call that launches the next work returns, and from then on.
 *
 * A host that waits for the device loses its lead over it. Without the wait it would have launched
 * all that follows that much sooner. So the wait is the cause of the next gaps too, up to its
 * length.
 */
#include "views/gpu/idle.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "store/cursor.h"

enum {
    KEPT_IDLES = 200,
    KEPT_GAPS = 100
};

struct idle_tally {
    struct gpu_charge charge;
    uint64_t gap_number; /* the last to add to it */
    uint64_t in_gap;
    struct gpu_charge piece; /* the longest of that gap */
};

struct gap {
    struct idle_finder *finder;
    struct gpu_charge whole; /* with the longest stay of the host as `longest` */
    uint64_t idle[IDLE_CAUSE_COUNT];
};

static struct idle_tally *tally_of(struct idle_finder *finder, const struct gpu_charge *piece)
{
    const struct host_place place = hosts_place(finder->hosts, piece->context);
    const uint64_t key = hash_word(host_place_key(finder->hosts->model, &place), piece->cause);
    if (!map_get(&finder->tally_of_key, key)) {
        vec_push(&finder->tallies, (struct idle_tally){0});
        map_set(&finder->tally_of_key, key, finder->tallies.count);
    }
    return &finder->tallies.items[map_get(&finder->tally_of_key, key) - 1];
}

static void charge(struct gap *gap, struct gpu_charge piece)
{
    if (!piece.time)
        return;
    gap->idle[piece.cause] += piece.time;
    struct idle_tally *tally = tally_of(gap->finder, &piece);
    const bool is_new = tally->gap_number != gap->finder->gap_number;
    tally->gap_number = gap->finder->gap_number;
    tally->in_gap = piece.time + (is_new ? 0 : tally->in_gap);
    if (is_new || piece.time > tally->piece.time)
        tally->piece = piece;
    gpu_charge_add(&tally->charge, &(struct gpu_charge){.cause = piece.cause,
                                                        .context = tally->piece.context,
                                                        .time = piece.time,
                                                        .count = is_new,
                                                        .longest = tally->in_gap,
                                                        .start = gap->whole.start,
                                                        .thread = tally->piece.thread,
                                                        .at = tally->piece.at,
                                                        .stream = gap->whole.stream,
                                                        .work = gap->whole.work});
}

/* While PyTorch's autograd thread has nothing to do, the main thread is the one to ask. */
static struct stay host_stay(struct hosts *hosts, track_id *thread, position at)
{
    const struct stay own = stays_at(&hosts->stays, *thread, at);
    if (own.visit.context || !hosts->tracks[*thread].is_backward)
        return own;
    *thread = hosts_main_thread(hosts, *thread);
    struct stay stay = stays_at(&hosts->stays, *thread, at);
    stay.when.end = MIN(stay.when.end, own.when.end);
    return stay;
}

/* Where only library calls were traced, a sample tells what runs between them. */
static void use_sample(const struct idle_finder *finder, struct gpu_charge *piece)
{
    struct series samples =
        store_series(finder->hosts->store, SERIES_SAMPLES, piece->thread, finder->sampled_event);
    const uint64_t first = series_count_before(&samples, piece->at);
    const uint64_t end = series_count_before(&samples, piece->at + piece->time);
    union item sample;
    if (first < end && series_get(&samples, (first + end) / 2, &sample))
        piece->context = (context_id)sample.sample.context;
}

/* Notes the call, if any, in which the host waited until the device ran dry. */
static void find_stall(struct idle_finder *finder, track_id launcher, position dry)
{
    const position times[] = {dry - MIN(dry, (position)DEVICE_CLOCK_ERROR), dry};
    for (size_t at = 0; at < COUNT_OF(times); at++) {
        track_id thread = launcher;
        const struct stay stay = host_stay(finder->hosts, &thread, times[at]);
        struct interval call;
        const enum idle_cause cause = hosts_blocking(finder->hosts, thread, &stay, &call);
        if (cause != IDLE_LAUNCH) {
            finder->stall = (struct gpu_charge){cause, (context_id)stay.visit.context,
                                                MIN(call.end, dry) - call.start, .thread = thread,
                                                .at = times[at]};
            return;
        }
    }
}

static void charge_host(struct gap *gap, track_id launcher, struct interval late)
{
    struct idle_finder *finder = gap->finder;
    for (position at = late.start; at < late.end && !store_is_stopped(finder->hosts->store);) {
        struct gpu_charge piece = {.thread = launcher, .at = at};
        const struct stay stay = host_stay(finder->hosts, &piece.thread, at);
        struct interval call;
        piece.cause = hosts_blocking(finder->hosts, piece.thread, &stay, &call);
        piece.context = (context_id)stay.visit.context;
        /* With nothing to wait for, a free is work like any other. */
        if (piece.cause == IDLE_SYNC && call.start >= late.start &&
            hosts_place(finder->hosts, piece.context).frees)
            piece.cause = IDLE_LAUNCH;
        piece.time = MIN(stay.when.end, late.end) - at;
        at += piece.time;
        if (!piece.context && finder->sampled_event)
            use_sample(finder, &piece);
        if (piece.time > gap->whole.longest) {
            gap->whole.longest = piece.time;
            gap->whole.context = piece.context;
            gap->whole.thread = piece.thread;
            gap->whole.at = piece.at;
        }
        if (piece.cause == IDLE_LAUNCH) {
            struct gpu_charge lost = finder->stall;
            lost.time = MIN(lost.time, piece.time);
            finder->stall.time -= lost.time;
            piece.time -= lost.time;
            charge(gap, lost);
        }
        charge(gap, piece);
    }
}

static void keep_longest(gpu_charges *charges, size_t count)
{
    gpu_sort_charges(charges);
    charges->count = MIN(charges->count, count);
}

static void keep_gap(struct idle_finder *finder, struct gpu_charge gap)
{
    if (gap.time <= finder->shortest_kept)
        return;
    gap.longest = gap.time;
    vec_push(&finder->gaps, gap);
    if (finder->gaps.count == (size_t)2 * KEPT_GAPS) {
        keep_longest(&finder->gaps, KEPT_GAPS);
        finder->shortest_kept = vec_last(&finder->gaps)->time;
    }
}

void idle_explain(struct idle_finder *finder, struct gpu_use *use, struct interval when,
                  track_id stream, const struct span_item *work)
{
    struct hosts *hosts = finder->hosts;
    const struct launch launch = hosts_launch(hosts, stream, work->when, when.start);
    struct gap gap = {finder, .whole = {.time = when.end - when.start,
                                        .count = 1,
                                        .start = when.start,
                                        .at = when.start,
                                        .stream = stream,
                                        .work = (context_id)work->context}};
    finder->gap_number++;

    const position launched = interval_clamp(when, launch.end);
    if (launched > when.start) {
        find_stall(finder, launch.thread, when.start);
        charge_host(&gap, launch.thread, (struct interval){when.start, launched});
    }
    charge(&gap, (struct gpu_charge){launch.thread ? IDLE_QUEUED : IDLE_UNKNOWN,
                                     .time = when.end - launched, .at = launched});
    if (!gap.whole.thread) {
        gap.whole.thread = launch.thread ? launch.thread : hosts_main_thread(hosts, stream);
        gap.whole.at = when.start + gap.whole.time / 2;
        gap.whole.context =
            (context_id)stays_at(&hosts->stays, gap.whole.thread, gap.whole.at).visit.context;
    }
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++) {
        use->idle[cause] += gap.idle[cause];
        gap.whole.cause = gap.idle[cause] > gap.idle[gap.whole.cause] ? cause : gap.whole.cause;
    }
    keep_gap(finder, gap.whole);
}

void idle_finish(struct idle_finder *finder, struct gpu_figures *figures)
{
    vec_each (const struct idle_tally, tally, &finder->tallies)
        vec_push(&figures->idles, tally->charge);
    keep_longest(&figures->idles, KEPT_IDLES);
    keep_longest(&finder->gaps, KEPT_GAPS);
    figures->gaps = finder->gaps;
    vec_free(&finder->tallies);
    map_free(&finder->tally_of_key);
}
