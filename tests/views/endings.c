/* Which rank failed first, how, and what the job held then; on forged logs. */
#include <signal.h>
#include <sys/wait.h>

#include "tests/support/forged_log.h"
#include "tests/support/programs.h"

#define MIB (UINT64_C(1) << 20)
#define MS UINT64_C(1000000)

enum {
    UNIX_START = 1800000000,
    SOME_OTHER_KERNEL = 77
};

/* `task` is 0 for a log of an earlier release. */
static struct forged_log begin_rank(uint64_t rank, uint64_t task, uint64_t time_limit)
{
    struct forged_log log = {0};
    forge_record(&log, 0,
                 (struct log_record){
                     LOG_PROCESS, 1000,
                     LOG_FIELDS(100 + rank, 1, 1000 * MS * UNIX_START, false, SOME_OTHER_KERNEL, 5),
                     slice_of("node7")});
    forge_record(&log, 0, (struct log_record){.kind = LOG_JOB, LOG_FIELDS(task, 0, time_limit)});
    forge_record(&log, 0, (struct log_record){.kind = LOG_RANK, LOG_FIELDS(rank, true)});
    forge_record(&log, 1, (struct log_record){LOG_THREAD, 1000, LOG_FIELDS(100 + rank)});
    return log;
}

static void sample(struct forged_log *log, uint64_t milliseconds, uint64_t mebibytes)
{
    forge_record(log, 0,
                 (struct log_record){LOG_RESIDENT, milliseconds * MS, LOG_FIELDS(mebibytes * MIB)});
}

/* Three ranks hold 100 MiB, and are last heard of at 2 s. Then the fourth takes 300 MiB. */
static const struct {
    uint64_t growth_ms;
    uint64_t peak_mebibytes;
} growths[] = {{2300, 600}, {3000, 600}, {9000, 300}};

TABLE_TEST(quiet_ranks_live_until_the_kill_but_no_longer_than_they_can_be_silent, growths)
{
    for (uint64_t rank = 0; rank < 4; rank++) {
        struct forged_log log = begin_rank(rank, 0, 0);
        const uint64_t from = rank == 3 ? growths[row].growth_ms : 10;
        const uint64_t size = rank == 3 ? 300 : 100;
        forge_block(&log, from * MS, 0, size * MIB);
        sample(&log, from + 1, size);
        sample(&log, rank == 3 ? from + 100 : 2000, size);
        forge_save(&log, rank);
    }
    yajl_val host = element(report("memory", "logs", "--by", "host"), 0);
    ck_assert_int_eq(integer(host, "peak_bytes"), growths[row].peak_mebibytes * MIB);
    ck_assert_int_eq(integer(host, "resident_bytes"), growths[row].peak_mebibytes * MIB);
}

struct fate {
    enum log_ending how; /* LOG_ENDING_NONE for SIGKILL */
    uint64_t status;
    uint64_t milliseconds;
};

#define KILLED(milliseconds)             \
    {                                    \
        LOG_ENDING_NONE, 0, milliseconds \
    }
#define SIGNALLED(number, milliseconds)         \
    {                                           \
        LOG_ENDING_SIGNAL, number, milliseconds \
    }

/* Rank 0 is by far the largest, as it often is. */
static void forge_fates(const struct fate fates[2], uint64_t time_limit)
{
    for (uint64_t rank = 0; rank < 2; rank++) {
        const struct fate fate = fates[rank];
        struct forged_log log = begin_rank(rank, 0, time_limit);
        forge_block(&log, 1, 0, MIB);
        sample(&log, fate.milliseconds, rank == 0 ? 900 : 10);
        if (fate.how)
            forge_record(&log, 0,
                         (struct log_record){.kind = LOG_END, LOG_FIELDS(fate.how, fate.status)});
        /* MPI_Abort() waits for the launcher to end the job. */
        if (fate.how == LOG_ENDING_ABORT)
            forge_record(&log, 0,
                         (struct log_record){LOG_END, (9000 + rank) * MS,
                                             LOG_FIELDS(LOG_ENDING_SIGNAL, SIGTERM)});
        forge_save(&log, rank);
    }
}

static const struct {
    struct fate fates[2];
    const char *said; /* of rank 1 */
} failures[] = {
    {{SIGNALLED(SIGTERM, 5100), SIGNALLED(SIGSEGV, 5000)}, "died of SIGSEGV"},
    {{SIGNALLED(SIGTERM, 4990), SIGNALLED(SIGFPE, 5000)}, "died of SIGFPE"}, /* clocks differ */
    {{KILLED(4200), SIGNALLED(SIGABRT, 5000)}, "died of SIGABRT"},
    {{KILLED(4200), {LOG_ENDING_ABORT, 9, 5000}}, "aborted with code 9"},
    {{{LOG_ENDING_ABORT, 1, 5001}, {LOG_ENDING_ABORT, 300, 5000}}, "aborted with code 300"},
    {{KILLED(4200), {LOG_ENDING_EXIT, 3, 5000}}, "exited with status 3"},
    {{SIGNALLED(SIGTERM, 5000), KILLED(4500)}, "was killed or crashed"},
    {{{LOG_ENDING_ABORT, 1, 5000}, KILLED(1000)}, "was killed or crashed"},
    {{KILLED(8000), SIGNALLED(SIGTERM, 5000)}, "was ended by SIGTERM"},
    {{SIGNALLED(SIGSEGV, 6000), SIGNALLED(SIGTERM, 5000)}, "was ended by SIGTERM"},
};

