/* Constructed runs, whose speed-ups and growths follow from their times. */
#include "tests/cycles/traces.h"

/* Each rank computes for `work`, and then communicates for `exchange`. */
static const char *ranks(const char *file, int count, int work, int exchange)
{
    struct scope_of_trace *scopes = keep(NEW_ARRAY(struct scope_of_trace, 3 * (size_t)count + 1));
    for (int rank = 0; rank < count; rank++) {
        scopes[3 * rank] = (struct scope_of_trace){rank, rank, "solve", 0, work};
        scopes[3 * rank + 1] = (struct scope_of_trace){rank, rank, "halo", work, work + exchange};
        scopes[3 * rank + 2] =
            (struct scope_of_trace){rank, rank, "MPI_Send", work, work + exchange};
    }
    return write_scopes(file, scopes, "");
}

#define scale(...) json_of_run(catscope("scale", "--json", __VA_ARGS__))

TEST(strong_scaling_orders_the_runs_and_finds_what_grows)
{
    yajl_val result = scale(ranks("c", 8, 100, 100), ranks("a", 2, 400, 0), ranks("b", 4, 200, 50));
    ck_assert_str_eq(string(result, "mode"), "strong");
    ck_assert_str_eq(string(element(result, 1), "run"), "b");
    ck_assert_double_eq(real(element(result, 1), "speedup"), 1.6);
    ck_assert_double_eq(real(element(result, 1), "efficiency"), 0.8);
    ck_assert_int_eq(integer(element(result, 2), "cores"), 8);
    ck_assert_int_eq(part(element(result, 2), "communication"), 800 * US);
    assert_stack_adds_up(element(result, 2));
    ck_assert_double_eq(real(member(result, "bottleneck"), "growth"), 0.5);
    ck_assert_str_eq(string(result, "diagnosis"),
                     "From 2 to 8 cores, communication grows most, from 0% to 50% of the total, "
                     "above all in MPI_Send in halo.");
}

TEST(weak_scaling_expects_the_same_time)
{
    yajl_val result = scale("--weak", ranks("a", 1, 400, 0), ranks("b", 4, 400, 100));
    ck_assert_double_eq(real(element(result, 1), "efficiency"), 0.8);
    ck_assert_double_eq(real(element(result, 1), "speedup"), 3.2);
    ck_assert_double_eq(real(member(result, "bottleneck"), "growth"), 0.2);
    ck_assert_str_eq(string(member(scale("--strong", "a", "b"), "bottleneck"), "component"),
                     "compute");
    ck_assert(is_null(scale("--weak", "a", "b", "--scope", "solve"), "bottleneck"));
}

TEST(labels_state_what_the_runs_cannot)
{
    const char *small = ranks("a", 1, 90, 10);
    const char *large = ranks("b", 1, 300, 200);
    const struct run unlabelled = catscope("scale", small, large);
    ck_assert_int_eq(unlabelled.status, 1);
    assert_contains(unlabelled.err, "--label size=");
    assert_contains(catscope("scale", "--weak", small, large).err, "different numbers of cores");

    yajl_val by_size = scale(large, small, "--label", "4k,1k");
    ck_assert_str_eq(string(by_size, "mode"), "size");
    ck_assert_double_eq(real(element(by_size, 1), "efficiency"), 0.8);
    assert_contains(string(by_size, "diagnosis"),
                    "size 1000 to 4000, communication grows most, from 10% to 40%");
    ck_assert_double_eq(
        real(element(scale(small, large, "--weak", "--label", "1", "--label", "8"), 1), "speedup"),
        1.6);
    yajl_val named = scale(small, large, "--label", "old,new");
    ck_assert(is_null(element(named, 1), "efficiency"));
    assert_contains(string(named, "diagnosis"), "From old to new");
    ck_assert_int_eq(catscope("scale", small, large, "--label", "1").status, 2);
    assert_contains(catscope("scale", small, large, "--label", "cores=0,cores=x").err, "above 0");
}

TEST(cores_are_the_threads_that_work_at_once)
{
    /* Two generations of two workers, and a thread that only joins them. */
    const char *pool = write_scopes("pool",
                                    SCOPES({1, 1, "main", 0, 200}, {1, 1, "pthread_join", 1, 99},
                                           {1, 1, "pthread_join", 101, 199}, {1, 2, "solve", 1, 99},
                                           {1, 3, "solve", 1, 50}, {1, 4, "solve", 101, 199},
                                           {1, 5, "solve", 101, 150}),
                                    "");
    yajl_val step = element(scale(ranks("a", 1, 298, 0), pool), 1);
    ck_assert_int_eq(integer(step, "cores"), 2);
    ck_assert_int_eq(integer(step, "total"), 400 * US);
    ck_assert_int_eq(part(step, "sync"), 0);
    ck_assert_int_eq(part(step, "idle"), (400 - 298) * US);
}

TEST(a_serial_section_is_named)
{
    const char *one =
        write_scopes("1", SCOPES({1, 1, "setup", 0, 60}, {1, 1, "solve", 60, 160}), "");
    const char *two = write_scopes(
        "2", SCOPES({1, 1, "setup", 0, 60}, {1, 1, "solve", 60, 110}, {1, 2, "solve", 60, 110}),
        "");
    yajl_val result = scale(one, two);
    ck_assert_str_eq(string(member(result, "bottleneck"), "scope"), "setup");
    assert_contains(
        string(result, "diagnosis"),
        "idle grows most, from 0% to 27% of the total, while one thread works alone in setup");
}

