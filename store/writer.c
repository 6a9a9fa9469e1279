#include "store/writer.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/varint.h"
#include "store/args.h"
#include "store/folder.h"
#include "store/manifest.h"
#include "store/pages.h"
#include "store/state.h"

enum {
    NODE_CACHE_SIZE = 6 << 20,
    ARGS_CHUNK_SIZE = 64 * 1024,
    LONGEST_ARGS = 16 * 1024,
    COPY_SIZE = 1 << 20,
    BUFFERS_IN_BATCH = 16 * 1024
};

static struct store_writer *open_writers;

static bool open_files(struct store_writer *writer)
{
    struct store *store = &writer->store;
    char *pack = path_join(writer->draft, STORE_PACK_FILE);
    char *database = path_join(writer->draft, STORE_DATABASE_FILE);
    const int descriptor = open(pack, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        error_set_errno(writer->error, "cannot create %s", pack);
    else
        store->database = database_create(database, store->path, writer->error);
    pack_init(&store->nodes.pack, descriptor, 0, store->path, writer->error);
    free(pack);
    free(database);
    return store->database != NULL;
}

void store_begin_tables(struct store *store)
{
    model_init(&store->model);
    store->model.buffers.pages = pages_open(store, TABLE_BUFFERS);
}

struct store_writer *store_writer_create(const char *path, bool replace, struct error *error)
{
    struct store_writer *writer = NEW(struct store_writer);
    struct store *store = &writer->store;
    writer->error = error;
    writer->replace = replace;
    writer->first_args = 1;
    store->path = path_trimmed(path);
    nodes_init(&store->nodes, &store->model, NODE_CACHE_SIZE);
    store->nodes.are_trusted = true;

    if (folder_may_publish(store->path, replace, error))
        writer->draft = folder_create_draft(store->path, error);
    if (!writer->draft || !open_files(writer)) {
        store_writer_close(writer);
        return NULL;
    }
    store_begin_tables(store);
    writer->next_open = open_writers;
    open_writers = writer;
    return writer;
}

struct model *store_writer_model(struct store_writer *writer)
{
    return &writer->store.model;
}

buffer_id store_add_buffer(struct store *store, struct buffer_grouping *grouping,
                           struct buffer buffer)
{
    const buffer_id id = (buffer_id)store->model.buffers.count++;
    buffer_groups_add(grouping, &store->model, id, &buffer);
    pages_append(store->model.buffers.pages, &buffer);
    return id;
}

buffer_id store_writer_add_buffer(struct store_writer *writer, struct buffer buffer)
{
    const buffer_id id = store_add_buffer(&writer->store, &writer->grouping, buffer);
    if (id % BUFFERS_IN_BATCH == 0) {
        worker_wait(writer->worker);
        pages_flush(writer->store.model.buffers.pages, false);
    }
    return id;
}

void store_writer_put_table(struct store_writer *writer, enum table_id table, const void *rows,
                            size_t count)
{
    pages_write_table(&writer->store, table, rows, count);
}

string_id store_writer_string(struct store_writer *writer, struct slice text)
{
    return text.length ? intern_add(&writer->store.model.strings, text) : 0;
}

/* Arguments. A chunk is lists, each after its length. The id of a list is its place in all chunks.
 */

static void flush_args(struct store_writer *writer)
{
    if (writer->args.length == 0)
        return;
    const struct frame_ref frame =
        pack_append(&writer->store.nodes.pack, bytes_slice(&writer->args));
    vec_push(&writer->store.model.args_chunks,
             (struct args_chunk){writer->first_args, frame.offset, frame.size, false});
    writer->first_args += writer->args.length;
    writer->store.model.overview.args_size = writer->first_args - 1;
    writer->args.length = 0;
}

struct store *store_writer_store(struct store_writer *writer)
{
    series_flush(writer);
    flush_args(writer);
    return &writer->store;
}

args_id store_writer_args(struct store_writer *writer, struct slice args)
{
    if (args.length == 0)
        return 0;
    const args_id id = writer->first_args + writer->args.length;
    struct bytes shortened = {0};
    if (args.length > LONGEST_ARGS) {
        args_append_within(&shortened, args, LONGEST_ARGS);
        args = bytes_slice(&shortened);
    }
    varint_append(&writer->args, args.length);
    bytes_append(&writer->args, args);
    bytes_free(&shortened);
    if (writer->args.length >= ARGS_CHUNK_SIZE)
        flush_args(writer);
    return id;
}

struct slice store_writer_kept_args(struct store_writer *writer, args_id id)
{
    if (id < writer->first_args)
        return store_args(&writer->store, id);
    struct slice rest = slice_after(bytes_slice(&writer->args), id - writer->first_args);
    uint64_t length = 0;
    varint_take(&rest, &length);
    return (struct slice){rest.data, length};
}

void store_writer_copy_args(struct store_writer *writer, struct store *source, args_id shift)
{
    struct slice frame;
    model_each (const struct args_chunk, chunk, &source->model.args_chunks)
        if (pack_read_plain(&source->nodes.pack, (struct frame_ref){chunk->offset, chunk->size},
                            &frame))
            vec_push(&writer->store.model.args_chunks,
                     (struct args_chunk){chunk->first + shift,
                                         pack_append_plain(&writer->store.nodes.pack, frame).offset,
                                         chunk->size, chunk->is_text});
}

void store_writer_copy_pack(struct store_writer *writer, struct store *source)
{
    struct pack *pack = &writer->store.nodes.pack;
    const uint64_t start = pack_size(pack);
    const uint64_t size = pack_size(&source->nodes.pack);
    struct slice piece;
    for (uint64_t at = 0; at < size && !writer->error->failed; at += COPY_SIZE)
        if (pack_read_plain(&source->nodes.pack, (struct frame_ref){at, MIN(size - at, COPY_SIZE)},
                            &piece))
            pack_append_plain(pack, piece);
    pack_flush(pack); /* A frame that lay across two pieces could not be read half pending. */
    model_each (const struct args_chunk, chunk, &source->model.args_chunks)
        vec_push(
            &writer->store.model.args_chunks,
            (struct args_chunk){chunk->first, start + chunk->offset, chunk->size, chunk->is_text});
    source->nodes.are_trusted = true; /* Its series belong to rows of the writer's tables. */
    for (struct series_root root = {0}; roots_next(source, &root);) {
        root.node.offset += start;
        roots_add(&writer->store, root);
    }
}

/* Publishing */

/* Arguments may hold secrets, so they have a file of their own, which the umask does not open. */
static bool write_command(const struct store_writer *writer)
{
    const char *command = writer->store.model.private_command;
    if (!command)
        return true;
    char *path = path_join(writer->draft, STORE_COMMAND_FILE);
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    const bool written = (descriptor >= 0 && file_write_all(descriptor, slice_of(command)) &&
                          fsync(descriptor) == 0) ||
                         error_set_errno(writer->error, "cannot write %s", writer->store.path);
    if (descriptor >= 0)
        close(descriptor);
    free(path);
    return written;
}

void store_write_tables(struct store *store)
{
    roots_flush(store);
    pages_flush(store->model.buffers.pages, true);
    for (enum table_id table = 0; table < TABLE_COUNT; table++)
        if (table != TABLE_BUFFERS)
            pages_write_table(store, table,
                              table == TABLE_STRINGS ? NULL : model_row(&store->model, table, 0),
                              model_row_count(&store->model, table));
}

bool store_writer_commit(struct store_writer *writer)
{
    struct store *store = &writer->store;
    struct pack *pack = &store->nodes.pack;
    flush_args(writer);
    series_flush(writer);
    store_write_tables(store);
    if (!pack_flush(pack))
        return false;
    if (fsync(pack->descriptor) != 0)
        return error_set_errno(writer->error, "cannot write %s", store->path);
    if (!write_command(writer) || !database_commit(store->database) ||
        !manifest_write(writer->draft, pack->flushed, pack->checksum, writer->error) ||
        !folder_publish(writer->draft, store->path, writer->replace, writer->error))
        return false;
    free(writer->draft);
    writer->draft = NULL;
    return true;
}

void store_writer_close(struct store_writer *writer)
{
    if (!writer)
        return;
    struct store_writer **link = &open_writers;
    while (*link && *link != writer)
        link = &(*link)->next_open;
    *link = writer->next_open;
    store_release(&writer->store);
    if (writer->draft)
        folder_remove(writer->draft);
    for (enum series_kind kind = 0; kind < SERIES_KIND_COUNT; kind++) {
        vec_free(&writer->shared[kind].words);
        vec_free(&writer->shared[kind].roots);
    }
    buffer_grouping_free(&writer->grouping);
    bytes_free(&writer->args);
    vec_free(&writer->gathered);
    vec_free(&writer->given);
    vec_free(&writer->activities);
    free(writer->draft);
    free(writer);
}

void store_writer_abandon(void)
{
    for (const struct store_writer *writer = open_writers; writer; writer = writer->next_open)
        if (writer->draft)
            folder_remove(writer->draft);
}
