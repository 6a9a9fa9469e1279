/* NVTX: the ranges, marks and names that the program itself gives. */
#include "import/formats/nsys/reader.h"

#ifdef HAVE_SQLITE3

#include "base/alloc.h"
#include "store/activity.h"

static const struct repair_kind other_type = {
    "unsupported_nvtx_event", "NVTX events are of types that are not shown; skipped"};

enum event_type {
    NVTX_CATEGORY_NAME = 33,
    NVTX_MARK = 34,
    NVTX_THREAD_NAME = 39,
    NVTX_PUSH_POP = 59,
    NVTX_START_END = 60,
    NVTX_DOMAIN_CREATE = 75,
    NVTX_DOMAIN_DESTROY = 76
};

enum {
    START,
    END,
    TYPE,
    THREAD,
    TEXT,
    TEXT_ID
};

static struct slice text_of(const struct nsys_rows *rows)
{
    const struct slice text = nsys_text(rows, TEXT);
    return text.length ? text : nsys_string(rows, TEXT_ID);
}

/* PyTorch numbers each range, as in "aten::mm, seq = 4, op_id = 9". The numbers become arguments.
 */
static struct slice without_numbers(struct nsys_reader *reader, struct slice name)
{
    static const char *const tails[] = {", seq = ", ", op_id = ", ", sizes = "};
    size_t length = name.length;
    for (size_t at = 0; at < COUNT_OF(tails); at++) {
        const char *tail = slice_find(name, tails[at]);
        if (tail)
            length = MIN(length, (size_t)(tail - name.data));
    }
    for (struct slice rest = slice_after(name, length); slice_take_prefix(&rest, ", ");) {
        const struct slice key = slice_trim(slice_take_until(&rest, '='));
        size_t end = 0;
        for (int depth = 0; end < rest.length && (depth > 0 || rest.data[end] != ','); end++)
            depth += (rest.data[end] == '[') - (rest.data[end] == ']');
        args_add_guessed(&reader->args, key, slice_trim((struct slice){rest.data, end}));
        rest = slice_after(rest, end);
    }
    return (struct slice){name.data, length};
}

static struct moment start_of(const struct nsys_rows *rows)
{
    return (struct moment){.track = nsys_thread(rows->reader, nsys_integer(rows, THREAD)),
                           .time = nsys_time(rows, START)};
}

static void take_nested_range(struct nsys_reader *reader, const struct nsys_rows *rows)
{
    const struct slice name = without_numbers(reader, text_of(rows));
    /* NCCL, and MPI in older versions, are traced through NVTX. */
    struct library_call call;
    const bool runtime = call_of_library(name, &call);
    const struct sink_scope scope =
        nsys_scope(reader, runtime ? call.kind : SITE_REGION, name, runtime);
    const struct moment start = start_of(rows);
    sink_source(reader->sink)->scopes = EVIDENCE_ALL;
    if (nsys_is_null(rows, END))
        sink_enter(reader->sink, start, &scope);
    else
        nsys_add_span(rows, start.track, &scope);
}

/* These need not nest, and may end on another thread. */
static void take_async_range(struct nsys_reader *reader, const struct nsys_rows *rows)
{
    const struct sink_scope scope =
        nsys_scope(reader, SITE_ASYNC, without_numbers(reader, text_of(rows)), false);
    const process_id process = nsys_process(reader, nsys_integer(rows, THREAD));
    struct moment moment = {
        .track = sink_track(reader->sink, process, TRACK_ASYNC, slice_of("NVTX ranges")),
        .time = nsys_time(rows, START),
    };
    const uint64_t id = ++reader->last_pair_id;
    sink_async_begin(reader->sink, moment, id, &scope);
    if (nsys_is_null(rows, END))
        return;
    moment.time = nsys_time(rows, END);
    sink_async_end(reader->sink, moment, id, &scope);
}

static void take_mark(struct nsys_reader *reader, const struct nsys_rows *rows)
{
    const struct sink_scope marker = nsys_scope(reader, SITE_MARKER, text_of(rows), false);
    sink_marker(reader->sink, start_of(rows), &marker);
}

static void take_thread_name(struct nsys_reader *reader, const struct nsys_rows *rows)
{
    struct slice name = text_of(rows);
    if (name.length == 0)
        return;
    const track_id id = nsys_thread(reader, nsys_integer(rows, THREAD));
    struct track *track = sink_track_at(reader->sink, id);
    track->name = sink_string(reader->sink, name);
    map_set(&reader->named_by_program, id, 1);

    /* This is how versions without a table of ranks give them. */
    uint64_t rank;
    if (slice_take_prefix(&name, "MPI Rank ") && slice_take_decimal(&name, &rank) &&
        rank < UINT32_MAX)
        sink_process_at(reader->sink, track->process)->rank = rank;
}

void nsys_read_ranges(struct nsys_reader *reader)
{
    static const char *const columns[] = {"start", "end",    "eventType", "globalTid",
                                          "text",  "textId", NULL};
    static const struct nsys_query query = {
        .table = "NVTX_EVENTS", .columns = columns, .required = TEXT};
    for (struct nsys_rows rows = nsys_select(reader, &query); nsys_next(&rows);) {
        sink_count_records(reader->sink, 1);
        switch (nsys_integer(&rows, TYPE)) {
        case NVTX_PUSH_POP:
            take_nested_range(reader, &rows);
            break;
        case NVTX_START_END:
            take_async_range(reader, &rows);
            break;
        case NVTX_MARK:
            take_mark(reader, &rows);
            break;
        case NVTX_THREAD_NAME:
            take_thread_name(reader, &rows);
            break;
        case NVTX_CATEGORY_NAME:
        case NVTX_DOMAIN_CREATE:
        case NVTX_DOMAIN_DESTROY:
            break;
        default:
            sink_repair(reader->sink, &other_type, 1);
            break;
        }
    }
}

#endif
