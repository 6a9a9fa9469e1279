/* The words that the report and the pane have for calls. */
#include "store/evidence.h"
#include "views/calls/calls.h"
#include "views/text/labels.h"

struct label label_call_track(const struct model *model, track_id id)
{
    const struct track *track = model_track(model, id);
    const char *name = model_string(model, track->name);
    if (model->processes.count <= 2 && model_process(model, track->process)->rank == UNKNOWN)
        return label_printf("%s", name);
    return label_printf("%.32s %s", label_process(model, track->process).text, name);
}

struct label label_caller(const struct model *model, context_id id)
{
    enum {
        NAME_WIDTH = 60
    };
    const struct context *context = model_context(model, id);
    const struct label place = label_location(model, context->call_site);
    const struct label name = label_scope(model, model_context(model, context->parent)->site);
    return label_printf("%s%s%s", label_short_name(name.text, NAME_WIDTH).text,
                        place.text[0] ? " " : "", place.text);
}

void calls_append_caveat(const struct calls *calls, struct bytes *out)
{
    const struct model *model = store_model(calls->store);
    const uint64_t count = calls->all.durations.count;
    if (!model->overview.scopes && !model->overview.async_spans)
        bytes_append_string(out, "This trace has no single calls. ");
    if (calls->is_sampled)
        bytes_append_string(out, "Samples do not tell its calls: these are the timed ones in it. ");
    if (calls->aggregated)
        bytes_printf(out, "%s more are only totals in this trace. ",
                     calls->aggregated == UNKNOWN ? "Some"
                                                  : number_grouped(calls->aggregated).text);
    if (!calls->is_grouped && calls->rows.count < count)
        bytes_printf(out, "The longest %s are listed. ", number_grouped(calls->rows.count).text);
    if (count && trace_has_probes_in_its_times(model))
        bytes_append_string(out, "Times include the probes. ");
}
