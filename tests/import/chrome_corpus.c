/* Real Chrome traces, against the values that a separate script found in them. */
#include "tests/import/expected.h"
#include "tests/support/test.h"

static const char *const traces[] = {
    "chrome/kineto-memory-addr.json.gz",
    "chrome/kineto-2021-resnet50-memory-noaddr.json.gz",
    "chrome/kineto-rocm-mi250.json.gz",
    "chrome/clang16-time-trace.json",
    "chrome/uftrace-workers-sched.json",
    "chrome/uftrace-workers-malloc.json",
    "chrome/dace-writer-report.json",
    "chrome/array-no-closing-bracket.json",
    "quirks/x-children-first.json",
    "quirks/x-identical.json",
    "quirks/be-same-ts.json",
    "quirks/x-overlap.json",
    "quirks/ts-string-epoch.json",
    "quirks/control-char.json",
    "quirks/rocprof-shaped.json",
};

TABLE_TEST(counts_and_times_match, traces)
{
    yajl_val expected = expected_for(traces[row]);
    yajl_val summary = report("summary", corpus(traces[row]));
    ck_assert_str_eq(string(summary, "format"), "chrome");
    ck_assert_str_eq(string(summary, "clock"), "ns");
    ck_assert(!boolean(summary, "cut"));
    ck_assert_int_eq(integer(summary, "events"), integer(expected, "events"));
    ck_assert_int_eq(integer(summary, "tracks"), integer(expected, "tracks_with_scopes"));
    ck_assert_int_eq(integer(summary, "scopes"), integer(expected, "completed_scopes"));
    ck_assert_int_eq(repairs(summary, "scopes_open_at_end"), integer(expected, "unclosed_B"));
    ck_assert_int_eq(repairs(summary, "exit_without_open_entry"), integer(expected, "E_without_B"));
    ck_assert_int_eq(repairs(summary, "overlapping_scopes"),
                     integer(expected, "scopes_crossing_parent_end"));

    yajl_val profile = report("profile", corpus(traces[row]));
    if (member(expected, "gpu_kernels"))
        ck_assert_int_eq(sum_of(profile, "calls", "kind", "kernel"),
                         integer(expected, "gpu_kernels"));
    yajl_val top = member(expected, "top3_name_ns_calls");
    for (size_t at = 0; at < count_of(top); at++) {
        const char *name = element(element(top, at), 0)->u.string;
        struct slice step = slice_of(name);
        if (slice_take_prefix(&step, "ProfilerStep#")) {
            /* The number is an argument here. Where the script has two, one is a stream's
             * annotation. */
            yajl_val calls = report("calls", corpus(traces[row]), "--scope", "ProfilerStep",
                                    "--arg", formatted("step=%s", step.data));
            ck_assert_uint_eq(count_of(calls), 1);
            if (element(element(top, at), 2)->u.number.i == 1)
                ck_assert_int_eq(sum_of(calls, "duration", NULL),
                                 element(element(top, at), 1)->u.number.i);
            continue;
        }
        yajl_val found = row_with(profile, "name", name);
        ck_assert_int_eq(integer(found, "calls"), element(element(top, at), 2)->u.number.i);
        /* The script counts each level of a recursion; the next test has that case. */
        if (strcmp(name, "Source") != 0)
            ck_assert_int_eq(integer(found, "inclusive"), element(element(top, at), 1)->u.number.i);
    }
}

TEST(clang_counts_recursion_once_and_ranks_its_totals_last)
{
    yajl_val profile = report("profile", corpus("chrome/clang16-time-trace.json"));
    ck_assert_str_eq(string(element(profile, 0), "name"), "ExecuteCompiler");
    /* clang's own total counts recursion once too, from times that it has not yet rounded. */
    const int64_t ours = integer(row_with(profile, "name", "Source"), "inclusive");
    const int64_t clangs = integer(row_with(profile, "name", "Total Source"), "inclusive");
    ck_assert_double_eq_tol((double)ours, (double)clangs, 0.001 * (double)clangs);

    const size_t totals = 128;
    for (size_t at = 0; at < count_of(profile); at++)
        ck_assert_int_eq(strncmp(string(element(profile, at), "name"), "Total ", 6) == 0,
                         at >= count_of(profile) - totals);
}

