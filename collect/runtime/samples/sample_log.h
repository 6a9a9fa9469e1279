/* Samples on their way to the log. A signal handler adds them to a ring, which another empties. */
#ifndef COLLECT_RUNTIME_SAMPLES_SAMPLE_LOG_H
#define COLLECT_RUNTIME_SAMPLES_SAMPLE_LOG_H

#include "collect/runtime/stacks/stack.h"

enum {
    SAMPLE_RING_WORDS = 4096
};

/* As in a LOG_SAMPLE. In a ring, the frames from `shared` to `depth` follow it. */
struct sample {
    uint64_t time;
    uint64_t processor_time;
    uintptr_t within; /* a frame, or the mode's `present_scope` */
    uint8_t flags;
    uint8_t depth;
    uint8_t shared;
};

/* The last sample with a stack that was logged. */
struct latest_sample {
    uint64_t time;
    frame_id call;
    size_t depth;
    struct code_place places[MAX_DEPTH]; /* from the outside */
};

struct sample_ring {
    struct sample_ring *next;
    atomic_bool is_taken;
    atomic_uint stream; /* 0 while its thread has none */

    atomic_size_t added; /* these three count words */
    size_t seen;
    atomic_size_t removed;
    uint64_t words[SAMPLE_RING_WORDS];

    size_t last_depth;
    uintptr_t last_frames[MAX_DEPTH]; /* from the outside */
    struct latest_sample latest;
};

/* A ring that was given back, or else a new one at the start of `size` zeroed bytes; or NULL. */
struct sample_ring *sample_ring_take(uint32_t stream, size_t size);

/* `frames` are from the inside. The sample is lost if there is no room. */
void sample_ring_add(struct sample_ring *ring, struct sample sample, const uintptr_t *frames);

/* How often to halve the rate for a ring that is not being emptied. */
unsigned sample_ring_halvings(const struct sample_ring *ring);

/* Queues the samples of all rings. Call it inside the runtime, with no lock but the writer's. */
void sample_log_collect(void);

/* Copies that of the thread which has this stream now, if there is one. For the writer. */
bool sample_log_latest(uint32_t stream, struct latest_sample *latest);

/* Once unwinding is suspended: waits, for a bounded time, until no collection is under way. */
void sample_log_await_collection(void);

/* In the child of a fork, where only the ring `kept` still has a thread. It may be NULL. */
void sample_log_forget(struct sample_ring *kept);

#endif
