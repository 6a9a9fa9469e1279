/* A trace as people really save it reads like a clean one. */
#include <sys/stat.h>

#include "tests/support/test.h"

#define BANNER                                           \
    "[node12] Job 4711 started on Mo 3. Mär 09:15:02\n" \
    "Loading openmpi/4.1.5\r\n"                          \
    "\n"                                                 \
    "================================================\n"

static void assert_reads_alike(const char *trace)
{
    const struct slice clean = read_unpacked(trace);
    struct bytes saved = {0};
    bytes_append_string(&saved, "\xef\xbb\xbf" BANNER);
    for (struct slice rest = clean; rest.length;) {
        bytes_append(&saved, slice_take_until(&rest, '\n'));
        bytes_append_string(&saved, "\r\n");
    }
    ck_assert(mkdir("mes résultats", 0777) == 0);
    write_bytes("trace", clean);
    write_bytes("mes résultats/trace", bytes_slice(&saved));
    bytes_free(&saved);
    static const char *const views[] = {"profile", "buffers"};
    for (size_t at = 0; at < COUNT_OF(views); at++)
        ck_assert_str_eq(output_of(catscope("report", views[at], "--csv", "mes résultats/trace")),
                         output_of(catscope("report", views[at], "--csv", "trace")));
}

static const char *const bundled[] = {"tests/data/gemm.cats", "tests/data/workers.chrome.json",
                                      "examples/demo/stencil.lackey.zst"};

TABLE_TEST(a_banner_crlf_a_mark_and_an_odd_path_change_nothing, bundled)
{
    assert_reads_alike(project_file(bundled[row]));
}

static const char *const written[] = {
    "main;solve 30\nmain;solve;dot 12\nmain 1\n",
    "0x401136: W 0x7ffc0000\n0x40113a: R 0x7ffc0008\n0x401136: W 0x7ffc0010\n#eof\n",
    "desc: (none)\ncmd: ./a\ntime_unit: i\n#-----------\nsnapshot=0\n#-----------\ntime=5\n"
    "mem_heap_B=64\nmem_heap_extra_B=8\nmem_stacks_B=0\nheap_tree=peak\n"
    "n1: 64 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.\n"
    " n0: 64 0x1091A2: main (a.c:4)\n",
    "a 12 5.000100:     250000 cpu-clock:\n\t 1139 solve+0x10 (/bin/a)\n\t 1200 main+0x4 "
    "(/bin/a)\n\n",
};

TABLE_TEST(nor_do_they_in_formats_of_lines, written)
{
    assert_reads_alike(write_file("clean", written[row]));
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
