/*
 * --mode burst. Each tolerance is several times the spread that its number of bursts gives. Tests
 * with a tolerance set a seed, since the default comes from the clock.
 */
#include <glob.h>
#include <math.h>
#include <sys/stat.h>
#include <time.h>

#include "tests/record/calls.h"

#define burst(settings, ...) output_of(record("--burst", settings, "--", __VA_ARGS__))

#define assert_near(value, expected, tolerance)                                \
    ck_assert_msg(fabs((double)(value) / (double)(expected)-1) <= (tolerance), \
                  "%s is %g, and not near %g", #value, (double)(value), (double)(expected))

static int64_t calls_seen(void)
{
    return integer(report("summary", RUN), "samples");
}

TABLE_TEST(estimates_are_near_and_no_node_is_made_up, ways)
{
    build_app("cc", "-O2", "-fno-inline", ways[row], program_source("contexts.c"));
    ck_assert_str_eq(burst("seed=1,warm-up=0,interval=512,length=16", "./app", "1000000"),
                     output_of(command("./app", "1000000")));
    const char *stacks = stacks_of(RUN);
    for (size_t at = 0; at < COUNT_OF(round_of_contexts); at++)
        assert_near(calls_in(stacks, round_of_contexts[at].stack),
                    1000000 * round_of_contexts[at].calls, 0.08);
    assert_calls(stacks, "main", 1);
    ck_assert_uint_eq(count_of_stacks(stacks), COUNT_OF(round_of_contexts) + 1);
}

/* 4,000,000 calls, a quarter of them to the function that takes nearly all the time. */
static void build_uneven(const char *way)
{
    build_counted(way, "void quick(void) {}\n"
                       "void slow(void) { for (volatile int i = 0; i < 60; i++); }\n"
                       "int main(void) {\n"
                       "    for (int i = 0; i < 1000000; i++) slow();\n"
                       "    for (int i = 0; i < 3000000; i++) quick(); }\n");
}

static const struct {
    const char *settings;
    int64_t seen;
    int64_t estimate;
} mechanisms[] = {
    {"history=0,length=1", 10000, 4000000},       /* sampling alone */
    {"history=0,length=20", 200000, 4000000},     /* a burst at every sample */
    {"reenable=100%,length=20", 200000, 4000000}, /* the same */
    {"reenable=25%,length=20", 50000, 4000000},   /* adaptive */
    {"reenable=25%,length=20,compensate=no", 50000, 1000000},
    /* 5,760 samples and 1,267,200 calls pass until the interval has grown from 40 to 400. */
    {"history=0,length=20,warm-up=1", 20 * (5760 + 2732800 / 400), 4000000},
    {"history=0,length=20,warm-up=2000000", 2000000 + 20 * (5760 + 732800 / 400), 4000000},
};

TABLE_TEST(the_settings_decide_what_is_seen_and_its_weight, mechanisms)
{
    build_uneven(ways[(size_t)row % COUNT_OF(ways)]);
    burst(formatted("seed=1,interval=400,warm-up=0,%s", mechanisms[row].settings), "./app");
    assert_near(calls_seen(), mechanisms[row].seen, 0.1);
    assert_near(sum_of(report("profile", RUN), "calls", "kind", "function"),
                mechanisms[row].estimate, 0.1);
}

TABLE_TEST(without_reenabling_each_signature_has_one_burst, ways)
{
    build_counted(ways[row], "void leaf(void) {}\n"
                             "void twig(void) { for (int i = 0; i < 100000; i++) leaf(); }\n"
                             "void left(void) { twig(); }\n"
                             "void right(void) { twig(); }\n"
                             "int main(void) { left(); right(); }\n");
    /* With this seed no sample falls on the one call of right() or the second of twig(). */
    burst("seed=1,warm-up=0,interval=1000,length=7,reenable=0%,signature=2", "./app");
    ck_assert_int_eq(calls_seen(), 7);
    burst("seed=1,warm-up=0,interval=1000,length=7,reenable=0%,signature=3", "./app");
    ck_assert_int_eq(calls_seen(), 14);
}

/*
 * Each sleep outlasts the longest interval, and the clock is read at least every 4,096 calls. So on
 * any machine, at most 25,000 calls go to the wrong function or are left after the last sample.
 */
TABLE_TEST(a_timer_estimates_calls_and_not_time, ways)
{
    build_counted(ways[row], "void quick(void) {}\n"
                             "void slow(void) { for (volatile int i = 0; i < 60; i++); }\n"
                             "int main(void) {\n"
                             "    for (int i = 0; i < 4000000; i++) {\n"
                             "        if (i % 20000 == 0) usleep(30);\n"
                             "        if (i < 1000000) slow(); else quick(); } }\n");
    burst("seed=1,warm-up=0,interval=20us,history=0", "./app");
    const char *stacks = stacks_of(RUN);
    assert_near(calls_in(stacks, "main;slow"), 1000000, 0.1);
    assert_near(calls_in(stacks, "main;quick"), 3000000, 0.1);

    burst("warm-up=0,interval=1000s", "./app");
    ck_assert_int_eq(count_of(report("profile", RUN)), 0);
}

TEST(a_loop_as_long_as_the_interval_is_seen_whole)
{
    build_counted(HOOKS, "void even(void) {}\nvoid odd(void) {}\n"
                         "int main(void) { for (int i = 0; i < 500000; i++) even(), odd(); }\n");
    burst("seed=1,warm-up=0,interval=64,length=1,history=0", "./app");
    assert_near(calls_in(stacks_of(RUN), "main;even"), 500000, 0.1);
}

TEST(a_seed_makes_a_run_repeatable)
{
    build_app("cc", HOOKS, program_source("contexts.c"));
    const char *stacks[3];
    for (int at = 0; at < 3; at++) {
        burst(formatted("history=0,seed=%d", at < 2 ? 7 : 8), "./app", "20000");
        stacks[at] = stacks_of(RUN);
    }
    ck_assert_str_eq(stacks[0], stacks[1]);
    ck_assert_str_ne(stacks[0], stacks[2]);
}

TABLE_TEST(it_is_chosen_for_such_a_build_and_shown_as_estimates, ways)
{
    build_app("cc", ways[row], program_source("contexts.c"));
    assert_contains(record("./app", "10").err, "--mode burst");
    ck_assert(
        boolean(row_with(report("profile", RUN), "name", "leaf", "calls", "70"), "estimated"));
    assert_contains(output_of(catscope("report", "profile", RUN)), "est. calls");
    assert_contains(output_of(catscope("report", "summary", RUN)), "most calls, estimated");
    assert_contains(catscope("export", "--to", "folded", RUN).err, "estimates");
    const char *shown = screen("j", RUN);
    assert_contains(line_with(shown, "catches"), " ~50 ");
    assert_contains(shown, "estimated calls");
    assert_contains(shown, "about 10 calls");
}

TEST(folded_stacks_have_the_estimates_for_either_weight)
{
    build_uneven(HOOKS);
    burst("interval=1000", "./app");
    ck_assert_str_eq(output_of(catscope("export", "--to", "folded", "--weight", "calls", RUN)),
                     stacks_of(RUN) + 1);
}

/* It fails at any signal or interruption that it has not asked for, and if its own ones stop. */
TABLE_TEST(system_calls_and_the_programs_own_signals_are_left_alone, ways)
{
    build_counted(
        ways[row],
        "#include <sys/time.h>\n"
        "volatile int ticks;\n"
        "void tick(int n) { if (n != SIGPROF) _exit(1); ticks++; }\n"
        "void leaf(void) {}\n"
        "int main(void) {\n"
        "    struct sigaction before, own = {.sa_handler = tick};\n"
        "    for (int n = 1; n < NSIG; n++)\n"
        "        if (!sigaction(n, &own, &before) && before.sa_handler > SIG_IGN) return 2;\n"
        "    for (int i = 0; i < 100; i++) {\n"
        "        errno = 77;\n"
        "        for (int j = 0; j < 10000; j++) leaf();\n"
        "        if (errno != 77 || usleep(500)) return 3; }\n"
        "    if (ticks) return 4;\n"
        "    setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, 0);\n"
        "    while (ticks < 10) leaf(); }\n");
    burst("warm-up=0,interval=100us", "./app");
    ck_assert_int_gt(calls_in(stacks_of(RUN), "main;leaf"), 0);
}

static int64_t size_of_log(const char *pattern)
{
    glob_t logs;
    struct stat status;
    ck_assert(glob(pattern, 0, NULL, &logs) == 0 && stat(logs.gl_pathv[0], &status) == 0);
    globfree(&logs);
    return status.st_size;
}

static int64_t tenths_of_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 10 + now.tv_nsec / 100000000;
}

