/*
 * Estimates the waits in calls that lack detail: aggregated ones, and those whose partners are
 * lost.
 *
 * A call's time is its own cost and a wait. The cost is what was measured in detail. If it changes,
 * as when messages grow, that shows in the fastest of the tracks that make the call together, which
 * waits least. Tracks are compared phase by phase, so the estimate follows a straggler that appears
 * late or moves. Phases divide the calls by number and not by time, since checkpoints differ.
 */
#include <math.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "import/analysis/waits/state.h"

enum {
    PHASES = 32
};

/* The calls of one track in one context. */
struct caller {
    track_id track;
    context_id context;
    uint64_t calls;
    uint64_t calls_counted;
    float mean[PHASES]; /* the time of a call */
    uint64_t team_key;
    size_t team; /* its row + 1; 0 if nothing can be estimated */

    /* Of the calls that were measured. */
    double measured;
    double time;
    double waited;
    track_id late_track; /* by a majority vote, weighted by time */
    double margin;
};

/* The callers that make a call together. */
struct team {
    uint64_t size;
    const struct caller *fastest_measured;
    const struct caller *fastest[PHASES];
};

struct estimates {
    VEC(struct caller) callers;
    struct map row_of_caller; /* row + 1 */
    VEC(struct team) teams;
    struct spool *calls; /* those without detail */
};

struct call_record {
    struct spool_key key;
    struct waiting_call call;
};

struct estimates *estimates_create(struct error *error)
{
    struct estimates *estimates = NEW(struct estimates);
    estimates->calls = spool_create(sizeof(struct call_record), WAIT_SPOOL_BUDGET, error);
    return estimates;
}

void estimates_add_caller(struct estimates *estimates, track_id track, context_id context,
                          uint64_t calls)
{
    vec_push(&estimates->callers, (struct caller){track, context, .calls = MAX(calls, 1)});
    map_set(&estimates->row_of_caller, map_key(track, context), estimates->callers.count);
}

static struct caller *caller_of(const struct estimates *estimates, const struct waiting_call *call)
{
    const uint64_t row =
        estimates ? map_get(&estimates->row_of_caller, map_key(call->track, call->context)) : 0;
    return row ? &estimates->callers.items[row - 1] : NULL;
}

static double length_of(struct interval when)
{
    return (double)(when.end - when.start);
}

/* The phases that a call falls in, as a range of real numbers. */
struct phases {
    double start;
    double end;
};

static struct phases phases_of(const struct caller *caller, const struct waiting_call *call)
{
    const double per_call = PHASES / (double)caller->calls;
    return (struct phases){fmin((double)call->first * per_call, PHASES),
                           fmin(((double)call->first + (double)call->count) * per_call, PHASES)};
}

static double overlap(struct phases phases, size_t phase)
{
    return fmin(phases.end, (double)phase + 1) - fmax(phases.start, (double)phase);
}

void estimates_count_call(struct estimates *estimates, struct waiting_call *call, uint64_t visits)
{
    struct caller *caller = caller_of(estimates, call);
    if (!caller)
        return;
    /* Without a visit, it is more time of the call before it. */
    call->first = caller->calls_counted - (!visits && caller->calls_counted);
    call->count = MAX(visits, 1);
    caller->calls_counted += visits;
    const struct phases phases = phases_of(caller, call);
    for (size_t phase = (size_t)phases.start; (double)phase < phases.end; phase++)
        caller->mean[phase] +=
            (float)(overlap(phases, phase) * length_of(call->when) / (double)call->count);
}

/* Never 0. The kind keeps measured and inferred teams apart. */
static uint64_t team_key(enum awaited kind, uint64_t group, uint64_t place)
{
    return hash_word(hash_word(hash_word(UINT64_MAX, kind), group), place) | 1;
}

void estimates_learn(struct estimates *estimates, const struct waiting_call *call,
                     const struct wait_item *wait, uint64_t group, context_id lead)
{
    struct caller *caller = caller_of(estimates, call);
    if (!caller)
        return;
    const double waited = wait->when.start < wait->when.end ? length_of(wait->when) : 0;
    if (caller->measured == 0)
        caller->team_key = team_key(AWAITS_NOBODY, group, lead);
    caller->measured++;
    caller->time += length_of(call->when);
    caller->waited += waited;
    caller->margin += wait->late_track == caller->late_track ? waited : -waited;
    if (caller->margin < 0) {
        caller->margin = -caller->margin;
        caller->late_track = (track_id)wait->late_track;
    }
}

void estimates_defer(struct estimates *estimates, const struct waiting_call *call)
{
    if (caller_of(estimates, call))
        spool_add(estimates->calls, &(struct call_record){.call = *call}.key);
}

/* Teams */

