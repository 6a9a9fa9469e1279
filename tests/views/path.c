/* The critical path, against simulations that know what each event has waited for. */
#include "tests/support/gpu_trace.h"
#include "tests/support/programs.h"

enum {
    MOST_NAMES = 8,
    RANKS = 4
};

/* A moment of a simulation, with the time of each name on the longest chain that leads to it. */
struct chain {
    int at;
    int times[MOST_NAMES];
};

static struct chain after(struct chain chain, size_t name, int time)
{
    chain.at += time;
    chain.times[name] += time;
    return chain;
}

static struct chain later(struct chain one, struct chain other)
{
    return one.at >= other.at ? one : other;
}

static const uint64_t seeds[] = {1, 2, 3, 4};

/* The host computes, launches on two streams, and sometimes waits for both. */
TABLE_TEST(it_is_the_longest_chain_of_a_host_and_its_streams, seeds)
{
    enum {
        HOST,
        LAUNCH,
        FIRST_KERNEL
    };
    uint64_t seed = seeds[row];
    struct gpu_trace trace = {0};
    struct chain host = {0};
    struct chain streams[2] = {{0}};
    for (int round = 0; round < 150; round++) {
        /* Sparse times make ties rare, where either chain would be right. */
        const int work = 1 + (int)(next_random(&seed) % 40000);
        trace_scope(&trace, "prepare", host.at, host.at + work);
        host = after(host, HOST, work);
        trace_call(&trace, "cudaLaunchKernel", host.at, host.at + 5);
        host = after(host, LAUNCH, 5);
        const size_t stream = next_random(&seed) % 2;
        const struct chain start = later(streams[stream], host);
        streams[stream] =
            after(start, FIRST_KERNEL + stream, 1 + (int)(next_random(&seed) % 70000));
        trace_work(&trace, formatted("kernel%zu", stream), MAIN_STREAM + (int)stream, start.at,
                   streams[stream].at);
        if (next_random(&seed) % 8 == 0) {
            const struct chain done = later(streams[0], streams[1]);
            trace_call(&trace, "cudaDeviceSynchronize", host.at, done.at);
            host = done;
        }
    }
    trace_step(&trace, 1, 0, host.at);
    const struct chain end = later(streams[0], streams[1]);
    yajl_val path = report("path", trace_save(&trace));
    ck_assert_int_eq(sum_of(path, "time", NULL), end.at * (int64_t)US);
    ck_assert_int_eq(sum_of(path, "time", "name", "prepare"), end.times[HOST] * (int64_t)US);
    for (size_t stream = 0; stream < 2; stream++)
        ck_assert_int_eq(sum_of(path, "time", "name", formatted("kernel%zu", stream)),
                         end.times[FIRST_KERNEL + stream] * (int64_t)US);
}

TABLE_TEST(it_is_the_longest_chain_of_ranks_that_meet, seeds)
{
    enum {
        NETWORK = RANKS
    };
    uint64_t seed = seeds[row];
    struct gpu_trace traces[RANKS] = {{.rank = 0}, {.rank = 1}, {.rank = 2}, {.rank = 3}};
    struct chain met = {0};
    for (int round = 0; round < 40; round++) {
        struct chain arrivals[RANKS];
        struct chain last = met;
        for (size_t rank = 0; rank < RANKS; rank++) {
            arrivals[rank] =
                after(met, rank, RANKS * (1 + (int)(next_random(&seed) % 100)) + (int)rank);
            trace_scope(&traces[rank], "solve", met.at, arrivals[rank].at);
            last = later(last, arrivals[rank]);
        }
        met = after(last, NETWORK, 3);
        for (size_t rank = 0; rank < RANKS; rank++)
            trace_scope(&traces[rank], "MPI_Allreduce", arrivals[rank].at, met.at);
    }
    yajl_val path = report("path", "--from", "1ns", trace_save(&traces[0]), trace_save(&traces[1]),
                           trace_save(&traces[2]), trace_save(&traces[3]));
    ck_assert_int_eq(sum_of(path, "time", "kind", "communication"),
                     met.times[NETWORK] * (int64_t)US);
    for (size_t rank = 0; rank < RANKS; rank++)
        ck_assert_int_le(
            llabs(sum_of(path, "time", "name", "solve", "rank", formatted("%zu", rank)) -
                  met.times[rank] * (int64_t)US),
            1);
}

