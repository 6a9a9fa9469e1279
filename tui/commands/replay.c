/* `catscope replay`: runs a kept skeleton through simulated caches. */
#include "tui/commands/replay.h"

#include <unistd.h>

#include "base/alloc.h"
#include "import/recorded/replay/cache.h"
#include "views/reports/report.h"

enum {
    DEFAULT_ROWS = 10
};

/* In the order of the groupings of the report. */
static const struct {
    const char *key;
    const char *title;
    bool is_ranking;
} sections[] = {
    {"levels", "Misses by level", false},
    {"buffers", "By buffer", true},
    {"loops", "By innermost loop, or function", true},
    {"curve", "Miss-ratio curve", false},
};

/* A table cut to the first `top` rows of each cache. Its rows are sorted by cache. */
struct shortened {
    const struct table *whole;
    VEC(size_t) rows;
};

static void describe_kept(const struct table *table, size_t row, struct value *values)
{
    const struct shortened *shortened = table->rows;
    shortened->whole->describe(shortened->whole, shortened->rows.items[row], values);
}

static struct shortened shorten(const struct table *table, uint64_t top)
{
    struct shortened shortened = {.whole = table};
    uint64_t rank = 0;
    struct value before[2] = {0};
    for (size_t row = 0; row < table->row_count; row++) {
        struct value values[TABLE_MAX_COLUMNS];
        table_row(table, row, values);
        const bool same_cache =
            values[0].number == before[0].number && values[1].number == before[1].number;
        rank = same_cache ? rank + 1 : 0;
        memcpy(before, values, sizeof before);
        if (rank < top)
            vec_push(&shortened.rows, row);
    }
    return shortened;
}

/* Prints text if `json` is NULL. */
static void print_section(struct store *store, size_t section, uint64_t top,
                          struct json_writer *json)
{
    struct query query = QUERY_EVERYTHING;
    query.grouping = section;
    struct table whole = {.model = store_model(store)};
    report_named("misses")->build(store, &query, &whole);
    struct shortened shortened = shorten(&whole, sections[section].is_ranking ? top : UINT64_MAX);
    struct table table = whole;
    table.rows = &shortened;
    table.row_count = shortened.rows.count;
    table.describe = describe_kept;
    if (json) {
        json_printf(json, section ? "\n" : "{");
        table_put_rows(&table, sections[section].key, json);
    } else {
        printf("%s%s\n", section ? "\n" : "", sections[section].title);
        table_print(&table, STYLE_TEXT, stdout);
    }
    vec_free(&shortened.rows);
    table_free(&whole);
}

static bool read_caches(const struct arguments *arguments, struct cache_request *caches,
                        struct error *error)
{
    vec_each (const char *, text, &arguments->values[OPTION_CACHE]) {
        if (caches->count == MOST_HIERARCHIES)
            return error_set(error, "give --cache at most %d times", MOST_HIERARCHIES);
        if (!hierarchy_parse(*text, &caches->hierarchies[caches->count++], error))
            return false;
    }
    return true;
}

static enum exit_status simulate(const struct arguments *arguments, struct cache_request *caches,
                                 uint64_t top, struct error *error)
{
    const char *path = arguments_value(arguments, OPTION_OUTPUT);
    struct import_request request;
    if (!inputs_request(arguments, 0, &request, error))
        return EXIT_USAGE;
    caches->only_misses = !path;
    request.caches = caches;
    if (path && !inputs_import(request, path, arguments_has(arguments, OPTION_FORCE), error))
        return EXIT_FAILED;
    struct store *store = path ? store_open(path, error) : inputs_open(&request, error);
    if (!store)
        return EXIT_FAILED;
    inputs_print_warnings(store);
    struct json_writer writer = {.file = stdout};
    struct json_writer *json = arguments_has(arguments, OPTION_JSON) ? &writer : NULL;
    for (size_t section = 0; section < COUNT_OF(sections); section++)
        print_section(store, section, top, json);
    if (json)
        json_printf(json, "}");
    store_close(store);
    return EXIT_DONE;
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    if (arguments->operands.count != 1)
        return usage_error(error, "name one folder that `record --mode skeleton --keep` has made");
    struct cache_request caches = {0};
    if (!read_caches(arguments, &caches, error))
        return EXIT_USAGE;
    uint64_t top = arguments_has(arguments, OPTION_JSON) ? UINT64_MAX : DEFAULT_ROWS;
    if (!command_top(arguments, &top, error))
        return EXIT_USAGE;
    if (!caches.count && arguments_value(arguments, OPTION_OUTPUT))
        return usage_error(error,
                           "-o needs --cache; `catscope import` makes a store without misses");

    const char *path = arguments->operands.items[0];
    if (access(path, F_OK) != 0)
        error_set_errno(error, "cannot open %s", path);
    else if (!replay_is_skeleton(path))
        error_set(error,
                  "%s holds no skeleton; `record --mode skeleton --keep DIR` keeps one, "
                  "and a job has one in the folder of each rank",
                  path);
    if (error->failed)
        return EXIT_FAILED;
    return caches.count ? simulate(arguments, &caches, top, error)
                        : replay_print_counts(arguments, error);
}

static void print_help(FILE *out)
{
    fputs("\nEach --cache is one hierarchy, from its first level on: --cache 32K:8:64,1M:16:64\n"
          "Without one, it prints what the skeleton holds, and which functions it lacks.\n",
          out);
}

const struct command replay_command = {
    .name = "replay",
    .synopsis = "replay DIR --cache LEVELS",
    .description = "run a kept skeleton through simulated caches",
    .options = OPTION_BIT(OPTION_CACHE) | OPTION_BIT(OPTION_OUTPUT) | OPTION_BIT(OPTION_FORCE) |
               OPTION_BIT(OPTION_JSON) | OPTION_BIT(OPTION_TOP) | OPTION_BIT(OPTION_EXE) |
               OPTION_BIT(OPTION_IO_MAP),
    .run = run,
    .print_help = print_help,
};
