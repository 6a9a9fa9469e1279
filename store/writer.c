#include "store/writer.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "store/database.h"
#include "store/folder.h"
#include "store/manifest.h"
#include "store/tables.h"
#include "store/writer_state.h"

enum {
    NODE_CACHE_SIZE = 6 << 20,
    NOTE_CHUNK_SIZE = 64 * 1024,
    LONGEST_NOTE = 16 * 1024
};

static const struct store_writer *open_writer;

static bool open_pack(struct store_writer *writer)
{
    char *path = path_join(writer->draft, STORE_PACK_FILE);
    const int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        error_set_errno(writer->error, "cannot create %s", path);
    free(path);
    pack_init(&writer->nodes.pack, descriptor, 0, writer->path, writer->error);
    return descriptor >= 0;
}

struct store_writer *store_writer_create(const char *path, bool replace, struct error *error)
{
    struct store_writer *writer = NEW(struct store_writer);
    writer->error = error;
    writer->path = path_trimmed(path);
    writer->replace = replace;
    writer->first_note = 1;
    model_init(&writer->model);
    nodes_init(&writer->nodes, &writer->model, NODE_CACHE_SIZE);
    writer->nodes.are_trusted = true;

    if (folder_may_publish(writer->path, replace, error))
        writer->draft = folder_create_draft(writer->path, error);
    if (!writer->draft || !open_pack(writer)) {
        store_writer_close(writer);
        return NULL;
    }
    open_writer = writer;
    return writer;
}

struct model *store_writer_model(struct store_writer *writer)
{
    return &writer->model;
}

static void flush_notes(struct store_writer *writer)
{
    if (writer->notes.length == 0)
        return;
    const struct frame_ref frame = pack_append(&writer->nodes.pack, bytes_slice(&writer->notes));
    vec_push(&writer->model.note_chunks,
             (struct note_chunk){writer->first_note, frame.offset, frame.size});
    writer->first_note += writer->notes.length;
    writer->notes.length = 0;
}

note_id store_writer_note(struct store_writer *writer, struct slice text)
{
    if (text.length == 0)
        return 0;
    const note_id note = writer->first_note + writer->notes.length;
    bytes_append(&writer->notes, (struct slice){text.data, MIN(text.length, (size_t)LONGEST_NOTE)});
    if (text.length > LONGEST_NOTE)
        bytes_append_string(&writer->notes, "...");
    bytes_append_byte(&writer->notes, '\0');
    if (writer->notes.length >= NOTE_CHUNK_SIZE)
        flush_notes(writer);
    return note;
}

note_id store_writer_note_chunk(struct store_writer *writer, struct slice notes)
{
    const note_id first = writer->first_note + writer->notes.length;
    bytes_append(&writer->notes, notes);
    flush_notes(writer);
    return first;
}

/* Arguments may hold secrets, so they have a file of their own, which the umask does not open. */
static bool write_command(const struct store_writer *writer)
{
    const char *command = writer->model.private_command;
    if (!command)
        return true;
    char *path = path_join(writer->draft, STORE_COMMAND_FILE);
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    const bool written = (descriptor >= 0 && file_write_all(descriptor, slice_of(command)) &&
                          fsync(descriptor) == 0) ||
                         error_set_errno(writer->error, "cannot write %s", writer->path);
    if (descriptor >= 0)
        close(descriptor);
    free(path);
    return written;
}

bool store_writer_commit(struct store_writer *writer)
{
    struct pack *pack = &writer->nodes.pack;
    flush_notes(writer);
    if (!pack_flush(pack))
        return false;
    if (fsync(pack->descriptor) != 0)
        return error_set_errno(writer->error, "cannot write %s", writer->path);

    vec_sort(&writer->model.series, series_root_compare);
    if (!write_command(writer) || !database_write(writer->draft, &writer->model, writer->error) ||
        !manifest_write(writer->draft, pack->flushed, writer->error) ||
        !folder_publish(writer->draft, writer->path, writer->replace, writer->error))
        return false;
    free(writer->draft);
    writer->draft = NULL;
    return true;
}

void store_writer_close(struct store_writer *writer)
{
    if (!writer)
        return;
    if (open_writer == writer)
        open_writer = NULL;
    nodes_close(&writer->nodes);
    if (writer->draft)
        folder_remove(writer->draft);
    model_free(&writer->model);
    bytes_free(&writer->notes);
    vec_free(&writer->gathered);
    vec_free(&writer->given);
    free(writer->draft);
    free(writer->path);
    free(writer);
}

void store_writer_abandon(void)
{
    if (open_writer && open_writer->draft)
        folder_remove(open_writer->draft);
}
