/* Jobs on hosts whose clocks disagree. */
#include "import/analysis/clocks/alignment.h"
#include "tests/cycles/planted.h"

static const struct {
    const char *arguments;
    const char *clock; /* of rank 1 */
    int milliseconds[3];
} jobs[] = {
    {"split 20", "SKEW_MS=-40", {400, 0, 0}},
    {"uneven 20", "SKEW_MS=-10", {400, 0, 400}}, /* This breaks no rule of causality. */
    {"halo 20", "SKEW_MS=-40", {400, 0, 400}},
    {"uneven 20", "SKEW_MS=40 DRIFT_PPM=10000", {400, 0, 400}},
};

TABLE_TEST(a_rank_on_a_wrong_clock_is_still_the_late_one, jobs)
{
    record_ranks(formatted("export HOST=node$rank; [ $rank = 1 ] && export %s", jobs[row].clock),
                 "--log-limit 256K", jobs[row].arguments);
    output_of(catscope("import", "-j1", "-o", "one", "logs"));
    yajl_val stacks = stacks_of("one");
    for (int rank = 0; rank < 3; rank++)
        ck_assert_double_eq_tol(imbalance_of(stacks, rank), jobs[row].milliseconds[rank] * MS, MS);
    assert_contains(string(row_with(report("findings", "one"), "kind", "imbalance"), "message"),
                    "100% of it for rank 1");
    output_of(catscope("import", "-j3", "-o", "three", "logs"));
    ck_assert_msg(strcmp(output_of(catscope("export", "--to", "chrome", "one")),
                         output_of(catscope("export", "--to", "chrome", "three"))) == 0,
                  "a parallel import gives other events");
}

enum {
    HOSTS = 1000,
    ROUNDS = 8,
    ROUND_TIME = 1000000,
    LATENCY = 1000,
    ROW_LENGTH = 40
};

enum meetings {
    IN_THE_WORLD,
    IN_ROWS_AND_COLUMNS,
    IN_A_RING
};

/* Within the first half of its round. */
static int64_t arrival_of(uint64_t host, uint64_t round)
{
    uint64_t state = host * ROUNDS + round;
    next_random(&state);
    return (int64_t)(round * ROUND_TIME + next_random(&state) % (ROUND_TIME / 2));
}

static struct meeting_part at_fault(struct meeting_part part, int64_t error)
{
    part.clock = part.rank;
    part.begin += error;
    part.end += error;
    return part;
}

static void note_round(struct alignment *alignment, enum meetings meetings, uint64_t host,
                       uint64_t round, int64_t error)
{
    const int64_t begin = arrival_of(host, round);
    if (meetings != IN_A_RING) {
        const uint64_t line = round % 2 ? host / ROW_LENGTH : HOSTS + host % ROW_LENGTH;
        const struct meeting_part part = {meetings == IN_THE_WORLD ? 0 : line, MEETING_COLLECTIVE,
                                          .rank = host, .begin = begin,
                                          .end = (int64_t)round * ROUND_TIME + ROUND_TIME / 2};
        alignment_note(alignment, at_fault(part, error));
        return;
    }
    const uint64_t neighbours[] = {(host + 1) % HOSTS, (host + HOSTS - 1) % HOSTS};
    for (size_t at = 0; at < COUNT_OF(neighbours); at++) {
        const int64_t sent = arrival_of(neighbours[at], round);
        const struct meeting_part send = {host * HOSTS + neighbours[at], MEETING_SEND, .rank = host,
                                          .begin = begin, .end = begin};
        const struct meeting_part receive = {neighbours[at] * HOSTS + host, MEETING_RECEIVE,
                                             .rank = host, .begin = begin,
                                             .end = MAX(begin, sent) + LATENCY};
        alignment_note(alignment, at_fault(send, error));
        alignment_note(alignment, at_fault(receive, error));
    }
}

static const struct {
    enum meetings meetings;
    int64_t error_step; /* every third host is off by a multiple of this */
} clusters[] = {
    {IN_THE_WORLD, 0}, {IN_THE_WORLD, ROUND_TIME}, {IN_ROWS_AND_COLUMNS, -ROUND_TIME},
    {IN_A_RING, 0},    {IN_A_RING, ROUND_TIME},
};

TABLE_TEST(a_thousand_clocks_are_aligned_and_right_ones_left_alone, clusters)
{
    struct error error = {0};
    struct alignment alignment = {0};
    int64_t errors[HOSTS];
    for (uint64_t host = 0; host < HOSTS; host++) {
        errors[host] = host % 3 ? 0 : (int64_t)host * clusters[row].error_step;
        for (uint64_t round = 0; round < ROUNDS; round++)
            note_round(&alignment, clusters[row].meetings, host, round, errors[host]);
        alignment_end_process(&alignment, &error);
    }
    clock_shifts shifts = alignment_solve(&alignment, CLOCKS_SYNCHRONISED);
    ck_assert_uint_eq(shifts.count, HOSTS);
    vec_each (const struct clock_shift, host, &shifts)
        ck_assert_int_le(llabs(host->shift + errors[host->clock]),
                         clusters[row].error_step ? 10 * LATENCY : 0);
    vec_free(&shifts);
}
