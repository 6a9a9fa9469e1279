/* Stacks of constructed traces, whose figures can be worked out from their times. */
#include "base/vec.h"
#include "tests/cycles/traces.h"

static const char *const parts[] = {"compute", "communication", "sync", "imbalance", "io", "idle"};

#define assert_parts(stack, ...) assert_parts_are(stack, (const int[]){__VA_ARGS__}, __LINE__)

static void assert_parts_are(yajl_val stack, const int *microseconds, int line)
{
    for (size_t at = 0; at < COUNT_OF(parts); at++)
        ck_assert_msg(part(stack, parts[at]) == (int64_t)microseconds[at] * US,
                      "line %d: %s is %lld ns, not %d us", line, parts[at],
                      (long long)part(stack, parts[at]), microseconds[at]);
}

static const struct {
    const char *name;
    const char *part;
} calls[] = {
    {"MPI_Send", "communication"},
    {"MPI_Waitall", "communication"},
    {"mpi_allreduce_", "communication"},
    {"MPI_Barrier", "sync"},
    {"MPI_Init_thread", "sync"},
    {"MPI_Initialized", "compute"},
    {"MPI_File_write_all", "io"},
    {"pthread_mutex_lock", "sync"},
    {"___pthread_mutex_lock", "sync"},
    {"pthread_cond_wait", "sync"},
    {"GOMP_critical_start", "sync"},
    {"GOMP_loop_end", "sync"},
    {"GOMP_loop_end_nowait", "compute"},
    {"!$omp implicit barrier @a.c:3", "sync"},
    {"!$omp critical sblock @a.c:3", "compute"},
    {"cudaStreamSynchronize", "sync"},
    {"cudaMemcpy", "communication"},
    {"hipDeviceSynchronize", "sync"},
    {"cudaLaunchKernel", "compute"},
    {"ncclDevKernel_AllReduce_Sum_f32", "communication"},
    {"write", "io"},
    {"__GI___libc_read", "io"},
    {"write_results", "compute"},
    {"nanosleep", "idle"},
};

TABLE_TEST(a_call_is_known_by_its_name, calls)
{
    const char *trace =
        write_scopes("t", SCOPES({1, 1, "main", 0, 100}, {1, 1, calls[row].name, 10, 40}), "");
    const bool computes = strcmp(calls[row].part, "compute") == 0;
    ck_assert_int_eq(part(member(stacks_of(trace), "all"), calls[row].part),
                     (computes ? 100 : 30) * US);
}

/* Two rounds of three. The second and then the third arrive last. */
static const char *two_rounds(const char *call, int step_of_process)
{
    const int a = 1, b = a + step_of_process, c = b + step_of_process;
    return write_scopes("t",
                        SCOPES({a, 1, "main", 0, 200}, {a, 1, call, 10, 55}, {a, 1, call, 60, 155},
                               {b, 2, "main", 0, 200}, {b, 2, "solve", 0, 50}, {b, 2, call, 50, 56},
                               {b, 2, call, 100, 152}, {c, 3, "main", 0, 160}, {c, 3, call, 30, 54},
                               {c, 3, call, 150, 153}),
                        "");
}

static const struct {
    const char *call;
    int step_of_process;
    bool moves_data;
} sync_events[] = {
    {"pthread_barrier_wait", 0, false}, {"GOMP_barrier", 0, false}, {"MPI_Barrier", 1, false},
    {"MPI_Allreduce", 1, true},         {"MPI_Reduce", 1, true},
};

TABLE_TEST(the_wait_for_the_last_to_arrive_is_imbalance, sync_events)
{
    yajl_val stacks =
        stacks_of(two_rounds(sync_events[row].call, sync_events[row].step_of_process));
    const int data = sync_events[row].moves_data;
    assert_parts(element(stacks, 0), 60, 10 * data, 10 * !data, 40 + 90, 0, 0);
    assert_parts(element(stacks, 1), 142, 8 * data, 8 * !data, 50, 0, 0);
    assert_parts(element(stacks, 2), 133, 7 * data, 7 * !data, 20, 0, 40);
}

TEST(the_threads_of_different_processes_do_not_meet)
{
    ck_assert_int_eq(
        part(member(stacks_of(two_rounds("pthread_barrier_wait", 1)), "all"), "imbalance"), 0);
}

