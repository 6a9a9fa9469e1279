#include "import/input/read_ahead.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/worker.h"

enum {
    CHUNK_SIZE = 256 * 1024,
    /* Most files end sooner, and a format may have better use for the only worker. */
    CHUNKS_BEFORE_HIRING = 4
};

struct read_ahead {
    struct error *error;
    uint64_t chunks_given;
    struct worker *worker;
    /* While there is a worker, the rest is its own. */
    struct unpacker *unpacker;
    struct error failure; /* told only once all that came before it has been taken */
    struct bytes next;
};

struct read_ahead *read_ahead_create(int descriptor, const char *name, struct error *error)
{
    struct read_ahead *reader = NEW(struct read_ahead);
    reader->error = error;
    reader->unpacker = unpacker_create(descriptor, name, &reader->failure);
    return reader;
}

static void append_chunk(struct read_ahead *reader, struct bytes *out)
{
    const size_t size = unpacker_buffer_size(reader->unpacker, CHUNK_SIZE);
    if (!reader->failure.failed)
        out->length += unpacker_read(reader->unpacker, bytes_reserve(out, size), size);
}

static void fetch_next(void *subject)
{
    struct read_ahead *reader = subject;
    reader->next.length = 0;
    append_chunk(reader, &reader->next);
}

struct unpacker_status read_ahead_next(struct read_ahead *reader, struct bytes *out)
{
    worker_wait(reader->worker);
    if (reader->worker)
        bytes_append(out, bytes_slice(&reader->next));
    else
        append_chunk(reader, out);
    if (reader->failure.failed)
        error_set(reader->error, "%s", reader->failure.message);
    const struct unpacker_status status = unpacker_status(reader->unpacker);

    /* Not for a pipe: no signal would end a worker's wait for it. */
    if (++reader->chunks_given == CHUNKS_BEFORE_HIRING && status.file_size)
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
    unpacker_close(reader->unpacker);
    bytes_free(&reader->next);
    free(reader);
}
