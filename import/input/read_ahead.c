#include "import/input/read_ahead.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/worker.h"

enum {
    CHUNK_SIZE = 256 * 1024,
    /* Small files are not worth a thread. */
    CHUNKS_BEFORE_WORKER = 4
};

struct read_ahead {
    struct error *error;
    uint64_t chunks_given;
    struct worker *worker;
    /* While there is a worker, only it may touch the fields below. */
    struct decompressor *decompressor;
    struct error failure; /* reported only after the data before it has been read */
    struct bytes next;
};

struct read_ahead *read_ahead_create(int descriptor, const char *name, struct error *error)
{
    struct read_ahead *reader = NEW(struct read_ahead);
    reader->error = error;
    reader->decompressor = decompressor_create(descriptor, name, &reader->failure);
    return reader;
}

static void append_chunk(struct read_ahead *reader, struct bytes *out)
{
    const size_t size = decompressor_buffer_size(reader->decompressor, CHUNK_SIZE);
    if (!reader->failure.failed)
        out->length += decompressor_read(reader->decompressor, bytes_reserve(out, size), size);
}

static void fetch_next(void *subject)
{
    struct read_ahead *reader = subject;
    reader->next.length = 0;
    append_chunk(reader, &reader->next);
}

struct decompressor_status read_ahead_next(struct read_ahead *reader, struct bytes *out)
{
    worker_wait(reader->worker);
    if (reader->worker)
        bytes_append(out, bytes_slice(&reader->next));
    else
        append_chunk(reader, out);
    if (reader->failure.failed)
        error_set(reader->error, "%s", reader->failure.message);
    const struct decompressor_status status = decompressor_status(reader->decompressor);

    /* Not for a pipe: no signal would interrupt the worker's blocking read. */
    if (++reader->chunks_given == CHUNKS_BEFORE_WORKER && status.file_size)
        reader->worker = worker_hire();
    if (reader->worker)
        worker_give(reader->worker, fetch_next, reader);
    return status;
}

void read_ahead_close(struct read_ahead *reader)
{
    if (!reader)
        return;
    worker_dismiss(reader->worker);
    decompressor_close(reader->decompressor);
    bytes_free(&reader->next);
    free(reader);
}
