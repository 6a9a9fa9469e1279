/* What can be settled only over all the processes of a job. */
#include "import/recorded/log/reader.h"

/* Clocks drift by far less while a job starts. A larger step means that the host has rebooted. */
#define LARGEST_DRIFT_NS UINT64_C(1000000000)

uint64_t log_job_clock_offset(struct log_job *job, string_id host, uint64_t own)
{
    const uint64_t shared = map_get(&job->offset_of_host, host);
    if (!shared)
        map_set(&job->offset_of_host, host, own);
    return shared && MAX(shared, own) - MIN(shared, own) < LARGEST_DRIFT_NS ? shared : own;
}

void log_job_warn_once(struct log_job *job, struct slice text)
{
    struct sink *sink = job->reading->sink;
    const string_id id = sink_string(sink, text);
    if (!map_get(&job->warned, id))
        sink_warn(sink, "%s", sink_text(sink, id));
    map_set(&job->warned, id, true);
}

/* By rank, with the strongest claim first. Processes without one go last, oldest first. */
static int compare_claims(const void *a, const void *b)
{
    const struct rank_claim *left = a;
    const struct rank_claim *right = b;
    if (left->rank != right->rank)
        return COMPARE(left->rank, right->rank);
    if (left->rank != UNKNOWN && left->strength != right->strength)
        return COMPARE(right->strength, left->strength);
    return left->started != right->started ? COMPARE(left->started, right->started)
                                           : COMPARE(left->process, right->process);
}

void log_job_finish(struct log_job *job)
{
    struct sink *sink = job->reading->sink;
    vec_sort(&job->claims, compare_claims);
    for (size_t at = 0; at < job->claims.count; at++) {
        const struct rank_claim *claim = &job->claims.items[at];
        const bool is_taken = at > 0 && claim[-1].rank == claim->rank;
        struct process *process = sink_process_at(sink, claim->process);
        process->rank = is_taken ? UNKNOWN : claim->rank;
        /* Any time on the wall clock is above any rank. */
        process->sort_index = (int64_t)(process->rank == UNKNOWN ? claim->started : process->rank);
        if (is_taken && claim->strength == UINT64_MAX)
            log_job_warn_once(job, slice_of("several processes have the same rank, so these logs "
                                            "are of several runs, whose messages are mixed"));
    }
    if (job->claims.count && job->claims.items[0].command)
        sink_set_command(sink, slice_of(job->claims.items[0].command));
    vec_each (struct rank_claim, claim, &job->claims)
        free(claim->command);

    logged_code_close(job->code);
    map_free(&job->offset_of_host);
    map_free(&job->warned);
    vec_free(&job->claims);
}
