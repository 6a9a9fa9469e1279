/* DOT and SVG. */
#include <stdlib.h>

#include "tests/support/test.h"

static const char *handover_trace(void)
{
    return write_json(
        "t.cats",
        "{'events':["
        "{'type':'allocation','buffer_name':'<b>&amp;\\'\\\\N\\u001b','buffer_id':1,'size':8},"
        "{'type':'scope_entry','scope_type':'func','funcname':'make','filename':'m.c','line':3,"
        "'id':1},"
        "{'type':'access','mode':'w','buffer_id':1},{'type':'scope_exit','id':1},"
        "{'type':'scope_entry','scope_type':'func','funcname':'use','id':2},"
        "{'type':'access','mode':'r','buffer_id':1},{'type':'scope_exit','id':2}]}");
}

static const char *node_labelled(const char *graph, const char *label)
{
    const char *line = line_with(graph, label) + strlen("  ");
    return formatted("%.*s", (int)strcspn(line, " "), line);
}

TEST(dot_points_from_writer_to_reader_and_keeps_names_text)
{
    const char *graph = output_of(catscope("export", "--to", "dot", handover_trace()));
    const char *arrow = formatted("%s -> %s ", node_labelled(graph, "\"make\\nm.c:3\""),
                                  node_labelled(graph, "\"use\""));
    assert_contains(line_with(graph, arrow), "[label=\"<b>&amp;amp;\\\"\\\\N?\", arrowhead=empty]");
}

TEST(dot_is_refused_without_accesses)
{
    const struct run run =
        catscope("export", "--to", "dot",
                 write_json("t.json", "[{'ph':'X','name':'a','pid':1,'ts':0,'dur':1}]"));
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, "no memory accesses");
}

#ifdef __x86_64__
TEST(dot_gives_bytes_and_dashes_what_a_loop_carries)
{
    const char *graph = output_of(catscope("export", "--to", "dot", STENCIL_LOG));
    const char *laplace = node_labelled(graph, "for j in laplace");
    const char *scale = node_labelled(graph, "for j in scale");
    const char *add = node_labelled(graph, "for j in add_into");
    /* Four steps of 30 x 30 doubles are 28,800 bytes. */
    assert_contains(line_with(graph, formatted("%s -> %s ", laplace, scale)), "tmp\\n28.1 KiB\"]");
    assert_contains(line_with(graph, formatted("%s -> %s ", add, laplace)), "dashed");
}
#endif

TEST(svg_shows_the_timeline_in_its_colours)
{
    const char *picture = output_of(catscope("export", "--to", "svg", handover_trace()));
    assert_contains(picture, "viewBox=\"0 0 720 432\"");
    /* xterm's colours 32, of keys, and 166, of writes. */
    assert_contains(line_with(picture, "[1 Timeline]"), "fill=\"#0087d7\"");
    assert_contains(picture, "fill=\"#d75f00\"");
}

TEST(svg_keeps_names_text)
{
    const char *picture = output_of(
        catscope("export", "--to", "svg", "--keys", "3", "--screen", "100x30", handover_trace()));
    assert_contains(picture, "viewBox=\"0 0 900 540\"");
    assert_contains(picture, "[3 Access]");
    assert_contains(picture, "&lt;b&gt;&amp;amp;");
    assert_lacks(picture, "<b>");
    assert_lacks(picture, "\x1b");
}

TEST(svg_is_the_same_in_any_locale)
{
    const char *picture = output_of(catscope("export", "--to", "svg", handover_trace()));
    setenv("LC_ALL", "C", 1);
    ck_assert(strcmp(output_of(catscope("export", "--to", "svg", "t.cats")), picture) == 0);
}
