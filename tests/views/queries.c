/* Calls and SQL against a plain list of the same random calls, and the queries of the manual. */
#include <unistd.h>

#include "base/vec.h"
#include "tests/support/gpu_trace.h"

enum {
    NAMES = 5,
    THREADS = 3,
    DEEPEST = 4,
    LENGTH = 60000, /* in microseconds; enough for several blocks in a row */
    QUESTIONS = 12
};

struct known_call {
    int name;
    int thread;
    int depth;
    int start;
    int end;
    int bytes;
    int parent_name; /* -1 for none */
};

static VEC(struct known_call) calls;
static uint64_t seed;

static int below(int limit)
{
    return (int)(next_random(&seed) % (uint64_t)limit);
}

static void add_calls(struct gpu_trace *trace, struct known_call parent)
{
    for (int at = parent.start + 1; parent.depth < DEEPEST;) {
        const int length = 1 + below(below(50) ? 12 : 400);
        if (at + length >= parent.end)
            return;
        const struct known_call call = {below(NAMES), parent.thread,  parent.depth + 1, at,
                                        at + length,  64 << below(4), parent.name};
        vec_push(&calls, call);
        trace_event(trace, "", formatted("f%d", call.name), HOST_PID, call.thread, call.start,
                    call.end, formatted("'bytes':%d", call.bytes));
        add_calls(trace, call);
        at += length + below(8);
    }
}

/* Times in the store count from the first call, so that starts at 0. */
static const char *random_store(uint64_t first_seed)
{
    struct gpu_trace trace = {0};
    seed = first_seed;
    for (int thread = 1; thread <= THREADS; thread++)
        add_calls(&trace, (struct known_call){-1, thread, -1, -1, LENGTH, 0, -1});
    keep(calls.items);
    output_of(catscope("import", "-o", "store", trace_save(&trace)));
    return "store";
}

static const uint64_t seeds[] = {1, 2};

/* Interpolates between neighbours. */
static double percentile_of(const uint64_t *sorted, size_t count, double percent)
{
    const double place = percent / 100 * (double)(count - 1);
    const size_t low = (size_t)place;
    return (double)sorted[low] +
           (place - (double)low) * (double)(sorted[MIN(low + 1, count - 1)] - sorted[low]);
}

TABLE_TEST(calls_equal_a_scan, seeds)
{
    const char *store = random_store(seeds[row]);
    for (int question = 0; question < QUESTIONS / 2; question++) {
        const int name = below(NAMES);
        const int from = below(LENGTH / 2);
        const int to = from + LENGTH / 4;
        const int longer = below(question % 2 ? 8 : 100);
        const int least_bytes = question % 3 ? 0 : 128;
        uint64_t *durations = keep(NEW_ARRAY(uint64_t, calls.count));
        size_t count = 0;
        int64_t of_256 = 0;
        vec_each (const struct known_call, call, &calls) {
            if (call->name != name || call->start < from || call->start >= to ||
                call->end - call->start <= longer || call->bytes <= least_bytes)
                continue;
            durations[count++] = (uint64_t)(call->end - call->start) * US;
            of_256 += call->bytes == 256 ? (int64_t)durations[count - 1] : 0;
        }
        ck_assert_uint_gt(count, 0);
        qsort(durations, count, sizeof *durations, compare_numbers);
#define CHOICE                                                                           \
    store, "--scope", formatted("f%d", name), "--from", formatted("%dus", from), "--to", \
        formatted("%dus", to), "--longer", formatted("%dus", longer), "--arg",           \
        formatted("bytes>%d", least_bytes)
        yajl_val rows = report("calls", CHOICE);
        ck_assert_uint_eq(count_of(rows), count);
        for (size_t at = 0; at < count; at++)
            ck_assert_int_eq(integer(element(rows, at), "duration"),
                             (int64_t)durations[count - 1 - at]);
        yajl_val stats = member(rows, "stats");
        ck_assert_int_eq(integer(stats, "min"), (int64_t)durations[0]);
        ck_assert_double_eq_tol((double)integer(stats, "median"),
                                percentile_of(durations, count, 50), 1);
        ck_assert_double_eq_tol((double)integer(stats, "p95"), percentile_of(durations, count, 95),
                                1);
        ck_assert_int_eq(
            sum_of(report("calls", CHOICE, "--by", "args.bytes"), "total", "group", "256"), of_256);
#undef CHOICE
    }
}

