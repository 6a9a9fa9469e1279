/* Kernels, transfers and allocations on a GPU, each tied to the call that caused it. */
#include "import/formats/nsys/reader.h"

#ifdef HAVE_SQLITE3

#include <inttypes.h>

#include "base/alloc.h"
#include "base/number.h"
#include "base/symbols/kernel_names.h"
#include "import/sink/devices.h"

/* Every table of work on a stream starts with these columns. */
#define WORK_COLUMNS "start", "end", "deviceId", "streamId", "globalPid"

enum {
    START,
    END,
    DEVICE,
    STREAM,
    PROCESS,
    FIRST_DETAIL
};

/* Gives the thread that made the call, or 0. Its columns follow the query's own. */
static struct moment caller_of(const struct nsys_rows *rows)
{
    const int thread_column = sqlite3_column_count(rows->statement) - 2;
    if (nsys_is_null(rows, thread_column))
        return (struct moment){0};
    return (struct moment){.track = nsys_thread(rows->reader, nsys_integer(rows, thread_column)),
                           .time = nsys_time(rows, thread_column + 1)};
}

/* `describe` makes the scope of a row. */
static void read_work(struct nsys_reader *reader, const char *table, const char *const *columns,
                      struct sink_scope (*describe)(const struct nsys_rows *rows))
{
    const struct nsys_query query = {
        .table = table, .columns = columns, .required = PROCESS, .with_caller = true};
    for (struct nsys_rows rows = nsys_select(reader, &query); nsys_next(&rows);) {
        sink_count_records(reader->sink, 1);
        const struct moment start = {
            .track = nsys_stream(reader, nsys_integer(&rows, PROCESS), nsys_integer(&rows, DEVICE),
                                 nsys_integer(&rows, STREAM)),
            .time = nsys_time(&rows, START),
        };
        const struct sink_scope scope = describe(&rows);
        nsys_add_span(&rows, start.track, &scope);

        /* A flow for each row, since one launch of a graph starts many kernels. */
        const struct moment call = caller_of(&rows);
        if (call.track) {
            sink_flow(reader->sink, call, ++reader->last_pair_id, FLOW_START);
            sink_flow(reader->sink, start, reader->last_pair_id, FLOW_FINISH);
        }
    }
}

enum {
    SHORT_NAME = FIRST_DETAIL,
    FULL_NAME,
    GRID,
    BLOCK = GRID + 3
};

static void add_extent(const struct nsys_rows *rows, const char *what, int first)
{
    if (nsys_is_null(rows, first))
        return;
    args_begin_array(&rows->reader->args, what);
    for (int axis = 0; axis < 3; axis++)
        args_add_number(&rows->reader->args, "", "%" PRId64, nsys_integer(rows, first + axis));
    args_end(&rows->reader->args);
}

/* Full names run to kilobytes of template arguments, so kernels go by short ones. */
static struct sink_scope describe_kernel(const struct nsys_rows *rows)
{
    add_extent(rows, "grid", GRID);
    add_extent(rows, "block", BLOCK);
    if (!nsys_is_null(rows, FULL_NAME))
        args_add_text(&rows->reader->args, "name", nsys_string(rows, FULL_NAME));
    struct nsys_reader *reader = rows->reader;
    const uint64_t key =
        map_key((uint32_t)nsys_integer(rows, FULL_NAME), (uint32_t)nsys_integer(rows, SHORT_NAME));
    if (!map_get(&reader->name_of_kernel, key)) {
        if (!kernel_short_name(nsys_string(rows, FULL_NAME), &reader->name))
            bytes_assign(
                &reader->name,
                nsys_string(rows, nsys_is_null(rows, SHORT_NAME) ? FULL_NAME : SHORT_NAME));
        map_set(&reader->name_of_kernel, key,
                sink_string(reader->sink, bytes_slice(&reader->name)));
    }
    const char *name = sink_text(reader->sink, (string_id)map_get(&reader->name_of_kernel, key));
    return nsys_scope(reader, SITE_KERNEL, slice_of(name), false);
}

/* Unless asked for its nodes, the profiler records a graph as one piece of work. */
static struct sink_scope describe_graph(const struct nsys_rows *rows)
{
    const struct label name = label_printf("CUDA graph %" PRId64, nsys_integer(rows, FIRST_DETAIL));
    return nsys_scope(rows->reader, SITE_KERNEL, slice_of(name.text), false);
}

void nsys_read_kernels(struct nsys_reader *reader)
{
    static const char *const kernels[] = {WORK_COLUMNS, "shortName", "demangledName", "gridX",
                                          "gridY",      "gridZ",     "blockX",        "blockY",
                                          "blockZ",     NULL};
    static const char *const graphs[] = {WORK_COLUMNS, "graphId", NULL};
    read_work(reader, "CUPTI_ACTIVITY_KIND_KERNEL", kernels, describe_kernel);
    read_work(reader, "CUPTI_ACTIVITY_KIND_GRAPH_TRACE", graphs, describe_graph);
}

enum {
    BYTES = FIRST_DETAIL,
    COPY_KIND
};

