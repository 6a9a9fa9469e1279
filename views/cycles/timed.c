/* Splits each track's time by the activity of its innermost scope, and separates imbalance. */
#include "base/alloc.h"
#include "store/evidence.h"
#include "views/cycles/gather.h"
#include "views/data/between_scopes.h"

/* A track's time in a range. Each row's amount is its exclusive time. */
struct track_time {
    struct gatherer *gatherer;
    track_id track;
    struct interval range;
    struct sums sums;
    uint64_t outside; /* time outside every scope */
};

static uint64_t length_of(const struct model *model, struct interval when)
{
    return when.start < when.end ? model_time(model, when.end) - model_time(model, when.start) : 0;
}

static uint64_t *own_time(struct track_time *track_time, context_id context)
{
    const uint64_t row = map_get(&track_time->sums.row_of_context, context);
    return row ? &track_time->sums.rows.items[row - 1].amount : &track_time->outside;
}

/* Subtracts up to `amount` from `*from`, and returns what it took. */
static uint64_t take_up_to(uint64_t *from, uint64_t amount)
{
    amount = MIN(amount, *from);
    *from -= amount;
    return amount;
}

/* Takes the probes out of the scopes' times. The time outside them shrinks as the whole run does.
 */
static void remove_probes(struct track_time *track_time)
{
    const struct gatherer *gatherer = track_time->gatherer;
    const struct model *model = gatherer->model;
    vec_each (const struct sum, sum, &track_time->sums.rows)
        if (model_context(model, sum->context)->depth == 1 && sum->amount != UNKNOWN)
            take_up_to(&track_time->outside, sum->amount);
    track_time->outside = true_time_shrink(&gatherer->true_time, track_time->outside);
    true_time_correct(&gatherer->true_time, gatherer->store, track_time->track, track_time->range,
                      &track_time->sums);
    vec_each (const struct sum, sum, &track_time->sums.rows)
        if (model_context(model, sum->context)->depth == 1 && sum->amount != UNKNOWN)
            track_time->outside = count_add(track_time->outside, sum->amount);
}

static void sum_scopes(struct track_time *track_time)
{
    const struct gatherer *gatherer = track_time->gatherer;
    const struct model *model = gatherer->model;
    for (uint32_t row = 0; row < model_track(model, track_time->track)->depth; row++) {
        const struct series spans =
            store_series(gatherer->store, SERIES_SPANS, track_time->track, row);
        series_sum(&spans, track_time->range, &track_time->sums);
    }
    if (gatherer->true_time.is_estimated)
        remove_probes(track_time);
    /* Parents come first. Unknown times inside a folded loop stay with the loop. */
    vec_each (struct sum, sum, &track_time->sums.rows)
        sum->amount = take_up_to(own_time(track_time, model_context(model, sum->context)->parent),
                                 sum->amount == UNKNOWN ? 0 : sum->amount);
    vec_each (struct sum, sum, &track_time->sums.rows) {
        const context_id call = gatherer->context_activities[sum->context].call;
        if (call != sum->context)
            *own_time(track_time, call) += take_up_to(&sum->amount, sum->amount);
    }
}

static void gather_waits(struct track_time *track_time, enum wait_row row)
{
    const struct series waits =
        store_series(track_time->gatherer->store, SERIES_WAITS, track_time->track, row);
    struct sums sums = {0};
    series_sum(&waits, track_time->range, &sums);
    vec_each (const struct sum, sum, &sums.rows) {
        const context_id context = (context_id)sum->context;
        gather(track_time->gatherer, track_time->track, context, ACTIVITY_IMBALANCE,
               take_up_to(own_time(track_time, context),
                          true_time_shrink(&track_time->gatherer->true_time, sum->amount)));
    }
    sums_free(&sums);
}

