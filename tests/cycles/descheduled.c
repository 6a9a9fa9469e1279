/* Processor time, descheduled time and the binding finding. */
#include <sched.h>
#include <stdio.h>

#include "collect/formats/usage_log.h"
#include "tests/support/forged_log.h"
#include "tests/support/programs.h"

#define SECOND UINT64_C(1000000000)

struct rank {
    const char *host;
    const char *cores;
    uint64_t running; /* all in seconds */
    uint64_t ready;
    uint64_t asleep;  /* in a lock, at the start */
    uint64_t in_lock; /* awake, likewise */
    uint64_t working;
};

static void forge(uint64_t number, struct rank rank)
{
    struct forged_log log = forge_rank(number, rank.host);
    const uint64_t end = 1000 + (rank.running + rank.ready + rank.asleep) * SECOND;
    forge_record(&log, 1,
                 (struct log_record){LOG_NAMED_FRAME, 1000, LOG_FIELDS(0, LOG_CALL_SYNC),
                                     slice_of("pthread_mutex_lock")});
    forge_record(&log, 1, (struct log_record){LOG_CALL, 1000, LOG_FIELDS(1)});
    forge_record(&log, 1,
                 (struct log_record){.kind = LOG_RETURN,
                                     .time = 1000 + (rank.asleep + rank.in_lock) * SECOND});
    forge_record(&log, 1, (struct log_record){.kind = LOG_THREAD_END, .time = end});
    forge_record(
        &log, 0,
        (struct log_record){(enum log_kind)LOG_CORES, 0, LOG_FIELDS(0), slice_of(rank.cores)});
    forge_record(&log, 0,
                 (struct log_record){(enum log_kind)LOG_PROCESSOR_TOTAL, end,
                                     LOG_FIELDS(0, 1000, 0, rank.running * SECOND,
                                                rank.ready * SECOND, rank.working * SECOND)});
    forge_record(&log, 0, (struct log_record){LOG_END, end, LOG_FIELDS(LOG_ENDING_EXIT)});
    forge_save(&log, number);
}

static void assert_seconds(yajl_val object, const char *key, double seconds)
{
    ck_assert_double_eq_tol((double)integer(object, key), seconds * SECOND, 1000);
}

TEST(time_ready_comes_out_of_the_work_and_not_out_of_a_sleep)
{
    forge(0, (struct rank){"node7", "0-3,8", .running = 2, .ready = 3, .asleep = 5});
    yajl_val stack = element(report("stacks", "logs"), 0);
    assert_seconds(member(stack, "components"), "compute", 2);
    assert_seconds(member(stack, "components"), "descheduled", 3);
    assert_seconds(member(stack, "components"), "sync", 5);
    assert_seconds(stack, "processor_time", 2);
    ck_assert_str_eq(string(stack, "cores"), "0-3,8");
    assert_seconds(report("summary", "logs"), "processor_time", 2);
    assert_contains(line_with(screen("c", "logs"), "rank 0"), "10.0 s   2.00 s 0-3,8");
}

/* As a rank does that waits with sched_yield(), which leaves it ready all along. */
TEST(samples_tell_that_the_time_ready_was_in_a_wait)
{
    forge(0, (struct rank){"node7", "0", .running = 3, .ready = 7, .in_lock = 6, .working = 3});
    yajl_val parts = member(element(report("stacks", "logs"), 0), "components");
    assert_seconds(parts, "compute", 3);
    assert_seconds(parts, "descheduled", 7);
    assert_seconds(parts, "sync", 0);
}

/* In the last two, each rank has a core, and strangers take it half of the time. */
static const struct {
    struct rank ranks[2];
    const char *message;
} bindings[] = {
    {{{"node7", "4", 5, 5, 0}, {"node7", "4", 5, 5, 0}}, "ranks 0-1 share core 4 of node7"},
    {{{"node7", "4", 5, 5, 0}, {"node8", "4", 5, 5, 0}}, NULL},
    {{{"node7", "4-5", 5, 5, 0}, {"node7", "4-5", 5, 5, 0}}, NULL},
};

