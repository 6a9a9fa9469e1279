/* Where ranks are, and deadlocks: on forged statuses, and on real jobs that hang. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/formats/status_log.h"
#include "tests/support/forged_log.h"
#include "tests/support/programs.h"

#define SECOND UINT64_C(1000000000)

enum {
    ANY = -1,
    WORLD = 0,
    PAIR = 7, /* a communicator of ranks 0 and 1 */
    MOST_RANKS = 4
};

struct peer {
    enum log_peer_kind kind;
    int rank;
    uint64_t communicator;
};

/* By default a rank entered its call after 1 s, and was seen in it after 60 s. */
struct rank {
    const char *call; /* NULL for its own code */
    size_t peer_count;
    struct peer peers[2];
    uint64_t collectives[2]; /* that it has entered in WORLD and in PAIR */
    uint64_t entered;
    uint64_t seen;
    uint64_t in_flight;
};

/* clang-format off */
#define WORKS {0}
#define RECEIVES(...) "MPI_Recv", 1, {{LOG_PEER_SENDER, __VA_ARGS__}}
#define SENDS(rank) "MPI_Send", 1, {{LOG_PEER_RECEIVER, rank}}
#define AWAITS(one, other) "MPI_Waitall", 2, {{LOG_PEER_SENDER, one}, {LOG_PEER_SENDER, other}}
#define MEETS(call, in) call, 1, {{LOG_PEER_COLLECTIVE, ANY, in}}
/* clang-format on */

struct slot {
    char chunk[LOG_STATUS_SLOT_SIZE];
    char *end;
    uint64_t clock;
};

static void put(struct slot *slot, unsigned kind, struct log_record record)
{
    record.kind = (enum log_kind)kind;
    slot->end = log_put_record(slot->end, &record, &slot->clock);
}

static void forge(uint64_t number, uint64_t size, struct rank rank)
{
    const uint64_t seen = (rank.seen ? rank.seen : 60) * SECOND;
    const uint64_t lasted = seen - (rank.entered ? rank.entered : 1) * SECOND;
    struct slot slot = {.end = slot.chunk + LOG_CHUNK_HEADER_SIZE};
    put(&slot, LOG_RESIDENT, (struct log_record){.time = seen, LOG_FIELDS(300 << 20)});
    put(&slot, LOG_STATUS_THREAD,
        (struct log_record){LOG_FIELDS(
            0, rank.call != NULL, rank.call ? LOG_OUTLOOK_BLOCKED : LOG_OUTLOOK_FREE, lasted)});
    if (rank.call)
        put(&slot, LOG_NAMED_FRAME,
            (struct log_record){LOG_FIELDS(0), .text = slice_of(rank.call)});
    for (const struct peer *peer = rank.peers; peer < rank.peers + rank.peer_count; peer++)
        put(&slot, LOG_STATUS_PEER,
            (struct log_record){LOG_FIELDS(peer->kind, (uint64_t)(peer->rank + 1),
                                           peer->kind == LOG_PEER_COLLECTIVE ? 0 : 77 + 1,
                                           peer->communicator)});
    put(&slot, LOG_STATUS_COMMUNICATOR,
        (struct log_record){LOG_FIELDS(WORLD, size, rank.collectives[0])});
    if (number < 2)
        put(&slot, LOG_STATUS_COMMUNICATOR,
            (struct log_record){LOG_FIELDS(PAIR, 2, rank.collectives[1])});
    put(&slot, LOG_STATUS_IN_FLIGHT, (struct log_record){LOG_FIELDS(rank.in_flight)});
    log_seal_chunk(slot.chunk, LOG_CHUNK_OWN_CLOCK,
                   (uint32_t)(slot.end - slot.chunk - LOG_CHUNK_HEADER_SIZE));

    struct forged_log log = forge_rank(number, "node7");
    forge_record(&log, 0, (struct log_record){.kind = LOG_LIMIT, LOG_FIELDS(0, UINT64_C(2) << 30)});
    forge_record(&log, 0, (struct log_record){LOG_RESIDENT, 1000, LOG_FIELDS(1 << 20)});
    char header[LOG_CHUNK_HEADER_SIZE];
    log_seal_chunk(header, LOG_STATUS_AREA, 2 * LOG_STATUS_SLOT_SIZE);
    bytes_append(&log.content, (struct slice){header, sizeof header});
    bytes_append(&log.content, (struct slice){slot.chunk, sizeof slot.chunk});
    /* The other slot was being written. */
    slot.chunk[LOG_CHUNK_HEADER_SIZE + 3] ^= 1;
    bytes_append(&log.content, (struct slice){slot.chunk, sizeof slot.chunk});
    forge_save(&log, number);
}

