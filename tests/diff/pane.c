/* Screens of the diff pane. */
#include "tests/diff/runs.h"

static void write_runs(void)
{
    /* clang-format off */
    RUN("a", ALLOCATE("grid", 2, 1024) ALLOCATE("steady", 3, 512)
             CALL("solve", 10, READ(2) READ(2) READ(2) READ(3)) CALL("gone", 20, READ(2) READ(3)));
    RUN("b", ALLOCATE("grid", 5, 3072) ALLOCATE("steady", 6, 512)
             CALL("solve", 13, READ(5) READ(6) READ(5) READ(6) READ(5)));
    /* clang-format on */
}

static const char *pane_after(const char *keys)
{
    write_runs();
    return screen(keys, "diff", "a", "b");
}

TEST(it_opens_with_totals_and_changes)
{
    const char *text = pane_after("");
    assert_contains(text, "[7 Diff]");
    assert_contains(line_with(text, "   peak "), "1.5 KiB     3.5 KiB    +2.0 KiB  +133%");
    assert_contains(line_with(text, "time (accesses)"), "6           5          -1   -17%");
    assert_contains(line_with(text, "   solve "), "self                4           5          +1");
    assert_contains(text, "- gone ");
    assert_lacks(text, "  steady ");
}

TEST(it_has_no_tab_without_a_baseline)
{
    write_runs();
    assert_lacks(screen("", "b"), "Diff");
}

TEST(the_status_tells_where_a_line_was)
{
    assert_contains(pane_after("/solve<Enter>"), "changed scope at a.c:13 (was a.c:10)");
}

TEST(it_sorts_filters_and_groups)
{
    assert_contains(line_with(pane_after("s"), ">"), "gone");
    assert_contains(line_with(pane_after("sS"), ">"), "main");
    assert_lacks(pane_after("\\solve<Enter>"), "gone");
    assert_contains(pane_after("\\zzz<Enter>"), "No change matches");
    assert_lacks(pane_after("b"), "at peak");
}

TEST(details_show_both_runs)
{
    write_runs();
    const char *text =
        output_of(catscope("diff", "a", "b", "--screen", "80x70", "--keys", "sss<Enter>"));
    assert_contains(line_with(text, "at peak "), "1.0 KiB      3.0 KiB");
    assert_contains(text, "a.c:2");
    assert_contains(text, "After");
}

TEST(the_selection_goes_to_other_panes_and_comes_back)
{
    assert_contains(line_with(pane_after("sss3"), ">"), "grid");
    assert_contains(line_with(pane_after("/solve<Enter>57"), ">"), "solve");
}

TEST(a_narrow_screen_keeps_the_change)
{
    write_runs();
    const char *text = output_of(catscope("diff", "a", "b", "--screen", "40x10", "--keys", "sss"));
    assert_contains(line_with(text, ">"), "grid");
    assert_contains(line_with(text, ">"), "+2.0 KiB");
}
