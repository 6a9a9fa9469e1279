#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/varint.h"
#include "store/folder.h"
#include "store/manifest.h"
#include "store/pages.h"
#include "store/state.h"

enum {
    NODE_CACHE_SIZE = 48 << 20,
    OPEN_ATTEMPTS = 8,
    LONGEST_COMMAND = 4 << 20,
    /* Longer than any that was written. It bounds how deep their readers recurse. */
    LONGEST_ARGS_READ = 52 * 1024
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

static bool open_tables(struct store *store)
{
    struct model *model = &store->model;
    model->string_pages = pages_open(store, TABLE_STRINGS);
    for (enum table_id table = TABLE_STRINGS + 1; table < TABLE_OVERVIEW; table++) {
        struct pages *pages = pages_open(store, table);
        *model_rows(model, table) = (struct any_rows){.count = pages_count(pages), .pages = pages};
    }
    struct pages *overview = pages_open(store, TABLE_OVERVIEW);
    model->overview = *(const struct overview *)pages_row(overview, 0);
    pages_close(overview);
    return !store->read_error.failed;
}

static struct store *open_files(const char *path, struct error *error)
{
    struct store *store = NEW(struct store);
    nodes_init(&store->nodes, &store->model, NODE_CACHE_SIZE);
    store->path = alloc_string(path);
    store->pack_path = path_join(path, STORE_PACK_FILE);
    char *database = path_join(path, STORE_DATABASE_FILE);

    struct manifest manifest = {0};
    if (manifest_check(path, &manifest, &store->read_error) &&
        open_pack(store, manifest.pack_size, &store->read_error)) {
        if (manifest.version == 1)
            migration_open(store, database);
        else
            store->database = database_open(database, store->path, &store->read_error);
    }
    free(database);
    if (!store->read_error.failed && open_tables(store)) {
        store->model.private_command = read_command(path);
        return store;
    }
    error_set(error, "%s", store->read_error.message);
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

void store_release(struct store *store)
{
    nodes_close(&store->nodes);
    model_free(&store->model);
    database_close(store->database);
    roots_free(&store->roots);
    for (size_t at = 0; at < COUNT_OF(store->args_chunks); at++)
        bytes_free(&store->args_chunks[at].content);
    bytes_free(&store->converted_args);
    free(store->path);
    free(store->pack_path);
}

void store_close(struct store *store)
{
    if (store)
        store_release(store);
    free(store);
}

const struct model *store_model(const struct store *store)
{
    return &store->model;
}

struct series store_series(struct store *store, enum series_kind kind, uint32_t owner, uint32_t row)
{
    return (struct series){.nodes = &store->nodes,
                           .kind = kind,
                           .root = roots_find(store, (struct series_key){kind, owner, row})};
}

bool store_next_series(struct store *store, struct series_root *root)
{
    return roots_next(store, root);
}

/* Empty if it is damaged, or the work was stopped. */
static struct slice read_args_chunk(struct store *store, size_t row)
{
    struct held_args *held = &store->args_chunks[row % COUNT_OF(store->args_chunks)];
    if (held->row != row + 1) {
        const struct args_chunk *chunk = model_args_chunk(&store->model, row);
        struct slice content;
        if (!watch_read(&store->nodes.watch, chunk->size) ||
            !pack_read(&store->nodes.pack, (struct frame_ref){chunk->offset, chunk->size},
                       &content))
            return slice_of("");
        bytes_assign(&held->content, content);
        held->row = row + 1;
    }
    return bytes_slice(&held->content);
}

/* Also gives the id of the list that follows, or 0. */
static struct slice read_args(struct store *store, args_id id, args_id *next)
{
    const struct model *model = &store->model;
    size_t after;
    BISECT(after, 0, model->args_chunks.count, model_args_chunk(model, after)->first <= id);
    *next = after < model->args_chunks.count ? model_args_chunk(model, after)->first : 0;
    if (!after)
        return slice_of("");
    const struct args_chunk *chunk = model_args_chunk(model, after - 1);
    const struct slice content = read_args_chunk(store, after - 1);
    struct slice rest = slice_after(content, MIN(id - chunk->first, content.length));
    struct slice list;
    if (chunk->is_text) {
        store->converted_args.length = 0;
        migration_convert_note(slice_take_until(&rest, '\0'), &store->converted_args);
        list = bytes_slice(&store->converted_args);
    } else {
        uint64_t length = rest.length;
        varint_take(&rest, &length);
        list = (struct slice){rest.data, MIN(length, rest.length)};
        rest = slice_after(rest, list.length);
    }
    if (rest.length)
        *next = chunk->first + content.length - rest.length;
    return (struct slice){list.data, MIN(list.length, LONGEST_ARGS_READ)};
}

struct slice store_args(struct store *store, args_id id)
{
    return id ? read_args(store, id, &(args_id){0}) : slice_of("");
}

args_id store_next_args(struct store *store, args_id id)
{
    args_id next;
    read_args(store, id, &next);
    return next > id ? next : 0;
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

bool store_report_progress(struct store *store)
{
    return watch_read(&store->nodes.watch, 0);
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
    const struct model *model = &store->model;
    for (enum table_id table = 0; table < TABLE_OVERVIEW; table++)
        for (size_t row = 0; row < model_row_count(model, table); row++)
            model_read_row(model, table, row, &(union any_row){0});
    for (struct series_root root = {0}; !store_error(store) && roots_next(store, &root);)
        series_verify(
            &(struct series){.nodes = &store->nodes, .kind = root.key.kind, .root = root.node});
    for (size_t row = 0; !store_error(store) && row < model->args_chunks.count; row++)
        read_args_chunk(store, row);
    return !store_error(store);
}
