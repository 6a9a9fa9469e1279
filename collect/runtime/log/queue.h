/* Chunks that wait in memory for the writer thread, so that no other waits for the file system. */
#ifndef COLLECT_RUNTIME_LOG_QUEUE_H
#define COLLECT_RUNTIME_LOG_QUEUE_H

#include "collect/formats/log.h"
#include "collect/runtime/system.h"

enum queue {
    QUEUE_MAIN, /* the head, and all definitions */
    QUEUE_PERIODIC,
    QUEUE_TAIL, /* and the next: one for each slot */
    QUEUE_COUNT = QUEUE_TAIL + 2
};

/* Guards the queues, and the part of each thread's buffer that is filled. Take it last. */
extern lock queue_lock;

/* The queue of the tail's present slot. */
extern _Atomic(enum queue) queue_of_tail;

/* Hold the lock. */
void queue_add(enum queue queue, uint32_t stream, struct slice records);

size_t queue_length(enum queue queue);

/* Empties a queue, and gives its chunks with their checksums. They stay valid until the next call.
 */
struct slice queue_take(enum queue queue);

/* Queues a record of the process's stream, with the present time. Returns its size in the log. */
size_t process_log(struct log_record record);

/* In the child of a fork. */
void queue_forget(void);

/* Records on their way to a queue, as chunks that can be read without the earlier ones. */
struct batch {
    uint32_t stream;
    enum queue queue;
    uint64_t clock;
    size_t length;
    char records[8192 + LOG_LONGEST_TEXT];
};

/* Returns the size. Then call batch_queue() if batch_is_full(). */
size_t batch_add(struct batch *batch, const struct log_record *record);

static inline bool batch_is_full(const struct batch *batch)
{
    return batch->length + LOG_LONGEST_RECORD > sizeof batch->records;
}

void batch_queue(struct batch *batch);

#endif
