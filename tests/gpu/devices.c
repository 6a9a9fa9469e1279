/* The busy time of devices, against a tally of each microsecond and against real traces. */
#include "tests/support/gpu_trace.h"

enum {
    COMPUTE = 1,
    COMMUNICATION = 2,
    COPY = 4,
    STREAMS = 3,
    OPERATORS = 4
};

static int64_t time_with(const uint8_t *kinds, int from, int to, int any, int also)
{
    int64_t time = 0;
    for (int at = from; at < to; at++)
        time += (kinds[at] & any) && (kinds[at] & also) ? US : 0;
    return time;
}

static void assert_as_tallied(yajl_val device, const uint8_t *kinds, int from, int to)
{
    while (!kinds[from])
        from++;
    while (!kinds[to - 1])
        to--;
    ck_assert_int_eq(integer(device, "span"), (to - from) * (int64_t)US);
    ck_assert_int_eq(integer(device, "busy"), time_with(kinds, from, to, ~0, ~0));
    ck_assert_int_eq(integer(device, "compute"), time_with(kinds, from, to, COMPUTE, ~0));
    ck_assert_int_eq(integer(device, "communication"),
                     time_with(kinds, from, to, COMMUNICATION, ~0));
    ck_assert_int_eq(integer(device, "copy"), time_with(kinds, from, to, COPY, ~0));
    ck_assert_int_eq(integer(device, "overlapped"),
                     time_with(kinds, from, to, COMPUTE, COMMUNICATION));
    yajl_val idle = member(device, "idle");
    int64_t explained = 0;
    for (size_t cause = 0; cause < idle->u.object.len; cause++)
        explained += integer(idle, idle->u.object.keys[cause]);
    ck_assert_int_eq(explained, integer(device, "span") - integer(device, "busy"));
}

/* The figures of the last are stored at import. */
static const int launch_counts[] = {20, 150, 700, 5000};

TABLE_TEST(figures_equal_a_tally_of_each_microsecond, launch_counts)
{
    static const char *const names[] = {"gemm", NCCL_KERNEL, "Memcpy HtoD (Pinned -> Device)"};
    uint64_t seed = (uint64_t)row + 1;
    uint8_t *kinds = keep(NEW_ARRAY(uint8_t, 200 * (size_t)launch_counts[row]));
    struct gpu_trace trace = {0};
    int64_t launched[OPERATORS] = {0};
    int free_at[STREAMS] = {0};
    int end = 0;
    for (int launch = 0, now = 0; launch < launch_counts[row];
         launch++, now += 6 + (int)(next_random(&seed) % 30)) {
        const size_t caller = next_random(&seed) % OPERATORS;
        const size_t kind = next_random(&seed) % COUNT_OF(names);
        const int stream = (int)(next_random(&seed) % STREAMS);
        const int start = MAX(now + 4, free_at[stream]);
        free_at[stream] = start + 1 + (int)(next_random(&seed) % 60);
        trace_scope(&trace, formatted("op%zu", caller), now, now + 5);
        trace_call(&trace, "cudaLaunchKernel", now + 1, now + 3);
        trace_work(&trace, names[kind], MAIN_STREAM + stream, start, free_at[stream]);
        for (int at = start; at < free_at[stream]; at++)
            kinds[at] |= (uint8_t)(1 << kind);
        launched[caller] += (free_at[stream] - start) * (int64_t)US;
        end = MAX(end, free_at[stream]);
    }
    trace_event(&trace, "gpu_user_annotation", "forward", 0, MAIN_STREAM, 0, end + 50, "");
    const char *file = trace_save(&trace);

    assert_as_tallied(element(report("gpu", file), 0), kinds, 0, end);
    assert_as_tallied(element(member(report("summary", file), "gpus"), 0), kinds, 0, end);
    assert_as_tallied(element(report("gpu", file, "--from", formatted("%dus", end / 3), "--to",
                                     formatted("%dus", end / 2)),
                              0),
                      kinds, end / 3, end / 2);
    ck_assert_str_eq(
        output_of(catscope("report", "gpu", "--by", "cause", "--csv", file)),
        output_of(catscope("report", "gpu", "--by", "cause", "--csv", file, "--track", "gpu:0")));
    yajl_val profile = report("profile", file);
    yajl_val launches = report("gpu", file, "--by", "launch");
    for (size_t caller = 0; caller < OPERATORS; caller++) {
        ck_assert_int_eq(sum_of(profile, "gpu_time", "name", formatted("op%zu", caller)),
                         launched[caller]);
        ck_assert_int_eq(sum_of(launches, "time", "name", formatted("op%zu", caller)),
                         launched[caller]);
    }
}

