/* Finds the part that grows most from the first run to the last, and where: the diagnosis. */
#include <math.h>

#include "store/activity.h"
#include "store/quirks.h"
#include "views/cycles/scale.h"

/* The least growth of a bottleneck and of a listed place, as shares of the last run's cost. */
#define SMALLEST_BOTTLENECK 0.05
#define SMALLEST_GROWTH 0.005

struct label scale_place_label(const struct run_place *place)
{
    const struct label scope =
        place->location.text[0]
            ? label_printf("%.40s (%.24s)", place->stack.name.text, place->location.text)
            : place->stack.name;
    return place->call.text[0] ? label_printf("%.26s in %.65s", place->call.text, scope.text)
                               : scope;
}

/* `before` may be NULL. */
static double growth_of(const struct scaling *scaling, const struct cycle_stack *before,
                        const struct cycle_stack *after, size_t part)
{
    const struct scale_step *last = vec_last(&scaling->steps);
    const double earlier = before ? (double)before->parts[part] * scaling->steps.items->weight : 0;
    return ((double)after->parts[part] * last->weight - earlier) /
           ((double)MAX(last->run->stack.total, 1) * last->weight);
}

static int compare_growths(const void *a, const void *b)
{
    const struct growth *left = a;
    const struct growth *right = b;
    if (left->share != right->share)
        return COMPARE(right->share, left->share);
    return left->place != right->place ? COMPARE(left->place, right->place)
                                       : COMPARE(left->part, right->part);
}

static void list_growths(struct scaling *scaling)
{
    const struct run *first = scaling->steps.items->run;
    struct intern labels = {0};
    VEC(const struct cycle_stack *) before = {0}; /* by the id of the label */
    vec_push(&before, NULL);
    vec_each (const struct run_place, place, &first->places)
        if (intern_add(&labels, slice_of(scale_place_label(place).text)) == before.count)
            vec_push(&before, &place->stack);

    vec_each (const struct run_place, place, &vec_last(&scaling->steps)->run->places) {
        const uint32_t known = intern_find(&labels, slice_of(scale_place_label(place).text));
        for (size_t part = 0; place->stack.name.text[0] && part < scaling->runs->scheme.count;
             part++) {
            const double share = growth_of(scaling, before.items[known], &place->stack, part);
            if (share >= SMALLEST_GROWTH)
                vec_push(&scaling->growths, (struct growth){part, place, share});
        }
    }
    vec_sort(&scaling->growths, compare_growths);
    vec_free(&before);
    intern_free(&labels);
}

static bool is_lack_of_work(const struct scaling *scaling, size_t part)
{
    return scaling->runs->scheme.basis == BASIS_TIMED &&
           (part == ACTIVITY_IMBALANCE || part == ACTIVITY_IDLE);
}

/*
 * Threads that contend for a lock finish one after another, so the early ones wait or idle for
 * about as long again. Blame the lock for that, unless load imbalance explains it.
 */
static void blame_lock(struct scaling *scaling)
{
    const struct run *last = vec_last(&scaling->steps)->run;
    if (!is_lack_of_work(scaling, scaling->bottleneck.part) || last->cores == UNKNOWN)
        return;
    const double of_sync =
        growth_of(scaling, &scaling->steps.items->run->stack, &last->stack, ACTIVITY_SYNC) -
        scaling->of_launch;
    const double of_uneven_work = ((double)last->most_work * (double)last->cores -
                                   (double)last->stack.parts[ACTIVITY_COMPUTE]) /
                                  (double)last->stack.total;
    if (of_sync >= fmax(SMALLEST_BOTTLENECK, scaling->bottleneck.share / 3) &&
        of_uneven_work < scaling->bottleneck.share / 2) {
        scaling->consequence = scaling->bottleneck;
        scaling->bottleneck = (struct growth){ACTIVITY_SYNC, NULL, of_sync};
    }
}

/* What a step spends on starting and ending MPI, as a share of the last step's cost. */
static double launch_of(const struct scaling *scaling, const struct scale_step *step)
{
    const struct scale_step *last = vec_last(&scaling->steps);
    double time = 0;
    vec_each (const struct run_place, place, &step->run->places)
        if (place->is_launch && step->run->scheme.basis == BASIS_TIMED)
            time += (double)place->stack.parts[ACTIVITY_SYNC];
    return time * step->weight / ((double)MAX(last->run->stack.total, 1) * last->weight);
}