static yajl_val query(const char *sql, const char *input)
{
    return json_of_run(catscope("query", "--json", sql, input));
}

#define require_sql()                                                                              \
    require_tool("SQLite",                                                                         \
                 catscope("query", "SELECT 1", project_file("tests/data/format-1/stencil.catsdb")) \
                         .status == 0)

enum field {
    TS,
    TS_END,
    DUR,
    DEPTH,
    NAME,
    THREAD,
    BYTES,
    PARENT,
    FIELD_COUNT
};

struct condition {
    enum field field;
    int order; /* the sign of the call's value less `value` that passes, and 0 too `or_equal` */
    bool or_equal;
    int value;
};

static int value_of(const struct known_call *call, enum field field)
{
    const int values[FIELD_COUNT] = {call->start, call->end,        call->end - call->start,
                                     call->depth, call->name,       call->thread,
                                     call->bytes, call->parent_name};
    return values[field];
}

/* It takes its value from some call, so that the edges are tried. */
static struct condition random_condition(struct bytes *sql)
{
    static const char *const columns[FIELD_COUNT] = {
        "s.ts",
        "s.ts_end",
        "s.dur",
        "s.depth",
        "s.name",
        "s.track_id",
        "extract_arg(s.arg_set_id, 'args.bytes')",
        "(SELECT name FROM slice WHERE id = s.parent_id)"};
    static const char *const operators[][2] = {{"<", "<="}, {"=", "="}, {">", ">="}};
    struct condition condition = {.field = (enum field)below(FIELD_COUNT), .or_equal = below(2)};
    condition.order = condition.field <= DEPTH ? below(3) - 1 : 0;
    const struct known_call *call = &calls.items[below((int)calls.count)];
    condition.value = MAX(value_of(call, condition.field), 0);
    bytes_printf(sql, " AND %s %s ", columns[condition.field],
                 operators[condition.order + 1][condition.or_equal]);
    if (condition.field == NAME || condition.field == PARENT)
        bytes_printf(sql, "'f%d'", condition.value);
    else if (condition.field == THREAD)
        bytes_printf(sql, "(SELECT id FROM track WHERE name LIKE '%%%d')", condition.value);
    else
        bytes_printf(sql, "%d", condition.value * (condition.field <= DUR ? US : 1));
    return condition;
}

TABLE_TEST(queries_equal_a_scan, seeds)
{
    require_sql();
    const char *store = random_store(seeds[row]);
    struct bytes sql = {0};
    int64_t expected[4 * QUESTIONS][2] = {{0}};
    const char *texts[COUNT_OF(expected)];
    for (size_t question = 0; question < COUNT_OF(expected); question++) {
        bytes_printf(&sql,
                     "%sSELECT count(*) AS calls, coalesce(sum(s.ts + 3 * s.dur), 0) AS sum FROM "
                     "slice s WHERE 1",
                     question ? " UNION ALL " : "");
        struct condition conditions[3];
        const size_t count = 1 + question % COUNT_OF(conditions);
        const size_t start = sql.length;
        for (size_t at = 0; at < count; at++)
            conditions[at] = random_condition(&sql);
        texts[question] = formatted("%s", bytes_string(&sql) + start);
        vec_each (const struct known_call, call, &calls) {
            bool passes = true;
            for (size_t at = 0; at < count; at++) {
                const int order =
                    COMPARE(value_of(call, conditions[at].field), conditions[at].value);
                passes = passes &&
                         (order == conditions[at].order || (order == 0 && conditions[at].or_equal));
            }
            expected[question][0] += passes;
            expected[question][1] += passes ? (3 * call->end - 2 * call->start) * (int64_t)US : 0;
        }
    }
    yajl_val rows = query(keep(bytes_release(&sql)), store);
    for (size_t question = 0; question < COUNT_OF(expected); question++) {
        ck_assert_msg(integer(element(rows, question), "calls") == expected[question][0], "%s",
                      texts[question]);
        ck_assert_int_eq(integer(element(rows, question), "sum"), expected[question][1]);
    }
}

