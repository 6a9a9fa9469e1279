#include "collect/runtime/log/queue.h"

#include <errno.h>

#include "collect/runtime/log/file.h"
#include "collect/runtime/log/status.h"
#include "collect/runtime/runtime.h"

enum {
    LARGEST_IDLE_CAPACITY = 2 << 20
};

/* Until a chunk is sealed, its header holds only this. */
struct open_header {
    uint32_t stream;
    uint32_t length;
};

struct chunks {
    char *data;
    size_t length;
    size_t capacity;
    size_t last; /* the offset of the last chunk */
};

lock queue_lock;
_Atomic(enum queue) queue_of_tail = QUEUE_TAIL;

static struct chunks queues[QUEUE_COUNT];
static struct chunks taken[QUEUE_COUNT];
static uint64_t process_clock;

static struct open_header header_at(const struct chunks *chunks, size_t offset)
{
    struct open_header header;
    memcpy(&header, chunks->data + offset, sizeof header);
    return header;
}

void queue_add(enum queue queue, uint32_t stream, struct slice records)
{
    struct chunks *chunks = &queues[queue];
    if (!records.length || !file_is_writing())
        return;
    if (!pages_extend(&chunks->data, &chunks->capacity,
                      chunks->length + LOG_CHUNK_HEADER_SIZE + records.length)) {
        file_stop(ENOMEM);
        return;
    }
    struct open_header header = {0};
    if (chunks->length)
        header = header_at(chunks, chunks->last);
    if (!header.length || header.stream != stream || (stream & LOG_CHUNK_OWN_CLOCK) ||
        header.length + records.length > LOG_LONGEST_CHUNK) {
        header = (struct open_header){stream, 0};
        chunks->last = chunks->length;
        chunks->length += LOG_CHUNK_HEADER_SIZE;
    }
    header.length += (uint32_t)records.length;
    memcpy(chunks->data + chunks->last, &header, sizeof header);
    memcpy(chunks->data + chunks->length, records.data, records.length);
    chunks->length += records.length;
}

size_t queue_length(enum queue queue)
{
    lock_take(&queue_lock);
    const size_t length = queues[queue].length;
    lock_release(&queue_lock);
    return length;
}

struct slice queue_take(enum queue queue)
{
    struct chunks *chunks = &taken[queue];
    if (chunks->capacity > LARGEST_IDLE_CAPACITY) {
        pages_release(chunks->data, chunks->capacity);
        *chunks = (struct chunks){0};
    }
    const struct chunks empty = {chunks->data, .capacity = chunks->capacity};
    lock_take(&queue_lock);
    *chunks = queues[queue];
    queues[queue] = empty;
    lock_release(&queue_lock);

    for (size_t at = 0; at < chunks->length;) {
        const struct open_header header = header_at(chunks, at);
        log_seal_chunk(chunks->data + at, header.stream, header.length);
        at += LOG_CHUNK_HEADER_SIZE + header.length;
    }
    return (struct slice){chunks->data, chunks->length};
}

size_t process_log(struct log_record record)
{
    static char encoded[LOG_LONGEST_RECORD];
    status_keep(&record);
    lock_take(&queue_lock);
    record.time = runtime_now();
    const size_t length = (size_t)(log_put_record(encoded, &record, &process_clock) - encoded);
    queue_add(QUEUE_MAIN, LOG_PROCESS_STREAM, (struct slice){encoded, length});
    lock_release(&queue_lock);
    return LOG_CHUNK_HEADER_SIZE + length;
}

/* Another thread may have been moving the pages, so they are abandoned and not released. */
void queue_forget(void)
{
    memset(queues, 0, sizeof queues);
    memset(taken, 0, sizeof taken);
    process_clock = 0;
    queue_of_tail = QUEUE_TAIL;
    queue_lock = 0;
}

size_t batch_add(struct batch *batch, const struct log_record *record)
{
    const size_t before = batch->length;
    batch->length =
        (size_t)(log_put_record(batch->records + before, record, &batch->clock) - batch->records);
    return batch->length - before + (before ? 0 : LOG_CHUNK_HEADER_SIZE);
}

void batch_queue(struct batch *batch)
{
    const uint32_t flags =
        LOG_CHUNK_OWN_CLOCK | (batch->queue == QUEUE_PERIODIC ? LOG_CHUNK_PERIODIC : 0);
    lock_take(&queue_lock);
    queue_add(batch->queue, batch->stream | flags, (struct slice){batch->records, batch->length});
    lock_release(&queue_lock);
    batch->length = 0;
    batch->clock = 0;
}
