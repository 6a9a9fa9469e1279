#include "import/cache.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/file.h"
#include "store/store.h"

#define STORE_SUFFIX ".catsdb"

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

/* Adds a file to what names the slot and to what dates it. `path` may be NULL. */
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
    bytes_printf(&identity, "%s %d\n", request->format ? request->format : "",
                 request->align_start);

    /* Another build of catscope may import better. */
    struct stat program;
    if (stat("/proc/self/exe", &program) == 0)
        append_state(&state, &program);

    char *folder = lasting ? cache_folder() : NULL;
    *slot = (struct cache_slot){0};
    if (folder) {
        slot->path = slot_path(folder, request->paths[0], &identity);
        /* A job has thousands of files, so their state goes in as two checksums. */
        const Bytef *summed = (const Bytef *)bytes_string(&state);
        bytes_printf(&identity, "%08lx%08lx", crc32(0, summed, (uInt)state.length),
                     adler32(1, summed, (uInt)state.length));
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
    struct store *store = store_open(slot->path, &(struct error){0});
    if (!store)
        return NULL;
    const struct model *model = store_model(store);
    if (strcmp(model_string(model, model->overview.stamp), slot->stamp) == 0)
        return store;
    store_close(store);
    return NULL;
}

/* Only what the cache itself named is its own, even if the folder is shared with other stores. */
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

path_list cache_list(void)
{
    path_list stores = {0};
    char *folder = cache_folder();
    struct dirent **entries = NULL;
    const int count = folder ? scandir(folder, &entries, has_cache_name, alphasort) : 0;
    for (int at = 0; at < count; at++) {
        char *path = path_join(folder, entries[at]->d_name);
        if (store_exists(path))
            vec_push(&stores, path);
        else
            free(path);
        free(entries[at]);
    }
    free(entries);
    free(folder);
    return stores;
}
