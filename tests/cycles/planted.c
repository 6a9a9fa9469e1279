/* Programs with one planted bottleneck each, recorded for real. */
#include <stdlib.h>

#include "tests/cycles/planted.h"

static const struct {
    const char *bottleneck;
    int milliseconds; /* on four threads; one takes 480 */
    const char *part; /* NULL if it scales */
    const char *diagnosis;
    const char *finding; /* NULL if there must be none of imbalance */
} planted[] = {
    {"serial", 390, "idle", "while one thread works alone", NULL},
    {"contended", 480, "sync", "pthread_mutex_lock in contended", NULL},
    {"uneven", 390, "imbalance", "pthread_barrier_wait in uneven",
     "pthread_barrier_wait in uneven"},
    {"triangle", 390, "imbalance", "in omp parallel in triangle",
     "implicit barrier in omp parallel"},
    {"even", 120, NULL, "From 1 to 4 cores", NULL},
};

/* The store is named after the number of threads. */
static void record_threads(const char *bottleneck, const char *threads, int milliseconds)
{
    output_of(
        catscope("record", "--mode", "light", "-o", threads, "--", "./app", bottleneck, threads));
    ck_assert_double_eq_tol((double)integer(report("summary", threads), "duration"),
                            milliseconds * MS, MS / 10);
}

TABLE_TEST(scale_names_the_bottleneck_of_threads, planted)
{
    setenv("OMP_WAIT_POLICY", "passive", 1);
    build_planted("cc", "threads");
    record_threads(planted[row].bottleneck, "4", planted[row].milliseconds);
    record_threads(planted[row].bottleneck, "1", 480);
    yajl_val scale = json_of_run(catscope("scale", "--json", "4", "1"));
    assert_contains(string(scale, "diagnosis"), "From 1 to 4 cores");
    assert_contains(string(scale, "diagnosis"), planted[row].diagnosis);
    if (planted[row].part)
        ck_assert_str_eq(string(member(scale, "bottleneck"), "component"), planted[row].part);
    else
        ck_assert(is_null(scale, "bottleneck"));
    yajl_val finding = find_row(report("findings", "4"), "kind", "imbalance");
    if (planted[row].finding) {
        assert_contains(string(finding, "message"), planted[row].finding);
        /* The machine may be busy. */
        ck_assert(is_null(finding, "hint_reason") ||
                  strstr(string(finding, "hint_reason"), "lacked a processor"));
    } else {
        ck_assert(!finding);
    }
}

static const struct {
    const char *arguments;
    const char *scope;
    const char *message;
    int milliseconds[3]; /* that each rank waits */
} late_ranks[] = {
    {"sender 2", "exchange", "MPI_Recv in exchange, 100% of it for rank 1 to send", {40, 0, 40}},
    {"uneven 2", "reduce", "MPI_Allreduce in reduce, 100% of it for rank 1.", {40, 0, 40}},
    {"split 2", "reduce", "MPI_Allreduce in reduce, 100% of it for rank 1.", {40, 0, 0}},
};

TABLE_TEST(a_late_rank_is_named, late_ranks)
{
    record_ranks("", "", late_ranks[row].arguments);
    yajl_val stacks = stacks_of("logs", "--scope", late_ranks[row].scope);
    for (int rank = 0; rank < 3; rank++)
        ck_assert_double_eq_tol(imbalance_of(stacks, rank), late_ranks[row].milliseconds[rank] * MS,
                                MS / 10);
    ck_assert(!boolean(stacks, "estimate"));
    assert_contains(output_of(catscope("report", "findings", "logs", "--json")),
                    late_ranks[row].message);
}