/* The counts are logged ten times a second, so the log's bound follows the measured time. */
TEST(neither_memory_nor_the_log_grows_with_the_calls)
{
    build_app("cc", "-O2", ways[COUNT_OF(ways) - 1], program_source("contexts.c"));
    output_of(record("--keep", "short", "./app", "1000"));
    const int64_t resident = integer(element(report("memory", RUN), 0), "resident_bytes");
    const int64_t start = tenths_of_seconds();
    output_of(record("--keep", "long", "./app", "3000000"));
    const int64_t checkpoints = tenths_of_seconds() - start + 3;
    ck_assert_int_lt(integer(element(report("memory", RUN), 0), "resident_bytes"),
                     resident + 500000);
    ck_assert_int_lt(size_of_log("long/*"), size_of_log("short/*") + 500 * checkpoints);
}

TABLE_TEST(calls_beyond_the_most_nodes_are_kept_apart, ways)
{
    build_counted(ways[row], "void down(int n) { if (n > 1) down(n - 1); }\n"
                             "int main(void) { down(10); down(2); }\n");
    assert_contains(record("--burst", "nodes=3", "./app").err, "nodes=N");
    ck_assert_str_eq(stacks_of(RUN), "\nmain 1\nmain;down 2\nmain;down;down 2\n(no room) 8\n");
}

static const struct {
    const char *settings;
    const char *message;
} refused[] = {
    {"speed=1", "the settings are interval, length"},
    {"length", "length takes 1 to"},
    {"length=0", "length takes 1 to"},
    {"length=-1", "length takes 1 to"},
    {"length=99999999999999999999999", "length takes 1 to"},
    {"interval=1h", "or a time such as"},
    {"interval=0ms", "or a time such as"},
    {"interval=100,length=51", "twice their length"},
    {"reenable=0.5", "0% to 100%"},
    {"reenable=101%", "0% to 100%"},
    {"history=1,,seed=1", "the settings are"},
    {"compensate=maybe", "yes or no"},
};

TABLE_TEST(a_bad_setting_is_refused_before_the_program_runs, refused)
{
    const struct run run = record("--burst", refused[row].settings, "echo", "ran");
    ck_assert_int_eq(run.status, 2);
    assert_contains(run.err, refused[row].message);
    ck_assert_str_eq(run.out, "");
}

TEST(settings_go_with_no_other_mode)
{
    ck_assert_int_eq(record("--mode", "calls", "--burst", "length=1", "true").status, 2);
}
