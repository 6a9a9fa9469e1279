/* A sweep whose misses follow from its size: each of its 65,536 reads is to another line. */
#include "tests/cycles/traces.h"
#include "tests/skeleton/oracle.h"

enum {
    READS = 65536,
    LINES_IN_128K = 2048
};

static const char *replayed(const char *kibibytes)
{
    const char *kept = formatted("kept-%s", kibibytes);
    output_of(catscope("record", "--mode", "skeleton", "--keep", kept, "-o", "recorded", "--force",
                       "--", "./program", kibibytes));
    output_of(catscope("replay", kept, "--cache", "32K:8:64,256K:8:64", "-o", kibibytes));
    return kibibytes;
}

static void build_sweep(void)
{
    require_skeletons_with("cc");
    build_program("cc -O1 -g $DATA/planted/sweep.c");
}

TEST(each_access_costs_the_latency_of_its_level)
{
    build_sweep();
    const char *store = replayed("128");
    yajl_val stacks = stacks_of(store, "--scope", "for at", "--latency", "1,10,100");
    yajl_val all = member(stacks, "all");
    ck_assert(boolean(stacks, "estimate"));
    ck_assert_int_eq(part(all, "mem-l1d"), 0);
    ck_assert_int_eq(part(all, "mem-l2"), 10 * (READS - LINES_IN_128K));
    ck_assert_int_eq(part(all, "mem-dram"), 100 * LINES_IN_128K);
    ck_assert_int_eq(part(all, "base"),
                     integer(row_with(report("profile", store), "name", "for at"), "inclusive"));

    const char *shown = screen("c", store, "--latency", "1,10,100");
    assert_contains(shown, "estimated cycles");
    assert_contains(shown, "An estimate: an instruction takes 1 cycle, and an access 1 in L1");
    assert_contains(catscope("report", "stacks", store, "--latency", "1,10").err,
                    "needs 3 numbers");
    assert_contains(catscope("report", "stacks", "recorded", "--latency", "1,10").err,
                    "for a cache replay");
    ck_assert_int_eq(catscope("report", "stacks", store, "--latency", "1,,x").status, 2);
    assert_contains(output_of(catscope("report", "stacks", store, "--from", "50%")),
                    "a range has no estimate");
}

TEST(threads_do_not_count_each_others_instructions)
{
    require_skeletons_with("cc");
    write_file("two.c", "#include <pthread.h>\nstatic volatile int cells[2][64];\n"
                        "static void *fill(void *row) { for (int at = 0; at < 9000; at++) "
                        "cells[(long)row][at % 64] = at; return 0; }\n"
                        "int main(void) { pthread_t id; pthread_create(&id, 0, fill, (void *)1); "
                        "fill(0); return pthread_join(id, 0); }\n");
    build_program("cc -O1 -g -pthread two.c");
    yajl_val stacks = stacks_of(replayed("0"));
    ck_assert_double_eq_tol((double)part(element(stacks, 0), "base") /
                                (double)part(element(stacks, 1), "base"),
                            1, 0.01);
}

TEST(scale_finds_a_working_set_beyond_the_cache)
{
    build_sweep();
    const char *diagnosis = string(
        json_of_run(catscope("scale", "--json", replayed("2048"), replayed("16"))), "diagnosis");
    assert_contains(diagnosis, "From size 16 to 2048, mem-dram grows most by the estimate");
    assert_contains(diagnosis, "for at in sweep (sweep.c:10)");
}
