/* `report memory` and its pane, on logs that are put together here so that every size is known. */
#include <unistd.h>

#include "tests/support/forged_log.h"

#define GIB (UINT64_C(1) << 30)

static struct forged_log begin_rank(uint64_t rank, const char *host, uint64_t limit,
                                    const char *group)
{
    struct forged_log log = {0};
    forge_record(
        &log, 0,
        (struct log_record){LOG_PROCESS, 1000, LOG_FIELDS(100 + rank, 1, 5), slice_of(host)});
    forge_record(&log, 0, (struct log_record){.kind = LOG_RANK, LOG_FIELDS(rank, true)});
    forge_record(
        &log, 0,
        (struct log_record){.kind = LOG_LIMIT, LOG_FIELDS(limit, 512 * GIB), slice_of(group)});
    forge_record(&log, 1, (struct log_record){LOG_THREAD, 1000, LOG_FIELDS(100 + rank)});
    return log;
}

static void save(struct forged_log *log, uint64_t rank, uint64_t end, bool exits)
{
    forge_record(
        log, 0,
        (struct log_record){exits ? LOG_END : LOG_JOB, 1000 + end, LOG_FIELDS(LOG_ENDING_EXIT)});
    forge_save(log, rank);
}

static void forge_job(uint64_t ranks, uint64_t limit, bool group_each)
{
    for (uint64_t rank = 0; rank < ranks; rank++) {
        struct forged_log log = begin_rank(rank, "node7", limit,
                                           group_each ? formatted("/task_%d", (int)rank) : "/job");
        forge_block(&log, 10 + rank, 0, 2 * GIB);
        forge_record(
            &log, 0,
            (struct log_record){LOG_RESIDENT, 2000, LOG_FIELDS(15 * GIB / 10, 15 * GIB / 10)});
        save(&log, rank, 3000, false);
    }
}

TEST(many_harmless_ranks_are_a_dead_node)
{
    forge_job(128, 192 * GIB, false);
    yajl_val host = element(report("memory", "logs", "--by", "host"), 0);
    ck_assert_str_eq(string(host, "name"), "node7");
    ck_assert_int_eq(integer(host, "ranks"), 128);
    ck_assert_int_eq(integer(host, "peak_bytes"), 256 * GIB);
    ck_assert_int_eq(integer(host, "peak_time"), 137);
    ck_assert_int_eq(integer(host, "resident_bytes"), 192 * GIB);
    ck_assert_int_eq(integer(host, "limit_bytes"), 192 * GIB);
    yajl_val rank = row_with(report("memory", "logs"), "name", "rank 5", "limit_shared_by", "128");
    ck_assert(is_null(rank, "limit_percent"));

    assert_contains(line_with(output_of(catscope("logs")), "FULL"),
                    "node7 (128 ranks) peaks at 256.0 GiB");
    assert_contains(output_of(catscope("report", "memory", "logs")),
                    "133% of its limit of 192.0 GiB");
    const char *first = screen("", "logs");
    assert_contains(line_with(first, "256G"), "133% full");
    assert_contains(first, "ranks 1-127 ended badly too");
    assert_lacks(screen("<Space>", "logs"), "rank 1 ");
}

TEST(the_name_of_a_host_stays_text)
{
    for (uint64_t rank = 0; rank < 2; rank++) {
        struct forged_log log = begin_rank(rank, "node\x1b[2J", GIB, "/job");
        forge_block(&log, 10, 0, GIB);
        forge_record(&log, 0, (struct log_record){LOG_RESIDENT, 2000, LOG_FIELDS(GIB, GIB)});
        save(&log, rank, 3000, false);
    }
    const char *const shown[] = {output_of(catscope("report", "memory", "logs")),
                                 output_of(catscope("logs")), screen("<Enter>", "logs")};
    assert_contains(shown[0], "node?[2J (2 ranks) peaks");
    for (size_t at = 0; at < COUNT_OF(shown); at++)
        assert_lacks(shown[at], "\x1b");
}

TEST(the_buffers_of_ranks_share_a_row_and_follow_the_choice_of_tracks)
{
    forge_job(3, 0, false);
    assert_contains(screen("1G", "logs"), "on 3 ranks: 2.0 GiB each");
    const char *one = screen("1:track rank:2<Enter>G", "logs");
    assert_contains(one, "1 buffer by size");
    assert_contains(one, "rank 2 heap");
    assert_contains(one, "2.0 GiB  rank 2");
}

