/* Time or samples, for the whole run and for each context. */
#include "store/evidence.h"
#include "views/data/counts.h"
#include "views/diff/parts.h"
#include "views/reports/profile.h"

static void compare_time(struct diff *diff)
{
    for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++) {
        const struct model *model = diff->models[side];
        const bool timed = trace_has_clock(model);
        diff->totals[DIFF_TIME].of[side] = timed ? model_time(model, model->overview.end) : UNKNOWN;
    }
    if (!change_is_known(diff->totals[DIFF_TIME]))
        diff->why_not[DIFF_TIME] = "it needs a clock in both traces";
    else if (!traces_have_same_clock(diff->models[BEFORE], diff->models[AFTER]))
        diff->why_not[DIFF_TIME] = "the traces have different clocks";
}

/* The event is the one that the later run has sampled most often. */
static void compare_samples(struct diff *diff, string_id events[SIDE_COUNT])
{
    const struct model *after = diff->models[AFTER];
    const struct slice name = slice_of(model_string(after, profile_commonest_event(after)));
    for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++) {
        const struct model *model = diff->models[side];
        uint64_t weight = 0;
        events[side] = model_find_event(model, name);
        model_each (const struct sample_total, total, &model->sample_totals)
            if (total->event == events[side])
                weight = count_add(weight, total->weight);
        diff->totals[DIFF_SAMPLES].of[side] = weight ? weight : UNKNOWN;
    }
    if (!change_is_known(diff->totals[DIFF_SAMPLES]))
        diff->why_not[DIFF_SAMPLES] = "it needs samples of the same event in both traces";
}

static void add_to(struct diff_row *row, enum diff_metric metric, enum diff_side side,
                   uint64_t amount)
{
    row->metrics[metric].of[side] = count_add(row->metrics[metric].of[side], amount);
}

/* `event` is the sampled event to count, or 0 to measure scopes. */
static void add_run(const struct diff *diff, enum diff_side side, string_id event,
                    const struct matching *contexts, struct diff_row *rows)
{
    const struct model *model = diff->models[side];
    struct query query = QUERY_EVERYTHING;
    query.event = event;
    struct profile_row *profile = profile_by_context(diff->stores[side], &query);
    /* The root's self weight is that of samples without a call stack. */
    profile[0].inclusive = profile[0].self;
    for (context_id id = 0; id < model->contexts.count; id++) {
        const struct profile_row *metrics = &profile[id];
        const site_id site = model_context(model, id)->site;
        if ((!metrics->calls && !metrics->samples && !metrics->inclusive_samples) ||
            !site_is_work(model_site(model, site)))
            continue;
        struct diff_row *row = &rows[contexts->of[side][id]];
        diff_row_note_place(row, side, (struct diff_place){.context = id, .site = site});
        add_to(row, METRIC_OCCURRENCES, side, diff->counted ? metrics->self : metrics->calls);
        add_to(row, METRIC_INCLUSIVE, side, metrics->inclusive);
        add_to(row, METRIC_SELF, side, metrics->self);
    }
    free(profile);
}

void diff_add_scopes(struct diff *diff, const struct matching *contexts)
{
    string_id events[SIDE_COUNT];
    compare_time(diff);
    compare_samples(diff, events);
    const struct overview *before = &diff->models[BEFORE]->overview;
    const struct overview *after = &diff->models[AFTER]->overview;
    diff->sampled = !before->scopes || !after->scopes;
    diff->counted = diff->sampled && trace_counts_calls(diff->models[BEFORE]) &&
                    trace_counts_calls(diff->models[AFTER]);
    if (diff->sampled && diff->why_not[DIFF_SAMPLES])
        return;

    const size_t count = (size_t)contexts->count + 1;
    struct diff_row *rows = diff_add_rows(diff, DIFF_SCOPE, count);
    /* A metric that is not set to 0 here stays UNKNOWN, whatever is added to it. */
    for (size_t at = 0; at < count; at++) {
        if (diff->counted)
            rows[at].metrics[METRIC_OCCURRENCES] = rows[at].metrics[METRIC_INCLUSIVE] =
                (struct change){0};
        else if (diff->sampled || !diff->why_not[DIFF_TIME])
            rows[at].metrics[METRIC_SELF] = rows[at].metrics[METRIC_INCLUSIVE] = (struct change){0};
        /* Counts of first visits cannot be compared with counts of all visits. */
        if (!diff->sampled &&
            traces_have_same_scope_evidence(diff->models[BEFORE], diff->models[AFTER]))
            rows[at].metrics[METRIC_OCCURRENCES] = (struct change){0};
    }
    for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++)
        add_run(diff, side, diff->sampled ? events[side] : 0, contexts, rows);
}
