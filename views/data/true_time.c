#include "views/data/true_time.h"

#include "base/alloc.h"
#include "store/activity.h"
#include "store/evidence.h"
#include "store/quirks.h"
#include "views/data/counts.h"

enum {
    FEWEST_SAMPLES = 20
};

/* Measured times are better than estimates where the program has at least this share. */
#define UNDISTORTED_SHARE 0.95

struct true_time true_time_of(const struct model *model)
{
    if (!trace_has_probes_in_its_times(model))
        return (struct true_time){.share = 1};
    const string_id event = model_find_event(model, slice_of(LINE_TIME_EVENT));
    uint64_t samples = 0;
    double own = 0;
    double all = 0;
    model_each (const struct sample_total, total, &model->sample_totals) {
        const bool is_own = site_is_work(model_context_site(model, total->context));
        if (total->event == event) {
            samples += is_own ? total->count : 0;
            own += is_own ? (double)total->weight : 0;
            all += (double)total->weight;
        }
    }
    if (samples < FEWEST_SAMPLES)
        return (struct true_time){.is_distorted = true, .share = 1};
    /* Scopes in gaps have no measured times. */
    const bool is_estimated = own < all * UNDISTORTED_SHARE || trace_estimates_visits(model);
    return (struct true_time){is_estimated, false, own / all, event};
}

struct label true_time_note(const struct true_time *true_time)
{
    if (true_time->is_estimated)
        return label_printf("Times are estimated from samples, without the probes, which took "
                            "%.8s of the run.",
                            number_percent(100 * (1 - true_time->share)).text);
    return label_printf("%s", true_time->is_distorted
                                  ? "Times include the probes: the run is too short for samples."
                                  : "");
}

uint64_t true_time_shrink(const struct true_time *true_time, uint64_t time)
{
    const bool shrinks = true_time->is_estimated && time != UNKNOWN;
    return shrinks ? (uint64_t)((double)time * true_time->share) : time;
}

static uint64_t amount_of(const struct sums *sums, uint64_t context)
{
    const uint64_t row = map_get(&sums->row_of_context, context);
    return row ? sums->rows.items[row - 1].amount : 0;
}

/* A timed call has no samples. What it spent waiting for the slowed code shrinks with that code. */
static uint64_t time_of_call(const struct true_time *true_time, const struct model *model,
                             const struct sum *sum, uint64_t waited)
{
    const struct site *site = model_context_site(model, (context_id)sum->context);
    const struct slice name = slice_of(model_string(model, site->name));
    struct library_call call = {0};
    const bool is_timed = call_named(name, &call) || site_is_communication_or_sync(site);
    if (!site->runtime || !is_timed || sum->amount == UNKNOWN)
        return 0;
    if (site->kind == SITE_SYNC && !call_starts_or_ends_mpi(name))
        waited = sum->amount;
    waited = MIN(waited, sum->amount);
    return sum->amount - waited + true_time_shrink(true_time, waited);
}

static void add_to_stack(const struct model *model, struct map *times, uint64_t context,
                         uint64_t time)
{
    for (; context && time; context = model_context(model, (context_id)context)->parent)
        map_set(times, context, count_add(map_get(times, context), time));
}

void true_time_correct(const struct true_time *true_time, struct store *store, track_id track,
                       struct interval range, struct sums *sums)
{
    if (!true_time->is_estimated)
        return;
    const struct model *model = store_model(store);
    struct sums samples = {0};
    struct sums waits = {0};
    struct series series = store_series(store, SERIES_SAMPLES, track, true_time->event);
    series_sum(&series, range, &samples);
    for (enum wait_row row = WAITS_MEASURED; row <= WAITS_ESTIMATED; row++) {
        series = store_series(store, SERIES_WAITS, track, row);
        series_sum(&series, range, &waits);
    }

    struct map times = {0};
    vec_each (const struct sum, sum, &samples.rows)
        add_to_stack(model, &times, sum->context, sum->amount);
    vec_each (const struct sum, sum, &sums->rows)
        add_to_stack(model, &times, sum->context,
                     time_of_call(true_time, model, sum, amount_of(&waits, sum->context)));
    /* The inner loops of a nest are not entered one by one, so no sample names them. */
    vec_each (struct sum, sum, &sums->rows)
        if (sum->amount != UNKNOWN || map_get(&times, sum->context) ||
            model_context_site(model, (context_id)sum->context)->kind == SITE_FUNCTION)
            sum->amount = map_get(&times, sum->context);
    map_free(&times);
    sums_free(&waits);
    sums_free(&samples);
}
