/* Cycle stacks from samples: a profiler's, or those that carry ready-made parts. */
#include "base/alloc.h"
#include "views/cycles/gather.h"
#include "views/reports/profile.h"

string_id stated_parts_event(const struct model *model)
{
    model_each (const struct sample_total, total, &model->sample_totals)
        if (slice_starts_with(slice_of(model_string(model, total->event)), STATED_PARTS_EVENT))
            return total->event;
    return 0;
}

static struct sums sum_samples(const struct gatherer *gatherer, track_id track, string_id event)
{
    struct sums sums = {0};
    const struct series samples = store_series(gatherer->store, SERIES_SAMPLES, track, event);
    if (query_has_track(gatherer->query, track))
        series_sum(&samples, gatherer->query->range, &sums);
    return sums;
}

void gather_sampled(struct gatherer *gatherer)
{
    const struct model *model = gatherer->model;
    const string_id event =
        gatherer->query->event ? gatherer->query->event : profile_commonest_event(model);
    struct cycle_stack_scheme *scheme = &gatherer->stacks->scheme;
    scheme->unit = label_printf("%s", event ? model_string(model, event) : "samples");
    scheme_add_activities(scheme);
    scheme->unknown[ACTIVITY_IMBALANCE] = scheme->unknown[ACTIVITY_IDLE] = true;
    gather_note(gatherer, "Samples show only running threads, and not what they wait for.");
    for (track_id track = 1; track < model->tracks.count; track++) {
        struct sums sums = sum_samples(gatherer, track, event);
        vec_each (const struct sum, sum, &sums.rows) {
            /* A thread that was sampled in poll() or sleep() was running, so it is not idle. */
            const enum activity activity = gatherer->context_activities[sum->context].activity;
            gather(gatherer, track, (context_id)sum->context,
                   activity == ACTIVITY_IDLE ? ACTIVITY_SYNC : activity, sum->amount);
        }
        sums_free(&sums);
    }
}

/* The part of each site. Formats define their sites in the order of the parts. */
static size_t *list_parts(struct gatherer *gatherer, string_id event)
{
    const struct model *model = gatherer->model;
    size_t *part_of_site = NEW_ARRAY(size_t, model->sites.count);
    model_each (const struct sample_total, total, &model->sample_totals)
        if (total->event == event)
            part_of_site[model_context(model, total->context)->site] = 1;
    for (site_id id = 0; id < model->sites.count; id++)
        if (part_of_site[id])
            part_of_site[id] = scheme_part(&gatherer->stacks->scheme,
                                           model_string(model, model_site(model, id)->name));
    return part_of_site;
}

void gather_counted(struct gatherer *gatherer)
{
    const struct model *model = gatherer->model;
    const string_id event = stated_parts_event(model);
    const string_id instructions = model_find_event(model, slice_of(STATED_INSTRUCTIONS_EVENT));
    gatherer->stacks->scheme.unit =
        label_printf("%s", model_string(model, event) + strlen(STATED_PARTS_EVENT));
    size_t *part_of_site = list_parts(gatherer, event);
    for (track_id track = 1; track < model->tracks.count; track++) {
        struct sums sums = sum_samples(gatherer, track, event);
        vec_each (const struct sum, sum, &sums.rows)
            gather(gatherer, track, 0, part_of_site[model_context(model, sum->context)->site],
                   sum->amount);
        sums_free(&sums);
        sums = sum_samples(gatherer, track, instructions);
        vec_each (const struct sum, sum, &sums.rows)
            gather_instructions(gatherer, track, 0, sum->amount);
        sums_free(&sums);
    }
    free(part_of_site);
    if (query_is_ranged(gatherer->query))
        gather_note(gatherer, "Counts are not split: each interval that starts in the range counts "
                              "whole.");
}