static void gather_outside(struct track_time *track_time)
{
    struct gatherer *gatherer = track_time->gatherer;
    const struct track *track = model_track(gatherer->model, track_time->track);
    /* A lane holds only another track's overlapping scopes; that track accounts for the rest. */
    if (track->lane_of)
        return;
    const struct series outermost =
        store_series(gatherer->store, SERIES_SPANS, track_time->track, 0);
    const struct interval life = {MAX(outermost.root.start, track_time->range.start),
                                  MIN(outermost.root.end, track_time->range.end)};
    uint64_t idle = take_up_to(&track_time->outside, length_of(gatherer->model, track_time->range) -
                                                         length_of(gatherer->model, life));
    if (track_time->outside && !track_computes_between_scopes(gatherer->store, track_time->track))
        idle += take_up_to(&track_time->outside, track_time->outside);
    gather(gatherer, track_time->track, 0, ACTIVITY_COMPUTE, track_time->outside);
    gather(gatherer, track_time->track, 0, ACTIVITY_IDLE, idle);
}

static enum activity activity_in(const struct track_time *track_time, context_id context)
{
    const struct model *model = track_time->gatherer->model;
    const enum activity activity = track_time->gatherer->context_activities[context].activity;
    if (activity != ACTIVITY_COMPUTE || model_context_site(model, context)->kind != SITE_REGION)
        return activity;
    /* On a GPU a region is only a label around kernels. */
    const bool on_gpu = model_track(model, track_time->track)->kind == TRACK_STREAM;
    return on_gpu ||
                   scope_is_pool_of_workers(track_time->gatherer->store, track_time->track, context)
               ? ACTIVITY_IDLE
               : activity;
}

static void gather_track(struct gatherer *gatherer, track_id track)
{
    const struct interval range = {gatherer->query->range.start,
                                   MIN(gatherer->query->range.end, gatherer->model->overview.end)};
    struct track_time track_time = {gatherer, track, range,
                                    .outside = length_of(gatherer->model, range)};
    if (!track_time.outside)
        return;
    /* With the query's unclipped end, whole zoom tiles can answer the sums. */
    track_time.range.end = gatherer->query->range.end;
    sum_scopes(&track_time);
    if (!gatherer->stacks->scheme.unknown[ACTIVITY_IMBALANCE]) {
        gather_waits(&track_time, WAITS_MEASURED);
        gather_waits(&track_time, WAITS_ESTIMATED);
    }
    track_time.range = range;
    vec_each (const struct sum, sum, &track_time.sums.rows) {
        const context_id context = (context_id)sum->context;
        gather(gatherer, track, context, activity_in(&track_time, context), sum->amount);
    }
    gather_outside(&track_time);
    sums_free(&track_time.sums);
}

void gather_instructions_as_cycles(struct gatherer *gatherer, track_id track, size_t part)
{
    struct track_time track_time = {gatherer, track, WHOLE_TRACE, .outside = UNKNOWN};
    sum_scopes(&track_time);
    vec_each (const struct sum, sum, &track_time.sums.rows) {
        gather(gatherer, track, (context_id)sum->context, part, sum->amount);
        gather_instructions(gatherer, track, (context_id)sum->context, sum->amount);
    }
    sums_free(&track_time.sums);
}

static uint64_t repairs_of(const struct model *model, const char *reason)
{
    model_each (const struct repair, repair, &model->repairs)
        if (strcmp(model_string(model, repair->reason), reason) == 0)
            return repair->count;
    return 0;
}

/* Adds a note on the waits that the store cannot show. */
static void note_unknown_waits(struct gatherer *gatherer)
{
    const struct model *model = gatherer->model;
    bool awaits[AWAITS_THREAD_END + 1] = {0};
    for (context_id id = 1; id < model->contexts.count; id++)
        awaits[gatherer->context_activities[id].awaits] |= model_context(model, id)->calls > 0;
    const bool among_ranks =
        awaits[AWAITS_ALL_RANKS] || awaits[AWAITS_SOME_RANKS] || awaits[AWAITS_SENDER];
    const bool any = among_ranks || awaits[AWAITS_THREADS] || awaits[AWAITS_TEAM_AFTER];
    if (!any || model->overview.tracks < 2)
        return;

    bool *unknown = &gatherer->stacks->scheme.unknown[ACTIVITY_IMBALANCE];
    const uint64_t unmatched = repairs_of(model, "send_without_receive") +
                               repairs_of(model, "receive_without_send") +
                               repairs_of(model, "send_call_without_message");
    *unknown = !model->overview.has_waits || (among_ranks && !trace_has_common_clock(model));
    if (*unknown)
        gather_note(gatherer, "Imbalance is unknown, and counts with the other parts: %s.",
                    model->overview.has_waits ? "the ranks' clocks are not aligned"
                                              : "the store predates it, so import the trace again");
    else if (awaits[AWAITS_SENDER] && unmatched)
        gather_note(gatherer,
                    "%s lack one end, so a wait for their senders counts as communication.",
                    number_counted(unmatched, "message", "messages").text);
    else if (awaits[AWAITS_SENDER] && !model->message_totals.count && !model->overview.links)
        gather_note(gatherer, "The trace has no messages, so a wait for a late sender counts as "
                              "communication.");
}