TEST(imbalance_that_a_lock_causes_is_the_locks)
{
    const char *lock = "pthread_mutex_lock";
    const char *barrier = "pthread_barrier_wait";
    const char *one = write_scopes("1", SCOPES({1, 1, "add", 0, 200}), "");
    const char *two =
        write_scopes("2",
                     SCOPES({1, 1, "add", 0, 201}, {1, 1, barrier, 98, 201}, {1, 2, "add", 0, 201},
                            {1, 2, lock, 0, 98}, {1, 2, barrier, 200, 201}),
                     "");
    yajl_val result = scale(one, two);
    ck_assert_str_eq(string(member(result, "bottleneck"), "call"), lock);
    assert_contains(string(result, "diagnosis"), "get through early add 25% as imbalance");
    yajl_val finding = row_with(report("findings", two), "kind", "imbalance");
    assert_contains(string(finding, "message"), "held up in pthread_mutex_lock in add");
    assert_contains(string(finding, "advice"), "lock");
}

TEST(starting_mpi_hides_no_other_bottleneck)
{
    const char *one =
        write_scopes("1", SCOPES({1, 1, "MPI_Init", 0, 100}, {1, 1, "solve", 100, 200}), "");
    const char *uneven =
        write_scopes("2",
                     SCOPES({1, 1, "MPI_Init", 0, 300}, {1, 1, "solve", 300, 390},
                            {1, 1, "MPI_Barrier", 390, 391}, {2, 2, "MPI_Init", 0, 300},
                            {2, 2, "solve", 300, 310}, {2, 2, "MPI_Barrier", 310, 391}),
                     "");
    yajl_val result = scale(one, uneven);
    ck_assert_str_eq(string(member(result, "bottleneck"), "component"), "imbalance");
    assert_contains(string(result, "diagnosis"),
                    "Starting and ending MPI, set aside here, adds 64%.");
    const char *even = write_scopes("3",
                                    SCOPES({1, 1, "MPI_Init", 0, 300}, {1, 1, "solve", 300, 350},
                                           {2, 2, "MPI_Init", 0, 300}, {2, 2, "solve", 300, 350}),
                                    "");
    ck_assert_str_eq(string(member(scale(one, even), "bottleneck"), "scope"), "MPI_Init");
}

TEST(a_close_second_is_named_too)
{
    assert_contains(string(scale(ranks("a", 1, 100, 0), ranks("b", 2, 90, 30)), "diagnosis"),
                    "compute grows most, by 33% of the total, above all in solve. Next is "
                    "communication, in MPI_Send in halo.");
}

TEST(counters_scale_by_their_wall_time)
{
    const char *shape = "%d,ns,duration_time,9,100.00,,\n%d,,cycles,9,100.00,%d,%%  tma_retiring\n"
                        ",,,,,%d,%%  tma_backend_bound\n";
    yajl_val result =
        scale(write_file("1", formatted(shape, 8000, 1000, 80, 20)),
              write_file("4", formatted(shape, 4000, 2000, 40, 60)), "--label", "cores=1,cores=4");
    ck_assert_double_eq(real(element(result, 1), "efficiency"), 0.5);
    ck_assert_str_eq(string(member(result, "bottleneck"), "component"), "backend");
}

TEST(collectors_that_distort_time_are_warned_of)
{
    struct scope_of_trace dense[101] = {{0}};
    for (int at = 0; at < 100; at++)
        dense[at] = (struct scope_of_trace){at % 2, at % 2, "solve", at / 2, at / 2 + 1};
    const struct run run = catscope("scale", ranks("a", 1, 100, 0), write_scopes("b", dense, ""));
    assert_contains(run.err, "The collector of b distorts time: it records an event every 1.00 us");
    assert_lacks(run.err, "of a distorts");
    ck_assert_int_eq(run.status, 0);

    const char *lackey = project_file("tests/data/format-1/stencil.catsdb");
    assert_contains(catscope("scale", lackey, lackey, "--label", "1,2").err,
                    "distorts time, so instructions are used instead");
    assert_contains(catscope("scale", lackey, "a").err, "counted instructions and from measured");
}

TEST(different_programs_are_refused)
{
    const struct run run = catscope("scale", ranks("a", 2, 100, 10),
                                    write_scopes("b", SCOPES({1, 1, "sort", 0, 50}), ""));
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, "not one program");
}

TEST(the_pane_and_the_text_say_the_same)
{
    const char *texts[] = {screen("", "scale", ranks("a", 2, 400, 0), ranks("b", 8, 100, 100)),
                           output_of(catscope("scale", "a", "b"))};
    for (size_t at = 0; at < COUNT_OF(texts); at++) {
        assert_contains(line_with(texts[at], "200 us"), "8   200 us   2.00   50%  ====");
        assert_contains(texts[at], "From 2 to 8 cores, communication grows most");
        assert_contains(texts[at], "50%  communication  MPI_Send in halo");
    }
    assert_contains(line_with(screen("c", "scale", "b", "a"), " all "), "1.60 ms");
    assert_contains(output_of(catscope("scale", "a", "b", "--csv")),
                    "\nb,200000,8,,2,0.5,1600000,");
}

TEST(tabs_give_way_without_cutting_a_word)
{
    const char *runs[] = {ranks("a", 2, 400, 0), ranks("b", 8, 100, 100)};
    assert_contains(screen("", "scale", runs[0], runs[1]),
                    " 1 Timeline  4 Findings  5 Profile  c Stacks [C Scale]");
    assert_contains(output_of(catscope("scale", runs[0], runs[1], "--screen", "40x12")),
                    " 1 Timeline 4 Findings 5 c [C Scale]");
}
