/*
 * Programs with one planted bottleneck each, recorded for real. Their work is sleep, so it is known
 * how long each should take. On a crowded machine a stall can outweigh what was planted, and would
 * rightly be diagnosed. So a run that took too long is not judged, but made again with more work.
 */
#include "tests/cycles/traces.h"
#include "tests/support/programs.h"

enum {
    LEAST_WORK_MS = 480,
    MOST_WORK_MS = 16 * LEAST_WORK_MS,
    SIXTEENTHS = 16, /* of the work, in which lengths are given */
    STALL_PART = 12  /* a run may be longer than planned by this part of the work */
};

static bool is_on_time(int64_t nanoseconds, int planned_ms, int work_ms)
{
    return nanoseconds / 1000000 <= planned_ms + work_ms / STALL_PART;
}

static void compile(const char *compiler, const char *name, int work_ms)
{
    ck_assert_msg(work_ms <= MOST_WORK_MS, "%s never ran in the time that it should take", name);
    output_of(command(compiler, "-g", "-O0", "-fopenmp", "-pthread",
                      formatted("-DMILLISECONDS=%d", work_ms), "-o", name,
                      project_file(formatted("tests/data/planted/%s.c", name))));
}

/* The store is named after the number of threads. Returns whether the run was on time. */
static bool record_threads(const char *bottleneck, const char *threads, int length, int work_ms)
{
    output_of(catscope("record", "--mode", "light", "--force", "-o", threads, "--", "./threads",
                       bottleneck, threads));
    return is_on_time(integer(report("summary", threads), "duration"),
                      work_ms * length / SIXTEENTHS, work_ms);
}

static const struct {
    const char *bottleneck;
    int length;       /* on four threads */
    const char *part; /* NULL if it scales */
    const char *diagnosis;
    const char *finding; /* NULL if there must be none of imbalance */
} planted[] = {
    {"serial", 13, "idle", "while one thread works alone", NULL},
    {"contended", 16, "sync", "pthread_mutex_lock in contended", NULL},
    {"uneven", 13, "imbalance", "pthread_barrier_wait in uneven", "pthread_barrier_wait in uneven"},
    {"triangle", 13, "imbalance", "in omp parallel in triangle",
     "implicit barrier in omp parallel"},
    {"even", 4, NULL, "From 1 to 4 cores", NULL},
};

TABLE_TEST(scale_names_the_bottleneck_of_threads, planted)
{
    const char *bottleneck = planted[row].bottleneck;
    for (int work_ms = LEAST_WORK_MS;; work_ms *= 2) {
        compile("cc", "threads", work_ms);
        if (record_threads(bottleneck, "4", planted[row].length, work_ms) &&
            record_threads(bottleneck, "1", SIXTEENTHS, work_ms))
            break;
    }
    yajl_val scale = json_of_run(catscope("scale", "--json", "4", "1"));
    assert_contains(string(scale, "diagnosis"), "From 1 to 4 cores");
    assert_contains(string(scale, "diagnosis"), planted[row].diagnosis);
    if (!planted[row].part) {
        /* The stall that is allowed makes a quarter of this run; the others have planted half. */
        ck_assert(is_null(scale, "bottleneck") ||
                  real(member(scale, "bottleneck"), "growth") < 0.35);
        return;
    }
    ck_assert_str_eq(string(member(scale, "bottleneck"), "component"), planted[row].part);
    yajl_val finding = find_row(report("findings", "4"), "kind", "imbalance");
    if (planted[row].finding) {
        assert_contains(string(finding, "message"), planted[row].finding);
        ck_assert_str_eq(string(finding, "evidence"), "exact");
    } else {
        ck_assert(!finding || real(finding, "share") < 20);
    }
}

static const struct {
    const char *bottleneck;
    const char *scope;
    const char *message;
    bool third_waits; /* else it has a communicator to itself */
} late_ranks[] = {
    {"sender", "exchange", "MPI_Recv in exchange, 100% of it for rank 1 to send", true},
    {"uneven", "reduce", "MPI_Allreduce in reduce, 100% of it for rank 1.", true},
    {"split", "reduce", "MPI_Allreduce in reduce, 100% of it for rank 1.", false},
};

/* The folder of logs. Starting MPI takes any time, so only the planted scope is timed. */
static const char *record_ranks(const char *bottleneck, const char *scope)
{
    for (int work_ms = LEAST_WORK_MS;; work_ms *= 2) {
        const char *logs = formatted("logs-%d", work_ms);
        compile("mpicc", "ranks", work_ms);
        output_of(command(MPIRUN("3"), catscope_path(), "record", "--logs", logs, "--", "./ranks",
                          bottleneck));
        /* Rank 0 waits in that scope for nearly all of rank 1's work, unless it was stalled. */
        yajl_val waiting = row_with(stacks_of(logs, "--scope", scope), "rank", "0");
        if (integer(waiting, "total") / 1000000 >= work_ms * 3 / 4 &&
            is_on_time(integer(waiting, "total"), work_ms, work_ms))
            return logs;
    }
}

TABLE_TEST(a_late_rank_is_named, late_ranks)
{
    const char *logs = record_ranks(late_ranks[row].bottleneck, late_ranks[row].scope);
    yajl_val stacks = stacks_of(logs, "--scope", late_ranks[row].scope);
    ck_assert_double_gt(share(row_with(stacks, "rank", "0"), "imbalance"), 0.5);
    if (late_ranks[row].third_waits)
        ck_assert_double_gt(share(row_with(stacks, "rank", "2"), "imbalance"), 0.5);
    else
        ck_assert_int_eq(part(row_with(stacks, "rank", "2"), "imbalance"), 0);
    ck_assert_int_eq(part(row_with(stacks, "rank", "1"), "imbalance"), 0);
    assert_contains(output_of(catscope("report", "findings", logs, "--json")),
                    late_ranks[row].message);
}