static bool is_chosen(const struct gatherer *gatherer, track_id id)
{
    const struct track *track = model_track(gatherer->model, id);
    return track->depth && !track->collector_total && track->kind != TRACK_ASYNC &&
           query_has_track(gatherer->query, id);
}

/* The time that the query covers in one row of each chosen track's series. */
static uint64_t time_in(const struct gatherer *gatherer, enum series_kind kind, uint32_t row)
{
    struct sums sums = {0};
    for (track_id id = 1; id < gatherer->model->tracks.count; id++) {
        const struct series series = store_series(gatherer->store, kind, id, row);
        if (is_chosen(gatherer, id))
            series_sum(&series, gatherer->query->range, &sums);
    }
    uint64_t time = 0;
    vec_each (const struct sum, sum, &sums.rows)
        if (!gatherer->in_scope || gatherer->in_scope[sum->context])
            time = count_add(time, sum->amount);
    sums_free(&sums);
    return time;
}

/* Adds notes on the waits in calls that were not recorded in detail. */
static void note_estimated_waits(struct gatherer *gatherer)
{
    enum {
        NEGLIGIBLE_PART = 100
    };
    const uint64_t estimated = time_in(gatherer, SERIES_WAITS, WAITS_ESTIMATED);
    const uint64_t unknown = time_in(gatherer, SERIES_WAITS, WAITS_UNKNOWN);
    if (unknown && unknown > time_in(gatherer, SERIES_SPANS, 0) / NEGLIGIBLE_PART) {
        const bool outweighs =
            unknown > estimated + time_in(gatherer, SERIES_WAITS, WAITS_MEASURED);
        gatherer->stacks->scheme.unknown[ACTIVITY_IMBALANCE] = outweighs;
        gather_note(
            gatherer,
            "%s is unknown, and counts with the other parts: %s are in calls that may wait, "
            "of which none was recorded in detail.",
            outweighs ? "Imbalance" : "Some imbalance", number_duration(unknown).text);
        if (outweighs)
            return;
    }
    gatherer->stacks->has_estimated_waits = estimated > 0;
    if (estimated)
        gather_note(gatherer,
                    "Of the imbalance, %s is an estimate: those calls were not recorded in detail, "
                    "so the tracks' totals were compared.",
                    number_duration(estimated).text);
}

void gather_timed(struct gatherer *gatherer)
{
    const struct model *model = gatherer->model;
    gatherer->stacks->scheme.unit = label_printf("%s", trace_clock_name(model));
    scheme_add_activities(&gatherer->stacks->scheme);
    gatherer->true_time = true_time_of(model);
    if (true_time_note(&gatherer->true_time).text[0])
        gather_note(gatherer, "%s", true_time_note(&gatherer->true_time).text);
    note_unknown_waits(gatherer);
    if (!gatherer->stacks->scheme.unknown[ACTIVITY_IMBALANCE])
        note_estimated_waits(gatherer);
    if (model->overview.clock_skew)
        gather_note(gatherer,
                    "The hosts' clocks were up to %s apart, by their collectives and messages. "
                    "The waits allow for that.",
                    number_duration(model->overview.clock_skew).text);
    gather_with_descheduled(gatherer, is_chosen, gather_track);
}
