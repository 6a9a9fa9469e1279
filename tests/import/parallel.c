/* An import by several processes, on one machine or under MPI, against that by one. */
#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "import/parallel/group.h"
#include "tests/support/programs.h"
#include "views/reports/report.h"

#define RANK_FILES "rank0.json", "rank1.json", "rank2.json", "rank3.json"

/* Ranks that share some names and not others, with notes, flows, counters, memory and repairs. */
static void write_ranks(void)
{
    for (int rank = 0; rank < 4; rank++) {
        struct bytes text = {0};
        bytes_printf(&text, "[{'ph':'E','tid':9,'ts':%d}", rank);
        for (int step = 0; step < 40; step++) {
            const int at = step * 100 + rank * 7;
            bytes_printf(
                &text,
                ",{'ph':'X','name':'only%d','tid':1,'ts':%d,'dur':%d,'args':{'rank':%d}}"
                ",{'ph':'X','name':'step%d','tid':1,'ts':%d,'dur':50}"
                ",{'ph':'X','name':'MPI_Barrier','tid':1,'ts':%d,'dur':%d}"
                ",{'ph':'s','id':%d,'tid':1,'ts':%d},{'ph':'f','bp':'e','id':%d,'tid':2,'ts':%d}"
                ",{'ph':'C','name':'load','ts':%d,'args':{'load':%d}}"
                ",{'ph':'i','name':'[memory]','tid':1,'ts':%d,'args':{'Addr':%d,'Bytes':%d}}",
                rank, at + 1, 5 + rank, rank, (step + rank) % 3, at, at + 51, 30 - rank * 7, step,
                at + 2, step, at + 3, at, step * rank, at + 2, 4096 * (step + 1), 64 + rank % 3);
        }
        write_json(formatted("rank%d.json", rank), keep(bytes_release(&text)));
    }
}

static void assert_same_stores(const char *one, const char *other)
{
    for (size_t at = 0; report_at(at); at++) {
        const struct run expected = catscope("report", report_at(at)->name, "--json", one);
        ck_assert_str_eq(catscope("report", report_at(at)->name, "--json", other).out,
                         expected.out);
    }
    ck_assert_msg(strcmp(output_of(catscope("export", "--to", "chrome", other)),
                         output_of(catscope("export", "--to", "chrome", one))) == 0,
                  "their events differ");
    output_of(catscope("verify", other));
}

static void assert_no_part_is_left(void)
{
    DIR *folder = opendir(".");
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        assert_lacks(entry->d_name, ".part-");
    closedir(folder);
}

TEST(rank_files_side_by_side_give_the_same_store)
{
    write_ranks();
    write_file("rank4.json", "no trace");
    output_of(catscope("import", "-j1", "-o", "one", RANK_FILES, "rank4.json"));
    const struct run run = catscope("import", "-j3", "-o", "team", RANK_FILES, "rank4.json");
    assert_contains(run.err, "left out: rank4.json");
    assert_same_stores("one", "team");
    ck_assert_int_eq(integer(report("summary", "team"), "scopes"), 4 * 40 * 3);
    assert_no_part_is_left();
}

static const char *const archives[] = {"otf2/scorep-stencil4d-32", "otf2/scorep-hip-memory",
                                       "otf2/eztrace-halo-4"};

TABLE_TEST(an_archive_is_divided_by_its_locations, archives)
{
    output_of(catscope("import", "-j1", "-o", "one", corpus(archives[row])));
    output_of(catscope("import", "-j3", "-o", "team", corpus(archives[row])));
    assert_same_stores("one", "team");
}

static const char *const with_accesses[] = {"tests/data/hpccg.cats",
                                            "tests/data/format-1/steps-traced.catslog.zst"};

TABLE_TEST(accesses_and_all_that_follows_from_them_are_merged, with_accesses)
{
    const char *trace = project_file(with_accesses[row]);
    output_of(catscope("import", "-j1", "--align", "start", "-o", "one", trace, trace));
    output_of(catscope("import", "-j2", "--align", "start", "-o", "team", trace, trace));
    assert_same_stores("one", "team");
    assert_no_part_is_left();
}

