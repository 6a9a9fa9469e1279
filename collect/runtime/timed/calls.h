/* Timed calls: waits, messages, I/O and parallel regions. */
#ifndef COLLECT_RUNTIME_TIMED_CALLS_H
#define COLLECT_RUNTIME_TIMED_CALLS_H

#include "collect/runtime/stacks/stack.h"

/* Where the calling wrapper's frame is. A call whose frame is gone was left by longjmp(). */
#define STACK_MARK ((uintptr_t)__builtin_frame_address(0))

/* For wrappers, outside the runtime */

/* Logs the start of a call, unless it lies inside another. If this gives true, call call_end(). */
bool call_begin(const struct call_type *type, uintptr_t stack_mark);

/* The same for a barrier. `group` is not 0, and is the same for all its threads. */
bool call_begin_barrier(const struct call_type *type, uintptr_t stack_mark, uint64_t group);

void call_end(uintptr_t stack_mark);

/* Logs a call after the fact, if it has taken at least `shortest` nanoseconds since `start`. */
void call_note_if_slow(const struct call_type *type, uintptr_t stack_mark, uint64_t start,
                       uint64_t shortest);

/* Inside the runtime */

/* Whether the innermost open call is one in which none of the program's code runs. */
bool calls_are_in_library(const struct thread *thread);

/* Whether a call that starts now is to be logged. It ends those that a longjmp() has left. */
bool calls_admit(struct thread *thread, const struct call_type *type, uintptr_t stack_mark);

/* Admits a call, finds its stack, and logs its start as calls_push() does. */
bool calls_begin(struct thread *thread, const struct call_type *type, uintptr_t stack_mark,
                 uint64_t time);

/*
 * The same for MPI_Test() and its kin, of which a loop may make millions a second. Each is timed,
 * so work between them stays the program's. Pair it with calls_end_poll().
 */
void calls_begin_poll(struct thread *thread, const struct call_type *type, uintptr_t stack_mark);
void calls_end_poll(struct thread *thread, uintptr_t stack_mark, bool has_failed);

/* Logs the start of an admitted call at `time`, or now if that is 0. */
void calls_push(struct thread *thread, struct open_call call, uint64_t time);

/* Logs the return of the innermost open call, likewise. */
void calls_pop(struct thread *thread, uint64_t time);

/* Ends the call of that wrapper, and any that were left open inside it. */
void calls_return_to(struct thread *thread, uintptr_t stack_mark);

/* Logs that the innermost open call is a barrier or collective of `group`. */
void calls_log_sync_event(struct thread *thread, enum log_sync_event kind, uint64_t group);

/* Ends a series of failed polls, if one is open. Call it before anything else is logged. */
void calls_end_polling(struct thread *thread);

void calls_end_all(struct thread *thread);

#endif
