/* Passes records to and from the sort in batches, so that a worker can do the sorting. */
#include "import/spool/spool.h"

#include "base/alloc.h"
#include "base/vec.h"
#include "base/worker.h"
#include "import/spool/external_sort.h"

enum {
    /* In words. The first fits the nearest cache, and the second is worth waking a thread for. */
    SMALL_BATCH = 1024,
    LARGE_BATCH = 64 * 1024,
    RECORDS_BEFORE_WORKER = 8192
};

struct batch {
    struct external_sort *sort;
    record_word *records;
    size_t count;
    size_t capacity; /* in records */
};

struct spool {
    size_t width;
    uint64_t count;
    struct error *error;
    bool reading;
    struct batch own;
    size_t taken; /* of `own` */
    struct worker *worker;
    struct batch given;
};

struct spool *spool_create(size_t record_size, size_t budget, struct error *error)
{
    struct spool *spool = NEW(struct spool);
    spool->width = record_size / sizeof(uint64_t);
    spool->error = error;
    spool->own.sort = spool->given.sort = external_sort_create(spool->width, budget, error);
    return spool;
}

static void add_batch(void *subject)
{
    struct batch *batch = subject;
    external_sort_add(batch->sort, batch->records, batch->count);
    batch->count = 0;
}

static void fill_batch(void *subject)
{
    struct batch *batch = subject;
    batch->count = external_sort_take(batch->sort, batch->records, batch->capacity);
}

static void make_room(const struct spool *spool, struct batch *batch)
{
    const size_t capacity = (spool->worker ? LARGE_BATCH : SMALL_BATCH) / spool->width;
    if (batch->capacity != capacity)
        batch->records = alloc_resize(batch->records, capacity, spool->width * sizeof(uint64_t));
    batch->capacity = capacity;
}

/* Takes the worker's batch, and gives it the other one with a task. */
static void exchange(struct spool *spool, worker_task task)
{
    worker_wait(spool->worker);
    const struct batch done = spool->given;
    spool->given = spool->own;
    spool->own = done;
    if (!spool->worker && spool->count >= RECORDS_BEFORE_WORKER)
        spool->worker = worker_hire();
    make_room(spool, spool->reading ? &spool->given : &spool->own);
    worker_give(spool->worker, task, &spool->given);
}

void *spool_add_in_place(struct spool *spool)
{
    if (spool->own.count == spool->own.capacity)
        exchange(spool, add_batch);
    spool->count++;
    return spool->own.records + spool->own.count++ * spool->width;
}

void spool_add(struct spool *spool, const struct spool_key *record)
{
    memcpy(spool_add_in_place(spool), record, spool->width * sizeof(uint64_t));
}

static void fetch(struct spool *spool)
{
    if (!spool->reading) {
        exchange(spool, add_batch);
        spool->reading = true;
        exchange(spool, fill_batch);
    }
    exchange(spool, fill_batch);
    spool->taken = 0;
}

void *spool_take(struct spool *spool)
{
    if (!spool->reading || spool->taken == spool->own.count)
        fetch(spool);
    if (spool->error->failed || spool->own.count == 0)
        return NULL;
    return spool->own.records + spool->taken++ * spool->width;
}

bool spool_next(struct spool *spool, struct spool_key *record)
{
    const void *next = spool_take(spool);
    if (next)
        memcpy(record, next, spool->width * sizeof(uint64_t));
    return next != NULL;
}

uint64_t spool_count(const struct spool *spool)
{
    return spool->count;
}

void spool_close(struct spool *spool)
{
    if (!spool)
        return;
    worker_dismiss(spool->worker);
    external_sort_close(spool->own.sort);
    free(spool->own.records);
    free(spool->given.records);
    free(spool);
}
