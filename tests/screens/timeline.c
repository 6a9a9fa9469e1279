/* The timeline: keys in, screen text out. */
#include <stdlib.h>

#include "tests/support/test.h"

#define HPCCG project_file("tests/data/hpccg.cats")

/* 630 ns on 63 columns is 10 ns a column, so the whole screen can be drawn by hand. */
TEST(a_small_trace_is_drawn_to_scale)
{
    setenv("LC_ALL", "C", 1);
    const char *trace =
        write_json("small", "[{'ph': 'X', 'pid': 1, 'name': 'solve', 'ts': 0, 'dur': 0.629},"
                            " {'ph': 'X', 'pid': 1, 'name': 'setup', 'ts': 0.1, 'dur': 0.1},"
                            " {'ph': 'X', 'pid': 1, 'name': 'blink', 'ts': 0.3, 'dur': 0},"
                            " {'ph': 'X', 'pid': 1, 'name': 'gemm', 'ts': 0.4, 'dur': 0.2}]");
    const char *shown = output_of(catscope("--screen", "80x10", "--keys", "jl", trace));
    ck_assert_str_eq(
        strchr(shown, '\n') + 1,
        "         300 ns  +0------------------+200 ns---v---------+400 ns-------------+--\n"
        " - thread 1 100% [solve                                                        ]\n"
        ">                          [setup   ]          _         [gemm              ]\n"
        "\n"
        "\n"
        "--------------------------------------------------------------------------------\n"
        " blink  0 ns\n"
        " in solve\n"
        " ? help  x program order  + - zoom  f fit  u calls  v range  0 whole  q quit\n");
}

/* The text of `row` in the column in which `part` starts in `heading`. The screen is in ASCII. */
static char under(const char *heading, const char *part, const char *row)
{
    assert_contains(heading, part);
    return row[strstr(heading, part) - heading];
}

TEST(in_program_order_each_kernel_stands_once_above_what_it_reads_and_writes)
{
    setenv("LC_ALL", "C", 1);
    const char *shown = screen("", STENCIL_LOG);
    assert_contains(shown, "peak 44.0 KiB | lowest possible 16.0 KiB");
    assert_contains(shown, "program order");
    assert_contains(shown, "(for t:54 x4");
    const char *kernels = line_with(shown, "[laplace");
    assert_lacks(strstr(kernels, "[laplace") + 1, "[laplace");
    ck_assert_int_eq(under(kernels, "[laplace", line_with(shown, " u  ")), 'R');
    ck_assert_int_eq(under(kernels, "[laplace", line_with(shown, " tmp ")), 'W');
    ck_assert_int_eq(under(kernels, "[scale", line_with(shown, " tmp ")), 'X');
    ck_assert_int_eq(under(kernels, "[scale", line_with(shown, " u  ")), '-');
    ck_assert_int_eq(under(kernels, "[scale", line_with(shown, " init ")), '.');
    assert_lacks(line_with(shown, " dead "), "R");
    assert_lacks(line_with(shown, "unused "), "W");
}

TEST(one_key_changes_the_axis_and_keeps_the_selection)
{
    const char *in_time = screen("lx", STENCIL_LOG);
    assert_contains(in_time, " scale  5,649 instructions");
    assert_contains(line_with(in_time, " dead "), "·W━━━");
    assert_contains(line_with(in_time, "▼"), "200k");
    ck_assert_str_eq(screen("lxx", STENCIL_LOG), screen("l", STENCIL_LOG));
    assert_contains(screen("x/add_into<Enter>nnx", STENCIL_LOG), " add_into  5,649 instructions");
}

TEST(in_program_order_the_keys_zoom_fold_and_follow_a_buffer)
{
    assert_lacks(screen("+", STENCIL_LOG), "copy");
    ck_assert_str_eq(screen("+0", STENCIL_LOG), screen("", STENCIL_LOG));
    assert_contains(screen(" ", STENCIL_LOG), "(for i");
    assert_contains(screen("<Lt>", STENCIL_LOG), " step  ");

    assert_contains(screen("/dead<Enter>,gj", STENCIL_LOG), " fill  ");
}

TEST(the_peak_key_lists_what_is_live_there)
{
    const char *shown = screen("p", STENCIL_LOG);
    assert_contains(shown, "7 live at the peak, ");
    assert_contains(shown, "8.0 KiB live at the peak");
    assert_contains(screen("p/norms<Enter>", STENCIL_LOG), "norms  32 B  stencil.c:49");
    assert_contains(screen("p<Esc>", STENCIL_LOG), "7 buffers by size");
}

