#include "import/import.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/worker.h"
#include "import/formats/common/banner.h"
#include "import/formats/unsupported.h"
#include "import/frames/missed_files.h"
#include "import/importer.h"
#include "import/parallel/parallel_import.h"
#include "import/ranks.h"
#include "store/store.h"

enum {
    /* A login node has many processors, and as many users. */
    MOST_JOBS_BY_DEFAULT = 4,
    MOST_JOBS = 256,
    LEAST_DIVIDED_BYTES = 4 << 20
};

/* A format sees only the progress function, so that is how a failure of the sink stops it. */
static _Thread_local struct {
    progress_function progress;
    const struct error *sink_error;
    bool interrupted;
} running;

static bool report_progress(const char *stage, uint64_t done, uint64_t total)
{
    if (running.progress && !running.progress(stage, done, total))
        running.interrupted = true;
    return !running.interrupted && !running.sink_error->failed;
}

/* The file to open for `path`, which the caller frees; NULL on failure. */
static char *file_of(const char *path, struct error *error)
{
    if (!path_is_folder(path))
        return alloc_string(path);
    for (size_t at = 0; format_at(at); at++) {
        char *file = format_at(at)->find_in_folder ? format_at(at)->find_in_folder(path) : NULL;
        if (file)
            return file;
    }
    if (store_exists(path))
        error_set(error, "%s is a store already; open it on its own", path);
    else if (!unsupported_refuse_folder(path, error))
        error_set(error, "%s is a folder that holds no store and no trace archive", path);
    return NULL;
}

static const struct format *recognise(const struct import_request *request,
                                      const struct reading *reading)
{
    struct input *input = reading->input;
    if (slice_trim(input->unread).length == 0) {
        error_set(input->error, "%s is empty%s", input->name,
                  input->cut ? ": its compressed data is cut short" : "");
        return NULL;
    }
    if (unsupported_refuse(input, false))
        return NULL;
    const struct format *format =
        request->format ? format_named(request->format) : format_of(input->unread);
    if (!format || format->probe(input->unread) == NO_MATCH) {
        const struct format *below = banner_skip(reading, format);
        format = below ? below : format;
    }
    if (!format && !unsupported_refuse(input, true))
        input_fail(input, "this is no trace in a format that catscope reads; "
                          "`catscope --version` lists them, and --format names one");
    return format;
}

static bool read_file(struct importer *importer, const char *file, const char *folder,
                      struct error *error)
{
    struct input input;
    const struct reading reading = {
        .input = &input,
        .sink = importer->sink,
        .path = file,
        .folder = folder,
        .format_is_named = importer->request->format != NULL,
        .executable = importer->request->executable,
        .run = importer->request->run,
        .only_status = importer->request->only_status,
        .caches = importer->request->caches,
        .progress = report_progress,
        .share = importer->share,
    };
    const struct format *format = NULL;
    if (input_open(&input, file, report_progress, error))
        format = recognise(importer->request, &reading);
    const bool is_divided = format && format->is_divisible && importer->share.count;
    const bool is_ours = is_divided || importer->share.index == 0;
    if (format && is_ours && format->read(&reading) && !is_divided) {
        const bool cut = input.cut || sink_source(importer->sink)->cut;
        if (!sink_input_has_events(importer->sink))
            input_fail(&input, cut ? "the trace is cut short before its first event"
                                   : "the trace holds no events");
        else if (cut)
            reading_note_cut(&reading);
    }
    input_close(&input);
    if (!error->failed && !importer->format)
        importer->format = format;
    return !error->failed && is_ours;
}

/* Reads one input. If that fails, the store keeps nothing from it. */
static bool read_input(struct importer *importer, const char *path, uint64_t rank,
                       struct error *failure)
{
    struct model *model = importer->model;
    const string_id command = model->overview.command;
    char *private_command = model->private_command;
    model->private_command = NULL;
    const size_t warnings = model->warnings.count;
    const size_t first_process = model->processes.count;
    sink_begin_input(importer->sink, path, rank);
    char *file = file_of(path, failure);
    const bool kept =
        file && read_file(importer, file, path_is_folder(path) ? path : NULL, failure);
    sink_end_input(importer->sink, kept);
    free(file);

    if (command || !kept) {
        model->overview.command = command;
        free(model->private_command);
        model->private_command = private_command;
    } else {
        free(private_command);
    }
    if (kept)
        return true;
    model->warnings.count = warnings;
    /* Spooled events refer to these rows, so they are blanked and not removed. */
    for (size_t process = first_process; process < model->processes.count; process++)
        model->processes.items[process] = (struct process){.rank = UNKNOWN};
    return false;
}

static void leave_out(struct importer *importer, const struct error *failure)
{
    if (!report_progress("reading", 0, 0))
        error_set(importer->error, "interrupted");
    if (importer->request->path_count == 1)
        error_set(importer->error, "%s", failure->message);
    sink_warn(importer->sink, "left out: %s", failure->message);
    error_set(&importer->first_failure, "%s", failure->message);
}

void importer_read(struct importer *importer)
{
    const struct import_request *request = importer->request;
    uint64_t *ranks = ranks_of_paths(request->paths, request->path_count);
    for (size_t at = 0; at < request->path_count && !importer->error->failed; at++) {
        struct error failure = {0};
        if (at < importer->first_input || at >= importer->end_input) {
            sink_begin_input(importer->sink, request->paths[at], ranks[at]);
            sink_end_input(importer->sink, false);
        } else if (!read_input(importer, request->paths[at], ranks[at], &failure) &&
                   failure.failed) {
            leave_out(importer, &failure);
        }
    }
    free(ranks);
}

