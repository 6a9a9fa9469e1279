#include "import/sink/session.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"
#include "import/frames/namer.h"
#include "import/sink/limits.h"
#include "import/sink/state.h"
#include "store/series_writer.h"

enum {
    MAX_WARNINGS = 1000
};

struct sink *sink_create(struct store_writer *store, const struct sink_options *options,
                         struct error *error)
{
    struct sink *sink = NEW(struct sink);
    sink->store = store;
    sink->model = store_writer_model(store);
    sink->options = *options;
    sink->error = error;
    sink->most_contexts = LIMIT_CONTEXTS;
    vec_extend(&sink->processes, 1);
    vec_extend(&sink->tracks, 1);
    sink->events = spool_create(sizeof(struct record), MAIN_SPOOL_BUDGET, error);
    sink->memory = spool_create(sizeof(struct record), MAIN_SPOOL_BUDGET, error);
    sink->pairs = spool_create(sizeof(struct record), SIDE_SPOOL_BUDGET, error);
    return sink;
}

void sink_close(struct sink *sink)
{
    vec_each (struct input_state, input, &sink->inputs) {
        free(input->name);
        vec_free(&input->repairs);
    }
    vec_free(&sink->inputs);
    vec_free(&sink->repairs);
    intern_free(&sink->site_keys);
    map_free(&sink->context_of_step);
    map_free(&sink->step_of_call);
    map_free(&sink->unnumbered_site);
    intern_free(&sink->process_keys);
    intern_free(&sink->track_keys);
    intern_free(&sink->space_keys);
    bytes_free(&sink->key);
    vec_free(&sink->processes);
    vec_free(&sink->tracks);
    vec_free(&sink->regions);
    vec_free(&sink->cache_owners);
    spool_close(sink->events);
    spool_close(sink->pairs);
    spool_close(sink->messages);
    spool_close(sink->memory);
    for (enum median_kind kind = 0; kind < MEDIAN_COUNT; kind++)
        spool_close(sink->medians[kind].values);
    waits_close(sink);
    alignment_free(&sink->alignment);
    free(sink);
}

void sink_begin_input(struct sink *sink, const char *name, uint64_t rank)
{
    vec_push(&sink->inputs, (struct input_state){
                                .name = alloc_string(name),
                                .rank = rank,
                                .first_sequence = sink->sequence,
                                .first_track = (track_id)sink->tracks.count,
                            });
    sink->input_is_open = true;
    sink->namer = namer_create(sink, name);
}

struct namer *sink_namer(const struct sink *sink)
{
    return sink->namer;
}

bool sink_input_has_events(const struct sink *sink)
{
    return sink->sequence > vec_last(&sink->inputs)->first_sequence;
}

bool sink_kept_an_input(const struct sink *sink)
{
    vec_each (const struct input_state, input, &sink->inputs)
        if (input->kept)
            return true;
    return false;
}

void sink_end_input(struct sink *sink, bool keep)
{
    struct input_state *input = vec_last(&sink->inputs);
    placeholders_release(sink);
    input->kept = keep;
    sink->input_is_open = false;
    namer_close(sink->namer);
    if (!keep)
        return;
    sink->model->overview.events += input->records;
    vec_each (const struct repair_count, repair, &input->repairs)
        sink_repair(sink, repair->kind, repair->count);
}

struct source *sink_source(struct sink *sink)
{
    return &vec_last(&sink->inputs)->source;
}

void sink_ignore_arrival_order(struct sink *sink)
{
    vec_last(&sink->inputs)->arrival_order_ignored = true;
}

void sink_declare_plain_blocks(struct sink *sink, process_id process)
{
    sink->processes.items[process].has_plain_blocks = true;
}

void sink_set_command(struct sink *sink, struct slice command)
{
    struct bytes whole = {0};
    bytes_append(&whole, command);
    struct model *model = sink->model;
    model->overview.command = sink_string(sink, slice_take_until(&command, ' '));
    free(model->private_command);
    model->private_command = command.length ? bytes_release(&whole) : NULL;
    bytes_free(&whole);
}

