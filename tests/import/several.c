/* Several traces in one store. */
#include <inttypes.h>

#include "base/vec.h"
#include "import/ranks.h"
#include "store/store.h"
#include "tests/support/test.h"

/* One scope named "work". Times are microseconds. */
static const char *write_rank(const char *name, int64_t start, int64_t length)
{
    return write_json(name, formatted("{'traceEvents':[{'ph':'X','name':'work','pid':1,'tid':1,"
                                      "'ts':%" PRId64 ",'dur':%" PRId64 "}]}",
                                      start, length));
}

/* One block of `size` bytes, followed by `rest`. */
static const char *write_heap(const char *name, unsigned size, const char *rest)
{
    return write_file(name, formatted("v 10400 3\nX run-%s\nI 1000 1\na %x 0\n+ 0\n%sc 1\n"
                                      "# strings: 0\n",
                                      name, size, rest));
}

TEST(each_file_is_a_process_with_its_rank)
{
    write_rank("rank10.json", 100, 30);
    write_rank("rank2.json", 110, 50);
    yajl_val summary = report("summary", "rank10.json", "rank2.json");
    ck_assert_int_eq(integer(summary, "tracks"), 2);
    ck_assert_int_eq(integer(summary, "duration"), 60000);
    row_with(report("profile", "rank10.json", "rank2.json"), "name", "work", "calls", "2", "min",
             "30000", "max", "50000", "max_rank", "2");
    row_with(report("profile", "rank10.json", "rank2.json", "--track", "rank:10"), "inclusive",
             "30000");
}

static const struct {
    const char *paths[3];
    uint64_t ranks[3];
} namings[] = {
    {{"t.0.json", "t.2.json", "t.1.json"}, {0, 2, 1}},
    {{"rank7.4711.json", "rank_900.12.json", "RANK-3.5.json"}, {7, 900, 3}},
    {{"rank1/t.json", "rank10/t.json", "rank2/t.json"}, {1, 10, 2}},
    {{"run9/2/traces.otf2", "run9/0/traces.otf2", "run9/1/traces.otf2"}, {2, 0, 1}},
    {{"massif.out.4712", "massif.out.4711", "massif.out.4713"}, {0, 1, 2}},
    {{"README", "t0.json", "t1.json"}, {UNKNOWN, 0, 1}},
    {{"a/rank1.json", "b/rank1.json", "c/rank1.json"}, {0, 1, 2}},
};

TABLE_TEST(ranks_come_from, namings)
{
    const uint64_t *ranks = keep(ranks_of_paths(namings[row].paths, 3));
    for (size_t at = 0; at < 3; at++)
        ck_assert_uint_eq(ranks[at], namings[row].ranks[at]);
}

TEST(a_broken_file_leaves_nothing_but_a_warning)
{
    write_heap("rank0", 900, "A\n? 1\n- 0\n- 0\n+ 0\n+ 7\n");
    write_heap("rank1", 10, "");
    write_file("rank2", "");
    write_heap("rank3", 30, "");
    const struct run run = catscope("import", "-o", "job", "--align", "start", "rank0", "rank1",
                                    "rank2", "rank3", "rank4");
    ck_assert_int_eq(run.status, 0);
    assert_contains(run.err, "left out: rank0:11: allocation 7");
    assert_contains(run.err, "left out: rank2 is empty");
    assert_contains(run.err, "left out: cannot open rank4");
    assert_lacks(run.err, "attached");
    assert_contains(catscope("job").out, "run-rank1");

    yajl_val summary = report("summary", "job");
    ck_assert_int_eq(integer(summary, "events"), 2);
    ck_assert_int_eq(integer(summary, "duration"), 1);
    ck_assert_int_eq(integer(summary, "tracks"), 2);
    ck_assert_int_eq(integer(summary, "allocations"), 2);
    ck_assert_int_eq(integer(summary, "peak_bytes"), 30);
    ck_assert_str_eq(string(summary, "peak_space"), "rank 3 heap");
    ck_assert_uint_eq(member(summary, "repairs")->u.object.len, 0);
    ck_assert_uint_eq(count_of(report("buffers", "job")), 2);

    struct store *store = store_open("job", &(struct error){0});
    model_each (const struct process, process, &store_model(store)->processes)
        if (process_row)
            ck_assert_uint_ne(process->rank, 0);
    store_close(store);
}

