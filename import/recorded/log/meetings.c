/* The collectives and messages of a log, by which the clocks of its job's hosts are aligned. */
#include "base/hash.h"
#include "import/recorded/log/reader.h"
#include "store/activity.h"

static struct slice name_of(const struct log_process *process, site_id site)
{
    return slice_of(sink_text(process->sink, sink_site_at(process->sink, site)->name));
}

void log_meet_in_collective(struct log_process *process, site_id call, uint64_t communicator,
                            int64_t start, struct moment end)
{
    /* With a count for each rank, those that exchange nothing need not wait for each other. */
    const bool needs_all =
        slice_is_any(name_of(process, call),
                     WORDS("MPI_Barrier", "MPI_Allreduce", "MPI_Allgather", "MPI_Alltoall",
                           "MPI_Allreduce_c", "MPI_Allgather_c", "MPI_Alltoall_c"));
    if (needs_all && !process->has_skipped_collectives)
        sink_meeting(process->sink, end.track,
                     (struct meeting_part){communicator, MEETING_COLLECTIVE, .rank = process->rank,
                                           .begin = start, .end = end.time});
}

void log_meet_in_aggregate(struct log_process *process, site_id scope)
{
    struct library_call call;
    if (site_is_communication_or_sync(sink_site_at(process->sink, scope)) &&
        call_named(name_of(process, scope), &call) && call.awaits == AWAITS_ALL_RANKS)
        process->has_skipped_collectives = true;
}

void log_meet_by_message(struct log_process *process, const struct log_thread *thread,
                         const struct sink_message *message, bool is_sent, uint64_t logged_time)
{
    const int64_t time = log_moment(process, thread, logged_time).time;
    const bool is_in_call = !is_sent && thread->calls.count && vec_last(&thread->calls)->frame;
    if (!message->unpaired)
        sink_meeting(process->sink, thread->track,
                     (struct meeting_part){
                         hash_word(hash_word(UINT64_MAX, map_key(message->from, message->to)),
                                   message->channel),
                         is_sent ? MEETING_SEND : MEETING_RECEIVE, .rank = process->rank,
                         .begin = is_in_call ? vec_last(&thread->calls)->start : time,
                         .end = time});
}
