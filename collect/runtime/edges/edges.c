/*
 * Each thread has counters of its own, so that none is lost to a race and none needs a lock. They
 * are added up as the process ends. Descriptions are copied, since a library may be unloaded first.
 */
#include "collect/formats/edges.h"

#include <pthread.h>

#include "base/vec.h"
#include "collect/runtime/log/budget.h"
#include "collect/runtime/log/queue.h"
#include "collect/runtime/mode.h"

struct counters {
    struct counters *next;
    pid_t tid; /* of the thread that owns them, or last did */
    bool has_ended;
    uint64_t values[];
};

struct unit {
    struct unit *next;
    struct counters *threads;
    uint64_t count;
    uint64_t length;
    char description[];
};

extern const struct mode edges_mode;

static struct unit *units;
static lock units_lock;
static uint64_t logged_bytes;

static void clear_counts(void)
{
    for (const struct unit *unit = units; unit; unit = unit->next)
        for (struct counters *counters = unit->threads; counters; counters = counters->next)
            memset(counters->values, 0, unit->count * sizeof *counters->values);
}

/* The child counts only what it does itself. */
static void after_fork_in_child(void)
{
    units_lock = 0;
    logged_bytes = 0;
    clear_counts();
}

static struct unit *unit_for(struct slice description, uint64_t count)
{
    for (struct unit *unit = units; unit; unit = unit->next)
        if (unit->length == description.length &&
            memcmp(unit->description, description.data, description.length) == 0)
            return unit;
    struct unit *unit = pages_take(sizeof *unit + description.length);
    if (!unit)
        return NULL;
    if (!units)
        pthread_atfork(NULL, NULL, after_fork_in_child);
    *unit = (struct unit){.next = units, .count = count, .length = description.length};
    memcpy(unit->description, description.data, description.length);
    units = unit;
    return unit;
}

/* Reuses the counters of an exited thread, so that memory does not grow with the run. */
static struct counters *counters_for(struct unit *unit, const struct thread *thread)
{
    struct counters *counters = unit->threads;
    while (counters && counters->tid != thread->tid &&
           !(counters->has_ended && task_is_gone(counters->tid)))
        counters = counters->next;
    if (!counters) {
        counters = pages_take(sizeof *counters + unit->count * sizeof *counters->values);
        if (!counters)
            return NULL;
        counters->next = unit->threads;
        unit->threads = counters;
    }
    counters->tid = thread->tid;
    counters->has_ended = thread->ended;
    return counters;
}

EXPORTED uint64_t *catscope_edges_counters_1(const char *description, uint64_t length,
                                             uint64_t count)
{
    struct thread *thread = runtime_enter();
    if (!thread)
        return NULL;
    struct counters *counters = NULL;
    if (runtime_mode == &edges_mode) {
        lock_take(&units_lock);
        struct unit *unit = unit_for((struct slice){description, length}, count);
        counters = unit ? counters_for(unit, thread) : NULL;
        lock_release(&units_lock);
        if (!counters)
            runtime_warn(true, "there is no memory for a thread's counters, so some are missing");
    }
    runtime_leave(thread);
    return counters ? counters->values : NULL;
}

static void end_thread(struct thread *thread)
{
    lock_take(&units_lock);
    for (const struct unit *unit = units; unit; unit = unit->next)
        for (struct counters *counters = unit->threads; counters; counters = counters->next)
            counters->has_ended |= counters->tid == thread->tid;
    lock_release(&units_lock);
}

static void log_piece(const char *data, size_t length)
{
    process_log(
        (struct log_record){.kind = (enum log_kind)LOG_EDGES_PIECE, .text = {data, length}});
}

static uint64_t sum_of(const struct unit *unit, uint64_t at)
{
    uint64_t sum = 0;
    for (const struct counters *counters = unit->threads; counters; counters = counters->next)
        sum += counters->values[at];
    return sum;
}

/* With the headers of its records and chunks. */
static uint64_t size_in_log(const struct unit *unit)
{
    char number[VARINT_MAX_SIZE];
    uint64_t size = unit->length;
    for (uint64_t at = 0; at < unit->count; at++)
        size += (uint64_t)(varint_put(number, sum_of(unit, at)) - number);
    return size + (size / LOG_LONGEST_TEXT + 3) * LOG_CHUNK_HEADER_SIZE;
}

static void log_unit(const struct unit *unit)
{
    for (size_t at = 0; at < unit->length; at += LOG_LONGEST_TEXT)
        log_piece(unit->description + at, MIN(unit->length - at, LOG_LONGEST_TEXT));
    char piece[LOG_LONGEST_TEXT];
    size_t length = 0;
    for (uint64_t at = 0; at < unit->count; at++) {
        length = (size_t)(varint_put(piece + length, sum_of(unit, at)) - piece);
        if (length + VARINT_MAX_SIZE > sizeof piece || at + 1 == unit->count) {
            log_piece(piece, length);
            length = 0;
        }
    }
    process_log((struct log_record){.kind = (enum log_kind)LOG_EDGES_UNIT_END});
}

/* After an exec that fails, counting starts afresh, and the importer adds the two parts. */
static void finish(struct thread *thread)
{
    (void)thread;
    lock_take(&units_lock);
    unsigned left_out = 0;
    for (const struct unit *unit = units; unit; unit = unit->next) {
        const uint64_t size = size_in_log(unit);
        /* The rest of the limit is for the RSS. */
        if (budget_limit && logged_bytes + size > budget_limit / 2 + budget_limit / 8) {
            left_out++;
        } else {
            logged_bytes += size;
            log_unit(unit);
        }
    }
    if (left_out)
        runtime_warn(true, "the counts of %u source files do not fit in --log-limit", left_out);
    clear_counts();
    lock_release(&units_lock);
}

const struct mode edges_mode = {
    .name = "edges",
    .end_thread = end_thread,
    .merges_threads = mode_always_merges_threads,
    .finish = finish,
    .own_stacks = true,
    .totals_only = true,
    .counts_alone = true,
};
