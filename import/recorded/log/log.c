/* The logs of `catscope record`: one, or a folder of them. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/number.h"
#include "import/recorded/log/chunks.h"
#include "import/recorded/log/folder.h"
#include "import/sink/session.h"

static enum confidence probe(struct slice head)
{
    return slice_starts_with(head, LOG_MAGIC) ? CERTAIN : NO_MATCH;
}

/* The runtime holds a lock on its log for as long as the process lives. */
static bool is_being_written(const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    struct flock holder = {.l_type = F_RDLCK};
    const bool held = fcntl(descriptor, F_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
    close(descriptor);
    return held;
}

static bool take_header(struct input *input, unsigned *version, bool *has_stopped)
{
    if (!input_need(input, LOG_HEADER_SIZE) || probe(input->unread) == NO_MATCH)
        return error_set(input->error, "%s is no log of `catscope record`", input->name);
    *version = (uint8_t)input->unread.data[LOG_VERSION_OFFSET];
    if (*version == 0 || *version > LOG_VERSION)
        return error_set(input->error,
                         "%s is a log of version %u, and this catscope reads up to version %d; "
                         "open it with the catscope that recorded it",
                         input->name, *version, LOG_VERSION);
    /* No CRC covers the state, so the majority of its bits decides. */
    const uint8_t state = (uint8_t)input->unread.data[LOG_STATE_OFFSET];
    *has_stopped = *version == 1 ? state == LOG_STATE_STOPPED_1 : __builtin_popcount(state) > 4;
    input->unread = slice_after(input->unread, LOG_HEADER_SIZE);
    return true;
}

static void read_log(struct log_job *job, struct input *input, const char *path)
{
    struct sink *sink = job->reading->sink;
    const bool running = is_being_written(path);
    unsigned version = 0;
    bool has_stopped = false;
    if (!take_header(input, &version, &has_stopped))
        return;
    struct log_process process = {
        .job = job, .sink = sink, .mode = log_mode_named(slice_of("light")), .rank = UNKNOWN};
    const enum log_outcome outcome = log_read_chunks(&process, input, version);
    /* The tail of a living process may change as it is read. */
    const bool whole = outcome == LOG_WHOLE || (outcome == LOG_TAIL_DAMAGED && running);
    if (!whole && outcome == LOG_TAIL_DAMAGED)
        sink_warn(sink, "%s is damaged in its last seconds; everything before is imported",
                  input->name);
    else if (!whole)
        sink_warn(sink, "%s is damaged after byte %" PRIu64 "; everything before is imported",
                  input->name, input_offset(input));

    enum ending unended = running ? ENDING_RUNNING : ENDING_UNCLEAN;
    if (!whole || input->cut || has_stopped)
        unended = ENDING_UNRECORDED;
    log_process_finish(&process, unended);
    if (process.id && (process.exit_info.ending == unended || !whole))
        sink_source(sink)->cut = true;
}

/* One log that cannot be read must not hide what the others say of a dead job. */
static void read_other_log(struct log_job *job, const char *path)
{
    struct error failure = {0};
    struct input input;
    if (input_open(&input, path, job->reading->progress, &failure))
        read_log(job, &input, path);
    input_close(&input);
    if (failure.failed && job->reading->progress("reading", 0, 0))
        sink_warn(job->reading->sink, "left out: %s", failure.message);
    if (failure.failed && job->claims.count == 0 && !job->first_failure.failed)
        job->first_failure = failure;
}

/* The logs of one rank stay together, since only one of their processes may keep its number. */
static bool is_ours(struct share share, const log_files *files, size_t at)
{
    const uint64_t rank = files->items[at].rank;
    while (at > 0 && rank != UNKNOWN && files->items[at - 1].rank == rank)
        at--;
    return share.count == 0 || share_of_place(share.count, at, files->count) == share.index;
}

static void read_folder(struct log_job *job)
{
    const struct reading *reading = job->reading;
    char *folder = path_parent(reading->path);
    size_t earlier = 0;
    log_files files = log_folder_list(folder, &earlier);
    if (earlier)
        sink_warn(reading->sink, "%s also holds %s of earlier runs; only the latest is shown",
                  folder, number_counted(earlier, "log", "logs").text);
    /* Every reader of the folder must relate a host's clocks in the same way. */
    vec_each (const struct log_file, file, &files)
        if (file->host)
            log_job_clock_offset(job, sink_string(reading->sink, slice_of(file->host)),
                                 file->clock_offset);

    for (size_t at = 0; at < files.count && reading->progress("reading", at, files.count); at++)
        if (is_ours(reading->share, &files, at))
            read_other_log(job, files.items[at].path);
    if (!reading->progress("reading", files.count, files.count))
        error_set(reading->input->error, "interrupted");
    if (job->claims.count == 0 && job->first_failure.failed && reading->share.count == 0)
        error_set(reading->input->error, "%s", job->first_failure.message);
    log_files_free(&files);
    free(folder);
}

static bool read_logs(const struct reading *reading)
{
    *sink_source(reading->sink) =
        (struct source){.clock = CLOCK_NS, .scopes = EVIDENCE_ALL, .allocations = EVIDENCE_ALL};
    struct log_job job = {.reading = reading, .code = logged_code_create(reading)};
    if (reading->folder)
        read_folder(&job);
    else if (reading->share.index == 0)
        read_log(&job, reading->input, reading->path);
    if (job.why_empty && reading->share.count == 0 && !sink_input_has_events(reading->sink))
        error_set(reading->input->error, "%s", job.why_empty);
    log_job_finish(&job);
    return !reading->input->error->failed;
}

const struct format log_format = {
    .name = "catscope-log",
    .description = "the logs of `catscope record`",
    .probe = probe,
    .read = read_logs,
    .find_in_folder = log_folder_any,
    .is_divisible = true,
    .divides_processes = true,
};
