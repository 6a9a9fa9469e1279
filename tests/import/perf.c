/* The text of `perf script`. The layouts are those of perf 6.1. */
#include "tests/support/test.h"

#define CHAIN                                   \
    "\t            1358 leaf+0x68 (/srv/app)\n" \
    "\t            1458 main+0x48 (/srv/app)\n\n"
#define SAMPLE "app 7/7 1.000000:        100 cycles: \n" CHAIN
#define FLAT "     55dbc7843358 leaf+0x68 (/srv/app)\n"

static int64_t figure(yajl_val profile, const char *name, const char *key)
{
    return integer(row_with(profile, "name", name), key);
}

/* Each is one sample in `leaf`. */
static const struct {
    const char *text;
    const char *clock;
    const char *event;
    int64_t weight;
} layouts[] = {
    {"io 2 [x] 7/8 [003] 1.000000:        100 cycles:u: \n" CHAIN, "ns", "cycles:u", 100},
    {"42 8 1.000000001: cpu/ev=0x3c,u=1/P: \n" CHAIN, "ns", "cpu/ev=0x3c,u=1/P", 1},
    {":-1 -1/-1 [-01] 1.000000:        100 cycles: \n" CHAIN, "ns", "cycles", 100},
    {"pool worker 1 23398 cycles: \n" CHAIN, "events", "cycles", 1},
    {"pool worker 1 23398        100 cycles: \n" CHAIN, "events", "cycles", 100},
    {"kworker/u16: 23398 cycles: \n" CHAIN, "events", "cycles", 1},
    {"       100 cycles: \n" CHAIN, "events", "cycles", 100},
    {"app 10346 \n" CHAIN, "events", "samples", 1},
    {"\n" CHAIN, "events", "samples", 1},
    {"app 7 [001] 1.000000: sched:wake: comm=app pid=7\n\n" CHAIN, "ns", "sched:wake", 1},
    {"             app     7 U  1.000000:        100 cycles: " FLAT, "ns", "cycles", 100},
    {"             app     7    1.000000:        100 " FLAT, "ns", "samples", 100},
    {"              dd 10350        100 cycles: " FLAT, "events", "cycles", 100},
    {"             app 10350 " FLAT, "events", "samples", 1},
    {" 1.000000: " FLAT "  app.c:14\n", "ns", "samples", 1},
    {"app 7 1.000000: cycles:      55dbc7843358 leaf (/srv/app) insn: 48 89\n", "ns", "cycles", 1},
    /* Threads whose names look like other fields. */
    {"step 1.5: 7 1.000000:        100 cycles: \n" CHAIN, "ns", "cycles", 100},
    {"# 1 7 1.000000:        100 cycles: \n" CHAIN, "ns", "cycles", 100},
    {"#1 7 1.000000:        100 cycles: \n" CHAIN, "ns", "cycles", 100},
    {"pool: io 7 cycles: \n" CHAIN, "events", "cycles", 1},
    {"a 1 b: c 7 cycles: \n" CHAIN, "events", "cycles", 1},
    /* Without indents. */
    {"app 7 cycles:\n1358 leaf (/srv/app)\n1458 main (/srv/app)\n\n", "events", "cycles", 1},
    {"dd 7 1.000000: 100 cycles:\n1358 leaf+0x68\napp.c:3\n1458 main\n??:0\n\n", "ns", "cycles",
     100},
    {"dd 7 1.000000: 100 cycles: 55dbc7843358 leaf+0x68 (/srv/app)\n", "ns", "cycles", 100},
};

TABLE_TEST(any_field_can_be_left_out, layouts)
{
    const char *trace = write_file("trace", layouts[row].text);
    yajl_val summary = report("summary", trace);
    ck_assert_str_eq(string(summary, "format"), "perf");
    ck_assert_str_eq(string(summary, "clock"), layouts[row].clock);
    ck_assert_int_eq(integer(summary, "samples"), 1);
    ck_assert_int_eq(repairs(summary, "unreadable_lines"), 0);
    ck_assert(is_null(summary, "accesses"));
    yajl_val profile = report("profile", trace, "--event", layouts[row].event);
    ck_assert_int_eq(figure(profile, "leaf", "self"), layouts[row].weight);
}

