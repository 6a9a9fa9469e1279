/* The path report: what lies on the critical path of a step or a range. */
#include "views/path/path.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "views/gpu/gpu.h"
#include "views/reports/report.h"

enum grouping {
    BY_SCOPE,
    BY_LEG
};

struct path_rows {
    struct store *store;
    struct path path;
    const path_parts *parts;
    uint64_t step;     /* UNKNOWN for a range */
    struct label name; /* these two of the row that was last described */
    struct label track;
};

enum {
    STEP,
    START,
    TIME,
    SHARE,
    KIND,
    RANK,
    TRACK,
    NAME,
    FILE_NAME,
    LINE
};

static const struct column columns[] = {
    [STEP] = {"step", NULL, COLUMN_NUMBER},       [START] = {"start", NULL, COLUMN_TIME},
    [TIME] = {"time", "time", COLUMN_TIME},       [SHARE] = {"share", "share", COLUMN_PERCENT},
    [KIND] = {"kind", "kind", COLUMN_TEXT},       [RANK] = {"rank", NULL, COLUMN_NUMBER},
    [TRACK] = {"track", "track", COLUMN_TEXT},    [NAME] = {"name", "name", COLUMN_NAME},
    [FILE_NAME] = {"file", "where", COLUMN_FILE}, [LINE] = {"line", NULL, COLUMN_NUMBER},
};

static void describe(const struct table *table, size_t index, struct value *values)
{
    const struct model *model = table->model;
    struct path_rows *rows = table->rows;
    const struct path_part *part = &rows->parts->items[index];
    const struct site *line =
        model_site(model, gpu_line_behind(rows->store, part->context, part->track, part->at));
    rows->name = path_part_label(model, part);
    rows->track = path_track_label(model, part->track);
    values[STEP] = value_number(rows->step);
    values[START] = value_number(part->when.start);
    values[TIME] = value_number(part->time);
    values[SHARE] = value_real(100 * (double)part->time /
                               (double)(rows->path.when.end - rows->path.when.start));
    values[KIND] = value_text(path_kind_name(part->kind));
    values[RANK] =
        value_number(model_process(model, model_track(model, part->track)->process)->rank);
    values[TRACK] = value_text(rows->track.text);
    values[NAME] = value_text(rows->name.text);
    values[FILE_NAME] = value_string(model, line->file);
    values[LINE] = value_line(line->line);
}

/* Fails if there is no such step. */
static bool follow(const struct query *query, struct path_rows *rows, struct bytes *note)
{
    struct main_steps steps =
        query_is_ranged(query) ? (struct main_steps){0} : steps_find(rows->store, query);
    const struct main_step *chosen = path_choose_step(&steps, query->step - 1, UNKNOWN);
    if (chosen) {
        rows->step = chosen->number;
        rows->path = path_of_step(rows->store, chosen);
        bytes_printf(note, "The critical path of step %" PRIu64 "%s takes ", chosen->number,
                     query->step || steps.rows.count == 1 ? "" : ", the longest,");
    } else if (!query->step) {
        rows->path = path_of_range(rows->store, query);
        bytes_printf(note, "The critical path of the %s takes ",
                     query_is_ranged(query) ? "range" : "run");
    } else {
        bytes_printf(note,
                     "The trace has no step %" PRIu64 " in detail. `report steps` lists them.",
                     query->step - 1);
    }
    vec_free(&steps.rows);
    return chosen || !query->step;
}

static void build(struct store *store, const struct query *query, struct table *table)
{
    struct path_rows *rows = NEW(struct path_rows);
    *rows = (struct path_rows){.store = store, .step = UNKNOWN};
    rows->parts = query->grouping == BY_LEG ? &rows->path.legs : &rows->path.scopes;
    table->rows = rows;
    table->describe = describe;
    table_set_columns(table, columns, COUNT_OF(columns));
    if (query->grouping == BY_LEG) {
        table->columns[START].title = "start";
        table->columns[NAME].title = "its longest piece";
    }
    report_note(table, path_missing(table->model));
    if (path_missing(table->model) || !follow(query, rows, &table->note))
        return;
    table->row_count = rows->parts->count;
    path_append_kinds(&rows->path, &table->note);
    bytes_append_string(&table->note, ".");
    report_note(table, path_caveat(table->model));
    if (query->grouping == BY_LEG && table->row_count &&
        rows->path.legs.items->when.start > rows->path.when.start)
        report_note(table, "Only its last legs are listed.");
}

static void release(struct table *table)
{
    path_free(&((struct path_rows *)table->rows)->path);
}

const struct report path_report = {
    .name = "path",
    .description = "the critical path of a step, over threads, streams and ranks",
    .accepts = ACCEPTS_RANGE | ACCEPTS_TRACKS | ACCEPTS_SCOPE | ACCEPTS_STEP,
    .groupings = (const char *const[]){[BY_SCOPE] = "scope", [BY_LEG] = "leg", NULL},
    .build = build,
    .release = release,
};
