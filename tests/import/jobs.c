/* Threads must change nothing but the time that an import takes. */
#include "tests/support/test.h"

enum {
    SCOPES = 30000
};

/* Scopes of 5 us on three threads, each written before the one of 7 us round it. */
static const char *write_long_trace(const char *ending)
{
    struct bytes text = {0};
    bytes_append_string(&text, "{'traceEvents': [\n");
    for (int at = 0; at < SCOPES; at++)
        bytes_printf(&text,
                     "{'ph': 'X', 'name': 'inner', 'pid': 1, 'tid': %d, 'ts': %d, 'dur': 5},\n"
                     "{'ph': 'X', 'name': 'outer%d', 'pid': 1, 'tid': %d, 'ts': %d, 'dur': 7, "
                     "'args': {'n': %d}},\n",
                     at % 3, at * 10 + 1, at % 50, at % 3, at * 10, at);
    bytes_append_string(&text, ending);
    return write_json("trace.json", keep(bytes_release(&text)));
}

TEST(any_number_of_jobs_writes_the_same_pack)
{
    const char *trace = write_long_trace("]}");
    output_of(catscope("import", "--jobs", "1", "-o", "one", trace));
    output_of(catscope("import", "--jobs", "4", "-o", "four", trace));
    const struct slice one = read_file("one/events.pack");
    const struct slice four = read_file("four/events.pack");
    ck_assert(one.length == four.length && memcmp(one.data, four.data, one.length) == 0);

    yajl_val inner = row_with(report("profile", "four", "--from", "0"), "name", "inner");
    ck_assert_int_eq(integer(inner, "calls"), SCOPES);
    ck_assert_int_eq(integer(inner, "inclusive"), SCOPES * 5000);
}

TEST(a_fault_late_in_a_trace_is_named_by_its_line)
{
    const char *trace = write_long_trace("{'ph' 'X'}]}");
    const struct run run = catscope("import", "--jobs", "4", "-o", "store", trace);
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, formatted("trace.json:%d:", 2 * SCOPES + 2));
}

TEST(a_cut_trace_keeps_every_whole_event)
{
    yajl_val summary = report("summary", "--jobs", "4", write_long_trace("{'ph': 'X', 'na"));
    ck_assert_int_eq(integer(summary, "scopes"), 2 * SCOPES);
    ck_assert(boolean(summary, "cut"));
}

TEST(a_packed_trace_is_read_ahead_up_to_its_damage)
{
    output_of(run_program(WORDS("gzip", "-1", write_long_trace("]}")), slice_of("")));
    ck_assert_int_eq(integer(report("summary", "-j4", "trace.json.gz"), "scopes"), 2 * SCOPES);

    const struct slice packed = read_file("trace.json.gz");
    ((char *)packed.data)[packed.length - 6] ^= 1; /* its checksum */
    const struct run run = catscope("import", "-j4", "-o", "store", write_bytes("bad.gz", packed));
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, "cannot unpack its gzip data");
}

static const char *const wrong_counts[] = {"0", "-1", "many", "1.5"};

TABLE_TEST(the_number_of_jobs_is_checked, wrong_counts)
{
    const struct run run = catscope("import", "--jobs", wrong_counts[row], "-o", "store", "trace");
    ck_assert_int_eq(run.status, 2);
    assert_contains(run.err, "--jobs takes a number from 1 on");
}

TEST(large_files_give_the_same_profile_by_default_as_with_one_job)
{
    const char *trace = write_long_trace("]}");
    ck_assert_uint_ge(2 * read_file(trace).length, 4 << 20);
    output_of(catscope("import", "-o", "default", trace, trace));
    output_of(catscope("import", "-j1", "-o", "one", trace, trace));
    ck_assert_int_eq(integer(report("summary", "default"), "scopes"), 4 * SCOPES);
    ck_assert_str_eq(output_of(catscope("report", "profile", "default")),
                     output_of(catscope("report", "profile", "one")));
}
