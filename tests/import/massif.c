#include <stdlib.h>

#include "tests/import/expected.h"
#include "tests/support/test.h"

#define HEADER(unit) "desc: (none)\ncmd: ./app\ntime_unit: " unit "\n"
#define SNAPSHOT(time, heap, tree)                                              \
    "#-----------\nsnapshot=0\n#-----------\ntime=" #time "\nmem_heap_B=" #heap \
    "\nmem_heap_extra_B=8\nmem_stacks_B=0\nheap_tree=" tree "\n"

#define TREE                                                                     \
    "peak\n"                                                                     \
    "n3: 1000 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.\n" \
    " n2: 700 0x109100: allocate (new_allocator.h:137)\n"                        \
    "  n1: 500 0x109100: Grid::operator()(int) const (grid.cpp:12)\n"            \
    "   n0: 500 0x109300: main (app.cpp:5)\n"                                    \
    "  n0: 200 0x109400: main (app.cpp:6)\n"                                     \
    " n0: 290 0x4900000: solve (in /opt/my (old) libs/libsolve.so)\n"            \
    " n0: 10 in 3 places, all below massif's threshold (1.00%)"

static const char whole[] = HEADER("i") SNAPSHOT(0, 0, "empty") SNAPSHOT(10, 1000, TREE)
    SNAPSHOT(20, 1000, "empty") SNAPSHOT(30, 400, "empty");

static int64_t live(const char *trace, const char *when, const char *name)
{
    return sum_of(report("buffers", trace, "--at", when), "live_bytes", "name", name);
}

TEST(gives_the_footprint_by_site_and_no_counts)
{
    const char *trace = write_file("trace", whole);
    yajl_val summary = report("summary", trace);
    ck_assert_str_eq(string(summary, "format"), "massif");
    ck_assert_str_eq(string(summary, "clock"), "instructions");
    ck_assert_int_eq(integer(summary, "peak_bytes"), 1000);
    ck_assert_int_eq(integer(summary, "peak_time"), 10);
    ck_assert_int_eq(integer(summary, "counters"), 1);
    ck_assert(is_null(summary, "allocations") && !boolean(summary, "cut"));

    yajl_val peak = report("buffers", trace, "--at", "peak");
    ck_assert_uint_eq(count_of(peak), 4);
    yajl_val grid = row_with(peak, "name", "grid.cpp:12", "live_bytes", "500");
    ck_assert_str_eq(string(grid, "function"), "Grid::operator()(int) const");
    ck_assert(is_null(grid, "allocations") && is_null(grid, "bytes"));
    row_with(peak, "name", "app.cpp:6", "live_bytes", "200");
    row_with(peak, "name", "solve", "live_bytes", "290");
    row_with(peak, "name", "(below Massif's threshold)", "live_bytes", "10");
}

TEST(sites_stand_only_until_the_footprint_contradicts_them)
{
    const char *trace = write_file("trace", whole);
    ck_assert_int_eq(live(trace, "9", "grid.cpp:12"), 0);
    ck_assert_int_eq(live(trace, "25", "grid.cpp:12"), 500);
    ck_assert_int_eq(live(trace, "30", "grid.cpp:12"), 0);
    ck_assert_int_eq(live(trace, "30", "(site not recorded)"), 400);
    ck_assert_int_eq(live(trace, "end", "(site not recorded)"), 400);
    ck_assert_int_eq(
        live(write_file("ends-listed", HEADER("i") SNAPSHOT(10, 1000, TREE)), "end", "solve"), 290);
}

TEST(the_peak_is_the_maximum_and_borrows_only_from_a_close_snapshot)
{
    const char *near =
        write_file("near", HEADER("i") SNAPSHOT(1, 1000, TREE) SNAPSHOT(2, 1009, "empty"));
    ck_assert_int_eq(integer(report("summary", near), "peak_bytes"), 1009);
    ck_assert_int_eq(live(near, "peak", "solve"), 290);
    ck_assert_int_eq(live(near, "peak", "(site not recorded)"), 9);
    ck_assert_int_eq(live(near, "end", "(site not recorded)"), 1009);
    assert_contains(catscope(near).err, "come from one that is 9 B lower");

    const char *far =
        write_file("far", HEADER("i") SNAPSHOT(1, 1000, TREE) SNAPSHOT(2, 5000, "empty"));
    ck_assert_int_eq(live(far, "peak", "solve"), 0);
    ck_assert_int_eq(live(far, "peak", "(site not recorded)"), 5000);
}

TEST(each_time_unit_has_its_clock)
{
    yajl_val timed = report("summary", write_file("ms", HEADER("ms") SNAPSHOT(7, 1, "empty")));
    ck_assert_str_eq(string(timed, "clock"), "ns");
    const char *bytes =
        write_file("B", HEADER("B") SNAPSHOT(0, 0, "empty") SNAPSHOT(900, 1, "empty"));
    ck_assert_int_eq(integer(report("summary", bytes), "peak_time"), 1);
    const char *later =
        write_file("later", HEADER("ms") SNAPSHOT(0, 0, "empty") SNAPSHOT(7, 1, "empty"));
    ck_assert_int_eq(integer(report("summary", later), "peak_time"), 7000000);
}

TEST(a_cut_tree_is_dropped_and_its_footprint_kept)
{
    const size_t length = (size_t)(strstr(whole, "n0: 290") - whole) + strlen("n0: 29");
    const char *trace = write_bytes("trace", (struct slice){whole, length});
    ck_assert(boolean(report("summary", trace), "cut"));
    ck_assert_int_eq(live(trace, "peak", "(site not recorded)"), 1000);
}

