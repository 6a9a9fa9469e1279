/*
 * Each thread has counters of its own, so that none is lost to a race and none needs a lock. They
 * are added up as the process ends. Descriptions are copied, since a library may be unloaded first.
 */
#include "collect/log/edges.h"

#include <pthread.h>

#include "collect/runtime/file.h"
#include "collect/runtime/mode.h"

struct counters {
    struct counters *next;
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

/* The child of a fork counts only what it does itself. */
static void forget_counts(void)
{
    units_lock = 0;
    for (const struct unit *unit = units; unit; unit = unit->next)
        for (struct counters *counters = unit->threads; counters; counters = counters->next)
            for (uint64_t at = 0; at < unit->count; at++)
                counters->values[at] = 0;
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
        pthread_atfork(NULL, NULL, forget_counts);
    *unit = (struct unit){.next = units, .count = count, .length = description.length};
    memcpy(unit->description, description.data, description.length);
    units = unit;
    return unit;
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
        counters = unit ? pages_take(sizeof *counters + count * sizeof *counters->values) : NULL;
        if (counters) {
            counters->next = unit->threads;
            unit->threads = counters;
        }
        lock_release(&units_lock);
        if (!counters)
            runtime_warn(true, "there is no memory for a thread's counters, so some are missing");
    }
    runtime_leave(thread);
    return counters ? counters->values : NULL;
}

static void log_piece(const char *data, size_t length)
{
    file_log((struct log_record){.kind = (enum log_kind)LOG_EDGES_PIECE, .text = {data, length}});
}

static void log_unit(const struct unit *unit)
{
    for (size_t at = 0; at < unit->length; at += LOG_LONGEST_TEXT)
        log_piece(unit->description + at,
                  unit->length - at < LOG_LONGEST_TEXT ? unit->length - at : LOG_LONGEST_TEXT);
    char piece[LOG_LONGEST_TEXT];
    size_t length = 0;
    for (uint64_t at = 0; at < unit->count; at++) {
        uint64_t sum = 0;
        for (const struct counters *counters = unit->threads; counters; counters = counters->next)
            sum += counters->values[at];
        length = (size_t)(varint_put(piece + length, sum) - piece);
        if (length + VARINT_MAX_SIZE > sizeof piece || at + 1 == unit->count) {
            log_piece(piece, length);
            length = 0;
        }
    }
    file_log((struct log_record){.kind = (enum log_kind)LOG_EDGES_UNIT_END});
}

/* After an exec that fails, counting starts afresh, and the importer adds the two parts. */
static void finish(struct thread *thread)
{
    (void)thread;
    lock_take(&units_lock);
    for (const struct unit *unit = units; unit; unit = unit->next)
        log_unit(unit);
    forget_counts();
}

static bool skip_block(struct thread *thread, const struct block_event *event)
{
    (void)thread;
    (void)event;
    return false;
}

static bool skip_call(struct thread *thread, const char *name, enum log_call_kind kind)
{
    (void)thread;
    (void)name;
    (void)kind;
    return false;
}

const struct mode edges_mode = {
    .name = "edges",
    .finish = finish,
    .on_block = skip_block,
    .on_call = skip_call,
    .own_stacks = true,
};
