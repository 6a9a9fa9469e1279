#include "import/recorded/log/folder.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/hash.h"

enum {
    HEAD_SIZE = 2 * LOG_LONGEST_TEXT /* The command may be long, and the rank may follow it. */
};

/* The path of the next log of at least `size` bytes, which the caller frees; or NULL. */
static char *next_log(DIR *listing, const char *folder, off_t size)
{
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        struct stat status;
        if (slice_ends_with(slice_of(entry->d_name), LOG_SUFFIX) &&
            fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode) &&
            status.st_size >= size)
            return path_join(folder, entry->d_name);
    }
    return NULL;
}

char *log_folder_any(const char *folder)
{
    DIR *listing = opendir(folder);
    char *path = next_log(listing, folder, 1);
    if (listing)
        closedir(listing);
    return path;
}

static void keep_text(char **kept, struct slice text)
{
    struct bytes copy = {0};
    bytes_append(&copy, text);
    free(*kept);
    *kept = bytes_release(&copy);
}

static void take_job(struct log_file *file, const struct log_record *record)
{
    struct slice rest = record->text;
    const struct slice name = slice_take_until(&rest, '\0');
    file->task = record->fields[0];
    file->outer_task = record->fields[1];
    file->job = name.length ? hash_slice(0, name) : 0;
    /* People know a job by Slurm's name, which the launcher's may add a step to. */
    keep_text(&file->title,
              rest.length && !memmem(name.data, name.length, rest.data, rest.length) ? rest : name);
}

static void take_record(struct log_file *file, const struct log_record *record)
{
    const uint64_t *fields = record->fields;
    if (record->kind == LOG_PROCESS && !file->host) {
        keep_text(&file->host, record->text);
        file->pid = fields[0];
        file->clock_offset = fields[2];
        file->pid_space = fields[4];
        file->pid_start = fields[5];
        file->started = record->time + file->clock_offset;
    } else if (record->kind == LOG_JOB && !file->title) {
        take_job(file, record);
    } else if (record->kind == LOG_RANK && fields[0] < UINT32_MAX) {
        file->rank = fields[0];
        file->size = MAX(file->size, MIN(fields[2], UINT32_MAX));
        if (record->text.length)
            keep_text(&file->chosen_ranks, record->text);
    } else if (record->kind == LOG_END && file->ending != LOG_ENDING_ABORT) {
        file->ending = (enum log_ending)MIN(fields[0], LOG_ENDING_ABORT);
        file->status = fields[1];
    }
    file->last = MAX(file->last, record->time + file->clock_offset);
}

/* Gives the chunks of the process's own stream. Of others it reads only the header. */
static bool read_chunk(FILE *log, unsigned version, char *buffer, struct log_chunk *chunk)
{
    const size_t header = version == 1 ? LOG_CHUNK_HEADER_SIZE_1 : LOG_CHUNK_HEADER_SIZE;
    if (fread(buffer, header, 1, log) != 1 ||
        log_take_chunk(&(struct slice){buffer, header}, version, chunk) == LOG_CHUNK_DAMAGED)
        return false;
    chunk->content.length = 0;
    if (chunk->stream & (LOG_STREAM_MASK | LOG_CHUNK_TAIL))
        return fseek(log, chunk->length, SEEK_CUR) == 0;
    const size_t length = fread(buffer + header, 1, MIN(chunk->length, LOG_LONGEST_CHUNK), log);
    return log_take_chunk(&(struct slice){buffer, header + length}, version, chunk) ==
           LOG_CHUNK_WHOLE;
}

/* No CRC covers the state, so the majority of its bits decides. */
bool log_has_stopped(const char *header)
{
    const uint8_t state = (uint8_t)header[LOG_STATE_OFFSET];
    return header[LOG_VERSION_OFFSET] == 1 ? state == LOG_STATE_STOPPED_1
                                           : __builtin_popcount(state) > 4;
}

void log_file_read(struct log_file *file, enum log_extent extent)
{
    FILE *log = fopen(file->path, "rbe");
    if (!log)
        return;
    char buffer[LOG_CHUNK_HEADER_SIZE + LOG_LONGEST_CHUNK];
    if (fread(buffer, LOG_HEADER_SIZE, 1, log) == 1 &&
        slice_starts_with((struct slice){buffer, LOG_HEADER_SIZE}, LOG_MAGIC)) {
        const unsigned version = (uint8_t)buffer[LOG_VERSION_OFFSET];
        file->has_stopped = log_has_stopped(buffer);
        uint64_t stream_clock = 0;
        uint64_t fields[LOG_MAX_FIELDS];
        for (struct log_chunk chunk; read_chunk(log, version, buffer, &chunk);) {
            uint64_t *clock = chunk.stream & LOG_CHUNK_OWN_CLOCK ? &(uint64_t){0} : &stream_clock;
            for (struct log_record record; log_take_record(&chunk.content, clock, fields, &record);)
                take_record(file, &record);
            if ((extent == LOG_UNTIL_SIZE && file->size) ||
                (extent == LOG_UNTIL_THREADS && (chunk.stream || ftell(log) > HEAD_SIZE)))
                break;
        }
    }
    fclose(log);
}

struct log_file log_file_describe(char *path)
{
    struct log_file file = {.path = path, .rank = UNKNOWN};
    clock_gettime(CLOCK_MONOTONIC, &file.listed);
    struct stat status;
    if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        file.modified = status.st_mtim;
        log_file_read(&file, LOG_UNTIL_THREADS);
    }
    return file;
}

log_files log_folder_list(const char *folder)
{
    log_files files = {0};
    DIR *listing = opendir(folder);
    for (char *path; (path = next_log(listing, folder, 0));)
        vec_push(&files, log_file_describe(path));
    if (listing)
        closedir(listing);
    return files;
}

void log_file_free(struct log_file *file)
{
    free(file->path);
    free(file->host);
    free(file->title);
    free(file->chosen_ranks);
}

void log_files_free(log_files *files)
{
    vec_each (struct log_file, file, files)
        log_file_free(file);
    vec_free(files);
}
