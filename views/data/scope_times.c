#include "views/data/scope_times.h"

#include "store/evidence.h"
#include "views/data/counts.h"
#include "views/data/main_loop.h"
#include "views/data/true_time.h"
#include "views/reports/profile.h"

struct scope_times scope_times_of(struct store *store, const struct query *query)
{
    const struct model *model = store_model(store);
    const struct true_time true_time = true_time_of(model);
    const bool is_sampled = profile_has_side_times(model, query);
    if ((!trace_has_real_time(model) && !trace_clock_counts_instructions(model)) ||
        true_time.is_distorted || !model->overview.scopes || query->event ||
        !trace_has_accesses(model))
        return (struct scope_times){0};

    const struct query timed = is_sampled ? profile_query_of_lines(model, query) : *query;
    struct scope_times times = {profile_by_context(store, &timed), 0,
                                is_sampled || trace_has_real_time(model),
                                is_sampled || true_time.is_estimated, 0};
    if (times.is_estimate)
        times.least_reliable = shortest_sampled_visit(model);
    for (context_id id = 1; id < model->contexts.count; id++) {
        const struct site *site = model_context_site(model, id);
        if (times.of_context[id].timed_self && site_is_work(site) && !site_is_asleep(model, site))
            times.whole = count_add(times.whole, times.of_context[id].timed_self);
    }
    return times;
}

const char *scope_times_heading(const struct scope_times *times)
{
    return times->is_real ? "time" : "instr";
}

struct label scope_times_share(const struct scope_times *times, uint64_t time)
{
    /* A scope without a sample may still have taken some time. */
    if (time == UNKNOWN || !times->whole || (!time && times->is_estimate))
        return (struct label){""};
    return label_printf("%s%.16s", times->is_estimate ? "~" : "",
                        number_percent(100 * (double)time / (double)times->whole).text);
}
