/* Kept skeletons: their caches, their din, and their format. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/skeleton/oracle.h"
#include "tests/support/programs.h"

/* `kernels all 24 2`, built by gcc 12 with -O1 -g. It must never be recorded again. */
#define PINNED project_file("tests/data/skeleton/format-1")

#define replay(...) json_of_run(catscope("replay", __VA_ARGS__, "--json"))

TEST(a_skeleton_of_format_1_replays_without_its_program)
{
    const struct run run = catscope("report", "profile", PINNED, "--json");
    assert_contains(run.err, "is missing or has changed");
    yajl_val profile = json_of_run(run);
    ck_assert_int_eq(integer(row_with(profile, "name", "jacobi"), "calls"), 4);
    row_with(profile, "kind", "loop", "iterations", formatted("%d", 2 * 24 * 24 * 24));
    ck_assert_int_eq(sum_of(report("access", PINNED), "count", "function", "transpose"),
                     2 * 2 * 24 * 24);
}

static struct slice pinned_recording(void)
{
    return read_unpacked(formatted("%s/run.skeleton.zst", PINNED));
}

TEST(a_later_format_is_refused_by_name)
{
    assert_refused(write_file("later", "catscope skeleton 3\n"), "skeleton of format 3");
}

TEST(a_cut_recording_gives_its_start)
{
    const struct slice whole = pinned_recording();
    assert_refused(write_bytes("stub", (struct slice){whole.data, 100}),
                   "ends before its skeleton");
    const struct run run = catscope(
        "report", "summary", write_bytes("cut", (struct slice){whole.data, whole.length - 4}));
    ck_assert_int_eq(run.status, 0);
    assert_contains(run.err, "is cut short");
}

TEST(a_log_that_does_not_fit_its_skeleton_is_refused)
{
    const struct slice whole = pinned_recording();
    char *damaged = keep(memcpy(malloc(whole.length), whole.data, whole.length));
    memset(damaged + whole.length - 2000, 0x7e, 100);
    assert_refused(write_bytes("damaged", (struct slice){damaged, whole.length}),
                   "the log does not fit the skeleton");
}

/* An LRU cache in its plainest form: each line has the time of its last use. */
static int64_t misses_of_din(const char *din, uint64_t sets, uint64_t ways)
{
    struct way {
        uint64_t line;
        uint64_t used;
    } *cache = keep(calloc(sets * ways, sizeof *cache));
    int64_t misses = 0;
    uint64_t now = 0;
    for (char *rest = (char *)din; *rest; rest++) {
        const uint64_t line = strtoull(rest + 2, &rest, 16) / 64;
        struct way *set = cache + line % sets * ways;
        struct way *chosen = set;
        for (struct way *way = set; way < set + ways && chosen->line != line; way++)
            if (way->line == line || way->used < chosen->used)
                chosen = way;
        misses += chosen->line != line;
        *chosen = (struct way){line, ++now};
    }
    return misses;
}

TEST(hierarchies_and_the_curve_agree_with_a_plain_simulation_of_the_din)
{
    const char *din = output_of(catscope("export", "--to", "din", PINNED));
    yajl_val misses = replay(PINNED, "--cache", "2K:2:64,8K:4:64", "--cache", "3K:4:64");
    yajl_val first = row_with(member(misses, "levels"), "hierarchy", "1", "level", "1");
    ck_assert_int_eq(integer(first, "misses"), misses_of_din(din, 16, 2));
    ck_assert_int_eq(integer(row_with(member(misses, "levels"), "level", "2"), "accesses"),
                     integer(first, "misses"));
    ck_assert_int_eq(integer(row_with(member(misses, "levels"), "hierarchy", "2"), "misses"),
                     misses_of_din(din, 12, 4));
    for (int size = 4096; size <= 32768; size *= 2)
        ck_assert_int_eq(
            integer(row_with(member(misses, "curve"), "size", formatted("%d", size)), "misses"),
            misses_of_din(din, 1, size / 64));
    ck_assert_int_eq(sum_of(member(misses, "buffers"), "misses", "hierarchy", "1", "level", "1"),
                     integer(first, "misses"));
}

static const struct {
    const char *cache;
    const char *message;
} bad_caches[] = {
    {"32K", "SIZE:WAYS:LINE"},
    {"32K:8:48", "power of two"},
    {"32K:7:64", "multiple of ways"},
    {"32K:0:64", "multiple of ways"},
    {"99999999999G:8:64", "SIZE:WAYS:LINE"},
    {"1K:1:64,1K:1:64,1K:1:64,1K:1:64,1K:1:64", "more than 4 levels"},
};