TEST(every_member_of_a_tree_is_the_child_of_its_parent_in_order)
{
    for (unsigned size = 1; size < 70; size++) {
        /* A walk in preorder must meet the members in their order, which is that of the traces. */
        VEC(unsigned) stack = {0};
        unsigned met = 0;
        for (vec_push(&stack, 0); stack.count; met++) {
            const struct import_group group = {stack.items[--stack.count], size, .fan_in = 4};
            ck_assert_uint_eq(group.member, met);
            struct member self = member_join(&group, NULL);
            for (size_t at = self.children.count; at-- > 0;) {
                struct member child = member_join(
                    &(struct import_group){self.children.items[at], size, .fan_in = 4}, NULL);
                ck_assert_uint_eq(child.parent, met);
                vec_push(&stack, self.children.items[at]);
                member_leave(&child);
            }
            member_leave(&self);
        }
        ck_assert_uint_eq(met, size);
        vec_free(&stack);
    }
}

TEST(clocks_that_do_not_fit_fail_all_members)
{
    write_json("a.json", "[{'ph':'X','name':'a','ts':1,'dur':5}]");
    write_json("b.json", "[{'ph':'X','name':'b','ts':900,'dur':6}]");
    const struct run run = catscope("import", "-j2", "-o", "team", "a.json", "b.json");
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, "cannot be related");
    ck_assert(!path_is_folder("team"));
    assert_no_part_is_left();
}

/* Runs `script` in each rank, with $0 as catscope-mpi. */
static struct run run_ranks(const char *count, const char *script)
{
    const char *program = built("catscope-mpi");
    setenv("OMPI_ALLOW_RUN_AS_ROOT", "1", 1);
    setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1", 1);
    setenv("OMPI_MCA_mpi_yield_when_idle", "1", 1);
    setenv("OMPI_MCA_rmaps_base_oversubscribe", "1", 1);
    setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe", 1);
    return run_program(WORDS("mpirun", "-n", count, "sh", "-c", script, program), slice_of(""));
}

/* With six, the tree has two levels. */
TEST(mpi_ranks_give_the_same_store)
{
    write_ranks();
    const struct run run = run_ranks("6", "exec \"$0\" import -o team rank?.json rank?.json");
    ck_assert_msg(run.status == 0, "%s", run.err);
    assert_contains(run.err, "on 6 ranks");
    output_of(catscope("import", "-j1", "-o", "one", RANK_FILES, RANK_FILES));
    assert_same_stores("one", "team");
}

TEST(a_folder_of_logs_is_divided_too)
{
    build_app("mpicc", "-O1", program_source("halo.c"));
    output_of(command(MPIRUN("4"), catscope_path(), "record", "--logs", "logs", "--", "sh", "-c",
                      "./app 2; true"));
    output_of(catscope("import", "-j1", "-o", "one", "logs"));
    ck_assert_int_eq(integer(report("summary", "one"), "messages"), 4 * 2 * 2);
    output_of(catscope("import", "-j3", "-o", "three", "logs"));
    assert_same_stores("one", "three");
}

TEST(an_mpi_rank_that_fails_is_heard_and_nothing_is_left)
{
    write_ranks();
    /* The last rank's node does not see the folder that the others write to. */
    ck_assert(mkdir("out", 0777) == 0 && mkdir("elsewhere", 0777) == 0);
    const struct run run = run_ranks(
        "3", "here=$PWD; test \"${OMPI_COMM_WORLD_RANK:-$PMI_RANK}\" = 2 && cd elsewhere; "
             "exec \"$0\" import -o out/team \"$here\"/rank?.json");
    ck_assert_int_ne(run.status, 0);
    assert_contains(run.err, "cannot create out/.team.part-2");
    ck_assert(rmdir("out") == 0);
}

/* Enough calls for zoom tiles, whose sums must be in ticks of the clock and not in positions. */
TEST(a_clock_that_counts_accesses_keeps_its_unit_in_every_part)
{
    enum {
        CALLS = 10000
    };
    struct bytes text = {0};
    bytes_append_string(&text, "{'events': [");
    for (int call = 0; call < CALLS; call++)
        bytes_append_string(
            &text, "{'type': 'scope_entry', 'id': 1, 'scope_type': 'func', 'funcname': 'f'},"
                   "{'type': 'access', 'mode': 'r', 'buffer_id': 8},"
                   "{'type': 'scope_exit', 'id': 1},");
    bytes_append_string(&text, "]}");
    const char *trace = write_json("trace", keep(bytes_release(&text)));
    output_of(catscope("import", "-j2", "--align", "start", "-o", "team", trace, trace));
    yajl_val calls = row_with(report("profile", "team", "--from", "0"), "name", "f");
    ck_assert_int_eq(integer(calls, "inclusive"), 2 * (int64_t)CALLS);
    ck_assert_int_eq(integer(calls, "max"), CALLS);
}
