#include "collect/runtime/calls/schedule.h"

#include <unistd.h>

#include "base/hash.h"
#include "base/vec.h"

enum {
    WHOLE = 100, /* percent */
    SAMPLES_PER_STEP = 16,
    POLLS_PER_INTERVAL = 8,
    LONGEST_POLL_STEP = 4096,
    CALLS_PER_WALKED_FRAME = 32
};

struct history_entry {
    uint32_t mark;   /* a hash of the signature; 0 if the entry is empty */
    uint32_t credit; /* toward its next burst, in percent */
};

THREAD_LOCAL volatile int32_t calls_to_skip;

static uint64_t random_below(struct schedule *schedule, uint64_t bound)
{
    return hash_word(0, ++schedule->random) % bound;
}

/*
 * After a warm-up the interval starts short, and grows as the square root of the calls so far. So a
 * short run has enough bursts, and the overhead of a long one keeps falling.
 */
static uint64_t mean_interval(const struct schedule *schedule)
{
    const struct burst_settings *settings = schedule->settings;
    if (settings->is_timed || settings->warm_up == 0)
        return settings->interval;
    return MIN(2 * settings->length + schedule->samples / SAMPLES_PER_STEP, settings->interval);
}

/* A fixed interval would alias with a loop, and sample the same calls each time. */
static uint64_t next_interval(struct schedule *schedule)
{
    const uint64_t mean = mean_interval(schedule);
    return mean / 2 + random_below(schedule, mean + 1);
}

/* Skips calls so that the `count`th from now takes the slow path. */
static void wait_for(struct schedule *schedule, uint64_t count)
{
    schedule->skipping = (int32_t)MIN(MAX(count, 1) - 1, INT32_MAX);
    calls_to_skip = schedule->skipping;
}

void schedule_next_sample(struct schedule *schedule)
{
    if (schedule->settings->is_timed) {
        schedule->polled_at = runtime_now();
        schedule->due = schedule->polled_at + next_interval(schedule);
        wait_for(schedule, MAX((uint64_t)schedule->poll_step, schedule->least_gap));
    } else {
        const uint64_t interval = next_interval(schedule) + schedule->least_gap;
        wait_for(schedule, interval - MIN(interval, schedule->since_sample));
    }
    schedule->least_gap = 0;
}

bool schedule_init(struct schedule *schedule, const struct burst_settings *settings,
                   struct call_arena *arena, uint32_t stream)
{
    schedule->settings = settings;
    schedule->weight = 1;
    schedule->burst_left = settings ? (int64_t)settings->warm_up : INT64_MAX;
    if (!settings)
        return true;
    /* Ranks that all drew the same numbers would all make the same error. */
    const uint64_t seed = settings->seed ? settings->seed : runtime_now() + (uint64_t)getpid();
    schedule->random = hash_word(hash_word(0, seed), stream);
    schedule->poll_step = 1;
    schedule->history = call_arena_take(arena, settings->history_size * sizeof *schedule->history);
    if (!schedule_is_bursting(schedule))
        schedule_next_sample(schedule);
    return schedule->history != NULL;
}

static bool time_is_up(struct schedule *schedule)
{
    const uint64_t now = runtime_now();
    const uint64_t wanted = schedule->settings->interval / POLLS_PER_INTERVAL;
    const uint64_t taken = now - schedule->polled_at;
    if (taken > wanted)
        schedule->poll_step = MAX(schedule->poll_step / 4, 1);
    else if (taken < wanted / 2)
        schedule->poll_step = MIN(schedule->poll_step * 2, LONGEST_POLL_STEP);
    schedule->polled_at = now;
    return now >= schedule->due;
}

bool schedule_is_due(struct schedule *schedule)
{
    /* A signal handler ran between the decrement and this call, and took the sample. */
    const int32_t left = calls_to_skip;
    if (left >= 0)
        return false;
    schedule->since_sample += (uint64_t)((int64_t)schedule->skipping - left);
    if (!schedule->settings->is_timed || time_is_up(schedule)) {
        /* This keeps signal handlers from sampling now, and stays valid if one longjmps out. */
        wait_for(schedule, LONGEST_POLL_STEP);
        return true;
    }
    wait_for(schedule, (uint64_t)schedule->poll_step);
    return false;
}

/*
 * This sample's weight in percent; 0 if it is skipped. A signature's re-enabled bursts are evenly
 * spaced from a random start: each has the same probability as with independent draws, but their
 * number has no variance.
 */
static uint64_t consult_history(struct schedule *schedule, uint64_t signature)
{
    const struct burst_settings *settings = schedule->settings;
    if (settings->history_size == 0)
        return WHOLE;
    struct history_entry *entry = &schedule->history[(signature >> 32) % settings->history_size];
    const uint32_t mark = (uint32_t)signature | 1;
    if (entry->mark != mark) {
        *entry = (struct history_entry){mark, (uint32_t)random_below(schedule, WHOLE)};
        return WHOLE;
    }
    entry->credit += (uint32_t)settings->reenabled_percent;
    if (entry->credit < WHOLE)
        return 0;
    entry->credit -= WHOLE;
    return settings->compensates ? (uint64_t)WHOLE * WHOLE / settings->reenabled_percent : WHOLE;
}

bool schedule_take_sample(struct schedule *schedule, uint64_t signature)
{
    const struct burst_settings *settings = schedule->settings;
    const uint64_t percent = consult_history(schedule, signature);
    const uint64_t calls = schedule->since_sample * percent / WHOLE;
    schedule->samples++;
    schedule->since_sample = 0;
    if (percent == 0) {
        schedule_next_sample(schedule);
        return false;
    }
    /* Rounded at random, so that it is right on average. */
    const uint64_t weight = (calls + random_below(schedule, settings->length)) / settings->length;
    schedule->weight = MAX(weight, 1);
    schedule->since_sample = settings->length - 1;
    schedule->burst_left = (int64_t)settings->length;
    return true;
}

void schedule_note_walk(struct schedule *schedule, size_t frames)
{
    schedule->least_gap = CALLS_PER_WALKED_FRAME * frames;
}
