/* The findings pane, on the stencil: a grid has 8 KiB, and five and a half are live at the peak. */
#include <stdlib.h>

#include "tests/support/test.h"

#ifdef __x86_64__

#define STENCIL                                                \
    project_file("examples/demo/stencil.lackey.zst"), "--exe", \
        project_file("examples/demo/stencil.elf")

TEST(a_row_has_the_gain_the_place_and_the_evidence)
{
    const char *shown = screen("4/late<Enter>", STENCIL);
    const char *line = line_with(shown, "late free");
    ck_assert_int_eq(line[0], '>');
    assert_contains(line, "8.0 KiB peak");
    assert_contains(line, "stencil.c:45");
    assert_contains(line, "hint");
    assert_contains(shown, "Free it just after the call to copy (stencil.c:52).");
}

static const struct {
    const char *keys;
    const char *title;
} choices[] = {
    {"4j", "with all fixes: 16.0 KiB"},
    {"4/late<Enter><Space>", "with the chosen fixes: 36.0 KiB"},
    {"4/late<Enter><Space><Space>", "with all fixes: 16.0 KiB"},
    {"4/late<Enter><Space>/early<Enter><Space>", "with the chosen fixes: 28.0 KiB"},
    /* `result` cannot move into storage that is freed early, so the two do not add up. */
    {"4a/late<Enter><Space>/reusable<Enter><Space>", "with the chosen fixes: 36.0 KiB"},
    {"4/late<Enter><Space>a", "with the chosen fixes: 36.0 KiB"},
    {"4jz", "with the chosen fixes: 16.0 KiB"},
};

TABLE_TEST(chosen_fixes_redraw_the_footprint_inside_todays, choices)
{
    assert_contains(line_with(screen(choices[row].keys, STENCIL), "today: 44.0 KiB"),
                    choices[row].title);
}

TEST(the_redrawn_footprint_is_lower)
{
    setenv("LC_ALL", "C", 1);
    const char *shown = output_of(catscope("--screen", "200x50", "--keys", "4z", STENCIL));
    const char *top = line_with(shown, " 44K ");
    /* The row of the peak has only today's shade, and the lowest row the prediction too. */
    assert_contains(top, "==========");
    assert_lacks(top, "#");
    assert_contains(strstr(shown, " 44K "), "##########");
    assert_contains(strstr(shown, " 44K "), "|laplace");
    for (const char *at = shown; *at; at++)
        ck_assert_int_lt((unsigned char)*at, 128);
}

static const struct {
    const char *keys;
    const char *tab;
    const char *cursor;
} evidence[] = {
    {"4/late<Enter><Enter>", "[1 Timeline]", "init"},
    {"4a/add_into<Enter><Enter>", "[2 Dataflow]", "for i:26"},
    {"4a/add_into<Enter><Enter>4", "[4 Findings]", "scale, add_into"},
};

TABLE_TEST(enter_shows_the_evidence_in_its_pane, evidence)
{
    const char *shown = screen(evidence[row].keys, STENCIL);
    assert_contains(shown, evidence[row].tab);
    assert_contains(line_with(strstr(shown, "\n>") + 1, ">"), evidence[row].cursor);
}

TEST(enter_shows_a_walk_in_the_access_pane)
{
    const char *shown =
        screen("4/strided<Enter><Enter>", project_file("tests/data/patterns.lackey.zst"), "--exe",
               project_file("tests/data/patterns.elf"));
    assert_contains(shown, "[3 Access]");
    assert_contains(shown, " col_walk reads a ");
}

TEST(the_filter_and_all_change_the_rows)
{
    const char *filtered = screen("4\\fusable<Enter>", STENCIL);
    assert_contains(filtered, "laplace, scale");
    assert_lacks(filtered, "late free");
    assert_contains(screen("4\\leak<Enter>", STENCIL), "No finding matches the filter.");
    assert_contains(line_with(screen("4a\\leak<Enter>", STENCIL), "> "), "norms");
}

#endif

TEST(a_trace_without_findings_says_what_it_lacks)
{
    const char *trace =
        write_json("trace.json", "[{'ph':'X','name':'f','pid':1,'tid':1,'ts':0,'dur':5}]");
    const char *shown = screen("4<Space><Enter>z/x<Enter>", trace);
    assert_contains(shown, "No findings");
    assert_contains(shown, "--mode");
}
