#include "views/findings/statement.h"

#include "views/findings/what_if.h"

/* Idle for this share of its life, and for a notable one of the run, a buffer is idle for long. */
#define LONG_IDLE 0.25

static bool holds(struct interval when, position at)
{
    return when.start <= at && at < when.end;
}

bool visit_at(struct store *store, track_id track, uint32_t row, position at,
              struct span_item *visit)
{
    struct series spans = store_series(store, SERIES_SPANS, track, row);
    const uint64_t begun = series_count_before(&spans, at + 1);
    union item item;
    if (!begun || !series_get(&spans, begun - 1, &item) || !holds(item.when, at))
        return false;
    *visit = item.span;
    return true;
}

static bool is_loop(const struct model *model, context_id context)
{
    return model_context_site(model, context)->kind == SITE_LOOP;
}

struct statement statement_at(struct store *store, track_id track, position at, position other)
{
    const struct model *model = store_model(store);
    struct statement statement = {.when = {at, at + 1}, .weight = 1};
    struct span_item visit;
    for (uint32_t row = 0; visit_at(store, track, row, at, &visit); row++) {
        const context_id context = (context_id)visit.context;
        /* The user can put nothing between the runtime's outer frames. */
        const bool in_users_code =
            statement.scope && !model_context_site(model, statement.scope)->runtime;
        if (!holds(visit.when, other) && (in_users_code || is_loop(model, context))) {
            statement.context = context;
            statement.when = visit.when;
            statement.weight = visit.weight;
            break;
        }
        statement.scope = context;
        statement.weight = visit.folded ? visit.iterations : visit.weight;
    }
    return statement;
}

uint64_t statement_runs(const struct model *model, const struct statement *statement)
{
    const struct context *scope = &model->contexts.items[statement->scope];
    if (statement->context)
        return calls_shown(&model->contexts.items[statement->context]);
    return is_loop(model, statement->scope) ? scope->iterations : scope->calls;
}

site_id statement_site(const struct model *model, const struct statement *statement, site_id access)
{
    const struct context *context = &model->contexts.items[statement->context];
    if (!statement->context)
        return access;
    return context->call_site ? context->call_site : context->site;
}

struct label statement_label(const struct model *model, const struct statement *statement,
                             site_id access)
{
    const struct label location = label_location(model, statement_site(model, statement, access));
    if (!statement->context)
        return location.text[0] ? label_printf("the access at %.64s", location.text)
                                : label_printf("that access");
    const site_id site = model->contexts.items[statement->context].site;
    const enum site_kind kind = model->sites.items[site].kind;
    const struct label name = label_site(model, site);
    struct label what = label_printf("the scope %.44s", name.text);
    if (kind == SITE_FUNCTION)
        what = label_printf("the call to %.44s", name.text);
    else if (kind == SITE_CONDITIONAL)
        what = label_printf("the `%.44s` block", name.text);
    else if (kind == SITE_PARALLEL)
        what = label_printf("the parallel region");
    else if (kind == SITE_LOOP && slice_starts_with(slice_of(name.text), "loop"))
        what = label_printf("the %.44s", name.text);
    else if (kind == SITE_LOOP)
        what = label_printf("the loop %.44s", name.text);
    return location.text[0] ? label_printf("%.56s (%.36s)", what.text, location.text) : what;
}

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

/* Whether a source gave only sums of the scopes at a position, so that their order is made up. */
static bool is_summed_at(struct store *store, track_id track, position at)
{
    struct span_item visit;
    for (uint32_t row = 0; visit_at(store, track, row, at, &visit) && !visit.folded; row++)
        if (visit.weight > 1 || visit.total)
            return store_model(store)->contexts.items[visit.context].summed_calls > 0;
    return false;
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
            is_summed_at(store, track, stay->when.start)) {
            vec_push(absences, (struct absence){.when = stay->when});
            continue;
        }
        largest = MAX(largest, stay->bytes);
        stays = figure_add(stays, stay->weight);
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
        is_idle = is_idle || idle.start < idle.end;
    }
    /* Otherwise the allocation or free would run in iterations that now do without it. */
    const struct model *model = store_model(store);
    return is_idle &&
           (!is_loop(model, statement->scope) || statement_runs(model, statement) <= stays);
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

struct finding *statement_add_idle_end(struct inquiry *inquiry, enum finding_kind kind,
                                       const struct life *life, enum life_end end,
                                       struct statement *statement)
{
    const struct buffer_use *use = &inquiry->uses[life->buffer];
    const struct pattern *access =
        &inquiry->model->patterns.items[end == BEFORE_FIRST_USE ? use->first : use->last];
    if (!use->first || (use->several_tracks && life->stays.count > 1))
        return NULL;
    struct finding fix = {.buffer = life->buffer};
    if (!list_idle_times(inquiry->store, access->track, life, end, statement, &fix.absences)) {
        vec_free(&fix.absences);
        return NULL;
    }

    struct finding *finding = inquiry_add_for_buffer(inquiry, kind, life->buffer);
    finding->absences = fix.absences;
    finding->doubt = doubt_about_order(inquiry, life->buffer);
    if (!finding->doubt && life->has_unshown_stays)
        finding->doubt = DOUBT_ABOUT_SUMS;
    finding->minor = finding->minor || inquiry->hides_uses;
    finding->other_site = statement_site(inquiry->model, statement, access->site);
    finding->context = access->context;
    finding->track = access->track;
    finding->at = end == BEFORE_FIRST_USE ? access->first : access->last;
    /* A pattern in a fold ends with the first iteration, and the use of its buffer does not. */
    if (end == AFTER_LAST_USE)
        finding->at = MAX(finding->at, vec_last(&life->stays)->last_use);
    inquiry_weigh_absences(inquiry, finding);
    const space_id space = inquiry->model->buffers.items[life->buffer].space;
    const bool gains =
        finding->gain != 0 &&
        what_if_saving_at(inquiry->store, &fix, inquiry->model->spaces.items[space].peak_at);
    finding->only_jointly =
        kind != FINDING_LEAK && !gains && !is_long_idle(inquiry->model, life, &fix);
    return finding;
}

struct label label_progress(const struct model *model, position at)
{
    return number_percent(100.0 * (double)at / (double)MAX(model->overview.end, UINT64_C(1)));
}
