/*
 * The expected figures are NumPy's and SciPy's for the workloads' shares X: numpy.linalg.svd() of
 * X - X.mean(0), with each axis turned so that its largest loading is positive, and
 * scipy.cluster.hierarchy.linkage(X, "average").
 */
#include "tests/cycles/traces.h"

enum {
    WORKLOADS = 8,
    PARTS = 5,
    COMPONENTS = 4
};

static const char *const parts[PARTS] = {"compute", "communication", "sync", "io", "idle"};
static const char *const scopes_of_parts[PARTS] = {"work", "MPI_Send", "sem_wait", "read", "sleep"};
static const int microseconds[WORKLOADS][PARTS] = {
    {90, 5, 3, 2, 0},  {170, 14, 4, 6, 6},   {40, 50, 5, 1, 4}, {35, 55, 2, 3, 9},
    {30, 5, 60, 2, 3}, {50, 21, 110, 5, 14}, {20, 2, 3, 70, 5}, {45, 30, 20, 3, 2}};

static const double variances[COMPONENTS] = {0.099870138210, 0.073968436570, 0.060873568547,
                                             0.000456162886};
static const double explained[COMPONENTS] = {0.424675160604, 0.314534036331, 0.258851073629,
                                             0.001939729436};
static const double loadings[COMPONENTS][PARTS] = {
    {0.792184807984, 0.081660266669, -0.513550389202, -0.316409403505, -0.043885281946},
    {-0.080637944189, -0.085568127930, -0.617627982212, 0.777606915978, 0.006227138352},
    {-0.374520599010, 0.842834419471, -0.323375311278, -0.203406805746, 0.058468296563},
    {-0.160234430988, -0.275026976285, -0.224120684890, -0.232030698341, 0.891412790504},
};
static const double scores[WORKLOADS][COMPONENTS] = {
    {0.445885434588, 0.006223878845, -0.227010536291, -0.008991723432},
    {0.408564250920, 0.022683576628, -0.188474083999, 0.020182742173},
    {0.077677825570, -0.011842349899, 0.337430545670, -0.019142242360},
    {0.037556240159, 0.024755385638, 0.394348328594, 0.027101125376},
    {-0.323465730506, -0.297254490352, -0.184868055417, -0.013857471511},
    {-0.336243595074, -0.262910320954, -0.102295668998, 0.024730158716},
    {-0.328446397482, 0.594321543397, -0.125524362648, -0.001787047798},
    {0.018471971824, -0.075977223302, 0.096393833088, -0.028235541163},
};
static const struct {
    int left;
    int right;
    double distance;
    int size;
} merges[WORKLOADS - 1] = {
    {0, 1, 0.063245553203, 2},  {2, 3, 0.091253596833, 2},   {4, 5, 0.098234413522, 2},
    {7, 9, 0.288218717310, 3},  {10, 11, 0.626625189814, 5}, {8, 12, 0.703855936119, 7},
    {6, 13, 0.881415126062, 8},
};

#define ALL "w0", "w1", "w2", "w3", "w4", "w5", "w6", "w7"
#define assert_near(value, expected) ck_assert_double_eq_tol(value, expected, 1e-11)

static void write_workloads(void)
{
    for (int workload = 0; workload < WORKLOADS; workload++) {
        struct scope_of_trace scopes[PARTS + 1] = {{0}};
        for (int at = 0, time = 0; at < PARTS; time += microseconds[workload][at++])
            scopes[at] = (struct scope_of_trace){1, 1, scopes_of_parts[at], time,
                                                 time + microseconds[workload][at]};
        write_scopes(formatted("w%d", workload), scopes, "");
    }
}