/* Five steps of 2 ms, but for step 3, which waits 3 ms in MPI. */
static const char *training(void)
{
    struct gpu_trace trace = {0};
    for (int step = 1, at = 0; step <= 5; step++) {
        const int end = at + (step == 3 ? 4000 : 2000);
        trace_step(&trace, step, at, end);
        trace_event(&trace, "cpu_op", "aten::mm", HOST_PID, MAIN_THREAD, at, at + 100,
                    formatted("'Input Dims':[[%d,8]]", step % 2 ? 8 : 16));
        trace_call(&trace, "cudaLaunchKernel", at + 10, at + 20);
        trace_work(&trace, "gemm", MAIN_STREAM, at + 30 + step, at + 900);
        trace_scope(&trace, "MPI_Allreduce", at + 1000, end);
        for (int sign = 1; sign >= -1; sign -= 2)
            bytes_printf(&trace.events,
                         ",{'ph':'i','name':'[memory]','pid':%d,'tid':%d,'ts':%d,'args':{'Bytes':%"
                         "d,'Addr':64}}",
                         HOST_PID, MAIN_THREAD, at + 50 - sign, sign * (1 << 20));
        at = end;
    }
    return trace_save(&trace);
}

/* A column of the first row of each, in the manual's order. */
static const char *const answers[][2] = {
    {"dur", "3000000"},      {"p99_dur", "3920000"}, {"name", "ProfilerStep"},
    {"mpi_time", "7000000"}, {"shapes", "[[8, 8]]"}, {"queue_time", "25000"},
    {"dur", "3134000"},      {"name", "aten::mm"},   {"step", "3"},
    {"blocks", "5"}};

TEST(the_queries_of_the_manual_give_their_answers)
{
    require_sql();
    const char *trace = training();
    struct slice rest = read_file(project_file("man/catscope-query.1"));
    ck_assert(slice_take_past(&rest, ".Sh EXAMPLES"));
    size_t count = 0;
    for (; slice_take_past(&rest, ".Bd -literal -offset indent\n"); count++) {
        const char *sql =
            formatted("%.*s", (int)(slice_find(rest, ".Ed\n") - rest.data), rest.data);
        ck_assert_uint_lt(count, COUNT_OF(answers));
        row_with(
            query(formatted("SELECT CAST(%s AS %s) AS answer FROM (%s) LIMIT 1", answers[count][0],
                            answers[count][1][0] > '9' ? "TEXT" : "INTEGER", sql),
                  trace),
            "answer", answers[count][1]);
    }
    ck_assert_uint_eq(count, COUNT_OF(answers));
}

TEST(reports_are_tables)
{
    require_sql();
    row_with(query("SELECT busy, (SELECT sum(time) FROM path) AS path FROM gpu", training()),
             "busy", "4335000", "path", "4000000");
}

static const char *const forbidden[] = {"ATTACH 'made.db' AS other",
                                        "VACUUM INTO 'made.db'",
                                        "CREATE TABLE made(a)",
                                        "DELETE FROM slice",
                                        "SELECT load_extension('made.db')",
                                        "SELECT writefile('made.db', 'text')",
                                        "SELECT 1; VACUUM INTO 'made.db'"};

