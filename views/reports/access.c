#include "views/reports/access.h"

#include "base/alloc.h"
#include "base/map.h"
#include "base/recent_lines.h"
#include "store/evidence.h"
#include "views/data/counts.h"
#include "views/reports/report.h"
#include "views/text/labels.h"

struct row_key {
    uint64_t words[7];
};

enum grouping {
    BY_BUFFER,
    BY_GROUP, /* the same buffer of all ranks */
    BY_GROUP_AND_LOOP
};

static struct row_key key_of(const struct model *model, pattern_id id, enum grouping grouping)
{
    const struct pattern *pattern = model_pattern(model, id);
    const struct site *site = model_site(model, pattern->site);
    /* A static source has no lines, so its scopes stand in for them. */
    const site_id scope = site->function ? 0 : model_context(model, pattern->context)->site;
    return (struct row_key){{
        map_key(grouping == BY_BUFFER ? pattern->buffer
                                      : model_buffer(model, pattern->buffer)->group,
                site->function),
        map_key(site->file, site->line),
        map_key(pattern->subset, scope),
        map_key(pattern->write, pattern->conditional),
        pattern->access_class,
        (uint64_t)pattern_source_stride(pattern),
        grouping == BY_GROUP_AND_LOOP ? traffic_loop_of(model, pattern) : 0,
    }};
}

static bool is_wanted(const struct model *model, const struct query *query, buffer_id buffer)
{
    return query->all || !model_buffer(model, buffer)->minor;
}

/* The accesses of each pattern within the range, by id. The caller frees them. */
static uint64_t *count_by_pattern(struct store *store, const struct query *query)
{
    const struct model *model = store_model(store);
    uint64_t *counts = NEW_ARRAY(uint64_t, model->patterns.count);
    if (!query_is_ranged(query)) {
        for (pattern_id id = 1; id < model->patterns.count; id++)
            counts[id] = model_pattern(model, id)->count;
        return counts;
    }
    for (buffer_id buffer = 1; buffer < model->buffers.count; buffer++) {
        if (!is_wanted(model, query, buffer))
            continue;
        struct series series = store_series(store, SERIES_ACCESSES, buffer, 0);
        const uint64_t end = series_count_before(&series, query->range.end);
        union item item;
        for (uint64_t at = series_count_before(&series, query->range.start);
             at < end && series_get(&series, at, &item); at++)
            counts[item.access.pattern] =
                count_add(counts[item.access.pattern], item.access.weight);
    }
    return counts;
}

static int compare_rows(const void *a, const void *b)
{
    const struct access_row *left = a;
    const struct access_row *right = b;
    return left->count != right->count ? COMPARE(right->count, left->count)
                                       : COMPARE(left->pattern, right->pattern);
}

size_t access_cache_levels(const struct model *model, const struct query *query)
{
    const size_t levels = query_is_ranged(query) ? 0 : first_hierarchy_levels(model);
    return MIN(levels, (size_t)ACCESS_CACHE_LEVELS);
}

/* Misses are counted by site, context, buffer and track, as patterns are. */
static void add_misses(const struct model *model, size_t levels, const uint32_t *row_of_pattern,
                       access_rows *rows)
{
    struct intern keys = {0};
    struct map row_of_key = {0};
    for (pattern_id id = 1; id < model->patterns.count; id++) {
        const struct pattern *pattern = model_pattern(model, id);
        const uint32_t key =
            intern_add(&keys, INTERN_WORDS(pattern->site, pattern->context, pattern->buffer,
                                           pattern->track, pattern->write));
        map_set(&row_of_key, key, row_of_pattern[id]);
    }
    model_each (const struct cache_count, count, &model->cache_counts) {
        const uint32_t key =
            intern_find(&keys, INTERN_WORDS(count->site, count->context, count->buffer,
                                            count->track, count->write));
        const uint64_t row = map_get(&row_of_key, key);
        if (row && count->level < levels)
            rows->items[row - 1].misses[count->level] += count->misses;
    }
    intern_free(&keys);
    map_free(&row_of_key);
}