/* MPI_Init and MPI_Finalize dominate short runs, so they are blamed only as a last resort. */
static void find_bottleneck(struct scaling *scaling)
{
    const struct scale_step *first = scaling->steps.items;
    const struct scale_step *last = vec_last(&scaling->steps);
    const double launch = launch_of(scaling, last);
    scaling->of_launch = launch - launch_of(scaling, first);
    for (size_t part = 0; part < scaling->runs->scheme.count; part++) {
        const double share = growth_of(scaling, &first->run->stack, &last->run->stack, part) -
                             (part == ACTIVITY_SYNC ? scaling->of_launch : 0);
        if (share >= SMALLEST_BOTTLENECK * (1 - launch) && share > scaling->bottleneck.share)
            scaling->bottleneck = (struct growth){part, NULL, share};
    }
    blame_lock(scaling);
    const bool is_launch =
        scaling->bottleneck.share == 0 && scaling->of_launch >= SMALLEST_BOTTLENECK;
    if (is_launch) {
        scaling->bottleneck = (struct growth){ACTIVITY_SYNC, NULL, scaling->of_launch};
        scaling->of_launch = 0;
    }
    /* The place must explain a tenth of the growth. Idle cores have no place. */
    vec_each (const struct growth, growth, &scaling->growths)
        if (!scaling->where && growth->part == scaling->bottleneck.part &&
            (growth->part != ACTIVITY_SYNC || growth->place->is_launch == is_launch) &&
            scaling->bottleneck.share > 0 && growth->share >= scaling->bottleneck.share / 10)
            scaling->where = growth->place;
}

static void append_span(const struct scaling *scaling, struct bytes *out)
{
    const struct scale_step *first = scaling->steps.items;
    const struct scale_step *last = vec_last(&scaling->steps);
    if (scaling->mode == SCALE_UNSTATED)
        bytes_printf(out, "From %s to %s", first->label.text, last->label.text);
    else if (scaling->mode == SCALE_SIZE)
        bytes_printf(out, "From size %.15g to %.15g", first->size, last->size);
    else
        bytes_printf(out, "From %.15g to %.15g cores", first->cores, last->cores);
}

static void append_cause(const struct scaling *scaling, struct bytes *out)
{
    const struct run *last = vec_last(&scaling->steps)->run;
    const size_t part = scaling->bottleneck.part;
    const char *scope = last->most_imbalanced.text;
    if (scaling->consequence.share > 0)
        bytes_printf(out, "; threads that get through early add %s as %s",
                     number_percent(100 * scaling->consequence.share).text,
                     scaling->runs->scheme.names[scaling->consequence.part]);
    /* Idle time that has a place is a sleep, not a lack of work. */
    if (!is_lack_of_work(scaling, part) || (part == ACTIVITY_IDLE && scaling->where) || !*scope)
        return;
    const bool adds_scope =
        !scope_is_placeholder(scope) &&
        !(scaling->where && strcmp(scope, scaling->where->stack.name.text) == 0);
    if (adds_scope || !scaling->where)
        bytes_printf(out, ", while %s%s%s",
                     last->is_serial ? "one thread works alone" : "some threads still work",
                     adds_scope ? " in " : "", adds_scope ? scope : "");
}

static void append_runner_up(const struct scaling *scaling, struct bytes *out)
{
    vec_each (const struct growth, growth, &scaling->growths) {
        if (growth->part == scaling->bottleneck.part || growth->place->is_launch)
            continue;
        if (growth->share >= scaling->bottleneck.share / 2 && scaling->consequence.share == 0)
            bytes_printf(out, " Next is %s, in %s.", scaling->runs->scheme.names[growth->part],
                         scale_place_label(growth->place).text);
        break;
    }
    if (scaling->of_launch >= SMALLEST_BOTTLENECK)
        bytes_printf(out, " Starting and ending MPI, set aside here, adds %s.",
                     number_percent(100 * scaling->of_launch).text);
}

void scale_diagnose(struct scaling *scaling)
{
    list_growths(scaling);
    find_bottleneck(scaling);
    const struct cycle_stack_scheme *scheme = &scaling->runs->scheme;
    const struct run *last = vec_last(&scaling->steps)->run;
    const size_t part = scaling->bottleneck.part;
    struct bytes *out = &scaling->diagnosis;
    append_span(scaling, out);
    if (scaling->bottleneck.share == 0) {
        bytes_printf(out, ", no part grows by %s of the total.",
                     number_percent(100 * SMALLEST_BOTTLENECK).text);
        bytes_string(out);
        return;
    }
    bytes_printf(out, ", %s grows%s%s", scheme->names[part],
                 scaling->consequence.share > 0 ? "" : " most",
                 scheme->basis == BASIS_ESTIMATED ? " by the estimate" : "");
    const double before = cycle_stack_share(&scaling->steps.items->run->stack, part);
    const double after = cycle_stack_share(&last->stack, part);
    /* Where the total grows too, a part can grow and keep its share. */
    if (after - before < scaling->bottleneck.share / 2)
        bytes_printf(out, ", by %s of the total",
                     number_percent(100 * scaling->bottleneck.share).text);
    else
        bytes_printf(out, ", from %s to %s of the total", number_percent(100 * before).text,
                     number_percent(100 * after).text);
    if (scaling->where)
        bytes_printf(out, ", above all in %s", scale_place_label(scaling->where).text);

    append_cause(scaling, out);
    bytes_append_byte(out, '.');
    append_runner_up(scaling, out);
    bytes_string(out);
}
