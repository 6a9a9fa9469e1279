/* Time or samples, for the whole run and for each context. */
#include "views/diff/parts.h"
#include "views/reports/profile.h"

static void compare_time(struct diff *diff)
{
    for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++) {
        const struct model *model = diff->models[side];
        const bool timed = model->overview.source.clock != CLOCK_NONE;
        diff->totals[DIFF_TIME].of[side] = timed ? model_time(model, model->overview.end) : UNKNOWN;
    }
    if (!change_is_known(diff->totals[DIFF_TIME]))
        diff->why_not[DIFF_TIME] = "it needs a clock in both traces";
    else if (diff->models[BEFORE]->overview.source.clock !=
             diff->models[AFTER]->overview.source.clock)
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
        events[side] = intern_find(&model->strings, name);
        vec_each (const struct sample_total, total, &model->sample_totals)
            if (total->event == events[side])
                weight = figure_add(weight, total->weight);
        diff->totals[DIFF_SAMPLES].of[side] = weight ? weight : UNKNOWN;
    }
    if (!change_is_known(diff->totals[DIFF_SAMPLES]))
        diff->why_not[DIFF_SAMPLES] = "it needs samples of the same event in both traces";
}

static void add_to(struct diff_row *row, enum diff_figure figure, enum diff_side side,
                   uint64_t amount)
{
    row->figures[figure].of[side] = figure_add(row->figures[figure].of[side], amount);
}

static struct diff_row *visit(struct diff_row *rows, const struct matching *contexts,
                              const struct model *model, enum diff_side side, context_id id)
{
    struct diff_row *row = &rows[contexts->of[side][id]];
    const site_id site = model->contexts.items[id].site;
    diff_row_note_place(row, side, (struct diff_place){.context = id, .site = site});
    return row;
}

static void add_visits(const struct diff *diff, enum diff_side side,
                       const struct matching *contexts, struct diff_row *rows)
{
    const struct model *model = diff->models[side];
    for (context_id id = 1; id < model->contexts.count; id++) {
        const struct context *context = &model->contexts.items[id];
        if (!context->calls || !diff_is_work(model_context_site(model, id)))
            continue;
        struct diff_row *row = visit(rows, contexts, model, side, id);
        add_to(row, FIGURE_COUNT_OF, side, context->calls);
        add_to(row, FIGURE_INCLUSIVE, side, context->time);
        add_to(row, FIGURE_SELF, side, context->time);

        /* A parent has the lower id, so its time is there to take from. */
        uint64_t *above = &rows[contexts->of[side][context->parent]].figures[FIGURE_SELF].of[side];
        const bool known = *above != UNKNOWN && context->time != UNKNOWN;
        *above = known ? *above - MIN(*above, context->time) : UNKNOWN;
    }
}

static void add_samples(const struct diff *diff, enum diff_side side, string_id event,
                        const struct matching *contexts, struct diff_row *rows)
{
    const struct model *model = diff->models[side];
    vec_each (const struct sample_total, total, &model->sample_totals) {
        if (total->event != event)
            continue;
        add_to(visit(rows, contexts, model, side, total->context),
               diff->counted ? FIGURE_COUNT_OF : FIGURE_SELF, side, total->weight);
        for (context_id at = total->context; at; at = model->contexts.items[at].parent)
            add_to(visit(rows, contexts, model, side, at), FIGURE_INCLUSIVE, side, total->weight);
        if (!total->context)
            add_to(&rows[0], FIGURE_INCLUSIVE, side, total->weight);
    }
}

void diff_add_scopes(struct diff *diff, const struct matching *contexts)
{
    string_id events[SIDE_COUNT];
    compare_time(diff);
    compare_samples(diff, events);
    const struct overview *before = &diff->models[BEFORE]->overview;
    const struct overview *after = &diff->models[AFTER]->overview;
    diff->sampled = !before->scopes || !after->scopes;
    diff->counted = diff->sampled && before->source.counts_calls && after->source.counts_calls;
    if (diff->sampled && diff->why_not[DIFF_SAMPLES])
        return;

    const size_t count = (size_t)contexts->count + 1;
    struct diff_row *rows = diff_add_rows(diff, DIFF_SCOPE, count);
    for (size_t at = 0; at < count; at++) {
        if (diff->counted)
            rows[at].figures[FIGURE_COUNT_OF] = rows[at].figures[FIGURE_INCLUSIVE] =
                (struct change){0};
        else if (diff->sampled || !diff->why_not[DIFF_TIME])
            rows[at].figures[FIGURE_SELF] = rows[at].figures[FIGURE_INCLUSIVE] = (struct change){0};
        /* First visits cannot be set against all visits. */
        if (!diff->sampled && before->source.scopes == after->source.scopes)
            rows[at].figures[FIGURE_COUNT_OF] = (struct change){0};
    }
    for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++) {
        if (diff->sampled)
            add_samples(diff, side, events[side], contexts, rows);
        else
            add_visits(diff, side, contexts, rows);
    }
}