static const char *list_of(yajl_val list)
{
    const char *text = "";
    for (size_t at = 0; YAJL_IS_ARRAY(list) && at < count_of(list); at++)
        text = formatted("%s%s%lld", text, at ? " " : "", YAJL_GET_INTEGER(element(list, at)));
    return text;
}

static const struct {
    const char *cycle;
    size_t size;
    struct rank ranks[MOST_RANKS];
} jobs[] = {
    {"0 1", 3, {{RECEIVES(1)}, {RECEIVES(0)}, WORKS}},
    {"0", 1, {{RECEIVES(0)}}},
    {"", 3, {{RECEIVES(1)}, {RECEIVES(2)}, WORKS}},

    /* Any rank that is free may be the source. */
    {"", 3, {{RECEIVES(ANY)}, {RECEIVES(0)}, WORKS}},
    {"0 1", 3, {{RECEIVES(ANY, PAIR)}, {RECEIVES(0)}, WORKS}},

    /* The request from rank 1 may be complete. */
    {"", 3, {{AWAITS(1, 2)}, {RECEIVES(0)}, WORKS}},
    {"0 1", 3, {{AWAITS(1, 2)}, {RECEIVES(0)}, {RECEIVES(1)}}},

    /* Collectives lack only the ranks of their communicator that have not entered them. */
    {"0 1", 2, {{MEETS("MPI_Barrier", WORLD), {5}}, {RECEIVES(0), {4}}}},
    {"", 2, {{MEETS("MPI_Reduce", WORLD), {5}}, {RECEIVES(0), {5}}}},
    {"", 3, {{MEETS("MPI_Barrier", PAIR), {0, 1}}, WORKS, {RECEIVES(0)}}},
    {"0 1", 2, {{MEETS("MPI_Barrier", PAIR), {0, 1}}, {MEETS("MPI_Barrier", WORLD), {1, 0}}}},
    {"0 1", 2, {{MEETS("MPI_Barrier", WORLD), {5}}, {MEETS("MPI_Allreduce", WORLD), {5}}}},
    {"", 2, {{MEETS("MPI_Allreduce_c", WORLD), {5}}, {MEETS("MPI_Allreduce", WORLD), {5}}}},

    /* They were seen at different moments, or have only just met. */
    {"", 2, {{RECEIVES(1), .seen = 20}, {RECEIVES(0), .entered = 30}}},
    {"", 2, {{RECEIVES(1)}, {RECEIVES(0), .entered = 59}}},

    /* A large message may be on its way. */
    {"", 2, {{SENDS(1), .in_flight = UINT64_C(8) << 30}, {RECEIVES(0)}}},
    {"0 1", 2, {{SENDS(1), .in_flight = 8 << 20}, {SENDS(0), .in_flight = 8 << 20}}},

    /* A rank has left no log. */
    {"", 2, {{RECEIVES(1)}, {RECEIVES(5)}}},
};

TABLE_TEST(only_a_cycle_that_no_rank_can_break_is_a_deadlock, jobs)
{
    for (size_t rank = 0; rank < jobs[row].size; rank++)
        forge(rank, jobs[row].size, jobs[row].ranks[rank]);
    yajl_val now = report("now", "logs");
    ck_assert(is_null(now, "deadlock") == !*jobs[row].cycle);
    ck_assert_str_eq(list_of(member(now, "deadlock")), jobs[row].cycle);
}

