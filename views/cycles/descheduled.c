/*
 * The kernel tells how long a thread ran and how long it was ready, but not in which scope. The
 * rest of its time it slept, and that is taken to be in its waits. What remains of each scope and
 * part is then split between running and ready in one proportion.
 */
#include "base/alloc.h"
#include "store/uses.h"
#include "views/cycles/gather.h"

struct held_amount {
    context_id context;
    size_t part;
    uint64_t amount;
};

struct scheduling {
    VEC(struct held_amount) held; /* of one track */
};

/* A track's processor uses in the range, with the cores of the one in which it ran most. */
struct track_use {
    struct processor_use all;
    uint64_t most_running;
};

void scheduling_hold(struct scheduling *scheduling, context_id context, size_t part,
                     uint64_t amount)
{
    if (amount != UNKNOWN)
        vec_push(&scheduling->held, (struct held_amount){context, part, amount});
}

/* By track. The caller frees the result. */
static struct track_use *sum_uses(struct gatherer *gatherer)
{
    const struct model *model = gatherer->model;
    struct track_use *uses = NEW_ARRAY(struct track_use, model->tracks.count);
    model_each (const struct processor_use, whole, &model->processor_uses) {
        struct processor_use use = *whole;
        struct track_use *sum = &uses[use.track];
        gatherer->stacks->scheme.unknown[ACTIVITY_DESCHEDULED] |=
            use.ready == UNKNOWN || gatherer->true_time.is_estimated;
        if (!processor_use_clip(&use, gatherer->query->range))
            continue;
        sum->all.running =
            count_add(sum->all.running, true_time_shrink(&gatherer->true_time, use.running));
        sum->all.ready = count_add(sum->all.ready, use.ready);
        if (use.running >= sum->most_running) {
            sum->most_running = use.running;
            sum->all.cores = use.cores;
        }
    }
    return uses;
}

/* The share of each part's time in which the thread was awake. */
static void find_awake_shares(const struct scheduling *scheduling, double awake,
                              double shares[ACTIVITY_COUNT])
{
    /* A thread is likelier to be awake in a part than in those after it. Waits in MPI spin. */
    static const enum activity order[] = {ACTIVITY_COMPUTE, ACTIVITY_COMMUNICATION,
                                          ACTIVITY_IO,      ACTIVITY_IMBALANCE,
                                          ACTIVITY_SYNC,    ACTIVITY_IDLE};
    double times[ACTIVITY_COUNT] = {0};
    vec_each (const struct held_amount, held, &scheduling->held)
        times[held->part] += (double)held->amount;
    for (size_t at = 0; at < COUNT_OF(order); at++) {
        const double time = MIN(awake, times[order[at]]);
        shares[order[at]] = time > 0 ? time / times[order[at]] : 0;
        awake -= time;
    }
}

static void gather_held(struct gatherer *gatherer, const struct scheduling *scheduling,
                        track_id track, const struct processor_use *use)
{
    const double ready =
        gatherer->stacks->scheme.unknown[ACTIVITY_DESCHEDULED] ? 0 : (double)use->ready;
    const double awake = (double)use->running + ready;
    double shares[ACTIVITY_COUNT] = {0};
    find_awake_shares(scheduling, awake, shares);
    struct core_set cores = core_set_parse(model_string(gatherer->model, use->cores));
    vec_each (const struct held_amount, held, &scheduling->held) {
        const double time = MIN((double)held->amount * shares[held->part], (double)INT64_MAX);
        const uint64_t descheduled =
            MIN(ready > 0 ? (uint64_t)(time * ready / awake) : 0, held->amount);
        gather(gatherer, track, held->context, held->part, held->amount - descheduled);
        gather(gatherer, track, held->context, ACTIVITY_DESCHEDULED, descheduled);
        gather_processor_time(gatherer, track, held->context,
                              (uint64_t)time - MIN((uint64_t)time, descheduled), &cores);
    }
    vec_free(&cores.words);
}

void gather_with_descheduled(struct gatherer *gatherer,
                             bool (*is_chosen)(const struct gatherer *gatherer, track_id track),
                             void (*gather_track)(struct gatherer *gatherer, track_id track))
{
    const struct model *model = gatherer->model;
    if (model->processor_uses.count)
        scheme_part(&gatherer->stacks->scheme, activity_name(ACTIVITY_DESCHEDULED));
    struct track_use *uses = sum_uses(gatherer);
    struct scheduling scheduling = {0};
    for (track_id track = 1; track < model->tracks.count; track++) {
        if (!is_chosen(gatherer, track))
            continue;
        scheduling.held.count = 0;
        gatherer->scheduling = &scheduling;
        gather_track(gatherer, track);
        gatherer->scheduling = NULL;
        gather_held(gatherer, &scheduling, track, &uses[track].all);
    }
    vec_free(&scheduling.held);
    free(uses);
}
