/* Calls that the profiler intercepts: CUDA, the operating system, MPI and NVIDIA's libraries. */
#include "import/formats/nsys/reader.h"

#ifdef HAVE_SQLITE3

#include "base/alloc.h"
#include "base/hash.h"
#include "store/activity.h"

static const struct repair_kind backward = {"span_without_duration",
                                            "whole scopes end before they start; given no length"};

enum {
    MOST_ARGS_REMEMBERED = 1 << 16
};

enum {
    START,
    END,
    THREAD,
    NAME,
    CORRELATION
};

static args_id take_args(struct nsys_reader *reader)
{
    if (reader->args.length == 0)
        return 0;
    const struct slice text = bytes_slice(&reader->args);
    const uint64_t key = hash_slice(0, text);
    if (reader->args_of_hash.count == MOST_ARGS_REMEMBERED)
        map_free(&reader->args_of_hash);
    if (!map_get(&reader->args_of_hash, key))
        map_set(&reader->args_of_hash, key, sink_args(reader->sink, text));
    reader->args.length = 0;
    return map_get(&reader->args_of_hash, key);
}

struct sink_scope nsys_scope(struct nsys_reader *reader, enum site_kind kind, struct slice name,
                             bool runtime)
{
    const struct site site = {
        .kind = kind,
        .name = sink_string(reader->sink, name.length ? name : slice_of("(unnamed)")),
        .runtime = runtime,
    };
    return (struct sink_scope){.site = sink_site(reader->sink, &site, 0),
                               .args = take_args(reader)};
}

void nsys_add_span(const struct nsys_rows *rows, track_id track, const struct sink_scope *scope)
{
    struct sink *sink = rows->reader->sink;
    const int64_t start = nsys_time(rows, START);
    const int64_t end = nsys_time(rows, END);
    if (end < start)
        sink_repair(sink, &backward, 1);
    sink_source(sink)->scopes = EVIDENCE_ALL;
    sink_span(sink, (struct moment){.track = track, .time = start}, MAX(start, end), scope);
}

/* cudaMalloc_v3020 is cudaMalloc as it has been since CUDA 3.2. */
static struct slice without_version(struct slice name)
{
    size_t length = name.length;
    while (length > 0 && name.data[length - 1] >= '0' && name.data[length - 1] <= '9')
        length--;
    const bool versioned = name.length - length >= strlen("3020") &&
                           slice_ends_with((struct slice){name.data, length}, "_v");
    return versioned ? (struct slice){name.data, length - strlen("_v")} : name;
}

static struct sink_scope scope_of_call(struct nsys_reader *reader, struct slice name)
{
    struct library_call call;
    return nsys_scope(reader, call_of_library(name, &call) ? call.kind : SITE_FUNCTION, name, true);
}

void nsys_read_runtime_calls(struct nsys_reader *reader)
{
    static const char *const columns[] = {"start",  "end",           "globalTid",
                                          "nameId", "correlationId", NULL};
    /* A backtrace gives a call a second row. That follows CUPTI's own, which is the inner one. */
    static const struct nsys_query query = {
        .table = "CUPTI_ACTIVITY_KIND_RUNTIME",
        .columns = columns,
        .required = CORRELATION,
        .order = "3, 5, 1 DESC",
    };
    struct {
        track_id track;
        site_id site;
        int64_t correlation;
        int64_t end;
    } last = {0};
    for (struct nsys_rows rows = nsys_select(reader, &query); nsys_next(&rows);) {
        sink_count_records(reader->sink, 1);
        const track_id track = nsys_thread(reader, nsys_integer(&rows, THREAD));
        const struct sink_scope scope =
            scope_of_call(reader, without_version(nsys_string(&rows, NAME)));
        const int64_t correlation = nsys_integer(&rows, CORRELATION);
        if (correlation != 0 && correlation == last.correlation && track == last.track &&
            scope.site == last.site && nsys_integer(&rows, END) >= last.end)
            continue;
        nsys_add_span(&rows, track, &scope);
        last.track = track;
        last.site = scope.site;
        last.correlation = correlation;
        last.end = nsys_integer(&rows, END);
    }
}

static void read_calls(struct nsys_reader *reader, const struct nsys_query *query)
{
    for (struct nsys_rows rows = nsys_select(reader, query); nsys_next(&rows);) {
        sink_count_records(reader->sink, 1);
        const struct slice name = nsys_string(&rows, NAME);
        /* "... started" and "... finished" stand among the calls, on no thread. */
        if (slice_starts_with(name, "OS runtime libraries profiling "))
            continue;
        const struct sink_scope scope = scope_of_call(reader, name);
        nsys_add_span(&rows, nsys_thread(reader, nsys_integer(&rows, THREAD)), &scope);
    }
}

void nsys_read_library_calls(struct nsys_reader *reader)
{
    static const char *const by_name[] = {"start", "end", "globalTid", "nameId", NULL};
    static const char *const by_text[] = {"start", "end", "globalTid", "textId", NULL};
    /* A call such as MPI_Waitall has a row for each of its requests. */
    static const struct nsys_query queries[] = {
        {.table = "OSRT_API", .columns = by_name, .required = NAME},
        {.table = "CUBLAS_EVENTS", .columns = by_name, .required = NAME},
        {.table = "CUDNN_EVENTS", .columns = by_name, .required = NAME},
        {.table = "MPI_P2P_EVENTS", .columns = by_text, .required = NAME, .distinct = true},
        {.table = "MPI_START_WAIT_EVENTS", .columns = by_text, .required = NAME, .distinct = true},
        {.table = "MPI_COLLECTIVES_EVENTS", .columns = by_text, .required = NAME},
        {.table = "MPI_OTHER_EVENTS", .columns = by_text, .required = NAME},
    };
    for (size_t at = 0; at < COUNT_OF(queries); at++)
        read_calls(reader, &queries[at]);
}

#endif
