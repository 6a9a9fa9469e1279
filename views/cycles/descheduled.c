/*
 * The kernel tells how long a thread ran and how long it was ready, but not in which scope. The
 * rest of its time it slept, and that is taken to be in its waits. Samples tell how much of the
 * running was compute. Within compute, and within the rest, all scopes are descheduled alike.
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
        sum->all.working = count_add(sum->all.working, use.working);
        if (use.running >= sum->most_running) {
            sum->most_running = use.running;
            sum->all.cores = use.cores;
        }
    }
    return uses;
}

/* Shares of the time in one part. */
struct shares {
    double awake;
    double ready; /* of that */
};

static void find_shares(const struct scheduling *scheduling, const struct processor_use *use,
                        struct shares shares[ACTIVITY_COUNT])
{
    /* A thread is likelier to be awake in a part than in those after it. Waits in MPI spin. */
    static const enum activity order[] = {ACTIVITY_COMPUTE, ACTIVITY_COMMUNICATION,
                                          ACTIVITY_IO,      ACTIVITY_IMBALANCE,
                                          ACTIVITY_SYNC,    ACTIVITY_IDLE};
    double times[ACTIVITY_COUNT] = {0};
    vec_each (const struct held_amount, held, &scheduling->held)
        times[held->part] += (double)held->amount;
    const double stated = (double)use->running + (double)use->ready;
    double awake = 0;
    for (size_t at = 0; at < COUNT_OF(order); at++) {
        const double time = MIN(stated - awake, times[order[at]]);
        shares[order[at]].awake = time > 0 ? time / times[order[at]] : 0;
        awake += time;
    }
    if (awake <= 0)
        return;

    const double ready = awake * (double)use->ready / stated;
    const double in_compute = times[ACTIVITY_COMPUTE] * shares[ACTIVITY_COMPUTE].awake;
    const double in_rest = awake - in_compute;
    double of_compute =
        use->working ? in_compute - (double)use->working : ready * in_compute / awake;
    of_compute = MIN(MAX(of_compute, MAX(ready - in_rest, 0)), ready);
    for (enum activity part = 0; part < ACTIVITY_COUNT; part++)
        shares[part].ready = in_rest > 0 ? MIN((ready - of_compute) / in_rest, 1) : 0;
    shares[ACTIVITY_COMPUTE].ready = in_compute > 0 ? MIN(of_compute / in_compute, 1) : 0;
}

static void gather_held(struct gatherer *gatherer, const struct scheduling *scheduling,
                        track_id track, struct processor_use use)
{
    if (gatherer->stacks->scheme.unknown[ACTIVITY_DESCHEDULED])
        use.ready = 0;
    struct shares shares[ACTIVITY_COUNT] = {0};
    find_shares(scheduling, &use, shares);
    struct core_set cores = core_set_parse(model_string(gatherer->model, use.cores));
    vec_each (const struct held_amount, held, &scheduling->held) {
        const struct shares share = shares[held->part];
        const double awake = MIN((double)held->amount * share.awake, (double)INT64_MAX);
        const uint64_t descheduled = MIN((uint64_t)(awake * share.ready), held->amount);
        gather(gatherer, track, held->context, held->part, held->amount - descheduled);
        gather(gatherer, track, held->context, ACTIVITY_DESCHEDULED, descheduled);
        gather_processor_time(gatherer, track, held->context, (uint64_t)(awake * (1 - share.ready)),
                              &cores);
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
        gather_held(gatherer, &scheduling, track, uses[track].all);
    }
    vec_free(&scheduling.held);
    free(uses);
}
