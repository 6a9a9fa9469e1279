/* The misses of the caches that `catscope replay` has simulated. */
#include "base/map.h"
#include "views/reports/report.h"

enum grouping {
    BY_LEVEL,
    BY_BUFFER,
    BY_LOOP,
    BY_SIZE
};

static const char *const groupings[] = {"level", "buffer", "loop", "size", NULL};

enum {
    HIERARCHY,
    LEVEL,
    SIZE,
    WAYS,
    LINE_SIZE,
    BUFFER,
    LOOP,
    FUNCTION,
    FILE_NAME,
    LINE,
    ACCESSES,
    MISSES,
    WRITE_MISSES,
    RATIO,
    COLUMN_TOTAL
};

static const struct column columns[COLUMN_TOTAL] = {
    [HIERARCHY] = {"hierarchy", "hierarchy", COLUMN_NUMBER},
    [LEVEL] = {"level", "level", COLUMN_NUMBER},
    [SIZE] = {"size", "size", COLUMN_BYTES},
    [WAYS] = {"ways", "ways", COLUMN_NUMBER},
    [LINE_SIZE] = {"line_size", "line", COLUMN_BYTES},
    [BUFFER] = {"buffer", "buffer", COLUMN_NAME},
    [LOOP] = {"loop", "loop", COLUMN_SCOPE},
    [FUNCTION] = {"function", NULL, COLUMN_NAME},
    [FILE_NAME] = {"file", "where", COLUMN_FILE},
    [LINE] = {"line", NULL, COLUMN_NUMBER},
    [ACCESSES] = {"accesses", "accesses", COLUMN_AMOUNT},
    [MISSES] = {"misses", "misses", COLUMN_AMOUNT},
    [WRITE_MISSES] = {"write_misses", NULL, COLUMN_AMOUNT},
    [RATIO] = {"miss_ratio", "ratio", COLUMN_PERCENT},
};

#define SHOWN(column) (1U << (column))
#define CACHE_COLUMNS (SHOWN(HIERARCHY) | SHOWN(LEVEL))
#define PLACE_COLUMNS (SHOWN(FILE_NAME) | SHOWN(LINE))

static const unsigned columns_of[] = {
    [BY_LEVEL] = CACHE_COLUMNS | SHOWN(SIZE) | SHOWN(WAYS) | SHOWN(LINE_SIZE),
    [BY_BUFFER] = CACHE_COLUMNS | PLACE_COLUMNS | SHOWN(BUFFER),
    [BY_LOOP] = CACHE_COLUMNS | PLACE_COLUMNS | SHOWN(LOOP) | SHOWN(FUNCTION),
    [BY_SIZE] = SHOWN(SIZE),
};

struct miss_row {
    struct cache_level cache;
    string_id buffer;
    site_id site; /* the loop, or the place of the buffer */
    uint64_t accesses;
    uint64_t misses;
    uint64_t write_misses;
    size_t number;
};

typedef VEC(struct miss_row) miss_rows;

static int compare_rows(const void *a, const void *b)
{
    const struct miss_row *left = a;
    const struct miss_row *right = b;
    return FIRST_ORDER(COMPARE(left->cache.hierarchy, right->cache.hierarchy),
                       COMPARE(left->cache.level, right->cache.level),
                       COMPARE(right->misses, left->misses), COMPARE(left->number, right->number));
}

static miss_rows add_up(const struct model *model, const struct query *query)
{
    struct intern keys = {0};
    miss_rows rows = {0};
    model_each (const struct cache_count, count, &model->cache_counts) {
        if (!query_has_track(query, count->track) || count->level >= model->cache_levels.count)
            continue;
        struct miss_row key = {.cache = *model_cache_level(model, count->level),
                               .number = rows.count};
        if (query->grouping == BY_BUFFER) {
            key.buffer = model_buffer(model, count->buffer)->name;
            key.site = model_buffer(model, count->buffer)->place;
        } else if (query->grouping == BY_LOOP) {
            key.site = model_context(model, count->context)->site;
        }
        const uint32_t number = intern_add(&keys, INTERN_WORDS(count->level, key.buffer, key.site));
        if (!rows.count || number > rows.count)
            vec_push(&rows, key);
        struct miss_row *row = &rows.items[number - 1];
        row->accesses = count_add(row->accesses, count->accesses);
        row->misses = count_add(row->misses, count->misses);
        row->write_misses = count_add(row->write_misses, count->write ? count->misses : 0);
    }
    intern_free(&keys);
    vec_sort(&rows, compare_rows);
    return rows;
}

static miss_rows list_curve(const struct model *model)
{
    miss_rows rows = {0};
    model_each (const struct curve_point, point, &model->miss_curve)
        vec_push(&rows, (struct miss_row){.cache.size = point->size,
                                          .accesses = point->accesses,
                                          .misses = point->misses});
    return rows;
}

static void describe(const struct table *table, size_t index, struct value *values)
{
    const struct model *model = table->model;
    const struct miss_row *row = (const struct miss_row *)table->rows + index;
    const struct site *site = model_site(model, row->site);
    values[HIERARCHY] = value_number((uint64_t)row->cache.hierarchy + 1);
    values[LEVEL] = value_number((uint64_t)row->cache.level + 1);
    values[SIZE] = value_number(row->cache.size);
    values[WAYS] = value_number(row->cache.ways);
    values[LINE_SIZE] = value_number(row->cache.line);
    values[BUFFER] = row->buffer ? value_string(model, row->buffer) : value_text("[other]");
    values[LOOP] = value_string(model, site->name);
    values[FUNCTION] = value_string(model, site->function);
    values[FILE_NAME] = value_string(model, site->file);
    values[LINE] = value_line(site->line);
    values[ACCESSES] = value_number(row->accesses);
    values[MISSES] = value_number(row->misses);
    values[WRITE_MISSES] = value_number(row->write_misses);
    if (row->accesses)
        values[RATIO] = value_real(100.0 * (double)row->misses / (double)row->accesses);
}

static void build(struct store *store, const struct query *query, struct table *table)
{
    const struct model *model = store_model(store);
    const miss_rows rows = query->grouping == BY_SIZE ? list_curve(model) : add_up(model, query);
    table_set_columns(table, columns, COLUMN_TOTAL);
    for (size_t column = 0; column < ACCESSES; column++)
        if (!(columns_of[query->grouping] & SHOWN(column)))
            table->columns[column].key = NULL;
    if (query->grouping == BY_SIZE)
        table->columns[WRITE_MISSES].key = NULL;
    if (!model->cache_levels.count ||
        model_cache_level(model, model->cache_levels.count - 1)->hierarchy == 0)
        table->columns[HIERARCHY].title = NULL;
    table->rows = rows.items;
    table->row_count = rows.count;
    table->describe = describe;

    if (!model->cache_levels.count)
        report_note(
            table,
            "No caches were simulated. Record with --mode skeleton --detail all --keep DIR, and "
            "run `catscope replay DIR --cache 32K:8:64 -o STORE`.");
    else if (query->grouping == BY_SIZE)
        report_note(table,
                    "For all threads, each with a fully associative cache of 64-byte lines.");
}

const struct report misses_report = {
    .name = "misses",
    .description = "simulated cache misses by level, buffer or loop, or by the cache's size",
    .accepts = ACCEPTS_TRACKS,
    .groupings = groupings,
    .build = build,
};
