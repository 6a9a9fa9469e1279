#include "import/formats/log/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/hash.h"
#include "collect/log/log.h"

/* What the first two records of a log say. */
struct log_origin {
    uint64_t job; /* a hash of its name; 0 if it has none */
    uint64_t started;
};

static int compare_paths(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

path_list log_folder_list(const char *folder)
{
    path_list paths = {0};
    DIR *listing = opendir(folder);
    if (!listing)
        return paths;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        struct stat status;
        if (slice_ends_with(slice_of(entry->d_name), LOG_SUFFIX) &&
            fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode) &&
            status.st_size > 0)
            vec_push(&paths, path_join(folder, entry->d_name));
    }
    closedir(listing);
    vec_sort(&paths, compare_paths);
    return paths;
}

static struct log_origin origin_of(const char *path)
{
    char head[1024];
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = descriptor < 0 ? -1 : read(descriptor, head, sizeof head);
    if (descriptor >= 0)
        close(descriptor);
    struct log_origin origin = {0};
    if (length < LOG_HEADER_SIZE)
        return origin;

    /* Each of them is a chunk of its own. */
    struct slice rest = slice_after((struct slice){head, (size_t)length}, LOG_HEADER_SIZE);
    uint64_t clock = 0;
    uint64_t fields[LOG_MAX_FIELDS];
    struct log_record record;
    while (rest.length > LOG_CHUNK_HEADER_SIZE) {
        rest = slice_after(rest, LOG_CHUNK_HEADER_SIZE);
        if (!log_take_record(&rest, &clock, fields, &record))
            break;
        if (record.kind != LOG_PROCESS) {
            origin.job = record.text.length ? hash_slice(0, record.text) : 0;
            break;
        }
        origin.started = record.time + fields[2];
    }
    return origin;
}

size_t log_folder_keep_latest_job(path_list *paths)
{
    struct log_origin *origins = NEW_ARRAY(struct log_origin, paths->count);
    struct log_origin latest = {0};
    for (size_t at = 0; at < paths->count; at++) {
        origins[at] = origin_of(paths->items[at]);
        if (origins[at].job && origins[at].started >= latest.started)
            latest = origins[at];
    }
    /* A log without a job may be that of the script that started the latest one. */
    size_t kept = 0;
    for (size_t at = 0; at < paths->count; at++) {
        if (origins[at].job == latest.job || !origins[at].job)
            paths->items[kept++] = paths->items[at];
        else
            free(paths->items[at]);
    }
    free(origins);
    const size_t dropped = paths->count - kept;
    paths->count = kept;
    return dropped;
}

void path_list_free(path_list *paths)
{
    vec_each (char *, path, paths)
        free(*path);
    vec_free(paths);
}