void sink_set_missing_ranks(struct sink *sink, struct slice list)
{
    sink->model->overview.missing_ranks = sink_string(sink, list);
}

void sink_count_records(struct sink *sink, uint64_t count)
{
    vec_last(&sink->inputs)->records += count;
}

void sink_repair(struct sink *sink, const struct repair_kind *kind, uint64_t count)
{
    repair_counts *repairs =
        sink->input_is_open ? &vec_last(&sink->inputs)->repairs : &sink->repairs;
    vec_each (struct repair_count, repair, repairs) {
        /* Two formats may each define the same reason. */
        if (repair->kind == kind || strcmp(repair->kind->reason, kind->reason) == 0) {
            repair->count += count;
            return;
        }
    }
    if (count)
        vec_push(repairs, (struct repair_count){kind, count});
}

void sink_warn(struct sink *sink, const char *format, ...)
{
    char text[ERROR_MESSAGE_SIZE];
    FORMAT_INTO(text, format);
    if (sink->model->warnings.count == MAX_WARNINGS)
        snprintf(text, sizeof text, "further warnings are left out");
    if (sink->model->warnings.count <= MAX_WARNINGS)
        vec_push(&sink->model->warnings, (struct warning){sink_string(sink, slice_of(text))});
}

void sink_report_progress(struct sink *sink, const char *stage, uint64_t done, uint64_t total)
{
    if (sink->options.progress && !sink->options.progress(stage, done, total))
        error_set(sink->error, "interrupted");
}

/* A context from sink_context() has no entry event, so it begins with its first descendant. */
static void spread_first_entries(struct model *model)
{
    for (size_t id = model->contexts.count - 1; id > 0; id--) {
        const struct context *context = &model->contexts.items[id];
        struct context *parent = &model->contexts.items[context->parent];
        parent->first = MIN(parent->first, context->first);
    }
}

void sink_write_processes(struct sink *sink)
{
    pairs_match(sink);
    spool_close(sink->pairs);
    sink->pairs = NULL;

    series_begin_background(sink->store);
    tracks_write(sink);
    memory_analyse(sink);
    series_end_background(sink->store);
    caches_find_buffers(sink);
    usage_place(sink);
    spread_first_entries(sink->model);
}

/* By count, then reason, so that a parallel import gives the same order. */
static int compare_repairs(const void *a, const void *b, void *model)
{
    const struct repair *left = a;
    const struct repair *right = b;
    return FIRST_ORDER(
        COMPARE(right->count, left->count),
        strcmp(model_string(model, left->reason), model_string(model, right->reason)));
}

void sink_list_repairs(struct sink *sink)
{
    struct model *model = sink->model;
    vec_each (const struct repair_count, repair, &sink->repairs) {
        const string_id reason = sink_string(sink, slice_of(repair->kind->reason));
        const string_id explanation = sink_string(sink, slice_of(repair->kind->explanation));
        size_t at = 0;
        while (at < model->repairs.count && model->repairs.items[at].reason != reason)
            at++;
        if (at == model->repairs.count)
            vec_push(&model->repairs, (struct repair){reason, explanation, 0});
        model->repairs.items[at].count += repair->count;
    }
    vec_sort_with(&model->repairs, compare_repairs, model);
}

bool sink_finish_job(struct sink *sink)
{
    struct overview *overview = &sink->model->overview;
    overview->peak_space = model_highest_space(sink->model);
    overview->median_use_ratio = median_find(&sink->medians[MEDIAN_USE_RATIO]);
    overview->median_reuse_distance = median_find(&sink->medians[MEDIAN_REUSE_DISTANCE]);
    waits_analyse(sink);
    sink_list_repairs(sink);
    return !sink->error->failed;
}

bool sink_finish(struct sink *sink)
{
    clock_shifts shifts = hosts_find_shifts(sink);
    hosts_shift(sink, &shifts);
    vec_free(&shifts);
    if (sink->error->failed || !clocks_measure(sink) || !clocks_relate(sink))
        return false;
    sink_write_processes(sink);
    return sink_finish_job(sink);
}