static struct sink_scope describe_transfer(const struct nsys_rows *rows, const char *name)
{
    if (!nsys_is_null(rows, BYTES))
        args_add_number(&rows->reader->args, "bytes", "%" PRId64, nsys_integer(rows, BYTES));
    return nsys_scope(rows->reader, SITE_COMMUNICATION, slice_of(name), false);
}

static struct sink_scope describe_copy(const struct nsys_rows *rows)
{
    /* By copyKind. */
    static const char *const names[] = {
        "copy",
        "copy host to device",
        "copy device to host",
        "copy host to array",
        "copy array to host",
        "copy array to array",
        "copy array to device",
        "copy device to array",
        "copy device to device",
        "copy host to host",
        "copy peer to peer",
        "migrate host to device",
        "migrate device to host",
        "migrate device to device",
    };
    const uint64_t kind = (uint64_t)nsys_integer(rows, COPY_KIND);
    return describe_transfer(rows, names[kind < COUNT_OF(names) ? kind : 0]);
}

static struct sink_scope describe_fill(const struct nsys_rows *rows)
{
    return describe_transfer(rows, "memset");
}

void nsys_read_transfers(struct nsys_reader *reader)
{
    static const char *const columns[] = {WORK_COLUMNS, "bytes", "copyKind", NULL};
    read_work(reader, "CUPTI_ACTIVITY_KIND_MEMCPY", columns, describe_copy);
    read_work(reader, "CUPTI_ACTIVITY_KIND_MEMSET", columns, describe_fill);
}

enum {
    USAGE_TIME,
    USAGE_PROCESS,
    USAGE_DEVICE,
    USAGE_ADDRESS,
    USAGE_BYTES,
    USAGE_MEMORY_KIND,
    USAGE_OPERATION,
    USAGE_NAME
};

enum memory_kind {
    MEMORY_PAGEABLE = 0,
    MEMORY_PINNED = 1,
    MEMORY_MANAGED = 4,
    MEMORY_MANAGED_STATIC = 6
};

enum memory_operation {
    OPERATION_ALLOCATE,
    OPERATION_FREE
};

static space_id space_of(const struct nsys_rows *rows, process_id process)
{
    struct sink *sink = rows->reader->sink;
    switch (nsys_integer(rows, USAGE_MEMORY_KIND)) {
    case MEMORY_PAGEABLE:
        return sink_space(sink, process, SPACE_HEAP, "heap");
    case MEMORY_PINNED:
        return sink_space(sink, process, SPACE_HEAP, "pinned");
    case MEMORY_MANAGED:
    case MEMORY_MANAGED_STATIC:
        /* It moves between the host and the devices, so it counts against none of them. */
        return sink_space(sink, process, SPACE_DEVICE, "managed");
    default:
        return sink_space(sink, process, SPACE_DEVICE,
                          label_printf("gpu:%" PRId64, nsys_integer(rows, USAGE_DEVICE)).text);
    }
}

/* Activities number the devices as CUDA does, which may not be the order of their ids. */
void nsys_read_capacities(struct nsys_reader *reader)
{
    const struct nsys_query query = {.table = "TARGET_INFO_GPU",
                                     .columns = WORDS("totalMemory", "cuDevice", "id")};
    for (struct nsys_rows rows = nsys_select(reader, &query); nsys_next(&rows);)
        sink_set_capacity(reader->sink,
                          (uint64_t)nsys_integer(&rows, nsys_is_null(&rows, 1) ? 2 : 1),
                          (uint64_t)MAX(nsys_integer(&rows, 0), 0));
}

void nsys_read_allocations(struct nsys_reader *reader)
{
    static const char *const columns[] = {
        "start",   "globalPid",           "deviceId", "address", "bytes",
        "memKind", "memoryOperationType", "name",     NULL};
    static const struct nsys_query query = {
        .table = "CUDA_GPU_MEMORY_USAGE_EVENTS",
        .columns = columns,
        .required = USAGE_NAME,
        .with_caller = true,
    };
    for (struct nsys_rows rows = nsys_select(reader, &query); nsys_next(&rows);) {
        sink_count_records(reader->sink, 1);
        sink_source(reader->sink)->allocations = EVIDENCE_ALL;
        const process_id process = nsys_process(reader, nsys_integer(&rows, USAGE_PROCESS));
        /* On the caller's thread, the ranges that are open there name the buffer. */
        struct moment moment = {.track = caller_of(&rows).track,
                                .time = nsys_time(&rows, USAGE_TIME)};
        if (!moment.track)
            moment.track = sink_track(reader->sink, process, TRACK_THREAD, slice_of("CUDA driver"));
        const struct sink_block block = {
            .space = space_of(&rows, process),
            .name = sink_string(reader->sink, nsys_text(&rows, USAGE_NAME)),
            .address = (uint64_t)nsys_integer(&rows, USAGE_ADDRESS),
            .size = (uint64_t)nsys_integer(&rows, USAGE_BYTES),
        };
        if (nsys_integer(&rows, USAGE_OPERATION) == OPERATION_ALLOCATE)
            sink_allocate(reader->sink, moment, &block);
        else
            sink_free(reader->sink, moment, &block);
    }
}

#endif
