#include "views/reports/io.h"

#include <ctype.h>

#include "base/alloc.h"
#include "store/uses.h"
#include "views/reports/report.h"

const char *const file_grouping_names[] = {
    [FILES_BY_PATH] = "file", [FILES_BY_PATTERN] = "pattern", [FILES_BY_FOLDER] = "folder", NULL};

static void name_group(const char *path, enum file_grouping grouping, struct bytes *name)
{
    const char *slash = strrchr(path, '/');
    const char *base = slash && grouping != FILES_BY_PATH ? slash + 1 : path + strlen(path);
    bytes_assign(name, (struct slice){path, (size_t)(base - path)});
    for (const char *letter = base; *letter && grouping == FILES_BY_PATTERN; letter++)
        if (!isdigit((unsigned char)*letter))
            bytes_append_byte(name, *letter);
        else if (!isdigit((unsigned char)letter[1]))
            bytes_append_byte(name, '*');
}

/* The uses of one process follow one another. */
static void add_use(struct file_row *row, const struct file_use *use)
{
    struct file_use *all = &row->all;
    const uint64_t time = file_use_time(use);
    all->start = row->processes ? MIN(all->start, use->start) : use->start;
    all->end = MAX(all->end, use->end);
    if (use->process != all->process) {
        all->process = use->process;
        row->processes++;
        row->time_of_last = 0;
    }
    row->time_of_last = count_add(row->time_of_last, time);
    if (row->time_of_last >= row->time_of_slowest) {
        row->slowest = use->process;
        row->time_of_slowest = row->time_of_last;
    }
    if (use->where.context && time >= row->longest_use) {
        all->where = use->where;
        row->longest_use = time;
    }
    all->calls = count_add(all->calls, use->calls);
    all->opens = count_add(all->opens, use->opens);
    all->stats = count_add(all->stats, use->stats);
    all->read_bytes = count_add(all->read_bytes, use->read_bytes);
    all->written_bytes = count_add(all->written_bytes, use->written_bytes);
    all->system_time = count_add(all->system_time, use->system_time);
    all->library_time = count_add(all->library_time, use->library_time);
}

static int compare_rows(const void *a, const void *b)
{
    const struct file_row *left = a;
    const struct file_row *right = b;
    return FIRST_ORDER(COMPARE(file_use_time(&right->all), file_use_time(&left->all)),
                       strcmp(left->path, right->path));
}

struct file_rows io_compute(const struct model *model, const struct query *query)
{
    struct file_rows files = {0};
    bool *chosen = query_processes(query, model);
    struct bytes name = {0};
    model_each (const struct file_use, whole, &model->file_uses) {
        struct file_use use = *whole;
        if (!chosen[use.process] || !file_use_clip(&use, query->range))
            continue;
        name_group(model_string(model, use.path), (enum file_grouping)query->grouping, &name);
        const uint32_t id = intern_add(&files.paths, slice_of(bytes_string(&name)));
        if (id > files.rows.count)
            vec_push(&files.rows, (struct file_row){.path = intern_key(&files.paths, id).data});
        add_use(&files.rows.items[id - 1], &use);
    }
    bytes_free(&name);
    free(chosen);
    vec_sort(&files.rows, compare_rows);
    return files;
}

void io_free(struct file_rows *files)
{
    vec_free(&files->rows);
    intern_free(&files->paths);
}

enum {
    TIME,
    LIBRARY_TIME,
    READ_BYTES,
    WRITTEN_BYTES,
    CALLS,
    OPENS,
    STATS,
    RANKS,
    PATH,
    LONGEST_RANK_TIME,
    FILE_NAME,
    LINE
};

static const struct column columns[] = {
    [TIME] = {"time", "time", COLUMN_TIME},
    [LIBRARY_TIME] = {"library_time", "library", COLUMN_TIME},
    [READ_BYTES] = {"read_bytes", "read", COLUMN_BYTES},
    [WRITTEN_BYTES] = {"written_bytes", "written", COLUMN_BYTES},
    [CALLS] = {"calls", "calls", COLUMN_AMOUNT},
    [OPENS] = {"opens", "opens", COLUMN_AMOUNT},
    [STATS] = {"stats", "stats", COLUMN_AMOUNT},
    [RANKS] = {"ranks", "ranks", COLUMN_AMOUNT},
    [PATH] = {"path", "path", COLUMN_PATH},
    [LONGEST_RANK_TIME] = {"longest_rank_time", NULL, COLUMN_TIME},
    [FILE_NAME] = {"file", NULL, COLUMN_FILE},
    [LINE] = {"line", NULL, COLUMN_NUMBER},
};

static void describe(const struct table *table, size_t index, struct value *values)
{
    const struct file_row *row = &((const struct file_rows *)table->rows)->rows.items[index];
    const struct site *place = model_site(table->model, row->all.where.place);
    values[TIME] = value_number(file_use_time(&row->all));
    values[LIBRARY_TIME] = value_number(row->all.library_time);
    values[READ_BYTES] = value_number(row->all.read_bytes);
    values[WRITTEN_BYTES] = value_number(row->all.written_bytes);
    values[CALLS] = value_number(row->all.calls);
    values[OPENS] = value_number(row->all.opens);
    values[STATS] = value_number(row->all.stats);
    values[RANKS] = value_number(row->processes);
    values[PATH] = value_text(row->path);
    values[LONGEST_RANK_TIME] = value_number(row->time_of_slowest);
    values[FILE_NAME] = value_string(table->model, place->file);
    values[LINE] = value_line(place->line);
}

static void build(struct store *store, const struct query *query, struct table *table)
{
    const struct model *model = store_model(store);
    struct file_rows *files = NEW(struct file_rows);
    *files = io_compute(model, query);
    table_set_columns(table, columns, COUNT_OF(columns));
    table->rows = files;
    table->row_count = files->rows.count;
    table->describe = describe;

    bool has_library_time = false;
    bool has_patterns = false;
    vec_each (const struct file_row, row, &files->rows) {
        has_library_time |= row->all.library_time > 0;
        has_patterns |= query->grouping == FILES_BY_PATH && strchr(row->path, '*');
    }
    if (!files->rows.count)
        report_note(table, model->file_uses.count
                               ? "No file is used here."
                               : "This trace names no files. `catscope record` does.");
    if (has_library_time)
        report_note(table, "\"library\" is the part of the time that goes to formatting or to "
                           "MPI-IO, outside system calls. It is an estimate.");
    if (has_patterns)
        report_note(table, "A path with * adds up the files whose names the log had no room for.");
    if (files->rows.count && query_is_ranged(query))
        report_note(table, "Totals are kept by interval, and one that the range cuts counts in "
                           "proportion.");
}

static void release(struct table *table)
{
    io_free(table->rows);
}

const struct report io_report = {
    .name = "io",
    .description = "time and bytes by file",
    .accepts = ACCEPTS_RANGE | ACCEPTS_TRACKS,
    .groupings = file_grouping_names,
    .build = build,
    .release = release,
};
