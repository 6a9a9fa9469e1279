#include "import/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/number.h"
#include "import/frames/missed_files.h"
#include "store/folder.h"
#include "store/manifest.h"
#include "store/store.h"

#define STORE_SUFFIX ".catsdb"
#define DEFAULT_LIMIT "2G"

enum {
    /* Reading this much takes no time that a user would notice. */
    LARGEST_CHECKED_STORE = 8 << 20
};

char *cache_folder(void)
{
    const char *chosen = getenv("CATSCOPE_CACHE");
    return chosen && *chosen ? alloc_string(chosen) : path_xdg("XDG_CACHE_HOME", ".cache");
}

static void append_state(struct bytes *state, const struct stat *status)
{
    /* The change time also catches a file that was replaced with its old size and date. */
    bytes_printf(state, "%lld %lld.%ld %lld.%ld\n", (long long)status->st_size,
                 (long long)status->st_mtim.tv_sec, status->st_mtim.tv_nsec,
                 (long long)status->st_ctim.tv_sec, status->st_ctim.tv_nsec);
}

/* Archives keep their events in folders below, so those count too, down to `depth`. */
static void append_folder_state(struct bytes *state, const char *path, int depth)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    struct stat status;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        if (entry->d_name[0] == '.' || fstatat(dirfd(folder), entry->d_name, &status, 0) != 0)
            continue;
        append_state(state, &status);
        if (S_ISDIR(status.st_mode) && depth > 0) {
            char *inner = path_join(path, entry->d_name);
            append_folder_state(state, inner, depth - 1);
            free(inner);
        }
    }
    closedir(folder);
}

