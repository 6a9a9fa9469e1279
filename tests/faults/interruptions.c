/* An import that is stopped, or runs out of room, at each of its steps. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/folder.h"
#include "tests/faults/faults.h"

#define DRAFTS ".*.draft-*"

static void make_earlier_store(void)
{
    output_of(catscope("import", "--force", "-o", "store", GEMM));
}

/* Asserts that the store is the earlier or the new one, and makes it the earlier again. */
static bool was_replaced(void)
{
    const uint64_t events = events_in("store");
    ck_assert(events == GEMM_EVENTS || events == HPCCG_EVENTS);
    if (events == HPCCG_EVENTS)
        make_earlier_store();
    return events == HPCCG_EVENTS;
}

static const bool exchanges[] = {true, false};

TABLE_TEST(a_kill_leaves_a_whole_store_and_leftovers_that_are_cleared, exchanges)
{
    if (!exchanges[row])
        setenv("FAULT_NO_EXCHANGE", "1", 1);
    make_earlier_store();
    struct run run;
    size_t leftovers = 0;
    at_each_step (formatted("signal %d", SIGKILL), &run, "import", "--force", "-o", "store",
                  HPCCG) {
        ck_assert_int_eq(run.status, 128 + SIGKILL);
        leftovers += count_paths(DRAFTS);
        if (access("store", F_OK) != 0 && !exchanges[row])
            ck_assert_int_eq(integer(report("summary", "store"), "events"), GEMM_EVENTS);
        was_replaced();
        folder_clear_leftovers(".");
        ck_assert_uint_eq(count_paths(DRAFTS), 0);
    }
    ck_assert_uint_gt(leftovers, 5);
}

