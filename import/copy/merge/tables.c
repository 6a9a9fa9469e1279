/* Merges tables. Equal sites and contexts become one row; rows of a process are appended. */
#include "base/alloc.h"
#include "import/copy/merge/merge.h"
#include "import/copy/merge/message.h"

/* The ids of `count` rows that are appended to a table of `base` rows. */
static uint32_t *appended_ids(size_t base, size_t count)
{
    uint32_t *ids = NEW_ARRAY(uint32_t, count);
    for (size_t id = 1; id < count; id++)
        ids[id] = (uint32_t)(base + id - 1);
    return ids;
}

static void map_ids(struct merger *merger, const struct model *part)
{
    const struct model *model = merger->sink->model;
    merger->ids = (struct id_maps){
        .strings = NEW_ARRAY(uint32_t, part->strings.keys.count + 1),
        .sites = NEW_ARRAY(uint32_t, part->sites.count),
        .contexts = NEW_ARRAY(uint32_t, part->contexts.count),
        .processes = appended_ids(merger->same_processes ? 1 : model->processes.count,
                                  part->processes.count),
        .tracks = appended_ids(model->tracks.count, part->tracks.count),
        .spaces = appended_ids(model->spaces.count, part->spaces.count),
        .buffers = appended_ids(model->buffers.count, part->buffers.count),
    };
    for (string_id id = 1; id <= part->strings.keys.count; id++)
        merger->ids.strings[id] = sink_string(merger->sink, intern_key(&part->strings, id));
}

void merge_forget_ids(struct merger *merger)
{
    free(merger->ids.strings);
    free(merger->ids.sites);
    free(merger->ids.contexts);
    free(merger->ids.processes);
    free(merger->ids.tracks);
    free(merger->ids.spaces);
    free(merger->ids.buffers);
    merger->ids = (struct id_maps){0};
}

static void join_sites(struct merger *merger, const struct model *part, struct slice variants)
{
    for (site_id id = 1; id < part->sites.count; id++) {
        struct site site = part->sites.items[id];
        uint64_t variant = 0;
        MERGE_MESSAGE_TAKE(&variants, &variant);
        table_translate_row("sites", &site, &merger->ids);
        merger->ids.sites[id] = sink_site(merger->sink, &site, variant);
    }
}

static void join_contexts(struct merger *merger, const struct model *part)
{
    for (context_id id = 1; id < part->contexts.count; id++) {
        struct context own = part->contexts.items[id];
        table_translate_row("contexts", &own, &merger->ids);
        merger->ids.contexts[id] = sink_context(merger->sink, own.parent, own.site, own.call_site);
        struct context *all = &merger->sink->model->contexts.items[merger->ids.contexts[id]];
        all->first = MIN(all->first, own.first);
        all->calls = count_add(all->calls, own.calls);
        all->aggregated_calls = count_add(all->aggregated_calls, own.aggregated_calls);
        all->time = count_add(all->time, own.time);
        all->iterations = count_add(all->iterations, own.iterations);
    }
}

