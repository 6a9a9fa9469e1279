/* The dataflow and access panes, and what holds for every pane. */
#include <stdlib.h>

#include "base/intern.h"
#include "base/text.h"
#include "tests/support/test.h"

TEST(dataflow_has_a_lane_for_each_buffer)
{
    setenv("LC_ALL", "C", 1);
    assert_contains(screen("2", STENCIL_LOG),
                    "                                        init        dead        norms\n"
                    " scope  @ carried  ! never read               u           tmp         result\n"
                    ">- main                   stencil.c:41\n"
                    "  + fill                  stencil.c:10  W\n"
                    "  + copy                  stencil.c:13  R     W\n"
                    "  + fill                  stencil.c:10        |     W!\n"
                    "  - for t x4              stencil.c:54        |@\n"
                    "   - step                 stencil.c:34        |\n"
                    "    + laplace             stencil.c:16        R           W\n"
                    "    + scale               stencil.c:21        |           X\n"
                    "    + add_into            stencil.c:25        X           R\n"
                    "     statements           stencil.c:56        R                 W\n"
                    "  + copy                  stencil.c:13        R                 |     W\n"
                    "  + sum                   stencil.c:29                          |     R\n"
                    "    statements            stencil.c:59                          R\n");
}

TEST(folding_merges_the_marks)
{
    const char *shown = screen("2jjjj ", STENCIL_LOG);
    assert_contains(line_with(shown, "▸ for t"), "X↺          X     W");
    assert_lacks(shown, "add_into ");
}

TEST(keys_jump_to_producer_and_consumer)
{
    assert_contains(screen("2/scale<Enter>", STENCIL_LOG),
                    "tmp: reads 28.1 KiB from laplace; writes 28.1 KiB for add_into");
    assert_contains(line_with(screen("2/scale<Enter>[", STENCIL_LOG), ">"), "laplace");
    assert_contains(line_with(screen("2/scale<Enter>]", STENCIL_LOG), ">"), "add_into");
    assert_contains(screen("2/laplace<Enter>h", STENCIL_LOG), "add_into↺");
    assert_contains(screen("2jjj]", STENCIL_LOG), "has no consumer");
}

TEST(a_partial_trace_never_claims_that_a_write_is_unread)
{
    assert_lacks(screen("2", project_file("tests/data/gemm.cats")), "W!");
}

TEST(access_shows_classes_and_sorts_by_each)
{
    const char *shown = screen("3/col_walk<Enter>", PATTERNS_LOG);
    assert_contains(line_with(shown, "col_walk  "), "strided, 256 B      patterns.c:32");
    assert_contains(shown, "Uses 8 of every 64 bytes");
    assert_contains(shown, "a: offset over time");
    const char *by_indirect = line_with(screen("3ssss", PATTERNS_LOG), ">");
    assert_contains(by_indirect, " x ");
    assert_contains(by_indirect, "████");
    assert_contains(line_with(screen("3b", PATTERNS_LOG), ">"), "spmv");
}

TEST(without_addresses_access_says_why_there_is_no_class)
{
    const char *shown = screen("3", project_file("tests/data/gemm.cats"));
    assert_contains(line_with(shown, ">"), "RRRR");
    assert_contains(shown, "No classes: this trace has no addresses");
}

TEST(without_accesses_the_panes_say_what_would_fill_them)
{
    assert_contains(screen("2", project_file("tests/data/workers.chrome.json")),
                    "no memory accesses");
    assert_contains(screen("3", project_file("tests/data/workers.chrome.json")), "skeleton");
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
        "o", "|", "W", "!", "t", "J", "<Backspace>", "<Click-30,8>", "ma", "'a",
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
    ck_assert_int_eq(text_width(line_with(screen("", trace), "[漢字の名前"), true), 79);
    setenv("LC_ALL", "C", 1);
    assert_contains(screen("", trace), "[?????");
}
