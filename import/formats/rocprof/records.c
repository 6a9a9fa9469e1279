/* Turns records into scopes, markers, allocations, and the flows from launches to their work. */
#include <ctype.h>
#include <inttypes.h>

#include "base/hash.h"
#include "base/number.h"
#include "import/formats/rocprof/rocprof.h"
#include "import/sink/devices.h"
#include "store/activity.h"

const char *const rocprof_fields[FIELD_COUNT] = {
    [FIELD_START] = "start_timestamp",
    [FIELD_END] = "end_timestamp",
    [FIELD_THREAD] = "thread_id",
    [FIELD_CORRELATION] = "correlation_id",
    [FIELD_DOMAIN] = "kind",
    [FIELD_OPERATION] = "operation",
    [FIELD_KERNEL] = "kernel_id",
    [FIELD_AGENT] = "agent_id",
    [FIELD_SOURCE_AGENT] = "src_agent_id",
    [FIELD_STREAM] = "stream_id",
    [FIELD_QUEUE] = "queue_id",
    [FIELD_BYTES] = "bytes",
    [FIELD_ADDRESS] = "address",
    [FIELD_ALLOCATED] = "allocation_size",
};

enum {
    RECORDS_BETWEEN_REPORTS = 1 << 15
};

static const struct repair_kind timeless = {"event_without_time",
                                            "records have no time, or an impossible one; dropped"};

/* What the earlier records of the same correlation id, or of the same address, have shown. */
struct group {
    struct spool_key key;
    string_id message;
    struct moment call;
    space_id space;
};

void rocprof_begin_part(struct rocprof_reader *reader)
{
    const struct label key = label_printf("process %zu", reader->processes.count);
    vec_push(&reader->processes, sink_process(reader->sink, slice_of(key.text)));
}

void rocprof_describe_part(struct rocprof_reader *reader, uint64_t pid, struct slice command,
                           struct slice host)
{
    if (command.length)
        sink_set_command(reader->sink, command);
    const struct slice program = slice_after_last(slice_take_until(&command, ' '), '/');
    const struct label name =
        label_printf("%.*s%s %" PRIu64, SLICE_ARGS(program), program.length ? "" : "process", pid);
    struct process *process = sink_process_at(reader->sink, *vec_last(&reader->processes));
    process->name = sink_string(reader->sink, slice_of(name.text));
    process->host = sink_string(reader->sink, host);
}

static uint64_t definition_key(uint32_t part, enum rocprof_table table, uint64_t id)
{
    return hash_word(hash_word(0, map_key(part, table)), id);
}

void rocprof_define(struct rocprof_reader *reader, enum rocprof_table table, uint64_t id,
                    uint64_t value)
{
    map_set(&reader->definitions, definition_key((uint32_t)reader->processes.count - 1, table, id),
            value);
}

static uint64_t look_up(const struct rocprof_reader *reader, const struct rocprof_record *record,
                        enum rocprof_table table, uint64_t id)
{
    return map_get(&reader->definitions, definition_key(record->part, table, id));
}

void rocprof_add(struct rocprof_reader *reader, struct rocprof_record *record)
{
    const uint64_t *fields = record->fields;
    const bool is_memory = record->kind == ROCPROF_MEMORY;
    if (record->kind == ROCPROF_COPY)
        args_add_number(&reader->args, "bytes", "%" PRIu64, fields[FIELD_BYTES]);
    if (record->kind == ROCPROF_KERNEL || record->kind == ROCPROF_COPY)
        args_add_number(&reader->args, "stream", "%" PRIu64, fields[FIELD_STREAM]);
    record->args = reader->args.length ? sink_args(reader->sink, bytes_slice(&reader->args)) : 0;
    reader->args.length = 0;
    record->part = (uint32_t)reader->processes.count - 1;
    record->key = (struct spool_key){
        .group = map_key(record->part, is_memory),
        .time = fields[is_memory ? FIELD_ADDRESS : FIELD_CORRELATION],
        .tiebreak = is_memory ? fields[FIELD_START] : record->kind,
    };
    sink_count_records(reader->sink, record->kind != ROCPROF_MESSAGE);
    if (fields[FIELD_START] > SINK_TIME_LIMIT || fields[FIELD_END] > SINK_TIME_LIMIT ||
        fields[FIELD_END] < fields[FIELD_START])
        sink_repair(reader->sink, &timeless, 1);
    else
        spool_add(reader->records, &record->key);
}

