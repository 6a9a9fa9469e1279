#include "views/data/between_scopes.h"

#include "store/activity.h"
#include "store/quirks.h"

bool track_computes_between_scopes(struct store *store, track_id track)
{
    const struct model *model = store_model(store);
    if (model_track(model, track)->kind != TRACK_THREAD)
        return false;
    const struct series outermost = store_series(store, SERIES_SPANS, track, 0);
    struct sums sums = {0};
    series_sum(&outermost, WHOLE_TRACE, &sums);
    size_t calls = 0;
    size_t polls = 0;
    bool declared = false;
    bool has_regions = false;
    vec_each (const struct sum, sum, &sums.rows) {
        const struct site *site = model_context_site(model, (context_id)sum->context);
        struct library_call call;
        const struct slice name = slice_of(model_string(model, site->name));
        const bool is_call = call_named(name, &call);
        calls += is_call;
        polls += gpu_call_named(name) >= GPU_CALL_SYNC;
        declared = declared || (is_call && site->runtime);
        has_regions = has_regions || site->kind == SITE_PARALLEL;
    }
    const bool only_calls =
        polls < sums.rows.count && (calls == sums.rows.count || (declared && !has_regions));
    sums_free(&sums);
    return only_calls;
}

bool scope_is_pool_of_workers(struct store *store, track_id track, context_id context)
{
    const struct model *model = store_model(store);
    if (model_context(model, context)->depth != 1 ||
        !scope_includes_idle_workers(model_string(model, model_context_site(model, context)->name)))
        return false;
    const struct series inner = store_series(store, SERIES_SPANS, track, 1);
    struct sums sums = {0};
    series_sum(&inner, WHOLE_TRACE, &sums);
    bool has_regions = false;
    vec_each (const struct sum, sum, &sums.rows)
        has_regions |= model_context_site(model, (context_id)sum->context)->kind == SITE_PARALLEL;
    sums_free(&sums);

    /* The first thread runs the program between the regions. */
    const process_id process = model_track(model, track)->process;
    for (track_id id = track - 1; has_regions && id > 0; id--)
        if (model_track(model, id)->process == process && model_track(model, id)->depth)
            return true;
    return false;
}
