/*
 * Makes one track of a thread's timed calls and samples. The calls keep their exact times. The gaps
 * between them are filled with the sampled stacks, as scopes, so every view shows both alike.
 *
 * A long gap is filled with its own samples, each where it was taken. A short one mostly has none.
 * So the short gaps between the same two calls, which run the same code, form a pool: its exact
 * time is divided among the samples that fell in any of them.
 */
#ifndef IMPORT_RECORDED_LOG_WEAVE_H
#define IMPORT_RECORDED_LOG_WEAVE_H

#include "import/sink/sink.h"

struct log_process;
struct log_thread;

/* Nodes are those of the thread's stacks, and times the sink's. */
struct woven_sample {
    int64_t time;
    uint64_t weight; /* processor time */
    uint32_t within; /* the innermost timed call, or 0 */
    uint32_t node;
    bool has_slept;
};

void weave_sample(struct log_process *process, struct log_thread *thread,
                  struct woven_sample sample);

/* Begins a timed call, or with node 0 the thread's life. Of `scope`, give the flags and visits. */
void weave_enter(struct log_process *process, struct log_thread *thread, int64_t time,
                 uint32_t node, struct sink_scope scope);
void weave_exit(struct log_process *process, struct log_thread *thread, int64_t time);

/* Ends an interval in which calls were entered with SCOPE_LAID_OUT, if there was one. */
void weave_end_layout(struct log_process *process, struct log_thread *thread, int64_t time);

/* Passes on what is left, once all calls have ended, and frees the state. */
void weave_finish(struct log_process *process, struct log_thread *thread);

#endif