TABLE_TEST(impossible_caches_are_wrong_usage, bad_caches)
{
    const struct run run = catscope("replay", PINNED, "--cache", bad_caches[row].cache);
    ck_assert_int_eq(run.status, 2);
    assert_contains(run.err, bad_caches[row].message);
}

TEST(a_long_replay_of_a_short_log_can_be_interrupted)
{
    require_skeletons_with("gcc");
    build_app("gcc", "-O2", project_file("tests/data/skeleton/kernels.c"));
    output_of(catscope("record", "--mode", "skeleton", "--detail", "all", "--logs", "kept", "./app",
                       "gemm", "700", "1"));
    const struct run run =
        command("timeout", "--preserve-status", "--kill-after=20", "0.5", catscope_path(), "replay",
                "kept", "--cache", "1M:1024:64", "-o", "misses.catsdb");
    ck_assert_int_eq(run.status, 128 + SIGTERM);
    ck_assert_str_eq(output_of(command("find", ".", "-name", "*misses*")), "");
}

/* The events are Ir I1mr ILmr Dr D1mr DLmr Dw D1mw DLmw, after the line's number. */
static int64_t cachegrind_misses(const char *function, int level)
{
    int64_t misses = 0;
    bool wanted = false;
    for (struct slice rest = read_file("cachegrind.out"); rest.length;) {
        struct slice line = slice_take_until(&rest, '\n');
        if (slice_take_prefix(&line, "fn="))
            wanted = slice_is(line, function);
        uint64_t count;
        for (int column = 0; wanted && slice_take_decimal(&line, &count); column++) {
            misses += column == 4 + level || column == 7 + level ? (int64_t)count : 0;
            slice_take_blanks(&line);
        }
    }
    return misses;
}

/*
 * The two runs have different addresses, and Cachegrind's last level holds instructions too. The
 * arrays are large enough for malloc to give them pages of their own.
 */
TEST(misses_agree_with_cachegrinds)
{
    require_skeletons_with("gcc");
    build_app("gcc", "-O2", "-fno-ipa-sra", "-fno-ipa-cp",
              project_file("tests/data/skeleton/kernels.c"));
    output_of(command("valgrind", "--tool=cachegrind", "--cache-sim=yes", "--D1=16384,4,64",
                      "--LL=65536,16,64", "--cachegrind-out-file=cachegrind.out", "./app", "all",
                      "132", "1"));
    output_of(catscope("record", "--mode", "skeleton", "--detail", "all", "--logs", "kept", "./app",
                       "all", "132", "1"));
    yajl_val loops = member(replay("kept", "--cache", "16K:4:64,64K:16:64"), "loops");
    static const char *const functions[] = {"gemm", "jacobi", "transpose", "spmv"};
    for (size_t at = 0; at < COUNT_OF(functions); at++) {
        for (int level = 1; level <= 2; level++) {
            const int64_t expected = cachegrind_misses(functions[at], level);
            const int64_t found =
                sum_of(loops, "misses", "function", functions[at], "level", formatted("%d", level));
            ck_assert_msg(expected > 1000 && llabs(found - expected) * 50 <= expected,
                          "%s misses %lld times in level %d, but %lld times under Cachegrind",
                          functions[at], (long long)found, level, (long long)expected);
        }
    }
}

TEST(a_store_shows_misses_by_buffer_in_the_access_pane)
{
    require_skeletons_with("gcc");
    build_app("gcc", "-O1",
              write_file("app.c", "_Alignas(64) volatile double large[8192], small[64];\n"
                                  "int main(void) { for (int t = 0; t < 10; t++)\n"
                                  "  for (int i = 0; i < 8192; i++) large[i] = small[t]; }\n"));
    output_of(record("--mode", "skeleton", "--keep", "kept", "./app"));
    assert_lacks(screen("3", RUN), "misses");
    /* The names must now come from the kept copy. */
    remove("app");
    output_of(catscope("replay", "kept", "--cache", "32K:8:64,1M:8:64", "-o", "misses.catsdb"));

    yajl_val buffers = report("misses", "misses.catsdb", "--by", "buffer");
    ck_assert_int_eq(integer(row_with(buffers, "buffer", "large", "level", "1"), "misses"), 10240);
    ck_assert_int_eq(integer(row_with(buffers, "buffer", "large", "level", "2"), "misses"), 1024);
    const char *pane = screen("3b", "misses.catsdb");
    assert_contains(line_with(pane, "line use"), "misses");
    assert_contains(line_with(pane, "large"), "10.2k");
    assert_contains(pane, "in L2");
}
