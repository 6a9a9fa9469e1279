/* One run, worked out on paper, as JSON and in both versions of rocpd's schema. */
#include "tests/support/test.h"

#define JSON project_file("tests/data/rocprof.json")

static void assert_run(const char *trace)
{
    yajl_val summary = report("summary", trace);
    ck_assert_str_eq(string(summary, "format"), "rocprof");
    ck_assert_int_eq(integer(summary, "duration"), 300);
    ck_assert_int_eq(integer(summary, "flows"), 3);
    ck_assert_int_eq(integer(summary, "markers"), 1);
    ck_assert_int_eq(integer(summary, "async_spans"), 1);
    ck_assert_uint_eq(member(summary, "repairs")->u.object.len, 0);
    row_with(report("buffers", trace), "name", "step", "space", "gpu:3", "bytes", "4096");
    ck_assert_uint_eq(count_of(report("buffers", trace, "--at", "end")), 0);
    row_with(report("profile", trace), "name", "step", "inclusive", "100", "self", "75");
    yajl_val gpu = report("profile", trace, "--track", "gpu:3");
    row_with(gpu, "name", "axpy()", "kind", "kernel", "calls", "2", "inclusive", "160");
    row_with(gpu, "name", "copy host to device", "inclusive", "10");

    yajl_val events =
        member(json_of_run(catscope("export", "--to", "chrome", trace)), "traceEvents");
    ck_assert_int_eq(integer(member(row_with(events, "name", "hipMemcpy"), "args"), "sizeBytes"),
                     4096);
    ck_assert_int_eq(
        integer(member(row_with(events, "name", "copy host to device"), "args"), "bytes"), 4096);
    yajl_val grid = member(member(row_with(events, "name", "axpy()"), "args"), "grid");
    ck_assert_int_eq(element(grid, 1)->u.number.i, 2);
}

TEST(the_json_is_read)
{
    assert_run(JSON);
}

TEST(what_is_not_read_is_counted)
{
    yajl_val summary = report(
        "summary", write_json("trace", "{'rocprofiler-sdk-tool': [{'buffer_records': {"
                                       "'pc_sample_host_trap': [{}, {}], 'kernel_dispatch': ["
                                       "{'start_timestamp': 10, 'end_timestamp': 90},"
                                       "{'start_timestamp': 95, 'end_timestamp': 0}]}}]}"));
    ck_assert_int_eq(integer(summary, "scopes"), 1);
    ck_assert_int_eq(repairs(summary, "unread_records"), 2);
    ck_assert_int_eq(repairs(summary, "event_without_time"), 1);
}

TEST(a_real_run_has_all_its_kernels)
{
    const char *trace = corpus("rocprof/rocprofv3-results.json.gz");
    yajl_val profile = report("profile", trace);
    ck_assert_int_eq(sum_of(profile, "calls", "kind", "kernel"), 43915);
    ck_assert_int_eq(sum_of(profile, "self", "kind", "kernel"), 4441741378);
    ck_assert_uint_eq(member(report("summary", trace), "repairs")->u.object.len, 0);
}

#ifdef HAVE_SQLITE3

/* Without the line that makes it an input for the fuzzer. */
static const char *version_3(void)
{
    return strchr(read_file(project_file("tests/data/fuzz/rocprof/version-3")).data, '\n');
}

TEST(version_3_of_the_database_is_read)
{
    assert_run(write_database("run.db", version_3()));
}

/* Each time is its own id here, and one track serves all rows. */
TEST(version_4_of_the_database_is_read)
{
    write_database("run.db", version_3());
    write_database("run.db",
                   "CREATE TABLE rocpd_timestamp_a1 AS WITH RECURSIVE t(id) AS (SELECT 1000 UNION "
                   "SELECT id + 1 FROM t WHERE id < 1300) SELECT id, id value FROM t;"
                   "DROP TABLE rocpd_track_a1; CREATE TABLE rocpd_track_a1 AS SELECT 1 id, 9 tid, "
                   "5 agent_id, 4 queue_id, 2 stream_id;"
                   "ALTER TABLE rocpd_sample_a1 RENAME timestamp TO timestamp_id");
    static const char *const tables[][2] = {
        {"region", "name_id"},
        {"kernel_dispatch", "kernel_id, workgroup_size_x, workgroup_size_y, workgroup_size_z, "
                            "grid_size_x, grid_size_y, grid_size_z"},
        {"memory_copy", "name_id, dst_agent_id, src_agent_id, size"},
        {"memory_allocate", "type, address, size"},
    };
    for (size_t at = 0; at < COUNT_OF(tables); at++) {
        const char *table = formatted("rocpd_%s_a1", tables[at][0]);
        write_database("run.db",
                       formatted("CREATE TABLE new AS SELECT id, 1 track_id, start start_id, "
                                 "end end_id, event_id, %s FROM %s; DROP TABLE %s;"
                                 "ALTER TABLE new RENAME TO %s",
                                 tables[at][1], table, table, table));
    }
    assert_run("run.db");
}

TEST(other_databases_are_refused)
{
    assert_refused(write_database("old.rpd", "CREATE TABLE rocpd_op(id, start, end)"),
                   "rpd2tracing");
    write_database("run.db", version_3());
    assert_refused(write_database("run.db", "DROP TABLE rocpd_event_a1"), "no such table");
}

#endif