TEST(a_range_a_scope_and_a_grouping_narrow_the_same_figures)
{
    const char *trace = two_rounds("MPI_Barrier", 1);
    yajl_val ranged = stacks_of(trace, "--from", "40us", "--to", "170us");
    assert_parts(element(ranged, 0), 20, 0, 10, 10 + 90, 0, 0);
    assert_parts(element(ranged, 2), 103, 0, 7, 10, 0, 10);
    assert_parts(member(stacks_of(trace, "--scope", "MPI_Barrier"), "all"), 0, 0, 25, 200, 0, 0);
    assert_parts(member(stacks_of(trace, "--scope", "solve"), "all"), 50, 0, 0, 0, 0, 0);
    assert_parts(row_with(stacks_of(trace, "--by", "scope"), "scope", "main"), 285, 0, 25, 200, 0,
                 0);
    ck_assert_uint_eq(count_of(stacks_of(two_rounds("GOMP_barrier", 0), "--by", "rank")), 1);
    assert_contains(catscope("report", "stacks", trace, "--scope", "none").err,
                    "no scope \"none\"");
    assert_contains(catscope("report", "stacks", trace, "--by", "x").err,
                    "track, rank, scope, not");
    ck_assert_int_eq(catscope("report", "profile", trace, "--scope", "main").status, 2);
}

TEST(an_store_slice_has_the_figures_of_its_range)
{
    const char *trace = two_rounds("MPI_Barrier", 1);
    output_of(catscope("export", "--to", "store", "--from", "40us", "--to", "170us", "-o", "part",
                       trace));
    assert_parts(element(stacks_of("part"), 0), 20, 0, 10, 10 + 90, 0, 0);
    output_of(catscope("verify", "part"));
    assert_contains(string(row_with(report("findings", "part"), "kind", "imbalance"), "message"),
                    "wait 160 us");
}

TEST(the_root_of_a_broadcast_waits_for_nobody)
{
    yajl_val stacks =
        stacks_of(write_scopes("t",
                               SCOPES({1, 1, "MPI_Bcast", 40, 45}, {2, 2, "MPI_Bcast", 0, 47},
                                      {3, 3, "MPI_Bcast", 90, 92}),
                               ""));
    assert_parts(element(stacks, 0), 0, 5, 0, 0, 0, 87);
    assert_parts(element(stacks, 1), 0, 7, 0, 40, 0, 45);
}

TEST(rounds_that_touch_stay_apart)
{
    const char *call = "pthread_barrier_wait";
    yajl_val stacks =
        stacks_of(write_scopes("t",
                               SCOPES({1, 1, call, 0, 50}, {1, 1, call, 50, 80}, {1, 2, "f", 0, 49},
                                      {1, 2, call, 49, 50}, {1, 2, call, 79, 80}),
                               ""));
    assert_parts(element(stacks, 0), 0, 0, 2, 78, 0, 0);
}

TEST(the_wait_for_a_late_sender_is_imbalance)
{
    const char *flows = "{'ph':'f','bp':'e','pid':1,'tid':1,'ts':75,'id':1,'cat':'m'},"
                        "{'ph':'s','pid':2,'tid':2,'ts':70,'id':1,'cat':'m'},"
                        "{'ph':'s','pid':2,'tid':2,'ts':80,'id':2,'cat':'m'},"
                        "{'ph':'f','bp':'e','pid':1,'tid':1,'ts':94,'id':2,'cat':'m'},";
    const struct scope_of_trace *scopes =
        SCOPES({1, 1, "main", 0, 100}, {1, 1, "MPI_Recv", 10, 75}, {1, 1, "MPI_Recv", 90, 95},
               {2, 2, "main", 0, 100}, {2, 2, "pack", 0, 70}, {2, 2, "MPI_Send", 70, 72});
    const char *trace = write_scopes("t", scopes, flows);
    assert_parts(element(stacks_of(trace), 0), 30, 10, 0, 60, 0, 0);
    assert_contains(string(row_with(report("findings", trace), "kind", "imbalance"), "message"),
                    "to send. The extra work is in pack.");

    yajl_val unlinked = stacks_of(write_scopes("u", scopes, ""));
    assert_parts(element(unlinked, 0), 30, 70, 0, 0, 0, 0);
    assert_contains(element(member(unlinked, "notes"), 0)->u.string, "late sender");
}

TEST(what_a_call_calls_is_part_of_it_but_a_task_is_work)
{
    yajl_val stacks = stacks_of(write_scopes(
        "t",
        SCOPES({1, 1, "main", 0, 100}, {1, 1, "MPI_Send", 0, 10}, {1, 1, "memcpy", 2, 8},
               {1, 1, "GOMP_barrier", 20, 100}, {1, 1, "task", 25, 60}, {1, 2, "main", 0, 100},
               {1, 2, "GOMP_barrier", 90, 100}, {1, 2, "linux:schedule", 92, 99}),
        ""));
    assert_parts(element(stacks, 0), 45, 10, 15, 30, 0, 0);
    assert_parts(element(stacks, 1), 90, 0, 10, 0, 0, 0);
}