TEST(ranks_with_one_stack_share_a_row_and_a_killed_job_opens_on_its_deadlock)
{
    for (uint64_t rank = 0; rank < 6; rank++)
        forge(rank, 6,
              rank == 3 || rank == 4 ? (struct rank){RECEIVES(7 - (int)rank)}
                                     : (struct rank){MEETS("MPI_Allreduce", WORLD), {1}});
    yajl_val now = report("now", "logs");
    ck_assert_uint_eq(count_of(now), 3);
    ck_assert_str_eq(list_of(member(element(now, 0), "ranks")), "3");
    row_with(now, "call", "MPI_Recv", "peer", "4", "tag", "77", "waiting", "59000000000");
    yajl_val rest = row_with(now, "call", "MPI_Allreduce");
    ck_assert_str_eq(list_of(member(rest, "ranks")), "0 1 2 5");
    ck_assert_str_eq(list_of(member(rest, "missing")), "3 4");
    ck_assert(is_null(rest, "peer"));
    assert_contains(output_of(catscope("report", "now", "logs", "--csv", "--track", "rank:4-5")),
                    "\n5,MPI_Allreduce,MPI_Allreduce,,,59000000000,");
    assert_contains(output_of(catscope("--follow", "logs")),
                    "1.8 GiB of the limit of 2.0 GiB (88%)");

    const char *const sentence = "Deadlock: rank 3 waits for rank 4, which waits for rank 3.";
    output_of(catscope("import", "--jobs", "2", "-o", RUN, "logs"));
    assert_contains(output_of(catscope(RUN)), sentence);
    assert_contains(screen("", RUN), sentence);
    assert_contains(line_with(screen("", RUN), "MPI_Allreduce, without 3-4"), "0-2,5");
    assert_contains(screen("5", "--follow", "logs"), "This is the run until");
    assert_contains(line_with(screen("j5P", "--follow", "logs"), "from 3"), ">4");
}

TEST(a_ring_of_many_ranks_takes_one_row)
{
    for (uint64_t rank = 0; rank < 200; rank++)
        forge(rank, 200, (struct rank){RECEIVES((int)(rank + 1) % 200)});
    const char *text = output_of(catscope("report", "now", "logs"));
    assert_contains(text, "and so on round 200 ranks");
    assert_contains(line_with(text, "MPI_Recv, tag 77"), "0-199");
}

/* Real jobs */

static pid_t start_job(const char *way)
{
    return start_in_background(
        WORDS(MPIRUN("3"), catscope_path(), "record", "--logs", way, "--", "./app", way));
}

/* Waits until its three rows have been as they are for longer than a deadlock takes to show. */
static yajl_val settled(const char *way)
{
    for (;; usleep(500 * 1000)) {
        const struct run run = catscope("report", "now", way, "--json");
        yajl_val now = run.status ? NULL : json_of_run(run);
        size_t long_rows = 0;
        for (size_t at = 0; now && at < count_of(now); at++) {
            yajl_val row = element(now, at);
            const char *key = is_null(row, "call") ? "since_call" : "waiting";
            long_rows += !is_null(row, key) && integer(row, key) > (int64_t)(3 * SECOND) &&
                         !find_row(now, "call", "MPI_Init_thread");
        }
        if (long_rows == 3 && (strcmp(way, "cycle") != 0 || !is_null(now, "deadlock")))
            return now;
    }
}

TEST(jobs_that_hang_show_where)
{
    build_app("mpicc", "-O0", "-pthread", program_source("hangs.c"));
    const pid_t started[] = {start_job("cycle"), start_job("straggler"), start_job("threads")};
    sleep(4);
    yajl_val cycle = settled("cycle");
    yajl_val straggler = settled("straggler");
    yajl_val threads = settled("threads");
    for (size_t at = 0; at < COUNT_OF(started); at++)
        kill(started[at], SIGTERM);
    while (wait(NULL) > 0)
        continue;

    ck_assert_str_eq(list_of(member(cycle, "deadlock")), "0 2");
    row_with(cycle, "call", "MPI_Recv", "peer", "2", "tag", "77", "ending", "running");
    ck_assert_str_eq(list_of(member(row_with(cycle, "call", "MPI_Barrier"), "missing")), "0 2");

    ck_assert(is_null(straggler, "deadlock") && is_null(threads, "deadlock"));
    yajl_val late = element(straggler, 0);
    ck_assert_str_eq(list_of(member(late, "ranks")), "2");
    ck_assert_str_eq(YAJL_GET_STRING(element(member(late, "stack"), 2)), "spin");
    assert_contains(output_of(catscope("report", "now", "straggler")),
                    "MPI_Waitall from 1-2, tag 5");
}