TEST(events_stay_apart_and_threads_survive_a_new_name)
{
    const char *trace =
        write_file("trace", SAMPLE "new name 7/7 1.000002:         30 cycles: \n" CHAIN
                                   "new name 7/7 1.000005:          9 faults: \n" CHAIN);
    yajl_val summary = report("summary", trace);
    ck_assert_int_eq(integer(summary, "tracks"), 1);
    ck_assert_int_eq(integer(summary, "duration"), 5000);
    ck_assert_int_eq(figure(report("profile", trace), "main", "inclusive"), 130);
    ck_assert_int_eq(figure(report("profile", trace, "--event", "faults"), "main", "inclusive"), 9);
}

TEST(both_kinds_of_core_count_one_event)
{
    const char *trace = write_file("trace", "app 7 1.000000:    4000 cpu_core/cycles/P: \n" CHAIN
                                            "app 7 2.000000:    5000 cpu_atom/cycles/P: \n" CHAIN);
    ck_assert_int_eq(figure(report("profile", trace, "--event", "cycles:P"), "leaf", "self"), 9000);
}

TEST(code_without_symbols_is_named_after_its_module)
{
    yajl_val profile = report(
        "profile", write_file("trace", "app 7 1.000000: cycles: \n"
                                       "\t    7f0000001000 [unknown] (/usr/lib/libblas.so.3)\n"
                                       "\t    7f0000002000 [unknown] (/usr/lib/libmpi.so.40)\n\n"));
    ck_assert_int_eq(figure(profile, "[libblas.so.3]", "self"), 1);
    ck_assert_int_eq(figure(profile, "[libmpi.so.40]", "self"), 0);
}

TEST(source_lines_and_inlining_do_not_split_a_function)
{
    yajl_val profile =
        report("profile", write_file("trace", "app 7 1.000000: cycles: \n"
                                              "\t            1358 poly+0x68\n"
                                              "  app.c:10 (inlined)\n"
                                              "\t            1358 main+0x68 (/srv/app)\n"
                                              "  app.c:14\n\n"
                                              "app 7 2.000000: cycles: \n"
                                              "\t            1100 poly+0x8 (/srv/app)\n"
                                              "  app.c:11\n"
                                              "\t            1368 main+0x78 (/srv/app)\n"
                                              "  ??:0\n\n"));
    ck_assert_uint_eq(count_of(profile), 2);
    ck_assert_int_eq(figure(profile, "poly", "samples"), 2);
    ck_assert_str_eq(string(row_with(profile, "name", "poly"), "file"), "app.c");
}

TEST(arrows_join_inlined_methods_only_in_java_maps)
{
    yajl_val profile = report(
        "profile",
        write_file("trace", "java 7 1.000000: cycles: \n"
                            "\t    7f89cc467bf0 La;::outer->Lb;::inner+0x0 (/tmp/perf-7.map)\n"
                            "\t            1000 Ptr::operator->() (/srv/app)\n\n"));
    ck_assert_uint_eq(count_of(profile), 3);
    ck_assert_int_eq(figure(profile, "Lb;::inner", "self"), 1);
    ck_assert_int_eq(figure(profile, "Ptr::operator->()", "inclusive"), 1);
}

TEST(data_sources_tell_loads_from_stores)
{
    const char *trace = write_file(
        "trace", "app 7 1.000000: mem:     7f0000001040     10268100142 |OP LOAD|LVL L1 hit"
                 "              31" FLAT
                 "app 7 2.000000: mem:     7f0000001048         5080144 |OP STORE|LVL L1 hit"
                 "               0" FLAT "app 7 3.000000: cpu-clock:                0" FLAT);
    yajl_val summary = report("summary", trace);
    ck_assert_int_eq(integer(summary, "reads"), 1);
    ck_assert_int_eq(integer(summary, "writes"), 1);
    ck_assert_str_eq(string(member(summary, "evidence"), "accesses"), "sampled");
    ck_assert_int_eq(sum_of(report("access", trace), "count", "function", "leaf"), 2);
}

