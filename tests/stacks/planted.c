/* Programs with one planted bottleneck each, recorded for real. Their work is sleep (see them). */
#include "tests/stacks/traces.h"
#include "tests/support/programs.h"

static const char *record_threads(const char *bottleneck, const char *threads)
{
    const char *store = formatted("%s-%s", bottleneck, threads);
    output_of(
        catscope("record", "--mode", "light", "-o", store, "--", "./threads", bottleneck, threads));
    return store;
}

static const struct {
    const char *bottleneck;
    const char *part; /* NULL if it scales */
    const char *diagnosis;
    const char *finding; /* NULL if there must be none of imbalance */
} planted[] = {
    {"serial", "idle", "while one thread works alone", NULL},
    {"contended", "sync", "pthread_mutex_lock in contended", NULL},
    {"uneven", "imbalance", "pthread_barrier_wait in uneven", "pthread_barrier_wait in uneven"},
    {"triangle", "imbalance", "in omp parallel in triangle", "implicit barrier in omp parallel"},
    {"even", NULL, "From 1 to 4 cores", NULL},
};

TABLE_TEST(scale_names_the_bottleneck_of_threads, planted)
{
    output_of(command("cc", "-g", "-O0", "-fopenmp", "-pthread", "-o", "threads",
                      project_file("tests/data/planted/threads.c")));
    const char *four = record_threads(planted[row].bottleneck, "4");
    yajl_val scale = json_of_run(
        catscope("scale", "--json", four, record_threads(planted[row].bottleneck, "1")));
    assert_contains(string(scale, "diagnosis"), "From 1 to 4 cores");
    assert_contains(string(scale, "diagnosis"), planted[row].diagnosis);
    if (!planted[row].part) {
        /* A crowded machine adds to any part, but far less than the others have planted. */
        ck_assert(is_null(scale, "bottleneck") ||
                  real(member(scale, "bottleneck"), "growth") < 0.35);
        return;
    }
    ck_assert_str_eq(string(member(scale, "bottleneck"), "component"), planted[row].part);
    yajl_val finding = find_row(report("findings", four), "kind", "imbalance");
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

TABLE_TEST(a_late_rank_is_named, late_ranks)
{
    output_of(
        command("mpicc", "-g", "-O0", "-o", "ranks", project_file("tests/data/planted/ranks.c")));
    output_of(command(MPIRUN("3"), catscope_path(), "record", "--logs", "logs", "--", "./ranks",
                      late_ranks[row].bottleneck));
    yajl_val stacks = stacks_of("logs", "--scope", late_ranks[row].scope);
    ck_assert_double_gt(share(row_with(stacks, "rank", "0"), "imbalance"), 0.5);
    if (late_ranks[row].third_waits)
        ck_assert_double_gt(share(row_with(stacks, "rank", "2"), "imbalance"), 0.5);
    else
        ck_assert_int_eq(part(row_with(stacks, "rank", "2"), "imbalance"), 0);
    ck_assert_int_eq(part(row_with(stacks, "rank", "1"), "imbalance"), 0);
    assert_contains(output_of(catscope("report", "findings", "logs", "--json")),
                    late_ranks[row].message);
}