TEST(a_broken_file_does_not_stretch_the_clock_or_enter_the_profile)
{
    write_rank("rank0.json", 100, 30);
    write_json("rank1.json", "{'traceEvents':[{'ph':'X','name':'ghost','ts':9000000,'dur':5},"
                             "{'ph':'s','id':1,'ts':1},{'ph':'b','id':1,'name':'a','ts':2},oops]}");
    yajl_val summary = report("summary", "rank0.json", "rank1.json");
    ck_assert_int_eq(integer(summary, "duration"), 30000);
    ck_assert_int_eq(integer(summary, "async_spans"), 0);
    ck_assert_uint_eq(member(summary, "repairs")->u.object.len, 0);
    ck_assert_uint_eq(count_of(report("profile", "rank0.json", "rank1.json", "--all")), 1);
}

static void assert_not_merged(const char *first, const char *second, const char *reason)
{
    const struct run run = catscope("import", "-o", "job", first, second);
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, reason);
    ck_assert(!store_exists("job"));
}

TEST(no_readable_file_is_a_failure)
{
    assert_not_merged(write_file("a", ""), write_file("b", ""), "none of the traces can be read");
}

TEST(unrelated_clocks_are_refused_with_the_reason)
{
    const char *snapshot = "desc: -\ntime_unit: ms\nsnapshot=0\ntime=0\nmem_heap_B=1\n"
                           "mem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=empty\n";
    assert_not_merged(write_rank("a.json", 0, 10), write_rank("b.json", 5000010, 10),
                      "they are 5.00 s apart");
    assert_not_merged(write_heap("a", 1, ""), write_heap("b", 1, ""), "each counts its own events");
    assert_not_merged(write_file("c", snapshot), write_file("d", snapshot),
                      "each counts its own time");
    assert_not_merged("a.json", "a", "their clocks count ns and events");
}

TEST(wall_clocks_are_related_however_far_apart)
{
    const int64_t noon = INT64_C(1700000000000000);
    yajl_val summary =
        report("summary", write_rank("a.json", noon, 10), write_rank("b.json", noon + 990, 10));
    ck_assert_int_eq(integer(summary, "duration"), 1000000);
}

TEST(align_start_lays_the_files_side_by_side)
{
    write_rank("a.json", 0, 10);
    write_rank("b.json", 5000000, 20);
    ck_assert_int_eq(catscope("import", "-o", "job", "--align", "start", "a.json", "b.json").status,
                     0);
    ck_assert_int_eq(integer(report("summary", "job"), "duration"), 20000);
    row_with(report("profile", "job", "--to", "10us"), "name", "work", "inclusive", "20000");
    assert_contains(catscope("job").out, "clocks unrelated");
}

TEST(a_source_without_accesses_gets_none_from_its_neighbour)
{
    write_file("rank0", "desc: -\ntime_unit: i\nsnapshot=0\ntime=0\nmem_heap_B=500\n"
                        "mem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=empty\n");
    write_file("rank1", "I  401000,3\n**1** @alloc 5000 8 401003\nI  401003,3\n S 5000,8\n");
    ck_assert_int_eq(catscope("import", "-o", "job", "--align", "start", "rank0", "rank1").status,
                     0);
    ck_assert(is_null(report("summary", "job"), "min_peak_bytes"));
    yajl_val buffers = report("buffers", "job");
    row_with(buffers, "rank", "0", "written_bytes", "null");
    row_with(buffers, "rank", "1", "written_bytes", "8");
}

TEST(one_broken_file_does_not_cost_the_other_511)
{
    enum {
        RANKS = 512,
        BROKEN = 100
    };
    const char *script = "ulimit -n 64; exec \"$0\" import -o job rank*";
    for (int rank = 0; rank < RANKS; rank++)
        write_rank(formatted("rank%d.json", rank), 0, rank + 1);
    write_file(formatted("rank%d.json", BROKEN), "");
    const struct run run = run_program(WORDS("sh", "-c", script, catscope_path()), slice_of(""));
    ck_assert_msg(run.status == 0, "%s", run.err);
    assert_contains(run.err, "left out: rank100.json is empty");

    yajl_val work = row_with(report("profile", "job"), "name", "work", "max_rank", "511");
    ck_assert_int_eq(integer(work, "calls"), RANKS - 1);
    ck_assert_int_eq(integer(work, "inclusive"), (RANKS * (RANKS + 1) / 2 - (BROKEN + 1)) * 1000);
    ck_assert_int_eq(integer(work, "min"), 1000);
    ck_assert_int_eq(catscope("verify", "job").status, 0);
}
