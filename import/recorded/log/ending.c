/* How, when and where a process ended. */
#include "base/signal_name.h"
#include "import/recorded/log/reader.h"

enum {
    /* A kill leaves no record, and the last one is up to this much older. */
    BEFORE_TIME_LIMIT_S = 2,
    /* Slurm looks at time limits twice a minute, and sends SIGKILL some time after SIGTERM. */
    AFTER_TIME_LIMIT_S = 180
};

void log_ending_take(struct log_process *process, const struct log_record *record)
{
    struct exit_info *exit_info = &process->exit_info;
    const uint64_t how = record->fields[0];
    const uint32_t status = (uint32_t)record->fields[1];
    const bool is_signal = how == LOG_ENDING_SIGNAL;
    /* The first failure counts. A signal is logged again once its stack is known. */
    if (process->failed_at && !(is_signal && status == exit_info->signal))
        return;
    if (is_signal || how == LOG_ENDING_ABORT) {
        exit_info->ending = ENDING_UNCLEAN;
        exit_info->aborted = !is_signal;
        exit_info->signal = is_signal ? status : 0;
        exit_info->exit_status = is_signal ? 0 : status;
        process->failed_at = process->failed_at ? process->failed_at : record->time;
        process->failed_stream = record->fields[2];
        process->failed_frame = record->fields[3];
        return;
    }
    exit_info->ending = how == LOG_ENDING_NONE   ? ENDING_UNKNOWN
                        : how == LOG_ENDING_EXEC ? ENDING_EXEC
                                                 : ENDING_EXIT;
    exit_info->exit_status = (uint8_t)status;
}

/* The node of the library call that a thread is in, such as MPI_Recv(); or 0. */
static uint32_t open_call_of(const struct log_process *process, const struct log_thread *thread)
{
    if (!thread->calls.count || !vec_last(&thread->calls)->frame)
        return 0;
    const uint32_t node = vec_last(&thread->calls)->node;
    const struct site *site = sink_site_at(process->sink, thread->nodes.items[node].site);
    return site->kind == SITE_PARALLEL ? 0 : node;
}

static bool place_at(struct log_process *process, const struct log_thread *thread, uint32_t node)
{
    if (!node || thread->role == LOG_THREAD_HELPER || !thread->nodes.items[node].depth)
        return false;
    log_note_activity(process, thread, node, UINT64_MAX);
    return true;
}

/* A handler of the program's, as gfortran has, leaves the C library's signal frame on the stack. */
static uint32_t without_signal_frame(const struct log_process *process,
                                     const struct log_thread *thread, uint32_t node)
{
    const struct stack_node *shown = &thread->nodes.items[thread->nodes.items[node].shown];
    const char *name = sink_text(process->sink, sink_site_at(process->sink, shown->site)->name);
    return slice_starts_with_any(slice_of(name),
                                 WORDS("libc.so", "libc-", "libpthread", "__restore_rt",
                                       "__kernel_rt_sigreturn", "linux-vdso"))
               ? shown->parent
               : node;
}

/* By the thread that took the signal, or else by the first. False if only a past event tells. */
static bool locate(struct log_process *process)
{
    const size_t place = map_get(&process->thread_of_stream, process->failed_stream);
    const struct log_thread *failed = place ? &process->threads.items[place - 1] : NULL;
    uint32_t node = 0;
    if (failed && (place_at(process, failed, open_call_of(process, failed)) ||
                   (log_stacks_node(failed, process->failed_frame, &node) &&
                    place_at(process, failed, without_signal_frame(process, failed, node)))))
        return true;
    const struct log_thread *first = process->threads.items;
    const bool has_crashed =
        process->exit_info.signal && !signal_is_request(process->exit_info.signal);
    return first && !has_crashed && place_at(process, first, open_call_of(process, first));
}

static bool is_at_time_limit(const struct log_process *process, uint64_t end)
{
    const struct exit_info *exit_info = &process->exit_info;
    const uint64_t seconds = (uint64_t)log_moment(process, NULL, end).time / 1000000000;
    return exit_info->ending == ENDING_UNCLEAN && !exit_info->aborted &&
           (!exit_info->signal || signal_is_request(exit_info->signal)) && process->time_limit &&
           seconds + BEFORE_TIME_LIMIT_S >= process->time_limit &&
           seconds <= process->time_limit + AFTER_TIME_LIMIT_S;
}

void log_ending_settle(struct log_process *process, enum ending unended)
{
    struct exit_info *exit_info = &process->exit_info;
    const uint64_t end = process->failed_at ? process->failed_at : process->last_time;
    exit_info->duration = end - MIN(end, process->started);
    exit_info->lingered = process->last_time - end;
    exit_info->stalled = end - MIN(end, MAX(process->last_event_time, process->started));
    if (exit_info->ending == ENDING_UNKNOWN)
        exit_info->ending = unended;
    exit_info->at_time_limit = is_at_time_limit(process, end);
    if (exit_info->ending == ENDING_UNCLEAN || exit_info->ending == ENDING_RUNNING)
        exit_info->still_there = locate(process);
}