static struct slice name_of(const struct rocprof_reader *reader,
                            const struct rocprof_record *record)
{
    const uint64_t *fields = record->fields;
    uint64_t name = record->name;
    if (!name && record->kind == ROCPROF_KERNEL)
        name = look_up(reader, record, NAME_OF_KERNEL, fields[FIELD_KERNEL]);
    else if (!name)
        name = look_up(reader, record, NAME_OF_OPERATION,
                       map_key((uint32_t)fields[FIELD_DOMAIN], (uint32_t)fields[FIELD_OPERATION]));
    return slice_of(name ? sink_text(reader->sink, (string_id)name) : "(unnamed)");
}

static struct sink_scope scope_of(const struct rocprof_reader *reader,
                                  const struct rocprof_record *record, enum site_kind kind,
                                  struct slice name, bool runtime)
{
    const struct site site = {
        .kind = kind, .name = sink_string(reader->sink, name), .runtime = runtime};
    return (struct sink_scope){.site = sink_site(reader->sink, &site, 0),
                               .args = (args_id)record->args};
}

static struct moment start_on_thread(const struct rocprof_reader *reader,
                                     const struct rocprof_record *record)
{
    const struct label name = label_printf("thread %" PRIu64, record->fields[FIELD_THREAD]);
    const track_id track = sink_track(reader->sink, reader->processes.items[record->part],
                                      TRACK_THREAD, slice_of(name.text));
    sink_track_at(reader->sink, track)->sort_index = (uint32_t)record->fields[FIELD_THREAD];
    return (struct moment){.track = track, .time = (int64_t)record->fields[FIELD_START]};
}

/* A range from roctxRangeStart() need not nest, and may end on another thread. */
static void take_marker(const struct rocprof_reader *reader, const struct rocprof_record *record,
                        struct slice message)
{
    struct moment start = start_on_thread(reader, record);
    const int64_t end = (int64_t)record->fields[FIELD_END];
    const struct slice function = name_of(reader, record);
    if (slice_starts_with(function, "roctxMark") || end == start.time) {
        const struct sink_scope scope = scope_of(reader, record, SITE_MARKER, message, false);
        sink_marker(reader->sink, start, &scope);
    } else if (slice_starts_with_any(function, WORDS("roctxRangeStart", "roctxProcessRange"))) {
        const struct sink_scope scope = scope_of(reader, record, SITE_ASYNC, message, false);
        const uint64_t id = hash_word(record->part, record->key.time);
        start.track = sink_track(reader->sink, reader->processes.items[record->part], TRACK_ASYNC,
                                 slice_of("ROCTx ranges"));
        sink_async_begin(reader->sink, start, id, &scope);
        sink_async_end(reader->sink, (struct moment){.track = start.track, .time = end}, id,
                       &scope);
    } else {
        const struct sink_scope scope = scope_of(reader, record, SITE_REGION, message, false);
        sink_span(reader->sink, start, end, &scope);
    }
}

static void take_call(const struct rocprof_reader *reader, const struct rocprof_record *record,
                      struct group *group)
{
    const string_id message = record->message ? record->message : group->message;
    if (message) {
        take_marker(reader, record, slice_of(sink_text(reader->sink, message)));
        return;
    }
    const struct slice name = name_of(reader, record);
    struct library_call call;
    const struct sink_scope scope = scope_of(
        reader, record, call_of_library(name, &call) ? call.kind : SITE_FUNCTION, name, true);
    group->call = start_on_thread(reader, record);
    sink_span(reader->sink, group->call, (int64_t)record->fields[FIELD_END], &scope);
}

/* Kernels run in order on a hardware queue, which streams share and a graph has several of. */
static track_id stream_of(const struct rocprof_reader *reader, const struct rocprof_record *record)
{
    const uint64_t *fields = record->fields;
    uint64_t gpu = look_up(reader, record, GPU_OF_AGENT, fields[FIELD_AGENT]);
    if (!gpu && record->kind == ROCPROF_COPY)
        gpu = look_up(reader, record, GPU_OF_AGENT, fields[FIELD_SOURCE_AGENT]);
    const uint16_t device = (uint16_t)(gpu ? gpu - 1 : 0);
    const bool is_copy = record->kind == ROCPROF_COPY;
    const uint64_t number = fields[is_copy ? FIELD_STREAM : FIELD_QUEUE];
    const struct label name =
        label_printf("gpu:%u %s %" PRIu64, device, is_copy ? "copies of stream" : "queue", number);
    const track_id id = sink_track(reader->sink, reader->processes.items[record->part],
                                   TRACK_STREAM, slice_of(name.text));
    struct track *track = sink_track_at(reader->sink, id);
    track->device = device;
    track->sort_index = (int64_t)map_key(device + 1U, (uint32_t)number);
    return id;
}

