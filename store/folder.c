#include "store/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/number.h"
#include "store/manifest.h"

/* A draft is named ".NAME.draft-HOST-PID". A store being replaced gets that name plus ".old". */
#define DRAFT_MARK ".draft-"
#define DISPLACED_SUFFIX ".old"

enum {
    /* A draft's name must fit the file system's limit, even where the store's nearly fills it. */
    LONGEST_NAME_IN_DRAFT = 128
};

/* LMDB's own tools leave the lock file behind when someone looks inside. */
static const char *const own_files[] = {STORE_MANIFEST_FILE, STORE_DATABASE_FILE, STORE_PACK_FILE,
                                        STORE_COMMAND_FILE, "lock.mdb"};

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
        return errno == ENOENT || error_set_errno(error, "cannot read %s", path);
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
    const bool is_store = S_ISDIR(status.st_mode) && manifest_exists(path);
    /* It may be unreadable, or another catscope may have just removed it. */
    if (!is_store && S_ISDIR(status.st_mode) && access(path, R_OK | X_OK) != 0)
        return errno == ENOENT || error_set_errno(error, "cannot replace %s", path);
    if (!is_store)
        return error_set(error, "%s exists and is not a store; choose another name", path);
    if (!replace)
        return error_set(error, "%s exists; give --force to replace it", path);
    return holds_only_own_files(path, error);
}

static struct label own_host(void)
{
    struct label host = {{0}};
    gethostname(host.text, HOST_NAME_MAX);
    return host;
}

char *folder_draft_path(const char *path)
{
    struct bytes draft = {0};
    bytes_printf(&draft, "%.*s.%.*s" DRAFT_MARK "%s-%ld", (int)(path_base(path) - path), path,
                 LONGEST_NAME_IN_DRAFT, path_base(path), own_host().text, (long)getpid());
    return bytes_release(&draft);
}

struct draft_name {
    struct slice store;
    struct slice host;
    pid_t owner;
    bool displaced;
};

static bool parse_draft_name(const char *name, struct draft_name *draft)
{
    const char *mark = NULL;
    for (const char *found = name; (found = strstr(found + 1, DRAFT_MARK));)
        mark = found;
    const char *host = mark ? mark + strlen(DRAFT_MARK) : NULL;
    const char *dash = host ? strrchr(host, '-') : NULL;
    if (name[0] != '.' || !dash)
        return false;
    struct slice rest = slice_of(dash + 1);
    uint64_t owner;
    if (!slice_take_decimal(&rest, &owner) || owner == 0 || owner > INT32_MAX)
        return false;
    *draft = (struct draft_name){
        .store = {name + 1, (size_t)(mark - name - 1)},
        .host = {host, (size_t)(dash - host)},
        .owner = (pid_t)owner,
        .displaced = slice_take_prefix(&rest, DISPLACED_SUFFIX),
    };
    return rest.length == 0;
}

/* Whether a process has ended can be checked only on its own host. */
static bool is_abandoned(const struct draft_name *draft)
{
    return slice_is(draft->host, own_host().text) && kill(draft->owner, 0) != 0 && errno == ESRCH;
}

static bool is_own(const char *path, mode_t type)
{
    struct stat status;
    return lstat(path, &status) == 0 && (status.st_mode & S_IFMT) == type &&
           status.st_uid == geteuid();
}

/* The draft of an export is a plain file. */
static void remove_draft(const char *path)
{
    if (!folder_remove(path) && is_own(path, S_IFREG))
        unlink(path);
}

/* A store that was moved aside is restored, unless another has replaced it. */
static void clear_draft(const char *parent, const char *path, const struct draft_name *draft)
{
    struct bytes place = {0};
    bytes_printf(&place, "%s/%.*s", parent, (int)draft->store.length, draft->store.data);
    const bool is_only_copy =
        draft->displaced && manifest_exists(path) && access(bytes_string(&place), F_OK) != 0;
    if (is_only_copy)
        rename(path, bytes_string(&place));
    else
        remove_draft(path);
    bytes_free(&place);
}

size_t folder_clear_leftovers(const char *parent)
{
    DIR *folder = opendir(parent);
    if (!folder)
        return 0;
    size_t left = 0;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        struct draft_name draft;
        if (!parse_draft_name(entry->d_name, &draft))
            continue;
        char *path = path_join(parent, entry->d_name);
        const bool is_ours = is_own(path, S_IFDIR) || is_own(path, S_IFREG);
        if (is_ours && is_abandoned(&draft))
            clear_draft(parent, path, &draft);
        else
            left += is_ours;
        free(path);
    }
    closedir(folder);
    return left;
}

bool folder_is_own(const char *path)
{
    return is_own(path, S_IFDIR);
}

char *folder_claim_draft(const char *path)
{
    char *parent = path_parent(path);
    folder_clear_leftovers(parent);
    free(parent);

    char *draft = folder_draft_path(path);
    remove_draft(draft); /* A killed process may have had the same pid. */
    return draft;
}

char *folder_create_draft(const char *path, struct error *error)
{
    char *draft = folder_claim_draft(path);
    if (mkdir(draft, 0777) == 0)
        return draft;
    error_set_errno(error, "cannot create %s", path);
    free(draft);
    return NULL;
}

/* Swaps two folders in one step. NFS, Lustre and older C libraries cannot. */
static bool exchange(const char *draft, const char *path)
{
#ifdef RENAME_EXCHANGE
    return renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_EXCHANGE) == 0;
#else
    (void)draft, (void)path;
    return false;
#endif
}

/* rename() cannot replace a non-empty folder, so the old store is moved aside first. */
static bool replace_in_two_steps(const char *draft, const char *path)
{
    struct bytes old = {0};
    bytes_printf(&old, "%s" DISPLACED_SUFFIX, draft);
    const bool replaced =
        (rename(path, bytes_string(&old)) == 0 || errno == ENOENT) && rename(draft, path) == 0;
    const int cause = errno;
    if (replaced || rename(bytes_string(&old), path) == 0 || manifest_exists(path))
        folder_remove(bytes_string(&old));
    bytes_free(&old);
    errno = cause;
    return replaced;
}

bool folder_publish(const char *draft, const char *path, bool replace, struct error *error)
{
    enum {
        ATTEMPTS = 8
    };
    /* Retry if another import creates `path` between the check and the rename. */
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (!folder_may_publish(path, replace, error))
            return false;
        if (replace && exchange(draft, path)) {
            folder_remove(draft);
            return true;
        }
        if (replace ? replace_in_two_steps(draft, path) : rename(draft, path) == 0)
            return true;
        if (errno != ENOTEMPTY && errno != EEXIST)
            break;
    }
    return error_set_errno(error, "cannot create %s", path);
}

bool folder_discard(const char *path)
{
    char *draft = folder_draft_path(path);
    /* On a full disk even a rename can fail, and that is when room is needed most. */
    const bool removed = folder_remove(rename(path, draft) == 0 ? draft : path);
    if (!removed) {
        const int cause = errno;
        rename(draft, path);
        errno = cause;
    }
    free(draft);
    return removed;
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