TEST(the_gap_after_a_parallel_region_is_its_closing_barrier)
{
    const char *body = "main._omp_fn.0";
    yajl_val stacks = stacks_of(
        write_scopes("t",
                     SCOPES({1, 1, "main", 0, 200}, {1, 1, body, 10, 20}, {1, 1, body, 100, 150},
                            {1, 2, body, 30, 60}, {1, 2, body, 101, 110}),
                     ""));
    assert_parts(element(stacks, 0), 160, 0, 0, 40, 0, 0);
    assert_parts(element(stacks, 1), 39, 0, 0, 40, 0, 121);
}

TEST(a_gap_is_idle_unless_only_calls_were_recorded)
{
    yajl_val stacks =
        stacks_of(write_scopes("t",
                               SCOPES({1, 1, "f", 0, 10}, {1, 1, "f", 90, 100},
                                      {1, 2, "write", 20, 30}, {1, 2, "write", 70, 80}),
                               ""));
    assert_parts(element(stacks, 0), 20, 0, 0, 0, 0, 80);
    assert_parts(element(stacks, 1), 40, 0, 0, 0, 20, 40);
}

TEST(unrelated_clocks_leave_imbalance_unknown)
{
    const char *first = write_scopes("r0", SCOPES({1, 1, "MPI_Barrier", 0, 50}), "");
    const char *second =
        write_scopes("r1", SCOPES({2, 2, "f", 900, 940}, {2, 2, "MPI_Barrier", 940, 950}), "");
    yajl_val all = member(stacks_of(first, second, "--align", "start"), "all");
    ck_assert(is_null(member(all, "components"), "imbalance"));
    ck_assert_int_eq(part(all, "sync"), 60 * US);
}

/* Enough rounds for tiles, against sums that the test makes itself. */
TEST(long_runs_give_exact_figures_in_any_range)
{
    enum {
        RANKS = 3,
        ROUNDS = 12000,
        PERIOD = 100,
        FROM = 12345,
        TO = 1100077
    };
    struct scope_of_trace *scopes =
        keep(NEW_ARRAY(struct scope_of_trace, RANKS * (ROUNDS + 1) + 1));
    struct scope_of_trace *next = scopes;
    int64_t waits[RANKS] = {0};
    uint64_t seed = 7;
    for (int round = 0; round < ROUNDS; round++) {
        int arrivals[RANKS];
        int last = 0;
        for (int rank = 0; rank < RANKS; rank++) {
            arrivals[rank] = round * PERIOD + 1 + (int)(next_random(&seed) % 90);
            last = MAX(last, arrivals[rank]);
        }
        for (int rank = 0; rank < RANKS; rank++) {
            *next++ = (struct scope_of_trace){rank, rank, "MPI_Barrier", arrivals[rank], last + 3};
            waits[rank] += MAX(MIN(last, TO) - MAX(arrivals[rank], FROM), 0);
        }
    }
    for (int rank = 0; rank < RANKS; rank++)
        *next++ = (struct scope_of_trace){rank, rank, "main", 0, ROUNDS * PERIOD};
    const char *trace = write_scopes("t", scopes, "");
    yajl_val stacks =
        stacks_of(trace, "--from", formatted("%dus", FROM), "--to", formatted("%dus", TO));
    for (size_t rank = 0; rank < RANKS; rank++)
        ck_assert_int_eq(part(element(stacks, rank), "imbalance"), waits[rank] * US);
    /* Each is last as often as the others. */
    ck_assert_ptr_null(find_row(report("findings", trace, "--all"), "kind", "imbalance"));
}

TEST(the_finding_names_the_late_track_its_work_and_the_mean_wait)
{
    const char *call = "MPI_Allreduce";
    const char *trace =
        write_scopes("t",
                     SCOPES({1, 1, "step", 0, 100}, {1, 1, call, 10, 100}, {2, 2, "step", 0, 100},
                            {2, 2, call, 40, 100}, {3, 3, "step", 0, 100}, {3, 3, "refine", 0, 80},
                            {3, 3, call, 85, 100}),
                     "{'ph':'M','name':'thread_name','pid':3,'tid':3,'args':{'name':'slow'}},");
    yajl_val finding = row_with(report("findings", trace), "kind", "imbalance");
    /* They work 10, 40 and 85, so evenly spread they would be done at 45. */
    ck_assert_int_eq(integer(finding, "gain"), (85 - 45) * US);
    ck_assert_str_eq(string(finding, "evidence"), "hint");
    assert_contains(string(finding, "message"), "120 us in MPI_Allreduce in step, 100% of it for");
    assert_contains(string(finding, "message"), "slow. The extra work is in refine.");
}

