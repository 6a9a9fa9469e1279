/* C.A.T.S. traces that are small enough to work out on paper. */
#include "tests/support/test.h"

#define AT(function, line) \
    "{'funcname': '" function "', 'filename': 'p.c', 'line': " #line ", 'col': 1, "
#define ENTER(function, line, kind, id) \
    AT(function, line) "'type': 'scope_entry', 'scope_type': '" kind "', 'id': " #id "},"
#define EXIT(id) AT("f", 0) "'type': 'scope_exit', 'id': " #id "},"
#define ALLOCATE(name, id, size) \
    AT("malloc", 1)              \
    "'type': 'allocation', 'buffer_name': '" name "', 'buffer_id': " #id ", 'size': " #size "},"
#define FREE(id) AT("free", 1) "'type': 'deallocation', 'buffer_id': " #id "},"
#define ACCESS(mode, id) \
    AT("main", 9) "'type': 'access', 'mode': '" mode "', 'buffer_id': " #id "},"

static const char *trace_of(const char *events)
{
    return write_json("trace", formatted("{'events': [%.*s]}", (int)strlen(events) - 1, events));
}

/* clang-format off */
TEST(ids_that_differ_only_past_53_bits_stay_apart)
{
    const char *trace = trace_of(
        ENTER("outer", 1, "func", 18446744073709551615) ALLOCATE("a", 1, 8)
        ENTER("inner", 2, "func", 18446744073709551614) ACCESS("w", 1)
        EXIT(18446744073709551613) ACCESS("r", 1) EXIT(18446744073709551614)
        ACCESS("r", 1) EXIT(18446744073709551615));
    yajl_val profile = report("profile", trace);
    ck_assert_int_eq(integer(row_with(profile, "name", "outer"), "inclusive"), 3);
    ck_assert_int_eq(integer(row_with(profile, "name", "inner"), "inclusive"), 2);
    ck_assert_int_eq(repairs(report("summary", trace), "exit_without_open_entry"), 1);
}

/* The runtime writes the outer exit first. The inner one must not end an earlier recursion. */
TEST(a_late_inner_exit_ends_nothing_else)
{
    const char *trace = trace_of(
        ALLOCATE("a", 1, 8) ENTER("f", 1, "func", 1) ENTER("f", 2, "loop", 2)
        ENTER("g", 5, "func", 3) ENTER("f", 2, "loop", 2) ACCESS("w", 1) EXIT(3) EXIT(2)
        ACCESS("r", 1) ACCESS("r", 1) EXIT(2) EXIT(1));
    ck_assert_int_eq(integer(row_with(report("profile", trace), "kind", "loop"), "inclusive"), 3);
    yajl_val summary = report("summary", trace);
    ck_assert_int_eq(repairs(summary, "exit_not_innermost"), 1);
    ck_assert_int_eq(repairs(summary, "exit_without_open_entry"), 0);
}

TEST(missed_and_stray_frees_are_repairs)
{
    yajl_val summary = report("summary", trace_of(
        ALLOCATE("a", 1, 100) ALLOCATE("b", 1, 30) ALLOCATE("c", 2, 50) FREE(7) ACCESS("r", 7)));
    ck_assert_int_eq(integer(summary, "peak_bytes"), 100);
    ck_assert_int_eq(integer(summary, "accesses"), 1);
    ck_assert_int_eq(repairs(summary, "alloc_on_live_id"), 1);
    ck_assert_int_eq(repairs(summary, "free_of_dead_id"), 1);
    ck_assert_int_eq(repairs(summary, "access_to_dead_id"), 1);
}

/* The body appears once, so only its order shows that the next iteration reads `a` from `update`. */
TEST(a_loop_that_is_recorded_once_still_carries)
{
    yajl_val edges = report("dataflow", trace_of(
        ENTER("main", 1, "func", 1) ALLOCATE("a", 1, 8) ACCESS("w", 1) ENTER("main", 2, "loop", 2)
        ALLOCATE("t", 2, 8)
        ENTER("use", 3, "func", 3) ACCESS("r", 1) ACCESS("r", 2) EXIT(3)
        ENTER("update", 4, "func", 4) ACCESS("w", 1) ACCESS("w", 2) EXIT(4)
        FREE(2) EXIT(2) EXIT(1)));
    ck_assert_uint_eq(count_of(edges), 2);
    row_with(edges, "from", "main", "to", "use", "buffer", "a", "carried", "false", "bytes", "null");
    row_with(edges, "from", "update", "to", "use", "buffer", "a", "carried", "true", "approximate", "true");
}

TEST(mangled_and_cut_names_become_readable)
{
    yajl_val profile = report("profile", trace_of(
        ENTER("_Z4gemmPKfS0_Pfi", 1, "func", 1) EXIT(1)
        ENTER("_ZNSt6vectorIP12YAML_ElementSaIS1_EE17_M_realloc_insertIJRKS1_E", 1, "func", 2) EXIT(2)
        ENTER("$UNKNOWN$", 1, "func", 3) EXIT(3)));
    row_with(profile, "name", "gemm(float const*, float const*, float*, int)");
    assert_contains(string(element(profile, 1), "name"), "_M_realloc_insert");
    assert_contains(string(element(profile, 1), "name"), "...");
    row_with(profile, "name", "(unknown)");
}
/* clang-format on */

TEST(a_type_may_be_any_text_but_must_be_there)
{
    const char *events = "{'events': [{'type': 'scope_entry', 'id': 1}, {'type': %s}]}";
    yajl_val summary = report("summary", write_json("text", formatted(events, "'null'")));
    ck_assert_int_eq(repairs(summary, "unknown_event_type"), 1);
    assert_refused(write_json("literal", formatted(events, "null")), "has no \"type\"");
}

