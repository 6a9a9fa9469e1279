/* The numbers of the records and markers are those of DynamoRIO's trace_entry.h. */
#include <sys/stat.h>

#include "tests/import/expected.h"
#include "tests/support/test.h"

struct record {
    uint16_t type;
    uint16_t size;
    uint64_t value;
};

/* clang-format off */
#define READ(address) {0, 8, address}
#define WRITE(address) {1, 8, address}
#define STEP(address) {10, 4, address}
#define CALL(address) {14, 4, address}
#define RETURN(address) {16, 4, address}
#define MARKER(kind, value) {28, kind, value}
#define TIME(value) MARKER(2, value)
#define BEGIN(thread) {25, 0, 6}, {22, 4, thread}, {24, 4, 100}
#define END {26, 0, 0}
/* clang-format on */

static struct slice encode(const struct record *records, size_t count, size_t value_size)
{
    struct bytes out = {0};
    for (const struct record *record = records; record < records + count; record++) {
        const uint64_t fields[] = {record->type, record->size, record->value};
        const size_t sizes[] = {2, 2, value_size};
        for (size_t field = 0; field < COUNT_OF(fields); field++)
            for (size_t at = 0; at < sizes[field]; at++)
                bytes_append_byte(&out, (char)(fields[field] >> 8 * at));
    }
    return (struct slice){keep(out.data), out.length};
}

#define ENCODED(value_size, ...)                                                                   \
    encode((const struct record[]){__VA_ARGS__}, COUNT_OF(((const struct record[]){__VA_ARGS__})), \
           value_size)
#define write_trace(name, ...) write_bytes(name, ENCODED(8, __VA_ARGS__))

static void assert_scope(yajl_val profile, const char *name, int64_t calls, int64_t inclusive)
{
    ck_assert_int_eq(integer(row_with(profile, "name", name), "calls"), calls);
    ck_assert_int_eq(integer(row_with(profile, "name", name), "inclusive"), inclusive);
}

static const char *const traces[] = {
    "drmemtrace/drmemtrace.small.x64.trace",
#ifdef HAVE_MINIZIP
    "drmemtrace/drmemtrace.allasm_x86_64.trace.zip",
    "drmemtrace/drmemtrace.simple_app.trace.zip",
#endif
};

TABLE_TEST(counts_match, traces)
{
    yajl_val expected = expected_for(traces[row]);
    yajl_val summary = report("summary", corpus(traces[row]));
    ck_assert_str_eq(string(summary, "format"), "drmemtrace");
    ck_assert(!boolean(summary, "cut"));
    ck_assert_int_eq(integer(summary, "events"), integer(expected, "records"));
    ck_assert_int_eq(integer(summary, "reads"), integer(expected, "reads"));
    ck_assert_int_eq(integer(summary, "writes"), integer(expected, "writes"));
    ck_assert_int_eq(integer(summary, "duration"), integer(expected, "fetched_instructions"));
    /* The first function has no call, and a tail call adds a scope. */
    ck_assert_int_gt(sum_of(report("profile", corpus(traces[row])), "calls", "kind", "function"),
                     integer(expected, "calls"));
}

#ifdef HAVE_MINIZIP
TEST(a_cut_or_damaged_archive_is_refused)
{
    const struct slice whole = read_file(corpus("drmemtrace/drmemtrace.simple_app.trace.zip"));
    assert_refused(write_bytes("cut.zip", (struct slice){whole.data, whole.length / 2}),
                   "cut short");
    char *copy = keep(memcpy(NEW_ARRAY(char, whole.length), whole.data, whole.length));
    copy[whole.length - 1000] ^= 1;
    assert_refused(write_bytes("bad.zip", (struct slice){copy, whole.length}), "bad.zip: record ");
}
#else
TEST(an_archive_names_the_missing_package)
{
    assert_refused(corpus("drmemtrace/drmemtrace.simple_app.trace.zip"), "libminizip-dev");
}
#endif

static const size_t value_sizes[] = {4, 8};

/* As on Arm, the calls store nothing. */
TABLE_TEST(typed_calls_and_loops_become_scopes, value_sizes)
{
    const char *trace =
        write_bytes("trace", ENCODED(value_sizes[row], BEGIN(1), STEP(0x100), CALL(0x104),
                                     STEP(0x200), RETURN(0x204), {48, 4, 0x108}, CALL(0x104),
                                     STEP(0x200), RETURN(0x204), {49, 4, 0x108}, STEP(0x10c), END));
    yajl_val profile = report("profile", trace);
    assert_scope(profile, "0x100", 1, 10);
    assert_scope(profile, "0x200", 2, 4);
    row_with(profile, "kind", "loop", "iterations", "2", "inclusive", "8");
}

TEST(bundles_count_and_repeats_do_not)
{
    yajl_val summary =
        report("summary", write_trace("trace", BEGIN(1), STEP(0x100), {17, 2, 0x0302},
                                      {30, 2, 0x109}, WRITE(0x9000), {30, 2, 0x109}, WRITE(0x9008),
                                      {29, 2, 0x109}, WRITE(0x9010), {2, 1, 0x9000}, END));
    ck_assert_int_eq(integer(summary, "duration"), 4);
    ck_assert_int_eq(integer(summary, "accesses"), 3);
}