bool importer_check_inputs(struct importer *importer)
{
    if (!sink_kept_an_input(importer->sink))
        error_set(importer->error, "none of the traces can be read%s%s",
                  importer->first_failure.failed ? "; the first: " : "",
                  importer->first_failure.message);
    return !importer->error->failed;
}

static void describe_store(const struct importer *importer, struct overview *overview)
{
    const struct import_request *request = importer->request;
    char *first = path_trimmed(request->paths[0]);
    struct bytes title = {0};
    const char *name = strcmp(first, "-") == 0 ? "stdin" : path_base(first);
    bytes_append_string(&title, request->title ? request->title : name);
    if (request->path_count > 1)
        bytes_printf(&title, " +%zu", request->path_count - 1);
    overview->title = sink_string(importer->sink, bytes_slice(&title));
    if (importer->format)
        overview->format = sink_string(importer->sink, slice_of(importer->format->name));
    overview->stamp = sink_string(importer->sink, slice_of(request->stamp ? request->stamp : ""));
    bytes_free(&title);
    free(first);
}

/* The parts of a parallel import have given theirs already. Only a cached store needs the list. */
static void list_missed_files(const struct importer *importer, struct overview *overview)
{
    struct bytes list = {0};
    bytes_append_string(&list, model_string(importer->model, overview->missed_files));
    missed_files_take(&list);
    if (importer->request->stamp)
        overview->missed_files = sink_string(importer->sink, bytes_slice(&list));
    bytes_free(&list);
}

static unsigned jobs_of(const struct import_request *request)
{
    if (request->jobs)
        return (unsigned)MIN(request->jobs, (uint64_t)MOST_JOBS);
    const unsigned processors = workers_processor_count();
    return MIN(processors, (unsigned)MOST_JOBS_BY_DEFAULT);
}

bool importer_begin(struct importer *importer, const struct import_request *request,
                    const char *store_path, bool replace, struct error *error)
{
    *importer =
        (struct importer){.request = request, .error = error, .end_input = request->path_count};
    workers_allow(jobs_of(request) - 1);
    importer->roles = request->io_map ? roles_read(request->io_map, error) : NULL;
    importer->store = error->failed ? NULL : store_writer_create(store_path, replace, error);
    if (!importer->store)
        return false;
    running.progress = request->progress;
    running.sink_error = error;
    running.interrupted = false;
    const struct sink_options options = {importer->roles, request->align_start, request->progress};
    importer->sink = sink_create(importer->store, &options, error);
    importer->model = store_writer_model(importer->store);
    return true;
}

bool importer_commit(struct importer *importer, bool is_whole)
{
    describe_store(importer, &importer->model->overview);
    list_missed_files(importer, &importer->model->overview);
    if (is_whole) {
        sink_close(importer->sink);
        importer->sink = NULL;
    }
    if (is_whole && importer->request->rank)
        importer->request->rank(importer->store);
    return store_writer_commit(importer->store);
}

void importer_end(struct importer *importer)
{
    if (importer->sink)
        sink_close(importer->sink);
    running.sink_error = NULL;
    store_writer_close(importer->store);
    roles_free(importer->roles);
    workers_allow(0);
}

bool import_alone(const struct import_request *request, const char *store_path, bool replace,
                  struct error *error)
{
    struct importer importer;
    if (importer_begin(&importer, request, store_path, replace, error)) {
        importer_read(&importer);
        if (importer_check_inputs(&importer) && sink_finish(importer.sink))
            importer_commit(&importer, true);
    }
    importer_end(&importer);
    return !error->failed;
}

static size_t count_files(const char *path)
{
    size_t count = 0;
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    if (folder)
        closedir(folder);
    return count;
}

/* A reader that has nothing to read would only add the cost of a merge. */
static unsigned most_readers(const char *path, unsigned jobs)
{
    struct error ignored = {0};
    struct input input;
    char *file = file_of(path, &ignored);
    if (!file)
        return 1;
    const struct format *format =
        input_open(&input, file, NULL, &ignored) ? format_of(input.unread) : NULL;
    input_close(&input);
    free(file);
    if (!format || !format->is_divisible)
        return 1;
    const size_t parts = format->divides_processes ? count_files(path) : jobs;
    return (unsigned)MAX(MIN(parts, (size_t)jobs), 1);
}

/*
 * Merging parts costs a fifth more processor time for separate traces, and over half for the parts
 * of one job. So unless the user asks, only files are read side by side, and only large ones.
 */
static bool is_worth_dividing(const struct import_request *request)
{
    uint64_t total = 0;
    for (size_t at = 0; at < request->path_count; at++) {
        struct stat status;
        if (stat(request->paths[at], &status) == 0 && S_ISREG(status.st_mode))
            total += (uint64_t)status.st_size;
    }
    return request->path_count > 1 && total >= LEAST_DIVIDED_BYTES;
}

static unsigned readers_of(const struct import_request *request)
{
    const unsigned jobs = jobs_of(request);
    if (jobs < 2 || !(request->jobs || is_worth_dividing(request)) ||
        !parallel_import_can_read(request))
        return 1;
    if (request->path_count > 1)
        return (unsigned)MIN((size_t)jobs, request->path_count);
    return most_readers(request->paths[0], jobs);
}

bool import_traces(const struct import_request *request, const char *store_path, bool replace,
                   struct error *error)
{
    const unsigned readers = readers_of(request);
    if (readers == 1)
        return import_alone(request, store_path, replace, error);
    struct import_request share = *request;
    share.jobs = jobs_of(request) / readers;
    return parallel_import_local(readers, &share, store_path, replace, error);
}
