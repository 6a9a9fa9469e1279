#include "collect/runtime/timed/poll_clock.h"

#include "base/vec.h"

#ifdef __x86_64__

enum {
    CYCLES_BETWEEN_READINGS = 1 << 15,
    FRACTION_BITS = 16
};

static THREAD_LOCAL struct {
    uint64_t cycles;
    uint64_t time;
    uint64_t rate; /* nanoseconds a cycle, in fixed point; 0 while it is not known */
} last;

uint64_t poll_clock_time(struct thread *thread)
{
    const uint64_t cycles = __builtin_ia32_rdtsc();
    const uint64_t passed = cycles - last.cycles;
    if (passed < CYCLES_BETWEEN_READINGS && last.rate) {
        thread->latest = MAX(last.time + (passed * last.rate >> FRACTION_BITS), thread->latest + 1);
        return thread->latest;
    }
    const uint64_t time = thread_time(thread);
    if (passed >= CYCLES_BETWEEN_READINGS) {
        /* After a long pause or an interrupt, the two clocks were not read together. */
        const bool is_steady = passed < 2 * CYCLES_BETWEEN_READINGS &&
                               time - last.time < 2 * CYCLES_BETWEEN_READINGS &&
                               __builtin_ia32_rdtsc() - cycles < CYCLES_BETWEEN_READINGS / 64;
        last.rate = is_steady ? ((time - last.time) << FRACTION_BITS) / passed : 0;
        last.cycles = cycles;
        last.time = time;
    }
    return time;
}

#else

uint64_t poll_clock_time(struct thread *thread)
{
    return thread_time(thread);
}

#endif
