#include "import/recorded/log/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/hash.h"
#include "collect/formats/log.h"

enum {
    HEAD_SIZE = 2 * LOG_LONGEST_TEXT /* The command may be long, and the rank follows it. */
};

/* The path of the next log, which the caller frees; NULL after the last. */
static char *next_log(DIR *listing, const char *folder)
{
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        struct stat status;
        if (slice_ends_with(slice_of(entry->d_name), LOG_SUFFIX) &&
            fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode) &&
            status.st_size > 0)
            return path_join(folder, entry->d_name);
    }
    return NULL;
}

char *log_folder_any(const char *folder)
{
    DIR *listing = opendir(folder);
    char *path = next_log(listing, folder);
    if (listing)
        closedir(listing);
    return path;
}

static void take_first_record(struct log_file *file, const struct log_record *record)
{
    if (record->kind == LOG_PROCESS && !file->host) {
        struct bytes host = {0};
        bytes_append(&host, record->text);
        file->host = bytes_release(&host);
        file->clock_offset = record->fields[2];
        file->started = record->time + file->clock_offset;
    } else if (record->kind == LOG_JOB && record->text.length) {
        file->job = hash_slice(0, record->text);
    } else if (record->kind == LOG_RANK) {
        file->rank = record->fields[0];
    }
}

static void read_head(struct log_file *file)
{
    char head[HEAD_SIZE];
    const int descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = descriptor < 0 ? -1 : read(descriptor, head, sizeof head);
    if (descriptor >= 0)
        close(descriptor);
    struct slice rest = {head, length < LOG_HEADER_SIZE ? 0 : (size_t)length};
    if (!slice_starts_with(rest, LOG_MAGIC))
        return;

    const unsigned version = (uint8_t)head[LOG_VERSION_OFFSET];
    rest = slice_after(rest, LOG_HEADER_SIZE);
    uint64_t clock = 0;
    uint64_t fields[LOG_MAX_FIELDS];
    struct log_chunk chunk;
    while (log_take_chunk(&rest, version, &chunk) == LOG_CHUNK_WHOLE &&
           chunk.stream == LOG_PROCESS_STREAM)
        for (struct log_record record; log_take_record(&chunk.content, &clock, fields, &record);)
            take_first_record(file, &record);
}

static int compare_files(const void *a, const void *b)
{
    const struct log_file *left = a;
    const struct log_file *right = b;
    return left->rank != right->rank ? COMPARE(left->rank, right->rank)
                                     : strverscmp(left->path, right->path);
}

log_files log_folder_list(const char *folder, size_t *earlier)
{
    log_files all = {0};
    struct log_file latest = {0};
    DIR *listing = opendir(folder);
    for (char *path; (path = next_log(listing, folder));) {
        struct log_file file = {.path = path, .rank = UNKNOWN};
        read_head(&file);
        if (file.job && file.started >= latest.started)
            latest = file;
        vec_push(&all, file);
    }
    if (listing)
        closedir(listing);

    /* A log without a job may be that of the script that started the latest one. */
    log_files kept = {0};
    log_files dropped = {0};
    vec_each (const struct log_file, file, &all) {
        if (file->job == latest.job || !file->job)
            vec_push(&kept, *file);
        else
            vec_push(&dropped, *file);
    }
    *earlier = dropped.count;
    log_files_free(&dropped);
    vec_free(&all);
    vec_sort(&kept, compare_files);
    return kept;
}

void log_files_free(log_files *files)
{
    vec_each (struct log_file, file, files) {
        free(file->path);
        free(file->host);
    }
    vec_free(files);
}