#define APPEND_ROWS(merger, part, table, first)                                               \
    for (size_t id = first; id < (part)->table.count; id++) {                                 \
        vec_push(&(merger)->sink->model->table, (part)->table.items[id]);                     \
        table_translate_row(#table, vec_last(&(merger)->sink->model->table), &(merger)->ids); \
    }

static void append_rows(struct merger *merger, const struct model *part)
{
    struct sink *sink = merger->sink;
    APPEND_ROWS(merger, part, processes, merger->same_processes ? sink->model->processes.count : 1)
    APPEND_ROWS(merger, part, tracks, 1)
    APPEND_ROWS(merger, part, spaces, 1)
    APPEND_ROWS(merger, part, buffers, 1)
    APPEND_ROWS(merger, part, file_uses, 0)
    APPEND_ROWS(merger, part, processor_uses, 0)
    APPEND_ROWS(merger, part, thread_states, 0)
    APPEND_ROWS(merger, part, awaited_peers, 0)
    APPEND_ROWS(merger, part, communicator_uses, 0)
    for (space_id id = 1; id < part->spaces.count; id++)
        sink->model->spaces.items[merger->ids.spaces[id]].peak_sequence += merger->sequence_shift;
    vec_extend(&sink->processes, sink->model->processes.count);
    vec_extend(&sink->tracks, sink->model->tracks.count);
}

static void join_sample_totals(struct merger *merger, const struct model *part)
{
    struct model *model = merger->sink->model;
    vec_each (const struct sample_total, own, &part->sample_totals) {
        const string_id event = merger->ids.strings[own->event];
        const context_id context = merger->ids.contexts[own->context];
        const uint64_t key = map_key(event, context);
        if (!map_get(&merger->total_of_sample, key)) {
            vec_push(&model->sample_totals,
                     (struct sample_total){.event = event, .context = context});
            map_set(&merger->total_of_sample, key, model->sample_totals.count);
        }
        struct sample_total *all =
            &model->sample_totals.items[map_get(&merger->total_of_sample, key) - 1];
        all->count = count_add(all->count, own->count);
        all->weight = count_add(all->weight, own->weight);
    }
}

static void join_repairs_and_warnings(struct merger *merger, const struct model *part)
{
    const struct model *model = merger->sink->model;
    const uint32_t *strings = merger->ids.strings;
    vec_each (const struct repair, repair, &part->repairs)
        sink_list_repair(
            merger->sink,
            (struct repair){strings[repair->reason], strings[repair->explanation], repair->count});
    vec_each (const struct warning, warning, &part->warnings) {
        /* Every reader of an archive repeats the warnings about the whole archive. */
        bool said = false;
        vec_each (const struct warning, earlier, &model->warnings)
            said = said || earlier->text == strings[warning->text];
        if (!said)
            sink_warn(merger->sink, "%s", model_string(part, warning->text));
    }
}

static void join_overview(struct merger *merger, const struct model *part)
{
    struct model *model = merger->sink->model;
    struct overview *all = &model->overview;
    struct overview own = part->overview;
    table_translate_row("overview", &own, &merger->ids);
    if (!all->command && own.command)
        sink_set_command(merger->sink, slice_of(model_command(part)));
    if (merger->parts_taken == 0) {
        *all = own;
        return;
    }
    all->format = all->format ? all->format : own.format;
    all->missing_ranks = all->missing_ranks ? all->missing_ranks : own.missing_ranks;
    struct bytes missed = {0};
    bytes_printf(&missed, "%s%s", model_string(model, all->missed_files),
                 model_string(model, own.missed_files));
    all->missed_files = sink_string(merger->sink, bytes_slice(&missed));
    bytes_free(&missed);
    all->events += own.events;
    all->tracks += own.tracks;
    all->async_spans += own.async_spans;
    all->markers += own.markers;
    all->links += own.links;
    all->scopes = count_add(all->scopes, own.scopes);
    all->samples = count_add(all->samples, own.samples);
    all->allocations = count_add(all->allocations, own.allocations);
    if (own.peak_space && (!all->peak_space || model->spaces.items[own.peak_space].peak >
                                                   model->spaces.items[all->peak_space].peak))
        all->peak_space = own.peak_space;
}

void merge_tables(struct merger *merger, const struct model *part, struct slice variants)
{
    static const char *const merged[] = {"strings",
                                         "overview",
                                         "sites",
                                         "contexts",
                                         "processes",
                                         "tracks",
                                         "spaces",
                                         "buffers",
                                         "samples",
                                         "repairs",
                                         "warnings",
                                         "series",
                                         "notes",
                                         "file_uses",
                                         "processor_uses",
                                         "thread_states",
                                         "awaited_peers",
                                         "communicator_uses",
                                         NULL};
    const char *other = table_nonempty_except(part, merged);
    if (other) {
        error_set(merger->sink->error,
                  "the table \"%s\" cannot be merged; import these traces in one process", other);
        return;
    }
    map_ids(merger, part);
    join_sites(merger, part, variants);
    join_contexts(merger, part);
    append_rows(merger, part);
    join_sample_totals(merger, part);
    join_repairs_and_warnings(merger, part);
    join_overview(merger, part);
}
