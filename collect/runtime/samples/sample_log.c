#include "collect/runtime/samples/sample_log.h"

#include <sched.h>

#include "base/vec.h"
#include "collect/runtime/log/budget.h"
#include "collect/runtime/mode.h"
#include "collect/runtime/samples/code_map.h"

enum {
    HEAD_WORDS = sizeof(struct sample) / sizeof(uint64_t),
    /* The second half of a ring has this many stages. */
    RING_STAGES = 16,
    LONGEST_WAIT_NS = 200 * 1000 * 1000
};

static struct sample_ring *_Atomic rings;
static lock collecting;

static void assign(struct sample_ring *ring, uint32_t stream)
{
    ring->stream = stream;
    ring->last_depth = 0;
    ring->latest.depth = 0;
}

struct sample_ring *sample_ring_take(uint32_t stream, size_t size)
{
    struct sample_ring *ring = rings;
    for (; ring; ring = ring->next) {
        if (ring->is_taken || atomic_exchange(&ring->is_taken, true))
            continue;
        if (ring->stream == stream || ring->added == ring->removed) {
            assign(ring, stream);
            return ring;
        }
        ring->is_taken = false;
    }
    ring = pages_take(size);
    if (!ring)
        return NULL;
    ring->is_taken = true;
    assign(ring, stream);
    while (!atomic_compare_exchange_weak(&rings, &ring->next, ring))
        continue;
    return ring;
}

void sample_ring_add(struct sample_ring *ring, struct sample sample, const uintptr_t *frames)
{
    size_t end = ring->added;
    if (end - ring->removed + HEAD_WORDS + sample.depth > SAMPLE_RING_WORDS)
        return;
    while (sample.shared < MIN(sample.depth, ring->last_depth) &&
           ring->last_frames[sample.shared] == frames[sample.depth - 1 - sample.shared])
        sample.shared++;
    uint64_t head[HEAD_WORDS];
    memcpy(head, &sample, sizeof sample);
    for (size_t at = 0; at < HEAD_WORDS; at++)
        ring->words[end++ % SAMPLE_RING_WORDS] = head[at];
    for (size_t at = sample.shared; at < sample.depth; at++)
        ring->words[end++ % SAMPLE_RING_WORDS] = ring->last_frames[at] =
            frames[sample.depth - 1 - at];
    ring->last_depth = sample.depth;
    ring->added = end;
}

unsigned sample_ring_halvings(const struct sample_ring *ring)
{
    const size_t stage = (ring->added - ring->removed) * 2 * RING_STAGES / SAMPLE_RING_WORDS;
    return (unsigned)(MAX(stage, RING_STAGES) - RING_STAGES);
}

/* Logs the sample that starts at the word `next`, and returns where the one after it does. */
static size_t put_sample(struct batch *batch, struct sample_ring *ring, size_t next)
{
    static char text[MAX_DEPTH * 2 * VARINT_MAX_SIZE];
    uint64_t head[HEAD_WORDS];
    for (size_t at = 0; at < HEAD_WORDS; at++)
        head[at] = ring->words[next++ % SAMPLE_RING_WORDS];
    struct sample sample;
    memcpy(&sample, head, sizeof sample);
    char *end = text;
    for (size_t at = sample.shared; at < sample.depth; at++) {
        const struct code_place place =
            code_map_locate(ring->words[next++ % SAMPLE_RING_WORDS] - 1);
        end = varint_put(varint_put(end, place.module), place.address + 1);
        ring->latest.places[at] = (struct code_place){place.module, place.address + 1};
    }
    if (sample.depth) {
        ring->latest.time = sample.time;
        ring->latest.call = runtime_mode->own_stacks ? 0 : (frame_id)sample.within;
        ring->latest.depth = sample.depth;
    }
    if (runtime_mode->number_of_scope)
        sample.within = runtime_mode->number_of_scope(sample.within);
    const struct log_record record = {
        LOG_SAMPLE, sample.time,
        LOG_FIELDS(sample.within, sample.processor_time, sample.flags, sample.shared),
        .text = {text, (size_t)(end - text)}};
    budget_spend(BUDGET_SAMPLES, batch_add(batch, &record));
    if (batch_is_full(batch))
        batch_queue(batch);
    return next;
}

static void collect(void)
{
    static struct batch batch = {.queue = QUEUE_MAIN};
    struct sample_ring *first = rings;
    bool has_any = false;
    for (struct sample_ring *ring = first; ring; ring = ring->next) {
        ring->seen = ring->stream ? ring->added : ring->removed;
        has_any |= ring->seen != ring->removed;
    }
    code_map_update();
    if (!has_any)
        return;
    /* The threads' own buffers go first, since they define the streams and frames. */
    threads_flush();
    batch.length = batch.clock = 0;
    for (struct sample_ring *ring = first; ring; ring = ring->next) {
        batch.stream = ring->stream;
        for (size_t next = ring->removed; next < ring->seen;)
            next = put_sample(&batch, ring, next);
        batch_queue(&batch);
        ring->removed = ring->seen;
    }
}

void sample_log_collect(void)
{
    lock_take(&collecting);
    if (!stack_unwinding_is_suspended())
        collect();
    lock_release(&collecting);
}

bool sample_log_latest(uint32_t stream, struct latest_sample *latest)
{
    const struct sample_ring *ring = rings;
    while (ring && !(ring->is_taken && ring->stream == stream && ring->latest.depth))
        ring = ring->next;
    if (ring)
        *latest = ring->latest;
    return ring != NULL;
}

void sample_log_await_collection(void)
{
    const uint64_t deadline = runtime_now() + LONGEST_WAIT_NS;
    while (collecting && runtime_now() < deadline)
        sched_yield();
}

void sample_log_forget(struct sample_ring *kept)
{
    collecting = 0;
    code_map_forget();
    rings = kept;
    if (!kept)
        return;
    kept->next = NULL;
    kept->removed = kept->added;
    assign(kept, 0);
}
