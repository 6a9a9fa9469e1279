/*
 * A trace's marks are one text file, with a line for each. Ids change when a trace is imported
 * again, so the file is named after the trace's content, and scopes, buffers and tracks are
 * checksums of their names. catscope(1) gives the layout.
 */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/file.h"
#include "tui/explorer/view_state.h"

#define BEFORE_VERSION "catscope marks "

enum {
    VERSION = 1,
    LARGEST_FILE = 1 << 20
};

/* The numbers of a line, after its name and pane. New ones go at the end. */
enum field {
    AT,
    WINDOW_START,
    WINDOW_END,
    RANGE_START,
    RANGE_END,
    TRACK,
    CONTEXT,
    BUFFER,
    BUFFER_LEADS,
    FIELD_COUNT
};

static uint64_t add_name(uint64_t checksum, const struct model *model, string_id name,
                         uint64_t number)
{
    struct bytes text = {0};
    bytes_printf(&text, "%s\n%" PRIu64 "\n", model_string(model, name), number);
    checksum = crc32(checksum, (const Bytef *)text.data, (uInt)text.length);
    bytes_free(&text);
    return checksum;
}

/* The caller frees it. NULL if neither HOME nor XDG_STATE_HOME is set. */
static char *marks_path(const struct model *model)
{
    const struct overview *overview = &model->overview;
    uint64_t checksum = add_name(0, model, overview->format, model_time(model, overview->end));
    checksum = add_name(checksum, model, overview->command, (uint64_t)overview->origin);
    char *folder = path_xdg("XDG_STATE_HOME", ".local/state");
    char *path =
        folder ? path_join(
                     folder,
                     label_printf("marks/%" PRIu64 "-%08" PRIx64, overview->events, checksum).text)
               : NULL;
    free(folder);
    return path;
}

/* The checksum of every track, context or buffer, by id. The caller frees them. */
static uint64_t *checksums_of(const struct model *model, enum field field, size_t *count)
{
    *count = field == TRACK ? model->tracks.count
                            : (field == BUFFER ? model->buffers.count : model->contexts.count);
    uint64_t *sums = NEW_ARRAY(uint64_t, *count);
    size_t context_count;
    uint64_t *contexts = field == BUFFER ? checksums_of(model, CONTEXT, &context_count) : sums;
    for (size_t id = 1; id < *count; id++) {
        if (field == TRACK) {
            const struct process *process = model_process(model, model_track(model, id)->process);
            sums[id] = add_name(add_name(0, model, process->name, process->rank), model,
                                model_track(model, id)->name, 0);
        } else if (field == BUFFER) {
            const struct buffer *buffer = model_buffer(model, id);
            sums[id] = add_name(contexts[buffer->context], model, buffer->name,
                                model_site(model, buffer->place)->line);
        } else {
            const struct context *context = model_context(model, id);
            const struct site *site = model_site(model, context->site);
            sums[id] = add_name(sums[context->parent], model, site->name,
                                map_key(site->line, model_site(model, context->call_site)->line));
        }
    }
    if (contexts != sums)
        free(contexts);
    return sums;
}

static uint64_t checksum_of(const struct model *model, enum field field, uint32_t id)
{
    size_t count;
    uint64_t *sums = checksums_of(model, field, &count);
    const uint64_t checksum = sums[id];
    free(sums);
    return checksum;
}

/* The first id with this checksum, or 0. */
static uint32_t id_of(const struct model *model, enum field field, uint64_t checksum)
{
    size_t count;
    uint64_t *sums = checksums_of(model, field, &count);
    uint32_t id = 0;
    while (id < count && sums[id] != checksum)
        id++;
    free(sums);
    return id < count ? id : 0;
}

static void append_line(const struct model *model, char name, const struct view_state *place,
                        struct bytes *out)
{
    const uint64_t fields[FIELD_COUNT] = {
        [AT] = place->selection.at,
        [WINDOW_START] = place->window.start,
        [WINDOW_END] = place->window.end,
        [RANGE_START] = place->range.start,
        [RANGE_END] = place->range.end,
        [TRACK] = checksum_of(model, TRACK, place->selection.track),
        [CONTEXT] = checksum_of(model, CONTEXT, place->selection.context),
        [BUFFER] = checksum_of(model, BUFFER, place->selection.buffer),
        [BUFFER_LEADS] = place->selection.buffer_leads,
    };
    bytes_printf(out, "%c %s", name, action_name(place->pane));
    for (enum field field = 0; field < FIELD_COUNT; field++)
        bytes_printf(out, " %" PRIu64, fields[field]);
    bytes_append_byte(out, '\n');
}

