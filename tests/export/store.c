/* A range as a smaller store. */
#include "tests/support/test.h"

#define store_slice(...) output_of(catscope("export", "--to", "store", "-o", "part", __VA_ARGS__))

#define MEMORY(time, address, bytes)                                                      \
    "{'ph':'i','name':'[memory]','pid':1,'tid':1,'ts':" #time ",'args':{'Addr':" #address \
    ",'Bytes':" #bytes "}},"

static const char *timed_trace(void)
{
    /* clang-format off */
    return write_json("t.json", "["
        MEMORY(1, 1, 1000) MEMORY(2, 2, 5000) MEMORY(9, 2, -5000)
        MEMORY(25, 3, 300) MEMORY(30, 3, -300) MEMORY(35, 4, 20) MEMORY(80, 1, -1000)
        "{'ph':'X','name':'main','pid':1,'tid':1,'ts':0,'dur':100},"
        "{'ph':'X','name':'setup','pid':1,'tid':1,'ts':0,'dur':20},"
        "{'ph':'X','name':'last','pid':1,'tid':1,'ts':10,'dur':10},"
        "{'ph':'X','name':'work','pid':1,'tid':1,'ts':24,'dur':8,'args':{'size':'huge'}},"
        "{'ph':'X','name':'work','pid':1,'tid':1,'ts':34,'dur':20}]");
    /* clang-format on */
}

TEST(scopes_are_cut_at_the_edges)
{
    store_slice(timed_trace(), "--from", "20us", "--to", "40us");
    output_of(catscope("verify", "part"));
    yajl_val summary = report("summary", "part");
    ck_assert(boolean(summary, "cut"));
    ck_assert_int_eq(integer(summary, "duration"), 20000);
    ck_assert_int_eq(integer(summary, "scopes"), 3);
    yajl_val profile = report("profile", "part");
    ck_assert_int_eq(count_of(profile), 2);
    ck_assert_int_eq(integer(row_with(profile, "name", "work"), "inclusive"), 14000);
    ck_assert_int_eq(integer(row_with(profile, "name", "main"), "self"), 6000);
    assert_contains(output_of(catscope("export", "--to", "chrome", "part")), "\"size\":\"huge\"");
}

TEST(blocks_live_at_the_start_count_for_the_peak)
{
    store_slice(timed_trace(), "--from", "20us", "--to", "40us");
    yajl_val summary = report("summary", "part");
    ck_assert_int_eq(integer(summary, "peak_bytes"), 1300);
    ck_assert_int_eq(integer(summary, "peak_time"), 5000);
    ck_assert_int_eq(integer(summary, "allocations"), 3);
    yajl_val at_peak = report("buffers", "part", "--at", "peak");
    ck_assert_int_eq(integer(row_with(at_peak, "name", "setup"), "live_bytes"), 1000);
    ck_assert_int_eq(integer(row_with(at_peak, "name", "work"), "live_bytes"), 300);
    yajl_val at_end = report("buffers", "part", "--at", "end");
    ck_assert_int_eq(integer(row_with(at_end, "name", "setup"), "live_bytes"), 1000);
    ck_assert_int_eq(integer(row_with(at_end, "name", "work"), "live_bytes"), 20);
}

TEST(an_empty_range_is_refused)
{
    const struct run run = catscope("export", "--to", "store", "-o", "part", "--from", "5us",
                                    "--to", "5us", timed_trace());
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, "none of the trace");
}

TEST(the_whole_is_not_cut)
{
    const char *trace = project_file("tests/data/hpccg.cats");
    store_slice(trace);
    static const char *const views[] = {"summary", "profile", "buffers", "dataflow", "access"};
    for (size_t at = 0; at < COUNT_OF(views); at++)
        ck_assert_msg(strcmp(output_of(catscope("report", views[at], "--json", "part")),
                             output_of(catscope("report", views[at], "--json", trace))) == 0,
                      "%s differs", views[at]);
}

TEST(samples_are_counted_again)
{
    const char *trace = write_file("perf.txt", "app 7 1.000001: 100 cycles:\n\t 1 a (/app)\n\n"
                                               "app 7 1.000002: 250 cycles:\n\t 1 b (/app)\n\n"
                                               "app 7 1.000003: 9 cycles:\n\t 1 a (/app)\n\n");
    store_slice(trace, "--from", "1us");
    ck_assert_int_eq(integer(report("summary", "part"), "samples"), 2);
    ck_assert_int_eq(integer(row_with(report("profile", "part"), "name", "a"), "self"), 9);
}

TEST(snapshots_are_not_cut)
{
    const struct run run = catscope("export", "--to", "store", "-o", "part", "--from", "50%",
                                    corpus("massif/stencil.massif"));
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, "only whole");
}

#ifdef __x86_64__
TEST(two_halves_of_a_log_share_out_its_traffic)
{
    output_of(catscope("import", "-o", "whole", STENCIL_LOG));
    store_slice("whole", "--to", "70%");
    yajl_val first = report("buffers", "part");
    store_slice("whole", "--from", "70%", "--force");
    yajl_val second = report("buffers", "part");
    /* In each of four steps, laplace and scale both write 30 x 30 doubles. */
    const int64_t early = integer(row_with(first, "name", "tmp"), "written_bytes");
    const int64_t late = integer(row_with(second, "name", "tmp"), "written_bytes");
    ck_assert(early > 0 && late > 0);
    ck_assert_int_eq(early + late, 4 * 2 * 30 * 30 * 8);
    ck_assert_int_eq(integer(row_with(second, "name", "init"), "read_bytes"), 0);
    ck_assert_int_eq(integer(report("summary", "part"), "peak_bytes"), 5 * 8192 + 4096 + 32);
    ck_assert(boolean(
        row_with(report("dataflow", "part"), "from_function", "add_into", "to_function", "laplace"),
        "carried"));
    assert_contains(screen("2", "part"), "laplace");
}
#endif
