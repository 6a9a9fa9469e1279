/* The dataflow and access panes, and what holds for every pane. */
#include <stdlib.h>

#include "base/intern.h"
#include "base/text.h"
#include "tests/support/test.h"

TEST(dataflow_opens_in_the_main_loop_and_names_what_each_kernel_uses)
{
    setenv("LC_ALL", "C", 1);
    const char *shown = screen("2", STENCIL_LOG);
    assert_contains(shown, "  + fill:51       6.3%                                  init\n"
                           "  + copy:52       1.8%  init                            u\n"
                           "  + fill:53       6.3%                                  dead!\n"
                           "  - for t:54 x4    34%\n"
                           "   - step          33%\n"
                           ">   + laplace      16%  u                               tmp\n"
                           "    + scale       8.2%  tmp                             tmp\n"
                           "    + add_into    8.2%  u tmp                           u\n"
                           "  + copy:58       1.8%  u                               result\n");
    /* Each of 4 steps writes 900 doubles. */
    assert_contains(line_with(shown, "@ add_into"), "laplace -- tmp 28.1 KiB -");
    assert_contains(line_with(shown, "@ add_into"), "> scale");
}

TEST(no_two_buffers_share_a_lane)
{
    setenv("LC_ALL", "C", 1);
    assert_contains(screen("2x", STENCIL_LOG),
                    "                        init                    tmp\n"
                    "                                u                       result\n"
                    " kernel          instr                  dead\n"
                    " - main            55%  |       |       |       |       |\n"
                    "  + fill:51       6.3%  W       |       |       |       |\n"
                    "  + copy:52       1.8%  R       W       |       |       |\n"
                    "  + fill:53       6.3%          |       W!      |       |\n"
                    "  - for t:54 x4    34%          |@              |       |\n"
                    "   - step          33%          |               |       |\n"
                    ">   + laplace      16%          R               W       |\n"
                    "    + scale       8.2%          |               X       |\n"
                    "    + add_into    8.2%          X               R       |\n"
                    "  + copy:58       1.8%          R                       W\n");
}

TEST(loops_of_a_cats_file_are_told_apart_by_their_lines)
{
    const char *line = line_with(screen("2", corpus("cats/lulesh_serial.cats.gz")), ">");
    assert_contains(line, "loop:283");
    assert_contains(line, "sigxx sigyy sigzz");
    assert_lacks(line, "dvdx");
}

TEST(folding_merges_the_marks)
{
    const char *shown = screen("2kk ", STENCIL_LOG);
    assert_contains(line_with(shown, "▸ for t"), "u tmp  ");
    assert_lacks(shown, "▸ add_into ");
}

TEST(keys_jump_to_producer_and_consumer)
{
    assert_contains(screen("2/scale<Enter>", STENCIL_LOG),
                    "tmp: reads 28.1 KiB from laplace; writes 28.1 KiB for add_into");
    assert_contains(line_with(screen("2/scale<Enter>[", STENCIL_LOG), ">"), "laplace");
    assert_contains(line_with(screen("2/scale<Enter>]", STENCIL_LOG), ">"), "add_into");
    assert_contains(screen("2/laplace<Enter>h", STENCIL_LOG), "add_into↺");
    assert_contains(screen("2kkk]", STENCIL_LOG), "has no consumer");
}

TEST(a_partial_trace_never_claims_that_a_write_is_unread)
{
    assert_lacks(screen("2", project_file("tests/data/gemm.cats")), "C!");
}

/* col_walk reads one double of each row of 32, which is an eighth of a cache line. */
TEST(access_gives_each_loop_its_pattern_and_its_use_of_the_cache_lines)
{
    const char *shown = screen("3/col_walk<Enter> j", PATTERNS_LOG);
    assert_contains(line_with(shown, "col_walk:32"),
                    "a             stride 256B  ▄▁▁▁  12%     128K");
    assert_contains(line_with(shown, "row_walk:38"),
                    "a             linear       ▆▆▆▆ 100%      16K");
    assert_contains(shown, "Uses 8 of every 64 bytes");
    assert_contains(shown, "a: offsets read in 7 visits to \"for i\"");
    assert_contains(shown, "Interchange");
    assert_contains(line_with(screen("3b", PATTERNS_LOG), ">"), "▸ x ");
    assert_contains(line_with(screen("3bb", PATTERNS_LOG), ">"), "spmv");
    row_with(report("access", PATTERNS_LOG), "function", "col_walk", "bytes", "16384", "line_use",
             "12.5", "misses", "2048");
}

/* A column walk of 32 rows climbs the whole matrix in each visit; a row walk goes on where it was.
 */
TEST(the_plot_shows_the_shape_of_a_walk)
{
    static const struct {
        const char *keys;
        size_t tops;
    } walks[] = {{"3/col_walk<Enter>", 7}, {"3/row_walk<Enter>", 1}};
    setenv("LC_ALL", "C", 1);
    for (size_t at = 0; at < COUNT_OF(walks); at++) {
        size_t tops = 0;
        for (const char *top =
                 strchr(strstr(screen(walks[at].keys, PATTERNS_LOG), "offsets read"), '|') + 1;
             *top != '\n'; top++)
            tops += *top != ' ' && top[-1] == ' ';
        ck_assert_uint_eq(tops, walks[at].tops);
    }
}

TEST(without_addresses_access_says_why_there_is_no_class)
{
    const char *shown = screen("3", project_file("tests/data/gemm.cats"));
    assert_lacks(screen("", project_file("tests/data/gemm.cats")), "3 Access");
    assert_contains(shown, "No classes: this trace has no addresses");
}

