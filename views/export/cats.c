/*
 * The C.A.T.S. runtime trace, as its viewer reads it. The format has one control-flow stack and one
 * footprint, so this writes one thread and one memory space.
 */
#include "base/json_writer.h"
#include "store/nesting.h"
#include "store/playback.h"
#include "views/export/export.h"
#include "views/text/labels.h"

/* The viewer reads a file into one JavaScript string. */
#define VIEWER_LIMIT UINT64_C(536870888)

struct cats_writer {
    struct export_job *job;
    track_id track;
    space_id space;
    struct json_writer json;
    uint64_t accesses;
    uint64_t size;
    bool has_folds;
};

static bool is_candidate_track(const struct export_job *job, track_id id)
{
    const struct track *track = model_track(job->model, id);
    return (track->kind == TRACK_THREAD || track->kind == TRACK_STREAM) && track->events &&
           !track->collector_total && query_has_track(job->query, id);
}

/* The busiest chosen track of a process, or 0. */
static track_id choose_track(const struct export_job *job, process_id process)
{
    track_id best = 0;
    for (track_id id = 1; id < job->model->tracks.count; id++)
        if (model_track(job->model, id)->process == process && is_candidate_track(job, id) &&
            (!best || model_track(job->model, id)->events > model_track(job->model, best)->events))
            best = id;
    return best;
}

/* The space with the highest peak among those that a chosen track can reach, or 0. */
static space_id choose_space(const struct export_job *job)
{
    space_id best = 0;
    for (space_id id = 1; id < job->model->spaces.count; id++)
        if (model_space(job->model, id)->peak != UNKNOWN &&
            (!best || model_space(job->model, id)->peak > model_space(job->model, best)->peak) &&
            choose_track(job, model_space(job->model, id)->process))
            best = id;
    return best;
}

static void begin_event(struct cats_writer *writer, const char *function, site_id place,
                        const char *type)
{
    const struct model *model = writer->job->model;
    const struct site *site = model_site(model, place);
    json_printf(&writer->json, "\n{funcname: %s, filename: %s, line: %u, col: 0, type: %s",
                *function ? function : "unknown",
                site->file ? model_string(model, site->file) : "unknown", site->line, type);
}

/* The viewer takes every type that it does not know for a conditional, even the tracer's "para". */
static const char *scope_type(enum site_kind kind)
{
    if (kind == SITE_LOOP)
        return "loop";
    if (kind == SITE_PARALLEL)
        return "parallel";
    return kind == SITE_CONDITIONAL ? "cond" : "func";
}

static void write_scope(struct cats_writer *writer, const struct nesting_step *step)
{
    const struct model *model = writer->job->model;
    const site_id id = model_context(model, step->span.context)->site;
    const struct site *site = model_site(model, id);
    const char *type = scope_type(site->kind);
    const string_id name = strcmp(type, "func") == 0 ? site->name : site->function;
    begin_event(writer, model_string(model, name), id,
                step->is_entry ? "scope_entry" : "scope_exit");
    if (step->is_entry)
        json_printf(&writer->json, "scope_type: %s", type);
    json_printf(&writer->json, "id: %u}", id);
    writer->has_folds = writer->has_folds || step->span.folded;
}

static void put_block(struct cats_writer *writer, const struct memory_event *event)
{
    const struct model *model = writer->job->model;
    json_printf(&writer->json, "buffer_name: %s, buffer_id: %" PRIu64,
                model_string(model, model_buffer(model, event->buffer)->name), event->block);
}

static void write_block(struct cats_writer *writer, const struct memory_event *event)
{
    struct export_job *job = writer->job;
    if (event->kind == MEMORY_ALLOCATE) {
        begin_event(writer, "malloc", model_buffer(job->model, event->buffer)->place, "allocation");
        json_printf(&writer->json, "size: %" PRIu64, event->item.allocation.size);
    } else {
        begin_event(writer, "free", 0, "deallocation");
    }
    put_block(writer, event);
    json_printf(&writer->json, "}");
}

