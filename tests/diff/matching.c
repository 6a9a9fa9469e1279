/* Which scopes and buffers are taken for the same, and what is said of them. */
#include "tests/diff/runs.h"

/* clang-format off */

TEST(moved_lines_are_no_change)
{
    RUN("a", ALLOCATE("u", 2, 100) ALLOCATE("malloc", 3, 50) LOOP(4, READ(2)) LOOP(5, READ(3) READ(3)));
    RUN("b", ALLOCATE("u", 3, 100) ALLOCATE("malloc", 4, 50) LOOP(5, READ(3)) LOOP(6, READ(4) READ(4)));
    ck_assert_int_eq(count_of(diff_json("a", "b")), 0);
    yajl_val all = diff_json("a", "b", "--all");
    ck_assert_int_eq(integer(row_with(all, "name", "loop", "line", "5"), "line_before"), 4);
    ck_assert_int_eq(integer(row_with(all, "name", "a.c:4"), "line_before"), 3);
}

TEST(namesakes_pair_up_in_the_order_of_the_source)
{
    RUN("a", ALLOCATE("u", 2, 8) LOOP(4, READ(2)) LOOP(5, READ(2) READ(2)));
    RUN("b", ALLOCATE("u", 2, 8) LOOP(5, READ(2)) LOOP(9, READ(2) READ(2) READ(2) READ(2) READ(2)));
    yajl_val diff = diff_json("a", "b");
    yajl_val loop = row_with(diff, "name", "loop");
    ck_assert_int_eq(integer(loop, "line"), 9);
    ck_assert_int_eq(integer(loop, "self_before"), 2);
    ck_assert_int_eq(integer(loop, "self_change"), 3);
    ck_assert_int_eq(integer(row_with(diff, "name", "main"), "self_change"), 0);
    ck_assert_int_eq(integer(row_with(diff, "name", "main"), "inclusive_change"), 3);
}

TEST(an_inserted_namesake_does_not_shift_the_others)
{
    RUN("a", ALLOCATE("malloc", 2, 10) ALLOCATE("malloc", 3, 20));
    RUN("b", ALLOCATE("malloc", 2, 7) ALLOCATE("malloc", 3, 10) ALLOCATE("malloc", 4, 20));
    yajl_val diff = diff_json("a", "b");
    ck_assert_int_eq(integer(row_with(diff, "kind", "buffer", "status", "added"), "bytes_after"), 7);
    ck_assert(!find_row(diff, "kind", "buffer", "status", "changed"));
}

TEST(namesakes_in_doubt_share_a_row)
{
    RUN("a", ALLOCATE("malloc", 2, 10) ALLOCATE("malloc", 3, 20));
    RUN("b", ALLOCATE("malloc", 2, 1) ALLOCATE("malloc", 3, 12) ALLOCATE("malloc", 4, 24));
    yajl_val shared = row_with(diff_json("a", "b"), "kind", "buffer");
    ck_assert(boolean(shared, "several"));
    ck_assert_int_eq(integer(shared, "bytes_before"), 30);
    ck_assert_int_eq(integer(shared, "bytes_after"), 37);
}

TEST(one_name_in_two_contexts_stays_apart)
{
    RUN("a", CALL("f", 10, ALLOCATE("tmp", 11, 100)) CALL("g", 20, ALLOCATE("tmp", 21, 200)));
    RUN("b", CALL("f", 10, ALLOCATE("tmp", 11, 200)) CALL("h", 20, ALLOCATE("tmp", 21, 40)));
    yajl_val diff = diff_json("a", "b");
    ck_assert_int_eq(integer(row_with(diff, "kind", "buffer", "context", "main > f"), "peak_change"), 100);
    ck_assert_int_eq(integer(row_with(diff, "kind", "buffer", "context", "main > g"), "peak_change"), -200);
    ck_assert_str_eq(string(row_with(diff, "name", "h"), "status"), "added");
    ck_assert_int_eq(integer(total_of(diff, "peak"), "change"), -60);
    ck_assert_int_eq(sum_of(diff, "peak_change", "kind", "buffer"), -60);
    ck_assert(is_null(row_with(diff, "kind", "buffer"), "traffic_after"));
}

TEST(a_buffer_outlasts_the_renaming_of_a_caller)
{
    RUN("a", CALL("old", 10, CALL("f", 20, ALLOCATE("tmp", 21, 100))));
    RUN("b", CALL("new", 10, CALL("f", 30, ALLOCATE("tmp", 31, 140))));
    yajl_val buffer = row_with(diff_json("a", "b"), "kind", "buffer");
    ck_assert_str_eq(string(buffer, "status"), "changed");
    ck_assert_int_eq(integer(buffer, "bytes_change"), 40);
}

/* clang-format on */

TEST(lines_within_python_names_may_move)
{
    write_json("a", "[{'ph':'X','name':'train.py(45): step','pid':1,'ts':0,'dur':10}]");
    write_json("b", "[{'ph':'X','name':'train.py(52): step','pid':9,'ts':70,'dur':12}]");
    yajl_val diff = diff_json("a", "b");
    ck_assert_int_eq(count_of(diff), 1);
    ck_assert_int_eq(integer(element(diff, 0), "self_change"), 2000);
    ck_assert(is_null(total_of(diff, "peak"), "after"));
}

TEST(different_clocks_give_no_time)
{
    RUN("a", ALLOCATE("u", 2, 8) READ(2));
    write_json("b", "[{'ph':'X','name':'main','pid':1,'ts':0,'dur':10}]");
    yajl_val diff = diff_json("a", "b", "--all");
    ck_assert(is_null(total_of(diff, "time"), "change"));
    ck_assert(is_null(row_with(diff, "name", "main"), "self_change"));
    ck_assert(!find_row(diff, "kind", "buffer"));
    assert_contains(output_of(catscope("diff", "a", "b")), "different clocks");
}

TEST(samples_are_compared_and_ranked_by_their_change)
{
    write_file("a", "main;slow 10\nmain;fast 100\nmain;same 5\n");
    write_file("b", "main;slow 60\nmain;fast 90\nmain;same 5\n");
    yajl_val diff = diff_json("a", "b");
    ck_assert_int_eq(count_of(diff), 3);
    ck_assert_str_eq(string(element(diff, 0), "name"), "slow");
    ck_assert_int_eq(integer(element(diff, 1), "self_change"), -10);
    ck_assert_int_eq(integer(element(diff, 2), "inclusive_change"), 40);
    ck_assert_int_eq(integer(total_of(diff, "samples"), "before"), 115);
    ck_assert_int_eq(count_of(diff_json("a", "b", "--top", "1")), 1);
    assert_contains(output_of(catscope("diff", "a", "b", "--top", "1")), "and 2 more");
}

TEST(names_stay_text)
{
    write_json("a", "[{'ph':'X','name':'=1+1\\u001b[2J','pid':1,'ts':0,'dur':1}]");
    write_json("b", "[{'ph':'X','name':'=1+1\\u001b[2J','pid':1,'ts':0,'dur':3}]");
    assert_contains(output_of(catscope("diff", "a", "b")), "=1+1?[2J");
    assert_contains(output_of(catscope("diff", "a", "b", "--csv")), "scope,changed,'=1+1?[2J,");
    ck_assert_str_eq(string(element(diff_json("a", "b"), 0), "name"), "=1+1\x1b[2J");
}