/* The context whose self time includes that of a pattern: its own, or the nearest with any. */
static context_id timed_context(const struct model *model, const struct scope_times *times,
                                context_id context)
{
    while (context && !times->of_context[context].timed_inclusive)
        context = model_context(model, context)->parent;
    return context;
}

static void add_times(const struct model *model, const struct scope_times *times,
                      const uint64_t *counts, const uint32_t *row_of_pattern, access_rows *rows)
{
    double *accesses = NEW_ARRAY(double, model->contexts.count);
    for (int pass = 0; pass < 2; pass++) {
        for (pattern_id id = 1; id < model->patterns.count; id++) {
            const struct pattern *pattern = model_pattern(model, id);
            if (!row_of_pattern[id] || counts[id] == UNKNOWN)
                continue;
            const context_id context = timed_context(model, times, pattern->context);
            if (pass == 0)
                accesses[context] += (double)counts[id];
            else
                rows->items[row_of_pattern[id] - 1].time +=
                    (uint64_t)((double)times->of_context[context].timed_self * (double)counts[id] /
                               accesses[context]);
        }
    }
    free(accesses);
}

static void add_pattern(const struct model *model, pattern_id id, uint64_t count,
                        struct line_traffic traffic, struct access_row *row)
{
    const struct pattern *pattern = model_pattern(model, id);
    const struct line_traffic bytes =
        traffic_share((struct line_traffic){pattern->bytes, 0}, count, pattern->count);
    const bool is_known = !label_missing_classes(model) && trace_has_addresses(model);
    row->count = count_add(row->count, count);
    row->bytes = count_add(row->bytes, bytes.fetched);
    row->is_estimate |= pattern->estimated > 0;
    traffic_add(&row->traffic, is_known ? traffic_share(traffic, count, pattern->count)
                                        : (struct line_traffic){UNKNOWN, UNKNOWN});
}

static access_rows compute(struct store *store, const struct query *query, enum grouping grouping,
                           const struct scope_times *times)
{
    const struct model *model = store_model(store);
    uint64_t *counts = count_by_pattern(store, query);
    struct line_traffic *traffic = traffic_by_pattern(model);
    struct intern keys = {0};
    access_rows rows = {0};
    uint32_t *row_of_pattern = NEW_ARRAY(uint32_t, model->patterns.count); /* + 1 */
    for (pattern_id id = 1; id < model->patterns.count; id++) {
        const struct pattern *pattern = model_pattern(model, id);
        if (!counts[id] || !is_wanted(model, query, pattern->buffer) ||
            !query_has_track(query, pattern->track))
            continue;
        const struct row_key key = key_of(model, id, grouping);
        const uint32_t number = intern_add(&keys, (struct slice){(const char *)&key, sizeof key});
        vec_extend(&rows, number);
        row_of_pattern[id] = number;
        struct access_row *row = &rows.items[number - 1];
        add_pattern(model, id, counts[id], traffic[id], row);
        if (counts[id] > counts[row->pattern])
            row->pattern = id;
    }
    const size_t levels = access_cache_levels(model, query);
    if (rows.count && levels)
        add_misses(model, levels, row_of_pattern, &rows);
    if (rows.count && times && times->of_context)
        add_times(model, times, counts, row_of_pattern, &rows);
    free(row_of_pattern);
    vec_sort(&rows, compare_rows);
    intern_free(&keys);
    free(traffic);
    free(counts);
    return rows;
}

access_rows access_compute(struct store *store, const struct query *query)
{
    return compute(store, query, BY_BUFFER, NULL);
}

access_rows access_compute_by_loop(struct store *store, const struct query *query,
                                   const struct scope_times *times)
{
    return compute(store, query, BY_GROUP_AND_LOOP, times);
}

/* The report */

