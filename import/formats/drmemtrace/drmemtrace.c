/* DynamoRIO's drmemtrace: one file, or a folder with a file for each thread of a process. */
#include <inttypes.h>

#include "base/alloc.h"
#include "import/formats/drmemtrace/entries.h"
#include "import/formats/drmemtrace/folder.h"

struct open_file {
    struct input input; /* unused in the first file, which the importer has opened */
    struct trace_file trace;
    bool finished;
};

static enum confidence probe(struct slice head)
{
    return stream_recognises(head) ? CERTAIN : NO_MATCH;
}

static void finish_file(struct sink *sink, struct open_file *file)
{
    const struct stream *stream = &file->trace.stream;
    file->finished = true;
    sink_count_records(sink, stream->records);
    if ((stream->has_footer && !stream->input->cut) || stream->input->error->failed)
        return;
    sink_source(sink)->cut = true;
    sink_warn(sink, "%s is cut short after record %" PRIu64 "; everything before is imported",
              stream->input->name, stream->records);
}

/* Interleaves the threads by timestamp, so that a read comes after the write it depends on. */
static void merge_files(const struct reading *reading, struct traced_process *process,
                        struct open_file *files, size_t count)
{
    while (!reading->input->error->failed) {
        struct open_file *earliest = NULL;
        for (struct open_file *file = files; file < files + count; file++)
            if (!file->finished && (!earliest || file->trace.timestamp < earliest->trace.timestamp))
                earliest = file;
        if (!earliest)
            return;
        if (!entries_take_until_timestamp(process, &earliest->trace))
            finish_file(reading->sink, earliest);
    }
}

static void read_files(const struct reading *reading, struct traced_process *process)
{
    thread_files others =
        reading->folder ? drmemtrace_other_threads(reading->path) : (thread_files){0};
    const size_t count = others.count + 1;
    struct open_file *files = NEW_ARRAY(struct open_file, count);
    bool opened =
        stream_open(&files[0].trace.stream, reading->input, reading->path, reading->progress);
    for (size_t at = 1; at < count && opened; at++) {
        const char *path = others.items[at - 1];
        opened = input_open(&files[at].input, path, reading->progress, reading->input->error) &&
                 stream_open(&files[at].trace.stream, &files[at].input, path, reading->progress);
    }
    merge_files(reading, process, files, count);

    for (size_t at = 0; at < count; at++) {
        stream_close(&files[at].trace.stream);
        input_close(&files[at].input);
    }
    free(files);
    thread_files_free(&others);
}

static void place_modules(const struct reading *reading, const struct traced_process *process)
{
    struct bytes log = {0};
    const bool placed = drmemtrace_read_log(reading->path, "modules.log", &log) &&
                        drmemtrace_add_modules(process->code, bytes_slice(&log));
    bytes_free(&log);
    if (placed)
        return;
    if (reading->executable && process->lowest_instruction < FIXED_PROGRAM_END)
        code_add_module(process->code,
                        &(struct code_module){slice_of(""), 0, 0, FIXED_PROGRAM_END});
    else
        sink_warn(reading->sink,
                  "no modules.log beside %s says where the program was loaded, "
                  "so addresses stand for names",
                  reading->input->name);
}

static bool read_trace(const struct reading *reading)
{
    struct sink *sink = reading->sink;
    struct error *error = reading->input->error;
    *sink_source(sink) = (struct source){
        .clock = CLOCK_INSTRUCTIONS,
        .scopes = EVIDENCE_ALL,
        .accesses = EVIDENCE_ALL,
        .addresses = true,
    };
    const struct code_options options = {reading->path, reading->executable, reading->progress,
                                         error};
    struct traced_process process = {.sink = sink, .process = sink_process(sink, slice_of(""))};
    process.code = code_create(sink, process.process, &options);
    struct bytes functions = {0};
    const bool has_functions = drmemtrace_read_log(reading->path, "funclist.log", &functions);
    if (has_functions)
        process.allocators = heap_find_allocators(bytes_slice(&functions));
    bytes_free(&functions);

    read_files(reading, &process);
    if (process.instructions == 0)
        error_set(error, "%s %s", reading->input->name,
                  sink_source(sink)->cut ? "is cut short before its first instruction"
                                         : "holds no instructions");
    if (!error->failed) {
        if (process.has_function_markers && !has_functions)
            sink_warn(sink, "%s marks function calls, but allocations need its funclist.log too",
                      reading->input->name);
        place_modules(reading, &process);
        code_finish(process.code);
    }
    code_close(process.code);
    entries_free(&process);
    return !error->failed;
}

const struct format drmemtrace_format = {
    .name = "drmemtrace",
    .description = "DynamoRIO drmemtrace files, or a folder of them",
    .probe = probe,
    .read = read_trace,
    .find_in_folder = drmemtrace_find_in_folder,
};
