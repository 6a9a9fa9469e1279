/* The expected cycles are those of Sniper's own tools/cpistack_data.py on the same files. */
#include <sys/stat.h>

#include "import/formats/common/sqlite_file.h"
#include "tests/cycles/traces.h"

#ifdef HAVE_SQLITE3

#define DATABASE "run/sim.stats.sqlite3"

static const char *simulate(const char *change)
{
    sqlite3 *database;
    ck_assert_int_eq(mkdir("run", 0777), 0);
    ck_assert_int_eq(sqlite3_open(DATABASE, &database), SQLITE_OK);
    const char *sql =
        formatted("PRAGMA synchronous = OFF; %s %s",
                  read_file(project_file("tests/data/sniper/stats.sql")).data, change);
    ck_assert_int_eq(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
    write_bytes("run/sim.cfg", read_file(project_file("tests/data/sniper/sim.cfg")));
    return "run";
}

TEST(two_unlike_cores_have_the_tools_figures)
{
    static const struct {
        const char *name;
        int64_t of_core[2];
    } cycles[] = {
        {"base", {600000, 283333}},     {"depend-fp", {300000, 0}},
        {"branch", {200000, 0}},        {"ifetch", {160000, 0}},
        {"mem-l1d", {100000, 166667}},  {"mem-l2", {300000, 0}},
        {"mem-dram", {240000, 300000}}, {"sync-futex", {100000, 450000}},
        {"imbalance-end", {0, 300000}},
    };
    yajl_val stacks = stacks_of(simulate(""));
    ck_assert_str_eq(string(stacks, "unit"), "cycles");
    ck_assert_uint_eq(member(member(stacks, "all"), "components")->u.object.len, COUNT_OF(cycles));
    for (size_t core = 0; core < 2; core++)
        for (size_t at = 0; at < COUNT_OF(cycles); at++)
            ck_assert_int_eq(part(element(stacks, core), cycles[at].name),
                             cycles[at].of_core[core]);
    ck_assert_double_eq_tol(real(row_with(stacks, "track", "core 1"), "cpi"), 1.875, 1e-9);
    assert_contains(screen("", DATABASE), "[c Stacks]");
}

static const struct {
    const char *change;
    const char *message;
} damages[] = {
    {"DELETE FROM prefixes WHERE prefixid > 2", "did not get through its region of interest"},
    {"DELETE FROM names WHERE metricname LIKE 'cpi%'", "has no CPI stack"},
    {"DROP TABLE \"values\"", "no such table"},
};

TABLE_TEST(statistics_without_a_stack_are_refused, damages)
{
    assert_refused(simulate(damages[row].change), damages[row].message);
}

TEST(the_configuration_must_be_there_and_sound)
{
    simulate("");
    write_file("run/sim.cfg", "[general]\ntotal_cores = 2\n[perf_model/core]\nfrequency = 0\n");
    assert_refused("run", "no usable frequency");
    assert_refused(write_bytes("alone", read_file(DATABASE)), "needs the frequencies in ./sim.cfg");
    assert_refused(write_file("sim.out", "        | Core 0 \n  Instructions | 5\n"),
                   "open its folder");
}

static const char *const runs[] = {"sniper/rob", "sniper/interval", "sniper/interval-fp"};

TABLE_TEST(real_runs_match_the_tools_text, runs)
{
    yajl_val all = member(stacks_of(corpus(runs[row])), "all");
    struct slice text = read_file(corpus(formatted("%s/cpistack.txt", runs[row])));
    size_t compared = 0;
    while (text.length) {
        const struct slice line = slice_trim(slice_take_until(&text, '\n'));
        const char *name = formatted("%.*s", (int)strcspn(line.data, " "), line.data);
        if (!slice_ends_with(line, "%") || strcmp(name, "other") == 0)
            continue;
        const double cycles =
            (double)(strcmp(name, "total") == 0 ? integer(all, "total") : part(all, name));
        ck_assert_str_eq(formatted("%-15s%10.2f%10.2f%%", name,
                                   cycles / (double)integer(all, "instructions"),
                                   100 * cycles / (double)integer(all, "total")),
                         formatted("%.*s", (int)line.length, line.data));
        compared++;
    }
    ck_assert_uint_ge(compared, 8);
}

#endif
