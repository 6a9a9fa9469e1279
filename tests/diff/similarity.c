/* Overlap and hot-edge coverage, on trees that are worked out in the comments. */
#include "tests/diff/runs.h"

static const struct {
    const char *before;
    const char *after;
    const char *threshold;
    double overlap;
    int hot;
    int covered;
} pairs[] = {
    /* Only shares matter. */
    {"m;a 1\nm;b 3\n", "m;a 100\nm;b 300\n", "0.1", 100, 2, 2},
    /* min(50, 25) + min(30, 25) + min(20, 0) + min(0, 50); c is hot before and missing after. */
    {"m;a 50\nm;b 30\nm;c 20\n", "m;a 1\nm;b 1\nm;d 2\n", "0.1", 50, 3, 2},
    /* The other way round the overlap is the same. At 0.6 only d is hot. */
    {"m;a 1\nm;b 1\nm;d 2\n", "m;a 50\nm;b 30\nm;c 20\n", "0.6", 50, 1, 0},
    /* One function under two callers is two edges. */
    {"m;a;x 1\n", "m;b;x 1\n", "0.1", 0, 1, 0},
    /* Just a tenth is hot, though 0.1 * 30 > 3 in doubles. 30/35 + 2/35 + 2/35, and b cools. */
    {"m;a 30\nm;b 3\nm;c 2\n", "m;a 30\nm;b 2\nm;c 3\n", "0.1", 100.0 * 34 / 35, 2, 1},
    /* An inner edge has its own weight, not its callees': min(10, 60) + min(90, 40). */
    {"m;a 10\nm;a;b 90\n", "m;a 60\nm;a;b 40\n", "0.5", 50, 1, 1},
    /* At 0, every edge with a weight is hot, which m is not. */
    {"m;a 1\nm;b 999\n", "m;b 1\n", "0", 99.9, 2, 1},
};

static yajl_val trees_of(const char *before, const char *after, const char *threshold)
{
    return member(diff_json("--hot", threshold, before, after), "trees");
}

TABLE_TEST(both_measures_are_as_on_paper, pairs)
{
    yajl_val trees = trees_of(write_file("a", pairs[row].before), write_file("b", pairs[row].after),
                              pairs[row].threshold);
    ck_assert_double_eq_tol(real(trees, "overlap"), pairs[row].overlap, 0.001);
    ck_assert_int_eq(integer(trees, "hot_edges"), pairs[row].hot);
    ck_assert_int_eq(integer(trees, "covered_edges"), pairs[row].covered);
    ck_assert_double_eq_tol(real(trees, "hot_edge_coverage"),
                            100.0 * pairs[row].covered / pairs[row].hot, 0.001);
}

/* main, a, a and b are entered, so the shares are 25, 50 and 25 against 0, 25 and 75. */
TEST(scopes_weigh_their_calls_and_compare_with_samples)
{
    RUN("a", CALL("a", 2, ) CALL("a", 2, ) CALL("b", 3, ));
    yajl_val trees = trees_of("a", write_file("b", "main;a 1\nmain;b 3\n"), "0.1");
    ck_assert_double_eq_tol(real(trees, "overlap"), 50, 0.001);
    ck_assert_int_eq(integer(trees, "shared_edges"), 3);
}

TEST(the_report_and_the_pane_say_the_same)
{
    write_file("a", pairs[1].before);
    write_file("b", "m;a 1\nm;b 1\nm;d;e 2\n");
    const char *words = "overlap 50.0%, hot-edge coverage 66.7% (2 of 3 at 0.1)";
    const char *text = output_of(catscope("diff", "a", "b"));
    assert_contains(text, words);
    assert_contains(text, "3 in both, 1 only before, 2 only after");
    assert_contains(output_of(catscope("diff", "a", "b", "--screen", "80x24")), words);
}

TEST(without_two_trees_there_is_no_similarity)
{
    write_json("a", "[{'ph':'C','name':'n','pid':1,'ts':1,'args':{'v':1}}]");
    write_file("b", "m;a 1\n");
    ck_assert(is_null(diff_json("a", "b"), "trees"));
    assert_lacks(output_of(catscope("diff", "a", "b")), "overlap");
}

static const char *const bad_thresholds[] = {"1.1", "-0.1", "10%", "", "x"};

TABLE_TEST(a_threshold_is_a_share, bad_thresholds)
{
    const struct run run = catscope("diff", "--hot", bad_thresholds[row], "a", "b");
    ck_assert_int_eq(run.status, 2);
    assert_contains(run.err, "from 0 to 1");
}