TABLE_TEST(a_query_only_reads, forbidden)
{
    require_sql();
    ck_assert_int_ne(catscope("query", forbidden[row], training()).status, 0);
    ck_assert_int_ne(access("made.db", F_OK), 0);
}

TEST(a_mistake_is_named_with_its_place)
{
    require_sql();
    const struct run run =
        catscope("query", "SELECT name\nFROM slice WHERE length > 5", training());
    ck_assert_int_eq(run.status, 2);
    assert_contains(run.err, "no such column: length");
    assert_contains(run.err, "line 2, column 18");
    assert_contains(screen(":SELECT length FROM slice<Enter>", training()),
                    "no such column: length");
}

TEST(a_row_with_a_time_leads_to_the_timeline)
{
    require_sql();
    const char *keys = ":SELECT ts, dur, track_id FROM slice WHERE name = 'MPI_Allreduce' "
                       "ORDER BY dur DESC<Enter><Enter>";
    const char *shown = screen(keys, training());
    assert_contains(shown, "[1 Timeline]");
    assert_contains(shown, " MPI_Allreduce  3.00 ms");
}

TEST(the_calls_of_a_scope_lead_to_the_timeline)
{
    const char *trace = training();
    assert_contains(screen("/^MPI_(Bcast|Allr.*e)$<Enter>u", trace), "5 calls");
    assert_contains(screen("/MPI_<Enter>u\\>2ms<Enter>", trace), "1 call");
    assert_contains(screen("/MPI_<Enter>u<Enter>", trace), " MPI_Allreduce  3.00 ms");
    assert_contains(line_with(screen("/aten::mm<Enter>ub", trace), "[[16, 8]]"), "200 us");
}

TEST(steps_are_one_scope_whatever_their_numbers)
{
    const char *trace = training();
    row_with(report("profile", trace), "name", "ProfilerStep", "calls", "5");
    ck_assert_uint_eq(count_of(report("buffers", trace)), 1);
    row_with(report("steps", trace), "step", "3", "start", "4000000", "duration", "4000000",
             "peak_bytes", "1048576");
    assert_contains(screen("T", trace), "over a typical step: MPI_Allreduce +2.00 ms");

    struct gpu_trace later = {.rank = 1};
    struct gpu_trace earlier = {0};
    for (int step = 0; step < 3; step++) {
        trace_step(&earlier, 2 + step, step * 100, step * 100 + 100);
        trace_step(&later, 7 + step, step * 100, step * 100 + 100);
    }
    assert_contains(output_of(catscope("diff", trace_save(&earlier), trace_save(&later))),
                    "overlap 100.0%");
}

TEST(the_last_step_leaves_out_a_long_scope_that_is_new)
{
    struct gpu_trace trace = {0};
    for (int step = 0; step < 6; step++) {
        trace_scope(&trace, "solve", step * 100, step * 100 + 90);
        trace_scope(&trace, "tidy", step * 100 + 90, step < 5 ? step * 100 + 100 : 800);
    }
    trace_scope(&trace, "MPI_Finalize", 600, 800);
    row_with(report("steps", trace_save(&trace)), "step", "6", "duration", "100000");
}

TEST(a_range_that_repeats_is_a_step)
{
    struct gpu_trace trace = {0};
    trace_scope(&trace, "setup", 0, 100);
    for (int at = 100, step = 1; step <= 6; step++) {
        const int solved = at + (step == 4 ? 300 : step == 6 ? 400 : 100);
        trace_scope(&trace, "solve", at, solved);
        trace_scope(&trace, "exchange", solved, solved + 10);
        at = solved + 10;
    }
    const char *file = trace_save(&trace);
    yajl_val steps = report("steps", file);
    ck_assert_uint_eq(count_of(steps), 6);
    row_with(steps, "step", "4", "start", "430000", "duration", "310000");
    const char *note =
        line_with(output_of(catscope("report", "steps", file)), "Step 4 is the longest");
    assert_contains(note, "Step 6 seems longer");
}