TABLE_TEST(the_cause_is_named_before_its_consequences, failures)
{
    forge_fates(failures[row].fates, 0);
    const char *summary = output_of(catscope("report", "summary", "logs"));
    assert_contains(line_with(summary, "ended  "),
                    formatted("rank 1 on node7 %s", failures[row].said));
    assert_contains(summary, "rank 0 ended badly too");
    if (failures[row].fates[1].how)
        assert_lacks(summary, "Live then");
}

TEST(scripts_get_the_signal_and_the_code)
{
    forge_fates((struct fate[]){SIGNALLED(SIGTERM, 5100), {LOG_ENDING_ABORT, 9, 5000}}, 0);
    yajl_val ended = member(report("summary", "logs"), "ended_badly");
    ck_assert_str_eq(string(element(ended, 0), "ending"), "unclean");
    ck_assert_int_eq(integer(element(ended, 0), "exit_status"), 9);
    ck_assert(is_null(element(ended, 0), "signal") && boolean(element(ended, 0), "aborted"));
    ck_assert_str_eq(string(element(ended, 1), "signal"), "SIGTERM");
    ck_assert(is_null(element(ended, 1), "exit_status"));
}

static const struct {
    struct fate fate;
    uint64_t limit_s;
    bool is_the_cause;
} time_limits[] = {
    {SIGNALLED(SIGTERM, 75000), 60, true},    {KILLED(105000), 60, true},
    {SIGNALLED(SIGTERM, 30000), 60, false},   /* it was cancelled */
    {SIGNALLED(SIGTERM, 3600000), 60, false}, /* its limit was raised */
    {SIGNALLED(SIGSEGV, 61000), 60, false},
};

TABLE_TEST(a_kill_at_the_time_limit_is_named, time_limits)
{
    forge_fates((struct fate[]){time_limits[row].fate, time_limits[row].fate},
                UNIX_START + time_limits[row].limit_s);
    const bool is_named = strstr(output_of(catscope("report", "summary", "logs")), "time limit");
    ck_assert(is_named == time_limits[row].is_the_cause);
    ck_assert(boolean(element(member(report("summary", "logs"), "ended_badly"), 0), "time_limit") ==
              is_named);
}

/* Rank 0 enters MPI_Recv() after 1 s, and both are ended after 60 s. */
static const struct {
    const char *call_of_rank_1;
    uint64_t entry_ms;
    bool is_deadlock;
} last_calls[] = {{"MPI_Recv", 10000, true},
                  {"MPI_Barrier", 10000, true},
                  {"MPI_Recv", 59500, false},
                  {"MPI_File_write_all", 10000, false},
                  {"read", 10000, false}};

TABLE_TEST(ranks_that_all_wait_in_mpi_for_long_are_a_deadlock, last_calls)
{
    for (uint64_t rank = 0; rank < 2; rank++) {
        struct forged_log log = begin_rank(rank, 0, 0);
        const char *call = rank ? last_calls[row].call_of_rank_1 : "MPI_Recv";
        const uint64_t entry = (rank ? last_calls[row].entry_ms : 1000) * MS;
        forge_record(&log, 1,
                     (struct log_record){LOG_NAMED_FRAME, entry, LOG_FIELDS(0, LOG_CALL_SYNC),
                                         slice_of(call)});
        forge_record(&log, 1, (struct log_record){LOG_CALL, entry, LOG_FIELDS(1)});
        forge_record(
            &log, 0,
            (struct log_record){LOG_END, 60000 * MS, LOG_FIELDS(LOG_ENDING_SIGNAL, SIGTERM)});
        forge_save(&log, rank);
    }
    const char *summary = output_of(catscope("report", "summary", "logs"));
    if (last_calls[row].is_deadlock)
        assert_contains(line_with(summary, "deadlock"), "for 50.0 s");
    else
        assert_lacks(summary, "deadlock");
}

TEST(a_process_on_another_host_runs_as_long_as_its_log_changes)
{
    struct forged_log log = begin_rank(0, 12345, 0);
    sample(&log, 1000, 10);
    forge_save(&log, 0);
    const pid_t writer =
        start_in_background(WORDS("sh", "-c", "while touch logs/*; do sleep 0.2; done"));
    while (!find_row(report("memory", "logs"), "ending", "running"))
        continue;
    kill(-writer, SIGKILL);
    waitpid(writer, NULL, 0);
    while (!find_row(report("memory", "logs"), "ending", "unclean"))
        continue;
}
