/* A trace as people really save it reads like a clean one. */
#include <sys/stat.h>

#include "tests/support/test.h"

#define BANNER                                           \
    "[node12] Job 4711 started on Mo 3. Mär 09:15:02\n" \
    "Loading openmpi/4.1.5\r\n"                          \
    "\n"                                                 \
    "================================================\n"

static const struct habit {
    const char *start;
    const char *line_end;
} habits[] = {
    {"\xef\xbb\xbf", "\r\n"}, {BANNER, "\n"}, {"\xef\xbb\xbf" BANNER, "\r\n"}, {"", "\r"}};

static const char *save_as(const char *name, struct slice clean, struct habit habit)
{
    struct bytes saved = {0};
    bytes_append_string(&saved, habit.start);
    while (clean.length) {
        bytes_append(&saved, slice_take_until(&clean, '\n'));
        bytes_append_string(&saved, habit.line_end);
    }
    write_bytes(name, bytes_slice(&saved));
    bytes_free(&saved);
    return name;
}

static const char *figures_of(const char *trace)
{
    yajl_val summary = report("summary", trace);
    const char *figures = formatted("%s, %lld events, cut: %d\n", string(summary, "format"),
                                    (long long)integer(summary, "events"), boolean(summary, "cut"));
    for (const char *const *view = WORDS("profile", "buffers", "stacks"); *view; view++)
        figures = formatted("%s%s", figures, output_of(catscope("report", *view, "--csv", trace)));
    return figures;
}

static void assert_reads_alike(struct slice clean)
{
    const char *expected = figures_of(write_bytes("trace", clean));
    for (size_t at = 0; at < COUNT_OF(habits); at++) {
        const char *folder = formatted("mes résultats %zu", at);
        ck_assert(mkdir(folder, 0777) == 0);
        const char *saved = save_as(formatted("%s/trace", folder), clean, habits[at]);
        ck_assert_msg(strcmp(figures_of(saved), expected) == 0, "habit %zu differs", at);
    }
}

static const char *const bundled[] = {"tests/data/gemm.cats", "tests/data/workers.chrome.json",
                                      "tests/data/stencil-1.static.json",
                                      "examples/demo/stencil.lackey.zst"};

TABLE_TEST(a_banner_line_ends_a_mark_and_an_odd_path_change_nothing, bundled)
{
    assert_reads_alike(read_unpacked(project_file(bundled[row])));
}

/* One of each other format of text. */
static const char *const written[] = {
    "main;solve 30\nmain;solve;dot 12\nmain 1\n",

    "0x401136: W 0x7ffc0000\n0x40113a: R 0x7ffc0008\n0x401136: W 0x7ffc0010\n#eof\n",

    "desc: (none)\ncmd: ./a\ntime_unit: i\n#-----------\nsnapshot=0\n#-----------\ntime=5\n"
    "mem_heap_B=64\nmem_heap_extra_B=8\nmem_stacks_B=0\nheap_tree=peak\n"
    "n1: 64 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.\n"
    " n0: 64 0x1091A2: main (a.c:4)\n",

    "a 12 5.000100:     250000 cpu-clock:\n\t 1139 solve+0x10 (/bin/a)\n"
    "\t 1200 main+0x4 (/bin/a)\n\n",

    "v 10400 3\nX ./a\nI 1000 100\ns 6 /bin/a\ns 4 main\ns 3 a.c\ni 401010 1 2 3 10\nt 1 0\n"
    "a 64 1\n+ 0\n+ 0\n- 0\nc 5\nR 3\n\n# strings: 3\n",

    "{'dhatFileVersion':2,'mode':'heap','cmd':'./a',\n"
    "'pps':[{'tb':400,'tbk':4,'gb':100,'eb':0,'fs':[1]}],\n"
    "'ftbl':['[root]','0x109100: step (a.c:35)']}\n",

    "# started on Monday\n\n8000,,cycles,500,100.00,55.0,%  tma_backend_bound\n"
    ",,,,,45.0,%  tma_retiring\n",

    "{'counter-value' : '8000', 'event' : 'cycles', 'pcnt-running' : 100.00}\n"
    "{'metric-value' : '25.0', 'metric-unit' : '%  tma_retiring'}\n",
};

TABLE_TEST(nor_do_they_in_other_formats, written)
{
    assert_reads_alike(read_file(write_json("clean", written[row])));
}

TEST(a_cr_in_a_line_that_ends_in_lf_ends_nothing)
{
    row_with(report("profile", write_file("trace", "main;a\rb 2\nmain;c 1\n")), "name", "a\rb");
}

TEST(skipped_lines_are_told_and_counted)
{
    const char *trace = write_json("trace", BANNER "[{'ph': 'X', 'ts': 1, 'dur': 1}]");
    assert_contains(catscope(trace).err, "trace: 4 lines above the trace skipped");
    assert_contains(catscope(trace, "--format", "chrome").err, "4 lines above");
    assert_refused(write_json("broken", BANNER "[{'ph': 'X',\n 'ts' 1}]"), "broken:6:7: ");
}

TEST(a_trace_that_has_lost_its_start_is_not_taken_for_one_with_a_banner)
{
    assert_refused(write_json("tail", "'dur': 1},\n{'ph': 'X', 'ts': 1, 'dur': 1},\n{'ph': 'X'}]"),
                   "this is no trace");
}

/* A comma may part two values or two digits, and a guess would give wrong times. */
TEST(a_decimal_comma_in_json_is_refused_at_its_place)
{
    assert_refused(write_json("trace", "[{'ph': 'X', 'ts': 1,5, 'dur': 2}]"), "trace:1:22: ");
}