TABLE_TEST(binding_is_found_only_where_ranks_outnumber_their_cores, bindings)
{
    forge(0, bindings[row].ranks[0]);
    forge(1, bindings[row].ranks[1]);
    yajl_val finding = find_row(report("findings", "logs"), "kind", "binding");
    ck_assert(!finding == !bindings[row].message);
    if (finding) {
        assert_contains(string(finding, "message"), bindings[row].message);
        assert_seconds(finding, "gain", 5);
    }
}

TEST(scale_blames_an_oversubscribed_host)
{
    forge(0, (struct rank){"node7", "0", .running = 12});
    ck_assert(rename("logs", "one") == 0);
    for (uint64_t rank = 0; rank < 4; rank++)
        forge(rank, (struct rank){"node7", "0", .running = 3, .ready = 9});
    assert_contains(output_of(catscope("scale", "one", "logs")), "descheduled grows most");
}

/* Other load on the machine can only add to the time ready. */
TEST(three_threads_on_one_core_are_measured)
{
    if (strcmp(read_file("/proc/self/schedstat").data, "0 0 0\n") == 0)
        skip("this kernel does not count the time ready");
    build_app("cc", "-pthread",
              with_headers(
                  "#include <pthread.h>\n#include <time.h>\n"
                  "static void *work(void *unused) {\n"
                  "    struct timespec used = {0};\n"
                  "    while (used.tv_nsec < 60000000)\n"
                  "        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);\n"
                  "    return unused;\n"
                  "}\n"
                  "int main(void) {\n"
                  "    pthread_t threads[3];\n"
                  "    for (int at = 0; at < 3; at++) pthread_create(&threads[at], 0, work, 0);\n"
                  "    for (int at = 0; at < 3; at++) pthread_join(threads[at], 0);\n"
                  "}\n"));
    const char *core = formatted("%d", sched_getcpu());
    output_of(command("taskset", "-c", core, catscope_path(), "record", "-o", RUN, "./app"));
    yajl_val stacks = report("stacks", RUN);
    yajl_val thread = row_with(stacks, "track", "thread 2", "cores", core);
    ck_assert_int_gt(integer(thread, "processor_time"), 50000000);
    ck_assert_int_gt(integer(member(member(stacks, "all"), "components"), "descheduled"),
                     100000000);
    assert_contains(
        string(row_with(report("findings", RUN, "--all"), "kind", "binding"), "message"),
        "3 threads of app");
}

TEST(the_summary_says_when_its_times_are_mostly_descheduled)
{
    forge(0, (struct rank){"a", "0", .running = 9, .ready = 1});
    assert_lacks(output_of(catscope("report", "summary", "logs")), "descheduled");
    forge(1, (struct rank){"b", "0", .running = 1, .ready = 9});
    assert_contains(output_of(catscope("report", "summary", "logs")), "10.0 s descheduled");
}

/* The threads have equal work and one core, so the second to run is late at every barrier. */
TEST(a_thread_that_is_late_for_lack_of_a_processor_is_no_exact_imbalance)
{
    build_app(
        "cc", "-O1", "-pthread", "-D_GNU_SOURCE",
        with_headers("#include <sched.h>\n#include <time.h>\n"
                     "pthread_barrier_t barrier;\n"
                     "void spin(long ms) { struct timespec t;\n"
                     "  do clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);\n"
                     "  while (t.tv_sec * 1000 + t.tv_nsec / 1000000 < ms); }\n"
                     "void *work(void *is_nice) { if (is_nice && nice(3) < 0) abort();\n"
                     "  spin(200); pthread_barrier_wait(&barrier); return NULL; }\n"
                     "int main(void) { cpu_set_t one; CPU_ZERO(&one);\n"
                     "  CPU_SET(sched_getcpu(), &one); sched_setaffinity(0, sizeof one, &one);\n"
                     "  pthread_t other; pthread_barrier_init(&barrier, NULL, 2);\n"
                     "  pthread_create(&other, NULL, work, &other); work(NULL);\n"
                     "  return pthread_join(other, NULL); }\n"));
    output_of(record("./app"));
    assert_contains(string(row_with(report("findings", RUN), "kind", "imbalance"), "hint_reason"),
                    "lacked a processor");
}