TEST(components_and_merges_equal_scipys)
{
    write_workloads();
    yajl_val result = json_of_run(catscope("cluster", "--json", ALL));
    yajl_val components = member(result, "principal_components");
    ck_assert_uint_eq(count_of(components), COMPONENTS);
    for (size_t at = 0; at < COMPONENTS; at++) {
        assert_near(real(element(components, at), "variance"), variances[at]);
        assert_near(real(element(components, at), "explained"), explained[at]);
        for (size_t index = 0; index < PARTS; index++)
            assert_near(real(member(element(components, at), "loadings"), parts[index]),
                        loadings[at][index]);
        for (size_t run = 0; run < WORKLOADS; run++)
            assert_near(YAJL_GET_DOUBLE(element(member(element(result, run), "scores"), at)),
                        scores[run][at]);
    }
    for (size_t at = 0; at < COUNT_OF(merges); at++) {
        yajl_val merge = element(member(result, "merges"), at);
        ck_assert_int_eq(integer(merge, "left"), merges[at].left);
        ck_assert_int_eq(integer(merge, "right"), merges[at].right);
        ck_assert_int_eq(integer(merge, "size"), merges[at].size);
        assert_near(real(merge, "distance"), merges[at].distance);
    }
    /* The widest gap lies between the fourth merge and the fifth. */
    ck_assert_int_eq(integer(result, "clusters"), 4);
    ck_assert_int_eq(integer(element(result, 7), "cluster"),
                     integer(element(result, 2), "cluster"));
    ck_assert_int_ne(integer(element(result, 7), "cluster"),
                     integer(element(result, 4), "cluster"));
}

TEST(the_pane_shows_the_tree_the_plot_and_the_loadings)
{
    write_workloads();
    const char *shown = screen("/w0<Enter>", "cluster", ALL);
    assert_contains(shown, "[D Cluster]");
    assert_contains(line_with(shown, ">"), "w0");
    assert_contains(shown, "of 4  nearest: w1");
    assert_contains(line_with(shown, "variance"), formatted("%.0f%%", 100 * explained[0]));
    assert_contains(shown, "PC1 across, PC2 up");
    assert_contains(screen("-", "cluster", ALL), "of 3");
    assert_lacks(screen("b", "cluster", ALL), "loadings");
    assert_lacks(screen("bb", "cluster", ALL), "distance");
    output_of(catscope("cluster", "--screen", "40x10", "--keys", "G|", ALL));
}

TEST(equal_workloads_have_no_components)
{
    write_workloads();
    yajl_val result = json_of_run(catscope("cluster", "--json", "w2", "w2", "w2"));
    ck_assert_uint_eq(count_of(member(result, "principal_components")), 0);
    ck_assert_int_eq(integer(result, "clusters"), 1);
    assert_contains(output_of(catscope("cluster", "w2", "w2")), "the same shares");
}

TEST(workloads_that_all_differ_are_still_grouped)
{
    write_workloads();
    ck_assert_int_lt(
        integer(json_of_run(catscope("cluster", "--json", "w0", "w2", "w4", "w6")), "clusters"), 4);
}

TEST(labels_name_the_workloads_and_stay_text)
{
    write_workloads();
    const char *csv = output_of(catscope("cluster", "--csv", "w0", "w2", "--label", "=a,b\x1b"));
    assert_contains(csv, "run,cluster,pc1,total,compute");
    assert_lacks(csv, "\n=a");
    assert_contains(output_of(catscope("cluster", "w0", "w2", "--label", "=a,b\x1b")), " b? ");
}

TEST(stacks_of_different_origins_are_refused)
{
    write_workloads();
    const struct run run =
        catscope("cluster", "w0", write_file("stat", "9,,cycles,5,100.00,25.0,%  tma_retiring\n"));
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, "come from measured times and from hardware counters");
    assert_contains(catscope("cluster", "w0", project_file("tests/data/format-1/halo.catsdb")).err,
                    "imbalance is unknown in");
    assert_contains(catscope("cluster", "w0", project_file("tests/data/gemm.cats")).err,
                    "gemm.cats has no cycle stack");
    ck_assert_int_eq(catscope("cluster", "w0").status, 2);
}