TEST(an_address_that_starts_the_line_is_no_comm)
{
    const char *trace = write_file("trace", "    7f0000001040 [unknown] (//anon)" FLAT);
    ck_assert_int_eq(sum_of(report("access", trace), "count", "function", "leaf"), 1);
}

#define MAP(range, name) \
    "app 7/7 1.000000: PERF_RECORD_MMAP2 7/7: [" range " @ 0 00:00 0 0]: rw-p " name "\n"
#define FAULT(ids, address) "app " ids " 1.000000: faults:         " address FLAT

TEST(a_page_fault_is_neither_read_nor_write)
{
    const char *trace = write_file("trace", FAULT("7/7", "10001000"));
    yajl_val summary = report("summary", trace);
    ck_assert_int_eq(integer(summary, "accesses"), 1);
    ck_assert(is_null(summary, "reads") && is_null(summary, "writes"));
    ck_assert(is_null(element(report("access", trace), 0), "mode"));
    ck_assert(is_null(element(report("buffers", trace), 0), "writes"));
}

TEST(mappings_follow_reuse_growth_and_fork)
{
    static const char *const lines[] = {
        MAP("0x10000000(0x2000)", "/data/in put"),
        FAULT("7/7", "10001000"),
        MAP("0x10000000(0x4000)", "//anon"),
        FAULT("7/7", "10001000"),
        MAP("0x10000000(0x8000)", "//anon"),
        FAULT("7/7", "10007000"),
        "app 7/7 1.000000: PERF_RECORD_FORK(9:9):(7:7)\n",
        FAULT("9/9", "10007000"),
        "app 9/9 1.000000: PERF_RECORD_COMM exec: app:9/9\n",
        FAULT("9/9", "10007000"),
        "app 7/7 1.000000: PERF_RECORD_LOST lost 12\n",
    };
    const char *text = "";
    for (size_t at = 0; at < COUNT_OF(lines); at++)
        text = formatted("%s%s", text, lines[at]);
    const char *trace = write_file("trace", text);

    yajl_val accesses = report("access", trace);
    ck_assert_int_eq(sum_of(accesses, "count", "buffer", "[in put]"), 1);
    ck_assert_int_eq(sum_of(accesses, "count", "buffer", "[0x10000000]"), 3);
    ck_assert_int_eq(sum_of(accesses, "count", "buffer", "[0x10007000]"), 1);
    ck_assert_int_eq(integer(row_with(report("buffers", trace), "name", "[0x10000000]"), "bytes"),
                     0x8000);
    ck_assert_int_eq(integer(report("summary", trace), "samples"), 5);
    ck_assert_int_eq(repairs(report("summary", trace), "records_lost"), 12);
}

TEST(other_lines_are_counted_and_join_no_sample)
{
    const char *trace =
        write_file("trace", "Warning:\n" SAMPLE "app 7/7 1.0#damaged\n" CHAIN SAMPLE);
    ck_assert_int_eq(repairs(report("summary", trace), "unreadable_lines"), 4);
    ck_assert_int_eq(figure(report("profile", trace), "main", "inclusive"), 200);
}

TEST(a_cut_inside_a_sample_is_never_silent)
{
    const char *text = SAMPLE SAMPLE;
    for (size_t length = strlen(SAMPLE) + 1; length < strlen(text); length++) {
        const struct run run =
            run_program(WORDS(catscope_path(), "report", "profile", "-", "--json"),
                        (struct slice){text, length});
        assert_contains(run.err, "cut short");
        ck_assert_ptr_null(find_row(json_of_run(run), "name", "[unknown]"));
    }
}

TEST(files_without_samples_are_refused)
{
    assert_refused(write_file("header", "# ========\n# captured on: today\n# ========\n"),
                   "header:3: there is no sample");
    assert_refused(write_file("ftrace", "  bash-12 [000] d..2 1.000000: sched_switch: a=b\n"),
                   "no trace in a format");
    assert_refused(write_file("symbols", "0000000000001000 T main\n                 U puts\n"),
                   "no trace in a format");
    assert_refused(write_file("log", "error: it broke\n  at 12 (here)\n"), "no trace in a format");
}
