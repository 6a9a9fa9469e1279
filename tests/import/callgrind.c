#include "tests/support/test.h"

/* main calls f once and g three times; f calls g twice; g recurses four times. */
static const char graph[] =
    "# callgrind format\nversion: 1\ncreator: callgrind-3.19.0\ncmd: ./app\n"
    "positions: instr line\nevents: Ir D1mr\n\n"
    "fl=(1) app.c\nfn=(1) main\n0x10 16 20\n"
    "cfn=(2) f\ncalls=1 0x40 50\n* * 400 7\n"
    "cfi=(2) g.c\ncfn=(3) g\ncalls=3 0x80 20\n+4 +1 400 1\n\n"
    "fn=(2)\n0x40 51 60 5\njump=1 +8 *\n* *\nfi=(3) inline.h\n+4 3 40\nfe=(1)\n"
    "cfi=(2)\ncfn=(3)\ncalls=2 0x80 20\n+4 52 300 2\n\n"
    "fl=(2)\nfn=(3)\n0x80 20 600 3\ncfn=(4) g'2\ncalls=3 * *\n* +1 100\n\n"
    "fn=(4)\n0x80 -1 100\ncfn=(4)\ncalls=1 * *\n* +1 25\n\n"
    "totals: 820 8\n";

TEST(functions_have_their_costs_and_calls)
{
    const char *trace = write_file("trace", graph);
    yajl_val profile = report("profile", trace);
    row_with(profile, "name", "main", "self", "20", "inclusive", "820");
    row_with(profile, "name", "f", "self", "100", "inclusive", "400", "calls", "1");
    row_with(profile, "name", "g", "self", "700", "inclusive", "700", "calls", "9", "file", "g.c");
    row_with(report("profile", trace, "--event", "D1mr"), "name", "f", "self", "5", "inclusive",
             "7");
    yajl_val summary = report("summary", trace);
    ck_assert_uint_eq(count_of(member(summary, "warnings")), 0);
}

TEST(lines_have_their_own_costs_and_those_of_their_calls)
{
    yajl_val lines = report("profile", write_file("trace", graph), "--by", "line");
    row_with(lines, "file", "app.c", "line", "16", "self", "20", "inclusive", "420");
    row_with(lines, "file", "app.c", "line", "51", "self", "60");
    row_with(lines, "file", "inline.h", "line", "3", "self", "40");
    row_with(lines, "file", "g.c", "line", "20", "self", "700");
    assert_contains(output_of(catscope("export", "--to", "folded", "trace")), "main;f 100\n");
}

TEST(cachegrind_has_no_calls)
{
    const char *trace = write_file("trace", "desc: I1 cache: 32768 B\ncmd: ./app\nevents: Ir Dr\n"
                                            "fl=inline.h\nfn=main\n3 10 .\n"
                                            "fl=app.c\nfn=main\n7 5 2\nsummary: 15 2\n");
    yajl_val found =
        row_with(report("profile", trace), "name", "main", "self", "15", "file", "app.c");
    ck_assert(is_null(found, "calls"));
}

TEST(a_cycle_loses_no_cost)
{
    const char *trace = write_file("trace", "events: Ir\nfn=main\ncfn=a\ncalls=1 1\n1 50\n"
                                            "cfn=b\ncalls=1 1\n1 50\n"
                                            "fn=a\n1 60\ncfn=b\ncalls=1 1\n1 30\n"
                                            "fn=b\n1 40\ncfn=a\ncalls=1 1\n1 40\n");
    yajl_val profile = report("profile", trace);
    row_with(profile, "name", "main", "inclusive", "100");
    row_with(profile, "name", "a", "self", "60");
    row_with(profile, "name", "b", "self", "40");
}

TEST(a_cut_and_a_missing_line_are_noticed)
{
    const int end = (int)(strstr(graph, "fn=(4)\n0x80") - graph);
    ck_assert(boolean(report("summary", write_file("cut", formatted("%.*s", end, graph))), "cut"));
    const char *lacking = write_file("lacking", formatted("%.*stotals: 820\n", end, graph));
    assert_contains(catscope("report", "summary", lacking).err, "the costs above add up to 720");
}

static const char *const malformed[][2] = {
    {"events: Ir\nfn=(3)\n1 5\n", "trace:2: the name (3) was never defined"},
    {"events: Ir\nfn=f\n1 -5\n", "trace:3: expected a name, or a position and costs"},
    {"events: Ir\nfn=f\n1 5 6\n", "trace:3: expected"},
    {"events: Ir\nfn=f\n1 5\nevents: Dr\n", "trace:4: there are more than 64 events, or others"},
    {"events: Ir\nfn=f\n1 18446744073709551614\n2 9\n", "trace:4: the costs add up"},
};

TABLE_TEST(bad_input_is_refused, malformed)
{
    assert_refused(write_file("trace", malformed[row][0]), malformed[row][1]);
}

/* The loader's functions are those that any run has. The oracle lists inlined files apart. */
TEST(a_recording_matches_callgrind_annotate)
{
    require_program("valgrind");
    require_program("callgrind_annotate");
    output_of(run_program(
        WORDS("valgrind", "--tool=callgrind", "--callgrind-out-file=trace", "true"), slice_of("")));
    struct slice rest = slice_of(output_of(run_program(
        WORDS("callgrind_annotate", "--auto=no", "--show-percs=no", "--threshold=100", "trace"),
        slice_of(""))));
    yajl_val profile = report("profile", "trace");
    ck_assert(slice_take_past(&rest, "file:function"));
    int64_t total = 0;
    int64_t of_lookup = 0;
    while (rest.length) {
        const struct slice line = slice_trim(slice_take_until(&rest, '\n'));
        int64_t cost = 0;
        for (const char *at = line.data; *at && strchr("0123456789,", *at); at++)
            cost = *at == ',' ? cost : cost * 10 + (*at - '0');
        total += cost;
        of_lookup += slice_find(line, ":do_lookup_x") ? cost : 0;
    }
    ck_assert_int_gt(total, 0);
    ck_assert_int_eq(sum_of(profile, "self", NULL), total);
    ck_assert_int_eq(sum_of(profile, "self", "name", "do_lookup_x"), of_lookup);
}
