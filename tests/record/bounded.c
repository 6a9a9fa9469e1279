/* A log has a limit however long its run, and its totals stay exact. */
#include <glob.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/formats/log.h"
#include "tests/support/programs.h"

#define RECORD_SMALL catscope_path(), "record", "--log-limit", "256K", "--logs", "logs", "--"

static const char *only_log(void)
{
    glob_t found;
    ck_assert(glob("logs/*", 0, NULL, &found) == 0 && found.gl_pathc == 1);
    const char *path = formatted("%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

static void assert_account_holds(yajl_val account)
{
    ck_assert_uint_le(read_file(only_log()).length, LOG_SMALLEST_LIMIT);
    yajl_val summary = report("summary", "logs");
    ck_assert_int_eq(integer(summary, "peak_bytes"), integer(account, "peak"));
    ck_assert_uint_eq(member(summary, "repairs")->u.object.len, 0);
    yajl_val at_peak = report("buffers", "logs", "--at", "peak");
    yajl_val at_end = report("buffers", "logs", "--at", "end");
    for (size_t at = 0; at < count_of(account); at++) {
        yajl_val own = element(account, at);
        yajl_val row = row_with(at_peak, "function", string(own, "function"));
        ck_assert_int_eq(integer(row, "allocations"), integer(own, "count"));
        ck_assert_int_eq(integer(row, "bytes"), integer(own, "bytes"));
        ck_assert_int_eq(integer(row, "live_bytes"), integer(own, "at_peak"));
        ck_assert_int_eq(sum_of(at_end, "live_bytes", "function", string(own, "function")),
                         integer(own, "at_end"));
    }
    ck_assert_int_eq(sum_of(report("profile", "logs"), "calls", "name", "pwrite"),
                     integer(account, "writes"));
}

/* The seed, the rounds, and the pause after each. */
static const char *const runs[][3] = {{"1", "1", "0"}, {"2", "60", "0"}, {"3", "40", "30000"}};

TABLE_TEST(counts_bytes_and_the_peak_equal_the_programs_own_account, runs)
{
    build_app("cc", "-O0", program_source("churn_oracle.c"));
    assert_account_holds(
        json_of_run(command(RECORD_SMALL, "./app", runs[row][0], runs[row][1], runs[row][2])));
}

/* It runs long enough for the tail to be overwritten. */
TEST(a_killed_run_has_its_totals_and_its_last_call)
{
    build_app("cc", "-O0", program_source("churn_oracle.c"));
    const pid_t job =
        start_in_background(WORDS(RECORD_SMALL, "./app", "4", "100", "90000", "wait"));
    const char *output = "";
    while (!strstr(output, "]}\n") || !find_row(report("profile", "logs"), "name", "last_words")) {
        usleep(500 * 1000);
        output = read_file("background.out").data;
    }
    kill(job, SIGKILL);
    waitpid(job, NULL, 0);
    assert_account_holds(parse_json(strchr(output, '{')));

    assert_contains(screen("1/last_words<Enter>", "logs"), "last_words");
    assert_lacks(screen("1/last_words<Enter>", "logs"), "total of");
    const char *whole = output_of(catscope("--screen", "200x24", "--keys", "1", "logs"));
    assert_contains(whole, "part of the run is totals by interval");
    assert_contains(strstr(whole, "thread 0"), "░");
    assert_contains(line_with(whole, "┤"), "░");
}

TEST(messages_past_the_limit_are_counted_by_peer)
{
    build_app("mpicc", "-O1", program_source("halo.c"));
    output_of(command(MPIRUN("2"), RECORD_SMALL, "./app", "1500"));
    yajl_val summary = report("summary", "logs");
    ck_assert_int_eq(integer(summary, "messages"), 2 * 2 * 1500);
    ck_assert_uint_eq(member(summary, "repairs")->u.object.len, 0);
    row_with(report("messages", "logs"), "from", "1", "to", "0", "count", "3000", "bytes",
             "3072000");
    row_with(report("messages", "logs", "--from", "1ns"), "from", "0", "to", "1", "count", "3000");
    row_with(report("profile", "logs"), "name", "MPI_Wait", "calls", "12000");
}

/* One function calls the allocator from two callers, often enough for its stacks to be cached. */
TEST(frequent_stacks_that_differ_far_out_stay_apart)
{
    build_c_app("static void leaf(int size) { free(malloc(size)); }\n"
                "static void middle(int size) { char pad[size]; leaf(size); }\n"
                "static void left(void) { middle(10); }\n"
                "static void right(void) { middle(11); }\n"
                "int main(void) { for (int i = 0; i < 90000; i++) (i % 3 ? left : right)(); }\n");
    output_of(command(RECORD_SMALL, "./app"));
    row_with(report("buffers", "logs"), "allocations", "60000", "bytes", "600000");
    row_with(report("buffers", "logs"), "allocations", "30000", "bytes", "330000");
}

TEST(threads_that_allocate_at_once_are_counted_exactly)
{
    build_c_app("static void *_Atomic shared[64];\n"
                "static void *churn(void *unused) {\n"
                "    for (int i = 0; i < 500000; i++) free(__atomic_exchange_n(shared + i % 64,\n"
                "        malloc(24), __ATOMIC_SEQ_CST));\n"
                "    return 0; }\n"
                "int main(void) { pthread_t threads[3];\n"
                "    for (int i = 0; i < 3; i++) pthread_create(threads + i, 0, churn, 0);\n"
                "    for (int i = 0; i < 3; i++) pthread_join(threads[i], 0); }\n");
    output_of(command(RECORD_SMALL, "./app"));
    ck_assert_int_eq(sum_of(report("buffers", "logs"), "allocations", "function", "churn"),
                     1500000);
    ck_assert_int_eq(
        sum_of(report("buffers", "logs", "--at", "end"), "live_bytes", "function", "churn"),
        64 * 24);
}

TEST(threads_that_come_and_go_fit_in_the_limit)
{
    build_c_app("static void *once(void *unused) { free(malloc(100)); return 0; }\n"
                "int main(void) { pthread_t thread; for (int i = 0; i < 6000; i++)\n"
                "    pthread_create(&thread, 0, once, 0), pthread_join(thread, 0); }\n");
    const struct run run = command(RECORD_SMALL, "./app");
    assert_lacks(run.err, "warning");
    ck_assert_int_eq(sum_of(report("buffers", "logs"), "allocations", "function", "once"), 6000);
    row_with(report("profile", "logs"), "name", "pthread_join", "calls", "6000");
}

/* Every call has a stack of its own, so unfolded there would be 65,535. */
TEST(recursion_is_folded)
{
    build_c_app("static void split(int depth) {\n"
                "    free(malloc(8));\n"
                "    if (depth) split(depth - 1);\n"
                "    if (depth) split(depth - 1); }\n"
                "int main(void) { split(15); }\n");
    output_of(record("./app"));
    yajl_val buffers = report("buffers", RUN);
    ck_assert_int_eq(sum_of(buffers, "allocations", "function", "split"), 65535);
    ck_assert_uint_le(count_of(buffers), 5);
}

/* Past half a million blocks the runtime keeps shadows. glibc rounds all these sizes to one. */
TEST(millions_of_live_blocks_are_exact_and_our_memory_is_not_the_programs)
{
    build_c_app("static void **list;\n"
                "static void push(void **node) { *node = list; list = node; }\n"
                "static void rows(void) { push(malloc(20)); }\n"
                "static void cells(int i) { push(malloc(9 + i % 4)); }\n"
                "int main(void) { for (int i = 0; i < 1000000; i++) rows(), cells(i);\n"
                "    for (int i = 0; i < 1600000; i++) { void **next = *list; free(list); list = "
                "next; } }\n");
    assert_lacks(record("./app").err, "warning");
    yajl_val at_peak = report("buffers", RUN, "--at", "peak");
    row_with(at_peak, "function", "rows", "live_bytes", "20000000");
    row_with(at_peak, "function", "cells", "live_bytes", "10500000");
    yajl_val at_end = report("buffers", RUN, "--at", "end");
    row_with(at_end, "function", "rows", "live_bytes", "4000000");
    row_with(at_end, "function", "cells", "live_bytes", "2100000");
    /* glibc takes 32 bytes for each. */
    const int64_t resident = integer(element(report("memory", RUN), 0), "resident_bytes");
    ck_assert_int_gt(resident, 32 * 2000000);
    ck_assert_int_lt(resident, 32 * 2000000 + (8 << 20));
}

TEST(a_flipped_bit_is_caught_or_harmless)
{
    build_app("cc", "-O0", program_source("churn_oracle.c"));
    output_of(command(RECORD_SMALL, "./app", "5", "6", "30000"));
    const struct slice log = read_file(only_log());
    const char *sound =
        output_of(catscope("report", "buffers", "--json", write_bytes("sound.catslog", log)));
    uint64_t seed = 7;
    for (size_t flip = 0; flip < 60; flip++) {
        /* The header and the first chunk's, then the head, then the tail. */
        const size_t at = flip < 12   ? LOG_VERSION_OFFSET + flip
                          : flip < 40 ? next_random(&seed) % log.length
                                      : log.length - 1 - next_random(&seed) % 600;
        const char bit = (char)(1 << next_random(&seed) % 8);
        ((char *)log.data)[at] ^= bit;
        const char *name = write_bytes(formatted("%zu.catslog", flip), log);
        ((char *)log.data)[at] ^= bit;
        const struct run run = catscope("report", "buffers", "--json", name);
        ck_assert_msg(run.status == 1 || strstr(run.err, "damaged") || strcmp(run.out, sound) == 0,
                      "a flip in byte %zu went unnoticed", at);
    }
}

TEST(a_limit_must_be_a_size)
{
    assert_contains(record("--log-limit", "1K", "true").err, "takes a size from 256K on");
    ck_assert_int_eq(record("--log-limit", "lots", "true").status, 2);
}