TEST(pytorch_peak_includes_memory_held_before_recording)
{
    const char *trace = corpus("chrome/kineto-memory-addr.json.gz");
    yajl_val memory = member(expected_for("chrome/kineto-memory-addr.json.gz"), "memory");
    yajl_val gpu = member(memory, "type1/id1");
    yajl_val summary = report("summary", trace);
    ck_assert_int_eq(integer(summary, "peak_bytes"), integer(gpu, "max_Total_Allocated"));
    ck_assert_str_eq(string(summary, "peak_space"), "gpu:1");
    ck_assert_int_eq(integer(summary, "allocations"),
                     integer(gpu, "allocs") + integer(member(memory, "type0/id-1"), "allocs"));
    ck_assert(is_null(summary, "min_peak_bytes") && is_null(summary, "accesses"));

    yajl_val live = report("buffers", trace, "--at", "peak");
    ck_assert_int_eq(sum_of(live, "live_bytes", "kind", "allocated"),
                     integer(gpu, "peak_running_sum_from_0"));
    ck_assert_int_eq(sum_of(live, "live_bytes", NULL), integer(gpu, "max_Total_Allocated"));
    ck_assert_str_ne(string(element(report("profile", trace), 0), "name"), "PyTorch Profiler (0)");
}

TEST(pytorch_without_addresses_pairs_frees_by_size)
{
    const char *name = "chrome/kineto-2021-resnet50-memory-noaddr.json.gz";
    yajl_val gpu = member(member(expected_for(name), "memory"), "type1/id0");
    yajl_val summary = report("summary", corpus(name));
    ck_assert_int_eq(integer(summary, "peak_bytes"), integer(gpu, "peak_running_sum_from_0"));
    ck_assert(boolean(summary, "lifetimes_assumed"));
}

TEST(uftrace_arguments_give_the_heap)
{
    const char *name = "chrome/uftrace-workers-malloc.json";
    yajl_val heap = member(expected_for(name), "heap");
    yajl_val summary = report("summary", corpus(name));
    ck_assert_int_eq(integer(summary, "allocations"), integer(heap, "allocs"));
    ck_assert_int_eq(integer(summary, "peak_bytes"), integer(heap, "peak_bytes"));
    ck_assert_int_eq(sum_of(report("buffers", corpus(name)), "bytes", NULL),
                     integer(heap, "bytes"));
    ck_assert_uint_eq(count_of(report("buffers", corpus(name), "--at", "end")), 0);
}

TEST(async_spans_counters_and_instants_stay_off_the_stack)
{
    const char *trace = corpus("quirks/async-counter-instant.json");
    yajl_val summary = report("summary", trace);
    ck_assert_int_eq(integer(summary, "scopes"), 0);
    ck_assert_int_eq(integer(summary, "async_spans"), 2);
    ck_assert_int_eq(integer(summary, "counters"), 2);
    ck_assert_int_eq(integer(summary, "markers"), 1);
    ck_assert_int_eq(
        integer(row_with(report("profile", trace, "--all"), "name", "read"), "inclusive"),
        5000 + 7000);
}

TEST(rocprof_flow_and_dace_counter_are_one_each)
{
    yajl_val rocprof = report("summary", corpus("quirks/rocprof-shaped.json"));
    ck_assert_int_eq(integer(rocprof, "flows"), 1);
    ck_assert_int_eq(repairs(rocprof, "flow_without_other_end"), 0);
    ck_assert_int_eq(
        integer(report("summary", corpus("chrome/dace-writer-report.json")), "counters"), 1);
}
