#include "views/text/source.h"

#include <sys/stat.h>

#include "base/file.h"
#include "store/evidence.h"
#include "store/quirks.h"
#include "views/reports/profile.h"
#include "views/reports/profile_groups.h"
#include "views/text/labels.h"

enum {
    LARGEST_FILE = 16 << 20,
    TAB_WIDTH = 8,
    METRIC_WIDTH = 8,
    NUMBER_WIDTH = 6
};

void source_forget(struct source_view *source)
{
    free(source->path);
    bytes_free(&source->text);
    vec_free(&source->rows);
    source->path = NULL;
    source->file = 0;
    source->line = 0;
    source->scrolled = 0;
}

/* The name comes from a trace, so only a plain file is opened: a pipe or a device could hang. */
static bool try_path(struct source_view *source, const char *folder, const char *name)
{
    char *path = folder ? path_join(folder, name) : NULL;
    const char *candidate = path ? path : name;
    struct stat status;
    if (stat(candidate, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
        file_read_whole(candidate, LARGEST_FILE, &source->text))
        source->path = realpath(candidate, NULL);
    free(path);
    return source->path != NULL;
}

/* Tries --source-map, then --source-dir with ever shorter suffixes of the name, then the name. */
static void find_file(struct source_view *source, const char *name)
{
    for (size_t at = 0; at < source->paths.map_count; at++) {
        const char *map = source->paths.maps[at];
        const size_t length = strcspn(map, "=");
        if (strncmp(name, map, length) == 0 && try_path(source, map + length + 1, name + length))
            return;
    }
    for (size_t at = 0; at < source->paths.folder_count; at++)
        for (const char *end = name; *end; end = strchrnul(end + 1, '/'))
            if (try_path(source, source->paths.folders[at], end))
                return;
    try_path(source, NULL, name);
}

/* NULL if the line is elsewhere. */
static struct source_row *row_at(struct source_view *source, string_id file, uint32_t line)
{
    const bool here = file == source->file && line >= 1 && line <= source->rows.count;
    return here ? &source->rows.items[line - 1] : NULL;
}

static struct source_row *row_of(struct source_view *source, site_id id)
{
    const struct site *site = model_site(store_model(source->store), id);
    return row_at(source, site->file, site->line);
}

/* Of a condition, the share is that of `true`; of a switch, that of its commonest case. */
static void note_arm(const struct model *model, struct source_row *row,
                     const struct profile_row *arm)
{
    const site_id branch = model_site(model, arm->site)->branch;
    const site_id shown = model_site(model, row->arm)->branch;
    if (branch && (!shown || branch < shown || (branch == shown && arm->share > row->share))) {
        row->arm = arm->site;
        row->share = arm->share;
    }
}

static struct label label_arm(const struct model *model, const struct source_row *row)
{
    const char *name = model_string(model, model_site(model, row->arm)->name);
    const bool is_false = strcmp(name, "if false") == 0;
    return label_printf("%.8s %.16s", number_percent(is_false ? 100 - row->share : row->share).text,
                        is_false || strcmp(name, "if true") == 0 ? "true" : name);
}

static void annotate_sampled_lines(struct source_view *source)
{
    profile_groups lines = profile_groups_compute(source->store, &QUERY_EVERYTHING, GROUP_BY_LINE);
    vec_each (const struct profile_group, line, &lines) {
        struct source_row *row = row_at(source, line->file, line->line);
        if (!row)
            continue;
        row->time = MAX(row->time, line->inclusive);
        row->self = line->self;
        row->function = line->name;
        row->is_estimate |= line->is_estimate;
    }
    vec_free(&lines);
}

static void annotate(struct source_view *source)
{
    const struct model *model = store_model(source->store);
    struct profile profile = profile_compute(source->store, &QUERY_EVERYTHING, false);
    vec_each (const struct profile_row, scope, &profile.rows) {
        /* Scopes on one line are nested, so their times must not be added. */
        struct source_row *row = row_of(source, scope->site);
        const uint64_t amount = profile.event ? scope->inclusive_samples : scope->inclusive;
        if (row) {
            note_arm(model, row, scope);
            row->is_estimate |= scope->is_estimate;
        }
        if (row && amount != UNKNOWN && !trace_samples_time_beside_its_clock(model))
            row->time = MAX(row->time, amount);
    }
    source->has_branches = profile.has_shares;
    vec_free(&profile.rows);
    if (model_has_costs_by_line(model))
        annotate_sampled_lines(source);
    model_each (const struct pattern, pattern, &model->patterns) {
        struct source_row *row = row_of(source, pattern->site);
        if (row && !model_buffer(model, pattern->buffer)->minor)
            row->accesses = count_add(row->accesses, pattern->count);
    }
    model_each (const struct buffer, buffer, &model->buffers) {
        struct source_row *row = row_of(source, buffer->place);
        if (row && buffer->bytes != UNKNOWN)
            row->allocated = count_add(row->allocated, buffer->bytes);
    }
}

/* A function that is known only from stacks has no line, so its hottest stands for it. */
static uint32_t line_of(const struct source_view *source, const struct site *site)
{
    const char *function = model_string(store_model(source->store), site->function);
    const struct source_row *hottest = NULL;
    vec_each (const struct source_row, row, &source->rows)
        if (!site->line && row->function && strcmp(row->function, function) == 0 &&
            (!hottest || row->time > hottest->time))
            hottest = row;
    return hottest ? (uint32_t)(hottest - source->rows.items) + 1 : MAX(site->line, 1U);
}

bool source_follow(struct source_view *source, site_id id)
{
    const struct model *model = store_model(source->store);
    const struct site *site = model_site(model, id);
    if (site->file != source->file) {
        source_forget(source);
        source->file = site->file;
        if (site->file)
            find_file(source, model_string(model, site->file));
        for (struct slice rest = bytes_slice(&source->text); source->path && rest.length;)
            vec_push(&source->rows, (struct source_row){.text = slice_take_until(&rest, '\n')});
        if (source->path)
            annotate(source);
    }
    const uint32_t line = line_of(source, site);
    if (source->line != line)
        source->scrolled = 0;
    source->line = line;
    return source->path != NULL;
}

void source_append_problem(const struct source_view *source, struct bytes *out)
{
    if (source->file)
        bytes_printf(out,
                     "Cannot find %s. Give its folder with --source-dir, or --source-map FROM=TO.",
                     model_string(store_model(source->store), source->file));
    else
        bytes_append_string(out, "The trace gives no source file for the selection.");
}

static void expand_tabs(struct slice text, struct bytes *out)
{
    out->length = 0;
    for (size_t at = 0; at < text.length; at++) {
        if (text.data[at] == '\t')
            bytes_printf(out, "%*s", (int)(TAB_WIDTH - out->length % TAB_WIDTH), "");
        else if (text.data[at] != '\r')
            bytes_append(out, (struct slice){text.data[at] ? &text.data[at] : "?", 1});
    }
}

/* Draws a time or a count so that it ends at `end`. */
static void draw_time(const struct model *model, const struct source_row *row, struct area line,
                      int end, uint64_t time)
{
    const bool timed = trace_samples_time_beside_its_clock(model) ||
                       (trace_has_real_time(model) && model->overview.scopes);
    if (time)
        draw_before(line, end, 0, COLOUR_NEEDED,
                    label_printf("%s%.32s", row->is_estimate ? "~" : "",
                                 (timed ? number_duration(time) : number_compact(time)).text)
                        .text);
}

/* Sampled times have a column for self, and room for their mark. */
static int end_of_metrics(const struct model *model)
{
    return model_has_costs_by_line(model) ? 3 * METRIC_WIDTH + 2 : 2 * METRIC_WIDTH;
}

static void draw_metrics(const struct model *model, const struct source_row *row, struct area line)
{
    const int end = end_of_metrics(model);
    if (row->arm) {
        draw_before(line, end, 0, COLOUR_READ, label_arm(model, row).text);
        return;
    }
    draw_time(model, row, line, METRIC_WIDTH + model_has_costs_by_line(model), row->time);
    draw_time(model, row, line, end - METRIC_WIDTH, row->self);
    if (row->allocated)
        draw_before(line, end, 0, COLOUR_IDLE,
                    label_printf("+%s", number_size_compact(row->allocated).text).text);
    else if (row->accesses)
        draw_before(line, end, 0, COLOUR_READ, number_compact(row->accesses).text);
}

void source_draw(struct source_view *source, struct area area)
{
    const struct model *model = store_model(source->store);
    const int end = end_of_metrics(model);
    struct bytes text = {0};
    draw_repeated(area, 0, 0, area.width, COLOUR_FAINT, glyph_text(GLYPH_RULE, area.canvas->utf8));
    const struct area rows = area_rows(area, 1, area.height);
    if (!source->path) {
        source_append_problem(source, &text);
        draw_paragraph(area_columns(rows, 1, rows.width - 2), COLOUR_PLAIN, bytes_string(&text));
        bytes_free(&text);
        return;
    }
    draw_before(area, METRIC_WIDTH + 1 + model_has_costs_by_line(model), 0, COLOUR_FAINT,
                " total ");
    if (model_has_costs_by_line(model))
        draw_before(area, end - METRIC_WIDTH + 1, 0, COLOUR_FAINT, " self ");
    draw_before(area, end + 1, 0, COLOUR_FAINT, source->has_branches ? " branch " : " memory ");
    const int x = draw_text(area, end + NUMBER_WIDTH, 0, COLOUR_HEADING,
                            label_printf(" %.64s ", path_base(source->path)).text);
    if (!source->has_branches)
        draw_text(area, x, 0, COLOUR_FAINT, "(accesses, or + bytes allocated) ");

    const int64_t natural = (int64_t)source->line - 1 - rows.height / 3;
    const int64_t last_top = MAX((int64_t)source->rows.count - rows.height, 0);
    const int64_t top = MAX(MIN(natural + source->scrolled, last_top), 0);
    if (source->scrolled)
        source->scrolled = (int)(top - natural);
    for (int y = 0; y < rows.height && (size_t)(top + y) < source->rows.count; y++) {
        const struct source_row *row = &source->rows.items[top + y];
        const struct area line = area_rows(rows, y, 1);
        const bool selected = top + y + 1 == source->line;
        draw_metrics(model, row, line);
        draw_before(line, end + NUMBER_WIDTH, 0, selected ? COLOUR_SELECTED_BAR : COLOUR_FAINT,
                    label_printf("%s%lld", selected ? ">" : "", (long long)top + y + 1).text);
        expand_tabs(row->text, &text);
        draw_text(line, end + NUMBER_WIDTH + 1, 0, selected ? COLOUR_HEADING : COLOUR_PLAIN,
                  bytes_string(&text));
    }
    bytes_free(&text);
}
