/*
 * A thread's timed calls and messages in the log. Each is added to the totals of its stack or peer.
 * It is logged as an event too while the budget allows; a checkpoint then reports the others.
 */
#ifndef COLLECT_RUNTIME_TIMED_CALL_LOG_H
#define COLLECT_RUNTIME_TIMED_CALL_LOG_H

#include "collect/runtime/runtime.h"

/* Gives a new thread its `call_log`. False if there is no memory. */
bool call_log_create(struct thread *thread);

/* `start` is its LOG_THREAD record, which a new stream has already. */
void call_log_begin_thread(struct thread *thread, const struct log_record *start, bool is_logged);
void call_log_end_thread(struct thread *thread);

/* With `only_count`, the call is not logged as an event, whatever the budget. */
void call_log_begin(struct thread *thread, frame_id frame, uint64_t time, bool only_count);

/* Ends the innermost call, unless the writer has: see call_log_suspend(). */
void call_log_end(struct thread *thread, uint64_t time);

/*
 * The innermost call is a poll that has failed at `time`. It ends there, unless call_log_resume()
 * continues it. That gives false if a checkpoint has ended it meanwhile.
 */
void call_log_suspend(struct thread *thread, uint64_t time);
bool call_log_resume(struct thread *thread);

/* A LOG_SEND, LOG_RECEIVE or LOG_SYNC_EVENT. A time of 0 stands for the start of the open call. */
void call_log_detail(struct thread *thread, struct log_record record);

/* For the writer, which holds the thread's guard. */
void call_log_checkpoint(struct thread *thread, enum checkpoint kind);

/* Frees the log of a thread that has exited. False if it still has totals to report. */
bool call_log_release(struct thread *thread);

#endif