TEST(the_oldest_tracer_writes_the_kind_as_a_byte)
{
    static const char text[] =
        "{\"events\": [{\"funcname\": \"f\", \"type\": \"scope_entry\", \"scope_type\": \0, "
        "\"id\": 1},\n"
        "{\"funcname\": \"f\", \"type\": \"scope_entry\", \"scope_type\": \1, \"id\": 2}]}";
    yajl_val profile =
        report("profile", write_bytes("trace", (struct slice){text, sizeof text - 1}));
    row_with(profile, "kind", "function", "name", "f");
    row_with(profile, "kind", "loop", "function", "f");
}

TEST(strings_for_numbers_and_debug_members_are_accepted)
{
    yajl_val summary = report(
        "summary",
        trace_of(
            "{'call_id': 5, 'type': 'allocation', 'buffer_name': 'a', 'buffer_id': '0x10', 'size': "
            "'64'},"
            "{'type': 'access', 'mode': 'r', 'buffer_id': '0x10', 'offset': '3', 'bytes': 8},"));
    ck_assert_int_eq(integer(summary, "peak_bytes"), 64);
    ck_assert_int_eq(repairs(summary, "access_to_dead_id"), 0);
}

TEST(a_trace_without_allocations_has_no_peak)
{
    ck_assert(is_null(report("summary", trace_of(ENTER("f", 1, "func", 1) EXIT(1))), "peak_bytes"));
}

/* A is used from 0 to 5, tmp from 1 to 2, C from 3 to 4 and B at 6. As an output, C lasts. */
TEST(static_traces_have_subsets_and_a_lowest_peak)
{
    const char *trace = project_file("tests/data/constructed_legacy.trace.json");
    ck_assert_int_eq(integer(report("summary", trace), "min_peak_bytes"), 8000 + 4000);
    const char *map = write_json(
        "map", "{'in': [{'type': 'regex', 'expr': '^(?:b|\\\\d)$'}], 'out': [], 'inout': ['c']}");
    ck_assert_int_eq(integer(report("summary", trace, "--io-map", map), "min_peak_bytes"),
                     8000 + 8000 + 4000 + 800);

    yajl_val access = report("access", trace);
    row_with(access, "buffer", "tmp", "subset", "0:N - 1", "class", "linear", "scope", "Loop i");
    row_with(access, "buffer", "tmp", "subset", "3", "class", "constant");
    row_with(access, "buffer", "C", "mode", "write", "conditional", "true", "scope",
             "Conditional c");
    row_with(report("buffers", trace), "name", "idle", "conditional", "true");
}

#define RANGE(start, end, step) \
    "{'ranges': [{'start': " #start ", 'end': " #end ", 'step': " #step ", 'tile': 1}]}"
#define TOUCH(mode, subset)                                                        \
    "{'type': 'DataAccessEvent', 'alloc_name': '3___state->__0_A', 'mode': '" mode \
    "', 'subset': " subset "}"
#define SCOPE(label, start, end) \
    "{'label': '" label "', 'start_time': " #start ", 'end_time': " #end ", 'children': []}"

/* clang-format off */
TEST(static_dataflow_goes_by_range)
{
    const char *trace = write_json("trace",
        "{'scopes': [{'children': [" SCOPE("low", 0, 1) "," SCOPE("high", 1, 2) "," SCOPE("sum", 2, 3) "],"
        "  'label': 'all', 'start_time': 0, 'end_time': 4}],"
        " 'events': [{'type': 'AllocationEvent', 'data': [['3___state->__0_A', 800]]},"
        TOUCH("write", RANGE(0, 49, 1)) "," TOUCH("write", RANGE(50, 99, 1)) "," TOUCH("read", RANGE(10, 20, 1)) ","
        TOUCH("write", "{'subsetList': [" RANGE(0, 8, 2) "," RANGE(20, 28, 4) "]}") "]}");
    yajl_val edges = report("dataflow", trace);
    ck_assert_uint_eq(count_of(edges), 1);
    row_with(edges, "buffer", "A", "from", "low", "to", "sum", "approximate", "false");
    row_with(report("access", trace), "subset", "0:8:2 | 20:28:4", "class", "strided");
}
/* clang-format on */

static const struct {
    const char *text;
    const char *message;
} refused[] = {
    {"{'events': []}", "holds no events"},
    {"{'events': [{'type': 'allocation', 'buffer_id': 1}]}",
     "trace:1:51: this allocation event has no \"size\""},
    {"{'events': [\n{'type': 'allocation', 'buffer_id': 1, 'size': -4}]}",
     "trace:2:50: \"size\" must be a whole number"},
    {"{'events': [{'type': 'scope_exit'}]}", "has no \"id\""},
    {"{'events': [{'name': 'x'}]}", "has no \"type\""},
    {"{'events': 3}", "expected an array"},
    {"{'in': [], 'out': [], 'inout': []}", "--io-map"},
    {"{'all_cfg_stats': []}", "are no traces"},
};

TABLE_TEST(bad_input_is_refused, refused)
{
    assert_refused(write_json("trace", refused[row].text), refused[row].message);
}

TEST(a_bad_map_is_refused)
{
    const struct run run =
        catscope("report", "summary", project_file("tests/data/gemm.cats"), "--io-map",
                 write_json("map", "{'in': [{'type': 'regex', 'expr': '(?!a)'}]}"));
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, "map:1:43: cannot use the pattern");
}
