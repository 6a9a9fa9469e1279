/* Events go out a series at a time, since the format does not ask for them in order. */
#include "views/export/chrome/chrome.h"

#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "store/cursor.h"
#include "store/evidence.h"
#include "views/text/arguments.h"

/* The format counts microseconds. One tick of any other clock is written as a nanosecond. */
static void put_time(struct json_writer *json, const char *key, uint64_t ticks)
{
    json_put_raw(json, key,
                 label_printf("%" PRIu64 ".%03u", ticks / 1000, (unsigned)(ticks % 1000)).text);
}

void chrome_begin_event(struct chrome_writer *writer, char phase, track_id track, position at,
                        const char *name)
{
    json_printf(writer->json, "\n{ph: %s, pid: %u, tid: %u", (char[]){phase, '\0'},
                model_track(writer->model, track)->process, track);
    put_time(writer->json, "ts", model_time(writer->model, at));
    json_printf(writer->json, "name: %s", name);
}

/* Metadata has a time too, and readers that look at it must not find one outside the range. */
static void write_metadata(struct chrome_writer *writer, track_id track, const char *subject,
                           const char *name, int64_t sort_index)
{
    const position at = writer->job->query->range.start;
    chrome_begin_event(writer, 'M', track, at, label_printf("%s_name", subject).text);
    json_printf(writer->json, "args: {name: %s}}", name);
    if (sort_index == 0)
        return;
    chrome_begin_event(writer, 'M', track, at, label_printf("%s_sort_index", subject).text);
    json_printf(writer->json, "args: {sort_index: %" PRId64 "}}", sort_index);
}

static void write_process_name(struct chrome_writer *writer, track_id track)
{
    const struct model *model = writer->model;
    const struct process *process = model_process(model, model_track(model, track)->process);
    bytes_assign(&writer->name, slice_of(model_string(model, process->name)));
    if (process->rank != UNKNOWN)
        bytes_printf(&writer->name, " (rank %" PRIu64 ")", process->rank);
    write_metadata(writer, track, "process", bytes_string(&writer->name), process->sort_index);
}

static void write_names(struct chrome_writer *writer)
{
    const struct model *model = writer->model;
    struct map named = {0};
    for (track_id id = 1; id < model->tracks.count && export_keep_going(writer->job); id++) {
        const struct track *track = model_track(model, id);
        if (!track->events || !query_has_track(writer->job->query, id))
            continue;
        if (!map_get(&named, track->process))
            write_process_name(writer, id);
        map_set(&named, track->process, 1);
        if (track->kind == TRACK_THREAD || track->kind == TRACK_STREAM)
            write_metadata(writer, id, "thread", model_string(model, track->name),
                           track->sort_index);
    }
    map_free(&named);
}

/* PyTorch's categories where there is one, since tools know those. */
static const char *category_of(const struct model *model, const struct site *site, track_id id)
{
    const struct track *track = model_track(model, id);
    const bool on_gpu = track->kind == TRACK_STREAM;
    if (track->kind == TRACK_ASYNC) {
        struct slice name = slice_of(model_string(model, track->name));
        slice_take_prefix(&name, "async ");
        return name.data;
    }
    if (site->kind == SITE_REGION || site->kind == SITE_ASYNC)
        return on_gpu ? "gpu_user_annotation" : "user_annotation";
    if (site->kind == SITE_COMMUNICATION && on_gpu)
        return "gpu_memcpy";
    return site->kind == SITE_SYNC && on_gpu ? "cuda_sync" : site_kind_name(site->kind);
}

static void begin_scope_event(struct chrome_writer *writer, char phase, track_id track, position at,
                              const struct site *site)
{
    const struct model *model = writer->model;
    bytes_assign(&writer->name, slice_of(model_string(model, site->name)));
    if (site->function && site->function != site->name)
        bytes_printf(&writer->name, " in %s", model_string(model, site->function));
    chrome_begin_event(writer, phase, track, at, bytes_string(&writer->name));
    json_printf(writer->json, "cat: %s", category_of(model, site, track));
}

static void put_if_known(struct json_writer *json, const char *key, uint64_t value)
{
    if (value != UNKNOWN)
        json_printf(json, "%s: %" PRIu64, key, value);
}

static void end_with_arguments(struct chrome_writer *writer, const struct span_item *span)
{
    const struct site *site = model_context_site(writer->model, (context_id)span->context);
    const struct interval range = writer->job->query->range;
    json_printf(writer->json, "args: {");
    arguments_put(writer->json, store_args(writer->job->store, span->args));
    if (site->file)
        json_printf(writer->json, "file: %s", model_string(writer->model, site->file));
    put_if_known(writer->json, "line", site->line ? site->line : UNKNOWN);
    if (span->when.start >= range.start && span->when.end <= range.end)
        put_if_known(writer->json, "iterations", span->iterations);
    put_if_known(writer->json, "stands_for", span->weight > 1 ? span->weight : UNKNOWN);
    json_printf(writer->json, "}}");
}