TEST(samples_give_what_they_can)
{
    yajl_val all =
        member(stacks_of(write_file(
                   "f", "main;solve 70\nmain;PMPI_Recv;poll 20\nmain;fwrite;memcpy 10\n")),
               "all");
    ck_assert_int_eq(part(all, "compute"), 70);
    ck_assert_int_eq(part(all, "communication"), 20);
    ck_assert_int_eq(part(all, "io"), 10);
    ck_assert(is_null(member(all, "components"), "idle"));
}

TEST(a_trace_without_time_says_so)
{
    const char *gemm = project_file("tests/data/gemm.cats");
    ck_assert(is_null(report("stacks", gemm), "all"));
    assert_contains(output_of(catscope("report", "stacks", gemm)), "neither times nor cycles");
    assert_lacks(screen("", gemm), "Stacks");
}

TEST(text_and_csv_show_the_same_and_names_stay_text)
{
    const char *trace =
        write_scopes("t", SCOPES({1, 1, "=f\\u001b[2J", 0, 100}, {1, 1, "write", 0, 25}), "");
    const char *text = output_of(catscope("report", "stacks", trace, "--by", "scope"));
    assert_contains(line_with(text, "=f?[2J"), "75%    25%");
    assert_contains(text, "= compute  O io");
    const char *csv = output_of(catscope("report", "stacks", trace, "--by", "scope", "--csv"));
    assert_contains(csv, "scope,total,compute,communication,sync,imbalance,io,idle\n");
    assert_contains(csv, ",100000,75000,0,0,0,25000,0\n");
    assert_lacks(csv, "\n=f");
}

TEST(the_pane_follows_the_range_and_narrows_to_a_scope)
{
    const char *trace = two_rounds("MPI_Barrier", 1);
    const char *whole = screen("c", trace);
    assert_contains(whole, "[c Stacks]");
    assert_contains(line_with(whole, ">"), "30%   5.0%    65%     0%");
    assert_contains(whole, "= compute  S sync  I imbalance  . idle");
    assert_contains(screen("cj", trace), "others wait 60.0 us for it");
    assert_contains(screen("c:range 60us 150us<Enter>", trace), "imbalance 100%");
    assert_contains(line_with(screen("/solve<Enter>cf", trace), " all "), "50.0 us");
    assert_contains(screen("cb/solve<Enter>f", trace), "time in solve");
    assert_contains(line_with(screen("/solve<Enter>cf0", trace), " all "), "600 us");
    assert_contains(line_with(screen("cs", trace), ">"), "71%");
    assert_contains(line_with(screen("c<Enter>", trace), "imbalance"), "130 us   65.00%");
}

TEST(a_store_of_format_1_leaves_imbalance_unknown)
{
    const char *halo = project_file("tests/data/format-1/halo.catsdb");
    yajl_val all = member(stacks_of(halo), "all");
    ck_assert(is_null(member(all, "components"), "imbalance"));
    ck_assert_int_eq(part(all, "communication"),
                     sum_of(report("profile", halo), "inclusive", "kind", "communication") +
                         sum_of(report("profile", halo), "inclusive", "kind", "sync"));
    assert_contains(screen("c", halo), "import the trace again");
}

#ifdef HAVE_OTF2

/* A script made these sums from otf2-print's listing. Ticks round to nanoseconds in each call. */
static const struct {
    const char *archive;
    size_t row;
    int64_t of_row;
    int64_t of_all;
} recorded[] = {
    {"otf2/eztrace-pthread-memory", 1, 6819376, 12199153},
    {"otf2/scorep-stencil4d-32", 1, 409266, 10664838},
    {"otf2/scorep-ping-pong-papi", 0, 71163, 107026},
};

TABLE_TEST(waits_equal_those_in_otf2s_own_listing, recorded)
{
    yajl_val stacks = stacks_of(corpus(recorded[row].archive));
    ck_assert_int_lt(llabs(part(member(stacks, "all"), "imbalance") - recorded[row].of_all), 50);
    ck_assert_int_lt(
        llabs(part(element(stacks, recorded[row].row), "imbalance") - recorded[row].of_row), 5);
}

/* Its communicator has the id 0. */
TEST(stated_sync_events_make_an_exact_finding)
{
    row_with(report("findings", corpus("otf2/eztrace-halo-4")), "kind", "imbalance", "evidence",
             "exact");
}

TEST(openmp_workers_are_idle_between_regions)
{
    yajl_val stacks = stacks_of(corpus("otf2/eztrace-openmp"));
    ck_assert_double_lt(share(element(stacks, 0), "idle"), 0.01);
    ck_assert_double_gt(share(element(stacks, 1), "idle"), 0.4);
}

#endif
