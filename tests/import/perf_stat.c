/* The top-down lines have perf's shapes and invented values. */
#include <math.h>

#include "store/cursor.h"
#include "tests/cycles/traces.h"
#include "tests/support/stores.h"

/* Each says that a quarter retires, 5% is misspeculated, 15% waits for the front end. */
static const struct {
    const char *text;
    const char *unit;
    int64_t total;
} shapes[] = {
    {"8000,,TOPDOWN.SLOTS,500,100.00,55.0,%  tma_backend_bound\n,,,,,15.0,%  tma_frontend_bound\n"
     ",,,,5.0,%  tma_bad_speculation,good\n,500,100.00,,,25.0,%  tma_retiring\n",
     "slots", 8000},
    {"8000;;slots:u;500;100,00;;\n2000;;topdown-retiring;500;100,00;25,0;retiring\n"
     "400;;topdown-bad-spec;500;100,00;5,0;bad speculation\n"
     "1200;;topdown-fe-bound;500;100,00;15,0;frontend bound\n"
     "4400;;topdown-be-bound;500;100,00;55,0;backend bound\n",
     "slots", 8000},
    {"2000,,cpu/topdown-retiring/,1.20%,500,100.00,,\n400,,cpu/topdown-bad-spec/"
     ",0.1%,500,100.00,,\n"
     "1200,,topdown-fe-bound,0.00%,500,100.00,,\n4400,,topdown-be-bound,0.00%,500,100.00,,\n",
     "slots", 8000},
    {"the program's own words\n"
     "4000\t\tcycles\t500\t100.00\t25.0\t%  retiring\n\t\t\t\t\t5.0\t%  bad_speculation\n"
     "\t\t\t\t\t15.0\t%  frontend_bound\n\t\t\t\t\t55.0\t%  backend_bound\n",
     "cycles", 4000},
    {" time,cpu,%  tma_retiring,%  tma_backend_bound,%  tma_frontend_bound,%  "
     "tma_bad_speculation,\n"
     "     0.001000000,CPU0,25.0,55.0,15.0,5.0,\n",
     "ns", 1000000},
    {"{\"metric-value\" : \"25.0\", \"metric-unit\" : \"%  tma_retiring\"}\n"
     "{\"metric-value\" : -nan, \"metric-unit\" : \"%  tma_core_bound\"}\n"
     "{\"metric-value\" : 5.0, \"metric-unit\" : \"%  tma_bad_speculation\"}\n"
     "{\"%  tma_frontend_bound\" : \"15.0\", \"%  tma_backend_bound\" : \"55.0\"}\n",
     "ppm", 1000000},
};

TABLE_TEST(each_shape_gives_the_first_level, shapes)
{
    yajl_val stacks = stacks_of(write_file("stat", shapes[row].text));
    yajl_val all = member(stacks, "all");
    const int64_t total = shapes[row].total;
    ck_assert_str_eq(string(stacks, "unit"), shapes[row].unit);
    ck_assert_int_eq(part(all, "base"), total / 4);
    ck_assert_int_eq(part(all, "branch"), total / 20);
    ck_assert_int_eq(part(all, "frontend"), total * 15 / 100);
    ck_assert_int_eq(part(all, "backend"), total * 55 / 100);
    ck_assert_int_eq(integer(all, "total"), total);
}

TEST(plain_counts_are_shown)
{
    const char *whole = write_file("whole", "12,50;msec;task-clock;12500000;100,00;;\n"
                                            "4000;;cycles;6250000;100,00;;\n");
    assert_contains(output_of(catscope("report", "summary", whole)), "4,000  cycles");
    ck_assert_double_eq(
        real(row_with(report("counters", whole), "name", "task-clock (msec)"), "total"), 12.5);
    const char *intervals = write_file("intervals", ",,,,,,,\n1.000000000,70,,faults,5,100.00,,\n"
                                                    "2.000000000,70,,faults,5,100.00,,\n"
                                                    "3.000000000,20,,faults,5,100.00,,\n");
    ck_assert_double_eq(real(element(report("counters", intervals), 0), "total"), 160);
    ck_assert_double_eq(real(element(report("counters", intervals, "--from", "1s"), 0), "total"),
                        90);
}

