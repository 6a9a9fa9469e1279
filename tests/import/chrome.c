/* Chrome traces that are small enough to work out on paper. Times are in microseconds. */
#include "tests/support/stores.h"
#include "tests/support/test.h"

#define ON(tid, phase, name, time) \
    "{'pid': 1, 'tid': " #tid ", 'ph': '" phase "', 'name': '" name "', 'ts': " #time
#define BEGIN(name, time) ON(1, "B", name, time) "},"
#define END(name, time) ON(1, "E", name, time) "},"
#define SPAN(name, time, length) ON(1, "X", name, time) ", 'dur': " #length "},"
#define MEMORY(time, address, bytes, level)                                               \
    ON(1, "i", "[memory]", time)                                                          \
    ", 'args': {'Device Type': 1, 'Device Id': 0, 'Addr': " #address ", 'Bytes': " #bytes \
    ", 'Total Allocated': " #level "}},"
#define CALL(name, time, arguments, result) \
    ON(1, "B", name, time)                  \
    ", 'args': {'arguments': '" arguments   \
    "'}}," ON(1, "E", name, time) ", 'args': {'retval': '" result "'}},"

static const char *trace_of(const char *events)
{
    return write_json("trace", formatted("[%s", events));
}

static void assert_times(yajl_val profile, const char *name, int64_t inclusive, int64_t self)
{
    ck_assert_int_eq(integer(row_with(profile, "name", name), "inclusive"), inclusive * 1000);
    ck_assert_int_eq(integer(row_with(profile, "name", name), "self"), self * 1000);
}

/* clang-format off */
TEST(children_may_come_before_their_parents)
{
    yajl_val profile = report("profile", trace_of(SPAN("leaf", 70, 30) SPAN("mid", 40, 60) SPAN("root", 0, 100)));
    assert_times(profile, "root", 100, 40);
    assert_times(profile, "mid", 60, 30);
    assert_times(profile, "leaf", 30, 30);
}

TEST(recursion_counts_once)
{
    yajl_val profile = report("profile", trace_of(SPAN("f", 0, 10) SPAN("g", 1, 8) SPAN("f", 2, 5) SPAN("f", 20, 1)));
    assert_times(profile, "f", 11, 8);
    assert_times(profile, "g", 8, 3);
}

TEST(spans_and_pairs_nest_by_their_lengths)
{
    const char *trace = trace_of(BEGIN("short", 0) END("short", 4) SPAN("long", 0, 10)
                                 BEGIN("crossing", 8) END("crossing", 15));
    yajl_val profile = report("profile", trace);
    assert_times(profile, "long", 10, 6);
    assert_times(profile, "crossing", 7, 7);
    ck_assert_int_eq(repairs(report("summary", trace), "overlapping_scopes"), 1);
}

TEST(an_overlapping_scope_keeps_its_children)
{
    const char *trace = trace_of(SPAN("a", 10, 6) SPAN("b", 15, 10) SPAN("of b", 17, 2) SPAN("c", 30, 1));
    yajl_val profile = report("profile", trace);
    assert_times(profile, "a", 6, 6);
    assert_times(profile, "b", 10, 8);
    ck_assert_int_eq(integer(report("summary", trace), "tracks"), 1);
}

TEST(an_exit_of_another_name_ends_nothing)
{
    const char *trace = trace_of(BEGIN("f", 0) END("linux:schedule", 2) END("", 5) BEGIN("open", 6) SPAN("g", 7, 3));
    yajl_val profile = report("profile", trace);
    assert_times(profile, "f", 5, 5);
    assert_times(profile, "open", 4, 1);
    yajl_val summary = report("summary", trace);
    ck_assert_int_eq(repairs(summary, "exit_without_open_entry"), 1);
    ck_assert_int_eq(repairs(summary, "scopes_open_at_end"), 1);
}