TEST(the_parts_of_a_killed_team_are_cleared)
{
    /* Members that outlive their leader become our children, so that we can wait for them. */
    ck_assert(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    write_file("rank0", "main;work 1\n");
    write_file("rank1", "main;work 2\n");
    struct run run;
    size_t parts = 0;
    at_each_step (formatted("signal %d", SIGKILL), &run, "import", "-j2", "--force", "-o", "store",
                  "rank0", "rank1") {
        while (wait(NULL) > 0)
            continue;
        parts += count_paths(".store.part-*");
        folder_clear_leftovers(".");
        ck_assert_msg(count_paths(".*store*") == 0, "step %d leaves a part", step);
    }
    ck_assert_uint_gt(parts, 0);
}

TEST(the_draft_of_a_killed_export_is_cleared_by_the_next)
{
    make_earlier_store();
    struct run run;
    size_t leftovers = 0;
    at_each_step (formatted("signal %d", SIGKILL), &run, "export", "--to", "dot", "-o", "graph",
                  "store") {
        ck_assert(access("graph", F_OK) != 0);
        leftovers += count_paths(DRAFTS);
        output_of(catscope("export", "--to", "dot", "--force", "-o", "another", "store"));
        ck_assert_uint_eq(count_paths(DRAFTS), 0);
    }
    ck_assert_uint_gt(leftovers, 0);
}

/* A dropped connection sends SIGHUP, and a batch system SIGTERM. */
static const int stop_signals[] = {SIGINT, SIGHUP, SIGTERM};

TABLE_TEST(a_signal_to_stop_leaves_a_whole_store_and_nothing_else, stop_signals)
{
    signal(stop_signals[row], SIG_DFL);
    make_earlier_store();
    struct run run;
    at_each_step (formatted("signal %d", stop_signals[row]), &run, "import", "--force", "-o",
                  "store", HPCCG) {
        ck_assert_int_eq(run.status, 128 + stop_signals[row]);
        ck_assert_uint_eq(count_paths(DRAFTS) + count_paths("tmp/*catscope*"), 0);
        was_replaced();
    }
}

TEST(a_stopped_extraction_leaves_no_copy_of_the_code)
{
    built("lib/catscope/catscope-extract");
    signal(SIGTERM, SIG_DFL);
    write_file("code.c", "int main(void) { return 0; }\n");
    struct run run;
    const char *const *words = WORDS("extract", "--force", "-o", "store", "code.c");
    for (int step = 1; run_with_fault(formatted("signal %d", SIGTERM), step, words, &run);
         step += 4)
        ck_assert_msg(count_paths(DRAFTS) + count_paths("tmp/*catscope*") == 0,
                      "step %d leaves a file", step);
}

TEST(under_nohup_a_dropped_connection_stops_nothing)
{
    signal(SIGHUP, SIG_IGN);
    struct run run;
    ck_assert(run_with_fault(formatted("signal %d", SIGHUP), 6,
                             WORDS("import", "-o", "store", HPCCG), &run));
    output_of(run);
    ck_assert_uint_eq(events_in("store"), HPCCG_EVENTS);
}

static const int ends_of_a_passing_import[] = {SIGINT, SIGKILL};

TABLE_TEST(an_import_for_one_command_leaves_nothing_for_long, ends_of_a_passing_import)
{
    const int stop = ends_of_a_passing_import[row];
    signal(SIGINT, SIG_DFL);
    setenv("CATSCOPE_CACHE", formatted("%s/cache", write_file("plain-file", "")), 1);
    struct run run;
    at_each_step (formatted("signal %d", stop), &run, "report", "summary", GEMM) {
        if (stop == SIGKILL)
            folder_clear_leftovers("tmp");
        ck_assert_msg(count_paths("tmp/*catscope*") == 0, "step %d leaves a file", step);
    }
}

static const struct {
    int cause;
    bool exchanges;
} shortages[] = {{ENOSPC, true}, {EDQUOT, false}};

TABLE_TEST(a_lack_of_room_is_named_and_costs_no_store, shortages)
{
    if (!shortages[row].exchanges)
        setenv("FAULT_NO_EXCHANGE", "1", 1);
    make_earlier_store();
    struct run run;
    int failures = 0;
    at_each_step (formatted("errno %d", shortages[row].cause), &run, "import", "--force", "-o",
                  "store", HPCCG) {
        /* Where not even the rename back had room, the next import does it. */
        if (access("store", F_OK) != 0 && !shortages[row].exchanges)
            folder_clear_leftovers(".");
        ck_assert_uint_eq(count_paths(DRAFTS), 0);
        ck_assert_int_eq(run.status, was_replaced() ? 0 : 1);
        if (run.status)
            assert_contains(run.err, strerror(shortages[row].cause));
        failures += run.status;
    }
    ck_assert_int_gt(failures, 5);
}

TEST(clearing_up_spares_imports_that_may_be_running)
{
    char host[64] = "";
    ck_assert(gethostname(host, sizeof host - 1) == 0);
    setenv("CATSCOPE_CACHE", ".", 1);
    setenv("CATSCOPE_CACHE_LIMIT", "0", 1);
    const char *const spared[] = {
        formatted(".a-01234567.catsdb.draft-%s-%d", host, (int)getpid()),
        formatted(".a-01234567.catsdb.draft-other-%s-%d", host, INT32_MAX),
        formatted(".a-01234567.catsdb.draft-%s-2-%d", host, INT32_MAX),
    };
    const char *dead = formatted(".b-01234567.catsdb.draft-%s-%d", host, INT32_MAX);
    ck_assert(mkdir(dead, 0700) == 0);
    for (size_t at = 0; at < COUNT_OF(spared); at++) {
        ck_assert(mkdir(spared[at], 0700) == 0);
        write_file(formatted("%s/events.pack", spared[at]), "");
    }
    output_of(catscope(GEMM));
    ck_assert(access(dead, F_OK) != 0);
    assert_contains(catscope("cache", "clear").err, "3 imports are left alone");
    ck_assert_uint_eq(count_paths(DRAFTS "/events.pack"), COUNT_OF(spared));
}