/* HPCCG has 74 scopes, of which 48 have no length. */
TEST(stepping_reaches_every_scope_once)
{
    char back[75] = "";
    char forth[74] = "";
    memset(back, ',', sizeof back - 1);
    memset(forth, '.', sizeof forth - 1);
    assert_contains(screen(formatted("x%s", back), HPCCG), "No earlier event");
    assert_lacks(screen(formatted("x%s%s", back, forth), HPCCG), "No later event");
    assert_contains(screen(formatted("x%s%s.", back, forth), HPCCG), "No later event");
}

TEST(a_search_zooms_to_a_scope_that_is_too_short_to_see)
{
    const char *trace =
        write_json("t", "[{'ph': 'X', 'pid': 1, 'name': 'main', 'ts': 0, 'dur': 9000},"
                        " {'ph': 'X', 'pid': 1, 'name': 'brief', 'ts': 500, 'dur': 2},"
                        " {'ph': 'X', 'pid': 1, 'name': 'next', 'ts': 503, 'dur': 4}]");
    assert_lacks(screen("", trace), "[brief");
    const char *found = line_with(screen("/brief<Enter>", trace), "[brief");
    assert_contains(found, "[next");
}

TEST(search_counts_visits_and_then_buffers)
{
    assert_contains(screen("/laplace<Enter>", STENCIL_LOG), "/laplace  match 1 of 1");
    assert_contains(screen("x/laplace<Enter>", STENCIL_LOG), "/laplace  match 1 of 4");
    assert_contains(screen("x/laplace<Enter>nnnn", STENCIL_LOG), "match 1 of 4");
    const char *shown = screen("x/laplace<Enter>Nf", STENCIL_LOG);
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
    const char *shown = screen("/laplace<Enter>vlv3b/tmp<Enter>", STENCIL_LOG);
    assert_contains(shown, "2.7k accesses");
    assert_lacks(shown, "result");
    assert_contains(screen("/laplace<Enter>vlv3b<Esc>", STENCIL_LOG), "result");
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
    const char *twelve = screen("", many_threads(12));
    assert_contains(twelve, "12 threads");
    assert_contains(twelve, "compute 100%");
    assert_contains(line_with(twelve, "▸ thread 11 "), "|part");
    assert_lacks(line_with(screen("<Lt>", many_threads(12)), "▸ thread 11 "), "part");
    assert_contains(screen("", many_threads(180)), "▸ 13 tracks");
    assert_contains(screen("j j ", many_threads(180)), "▾ thread 13 ");
}

TEST(a_pinned_track_stays_on_top_and_a_hidden_one_comes_back)
{
    const char *trace = many_threads(40);
    const char *pinned = screen("zG*G", trace);
    ck_assert(strstr(pinned, "▪ thread 39 ") &&
              strstr(pinned, "▪ thread 39 ") < strstr(pinned, "▾ thread 38 "));
    assert_lacks(pinned, "▾ thread 0 ");
    trace = many_threads(3);
    assert_lacks(screen("X", trace), "thread 0");
    assert_contains(screen("X<Esc>", trace), "thread 0");
}

/* In each 10 us, stream 7 works for 1, and stream 8 for 9 of which 1 overlaps. */
TEST(dense_cells_show_how_full_they_are)
{
    struct bytes text = {0};
    for (int at = 0; at < 2 * 6300; at++)
        bytes_printf(&text,
                     "%c{'ph':'X','cat':'kernel','name':'k%d','pid':0,'tid':%d,'ts':%d,'dur':%d,"
                     "'args':{'device':0,'stream':%d}}",
                     at ? ',' : '[', at % 7, 7 + at % 2, at / 2 * 10, at % 2 ? 9 : 1, 7 + at % 2);
    const char *shown = screen("", write_json("t", keep(bytes_release(&text))));
    assert_contains(line_with(shown, "stream 7"), "10% ▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁");
    assert_contains(line_with(shown, "stream 8"), "90% ▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆");
    assert_contains(line_with(shown, "gpu:0"), "90% ▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆");
}

TEST(a_gap_can_be_selected_and_a_range_is_summed_up_in_place)
{
    const char *trace =
        write_json("t", "[{'ph': 'X', 'pid': 1, 'name': 'load', 'ts': 0, 'dur': 10},"
                        " {'ph': 'X', 'pid': 1, 'name': 'solve', 'ts': 40, 'dur': 60}]");
    assert_contains(screen("", trace), "in view: solve 60%, load 10%");
    assert_contains(screen("l", trace), "between scopes for 30.0 us, after load\n before solve");
    assert_contains(screen("vlv", trace), "0 to 40 us: load 25%\n");
}

TEST(the_cursor_leaves_the_figures_of_the_ruler)
{
    const char *trace =
        write_json("t", "[{'ph': 'X', 'pid': 1, 'name': 'solve', 'ts': 0, 'dur': 0.629}]");
    assert_contains(screen(":goto 215ns<Enter>", trace), "┬200 ns─");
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
    assert_contains(screen("", trace), "└──");
}