TEST(no_cut_inside_a_snapshot_goes_unnoticed)
{
    const size_t end = (size_t)(strstr(whole, "(1.00%)") - whole);
    for (size_t length = (size_t)(strstr(whole, "time=10") - whole); length < end; length += 13) {
        const struct run run =
            run_program(WORDS(catscope_path(), "-"), (struct slice){whole, length});
        ck_assert_int_eq(run.status, 0);
        assert_contains(run.err, "cut short");
    }
}

static const char *const malformed[][2] = {
    {HEADER("i"), "the trace holds no events"},
    {HEADER("days"), "trace:3: the time unit must be i, ms or B"},
    {HEADER("i") SNAPSHOT(1, -5, "empty"), "trace:8: mem_heap_B=-5 is no size"},
    {HEADER("i") SNAPSHOT(1, 18446744073709551615, "empty"), "is no size"},
    {HEADER("i") SNAPSHOT(soon, 5, "empty"), "trace:7: time=soon is no time"},
    {HEADER("i") SNAPSHOT(2, 5, "empty") SNAPSHOT(1, 5, "empty"), "time runs backwards"},
    {HEADER("i") SNAPSHOT(1, 5, "oak"), "heap_tree must be"},
    {HEADER("i") SNAPSHOT(1, 999, TREE), "trace:12: this node has 1000 bytes"},
    {HEADER("i") SNAPSHOT(1, 5, "peak\nn1: 5 root\n n0: 6 f"), "its parent leaves 5"},
    {HEADER("i") SNAPSHOT(1, 5, "peak\nn1: 5 root") SNAPSHOT(2, 5, "empty"), "expected a node"},
    {HEADER("i") SNAPSHOT(1, 5, "empty") HEADER("i"), "expected snapshot= here"},
};

TABLE_TEST(refuses, malformed)
{
    assert_refused(write_file("trace", malformed[row][0]), malformed[row][1]);
}

TEST(stacks_are_a_space_of_their_own)
{
    const char *trace = write_file(
        "trace",
        HEADER("i")
            SNAPSHOT(0, 10, "empty") "snapshot=1\ntime=9\nmem_heap_B=0\n"
                                     "mem_heap_extra_B=0\nmem_stacks_B=4000000\nheap_tree=empty\n");
    yajl_val summary = report("summary", trace);
    ck_assert_int_eq(integer(summary, "peak_bytes"), 4000000);
    ck_assert_str_eq(string(summary, "peak_space"), "stack");
}

static const char *const traces[] = {"massif/fields-stacks.massif", "massif/ktorrent.massif.zst",
                                     "massif/patterns-pages.massif", "massif/stencil.massif"};

static int64_t highest_heap(const char *text)
{
    int64_t highest = 0;
    while ((text = strstr(text, "mem_heap_B="))) {
        text += strlen("mem_heap_B=");
        const int64_t bytes = strtoll(text, NULL, 10);
        highest = bytes > highest ? bytes : highest;
    }
    return highest;
}

/* Where ms_print's peak snapshot lies on our clock. */
static const char *time_of(yajl_val expected)
{
    const char *unit = string(expected, "time_unit");
    yajl_val time = member(member(expected, "peak"), strcmp(unit, "B") == 0 ? "snapshot" : "time");
    return formatted("%s%s", time->u.number.r, strcmp(unit, "ms") == 0 ? "ms" : "");
}

TABLE_TEST(matches_ms_print, traces)
{
    const char *trace = corpus(traces[row]);
    yajl_val expected = expected_for(traces[row]);
    yajl_val summary = report("summary", trace);
    const int64_t peak = highest_heap(read_unpacked(trace).data);
    ck_assert(!boolean(summary, "cut"));
    ck_assert_int_eq(integer(summary, "events"), integer(expected, "snapshots"));
    ck_assert_int_eq(integer(summary, "peak_bytes"), peak);
    ck_assert_int_ge(peak, integer(member(expected, "peak"), "heap_bytes"));
    ck_assert_int_le(peak, integer(expected, "largest_total_bytes"));
    ck_assert_int_eq(sum_of(report("buffers", trace, "--at", "peak"), "live_bytes", NULL), peak);
    ck_assert_int_eq(sum_of(report("buffers", trace, "--at", "end"), "live_bytes", "space",
                            string(summary, "peak_space")),
                     integer(expected, "last_snapshot_heap_bytes"));
}

TEST(sites_match_ms_print)
{
    yajl_val pages = expected_for("massif/patterns-pages.massif");
    ck_assert_int_eq(
        sum_of(report("buffers", corpus("massif/patterns-pages.massif"), "--at", time_of(pages)),
               "live_bytes", NULL),
        integer(member(pages, "peak"), "heap_bytes"));

    const char *const with_lines[] = {"massif/stencil.massif", "massif/fields-stacks.massif"};
    for (size_t at = 0; at < COUNT_OF(with_lines); at++) {
        yajl_val sites = member(expected_for(with_lines[at]), "top_sites_at_peak");
        for (size_t site = 0; site < count_of(sites); site++) {
            const char *place = strrchr(string(element(sites, site), "site"), '(') + 1;
            const char *name = formatted("%.*s", (int)strlen(place) - 1, place);
            ck_assert_int_eq(live(corpus(with_lines[at]), "peak", name),
                             integer(element(sites, site), "bytes"));
        }
    }
}
