#include "store/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "store/manifest.h"

/* LMDB's own tools leave the lock file behind when someone looks inside. */
static const char *const own_files[] = {STORE_MANIFEST_FILE, STORE_DATABASE_FILE, STORE_PACK_FILE,
                                        "lock.mdb"};

static bool is_own_entry(const char *name)
{
    for (size_t at = 0; at < COUNT_OF(own_files); at++)
        if (strcmp(name, own_files[at]) == 0)
            return true;
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

static bool holds_only_own_files(const char *path, struct error *error)
{
    DIR *folder = opendir(path);
    if (!folder)
        return error_set_errno(error, "cannot read %s", path);
    const struct dirent *entry = readdir(folder);
    while (entry && is_own_entry(entry->d_name))
        entry = readdir(folder);
    const bool clean = entry == NULL;
    if (!clean)
        error_set(error, "%s holds %s, which is no part of a store; move that away first", path,
                  entry->d_name);
    closedir(folder);
    return clean;
}

bool folder_may_publish(const char *path, bool replace, struct error *error)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return errno == ENOENT || error_set_errno(error, "cannot create %s", path);
    if (!S_ISDIR(status.st_mode) || !manifest_exists(path))
        return error_set(error, "%s exists and is not a store; choose another name", path);
    if (!replace)
        return error_set(error, "%s exists; give --force to replace it", path);
    return holds_only_own_files(path, error);
}

/* Drafts are named ".NAME.draft-HOST-PID". This gives that name up to the PID. */
static void append_draft_prefix(struct bytes *name, const char *path)
{
    char host[64] = "";
    gethostname(host, sizeof host - 1);
    bytes_printf(name, ".%.128s.draft-%s-", path_base(path), host);
}

static void remove_orphans(const char *parent, const char *prefix)
{
    DIR *folder = opendir(parent);
    if (!folder)
        return;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        struct slice name = slice_of(entry->d_name);
        uint64_t owner;
        if (!slice_take_prefix(&name, prefix) || !slice_take_decimal(&name, &owner) ||
            name.length > 0 || owner == 0 || owner > INT32_MAX)
            continue;
        if ((pid_t)owner == getpid() || (kill((pid_t)owner, 0) != 0 && errno == ESRCH)) {
            char *orphan = path_join(parent, entry->d_name);
            folder_remove(orphan);
            free(orphan);
        }
    }
    closedir(folder);
}

char *folder_create_draft(const char *path, struct error *error)
{
    char *parent = path_parent(path);
    struct bytes name = {0};
    append_draft_prefix(&name, path);
    remove_orphans(parent, bytes_string(&name));

    bytes_printf(&name, "%ld", (long)getpid());
    char *draft = path_join(parent, bytes_string(&name));
    if (mkdir(draft, 0777) != 0) {
        error_set_errno(error, "cannot create %s", path);
        free(draft);
        draft = NULL;
    }
    bytes_free(&name);
    free(parent);
    return draft;
}

bool folder_publish(const char *draft, const char *path, bool replace, struct error *error)
{
    if (!folder_may_publish(path, replace, error))
        return false;

    /* A rename cannot replace a full folder, so the old store steps aside until it has worked. */
    struct bytes old = {0};
    bytes_printf(&old, "%s.old", draft);
    const bool displaced = replace && rename(path, bytes_string(&old)) == 0;
    const bool published = rename(draft, path) == 0;
    if (!published)
        error_set_errno(error, "cannot create %s", path);
    if (displaced && published)
        folder_remove(bytes_string(&old));
    else if (displaced)
        rename(bytes_string(&old), path);
    bytes_free(&old);
    return published;
}

bool folder_remove(const char *path)
{
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return false;
    for (size_t at = 0; at < COUNT_OF(own_files); at++)
        unlinkat(folder, own_files[at], 0);
    close(folder);
    return rmdir(path) == 0;
}

uint64_t folder_size(const char *path)
{
    uint64_t size = 0;
    for (size_t at = 0; at < COUNT_OF(own_files); at++) {
        char *file = path_join(path, own_files[at]);
        struct stat status;
        if (stat(file, &status) == 0)
            size += (uint64_t)status.st_size;
        free(file);
    }
    return size;
}