static void write_access(struct cats_writer *writer, const struct memory_event *event)
{
    const struct model *model = writer->job->model;
    const struct pattern *pattern = model_pattern(model, event->item.access.pattern);
    if (pattern->track != writer->track)
        return;
    string_id function = model_site(model, pattern->site)->function;
    if (!function)
        function = model_context_site(model, pattern->context)->function;
    begin_event(writer, model_string(model, function), pattern->site, "access");
    json_printf(&writer->json, "mode: %s", event->kind == MEMORY_WRITE ? "w" : "r");
    put_block(writer, event);
    if (event->item.access.offset != UNKNOWN)
        json_printf(&writer->json, "offset: %" PRIu64, event->item.access.offset);
    json_printf(&writer->json, "}");
    writer->accesses++;
}

/* Stack memory and globals are left out, as by the tracer: they would add to the peak. */
static struct playback *play_space(const struct export_job *job, space_id space)
{
    struct playback *playback = playback_open(job->store, job->query->range);
    for (buffer_id id = 1; id < job->model->buffers.count; id++) {
        const struct buffer *buffer = model_buffer(job->model, id);
        if (buffer->space == space)
            playback_add(playback, id, buffer->kind == BUFFER_ALLOCATED);
    }
    return playback;
}

static void write_events(struct cats_writer *writer, struct playback *memory,
                         struct memory_event event)
{
    struct export_job *job = writer->job;
    struct nesting scopes = nesting_open(job->store, writer->track, job->query->range);
    struct nesting_step step;
    bool has_step = nesting_next(&scopes, &step);
    bool has_event = true;
    json_printf(&writer->json, "{events: [");
    while ((has_step || has_event) && export_keep_going(job)) {
        const size_t length_before = job->text.length;
        if (has_step && (!has_event || step.at <= event.at)) {
            write_scope(writer, &step);
            has_step = nesting_next(&scopes, &step);
        } else {
            if (event.kind == MEMORY_ALLOCATE || event.kind == MEMORY_FREE)
                write_block(writer, &event);
            else
                write_access(writer, &event);
            has_event = playback_next(memory, &event);
        }
        writer->size += job->text.length - length_before;
    }
    json_printf(&writer->json, "\n]}");
    nesting_close(&scopes);
}

static void note_omissions(const struct cats_writer *writer)
{
    struct export_job *job = writer->job;
    const struct model *model = job->model;
    size_t spaces = 0;
    model_each (const struct space, space, &model->spaces)
        spaces += space->peak != UNKNOWN;
    if (model->overview.tracks > 1 || spaces > 1)
        export_notice(
            job, "C.A.T.S. holds one thread and one memory space: this has %s and %s",
            label_printf("%s", model_string(model, model_track(model, writer->track)->name)).text,
            label_space(model, writer->space).text);
    if (writer->has_folds)
        export_notice(job, "each folded loop is written as one iteration, and each access run as a "
                           "few accesses");
    if (writer->accesses == 0)
        export_notice(job, "there are no accesses, so the viewer's time axis will have no length");
    if (writer->size > VIEWER_LIMIT)
        export_notice(job, "the viewer loads at most 512 MiB; choose a part with --from and --to");
}

static void write_trace(struct export_job *job)
{
    struct cats_writer writer = {.job = job, .space = choose_space(job), .json.bytes = &job->text};
    struct playback *memory = play_space(job, writer.space);
    struct memory_event first;
    if (playback_next(memory, &first)) {
        writer.track = choose_track(job, model_space(job->model, writer.space)->process);
        write_events(&writer, memory, first);
        note_omissions(&writer);
    } else {
        error_set(job->error, "the C.A.T.S. viewer cannot load a trace without allocations, and "
                              "this trace has no individual ones");
    }
    playback_close(memory);
}

const struct export_format cats_export = {
    .name = "cats",
    .description = "C.A.T.S. JSON, for the cats-viz timeline",
    .accepts = EXPORT_ACCEPTS_RANGE | EXPORT_ACCEPTS_TRACKS,
    .write = write_trace,
};
