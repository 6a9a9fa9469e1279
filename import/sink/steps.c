/*
 * Steps with a number in their names, such as ProfilerStep#5, become visits to one site, with the
 * number as an argument. Their stacks, and so their profiles and buffers, then add up.
 */
#include <inttypes.h>

#include "import/sink/state.h"
#include "store/args.h"
#include "store/quirks.h"

void steps_note_site(struct sink *sink, site_id id)
{
    struct site site = sink->model->sites.items[id];
    struct step_name step;
    if (!site_names_step(sink->model, &site, &step) || step.number == UNKNOWN)
        return;
    const string_id stem = sink_string(sink, step.stem);
    site.function = site.function == site.name ? 0 : site.function;
    site.name = stem;
    map_set(&sink->unnumbered_site, id, sink_site(sink, &site, site.variant));
}

void steps_fold(struct sink *sink, struct sink_scope *scope)
{
    const site_id unnumbered = (site_id)map_get(&sink->unnumbered_site, scope->site);
    struct step_name step;
    if (!unnumbered || !site_names_step(sink->model, sink_site_at(sink, scope->site), &step))
        return;
    struct bytes args = {0};
    args_add_number(&args, STEP_ARGUMENT, "%" PRIu64, step.number);
    const struct slice own = store_writer_kept_args(sink->store, scope->args);
    if (args_find(own, STEP_ARGUMENT).type == ARG_NONE) {
        bytes_append(&args, own);
        scope->args = sink_args(sink, bytes_slice(&args));
    }
    scope->site = unnumbered;
    bytes_free(&args);
}
