/* Chrome JSON export, read by yajl and by our own importer. */
#include "tests/support/test.h"

static const char *small_trace(void)
{
    return write_json(
        "small.json",
        "[{'ph':'M','name':'thread_name','pid':1,'tid':1,'args':{'name':'wor\\'ker'}},"
        "{'ph':'X','name':'outer','pid':1,'tid':1,'ts':100,'dur':50,'args':{'k':'a\\nb','n':2}},"
        "{'ph':'X','name':'twin','pid':1,'tid':1,'ts':100,'dur':50},"
        "{'ph':'X','name':'<\\'\\\\\\u001b>','pid':1,'tid':1,'ts':110.001,'dur':0.002},"
        "{'ph':'X','name':'gemm','cat':'kernel','pid':0,'tid':7,'ts':130,'dur':10},"
        "{'ph':'s','cat':'ac2g','id':5,'pid':1,'tid':1,'ts':120},"
        "{'ph':'f','cat':'ac2g','id':5,'pid':0,'tid':7,'ts':130,'bp':'e'},"
        "{'ph':'i','name':'mark','pid':1,'tid':1,'ts':105},"
        "{'ph':'C','name':'load','pid':1,'ts':101,'args':{'load':0.1}},"
        "{'ph':'b','name':'wait','cat':'io','id':1,'pid':1,'tid':1,'ts':102},"
        "{'ph':'e','name':'wait','cat':'io','id':1,'pid':1,'tid':1,'ts':148},"
        "{'ph':'i','name':'[memory]','pid':1,'tid':1,'ts':103,'args':{'Bytes':64,'Addr':8}},"
        "{'ph':'i','name':'[memory]','pid':1,'tid':1,'ts':140,'args':{'Bytes':-64,'Addr':8}}]");
}

TEST(every_kind_of_event_is_written)
{
    yajl_val events =
        member(json_of_run(catscope("export", "--to", "chrome", small_trace())), "traceEvents");
    yajl_val tiny = row_with(events, "name", "<\"\\\x1b>");
    ck_assert_double_eq(real(tiny, "ts"), 10.001);
    ck_assert_double_eq(real(tiny, "dur"), 0.002);
    yajl_val arguments = member(row_with(events, "name", "outer"), "args");
    ck_assert_str_eq(string(arguments, "k"), "a\nb");
    ck_assert_int_eq(integer(arguments, "n"), 2);
    ck_assert_str_eq(string(row_with(events, "name", "gemm"), "cat"), "kernel");
    ck_assert_double_eq(real(row_with(events, "ph", "s"), "ts"), 20);
    ck_assert_double_eq(real(row_with(events, "ph", "f"), "ts"), 30);
    ck_assert_double_eq(real(row_with(events, "ph", "e", "cat", "io"), "ts"), 48);
    ck_assert_double_eq(real(member(row_with(events, "name", "load"), "args"), "load"), 0.1);
    yajl_val emptied = row_with(events, "name", "heap bytes", "ts", "40.000");
    ck_assert_int_eq(integer(member(emptied, "args"), "live"), 0);
}

TEST(scopes_of_one_extent_keep_their_nesting)
{
    output_of(catscope("export", "--to", "chrome", "-o", "out.json", small_trace()));
    yajl_val profile = report("profile", "out.json");
    ck_assert_int_eq(integer(row_with(profile, "name", "outer"), "self"), 0);
    ck_assert_int_eq(integer(row_with(profile, "name", "twin"), "self"), 49998);
    yajl_val summary = report("summary", "out.json");
    ck_assert_int_eq(integer(summary, "peak_bytes"), 64);
    ck_assert_int_eq(integer(summary, "flows"), 1);
    ck_assert_int_eq(integer(summary, "markers"), 1);
}

TEST(a_range_clips_scopes_and_drops_half_arrows)
{
    yajl_val events = member(json_of_run(catscope("export", "--to", "35us", "--to", "chrome",
                                                  "--from", "25us", small_trace())),
                             "traceEvents");
    ck_assert_double_eq(real(row_with(events, "name", "outer"), "ts"), 25);
    ck_assert_double_eq(real(row_with(events, "name", "outer"), "dur"), 10);
    ck_assert_double_eq(real(row_with(events, "name", "gemm"), "dur"), 5);
    ck_assert_double_eq(real(row_with(events, "name", "[memory]"), "ts"), 25);
    ck_assert(!find_row(events, "name", "mark") && !find_row(events, "ph", "f"));
}

TEST(tracks_can_be_chosen)
{
    const char *text =
        output_of(catscope("export", "--to", "chrome", "--track", "gpu:0", small_trace()));
    assert_contains(text, "gemm");
    assert_lacks(text, "outer");
}

TEST(a_source_without_a_clock_is_refused)
{
    const struct run run = catscope("export", "--to", "chrome", write_file("f", "a;b 3\na 1\n"));
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, "no clock");
}

static const char *const traces[] = {
    "chrome/kineto-memory-addr.json.gz", "chrome/kineto-rocm-mi250.json.gz",
    "chrome/clang16-time-trace.json",    "chrome/uftrace-workers-malloc.json",
    "quirks/x-identical.json",           "quirks/x-overlap.json",
    "quirks/control-char.json",
};

TABLE_TEST(real_traces_round_trip, traces)
{
    const char *trace = corpus(traces[row]);
    output_of(catscope("export", "--to", "chrome", "-o", "out.json", trace));
    yajl_val expected =
        member(parse_json(read_file(corpus("expected-timed.json")).data), traces[row]);
    yajl_val before = report("summary", trace);
    yajl_val after = report("summary", "out.json");
    ck_assert_int_eq(integer(after, "scopes"), integer(expected, "completed_scopes"));
    ck_assert_int_eq(integer(after, "markers"), integer(before, "markers"));
    if (!is_null(before, "peak_bytes"))
        ck_assert_int_eq(integer(after, "peak_bytes"), integer(before, "peak_bytes"));

    yajl_val profile = report("profile", trace, "--top", "40");
    yajl_val again = report("profile", "out.json");
    for (size_t at = 0; at < count_of(profile); at++) {
        yajl_val site = element(profile, at);
        yajl_val twin = row_with(again, "name", string(site, "name"), "kind", string(site, "kind"));
        ck_assert_int_eq(integer(twin, "calls"), integer(site, "calls"));
        ck_assert_int_eq(integer(twin, "inclusive"), integer(site, "inclusive"));
        ck_assert_int_eq(integer(twin, "self"), integer(site, "self"));
    }
}
