/*
 * Which calls are counted, and with what weight: adaptive bursting (Zhuang, Serrano, Cain and Choi,
 * PLDI 2006).
 *
 *   calls   ....S###.........S.........S..........S###.......
 *               new stack    known     known      known, but re-enabled
 *               weight w                          weight w / share
 *
 * w is the calls since the last sample over the length of a burst, so the sums are unbiased. The
 * timer needs neither signal nor thread: each function's entry counts down, and only a call that
 * takes the count below 0 reaches this code.
 */
#ifndef COLLECT_RUNTIME_CALLS_SCHEDULE_H
#define COLLECT_RUNTIME_CALLS_SCHEDULE_H

#include "collect/formats/call_trees.h"
#include "collect/runtime/calls/arena.h"
#include "collect/runtime/runtime.h"

/* How many more calls of this thread are skipped. */
extern THREAD_LOCAL volatile int32_t calls_to_skip;

struct schedule {
    int64_t burst_left; /* calls; there is a burst while it is above 0 */
    uint64_t weight;

    const struct burst_settings *settings;
    struct history_entry *history;
    uint64_t random;
    uint64_t samples;
    uint64_t since_sample; /* calls, up to when calls_to_skip was last set */
    int32_t skipping;      /* the value that it was set to */
    uint64_t least_gap;    /* calls, to amortise the walk of a deep stack */

    /* For an interval given as a time */
    uint64_t due;
    uint64_t polled_at;
    int32_t poll_step; /* calls from one reading of the clock to the next */
};

/* Sets up a zeroed schedule. Without settings it is one endless burst. Fails without memory. */
bool schedule_init(struct schedule *schedule, const struct burst_settings *settings,
                   struct call_arena *arena, uint32_t stream);

static inline bool schedule_is_bursting(const struct schedule *schedule)
{
    return schedule->burst_left > 0;
}

/* For a call outside a burst: whether it is a sample. If so, call schedule_take_sample(). */
bool schedule_is_due(struct schedule *schedule);

/* Whether a burst starts, with the present call. `signature` is a hash of its stack. */
bool schedule_take_sample(struct schedule *schedule, uint64_t signature);

/* Reports that this burst had to unwind `frames` frames. */
void schedule_note_walk(struct schedule *schedule, size_t frames);

/* The slow path of schedule_take_call(): ends the burst. */
void schedule_next_sample(struct schedule *schedule);

/* For a call within a burst: its weight. */
static inline uint64_t schedule_take_call(struct schedule *schedule)
{
    const uint64_t weight = schedule->weight;
    calls_to_skip = 0;
    if (--schedule->burst_left <= 0)
        schedule_next_sample(schedule);
    return weight;
}

#endif