enum {
    BUFFER,
    FUNCTION,
    FILE_NAME,
    LINE,
    MODE,
    CLASS,
    STRIDE,
    COUNT,
    SUBSET,
    SCOPE,
    CONDITIONAL,
    BYTES,
    LINE_USE,
    MISSES,
    ESTIMATED
};

static const struct column columns[] = {
    [BUFFER] = {"buffer", "buffer", COLUMN_NAME},
    [FUNCTION] = {"function", "function", COLUMN_NAME},
    [FILE_NAME] = {"file", "where", COLUMN_FILE},
    [LINE] = {"line", NULL, COLUMN_NUMBER},
    [MODE] = {"mode", "mode", COLUMN_TEXT},
    [CLASS] = {"class", "class", COLUMN_TEXT},
    [STRIDE] = {"stride", "stride", COLUMN_STRIDE},
    [COUNT] = {"count", "count", COLUMN_AMOUNT},
    [SUBSET] = {"subset", "subset", COLUMN_TEXT},
    [SCOPE] = {"scope", NULL, COLUMN_NAME},
    [CONDITIONAL] = {"conditional", NULL, COLUMN_FLAG},
    [BYTES] = {"bytes", NULL, COLUMN_BYTES},
    [LINE_USE] = {"line_use", "line use", COLUMN_PERCENT},
    [MISSES] = {"misses", "misses", COLUMN_AMOUNT},
    [ESTIMATED] = {"estimated", NULL, COLUMN_FLAG},
};

static void describe(const struct table *table, size_t index, struct value *values)
{
    const struct model *model = table->model;
    const struct access_row *row = (const struct access_row *)table->rows + index;
    const struct pattern *pattern = model_pattern(model, row->pattern);
    const struct site *site = model_site(model, pattern->site);
    values[BUFFER] = value_string(model, model_buffer(model, pattern->buffer)->name);
    values[FUNCTION] = value_string(model, site->function);
    values[FILE_NAME] = value_string(model, site->file);
    values[LINE] = value_line(site->line);
    values[MODE] = value_text(pattern->write ? "write" : "read");
    values[MODE].known = pattern->write || !trace_confuses_modes(model);
    values[CLASS] = value_text(access_class_name(pattern->access_class));
    values[STRIDE] = value_stride(pattern_source_stride(pattern));
    values[COUNT] = value_number(row->count);
    values[SUBSET] = value_string(model, pattern->subset);
    values[SCOPE] = value_string(model, model_context_site(model, pattern->context)->name);
    values[CONDITIONAL] = value_flag(pattern->conditional);
    values[BYTES] = value_number(row->bytes);
    values[LINE_USE] = value_real(traffic_line_use(row->traffic));
    values[MISSES] =
        value_number(row->traffic.fetched == UNKNOWN
                         ? UNKNOWN
                         : (row->traffic.fetched + CACHE_LINE_BYTES / 2) / CACHE_LINE_BYTES);
    values[ESTIMATED] = value_flag(row->is_estimate);
    values[COUNT].is_estimate = row->is_estimate;
}

static void build(struct store *store, const struct query *query, struct table *table)
{
    const access_rows rows = compute(store, query, BY_GROUP, NULL);
    table_set_columns(table, columns, COUNT_OF(columns));
    if (trace_is_static(table->model))
        table->columns[SCOPE].title = "scope";
    table->rows = rows.items;
    table->row_count = rows.count;
    table->describe = describe;

    const char *missing = label_missing_accesses(table->model);
    if (rows.count == 0)
        report_note(table,
                    missing ? missing : "No accesses here. --all adds the runtime's memory.");
    else
        report_note(table, label_missing_classes(table->model));
}

const struct report access_report = {
    .name = "access",
    .description =
        "each line's access pattern on each buffer: constant, linear, strided or indirect",
    .accepts = ACCEPTS_RANGE | ACCEPTS_TRACKS,
    .build = build,
};