TEST(real_traces_have_their_expected_figures)
{
    yajl_val expected = parse_json(read_file(corpus("expected-gpu.json")).data);
    ck_assert_uint_gt(expected->u.object.len, 0);
    for (size_t at = 0; at < expected->u.object.len; at++) {
        yajl_val devices = expected->u.object.values[at];
        yajl_val rows = report("gpu", corpus(expected->u.object.keys[at]));
        ck_assert_uint_eq(count_of(rows), devices->u.object.len);
        yajl_val figures = devices->u.object.values[0];
        yajl_val device = row_with(rows, "device", devices->u.object.keys[0]);
        for (size_t key = 0; key < figures->u.object.len; key++)
            ck_assert_int_eq(integer(device, figures->u.object.keys[key]),
                             integer(figures, figures->u.object.keys[key]));
    }
}

TEST(bandwidth_is_of_the_time_spent_copying)
{
    struct gpu_trace trace = {0};
    trace_work(&trace, "Memcpy HtoD (Pinned -> Device)", MAIN_STREAM, 0, 100);
    trace_work(&trace, "Memcpy HtoD (Pinned -> Device)", MAIN_STREAM, 500, 800);
    trace_work(&trace, "Memcpy DtoH (Device -> Pinned)", MAIN_STREAM + 1, 0, 1000);
    yajl_val device =
        row_with(report("gpu", trace_save(&trace)), "to_device_bytes", "2000000",
                 "to_device_bandwidth", "5000000000", "to_host_bandwidth", "1000000000");
    ck_assert(is_null(device, "on_device_bandwidth"));
}

TEST(the_kernels_of_nccl_and_rccl_are_communication)
{
    static const char *const names[] = {
        NCCL_KERNEL "(ncclDevKernelArgsStorage<4096ul>)",
        "rccl_main_kernel(ncclDevComm*, unsigned long, ncclWork*)",
        "ncclSymkDevKernel_AllReduce_AGxLLMC_R_sum_f32(ncclSymkDevWorkArgs4K)",
        "ncclDevKernel_Generic(ncclDevComm*, channelMasks, ncclWork*)"};
    struct gpu_trace trace = {0};
    for (int at = 0; at < (int)COUNT_OF(names); at++)
        trace_work(&trace, names[at], at, at * 10, at * 10 + 10);
    row_with(report("gpu", trace_save(&trace)), "communication", "40000", "compute", "0");
}

TEST(an_annotation_on_a_stream_is_no_work_and_no_call)
{
    struct gpu_trace trace = {0};
    trace_event(&trace, "user_annotation", "train", HOST_PID, MAIN_THREAD, 0, 100, "");
    trace_event(&trace, "gpu_user_annotation", "train", 0, MAIN_STREAM, 199, 1001, "");
    trace_work(&trace, "gemm", MAIN_STREAM, 200, 300);
    trace_work(&trace, "relu", MAIN_STREAM, 950, 1000);
    const char *file = trace_save(&trace);
    row_with(report("gpu", file), "span", "800000", "busy", "150000");
    ck_assert_int_eq(sum_of(report("profile", file), "calls", "name", "train"), 1);
    ck_assert_int_eq(sum_of(report("profile", file), "self", "name", "train"), 100 * US);
}

TEST(a_thread_that_sleeps_between_tiny_calls_is_idle)
{
    struct gpu_trace trace = {0};
    trace_call(&trace, "cudaEventQuery", 0, 1);
    trace_call(&trace, "cudaEventQuery", 999999, 1000000);
    const char *stacks = output_of(catscope("report", "stacks", trace_save(&trace)));
    assert_contains(line_with(stacks, "  compute  "), "2.00 us");
    assert_contains(line_with(stacks, "  idle    "), "1.00 s");
}

TEST(the_kernels_of_a_lambda_code_keep_their_names_and_tell_its_steps)
{
    const char *trace = corpus("nsys/cloverleaf-2024.sqlite.gz");
    const char *profile = output_of(catscope("report", "profile", trace));
    assert_contains(profile, "\nPdV_kernel#1 ");
    assert_contains(profile, "\nPdV_kernel#2 ");
    /* The time step is computed once in each. */
    assert_contains(line_with(profile, "calc_dt_kernel#1"), " 10 ");
    ck_assert_uint_eq(count_of(report("steps", trace)), 10);
}
