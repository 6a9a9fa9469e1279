/* A second catscope that runs between any two steps of the first. */
#include <stdlib.h>
#include <unistd.h>

#include "store/folder.h"
#include "store/store.h"
#include "tests/faults/faults.h"

static const char *meanwhile(const char *words)
{
    setenv("CATSCOPE", catscope_path(), 1);
    write_bytes("gemm", read_file(GEMM));
    write_bytes("hpccg", read_file(HPCCG));
    return formatted("run \"$CATSCOPE\" %s >other.out 2>other.err", words);
}

static const char *const rivals[] = {"report summary gemm", "cache clear"};

TABLE_TEST(whatever_happens_to_the_cache_a_report_is_right, rivals)
{
    setenv("CATSCOPE_CACHE", "cache", 1);
    const char *fault = meanwhile(rivals[row]);
    struct run run;
    at_each_step (fault, &run, "report", "summary", "--json", "gemm") {
        ck_assert_int_eq(integer(json_of_run(run), "events"), GEMM_EVENTS);
        ck_assert_uint_eq(count_paths("cache/.*.draft-*"), 0);
        output_of(run_program(WORDS("rm", "-rf", "cache"), slice_of("")));
    }
}

TEST(of_two_imports_to_one_name_the_later_is_refused)
{
    const char *fault = formatted("%s || touch refused", meanwhile("import -o store gemm"));
    struct run run;
    at_each_step (fault, &run, "import", "-o", "store", "hpccg") {
        const bool first_won = unlink("refused") == 0;
        ck_assert_int_eq(run.status, first_won ? 0 : 1);
        assert_contains(first_won ? read_file("other.err").data : run.err, "give --force");
        ck_assert_uint_eq(events_in("store"), first_won ? HPCCG_EVENTS : GEMM_EVENTS);
        ck_assert_uint_eq(count_paths(".*.draft-*"), 0);
        ck_assert(folder_remove("store"));
    }
}

static const bool exchanges[] = {true, false};

TABLE_TEST(two_imports_with_force_both_succeed, exchanges)
{
    if (!exchanges[row])
        setenv("FAULT_NO_EXCHANGE", "1", 1);
    const char *fault = meanwhile("import --force -o store gemm");
    output_of(catscope("import", "-o", "store", "gemm"));
    struct run run;
    at_each_step (fault, &run, "import", "--force", "-o", "store", "hpccg") {
        output_of(run);
        ck_assert(events_in("store") == GEMM_EVENTS || events_in("store") == HPCCG_EVENTS);
        ck_assert_uint_eq(count_paths(".*.draft-*"), 0);
    }
}

TEST(two_teams_keep_their_parts_apart)
{
    write_file("rank0", "main;work 1\n");
    write_file("rank1", "main;work 2\n");
    const char *fault = meanwhile("import -j2 --force -o store rank0 rank1");
    struct run run;
    const char *const *team = WORDS("import", "-j2", "--force", "-o", "store", "rank0", "rank1");
    /* The parts are there for many steps, so a few will do. */
    for (int step = 1; run_with_fault(fault, step, team, &run); step += 10) {
        output_of(run);
        ck_assert_uint_eq(events_in("store"), 2);
    }
}

#define PROFILE "report", "profile", "--from", "1"

TEST(a_store_that_is_replaced_while_it_opens_gives_one_or_the_other)
{
    const char *fault = meanwhile("import --force -o store hpccg");
    const char *earlier = output_of(catscope(PROFILE, "gemm"));
    const char *later = output_of(catscope(PROFILE, "hpccg"));
    output_of(catscope("import", "-o", "store", "gemm"));
    struct run run;
    at_each_step (fault, &run, PROFILE, "store") {
        ck_assert(strcmp(output_of(run), earlier) == 0 || strcmp(run.out, later) == 0);
        output_of(catscope("import", "--force", "-o", "store", "gemm"));
    }
}

static struct store *open_store_of_gemm(void)
{
    output_of(catscope("import", "-o", "store", GEMM));
    struct store *store = store_open("store", &(struct error){0});
    ck_assert(store != NULL);
    return store;
}

TEST(an_open_store_outlasts_its_replacement)
{
    struct store *store = open_store_of_gemm();
    output_of(catscope("import", "--force", "-o", "store", HPCCG));
    ck_assert(store_verify(store));
    ck_assert_uint_eq(store_model(store)->overview.events, GEMM_EVENTS);
    store_close(store);
}

TEST(an_open_store_that_is_copied_over_says_so)
{
    struct store *store = open_store_of_gemm();
    output_of(catscope("import", "-o", "other", HPCCG));
    write_bytes("store/events.pack", read_file("other/events.pack"));
    ck_assert(!store_verify(store));
    assert_contains(store_error(store), "has changed since it was opened");
    store_close(store);
}
