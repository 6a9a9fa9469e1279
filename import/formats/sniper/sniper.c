/* Sniper's sim.stats.sqlite3, with the sim.cfg beside it. */
#include "import/formats/sniper/sniper.h"

#include <unistd.h>

#include "base/file.h"
#include "import/formats/common/sqlite_file.h"

#define STATISTICS "sim.stats.sqlite3"

static bool is_text_summary(struct slice head)
{
    const struct slice first = slice_trim(slice_take_until(&head, '\n'));
    return slice_starts_with(first, "| Core 0") && slice_find(head, "Instructions");
}

static enum confidence probe(struct slice head)
{
    if (slice_starts_with(head, SQLITE_MAGIC))
        return slice_find(head, "metricname") && slice_find(head, "prefixname") ? CERTAIN
                                                                                : NO_MATCH;
    return is_text_summary(head) ? LIKELY : NO_MATCH;
}

static char *find_in_folder(const char *folder)
{
    char *path = path_join(folder, STATISTICS);
    if (access(path, F_OK) == 0)
        return path;
    free(path);
    return NULL;
}

#ifdef HAVE_SQLITE3

enum {
    LARGEST_CONFIG = 4 << 20
};

static bool read_config(const struct reading *reading, struct sniper_run *run)
{
    struct error *error = reading->input->error;
    char *folder = path_parent(reading->path);
    char *path = path_join(folder, "sim.cfg");
    struct bytes text = {0};
    if (file_read_whole(path, LARGEST_CONFIG, &text))
        sniper_read_config(bytes_slice(&text), path, run, error);
    else
        error_set_errno(error, "%s needs the frequencies in %s", reading->input->name, path);
    bytes_free(&text);
    free(path);
    free(folder);
    return !error->failed;
}

static bool fail(const struct reading *reading, sqlite3 *database)
{
    return error_set(reading->input->error, "%s: cannot read Sniper's statistics: %s",
                     reading->input->name, sqlite3_errmsg(database));
}

static bool check_snapshots(const struct reading *reading, sqlite3 *database)
{
    sqlite3_stmt *row = NULL;
    const bool answered = sqlite3_prepare_v2(database,
                                             "SELECT count(DISTINCT prefixname) FROM prefixes "
                                             "WHERE prefixname IN ('roi-begin', 'roi-end')",
                                             -1, &row, NULL) == SQLITE_OK &&
                          sqlite3_step(row) == SQLITE_ROW;
    if (!answered)
        fail(reading, database);
    else if (sqlite3_column_int(row, 0) != 2)
        error_set(reading->input->error,
                  "%s lacks the snapshot roi-begin or roi-end: the simulation did not get through "
                  "its region of interest",
                  reading->input->name);
    sqlite3_finalize(row);
    return !reading->input->error->failed;
}

static bool read_statistics(const struct reading *reading, sqlite3 *database,
                            struct sniper_run *run)
{
    /* A value of 0 has no row. Of snapshots that share a name, the first counts. */
    static const char query[] =
        "WITH ends(first, last) AS (SELECT "
        "(SELECT min(prefixid) FROM prefixes WHERE prefixname = 'roi-begin'), "
        "(SELECT min(prefixid) FROM prefixes WHERE prefixname = 'roi-end')) "
        "SELECT objectname, metricname, core, "
        "max(CASE WHEN prefixid = first THEN value END), "
        "max(CASE WHEN prefixid = last THEN value END) "
        "FROM ends, \"values\" JOIN names USING (nameid) WHERE prefixid IN (first, last) "
        "GROUP BY nameid, core";
    sqlite3_stmt *row = NULL;
    int status = sqlite3_prepare_v2(database, query, -1, &row, NULL);
    while ((status == SQLITE_OK || status == SQLITE_ROW) &&
           (status = sqlite3_step(row)) == SQLITE_ROW) {
        sink_count_records(reading->sink, 1);
        sniper_take_statistic(run, sqlite_text_at(row, 0), sqlite_text_at(row, 1),
                              (uint64_t)sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3),
                              sqlite3_column_int64(row, 4));
    }
    if (status != SQLITE_DONE)
        fail(reading, database);
    sqlite3_finalize(row);
    return status == SQLITE_DONE &&
           (run->has_cycle_stack ||
            error_set(reading->input->error,
                      "%s has no CPI stack; the core models interval and rob "
                      "record one",
                      reading->input->name));
}

static bool read_database(const struct reading *reading)
{
    *sink_source(reading->sink) = (struct source){.clock = CLOCK_NS, .scopes = EVIDENCE_TOTALS};
    sink_declare_own_clock(reading->sink);
    struct sniper_run run = {0};
    sqlite3 *database = NULL;
    if (sqlite_open_input(reading, &database) && check_snapshots(reading, database) &&
        read_config(reading, &run) && read_statistics(reading, database, &run))
        sniper_report_cycle_stacks(&run, reading->sink);
    sqlite3_close(database);
    vec_each (struct sniper_core, core, &run.cores) {
        vec_free(&core->times);
        vec_free(&core->on_critical_path);
    }
    vec_free(&run.cores);
    return !reading->input->error->failed;
}

#else

static bool read_database(const struct reading *reading)
{
    return error_set(reading->input->error,
                     "%s holds Sniper's statistics, but this catscope was built without SQLite; "
                     "install libsqlite3-dev (Fedora: sqlite-devel) and build it again",
                     reading->input->name);
}

#endif

static bool read_trace(const struct reading *reading)
{
    if (is_text_summary(reading->input->unread))
        return error_set(reading->input->error,
                         "%s is Sniper's summary, which has no CPI stack; open its folder, or "
                         "the " STATISTICS " there",
                         reading->input->name);
    return read_database(reading);
}

const struct format sniper_format = {
    .name = "sniper",
    .description = "the Sniper simulator's " STATISTICS ", or its folder",
    .probe = probe,
    .read = read_trace,
    .find_in_folder = find_in_folder,
};