TEST(without_accesses_the_panes_say_what_would_fill_them)
{
    assert_contains(screen("2", project_file("tests/data/workers.chrome.json")),
                    "no memory accesses");
    assert_contains(screen("3", project_file("tests/data/workers.chrome.json")), "skeleton");
    assert_lacks(screen("", project_file("tests/data/workers.chrome.json")), "Dataflow");
}

TEST(the_selection_is_shared)
{
    assert_contains(line_with(screen("/dead<Enter>3", STENCIL_LOG), ">"), "dead");
    assert_contains(screen("/dead<Enter>2", STENCIL_LOG), "dead: writes 8.0 KiB, never read");
    assert_contains(line_with(screen("3/result<Enter>1", STENCIL_LOG), ">"), "result");
    assert_contains(screen("2/add_into<Enter>1", STENCIL_LOG), " add_into  5,649 instructions");
    assert_contains(line_with(screen("/scale<Enter>2", STENCIL_LOG), ">"), "scale");
}

TEST(details_open_and_close)
{
    const char *shown = screen("/tmp<Enter><Enter>", STENCIL_LOG);
    assert_contains(shown, "allocations   4");
    assert_contains(shown, "57,600 bytes");
    assert_contains(screen("<Enter>q", STENCIL_LOG), "lowest possible");
    assert_contains(screen("i", STENCIL_LOG), "45,088 bytes");
}

TEST(details_add_up_edges_that_would_read_alike)
{
    /* `advance` calls some kernels from several places. */
    const char *shown =
        output_of(catscope("--screen", "200x300", "--keys", "/advance<Enter><Enter>",
                           project_file("tests/data/format-1/hydro.catsdb")));
    struct intern seen = {0};
    for (struct slice rest = slice_of(shown); rest.length;) {
        const struct slice line = slice_take_until(&rest, '\n');
        const size_t known = seen.keys.count;
        if (slice_find(line, " -> "))
            ck_assert_msg(intern_add(&seen, line) > known, "twice: %.*s", SLICE_ARGS(line));
    }
    ck_assert_uint_gt(seen.keys.count, 5);
    intern_free(&seen);
}

static const struct {
    const char *trace;
    int width;
    int height;
    const char *locale;
} settings[] = {
    {"tests/data/hpccg.cats", 80, 24, "C"},
    {"tests/data/hpccg.cats", 200, 50, "C.UTF-8"},
    {"tests/data/patterns.lackey.zst", 80, 24, "C.UTF-8"},
    {"tests/data/patterns.lackey.zst", 40, 10, "C"},
    {"tests/data/workers.chrome.json", 131, 17, "C.UTF-8"},
    {"tests/data/constructed_legacy.trace.json", 41, 60, "C.UTF-8"},
    {"tests/data/format-1/hydro.catsdb", 80, 24, "C.UTF-8"},
    {"tests/data/format-1/halo.catsdb", 160, 12, "C"},
    {"tests/data/gemm.cats", 1500, 12, "C"},
    {"tests/data/gemm.cats", 5, 3, "C"},
};

TABLE_TEST(any_keys_at_any_size_leave_a_sound_screen, settings)
{
    /* clang-format off */
    static const char *const keys[] = {
        "j", "j", "j", "k", "h", "l", "l", "H", "L", "g", "G", "<PgDn>", "<PgUp>",
        "+", "+", "+", "-", "0", "f", ",", ".", "p", "[", "]", "<Lt>", ">", "v",
        "<Enter>", "<Esc>", "<Esc>", " ", "z", "/a<Enter>", "n", "N", "\\l<Enter>", "\\zzz<Enter>",
        "s", "S", "b", "a", "1", "1", "2", "3", "4", "5", "6", "8", "9", "c", "<Tab>", "i", "?",
        "o", "|", "W", "!", "t", "J", "<Backspace>", "<Click-30,8>", "ma", "'a", "x", "x", "*", "X",
    };
    /* clang-format on */
    uint64_t state = (uint64_t)row;
    struct bytes pressed = {0};
    for (int count = 0; count < 700; count++)
        bytes_append_string(&pressed, keys[next_random(&state) % COUNT_OF(keys)]);
    setenv("LC_ALL", settings[row].locale, 1);
    const char *shown = output_of(
        catscope("--screen", formatted("%dx%d", settings[row].width, settings[row].height),
                 "--keys", keep(bytes_release(&pressed)), project_file(settings[row].trace)));
    int lines = 0;
    for (struct slice rest = slice_of(shown); rest.length; lines++) {
        const struct slice line = slice_take_until(&rest, '\n');
        /* Counted without UTF-8, a byte that is not ASCII would pass the width. */
        const bool utf8 = strcmp(settings[row].locale, "C") != 0;
        ck_assert_int_le(utf8 ? text_width(formatted("%.*s", (int)line.length, line.data), true)
                              : (int)line.length,
                         settings[row].width);
    }
    ck_assert_int_eq(lines, settings[row].height);
}

TEST(wide_characters_keep_the_columns_in_line)
{
    const char *trace =
        write_json("trace", "[{'ph': 'X', 'pid': 1, 'name': '漢字の名前', 'ts': 0, 'dur': 0.629}]");
    ck_assert_int_eq(text_width(line_with(screen("", trace), "[漢字の名前"), true), 80);
    setenv("LC_ALL", "C", 1);
    assert_contains(screen("", trace), "[?????");
}
