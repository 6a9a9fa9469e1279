/* What surrounds the panes: the source, splits, marks, the prompt, the way back and the mouse. */
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/support/test.h"

#define WITH_SOURCE STENCIL_LOG, "--source-dir", project_file("examples/demo")

TEST(the_source_follows_the_selection_with_its_figures)
{
    const char *shown = screen("/laplace<Enter>o", WITH_SOURCE);
    assert_contains(line_with(shown, ">16"), "NI static void laplace");
    /* 4 steps of 900 points, each with five reads and a write. */
    assert_contains(line_with(shown, "d[i*n+j] ="), "21.6k");
    assert_contains(line_with(screen("o/tmp<Enter>", WITH_SOURCE), ">35"), "+32K");
    assert_contains(screen("/laplace<Enter>oJJ", WITH_SOURCE), "void add_into");
    assert_contains(screen("o", STENCIL_LOG), "Cannot find stencil.c");
}

TEST(sources_from_elsewhere_are_found_and_stay_text)
{
    const char *trace =
        write_json("trace", "{'events': [{'funcname': 'f', 'filename': '/scratch/run/src/f.c', "
                            "'line': 2, 'type': 'scope_entry', 'scope_type': 'func', 'id': 1}]}");
    ck_assert(mkdir("here", 0777) == 0 && mkdir("here/src", 0777) == 0);
    write_file("here/src/f.c", "int\n\tf(void) /* \x1b[2J */\n");
    assert_contains(screen("o", trace, "--source-map", "/scratch/run=here"),
                    ">2         f(void) /* ?[2J */");
    assert_contains(screen("o", trace, "--source-dir", "here"), "f(void)");
    ck_assert_int_eq(catscope("--screen", "80x24", trace, "--source-map", "here").status, 2);
}

TEST(the_other_half_of_a_split_follows)
{
    const char *shown =
        output_of(catscope("--screen", "200x50", "--keys", "|/scale<Enter>", STENCIL_LOG));
    assert_contains(shown, "[1 Timeline](2 Dataflow)");
    assert_contains(line_with(shown, "│>"), "scale");
    assert_contains(screen("|Wj", STENCIL_LOG), "(1 Timeline)[2 Dataflow]");
    assert_lacks(screen("||", STENCIL_LOG), "never read");
}

TEST(marks_outlast_the_program_and_a_new_import)
{
    const char *marked = screen("x/scale<Enter>nfma3/dead<Enter>mb'a", STENCIL_LOG);
    assert_contains(marked, " scale  5,649 instructions");
    output_of(catscope("import", "-o", "copy", STENCIL_LOG));
    const char *restored = screen("'a", "copy");
    ck_assert_str_eq(line_with(restored, "▼"), line_with(marked, "▼"));
    assert_contains(restored, " scale  5,649 instructions");
    assert_contains(line_with(screen("'b", "copy"), ">"), "dead");
    assert_contains(screen("'c", "copy"), "There is no mark c");
    assert_contains(screen("'a", project_file("tests/data/gemm.cats")), "There is no mark a");
}

TEST(marks_of_a_newer_version_are_refused_and_kept)
{
    setenv("XDG_STATE_HOME", keep(realpath(".", NULL)), 1);
    screen("ma", STENCIL_LOG);
    glob_t files;
    ck_assert_int_eq(glob("catscope/marks/*", 0, NULL, &files), 0);
    const char *path = write_file(formatted("%s", files.gl_pathv[0]), "catscope marks 2\na new\n");
    globfree(&files);
    assert_contains(screen("'a", STENCIL_LOG), "marks are of version 2");
    assert_contains(screen("mb", STENCIL_LOG), "marks are of version 2");
    ck_assert_str_eq(read_file(path).data, "catscope marks 2\na new\n");

    /* Version 1, as it was released. */
    write_file(path, "catscope marks 1\na access 0 0 1000 0 18446744073709551615 0 0 0 0\n");
    assert_contains(screen("'a", STENCIL_LOG), "[3 Access]");
}

TEST(the_help_begins_with_the_pane_and_a_missing_pane_says_what_it_needs)
{
    assert_contains(screen("2?", STENCIL_LOG),
                    "In this pane:\n   [ ]          producer, consumer\n");
    assert_contains(screen("6", STENCIL_LOG), "which needs MPI under `record`");
}

TEST(a_key_that_has_nothing_to_act_on_says_so)
{
    assert_contains(screen("W", STENCIL_LOG), "not split");
    assert_contains(screen("J", STENCIL_LOG), "not shown");
    ck_assert_str_eq(screen("ooJJo", WITH_SOURCE), screen("o", WITH_SOURCE));
    assert_contains(screen("6\\", project_file("tests/data/format-1/halo.catsdb")), "no filter");
}

TEST(the_way_back_retraces_the_jumps)
{
    const char *found = screen("x/sum<Enter>", STENCIL_LOG);
    ck_assert_str_eq(
        line_with(screen("x/sum<Enter>f2[<Backspace><Backspace><Backspace>", STENCIL_LOG), "▼"),
        line_with(found, "▼"));
    assert_contains(screen("23<Esc>", STENCIL_LOG), "[2 Dataflow]");
    assert_contains(screen("<Backspace>", STENCIL_LOG), "no earlier view");
}

TEST(the_prompt_completes_and_runs_commands)
{
    assert_contains(screen(":zo<Tab>", STENCIL_LOG), "zoom-in  zoom-out  zoom-whole");
    assert_contains(screen(":zo<Tab>", STENCIL_LOG), "command: zoom-");
    assert_contains(screen(":dataf<Tab><Enter>", STENCIL_LOG), "[2 Dataflow]");
    assert_contains(screen(":go<Tab>", STENCIL_LOG), "go-to-mark");
    assert_contains(line_with(screen(":goto 200000<Enter>", STENCIL_LOG), "▼"), " 200k ");
    assert_contains(screen(":goto 2s<Enter>", STENCIL_LOG), "plain number");
    assert_contains(screen(":dance<Enter>", STENCIL_LOG), "no command \"dance\"");
}

TEST(a_click_chooses_a_tab_a_row_or_a_bar)
{
    assert_contains(screen("<Click-36,0>", STENCIL_LOG), "[2 Dataflow]");
    assert_contains(line_with(screen("2<Click-5,5>", STENCIL_LOG), ">"), "copy");
    assert_contains(screen("<Click-50,6>", STENCIL_LOG), "for t in main");
}