static void write_span(struct chrome_writer *writer, track_id track, const union item *item)
{
    const struct model *model = writer->model;
    const struct site *site = model_context_site(model, (context_id)item->span.context);
    const position start = interval_clamp(writer->job->query->range, item->when.start);
    const position end = interval_clamp(writer->job->query->range, item->when.end);
    if (model_track(model, track)->kind != TRACK_ASYNC) {
        begin_scope_event(writer, 'X', track, start, site);
        put_time(writer->json, "dur", model_time(model, end) - model_time(model, start));
        end_with_arguments(writer, &item->span);
        return;
    }
    begin_scope_event(writer, 'b', track, start, site);
    json_printf(writer->json, "id: %" PRIu64, ++writer->last_id);
    end_with_arguments(writer, &item->span);
    begin_scope_event(writer, 'e', track, end, site);
    json_printf(writer->json, "id: %" PRIu64 "}", writer->last_id);
}

static void write_marker(struct chrome_writer *writer, track_id track, const union item *item)
{
    const struct site *site = model_context_site(writer->model, (context_id)item->span.context);
    begin_scope_event(writer, 'i', track, item->when.start, site);
    json_printf(writer->json, "s: %s", "t");
    end_with_arguments(writer, &item->span);
}

static void write_counter(struct chrome_writer *writer, track_id track, const union item *item)
{
    const char *name = model_string(writer->model, model_track(writer->model, track)->name);
    const double value = level_to_double(item->level.value);
    if (!isfinite(value))
        return;
    chrome_begin_event(writer, 'C', track,
                       interval_clamp(writer->job->query->range, item->when.start), name);
    json_printf(writer->json, "args: {");
    json_put_raw(writer->json, name, label_printf("%.17g", value).text);
    json_printf(writer->json, "}}");
}

/* The receiver writes both ends of the arrow, since only it knows the scope it is bound to. */
static void write_link(struct chrome_writer *writer, track_id track, const union item *item)
{
    const struct link_item *link = &item->link;
    const struct query *query = writer->job->query;
    const track_id sender = (track_id)link->other_track;
    if (link->outgoing || !sender || !query_has_track(query, sender) ||
        !interval_overlaps((struct interval){link->other_at, link->other_at}, query->range))
        return;
    const char *name = link->bytes == UNKNOWN ? "flow" : "message";
    chrome_begin_event(writer, 's', sender, link->other_at, name);
    json_printf(writer->json, "cat: %s, id: %" PRIu64 ", args: {", name, ++writer->last_id);
    put_if_known(writer->json, "bytes", link->bytes);
    json_printf(writer->json, "}}");
    chrome_begin_event(writer, 'f', track, link->when.start, name);
    json_printf(writer->json, "cat: %s, id: %" PRIu64 ", bp: %s}", name, writer->last_id, "e");
}

static void write_series(struct chrome_writer *writer, struct series_key key)
{
    static void (*const writers[SERIES_KIND_COUNT])(struct chrome_writer *, track_id,
                                                    const union item *) = {
        [SERIES_SPANS] = write_span,
        [SERIES_MARKERS] = write_marker,
        [SERIES_LINKS] = write_link,
        [SERIES_COUNTER] = write_counter,
    };
    struct export_job *job = writer->job;
    if (!writers[key.kind] || !query_has_track(job->query, key.owner))
        return;
    struct cursor cursor =
        cursor_open(store_series(job->store, key.kind, key.owner, key.row), job->query->range);
    for (const union item *item; export_keep_going(job) && (item = cursor_take(&cursor));)
        if (interval_overlaps(item->when, job->query->range))
            writers[key.kind](writer, key.owner, item);
    cursor_close(&cursor);
}

static bool can_be_shown(struct export_job *job)
{
    const struct overview *overview = &job->model->overview;
    if (!trace_has_clock(job->model))
        return error_set(job->error, "this trace has no clock, so no timeline; try --to folded");
    if (overview->samples && !overview->scopes && !overview->peak_space)
        return error_set(job->error, "this trace has only samples; try --to folded");
    if (overview->reads + overview->writes && !overview->scopes && !overview->peak_space)
        return error_set(job->error, "this trace has only accesses; try --to din");
    if (overview->samples && !trace_samples_time(job->model) &&
        !trace_samples_time_beside_its_clock(job->model))
        export_notice(job, "the samples are left out; --to folded writes them");
    if (!trace_has_real_time(job->model))
        export_notice(job, "this trace's clock counts %s; each is written as a nanosecond",
                      trace_clock_name(job->model));
    return true;
}

static void write_trace(struct export_job *job)
{
    if (!can_be_shown(job))
        return;
    struct json_writer json = {.bytes = &job->text, .compact = true};
    struct chrome_writer writer = {.job = job, .model = job->model, .json = &json};
    json_printf(&json, "{traceEvents: [");
    write_names(&writer);
    /* Outer rows come first, which is how readers nest scopes that have the same extent. */
    for (struct series_root root = {0};
         store_next_series(job->store, &root) && root.key.kind <= SERIES_COUNTER;)
        write_series(&writer, root.key);
    chrome_write_memory(&writer);
    json_printf(&json, "\n], displayTimeUnit: %s, otherData: {clock: %s}}", "ns",
                trace_clock_name(job->model));
    bytes_free(&writer.name);
}

const struct export_format chrome_export = {
    .name = "chrome",
    .description = "Chrome Trace Event JSON, for Perfetto",
    .accepts = EXPORT_ACCEPTS_RANGE | EXPORT_ACCEPTS_TRACKS,
    .write = write_trace,
};
