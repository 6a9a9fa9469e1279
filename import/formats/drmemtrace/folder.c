#include "import/formats/drmemtrace/folder.h"

#include <dirent.h>

#include "base/alloc.h"
#include "base/file.h"

enum {
    LARGEST_LOG = 64 << 20
};

/* Unsupported compressions are listed too, so that no thread is silently left out. */
static int is_thread_file(const struct dirent *entry)
{
    static const char *const suffixes[] = {".trace",     ".trace.gz", ".trace.zip",
                                           ".trace.zst", ".trace.sz", ".trace.lz4"};
    const struct slice name = slice_of(entry->d_name);
    for (size_t at = 0; at < COUNT_OF(suffixes); at++)
        if (slice_starts_with(name, "drmemtrace.") && slice_ends_with(name, suffixes[at]))
            return true;
    return false;
}

static thread_files list_threads(const char *folder)
{
    thread_files files = {0};
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_thread_file, alphasort);
    for (int at = 0; at < count; at++) {
        vec_push(&files, path_join(folder, entries[at]->d_name));
        free(entries[at]);
    }
    free(entries);
    return files;
}

void thread_files_free(thread_files *files)
{
    vec_each (char *, file, files)
        free(*file);
    vec_free(files);
}

static char *first_thread(const char *folder)
{
    thread_files files = list_threads(folder);
    char *first = files.count ? alloc_string(files.items[0]) : NULL;
    thread_files_free(&files);
    return first;
}

char *drmemtrace_find_in_folder(const char *folder)
{
    char *below = path_join(folder, "trace");
    char *file = first_thread(folder);
    if (!file)
        file = first_thread(below);
    free(below);
    return file;
}

thread_files drmemtrace_other_threads(const char *path)
{
    const char *name = path_base(path);
    thread_files others = {0};
    char *folder = path_parent(path);
    thread_files all = list_threads(folder);
    vec_each (char *, file, &all) {
        if (strcmp(path_base(*file), name) == 0)
            free(*file);
        else
            vec_push(&others, *file);
    }
    vec_free(&all);
    free(folder);
    return others;
}

bool drmemtrace_read_log(const char *trace_path, const char *name, struct bytes *out)
{
    static const char *const places[] = {".", "../aux", "../raw"};
    if (strcmp(trace_path, "-") == 0)
        return false;
    char *folder = path_parent(trace_path);
    struct bytes path = {0};
    bool found = false;
    for (size_t at = 0; at < COUNT_OF(places) && !found; at++) {
        path.length = 0;
        bytes_printf(&path, "%s/%s/%s", folder, places[at], name);
        found = file_read_whole(bytes_string(&path), LARGEST_LOG, out);
    }
    bytes_free(&path);
    free(folder);
    return found;
}

/* A row of modules.log. */
struct segment {
    bool is_first; /* of its module */
    uint64_t start;
    uint64_t end;
    uint64_t preferred_base; /* may be UNKNOWN */
    struct slice path;
};

/* `columns` names the fields. Binary data can stand before the path, and gives rows that fail. */
static bool parse_segment(struct slice row, struct slice columns, struct segment *segment)
{
    *segment = (struct segment){.is_first = true, .preferred_base = UNKNOWN};
    uint64_t id = 0;
    while (columns.length) {
        const struct slice column = slice_trim(slice_take_until(&columns, ','));
        if (slice_is(column, "path") || slice_starts_with(column, "("))
            break;
        struct slice field = slice_trim(slice_take_until(&row, ','));
        uint64_t value;
        if (!slice_take_hex(&field, &value))
            return false;
        if (slice_is(column, "id"))
            id = value;
        else if (slice_is(column, "containing_id"))
            segment->is_first = value == id;
        else if (slice_is(column, "start") || slice_is(column, "base"))
            segment->start = value;
        else if (slice_is(column, "end"))
            segment->end = value;
        else if (slice_is(column, "preferred_base"))
            segment->preferred_base = value;
    }
    const char *slash = slice_find(row, "/");
    if (!slash || memchr(row.data, '\0', row.length))
        return false;
    segment->path = slice_trim(slice_after(row, (size_t)(slash - row.data)));
    return segment->start < segment->end;
}

static uint64_t bias_of(const struct segment *first)
{
    if (first->preferred_base != UNKNOWN)
        return first->start - first->preferred_base;
    return first->start < FIXED_PROGRAM_END ? 0 : first->start;
}

static bool is_library(struct slice path)
{
    return slice_ends_with(path, ".so") || slice_find(path, ".so.");
}

bool drmemtrace_add_modules(struct code *code, struct slice log)
{
    struct slice columns = slice_of("");
    struct code_module module = {.path = slice_of("")};
    bool has_module = false;
    bool has_program = false;
    while (log.length) {
        struct slice row = slice_take_until(&log, '\n');
        struct segment segment;
        if (slice_take_prefix(&row, "Columns:"))
            columns = row;
        else if (parse_segment(row, columns, &segment) && (segment.is_first || has_module)) {
            if (segment.is_first)
                module = (struct code_module){.path = segment.path, .bias = bias_of(&segment)};
            if (segment.is_first && !has_program && !is_library(segment.path)) {
                code_set_program(code, segment.path);
                module.path = slice_of("");
                has_program = true;
            }
            has_module = true;
            module.start = segment.start;
            module.end = segment.end;
            code_add_module(code, &module);
        }
    }
    return has_program;
}