static const char *metrics(const char *start, const char *const *pairs)
{
    const char *text = "";
    for (; *pairs; pairs += 2)
        text = formatted("%s%s,,,,,%s,%%  tma_%s\n", text, start, pairs[1], pairs[0]);
    return text;
}

TEST(deeper_levels_come_out_of_their_parents)
{
    const char *text =
        formatted("1000,,cycles,5,100.00,,\n2000,,instructions,5,100.00,,\n%s",
                  metrics("", WORDS("retiring", "30", "bad_speculation", "0", "frontend_bound",
                                    "10", "backend_bound", "60", "core_bound", "20", "memory_bound",
                                    "40", "l1_bound", "5", "l3_bound", "10", "dram_bound", "20")));
    yajl_val all = member(stacks_of(write_file("stat", text)), "all");
    ck_assert_int_eq(part(all, "core"), 200);
    ck_assert_int_eq(part(all, "mem-l1d"), 50);
    ck_assert_int_eq(part(all, "mem-l3"), 100);
    ck_assert_int_eq(part(all, "mem-dram"), 200);
    ck_assert_int_eq(part(all, "memory"), 50);
    ck_assert_ptr_null(member(member(all, "components"), "backend"));
    ck_assert_double_eq(real(all, "cpi"), 0.5);
}

TEST(a_first_level_is_scaled_if_it_is_whole_and_else_has_a_rest)
{
    const char *over =
        write_file("over", metrics("", WORDS("retiring", "50", "bad_speculation", "25",
                                             "frontend_bound", "25", "backend_bound", "25")));
    ck_assert_double_eq_tol(share(member(stacks_of(over), "all"), "base"), 0.4, 1e-6);
    ck_assert_int_eq(repairs(report("summary", over), "topdown_not_whole"), 1);
    const char *partial = write_file("partial", metrics("", WORDS("backend_bound", "30")));
    ck_assert_double_eq_tol(share(member(stacks_of(partial), "all"), "other"), 0.7, 1e-6);
}

TEST(each_core_and_interval_counts_for_itself)
{
    const char *text = "";
    for (int second = 1; second <= 2; second++)
        for (int core = 0; core < 2; core++)
            text = formatted("%s %d.000000000,S0-D0-C%d,2,%d,,cycles,9,50.00,,\n"
                             " %d.000000000,S0-D0-C%d,2,%d,,stalled-cycles-backend,9,50.00,,\n",
                             text, second, core, 1000 * second, second, core, 100 + 200 * core);
    const char *stat =
        write_file("stat", formatted("%s summary,S0-D0-C0,2,3000,,cycles,9,50.00,,\n", text));
    yajl_val second_core = row_with(stacks_of(stat), "track", "S0-D0-C1");
    ck_assert_int_eq(part(second_core, "backend"), 600);
    ck_assert_int_eq(part(second_core, "base"), 2400);
    ck_assert_int_eq(integer(member(stacks_of(stat, "--from", "1s"), "all"), "total"), 4000);
    assert_contains(catscope("report", "stacks", stat).err, "were multiplexed");
}

TEST(the_two_types_of_a_hybrid_processor_stay_apart)
{
    yajl_val stacks = stacks_of(
        write_file("stat", "100,,cpu_core/cycles/,5,100.00,,\n,,,,,80.0,%  tma_retiring\n"
                           "50,,cpu_atom/cycles/,5,100.00,,\n,,,,,20.0,%  tma_retiring\n"));
    ck_assert_int_eq(part(row_with(stacks, "track", "total cpu_core"), "base"), 80);
    ck_assert_int_eq(part(row_with(stacks, "track", "total cpu_atom"), "base"), 10);
}

