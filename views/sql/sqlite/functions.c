/* The functions that SQLite lacks. */
#include "base/alloc.h"
#include "base/expression.h"
#include "views/data/distribution.h"
#include "views/sql/sqlite/virtual.h"

static void free_expression(void *regex)
{
    regfree(regex);
    free(regex);
}

/* What `text REGEXP pattern` calls. */
static void regexp(sqlite3_context *out, int count, sqlite3_value **values)
{
    (void)count;
    const char *pattern = (const char *)sqlite3_value_text(values[0]);
    const char *text = (const char *)sqlite3_value_text(values[1]);
    if (!pattern || !text)
        return;
    regex_t *kept = sqlite3_get_auxdata(out, 0);
    regex_t *regex = kept ? kept : NEW(regex_t);
    if (!kept && !expression_compile(regex, pattern, false)) {
        sqlite3_result_error(out, "what follows REGEXP is no regular expression", -1);
        free(regex);
        return;
    }
    sqlite3_result_int(out, regexec(regex, text, 0, NULL, 0) == 0);
    if (!kept)
        sqlite3_set_auxdata(out, 0, regex, free_expression);
}

struct ranking {
    struct distribution values;
    double percent;
};

static void add_to_percentile(sqlite3_context *out, int count, sqlite3_value **values)
{
    struct ranking *ranking = sqlite3_aggregate_context(out, sizeof *ranking);
    const double percent = count > 1 ? sqlite3_value_double(values[1]) : 50;
    if (!(percent >= 0 && percent <= 100)) {
        sqlite3_result_error(out, "a percentile lies from 0 to 100", -1);
    } else if (ranking && sqlite3_value_type(values[0]) != SQLITE_NULL) {
        ranking->percent = percent;
        distribution_add(&ranking->values, level_from_double(sqlite3_value_double(values[0])));
    }
}

static void finish_percentile(sqlite3_context *out)
{
    struct ranking *ranking = sqlite3_aggregate_context(out, 0);
    if (!ranking || !ranking->values.count)
        return;
    distribution_finish(&ranking->values);
    const struct percentile at = distribution_locate(&ranking->values, ranking->percent);
    const double below = level_to_double(at.below);
    sqlite3_result_double(out, below + (level_to_double(at.above) - below) * at.share);
    distribution_free(&ranking->values);
}

void functions_register(sqlite3 *database)
{
    const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    sqlite3_create_function(database, "regexp", 2, flags, NULL, regexp, NULL, NULL);
    sqlite3_create_function(database, "percentile", 2, flags, NULL, NULL, add_to_percentile,
                            finish_percentile);
    sqlite3_create_function(database, "median", 1, flags, NULL, NULL, add_to_percentile,
                            finish_percentile);
}