/* 900 bytes are there at the start. 600 of them are freed, which lowers nothing that we saw. */
TEST(the_allocators_level_gives_what_was_held_before)
{
    const char *trace = trace_of(MEMORY(1, 16, 100, 1000) MEMORY(2, 4096, -600, 400) MEMORY(3, 512, 500, 900));
    yajl_val summary = report("summary", trace);
    ck_assert_int_eq(integer(summary, "peak_bytes"), 1000);
    ck_assert_int_eq(integer(summary, "allocations"), 2);
    ck_assert_int_eq(repairs(summary, "free_of_dead_id"), 0);
    ck_assert_int_eq(sum_of(report("buffers", trace, "--at", "peak"), "live_bytes", "kind", "held-before"), 900);
    ck_assert_int_eq(sum_of(report("buffers", trace, "--at", "end"), "live_bytes", "kind", "held-before"), 300);
}

TEST(a_buffer_is_named_after_the_allocators_caller)
{
    row_with(report("buffers", trace_of(MEMORY(2, 16, 100, 100) SPAN("aten::mm", 0, 9) SPAN("aten::empty", 2, 1))),
             "name", "aten::mm", "space", "gpu:0");
}

TEST(uftrace_gives_calloc_and_realloc_too)
{
    const char *trace = trace_of(CALL("calloc", 1, "(10, 8)", "0x100") CALL("realloc", 2, "(0x100, 200)", "0x900")
                                 CALL("malloc", 3, "(50)", "0") CALL("free", 4, "(0x900)", ""));
    yajl_val summary = report("summary", trace);
    ck_assert_int_eq(integer(summary, "peak_bytes"), 200);
    ck_assert_int_eq(integer(summary, "allocations"), 2);
    ck_assert_uint_eq(count_of(report("buffers", trace, "--at", "end")), 0);
}

TEST(flows_pair_by_category_and_id)
{
    yajl_val summary = report("summary", trace_of(
        ON(2, "f", "x", 9) ", 'cat': 'a', 'id': 1}," ON(1, "s", "x", 1) ", 'cat': 'a', 'id': 1},"
        ON(3, "t", "x", 5) ", 'cat': 'a', 'id': 1}," ON(1, "s", "x", 1) ", 'cat': 'b', 'id': 1},"
        ON(1, "P", "sample", 1) "}, {}, {'ph': 'X', 'name': 'timeless'},"));
    ck_assert_int_eq(integer(summary, "flows"), 2);
    ck_assert_int_eq(repairs(summary, "flow_without_other_end"), 1);
    ck_assert_int_eq(repairs(summary, "unsupported_phase"), 1);
    ck_assert_int_eq(repairs(summary, "event_without_time"), 1);
}

TEST(one_flow_may_arrive_at_several_scopes)
{
    yajl_val summary = report("summary", trace_of(
        ON(1, "X", "post", 1) ", 'dur': 1, 'bind_id': 7, 'flow_out': true},"
        ON(2, "X", "run", 3) ", 'dur': 1, 'bind_id': 7, 'flow_in': true},"
        ON(3, "X", "run", 5) ", 'dur': 1, 'bind_id': 7, 'flow_in': true},"));
    ck_assert_int_eq(integer(summary, "flows"), 2);
    ck_assert_int_eq(repairs(summary, "flow_without_other_end"), 0);
}

TEST(only_clangs_own_totals_rank_last)
{
    yajl_val profile = report("profile", trace_of(
        ON(2, "X", "Total Frontend", 0) ", 'dur': 90, 'args': {'count': 1, 'avg ms': 0}},"
        SPAN("Total recall", 0, 50) SPAN("small", 60, 1)));
    ck_assert_str_eq(string(element(profile, 0), "name"), "Total recall");
    ck_assert_str_eq(string(element(profile, 2), "name"), "Total Frontend");
}

#define KERNEL(name, time, length) ON(7, "X", name, time) ", 'cat': 'kernel', 'dur': " #length "},"