TEST(counters_that_make_no_stack_say_what_would)
{
    const char *stat =
        write_file("stat", "78.82,msec,task-clock,78822324,100.00,0.5,CPUs utilized\n"
                           "<not supported>,,cycles,0,100.00,,\n838,,page-fa");
    yajl_val summary = report("summary", stat);
    ck_assert_str_eq(string(summary, "format"), "perf-stat");
    ck_assert_int_eq(repairs(summary, "counter_without_value"), 1);
    const struct run run = catscope("report", "stacks", stat);
    assert_contains(output_of(run), "perf stat -M TopdownL1");
    assert_contains(run.err, "stat:3: the trace is cut short");
}

TEST(quotes_do_no_harm_and_a_damaged_line_is_named)
{
    const char *stat =
        write_file("stat", "\"40\",\"\",\"cycles\",\"5\",\"100.00\",\"25.0\",\"%  tma_retiring\"\n"
                           "8 000,,slots,5,100.00,55.0,%  tma_backend_bound\n");
    ck_assert_int_eq(part(member(stacks_of(stat), "all"), "base"), 10);
    assert_contains(catscope("report", "stacks", stat).err, "stat:2: this line is not perf's");
}

static const struct {
    const char *text;
    const char *message;
} refusals[] = {
    {"12,50,msec,task-clock,12500000,100,00,0,CPUs utilized\n", "with LC_ALL=C"},
    {"4000,,cycles,6250000,50,00,,\n", "with LC_ALL=C"},
    {"\n Performance counter stats for 'a':\n\n   5  cycles\n", "run it with -x, or -j"},
    {"2.000000000,5,,cycles,9,100.00,,\n1.000000000,5,,cycles,9,100.00,,\n",
     ":2: the time goes back"},
    {"# started on Monday\n5,,cycles,9,100.00,,\n# started on Tuesday\n", ":3: another run starts"},
    {"<not supported>,,cycles,0,100.00,,\n", "holds no events"},
    {"<not supported>,,cycles,0,100.00,,\n1.250.000,,slots,6.250.000,100.00,,\n",
     ":2: no line has its values as `perf stat` writes them"},
};

TABLE_TEST(what_would_be_misread_is_refused, refusals)
{
    assert_refused(write_file("stat", refusals[row].text), refusals[row].message);
}

/* The sums were made by a script, from the files' columns. */
static const struct {
    const char *file;
    const char *event;
    double sum;
    uint64_t rows;
} recorded[] = {
    {"perf-stat/stat.csv", "task-clock", 78.82, 5},
    {"perf-stat/stat-repeat.csv", "page-faults", 842, 5},
    {"perf-stat/stat-interval.json", "task-clock", 210.701096, 25},
    {"perf-stat/stat-percore-interval.csv", "cpu-clock", 680.04, 18},
    {"perf-stat/stat-percpu.json", "page-faults", 1614, 6},
    {"quirks/stat-decimal-comma.csv", "task-clock", 12.5, 2},
    {"quirks/stat-optional-columns.csv", "CPU0 cpu/event=0x3c,umask=0x0/", 700, 2},
};

TABLE_TEST(counters_add_up_to_their_columns, recorded)
{
    struct store *store = imported(corpus(recorded[row].file));
    const struct model *model = store_model(store);
    double sum = 0;
    for (track_id id = 1; id < model->tracks.count; id++) {
        if (!strstr(model_string(model, model_track(model, id)->name), recorded[row].event))
            continue;
        struct cursor cursor = cursor_open(store_series(store, SERIES_COUNTER, id, 0), WHOLE_TRACE);
        for (const union item *item; (item = cursor_take(&cursor));)
            sum += level_to_double(item->level.value);
        cursor_close(&cursor);
    }
    ck_assert_double_eq_tol(sum, recorded[row].sum, 1e-6);
    ck_assert_uint_eq(model->overview.events, recorded[row].rows);
}
