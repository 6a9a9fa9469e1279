/* Real `perf script` output and folded stacks, against the values that a separate script found. */
#include "import/frames/demangle.h"
#include "tests/import/expected.h"
#include "tests/support/test.h"

static const char *const scripts[] = {
    "perf-script/iperf-pid-tid-cpu.txt.gz",
    "perf-script/java-inline-arrows.txt",
    "perf-script/node-no-timestamps.txt",
    "perf-script/system-wide.txt.gz",
    "perf-script/two-events-header.txt",
    "perf-script/workers-callchain.txt",
    "perf-script/workers-dwarf-inline-srcline.txt",
    "perf-script/workers-flat-ns.txt",
    "perf-mem/pagefault-addr-mmap.txt",
    "perf-mem/pagefault-datasrc-weight-callchain.txt",
    "perf-mem/pagefault-default-fields.txt",
    "quirks/comm-one-letter.perf.txt",
    "quirks/comm-spaces.perf.txt",
};

static const char *const folded[] = {
    "folded/crlf.folded",
    "folded/uftrace-workers.folded",
    "folded/vertx.folded.gz",
};

/* `top` has pairs of a name, which the script leaves mangled, and a count. */
static void assert_top(yajl_val profile, const char *key, yajl_val top)
{
    ck_assert_uint_gt(count_of(top), 0);
    struct bytes name = {0};
    for (size_t at = 0; at < count_of(top); at++) {
        demangle(slice_of(element(element(top, at), 0)->u.string), &name);
        if (slice_is(bytes_slice(&name), "[unknown]"))
            continue; /* The script does not tell modules apart. */
        ck_assert_int_eq(integer(row_with(profile, "name", bytes_string(&name)), key),
                         element(element(top, at), 1)->u.number.i);
    }
    bytes_free(&name);
}

TABLE_TEST(samples_match_for_each_event, scripts)
{
    const char *trace = corpus(scripts[row]);
    yajl_val expected = expected_for(scripts[row]);
    yajl_val summary = report("summary", trace);
    ck_assert_str_eq(string(summary, "format"), "perf");
    ck_assert_str_eq(string(summary, "clock"), strstr(trace, "no-timestamps") ? "events" : "ns");
    ck_assert(!boolean(summary, "cut"));
    ck_assert_int_eq(repairs(summary, "unreadable_lines"), 0);
    ck_assert_int_eq(integer(summary, "samples"), integer(expected, "samples"));
    ck_assert_int_eq(integer(summary, "tracks"), integer(expected, "threads"));
    if (member(expected, "distinct_4k_pages"))
        ck_assert_int_eq(integer(summary, "accesses"), integer(expected, "samples"));
    else
        ck_assert(is_null(summary, "accesses"));

    yajl_val events = member(expected, "events");
    for (size_t at = 0; at < events->u.object.len; at++) {
        yajl_val event = events->u.object.values[at];
        yajl_val profile = report("profile", trace, "--event", events->u.object.keys[at]);
        ck_assert_int_eq(sum_of(profile, "samples", NULL), integer(event, "samples"));
        ck_assert_int_eq(sum_of(profile, "self", NULL),
                         integer(event, is_null(event, "period_sum") ? "samples" : "period_sum"));
        assert_top(profile, "samples", member(event, "top3_leaf"));
        assert_top(profile, "inclusive_samples", member(event, "top3_inclusive"));
    }
}

TEST(merged_mappings_come_apart_as_the_program_made_them)
{
    const char *name = "perf-mem/pagefault-addr-mmap.txt";
    yajl_val mappings = member(expected_for(name), "mapping_start_bytes_samples");
    yajl_val buffers = report("buffers", corpus(name));
    yajl_val accesses = report("access", corpus(name));
    ck_assert_uint_eq(count_of(mappings), 3);
    for (size_t at = 0; at < count_of(mappings); at++) {
        yajl_val mapping = element(mappings, at);
        const char *buffer = formatted("[%s]", element(mapping, 0)->u.string);
        ck_assert_int_eq(integer(row_with(buffers, "name", buffer), "bytes"),
                         element(mapping, 1)->u.number.i);
        ck_assert_int_eq(sum_of(accesses, "count", "buffer", buffer),
                         element(mapping, 2)->u.number.i);
    }
}

TEST(symbols_and_modules_may_hold_spaces_and_parentheses)
{
    yajl_val profile = report("profile", corpus("quirks/dso-spaces.perf.txt"));
    ck_assert_uint_eq(count_of(profile), 2);
    ck_assert_int_eq(integer(row_with(profile, "name", "Grid::at(int, int) const"), "self"), 100);
    ck_assert_int_eq(integer(row_with(profile, "name", "run"), "inclusive"), 100);
}

TEST(load_samples_are_reads)
{
    const char *trace = corpus("quirks/pebs-shaped.perf.txt");
    yajl_val summary = report("summary", trace);
    ck_assert_int_eq(integer(summary, "reads"), 3);
    ck_assert_int_eq(integer(summary, "writes"), 0);
    yajl_val accesses = report("access", trace);
    ck_assert_int_eq(sum_of(accesses, "count", "buffer", "[0x7f0000001000]", "function", "sweep"),
                     2);
    ck_assert_int_eq(sum_of(accesses, "count", "buffer", "[0x7f0000209000]"), 1);
}

TABLE_TEST(folded_stacks_match, folded)
{
    yajl_val expected = expected_for(folded[row]);
    yajl_val summary = report("summary", corpus(folded[row]));
    ck_assert_str_eq(string(summary, "format"), "folded");
    ck_assert_int_eq(integer(summary, "events"), integer(expected, "lines"));
    ck_assert_int_eq(integer(summary, "samples"), integer(expected, "total"));
    yajl_val profile = report("profile", corpus(folded[row]));
    assert_top(profile, "self", member(expected, "top3_leaf"));
    assert_top(profile, "inclusive", member(expected, "top3_inclusive"));
}
