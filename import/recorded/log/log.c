/* The logs of `catscope record`: one, or a folder of them. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "collect/formats/status_log.h"
#include "import/frames/missed_files.h"
#include "import/recorded/log/absent.h"
#include "import/recorded/log/alive.h"
#include "import/recorded/log/chunks.h"
#include "import/sink/session.h"
#include "store/evidence.h"

typedef VEC(struct log_file *) chosen_files;

static enum confidence probe(struct slice head)
{
    return slice_starts_with(head, LOG_MAGIC) ? CERTAIN : NO_MATCH;
}

static bool take_header(struct input *input, unsigned *version, bool *has_stopped)
{
    if (!input_need(input, LOG_HEADER_SIZE) || probe(input->unread) == NO_MATCH)
        return error_set(input->error, "%s is %s", input->name,
                         input->unread.length ? "no log of `catscope record`" : "empty");
    *version = (uint8_t)input->unread.data[LOG_VERSION_OFFSET];
    if (*version == 0 || *version > LOG_VERSION)
        return error_set(input->error,
                         "%s is a log of version %u, and this catscope reads up to version %d; "
                         "open it with the catscope that recorded it",
                         input->name, *version, LOG_VERSION);
    *has_stopped = log_has_stopped(input->unread.data);
    input->unread = slice_after(input->unread, LOG_HEADER_SIZE);
    return true;
}

static void read_log(struct log_job *job, struct input *input, const struct log_file *file)
{
    struct sink *sink = job->reading->sink;
    const bool only_status = job->reading->only_status;
    bool running = (only_status && log_is_fresh(file)) || log_is_known_alive(file);
    unsigned version = 0;
    bool has_stopped = false;
    if (!take_header(input, &version, &has_stopped))
        return;
    struct log_process process = {.job = job,
                                  .sink = sink,
                                  .mode = log_mode_named(slice_of("light")),
                                  .rank = UNKNOWN,
                                  .only_launches = file->only_launches};
    const enum log_outcome outcome = log_read_chunks(&process, input, version);
    if (!running && !only_status && !has_stopped && process.exit_info.ending == ENDING_UNKNOWN)
        running = log_is_changing(file);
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
    if (only_status && !process.status.length)
        unended = ENDING_UNKNOWN;
    log_process_finish(&process, unended);
    /* A kill does not change the log. */
    if (process.exit_info.ending == ENDING_RUNNING)
        missed_files_note_volatile();
    const bool has_ended =
        process.exit_info.ending != unended || exit_is_dismissal(&process.exit_info);
    if (process.id && !only_status && (!has_ended || !whole))
        sink_source(sink)->cut = true;
}

/* The first chunk has a few texts, and the status follows it. */
static bool open_start(struct input *input, const char *path, struct error *error)
{
    const size_t size = 4 * LOG_LONGEST_TEXT + 2 * LOG_STATUS_SLOT_SIZE;
    *input = (struct input){.name = path, .error = error, .ended = true};
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length =
        descriptor < 0 ? -1 : read(descriptor, bytes_reserve(&input->buffer, size), size);
    if (length < 0)
        error_set_errno(error, "cannot read %s", path);
    if (descriptor >= 0)
        close(descriptor);
    input->buffer.length = (size_t)MAX(length, 0);
    input->unread = bytes_slice(&input->buffer);
    return length >= 0;
}

/* One log that cannot be read must not hide what the others say of a dead job. */
static void read_other_log(struct log_job *job, const struct log_file *file)
{
    struct error failure = {0};
    struct input input;
    if (job->reading->only_status
            ? open_start(&input, file->path, &failure)
            : input_open(&input, file->path, job->reading->progress, &failure))
        read_log(job, &input, file);
    input_close(&input);
    if (failure.failed && job->reading->progress("reading", 0, 0))
        sink_warn(job->reading->sink, "left out: %s", failure.message);
    if (failure.failed && job->claims.count == 0 && !job->first_failure.failed)
        job->first_failure = failure;
}

/* The logs of one rank stay together, since only one of their processes may keep its number. */
static bool is_ours(struct share share, const chosen_files *files, size_t at)
{
    const uint64_t rank = files->items[at]->rank;
    while (at > 0 && rank != UNKNOWN && files->items[at - 1]->rank == rank)
        at--;
    return share.count == 0 || share_of_place(share.count, at, files->count) == share.index;
}

/* The logs of the run to show, by rank. */
static chosen_files choose_files(const struct reading *reading, const char *folder, log_files *all)
{
    chosen_files files = {0};
    struct log_runs runs = log_runs_find(all, reading->run);
    if (reading->run > runs.count)
        error_set(reading->input->error, "there is no run %" PRIu64 " in %s, which holds %" PRIu64,
                  reading->run, folder, runs.count);
    else if (reading->share.index == 0 && !reading->only_status)
        log_name_other_runs(reading->sink, folder, &runs);
    vec_each (struct log_run, run, &runs.all) {
        if (run->has_the_ranks)
            log_name_missing_ranks(reading->sink, run);
        for (size_t at = 0; run->is_shown && at < run->files.count; at++) {
            struct log_file *file = run->files.items[at];
            file->only_launches = file->task && !run->has_the_ranks;
            vec_push(&files, file);
        }
    }
    log_runs_free(&runs);
    vec_sort(&files, log_compare_ranks);
    return files;
}

static void read_folder(struct log_job *job)
{
    const struct reading *reading = job->reading;
    char *folder = path_parent(reading->path);
    log_files all = log_folder_list(folder);
    chosen_files files = choose_files(reading, folder, &all);
    /* Every reader of the folder must relate a host's clocks in the same way. */
    vec_each (struct log_file *, file, &files)
        if ((*file)->host)
            log_job_clock_offset(job, sink_string(reading->sink, slice_of((*file)->host)),
                                 (*file)->clock_offset);

    for (size_t at = 0; at < files.count && reading->progress("reading", at, files.count); at++)
        if (is_ours(reading->share, &files, at))
            read_other_log(job, files.items[at]);
    if (!reading->progress("reading", files.count, files.count))
        error_set(reading->input->error, "interrupted");
    if (job->claims.count == 0 && job->first_failure.failed && reading->share.count == 0)
        error_set(reading->input->error, "%s", job->first_failure.message);
    vec_free(&files);
    log_files_free(&all);
    free(folder);
}

static void read_one_log(struct log_job *job)
{
    struct log_file file = log_file_describe(alloc_string(job->reading->path));
    read_log(job, job->reading->input, &file);
    log_file_free(&file);
}

static bool read_logs(const struct reading *reading)
{
    *sink_source(reading->sink) = (struct source){.clock = CLOCK_NS,
                                                  .scopes = EVIDENCE_ALL,
                                                  .allocations = EVIDENCE_ALL,
                                                  .static_arrays = true};
    struct log_job job = {.reading = reading, .code = logged_code_create(reading)};
    if (reading->folder)
        read_folder(&job);
    else if (reading->share.index == 0)
        read_one_log(&job);
    if (job.why_empty && reading->share.count == 0 && !sink_input_has_events(reading->sink))
        error_set(reading->input->error, "%s", job.why_empty);
    if (job.misses_a_heap && !job.has_blocks &&
        sink_source(reading->sink)->accesses == EVIDENCE_NONE)
        sink_source(reading->sink)->allocations = EVIDENCE_NONE;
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
