/* Why a device idles: the report, the findings and the pane, on planted causes. */
#include "tests/support/gpu_trace.h"

/* A kernel runs from 10 to 1000, and the next from 2005. In between, the host is in `call`. */
static const char *with_gap(const char *scope, const char *call, int call_start, int call_end)
{
    struct gpu_trace trace = {0};
    trace_scope(&trace, "train.py(2): step", 0, 2100);
    trace_scope(&trace, "aten::mm", 0, 8);
    trace_call(&trace, "cudaLaunchKernel", 1, 5);
    trace_work(&trace, "gemm", MAIN_STREAM, 10, 1000);
    trace_scope(&trace, scope, 10, 1990);
    if (call)
        trace_call(&trace, call, call_start, call_end);
    trace_call(&trace, "cudaLaunchKernel", 1990, 2000);
    trace_work(&trace, "relu", MAIN_STREAM, 2005, 2100);
    write_file("train.py", "import torch\ndef step(): pass\n");
    return trace_save(&trace);
}

static const struct {
    const char *scope;
    const char *call;
    int call_start;
    int call_end;
    const char *cause;
    int time; /* of the 1000 us until the next launch returns; the rest is "launch" */
    const char *advice;
} gaps[] = {
    {"enumerate(DataLoader)#next", NULL, 0, 0, "launch", 1000, "num_workers"},
    {"grow", "cudaMalloc", 20, 1980, "launch", 1000, "Allocate once"},
    /* A free that starts on an idle device waits for nothing. */
    {"shrink", "cudaFree", 1100, 1980, "launch", 1000, "Allocate once"},
    /* Without its 700 us of waiting, the host would have launched that much sooner. */
    {"aten::item", "cudaStreamSynchronize", 300, 1002, "sync", 702, "Keep the value on the device"},
    {"solve", "cudaDeviceSynchronize", 300, 1002, "sync", 702, "Wait only where"},
    {"fetch", "cudaMemcpy", 300, 1002, "copy", 702, "copy asynchronously"},
    {"halo", "MPI_Waitall", 1100, 1900, "rank", 800, "other ranks"},
};

TABLE_TEST(a_gap_has_its_planted_cause, gaps)
{
    const char *file =
        with_gap(gaps[row].scope, gaps[row].call, gaps[row].call_start, gaps[row].call_end);
    yajl_val idle = member(element(report("gpu", file), 0), "idle");
    ck_assert_int_eq(integer(idle, gaps[row].cause), gaps[row].time * (int64_t)US);
    ck_assert_int_eq(integer(idle, "queued"), 5 * US);
    row_with(report("gpu", file, "--by", "gap"), "time", "1005000", "start", "1000000", "cause",
             gaps[row].cause, "work", "relu", "line", "2");
    assert_contains(string(element(report("gpu", file, "--by", "cause"), 0), "name"),
                    gaps[row].scope);

    yajl_val finding = row_with(report("findings", file), "kind", "gpu-idle", "file", "train.py",
                                "evidence", "hint");
    assert_contains(string(finding, "advice"), gaps[row].advice);
}

TEST(a_wait_that_leaves_work_queued_is_no_cause)
{
    const char *file = with_gap("solve", "cudaEventSynchronize", 100, 500);
    ck_assert_int_eq(integer(member(element(report("gpu", file), 0), "idle"), "sync"), 0);
}

static const char *with_launches_every(int period, int kernel_length)
{
    struct gpu_trace trace = {0};
    for (int at = 0, free_at = 0; at < 200; at++) {
        trace_scope(&trace, "aten::add", at * period, at * period + period - 1);
        trace_call(&trace, "cudaLaunchKernel", at * period + 1, at * period + 5);
        const int start = MAX(at * period + 6, free_at);
        free_at = start + kernel_length;
        trace_work(&trace, "add", MAIN_STREAM, start, free_at);
    }
    return trace_save(&trace);
}

TEST(short_kernels_are_one_finding_and_a_busy_device_none)
{
    yajl_val findings = report("findings", with_launches_every(30, 4));
    ck_assert_uint_eq(count_of(findings), 1);
    assert_contains(
        string(row_with(findings, "kind", "gpu-idle", "gain", formatted("%d", 199 * 26 * US)),
               "advice"),
        "graph");
    ck_assert_uint_eq(count_of(report("findings", with_launches_every(30, 40))), 0);
}

TEST(without_the_host_no_cause_is_made_up)
{
    struct gpu_trace trace = {0};
    trace_work(&trace, "gemm", MAIN_STREAM, 0, 100);
    trace_work(&trace, "gemm", MAIN_STREAM, 900, 1000);
    const char *file = trace_save(&trace);
    ck_assert_int_eq(integer(member(element(report("gpu", file), 0), "idle"), "unknown"), 800 * US);
    ck_assert_uint_eq(count_of(report("findings", file)), 0);
    row_with(report("path", file), "kind", "unknown", "time", "800000");
}

TEST(the_pane_leads_to_the_stack_and_the_line)
{
    const char *file = with_gap("aten::item", "cudaStreamSynchronize", 300, 1002);
    assert_contains(line_with(screen("U", file), "% busy"), "52% busy");
    assert_contains(line_with(screen("U", file), "702 us"), "cudaStreamSynchronize in aten::item");
    const char *timeline = screen("U<Enter>", file);
    assert_contains(timeline, "[1 Timeline]");
    assert_contains(timeline, " cudaStreamSynchronize  702 us");
    assert_contains(line_with(screen("Ubb", file), "990 us"), "aten::mm");
    assert_contains(screen("Uo", file), ">2 def step");
    assert_contains(screen("5bbb/gemm<Enter>o", file), ">2 def step");
    assert_contains(output_of(catscope("report", "summary", file)), "synchronisations 70%");
}
