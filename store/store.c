#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "store/database.h"
#include "store/folder.h"
#include "store/manifest.h"
#include "store/node.h"
#include "store/tables.h"

enum {
    NODE_CACHE_SIZE = 48 << 20,
    OPEN_ATTEMPTS = 8,
    LONGEST_COMMAND = 4 << 20
};

struct store {
    struct model model;
    struct nodes nodes;
    char *pack_path;
    struct error read_error;
};

bool store_exists(const char *path)
{
    char *pack = path_join(path, STORE_PACK_FILE);
    /* An unreadable folder counts, so that opening it reports the real cause. */
    const bool exists = manifest_exists(path) || access(pack, F_OK) == 0 ||
                        (errno == EACCES && path_is_folder(path));
    free(pack);
    return exists;
}

static bool open_pack(struct store *store, uint64_t size, struct error *error)
{
    const int descriptor = open(store->pack_path, O_RDONLY | O_CLOEXEC);
    pack_init(&store->nodes.pack, descriptor, size, store->pack_path, &store->read_error);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return error_set_errno(error, "cannot read %s", store->pack_path);
    store->nodes.pack.modified = status.st_mtim;
    if ((uint64_t)status.st_size != size)
        return error_set(error,
                         "%s has %" PRIu64 " bytes instead of %" PRIu64
                         "; copy the store again, or import the trace again",
                         store->pack_path, (uint64_t)status.st_size, size);
    return true;
}

static char *read_command(const char *folder)
{
    char *path = path_join(folder, STORE_COMMAND_FILE);
    struct bytes text = {0};
    struct stat status;
    const bool is_read = lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                         file_read_whole(path, LONGEST_COMMAND, &text);
    char *command = is_read ? bytes_release(&text) : NULL;
    bytes_free(&text);
    free(path);
    return command;
}

static struct store *open_files(const char *path, struct error *error)
{
    struct store *store = NEW(struct store);
    model_init(&store->model);
    nodes_init(&store->nodes, &store->model, NODE_CACHE_SIZE);
    store->pack_path = path_join(path, STORE_PACK_FILE);
    store->model.private_command = read_command(path);

    uint64_t pack_size;
    if (manifest_check(path, &pack_size, error) && open_pack(store, pack_size, error) &&
        database_read(path, &store->model, error))
        return store;
    store_close(store);
    return NULL;
}

/* The descriptor `held` keeps the folder's inode number from being reused. */
static bool was_replaced(int held, const char *path)
{
    struct stat before;
    struct stat now;
    return held >= 0 && (fstat(held, &before) != 0 || stat(path, &now) != 0 ||
                         before.st_ino != now.st_ino || before.st_dev != now.st_dev);
}

/* The files are opened one after another, and must not be those of two stores. */
struct store *store_open(const char *path, struct error *error)
{
    for (int attempt = 0; attempt < OPEN_ATTEMPTS; attempt++) {
        const int held = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
        struct error failure = {0};
        struct store *store = open_files(path, &failure);
        const bool replaced = was_replaced(held, path);
        if (held >= 0)
            close(held);
        if (!replaced && !store)
            error_set(error, "%s", failure.message);
        if (!replaced)
            return store;
        store_close(store);
    }
    error_set(error, "%s is being replaced again and again; try later", path);
    return NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    nodes_close(&store->nodes);
    model_free(&store->model);
    free(store->pack_path);
    free(store);
}

const struct model *store_model(const struct store *store)
{
    return &store->model;
}

struct series store_series(struct store *store, enum series_kind kind, uint32_t owner, uint32_t row)
{
    struct series series = {.nodes = &store->nodes, .kind = kind};
    if (store->model.series.count == 0)
        return series;
    const struct series_root wanted = {.key = {kind, owner, row}};
    const struct series_root *found =
        bsearch(&wanted, store->model.series.items, store->model.series.count, sizeof wanted,
                series_root_compare);
    if (found)
        series.root = found->node;
    return series;
}

bool store_note_chunk(struct store *store, const struct note_chunk *chunk, struct slice *text)
{
    return pack_read(&store->nodes.pack, (struct frame_ref){chunk->offset, chunk->size}, text);
}

void store_note(struct store *store, note_id note, struct bytes *out)
{
    size_t after;
    BISECT(after, 0, store->model.note_chunks.count,
           store->model.note_chunks.items[after].first <= note);
    const struct note_chunk *holder = after ? &store->model.note_chunks.items[after - 1] : NULL;
    struct slice text;
    if (!holder || !store_note_chunk(store, holder, &text) || note - holder->first >= text.length)
        return;
    text = slice_after(text, note - holder->first);
    bytes_append(out, slice_take_until(&text, '\0'));
}

const char *store_error(const struct store *store)
{
    return store->read_error.failed ? store->read_error.message : NULL;
}

void store_watch(struct store *store, progress_function progress)
{
    store->nodes.watch = (struct watch){.progress = progress};
}

void store_set_progress(struct store *store, const char *stage, uint64_t done, uint64_t total)
{
    struct watch *watch = &store->nodes.watch;
    watch->stage = done < total ? stage : NULL;
    watch->done = done;
    watch->total = total;
}

bool store_is_stopped(const struct store *store)
{
    return store->nodes.watch.stopped;
}

bool store_end_work(struct store *store)
{
    const bool stopped = store_is_stopped(store);
    store_watch(store, store->nodes.watch.progress);
    return stopped;
}

bool store_verify(struct store *store)
{
    vec_each (const struct series_root, root, &store->model.series) {
        const struct series series = {
            .nodes = &store->nodes, .kind = root->key.kind, .root = root->node};
        if (series.kind < SERIES_KIND_COUNT && !series_verify(&series))
            return false;
    }
    struct slice text;
    vec_each (const struct note_chunk, chunk, &store->model.note_chunks)
        if (!store_note_chunk(store, chunk, &text))
            return false;
    return true;
}