/* The lines after the first; none if there is no such file, or if it is refused. */
static struct slice read_lines(const char *path, struct bytes *text, struct error *error)
{
    struct slice lines =
        path && file_read_whole(path, LARGEST_FILE, text) ? bytes_slice(text) : slice_of("");
    struct slice first = slice_take_until(&lines, '\n');
    uint64_t version;
    if (!slice_take_prefix(&first, BEFORE_VERSION) || !slice_take_decimal(&first, &version) ||
        version <= VERSION)
        return lines;
    error_set(error, "The marks are of version %" PRIu64 ", from a newer catscope: %s", version,
              path);
    return slice_of("");
}

/* Another catscope may be reading it, so write a temporary file and rename that. */
static bool replace_file(const char *path, struct slice text)
{
    char *folder = path_parent(path);
    char *draft = path_join(folder, ".draft-XXXXXX");
    const int descriptor = file_make_folders(folder) ? mkstemp(draft) : -1;
    const bool written =
        descriptor >= 0 && file_write_all(descriptor, text) && rename(draft, path) == 0;
    if (descriptor >= 0) {
        close(descriptor);
        if (!written)
            unlink(draft);
    }
    free(draft);
    free(folder);
    return written;
}

bool mark_save(const struct model *model, char name, const struct view_state *place,
               struct error *error)
{
    char *path = marks_path(model);
    if (!path)
        return error_set(error, "cannot keep marks: neither HOME nor XDG_STATE_HOME is set");
    struct bytes old = {0};
    struct bytes text = {0};
    bytes_printf(&text, BEFORE_VERSION "%d\n", VERSION);
    for (struct slice rest = read_lines(path, &old, error); rest.length;) {
        const struct slice line = slice_take_until(&rest, '\n');
        if (line.length && line.data[0] != name)
            bytes_printf(&text, "%.*s\n", (int)line.length, line.data);
    }
    append_line(model, name, place, &text);
    if (!error->failed && !replace_file(path, bytes_slice(&text)))
        error_set_errno(error, "cannot write %s", path);
    bytes_free(&old);
    bytes_free(&text);
    free(path);
    return !error->failed;
}

static bool parse_line(const struct model *model, struct slice line, struct view_state *place)
{
    slice_take_until(&line, ' ');
    const enum action pane = action_named(slice_take_until(&line, ' '));
    uint64_t fields[FIELD_COUNT];
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        slice_take_blanks(&line);
        if (!slice_take_decimal(&line, &fields[field]))
            return false;
    }
    *place = (struct view_state){
        .pane = pane,
        .selection = {.context = id_of(model, CONTEXT, fields[CONTEXT]),
                      .buffer = id_of(model, BUFFER, fields[BUFFER]),
                      .track = id_of(model, TRACK, fields[TRACK]),
                      .at = fields[AT]},
        .range = {fields[RANGE_START], fields[RANGE_END]},
        .window = {fields[WINDOW_START], fields[WINDOW_END]},
    };
    struct selection *selection = &place->selection;
    selection->buffer_leads = fields[BUFFER_LEADS] && selection->buffer;
    selection->site = selection->buffer_leads ? model_buffer(model, selection->buffer)->place
                                              : model_context(model, selection->context)->site;
    return place->window.start < place->window.end &&
           place->window.end <= model->overview.end + 1 && place->range.start <= place->range.end;
}

bool mark_load(const struct model *model, char name, struct view_state *place, struct error *error)
{
    char *path = marks_path(model);
    struct bytes text = {0};
    bool found = false;
    for (struct slice rest = read_lines(path, &text, error); rest.length && !found;) {
        const struct slice line = slice_take_until(&rest, '\n');
        found = line.length && line.data[0] == name && parse_line(model, line, place);
    }
    bytes_free(&text);
    free(path);
    return found || error_set(error, "There is no mark %c.", name);
}