TEST(limits_of_single_ranks_add_up_for_their_host)
{
    forge_job(4, 2 * GIB, true);
    ck_assert_int_eq(integer(element(report("memory", "logs", "--by", "host"), 0), "limit_bytes"),
                     8 * GIB);
    ck_assert_double_eq(real(element(report("memory", "logs"), 0), "limit_percent"), 100);
}

enum {
    RANDOM_RANKS = 5,
    RANDOM_END = 200000
};

static const uint64_t seeds[] = {1, 2, 3};

/* The oracle is an array with the sum at every nanosecond. */
TABLE_TEST(the_peak_of_a_host_is_its_highest_sum_at_one_time, seeds)
{
    uint64_t state = seeds[row];
    uint64_t *sums = keep(NEW_ARRAY(uint64_t, RANDOM_END));
    for (uint64_t rank = 0; rank < RANDOM_RANKS; rank++) {
        struct forged_log log = begin_rank(rank, "node1", 0, "");
        for (uint64_t from = 1 + next_random(&state) % 50; from < RANDOM_END - 100;) {
            const uint64_t to = from + 1 + next_random(&state) % 20;
            const uint64_t bytes = 1 + next_random(&state) % 10000;
            forge_block(&log, from, to, bytes);
            for (; from < to; from++)
                sums[from] += bytes;
            from += 1 + next_random(&state) % 40;
        }
        save(&log, rank, RANDOM_END, true);
    }
    const uint64_t ranges[][2] = {{0, RANDOM_END}, {70001, 70900}, {150000, 180000}};
    for (size_t at = 0; at < COUNT_OF(ranges); at++) {
        uint64_t best = ranges[at][0];
        for (uint64_t time = best; time < ranges[at][1]; time++)
            best = sums[time] > sums[best] ? time : best;
        yajl_val host = element(report("memory", "logs", "--by", "host", "--from",
                                       formatted("%d", (int)ranges[at][0]), "--to",
                                       formatted("%d", (int)ranges[at][1])),
                                0);
        ck_assert_int_eq(integer(host, "peak_bytes"), sums[best]);
        ck_assert_int_eq(integer(host, "peak_time"), best);
    }
}

TEST(a_damaged_or_newer_log_does_not_hide_the_others)
{
    forge_job(3, 0, false);
    const struct slice log = read_file("logs/1" LOG_SUFFIX);
    ((char *)log.data)[LOG_VERSION_OFFSET] = LOG_VERSION + 1;
    write_bytes("logs/1" LOG_SUFFIX, log);
    assert_refused("logs/1" LOG_SUFFIX, "is a log of version 3");
    ck_assert(truncate("logs/2" LOG_SUFFIX, 4096) == 0); /* Zeros, as a crashed node leaves. */
    const struct run run = catscope("report", "memory", "logs", "--json");
    assert_contains(run.err, "left out: logs/1" LOG_SUFFIX);
    assert_contains(run.err, "2" LOG_SUFFIX " is damaged after byte");
    row_with(json_of_run(run), "name", "rank 0", "ending", "unclean");
    row_with(json_of_run(run), "name", "rank 2", "ending", "unrecorded");
}

TEST(the_pane_opens_on_the_device_that_holds_more_than_its_process)
{
    write_json("gpu.json",
               "[{'ph':'X','name':'step','pid':1,'tid':1,'ts':0,'dur':9},"
               "{'ph':'i','name':'[memory]','pid':1,'tid':1,'ts':1,'args':{'Addr':8,'Bytes':8}},"
               "{'ph':'i','name':'[memory]','pid':1,'tid':1,'ts':2,'args':{'Device Type':1,"
               "'Device Id':3,'Addr':64,'Bytes':512}}]");
    assert_contains(line_with(screen("9", "gpu.json"), ">"), "gpu:3");
}

TEST(devices_have_rows_and_what_is_not_known_is_null)
{
    write_json("gpu.json",
               "[{'ph':'i','name':'[memory]','pid':1,'tid':1,'ts':1,'args':{'Device Type':1,"
               "'Device Id':3,'Addr':64,'Bytes':512,'Total Allocated':512}}]");
    yajl_val device = row_with(report("memory", "gpu.json", "--by", "device"), "name", "gpu:3",
                               "peak_bytes", "512");
    ck_assert(is_null(device, "resident_bytes") && is_null(device, "limit_bytes"));
    assert_contains(output_of(catscope("report", "memory", "gpu.json")), "try --by device");
}
