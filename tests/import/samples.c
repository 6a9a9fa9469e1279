/*
 * How samples and timed calls become one track. The logs are those of a simulated thread, which is
 * sampled every 4 ms of its processor time. Its functions are addresses outside any module.
 */
#include <stdlib.h>

#include "tests/support/forged_log.h"

#define US INT64_C(1000)
#define MS (1000 * US)

enum {
    MAIN = 0x10,
    FIRST = 0x20,
    SECOND = 0x30,
    THIRD = 0x40,
    PERIOD = 4 * MS,
    /* The log's frames */
    MAIN_FRAME = 1,
    SEND,
    WAIT
};

struct simulation {
    struct forged_log log;
    int64_t now;
    int64_t until_sample;
    bool has_slept;
};

static void put(struct simulation *thread, struct log_record record)
{
    record.time = (uint64_t)thread->now;
    forge_record(&thread->log, 1, record);
}

static struct simulation begin(void)
{
    struct simulation thread = {.now = MS, .until_sample = PERIOD};
    forge_record(&thread.log, 0, (struct log_record){LOG_PROCESS, MS, LOG_FIELDS(100, 1, 0)});
    put(&thread, (struct log_record){.kind = LOG_THREAD, LOG_FIELDS(100)});
    put(&thread, (struct log_record){.kind = LOG_FRAME, LOG_FIELDS(0, 0, MAIN)});
    for (const char *const *name = WORDS("MPI_Isend", "MPI_Wait"); *name; name++)
        put(&thread, (struct log_record){.kind = LOG_NAMED_FRAME,
                                         LOG_FIELDS(MAIN_FRAME, LOG_CALL_COMMUNICATION),
                                         .text = slice_of(*name)});
    return thread;
}

/* The function 0 is a timed call, in which the runtime drops its samples. */
static void run(struct simulation *thread, char function, int64_t length)
{
    for (; length >= thread->until_sample; thread->until_sample = PERIOD) {
        thread->now += thread->until_sample;
        length -= thread->until_sample;
        if (function)
            put(thread, (struct log_record){
                            .kind = LOG_SAMPLE,
                            LOG_FIELDS(0, PERIOD, thread->has_slept ? LOG_SAMPLE_SLEPT : 0, 0),
                            .text = {(const char[]){0, MAIN, 0, function}, 4}});
        thread->has_slept = false;
    }
    thread->now += length;
    thread->until_sample -= length;
}

static void call(struct simulation *thread, uint64_t frame, int64_t length)
{
    put(thread, (struct log_record){.kind = LOG_CALL, LOG_FIELDS(frame)});
    run(thread, 0, length);
    put(thread, (struct log_record){.kind = LOG_RETURN});
}

static yajl_val finish(struct simulation *thread)
{
    put(thread, (struct log_record){.kind = LOG_THREAD_END});
    forge_save(&thread->log, 0);
    yajl_val profile = report("profile", "logs");
    ck_assert_int_eq(sum_of(profile, "self", NULL), thread->now - MS);
    return profile;
}

static int64_t self_of(yajl_val profile, int function)
{
    return integer(row_with(profile, "name", formatted("0x%x", function)), "self");
}

static void assert_near(int64_t found, int64_t expected, int percent)
{
    ck_assert_int_le(llabs(found - expected), expected * percent / 100);
}

/* A function's time in a round: far less than a period, about one, and several. */
static const int64_t lengths[] = {331 * US, 1970 * US, 6100 * US};

TABLE_TEST(functions_between_frequent_calls_get_their_shares, lengths)
{
    const int64_t length = lengths[row];
    const int64_t rounds = 2000 * MS / length;
    struct simulation thread = begin();
    call(&thread, WAIT, 0);
    for (int64_t round = 0; round < rounds; round++) {
        run(&thread, FIRST, length);
        run(&thread, SECOND, length);
        run(&thread, FIRST, length);
        call(&thread, SEND, 7 * US);
        run(&thread, THIRD, length / 10);
        call(&thread, WAIT, length);
    }
    yajl_val profile = finish(&thread);
    ck_assert_int_eq(integer(row_with(profile, "name", "MPI_Wait"), "self"), rounds * length);
    ck_assert_int_eq(integer(row_with(profile, "name", "MPI_Isend"), "calls"), rounds);
    assert_near(self_of(profile, FIRST), 2 * rounds * length, 3);
    assert_near(self_of(profile, SECOND), rounds * length, 3);
    /* It alone runs between these two calls, so their times give its own. */
    ck_assert_int_eq(self_of(profile, THIRD), rounds * (length / 10));
}

TEST(phases_stand_where_they_ran_and_a_pause_is_no_functions)
{
    struct simulation thread = begin();
    run(&thread, FIRST, 101 * MS);
    thread.now += 500 * MS;
    thread.has_slept = true;
    run(&thread, SECOND, 200 * MS);
    yajl_val profile = finish(&thread);
    assert_near(self_of(profile, FIRST), 101 * MS, 2);
    assert_near(self_of(profile, SECOND), 200 * MS, 2);
    assert_near(integer(row_with(profile, "name", "(off processor)"), "self"), 500 * MS, 1);
    ck_assert(!find_row(report("profile", "logs", "--from", "110ms"), "name", "0x20"));
    ck_assert(!find_row(report("profile", "logs", "--to", "590ms"), "name", "0x30"));
    assert_contains(line_with(screen("1", "logs"), "0x30"), "(off processor)");
}

TEST(samples_share_what_the_totals_of_an_interval_leave)
{
    struct simulation thread = begin();
    for (int round = 0; round < 1000; round++) {
        run(&thread, FIRST, 990 * US);
        run(&thread, SECOND, 330 * US);
        run(&thread, 0, 710 * US);
    }
    put(&thread, (struct log_record){.kind = LOG_CALL_TOTAL, LOG_FIELDS(WAIT, 1000, 710 * MS)});
    put(&thread, (struct log_record){.kind = LOG_CALL_CHECKPOINT, LOG_FIELDS(0)});
    yajl_val profile = finish(&thread);
    row_with(profile, "name", "MPI_Wait", "calls", "1000", "self", "710000000");
    assert_near(self_of(profile, FIRST), 990 * MS, 5);
    assert_near(self_of(profile, SECOND), 330 * MS, 5);
}