/* MEMORY_COPY_HOST_TO_DEVICE is "copy host to device", as in Nsight's traces. */
static struct label name_of_copy(struct slice operation)
{
    slice_take_prefix(&operation, "MEMORY_COPY_");
    struct label name = label_printf("copy %.*s", SLICE_ARGS(operation));
    for (char *letter = name.text; *letter; letter++)
        *letter = (char)(*letter == '_' ? ' ' : tolower((unsigned char)*letter));
    return name;
}

static void take_work(const struct rocprof_reader *reader, const struct rocprof_record *record,
                      const struct group *group, uint64_t flow)
{
    const struct slice name = name_of(reader, record);
    struct sink_scope scope = record->kind == ROCPROF_KERNEL
                                  ? scope_of(reader, record, SITE_KERNEL, name, false)
                                  : scope_of(reader, record, SITE_COMMUNICATION,
                                             slice_of(name_of_copy(name).text), false);
    scope.flags = SCOPE_MAY_OVERLAP; /* Work starts while the work ahead of it drains. */
    const struct moment start = {.track = stream_of(reader, record),
                                 .time = (int64_t)record->fields[FIELD_START]};
    sink_span(reader->sink, start, (int64_t)record->fields[FIELD_END], &scope);
    if (group->call.track) {
        sink_flow(reader->sink, group->call, flow, FLOW_START);
        sink_flow(reader->sink, start, flow, FLOW_FINISH);
    }
}

/* A free does not name its agent, which is that of the allocation before it. */
static void take_memory(const struct rocprof_reader *reader, const struct rocprof_record *record,
                        struct group *group)
{
    const bool is_free = slice_ends_with(name_of(reader, record), "FREE");
    const uint64_t gpu = look_up(reader, record, GPU_OF_AGENT, record->fields[FIELD_AGENT]);
    if (!is_free || !group->space)
        group->space = sink_space(reader->sink, reader->processes.items[record->part],
                                  gpu ? SPACE_DEVICE : SPACE_HEAP,
                                  gpu ? label_printf("gpu:%" PRIu64, gpu - 1).text : "pinned");
    if (gpu)
        sink_set_capacity(reader->sink, gpu - 1,
                          look_up(reader, record, CAPACITY_OF_AGENT, record->fields[FIELD_AGENT]));
    const struct sink_block block = {.space = group->space,
                                     .address = record->fields[FIELD_ADDRESS],
                                     .size = record->fields[FIELD_ALLOCATED]};
    sink_source(reader->sink)->allocations = EVIDENCE_ALL;
    if (block.address)
        (is_free ? sink_free : sink_allocate)(reader->sink, start_on_thread(reader, record),
                                              &block);
}

bool rocprof_report_progress(const struct rocprof_reader *reader, const char *stage, uint64_t done,
                             uint64_t total)
{
    return reader->reading->progress(stage, done, total) ||
           error_set(reader->reading->input->error, "interrupted");
}

void rocprof_finish(struct rocprof_reader *reader)
{
    struct group group = {0};
    struct rocprof_record record;
    for (uint64_t number = 0; spool_next(reader->records, &record.key); number++) {
        if (number % RECORDS_BETWEEN_REPORTS == 0)
            rocprof_report_progress(reader, "linking", number, spool_count(reader->records));
        if (record.key.group != group.key.group || record.key.time != group.key.time ||
            record.key.time == 0)
            group = (struct group){.key = record.key};
        if (record.kind == ROCPROF_MESSAGE)
            group.message = record.message;
        else if (record.kind == ROCPROF_CALL)
            take_call(reader, &record, &group);
        else if (record.kind == ROCPROF_MEMORY)
            take_memory(reader, &record, &group);
        else
            take_work(reader, &record, &group, number);
    }
}
