/* The timeline: keys in, screen text out. */
#include <stdlib.h>

#include "tests/support/test.h"

#define HPCCG project_file("tests/data/hpccg.cats")

/* 630 ns on 63 columns is 10 ns a column, so the whole screen can be drawn by hand. */
TEST(a_small_trace_is_drawn_to_scale)
{
    setenv("LC_ALL", "C", 1);
    const char *trace = write_json(
        "small", "[{'ph': 'X', 'pid': 1, 'name': 'solve', 'ts': 0, 'dur': 0.629},"
                 " {'ph': 'X', 'pid': 1, 'name': 'setup', 'ts': 0.1, 'dur': 0.1},"
                 " {'ph': 'X', 'pid': 1, 'name': 'blink', 'ts': 0.3, 'dur': 0},"
                 " {'ph': 'X', 'pid': 1, 'name': 'gemm', 'cat': 'kernel', 'ts': 0.4, 'dur': 0.2}]");
    const char *shown = output_of(catscope("--screen", "80x10", "--keys", "jl", trace));
    ck_assert_str_eq(
        strchr(shown, '\n') + 1,
        "         300 ns  +0------------------+200 ns---v---------+400 ns-------------+--\n"
        " - stream 1      [solve                                                       ]\n"
        ">                          [setup   ]          |         {gemm              }\n"
        "\n"
        "\n"
        "--------------------------------------------------------------------------------\n"
        " blink  0 ns\n"
        " in solve\n"
        " ? help  / search  + - zoom  f fit  p peak  Enter details  o source  q quit\n");
}

TEST(the_stencil_shows_footprint_stack_and_lifetimes)
{
    const char *shown = screen("", STENCIL_LOG);
    assert_contains(shown, "peak 44.0 KiB · lowest possible 16.0 KiB");
    assert_contains(shown, "instructions, not time");
    assert_contains(shown, "(for t ×4");
    assert_contains(line_with(shown, " dead "), "·WWW");
    assert_lacks(line_with(shown, " dead "), "R");
    assert_lacks(line_with(shown, "unused "), "W");
    assert_contains(line_with(shown, " u  "), "─");
}

TEST(the_peak_key_lists_what_is_live_there)
{
    const char *shown = screen("p", STENCIL_LOG);
    assert_contains(shown, "7 live at the peak by size");
    assert_contains(shown, "8.0 KiB live at the peak");
    assert_contains(screen("pG", STENCIL_LOG), "norms  32 B  stencil.c:49");
    assert_contains(screen("p<Esc>", STENCIL_LOG), "7 buffers by size");
}

/* HPCCG has 74 scopes, of which 48 have no length. */
TEST(stepping_reaches_every_scope_once)
{
    char back[75] = "";
    char forth[74] = "";
    memset(back, ',', sizeof back - 1);
    memset(forth, '.', sizeof forth - 1);
    assert_contains(screen(back, HPCCG), "No earlier event");
    assert_lacks(screen(formatted("%s%s", back, forth), HPCCG), "No later event");
    assert_contains(screen(formatted("%s%s.", back, forth), HPCCG), "No later event");
}

TEST(zooming_parts_scopes_that_share_a_time)
{
    const char *trace = project_file("tests/data/gemm.cats");
    assert_lacks(line_with(screen("", trace), "thread 0"), "_GLOBAL");
    assert_contains(line_with(screen("hf", trace), "thread 0"), "[_GLOBAL__sub_I_gemm.cpp");
}

TEST(search_counts_visits_and_then_buffers)
{
    assert_contains(screen("/laplace<Enter>", STENCIL_LOG), "/laplace  match 1 of 4");
    assert_contains(screen("/laplace<Enter>nnnn", STENCIL_LOG), "match 1 of 4");
    const char *shown = screen("/laplace<Enter>Nf", STENCIL_LOG);
    assert_contains(shown, "laplace  11,301 instructions  stencil.c:16");
    assert_contains(shown, "in main › for t › step");
    assert_contains(shown, "(for i ×30");
    assert_contains(screen("/norms<Enter>", STENCIL_LOG), "norms  32 B");
    assert_contains(screen("/Laplace<Enter>", STENCIL_LOG), "no match");
}

TEST(a_filter_narrows_the_buffers_until_escape)
{
    const char *shown = screen("\\de<Enter>", STENCIL_LOG);
    assert_contains(shown, "1 buffer by size");
    assert_contains(shown, "filter: de");
    assert_contains(screen("\\de<Enter><Esc>", STENCIL_LOG), "7 buffers");
}

/* Each of laplace, scale and add_into takes 900 steps for each call. */
TEST(a_range_narrows_the_other_panes)
{
    assert_contains(screen("/laplace<Enter>vv", STENCIL_LOG), "range of 11,301 instructions");
    const char *shown = screen("/laplace<Enter>vlv3", STENCIL_LOG);
    assert_contains(line_with(shown, "tmp  "), "900   1.8k");
    assert_lacks(shown, "result");
    assert_contains(screen("/laplace<Enter>vlv3<Esc>", STENCIL_LOG), "result");
}

static const char *many_threads(int count)
{
    struct bytes text = {0};
    for (int thread = 0; thread < count; thread++)
        bytes_printf(&text,
                     "%c{'ph': 'X', 'pid': 1, 'tid': %d, 'name': 'work', 'ts': 0, 'dur': 9},"
                     "{'ph': 'X', 'pid': 1, 'tid': %d, 'name': 'part', 'ts': 3, 'dur': 3}",
                     thread ? ',' : '[', thread, thread);
    return write_json("threads", keep(bytes_release(&text)));
}

TEST(many_tracks_fold_into_rows_and_then_bands)
{
    assert_contains(line_with(screen("", many_threads(12)), "thread 11"), "|part");
    assert_lacks(screen("<Lt>", many_threads(12)), "part");
    assert_contains(screen("", many_threads(180)), "▸ 10 tracks");
    assert_contains(screen("j j ", many_threads(180)), "▾ thread 11");
}

TEST(counters_markers_arguments_and_flows_show)
{
    const char *trace = write_json(
        "trace", "[{'ph': 'X', 'pid': 1, 'tid': 1, 'name': 'launch', 'ts': 0, 'dur': 2, 'args': "
                 "{'grid': [4, 1]}},"
                 " {'ph': 's', 'pid': 1, 'tid': 1, 'id': 1, 'ts': 1}, {'ph': 'f', 'pid': 1, 'tid': "
                 "2, 'id': 1, 'ts': 3},"
                 " {'ph': 'X', 'pid': 1, 'tid': 2, 'name': 'axpy', 'ts': 6, 'dur': 3},"
                 " {'ph': 'i', 'pid': 1, 'tid': 3, 'name': 'checkpoint', 'ts': 4},"
                 " {'ph': 'C', 'pid': 1, 'name': 'queue', 'ts': 0, 'args': {'depth': 2.5}}]");
    assert_contains(screen("", trace), "◆checkpoint");
    assert_contains(screen("]", trace), "axpy  3.00 us");
    assert_contains(screen("][", trace), "launch  2.00 us");
    assert_contains(screen("<Enter>", trace), "grid: [4, 1]");
    assert_contains(screen("G", trace), "queue depth = 2.5");
}