TEST(a_signal_between_a_call_and_its_target_keeps_both)
{
    yajl_val profile = report(
        "profile", write_trace("trace", BEGIN(1), CALL(0x100), WRITE(0x8000), MARKER(0, 0x200),
                               STEP(0x300), STEP(0x304), STEP(0x308), MARKER(1, 0), STEP(0x200),
                               RETURN(0x204), READ(0x8000), STEP(0x104), END));
    assert_scope(profile, "0x100", 1, 7);
    assert_scope(profile, "0x300", 1, 3);
    assert_scope(profile, "0x200", 1, 2);
}

TEST(a_return_without_a_call_and_a_new_window_begin_new_stacks)
{
    const char *trace = write_trace("trace", BEGIN(1), STEP(0x200), RETURN(0x204), STEP(0x104),
                                    MARKER(14, 1), STEP(0x500), END);
    assert_scope(report("profile", trace), "0x200", 1, 2);
    assert_scope(report("profile", trace), "0x104", 1, 1);
    assert_scope(report("profile", trace), "0x500", 1, 1);
    ck_assert_int_eq(repairs(report("summary", trace), "returns_without_call"), 1);
}

TEST(a_folder_is_one_process_whose_threads_follow_their_timestamps)
{
    mkdir("run", 0700);
    mkdir("run/trace", 0700);
    const char *reader = write_trace("run/trace/drmemtrace.app.1.trace", BEGIN(1), TIME(20),
                                     STEP(0x100), READ(0x9000), END);
    write_trace("run/trace/drmemtrace.app.2.trace", BEGIN(2), TIME(10), STEP(0x200), WRITE(0x9000),
                END);
    ck_assert_int_eq(integer(report("summary", "run"), "tracks"), 2);
    ck_assert_int_eq(integer(report("summary", reader), "tracks"), 1);
    row_with(report("dataflow", "run/trace"), "from", "0x200", "to", "0x100", "bytes", "8");

    write_trace("run/trace/drmemtrace.app.3.trace", {25, 0, 6}, {22, 4, 3}, {24, 4, 101}, END);
    assert_refused("run", "record 3: process 101 follows process 100");
}

TEST(the_module_log_places_code)
{
    write_file("modules.log",
               "Module Table: version 5, count 2\n"
               "Columns: id, containing_id, start, end, entry, offset, preferred_base, path\n"
               "  0,   0, 0x50000, 0x51000, 0x50000, 0000, 0x0, v#1,0, /nowhere/app\n"
               "  1,   0, 0x51000, 0x52000, 0x50000, 1000, 0x1000, v#1,0, /nowhere/app\n");
    assert_scope(report("profile", write_trace("trace", BEGIN(1), STEP(0x51100), END)),
                 "app+0x1100", 1, 1);
}

TEST(heap_markers_become_allocations)
{
    write_file("funclist.log", "0,1,0x300,libc.so.6!malloc\n1,2,0x200,libc.so.6!calloc\n"
                               "2,1,0x400,noret,libc.so.6!free\n");
    const char *trace = write_trace(
        "trace", BEGIN(1), CALL(0x100), MARKER(4, 1), MARKER(5, 0x104), MARKER(6, 10), MARKER(6, 8),
        CALL(0x200), MARKER(4, 0), MARKER(5, 0x204), MARKER(6, 80), RETURN(0x300), MARKER(4, 0),
        MARKER(7, 0x9000), RETURN(0x204), WRITE(0x9000), MARKER(4, 1), MARKER(7, 0x9000),
        STEP(0x104), WRITE(0x9008), CALL(0x108), MARKER(4, 2), MARKER(5, 0x10c), MARKER(6, 0x9000),
        RETURN(0x400), STEP(0x10c), END);
    ck_assert_int_eq(integer(report("summary", trace), "allocations"), 1);
    row_with(report("buffers", trace), "kind", "allocated", "bytes", "80", "written_bytes", "8");
    ck_assert_ptr_null(find_row(report("buffers", trace, "--at", "end"), "kind", "allocated"));
}

TEST(what_was_not_recorded_is_unknown)
{
    yajl_val summary =
        report("summary", write_trace("trace", BEGIN(1), MARKER(9, 0x44), STEP(4), END));
    ck_assert(is_null(summary, "accesses") && is_null(summary, "allocations"));
}

TEST(a_cut_is_reported)
{
    struct slice content = ENCODED(8, BEGIN(1), STEP(0x100), READ(0x9000), READ(0x9008));
    content.length -= 3;
    yajl_val summary = report("summary", write_bytes("trace", content));
    ck_assert(boolean(summary, "cut"));
    ck_assert_int_eq(integer(summary, "reads"), 1);
}

TEST(bad_and_empty_files_are_refused)
{
    assert_refused(write_trace("none", BEGIN(1), END), "none holds no instructions");
    assert_refused(write_trace("early", BEGIN(1)), "cut short before its first instruction");
    assert_refused(write_trace("type", BEGIN(1), STEP(4), {999, 0, 0}), "record 5: its type 999");
    assert_refused(write_trace("bundle", BEGIN(1), STEP(4), {17, 9, 0}), "record 5: a bundle");
    assert_refused(write_trace("filtered", BEGIN(1), MARKER(9, 0xc0)), "has filtered");
    mkdir("run", 0700);
    write_file("run/drmemtrace.app.1.trace.lz4", "\x04\x22\x4d\x18 packed");
    write_trace("run/drmemtrace.app.0.trace", BEGIN(1), STEP(4), END);
    assert_refused("run", "1.trace.lz4 does not begin with a drmemtrace header");
}