static const struct {
    const char *events;
    int64_t duration;
    const char *repair; /* or NULL */
} timings[] = {
    {KERNEL("k", 5100200300010, 90) KERNEL("lost", 0, 0) SPAN("f", 5100200300000, 6), 100, "placeholder_times"},
    {KERNEL("k", 5100200300010, 90) KERNEL("no start", 0, 5100200300005), 90, "placeholder_times"},
    {SPAN("timer", 0, 200) SPAN("f", 1700000000000000, 90), 200, "placeholder_times"},
    {KERNEL("k", 10, 90) KERNEL("lost", 18446744073709551.615, 0), 90, "event_without_time"},
    {KERNEL("k", 10, 90) KERNEL("wrapped", 105, 18446744073709550), 95, "span_without_duration"},
    {KERNEL("a", 10, 9000000) KERNEL("b", 20, 5) KERNEL("c", 30, 10), 30, "kernel_overruns"},
    {KERNEL("c", 30, 10) KERNEL("b", 20, 5) KERNEL("a", 10, 9000000), 30, "kernel_overruns"},
    /* These are possible. */
    {SPAN("start", 0, 1) SPAN("two hours on", 7200000000, 1), 7200000001, NULL},
    {KERNEL("a", 10, 50) KERNEL("rounded to nothing", 10, 0) KERNEL("rounded down", 59, 1), 50, NULL},
    {"{}," ON(1, "X", "cudaMalloc", 1) ", 'cat': 'cuda_runtime', 'dur': 2},"
     ON(1, "f", "ac2g", 1) ", 'cat': 'ac2g', 'id': 1, 'bp': 'e'},", 2, NULL},
    {"," SPAN("after a first comma", 1, 2), 2, NULL},
};

TABLE_TEST(only_impossible_times_are_repaired, timings)
{
    yajl_val summary = report("summary", trace_of(timings[row].events));
    ck_assert_int_eq(integer(summary, "duration"), timings[row].duration * 1000);
    ck_assert_uint_eq(member(summary, "repairs")->u.object.len, timings[row].repair != NULL);
    if (timings[row].repair)
        ck_assert_int_eq(repairs(summary, timings[row].repair), 1);
}

TEST(an_overrunning_kernel_ends_where_the_next_starts)
{
    yajl_val profile = report("profile", trace_of(KERNEL("a", 10, 9000) KERNEL("b", 20, 5) KERNEL("c", 30, 10)));
    assert_times(profile, "a", 10, 10);
    assert_times(profile, "c", 10, 10);
}

/* An event as PyTorch lays it out, between two sound ones. */
static const char *torch_trace(const char *name, const char *arguments, int padding)
{
    return write_json("trace", formatted(
        "{'padding': '%0*d', 'traceEvents': [\n" SPAN("before", 1, 1) "\n  {\n"
        "    'ph': 'X', 'cat': 'python_function', 'name': '%s', 'pid': 1, 'tid': 1,\n"
        "    'ts': 10, 'dur': 30,\n    'args': {\n      %s\n    }\n  },\n"
        ON(1, "X", "after", 50) ", 'dur': 1}\n]}", padding, 0, name, arguments));
}
/* clang-format on */

static const char *const unescaped_names[] = {
    "lib = Registry(\"demo\", \"IMPL\")\n(1): <module>",
    "{\"device\": \"cpu\", \"name\": \"x\", \"shape\": {\"n\": [\"a\"]}}(12): run",
    "\"\"\"A docstring.\n(1): <module>",
    "torch\\nn\\functional.py(12): relu",
    "C:\\Users\\",
};

TABLE_TEST(a_name_is_read_as_pytorch_wrote_it, unescaped_names)
{
    /* The padding puts the event across the end of the first 256 KiB that are read. */
    const char *trace = torch_trace(unescaped_names[row], "'Python id': 1", (256 << 10) - 200);
    assert_times(report("profile", trace), unescaped_names[row], 30, 30);
    yajl_val summary = report("summary", trace);
    ck_assert_int_eq(integer(summary, "scopes"), 3);
    ck_assert_int_eq(repairs(summary, "unescaped_strings"), 1);
}

TEST(a_path_keeps_its_backslashes_in_an_event_of_a_known_shape)
{
    const char *event = "{'ph': 'X', 'cat': '%s', 'name': 'a\\nb', 'tid': 1, 'ts': %d, 'dur': %d},";
    const char *trace = write_json("trace", formatted("[%s%s%s", formatted(event, "op", 1, 1),
                                                      formatted(event, "op", 2, 1),
                                                      formatted(event, "python_function", 3, 5)));
    assert_times(report("profile", trace), "a\\nb", 5, 5);
}

static const char *const broken_arguments[] = {"'Process Group Description': , 'rank': 0",
                                               "'kwargs': '{'a': {'b': 1}, 'c': 'd'}'"};