/* In step 1, the kernel of rank 1 is slow, and rank 0 waits for it in NCCL. */
static const char *rank_of_two(int rank)
{
    struct gpu_trace trace = {.rank = rank};
    for (int step = 0, start = 0; step < 3; step++) {
        const int slowest = step == 1 ? 900 : 400;
        const int own = rank ? slowest : 300;
        trace_step(&trace, step, start, start + slowest + 100);
        trace_call(&trace, "cudaLaunchKernel", start, start + 10);
        trace_work(&trace, "gemm", MAIN_STREAM, start + 10, start + own);
        trace_call(&trace, "cudaLaunchKernel", start + 10, start + 20);
        trace_work(&trace, NCCL_KERNEL, MAIN_STREAM, start + own, start + slowest + 90);
        trace_call(&trace, "cudaStreamSynchronize", start + 20, start + slowest + 100);
        start += slowest + 100;
    }
    return trace_save(&trace);
}

#define TWO_RANKS rank_of_two(0), rank_of_two(1)

TEST(a_slow_step_leads_to_the_kernel_of_the_late_rank)
{
    yajl_val path = report("path", TWO_RANKS);
    row_with(path, "step", "1", "name", "gemm", "rank", "1", "time", "890000");
    ck_assert_int_eq(sum_of(path, "time", "kind", "communication"), 90 * US);
    ck_assert_int_eq(
        sum_of(report("path", "--by", "leg", "--step", "2", TWO_RANKS), "time", "step", "2"),
        500 * US);
    row_with(report("steps", TWO_RANKS), "step", "1", "duration", "1000000", "slowest_rank", "1");
    row_with(report("gpu", TWO_RANKS), "rank", "0", "waiting", "800000");
    assert_contains(output_of(catscope("report", "path", "--step", "9", TWO_RANKS)), "no step 9");
    ck_assert_int_eq(catscope("report", "path", "--step", "last", TWO_RANKS).status, 2);
}

TEST(the_pane_follows_the_chosen_step)
{
    assert_contains(screen("R", TWO_RANKS), "Step 1  1.00 ms: kernel 89%");
    assert_contains(screen("Rl", TWO_RANKS), "Step 2  500 us");
    assert_contains(screen("TgR", TWO_RANKS), "Step 0  500 us");
    assert_contains(screen("R<Enter>", TWO_RANKS), " gemm  890 us");
}

TEST(it_passes_through_the_backward_thread)
{
    struct gpu_trace trace = {0};
    trace_step(&trace, 1, 0, 1000);
    trace_scope(&trace, "aten::mm", 0, 200);
    trace_scope(&trace, "optimise", 900, 1000);
    trace.thread = 2;
    trace_scope(&trace, "autograd::engine::evaluate_function: MmBackward0", 210, 500);
    trace_scope(&trace, "autograd::engine::evaluate_function: MmBackward0", 510, 890);
    yajl_val legs = report("path", "--by", "leg", trace_save(&trace));
    ck_assert_uint_eq(count_of(legs), 3);
    row_with(legs, "start", "210000", "time", "680000");
}

TEST(a_stream_that_waits_for_another_leads_there)
{
    struct gpu_trace trace = {0};
    trace_call(&trace, "cudaLaunchKernel", 0, 5);
    trace_work(&trace, "producer", MAIN_STREAM, 5, 700);
    trace_call(&trace, "cudaLaunchKernel", 10, 15);
    trace_work(&trace, "consumer", MAIN_STREAM + 1, 703, 800);
    yajl_val path = report("path", trace_save(&trace));
    row_with(path, "name", "producer", "time", "695000");
    row_with(path, "kind", "launch", "time", "3000");
}

TEST(a_blocking_send_leads_to_its_late_receiver)
{
    require_program("mpicc");
    require_program("mpirun");
    build_app(
        "mpicc",
        write_file(
            "app.c",
            "#include <mpi.h>\n"
            "#include <unistd.h>\n"
            "static char large[1 << 22];\n"
            "int main(void) {\n"
            "    int rank;\n"
            "    MPI_Init(0, 0);\n"
            "    MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n"
            "    MPI_Barrier(MPI_COMM_WORLD);\n"
            "    if (rank == 0) MPI_Send(large, sizeof large, MPI_CHAR, 1, 0, MPI_COMM_WORLD);\n"
            "    usleep(200000);\n"
            "    if (rank == 1) MPI_Recv(large, sizeof large, MPI_CHAR, 0, 0, MPI_COMM_WORLD, "
            "MPI_STATUS_IGNORE);\n"
            "    MPI_Barrier(MPI_COMM_WORLD);\n"
            "    MPI_Finalize();\n"
            "}\n"));
    output_of(command(MPIRUN("2"), catscope_path(), "record", "--logs", "logs", "--", "./app"));
    yajl_val path = report("path", "logs");
    ck_assert_int_ge(sum_of(path, "time", "kind", "idle", "rank", "0"), 200000000);
    ck_assert_int_ge(sum_of(path, "time", "kind", "idle", "rank", "1"), 100000000);
}
