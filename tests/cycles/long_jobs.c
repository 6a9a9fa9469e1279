/* Imbalance in jobs that outlast the detail of their logs. */
#include "import/sink/waits.h"
#include "tests/cycles/planted.h"
#include "tests/support/script.h"

enum {
    STEPS = 12000, /* The smallest log has detail for a third of them at most. */
    RANKS = 3
};

static void assert_finding(const char *store, const char *message)
{
    yajl_val finding = find_row(report("findings", store), "kind", "imbalance");
    ck_assert(!finding == !message);
    if (finding) {
        assert_contains(string(finding, "message"), message);
        ck_assert_str_eq(string(finding, "evidence"), "hint");
    }
}

static const struct {
    const char *pattern;
    const char *finding;
} recorded[] = {{"uneven", "of it for rank 1."}, {"sender", "of it for rank 1 to send."}};

/* The straggler's head ends first, so the others have sync events and receives that lack it. */
TABLE_TEST(a_long_job_has_the_imbalance_of_a_short_one, recorded)
{
    record_ranks("", "--log-limit $((rank == 1 ? 256 : 384))K",
                 formatted("%s %d", recorded[row].pattern, STEPS));
    yajl_val stacks = stacks_of("logs");
    for (int rank = 0; rank < RANKS; rank++)
        ck_assert_double_eq_tol(imbalance_of(stacks, rank) / (STEPS * 20 * MS), rank != 1, 0.01);
    ck_assert(boolean(stacks, "estimate"));
    assert_finding("logs", recorded[row].finding);
}

TEST(a_receive_that_was_never_measured_is_unknown)
{
    record_ranks("", "--log-limit 256K", formatted("phases %d", STEPS));
    ck_assert(is_null(member(member(stacks_of("logs"), "all"), "components"), "imbalance"));
    yajl_val head = stacks_of("logs", "--to", "1s");
    ck_assert_double_lt(imbalance_of(head, 0), MS / 10);
    ck_assert(!boolean(head, "estimate"));
}

/* Scripted jobs, whose halves differ. Each step is some work and an MPI_Allreduce. */

enum {
    SCRIPTED_STEPS = 960,
    STEPS_PER_CHECKPOINT = 30,
    WORK = 1000,
    DELAY = 1000,
    NOBODY = -1,
    IN_TURN = -2
};

static const struct scripted_job {
    int detailed_steps;
    struct half {
        int late_rank;
        int64_t transfer;
    } halves[2];
    const char *finding;
} scripted[] = {
    {30, {{NOBODY, 10}, {2, 10}}, "100% of it for rank 2."},
    {30, {{1, 10}, {0, 10}}, NULL},
    {30, {{IN_TURN, 10}, {IN_TURN, 10}}, NULL},
    {30, {{NOBODY, 10}, {NOBODY, 5000}}, NULL},
    {30, {{1, 10}, {1, 5000}}, "100% of it for rank 1."},
    {0, {{1, 500}, {1, 500}}, "100% of it for rank 1."},
};

/* Returns the time that the rank waits. */
static int64_t script_rank(struct script *script, const struct scripted_job *job, int rank)
{
    const process_id process = sink_process(script->sink, slice_of(formatted("%d", rank)));
    sink_process_at(script->sink, process)->rank = (uint64_t)rank;
    script->now = (struct moment){sink_track(script->sink, process, TRACK_THREAD, slice_of("t"))};
    script_enter(script, SITE_FUNCTION, "main", (struct sink_scope){0});
    int64_t waited = 0;
    struct sink_scope total = {.flags = SCOPE_AGGREGATED | SCOPE_LAID_OUT | SCOPE_TOTALLED};
    for (int step = 0; step < SCRIPTED_STEPS; step++) {
        const struct half *half = &job->halves[step >= SCRIPTED_STEPS / 2];
        const int late_rank = half->late_rank == IN_TURN ? step % RANKS : half->late_rank;
        const int64_t wait = late_rank == NOBODY || late_rank == rank ? 0 : DELAY;
        waited += wait;
        script->now.time += WORK + (late_rank == rank ? DELAY : 0);
        if (step < job->detailed_steps) {
            sink_sync_event(script->sink, script->now, script->now.time + wait + half->transfer,
                            SYNC_EVENT_OF_RANKS, 0);
            script_enter(script, SITE_COMMUNICATION, "MPI_Allreduce", (struct sink_scope){0});
            script_exit(script, wait + half->transfer);
            continue;
        }
        total.total += (uint64_t)(wait + half->transfer);
        if (++total.visits == STEPS_PER_CHECKPOINT) {
            script_enter(script, SITE_COMMUNICATION, "MPI_Allreduce", total);
            script_exit(script, (int64_t)total.total);
            total.visits = total.total = 0;
        }
    }
    script_exit(script, 0);
    return waited;
}

TABLE_TEST(the_estimate_follows_what_changes_past_the_detail, scripted)
{
    struct script script;
    script_begin(&script, "store");
    int64_t waited[RANKS];
    for (int rank = 0; rank < RANKS; rank++)
        waited[rank] = script_rank(&script, &scripted[row], rank);
    yajl_val stacks = stacks_of(script_finish(&script));
    for (int rank = 0; rank < RANKS; rank++)
        ck_assert_double_eq_tol(imbalance_of(stacks, rank), (double)waited[rank], DELAY);
    assert_finding("store", scripted[row].finding);
}