TABLE_TEST(broken_arguments_do_not_cost_their_event, broken_arguments)
{
    const char *trace = torch_trace("f", broken_arguments[row], 1);
    assert_times(report("profile", trace), "f", 30, 30);
    yajl_val summary = report("summary", trace);
    ck_assert_int_eq(integer(summary, "scopes"), 3);
    ck_assert_int_eq(repairs(summary, "unreadable_arguments"), 1);
}

TEST(samples_find_their_frames_further_down)
{
    const char *trace = write_json(
        "trace", "{'traceEvents': [{'ph': 'P', 'pid': 1, 'ts': 0, 'sf': 2}], 'samples': ["
                 "{'pid': 1, 'ts': '5', 'weight': '4', 'sf': 2}, {'pid': 1, 'ts': 9, 'sf': 1},"
                 "{'pid': 1, 'ts': 9, 'sf': 8}], 'stackFrames': {"
                 "'2': {'name': 'work', 'parent': 1}, '1': {'name': 'root'}}}");
    yajl_val profile = report("profile", trace);
    row_with(profile, "name", "work", "self", "5", "samples", "2");
    row_with(profile, "name", "root", "inclusive", "6");
    ck_assert_int_eq(repairs(report("summary", trace), "sample_without_stack"), 1);
}

TEST(each_tracer_has_its_own_base_time)
{
    const char *viztracer = write_json(
        "viztracer",
        "{'traceEvents': [" SPAN("host", 0, 500) "], 'viztracer_metadata': "
                                                 "{'baseTimeNanoseconds': 1760000000000000000}}");
    const char *proton = write_json(
        "proton",
        "{'traceEvents': [" KERNEL("k", 0, 500) "], "
                                                "'baseTimeNanoseconds': 1760000000002000000}");
    ck_assert_int_eq(integer(report("summary", viztracer, proton), "duration"), 2500000);
}

TEST(the_events_may_follow_other_members_of_any_size)
{
    const char *trace = write_json(
        "trace", formatted("{'padding': '%0200000d', 'traceEvents': [" SPAN("f", -5, 2) "{}]}", 0));
    assert_times(report("profile", trace), "f", 2, 2);
}

static const char *const off_the_stack[] = {"'ph': 'C', 'args': {'watts': 3}",
                                            "'ph': 'b', 'id': 1"};

TABLE_TEST(a_process_without_threads_has_its_name_and_rank, off_the_stack)
{
    const char *trace = write_json(
        "trace",
        formatted("{'distributedInfo': {'rank': 5}, 'traceEvents': ["
                  "{'ph': 'M', 'pid': 9, 'name': 'process_name', 'args': {'name': 'meter'}},"
                  "{'pid': 9, 'ts': 1, 'name': 'power', %s}]}",
                  off_the_stack[row]));
    const struct model *model = store_model(imported(trace));
    ck_assert_str_eq(model_string(model, model_process(model, 1)->name), "meter");
    ck_assert_uint_eq(model_process(model, 1)->rank, 5);
}

static const struct {
    const char *text;
    const char *message;
} refused[] = {
    {"[]", "holds no events"},
    {"{'name': 'package', 'version': 1}", "no trace"},
    {"{'traceEvents': [7]}", "trace:1:18: expected an object"},
    {"[\n\n{'ph': 'X', 'ts': 'soon'}]", "trace:3:25: \"ts\" must be a number of microseconds"},
    {"[{'ph': 'X', 'ts': 1e300}]", "\"ts\" must be"},
    {"[{'ph': 'X', 'ts': 1, 'dur': 1} {'ph': 'X'}]", "trace:1:33: expected ',' or ']'"},
    {"[{'name': 'lost its end, 'ts': 1},\n{'name': 'b', 'ph': 'X', 'ts': 2}]",
     "trace:1:27: expected"},
    {"[{'ph': 'X', 'ts': 1, 'args': {'a': 1@@@\n{'ph': 'X', 'args': {}}]", "trace:1:38: expected"},
    {"{'traceEvents': [{'ph': 'X', 'ts", "cut short before its first event"},
};

TABLE_TEST(bad_input_is_refused, refused)
{
    assert_refused(write_json("trace", refused[row].text), refused[row].message);
}