/* Adds a file's path to `identity`, and its size and dates to `state`. `path` may be NULL. */
static bool add_file(const char *path, struct bytes *identity, struct bytes *state)
{
    char *absolute = path && strcmp(path, "-") != 0 ? realpath(path, NULL) : NULL;
    struct stat status;
    const bool lasting = absolute && stat(absolute, &status) == 0 &&
                         (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
    bytes_printf(identity, "%s\n", lasting ? absolute : "");
    if (lasting && S_ISDIR(status.st_mode))
        append_folder_state(state, absolute, 1);
    else if (lasting)
        append_state(state, &status);
    /* The anchor NAME.otf2 stands for the folder NAME. */
    if (lasting && slice_ends_with(slice_of(absolute), ".otf2")) {
        *strrchr(absolute, '.') = '\0';
        append_folder_state(state, absolute, 0);
    }
    free(absolute);
    return lasting || !path;
}

static char *slot_path(const char *folder, const char *first_input, const struct bytes *identity)
{
    char *input = path_trimmed(first_input);
    const char *name = path_base(input);
    struct bytes path = {0};
    bytes_printf(&path, "%.100s-%08lx" STORE_SUFFIX, name + strspn(name, "."),
                 crc32(0, (const Bytef *)identity->data, (uInt)identity->length));
    char *joined = path_join(folder, bytes_string(&path));
    bytes_free(&path);
    free(input);
    return joined;
}

bool cache_find_slot(const struct import_request *request, struct cache_slot *slot)
{
    struct bytes identity = {0};
    struct bytes state = {0};
    bool lasting = true;
    for (size_t at = 0; at < request->path_count; at++)
        lasting = add_file(request->paths[at], &identity, &state) && lasting;
    lasting = add_file(request->executable, &identity, &state) && lasting;
    lasting = add_file(request->io_map, &identity, &state) && lasting;
    /* Users may share the folder, but cannot read each other's stores. */
    bytes_printf(&identity, "%s %d %ld\n", request->format ? request->format : "",
                 request->align_start, (long)geteuid());

    if (request->run)
        bytes_printf(&identity, "run %" PRIu64 "\n", request->run);

    /* Another build of catscope may import better. */
    struct stat program;
    if (stat("/proc/self/exe", &program) == 0)
        append_state(&state, &program);

    char *folder = lasting ? cache_folder() : NULL;
    *slot = (struct cache_slot){0};
    if (folder) {
        slot->path = slot_path(folder, request->paths[0], &identity);
        /* A job has thousands of files, so their state goes in as two checksums. */
        const Bytef *checksummed = (const Bytef *)bytes_string(&state);
        bytes_printf(&identity, "%08lx%08lx", crc32(0, checksummed, (uInt)state.length),
                     adler32(1, checksummed, (uInt)state.length));
        slot->stamp = bytes_release(&identity);
    }
    free(folder);
    bytes_free(&identity);
    bytes_free(&state);
    return slot->path != NULL;
}

void cache_slot_free(struct cache_slot *slot)
{
    free(slot->path);
    free(slot->stamp);
    *slot = (struct cache_slot){0};
}

struct store *cache_open(const struct cache_slot *slot)
{
    if (!folder_is_own(slot->path) || (folder_size(slot->path) <= LARGEST_CHECKED_STORE &&
                                       !manifest_check_pack(slot->path, &(struct error){0})))
        return NULL;
    struct store *store = store_open(slot->path, &(struct error){0});
    if (!store)
        return NULL;
    const struct model *model = store_model(store);
    if (strcmp(model_string(model, model->overview.stamp), slot->stamp) != 0 ||
        !missed_files_are_unchanged(slice_of(model_string(model, model->overview.missed_files)))) {
        store_close(store);
        return NULL;
    }
    /* The folder's mtime records the last use, since clusters mount with noatime. */
    utimensat(AT_FDCWD, slot->path, NULL, 0);
    return store;
}

/* Only names that the cache generates count, since the folder may hold other stores. */
static int has_cache_name(const struct dirent *entry)
{
    const size_t tail_length = strlen("-01234567" STORE_SUFFIX);
    const struct slice name = slice_of(entry->d_name);
    if (name.length < tail_length)
        return false;
    const char *tail = name.data + name.length - tail_length;
    return tail[0] == '-' && strspn(tail + 1, "0123456789abcdef") == 8 &&
           slice_ends_with(name, STORE_SUFFIX);
}

cached_stores cache_list(void)
{
    cached_stores stores = {0};
    char *folder = cache_folder();
    struct dirent **entries = NULL;
    const int count = folder ? scandir(folder, &entries, has_cache_name, alphasort) : 0;
    for (int at = 0; at < count; at++) {
        char *path = path_join(folder, entries[at]->d_name);
        struct stat status;
        if (folder_is_own(path) && store_exists(path) && stat(path, &status) == 0)
            vec_push(&stores, (struct cached_store){path, folder_size(path), status.st_mtim});
        else
            free(path);
        free(entries[at]);
    }
    free(entries);
    free(folder);
    return stores;
}

void cache_list_free(cached_stores *stores)
{
    vec_each (struct cached_store, store, stores)
        free(store->path);
    vec_free(stores);
}

bool cache_limit(uint64_t *limit, struct error *error)
{
    const char *chosen = getenv("CATSCOPE_CACHE_LIMIT");
    const char *text = chosen && *chosen ? chosen : DEFAULT_LIMIT;
    return number_parse_size(slice_of(text), limit) ||
           error_set(error, "CATSCOPE_CACHE_LIMIT takes a size such as 500M or 20G, not \"%s\"",
                     text);
}

static int compare_last_use(const void *left, const void *right)
{
    const struct timespec a = ((const struct cached_store *)left)->used;
    const struct timespec b = ((const struct cached_store *)right)->used;
    return a.tv_sec != b.tv_sec ? COMPARE(a.tv_sec, b.tv_sec) : COMPARE(a.tv_nsec, b.tv_nsec);
}

size_t cache_trim(uint64_t limit, const struct cache_slot *spared)
{
    cached_stores stores = cache_list();
    vec_sort(&stores, compare_last_use);
    uint64_t total = 0;
    vec_each (const struct cached_store, store, &stores)
        total += store->size;
    size_t removed = 0;
    vec_each (const struct cached_store, store, &stores) {
        if (total > limit && strcmp(store->path, spared->path) != 0 &&
            folder_discard(store->path)) {
            total -= store->size;
            removed++;
        }
    }
    cache_list_free(&stores);
    return removed;
}
