#include "views/findings/idle_end.h"

#include "views/data/aggregated.h"
#include "views/data/counts.h"
#include "views/findings/what_if.h"

/* Idle for this share of its life, and for a notable one of the run, a buffer is idle for long. */
#define LONG_IDLE 0.25

static struct statement bound_of(struct store *store, track_id track, const struct stay *stay,
                                 enum life_end end)
{
    if (end == BEFORE_FIRST_USE)
        return statement_at(store, track, stay->first_use, stay->when.start);
    return statement_at(store, track, stay->last_use,
                        stay->freed ? stay->when.end : stay->when.start);
}

static struct interval idle_time(const struct stay *stay, const struct statement *bound,
                                 enum life_end end)
{
    return end == BEFORE_FIRST_USE
               ? (struct interval){stay->when.start, bound->when.start}
               : (struct interval){bound->when.end, stay->when.end + !stay->freed};
}

/* Whether the source gave only sums of the scopes at a position, so that their order is made up. */
static bool is_aggregated_at(struct store *store, const struct life *life, position at)
{
    struct interval stretch;
    return aggregated_interval_at(store, buffer_process(store_model(store), life->buffer), at,
                                  &stretch);
}

/* Whether some other buffer's use begins or ends in an idle time of this one. */
static bool sees_other_uses(struct store *store, buffer_id buffer, struct interval idle)
{
    const space_id space = store_model(store)->buffers.items[buffer].space;
    struct series needed = store_series(store, SERIES_SPACE_NEEDED, space, 0);
    return series_count_before(&needed, idle.end) > series_count_before(&needed, idle.start);
}

/* Lists the idle times, and fails unless the same statement bounds them all. */
static bool list_idle_times(struct store *store, track_id track, const struct life *life,
                            enum life_end end, struct statement *statement, absence_list *absences)
{
    bool found = false;
    bool is_idle = false;
    uint64_t stays = 0;
    uint64_t largest = 0;
    vec_each (const struct stay, stay, &life->stays) {
        /* What it does there is known only from the stays that were shown, so those decide. */
        if (life->has_unshown_stays && stay->bytes <= largest &&
            is_aggregated_at(store, life, stay->when.start)) {
            vec_push(absences, (struct absence){.when = stay->when});
            continue;
        }
        largest = MAX(largest, stay->bytes);
        stays = count_add(stays, stay->weight);
        if (stay->first_use == UNKNOWN)
            continue;
        const struct statement bound = bound_of(store, track, stay, end);
        if (!found)
            *statement = bound;
        else if (bound.scope != statement->scope || bound.context != statement->context)
            return false;
        found = true;
        const struct interval idle = idle_time(stay, &bound, end);
        if (idle.start < idle.end)
            vec_push(absences, (struct absence){.when = idle});
        /* A fix that only passes other allocations earns no credit for a peak among sums. */
        if (idle.start < idle.end && !is_idle)
            is_idle = !life->has_unshown_stays || sees_other_uses(store, life->buffer, idle);
    }
    /* Otherwise the allocation or free would run in iterations that now do without it. */
    const struct model *model = store_model(store);
    return is_idle &&
           (!context_is_loop(model, statement->scope) || statement_runs(model, statement) <= stays);
}

/*
 * A block is taken to be gone from all of a stay among sums, so that the stays in detail decide. If
 * the sums hold a higher peak than those, that is fair only to a fix that lowers their summit too.
 */
static void doubt_absences_in_sums(struct store *store, const struct life *life,
                                   struct finding *fix)
{
    const space_id space = store_model(store)->buffers.items[life->buffer].space;
    const struct what_if today = {.store = store, .space = space};
    if (!life->has_unshown_stays ||
        !is_aggregated_at(store, life, store_model(store)->spaces.items[space].peak_at) ||
        what_if_saving_at(store, fix, what_if_peak(&today, life->stays.items[0].when).at))
        return;
    size_t kept = 0;
    vec_each (const struct absence, absence, &fix->absences)
        if (!is_aggregated_at(store, life, absence->when.start))
            fix->absences.items[kept++] = *absence;
    fix->absences.count = kept;
}

static bool is_long_idle(const struct model *model, const struct life *life,
                         const struct finding *fix)
{
    double idle = 0;
    double lived = 0;
    const struct absence *absence = fix->absences.items;
    vec_each (const struct stay, stay, &life->stays) {
        const bool has_absence =
            absence <= vec_last(&fix->absences) && absence->when.start <= stay->when.end;
        const struct interval gone = has_absence ? absence++->when : (struct interval){0};
        /* One that is gone throughout stands among sums. */
        if (gone.start == stay->when.start && gone.end == stay->when.end)
            continue;
        idle += (double)(gone.end - gone.start);
        lived += (double)(stay->when.end - stay->when.start);
    }
    return idle >= LONG_IDLE * lived && idle >= SMALLEST_SHARE * (double)model->overview.end;
}

struct finding *idle_end_add(struct rule_context *rule_context, enum finding_kind kind,
                             const struct life *life, enum life_end end,
                             struct statement *statement)
{
    const struct buffer_use *use = &rule_context->uses[life->buffer];
    const struct pattern *access =
        &rule_context->model->patterns.items[end == BEFORE_FIRST_USE ? use->first : use->last];
    if (!use->first || (use->several_tracks && life->stays.count > 1))
        return NULL;
    struct finding fix = {.buffer = life->buffer};
    if (!list_idle_times(rule_context->store, access->track, life, end, statement, &fix.absences)) {
        vec_free(&fix.absences);
        return NULL;
    }

    const bool is_long = is_long_idle(rule_context->model, life, &fix);
    doubt_absences_in_sums(rule_context->store, life, &fix);

    struct finding *finding = rule_context_add_for_buffer(rule_context, kind, life->buffer);
    finding->absences = fix.absences;
    finding->doubt = doubt_about_order(rule_context, life->buffer);
    if (!finding->doubt && life->has_unshown_stays)
        finding->doubt = DOUBT_ABOUT_SUMS;
    finding->minor = finding->minor || rule_context->hides_uses;
    finding->other_site = statement_site(rule_context->model, statement, access->site);
    finding->context = access->context;
    finding->track = access->track;
    finding->at = end == BEFORE_FIRST_USE ? access->first : access->last;
    /* A pattern in a fold ends with the first iteration, and the use of its buffer does not. */
    if (end == AFTER_LAST_USE)
        finding->at = MAX(finding->at, vec_last(&life->stays)->last_use);
    rule_context_weigh_absences(rule_context, finding);
    const space_id space = rule_context->model->buffers.items[life->buffer].space;
    const bool gains =
        finding->gain != 0 && what_if_saving_at(rule_context->store, &fix,
                                                rule_context->model->spaces.items[space].peak_at);
    finding->only_jointly = kind != FINDING_LEAK && !gains && !is_long;
    return finding;
}