/* Without a measured call, only barriers and all-to-all collectives can be compared. Else 0. */
static uint64_t inferred_team_key(const struct wait_analysis *analysis, const struct caller *caller)
{
    const struct model *model = analysis->sink->model;
    const struct context *call = &model->contexts.items[caller->context];
    const enum awaited awaits = analysis->context_activities[caller->context].awaits;
    if (awaits != AWAITS_THREADS)
        return awaits == AWAITS_ALL_RANKS ? team_key(awaits, 0, caller->context) : 0;
    /* The first thread has another stack than its workers. */
    return team_key(awaits, map_key(call->site, call->call_site),
                    map_key(model->tracks.items[caller->track].process,
                            model->contexts.items[call->parent].site));
}

static double per_measured_call(const struct caller *caller, double time)
{
    return caller->measured > 0 ? time / caller->measured : 0;
}

static void join_team(struct team *team, const struct caller *caller)
{
    const struct caller *fastest = team->fastest_measured;
    team->size++;
    if (!fastest ||
        per_measured_call(caller, caller->time) < per_measured_call(fastest, fastest->time))
        team->fastest_measured = caller;
    for (size_t phase = 0; phase < PHASES; phase++)
        if (!team->fastest[phase] || caller->mean[phase] < team->fastest[phase]->mean[phase])
            team->fastest[phase] = caller;
}

static void form_teams(const struct wait_analysis *analysis, struct estimates *estimates)
{
    struct map row_of_team = {0};
    vec_each (struct caller, caller, &estimates->callers) {
        const uint64_t key =
            caller->measured > 0 ? caller->team_key : inferred_team_key(analysis, caller);
        if (!key)
            continue;
        if (!map_get(&row_of_team, key)) {
            vec_push(&estimates->teams, (struct team){0});
            map_set(&row_of_team, key, estimates->teams.count);
        }
        caller->team = map_get(&row_of_team, key);
        join_team(&estimates->teams.items[caller->team - 1], caller);
    }
    map_free(&row_of_team);
}

/* Waits */

static double wait_per_call(const struct caller *caller, const struct team *team, size_t phase)
{
    /* Where stragglers take turns, even the fastest waits, and keeps its measured share of that. */
    const struct caller *fastest = team->fastest_measured;
    const double cost_share = fastest->time > 0 ? 1 - fastest->waited / fastest->time : 1;
    const double growth =
        team->fastest[phase]->mean[phase] - per_measured_call(fastest, fastest->time);
    const double cost =
        per_measured_call(caller, caller->time - caller->waited) + growth * cost_share;
    return fmax(caller->mean[phase] - fmax(cost, 0), 0);
}

/* The track that explains at least half of the wait, or 0. */
static track_id straggler_of(const struct caller *caller, const struct team *team, size_t phase,
                             enum awaited awaits)
{
    const double half = wait_per_call(caller, team, phase) / 2;
    const struct caller *fastest = team->fastest[phase];
    const track_id measured =
        per_measured_call(caller, caller->margin) > half ? caller->late_track : 0;
    const track_id compared =
        caller->mean[phase] - fastest->mean[phase] > half ? fastest->track : 0;
    /* The fastest receiver need not be the one that sends to this track. */
    return !compared || (measured && awaits == AWAITS_SENDER) ? measured : compared;
}

static void estimate(struct wait_analysis *analysis, const struct waiting_call *call)
{
    const struct caller *caller = caller_of(analysis->estimates, call);
    const struct team *team =
        caller->team ? &analysis->estimates->teams.items[caller->team - 1] : NULL;
    const enum awaited awaits = analysis->context_activities[call->context].awaits;
    struct wait_item wait = {call->when, call->context, call->context,
                             .inferred = caller->measured == 0};
    if (!team || (wait.inferred && team->size == 1 && awaits != AWAITS_THREADS)) {
        waits_add(analysis, call->track, WAITS_UNKNOWN, wait);
        return;
    }
    wait.participants = awaits == AWAITS_SENDER ? MAX(analysis->ranks, 2) : team->size;
    /* An aggregated call may span phases. Each gets its part of the call, and its own straggler. */
    const struct phases phases = phases_of(caller, call);
    for (size_t phase = (size_t)phases.start; (double)phase < phases.end; phase++) {
        const double part = length_of(call->when) / (phases.end - phases.start);
        const double share =
            caller->mean[phase] > 0 ? wait_per_call(caller, team, phase) / caller->mean[phase] : 0;
        wait.when.start =
            call->when.start + (position)(fmax((double)phase - phases.start, 0) * part);
        wait.when.end = wait.when.start + (position)(overlap(phases, phase) * part * share);
        wait.late_track = straggler_of(caller, team, phase, awaits);
        waits_add(analysis, call->track, WAITS_ESTIMATED, wait);
    }
}

void waits_estimate(struct wait_analysis *analysis)
{
    struct estimates *estimates = analysis->estimates;
    if (!estimates)
        return;
    form_teams(analysis, estimates);
    struct call_record record;
    for (uint64_t done = 0; spool_next(estimates->calls, &record.key); done++) {
        sink_progress(analysis->sink, "estimates", done, spool_count(estimates->calls));
        estimate(analysis, &record.call);
    }
    spool_close(estimates->calls);
    vec_free(&estimates->callers);
    vec_free(&estimates->teams);
    map_free(&estimates->row_of_caller);
    free(estimates);
    analysis->estimates = NULL;
}
