/* Small databases with the tables of an Nsight Systems export. */
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/stores.h"
#include "tests/support/test.h"

#ifdef HAVE_SQLITE3

/* Process 1, with thread 5, and process 2 share correlation ids. Process 3 is a stranger's. */
static const char export[] =
    "CREATE TABLE StringIds(id INTEGER PRIMARY KEY, value);"
    "INSERT INTO StringIds VALUES (1, 'cudaMalloc_v3020'), (2, 'cudaMalloc'), (3, 'axpy'),"
    " (4, 'cudaGraphLaunch_v10000'), (5, 'main'), (6, '0x7f00'), (7, '/home/SECRET/libx.so'),"
    " (8, 'TOKEN=SECRET'), (9, 'SECRET-thread');"
    "CREATE TABLE TARGET_INFO_SYSTEM_ENV(name, value);"
    "INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('DeviceEnvironment', 'TOKEN=SECRET');"
    "CREATE TABLE PROCESSES(globalPid, name);"
    "INSERT INTO PROCESSES VALUES (1 << 24, '/home/SECRET/solver'), (3 << 24, 'SECRET-mail');"
    "CREATE TABLE ThreadNames(nameId, globalTid);"
    "INSERT INTO ThreadNames VALUES (9, 3 << 24 | 3), (5, 1 << 24 | 5);"
    "CREATE TABLE NVTX_EVENTS(start, end, eventType, text, globalTid);"
    "INSERT INTO NVTX_EVENTS VALUES (0, 50, 59, 'setup, op_id = 1', 1 << 24 | 5),"
    " (60, 70, 59, 'setup, seq = 3, op_id = 2', 1 << 24 | 5), (5, 65, 60, 'io', 1 << 24 | 5),"
    " (8, NULL, 34, 'mark', 1 << 24 | 5), (90, NULL, 59, 'open', 1 << 24 | 5);"
    "CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME(start, end, globalTid, correlationId, nameId);"
    "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (10, 20, 1 << 24 | 5, 1, 2),"
    " (11, 19, 1 << 24 | 5, 1, 1), (100, 110, 1 << 24 | 5, 2, 4), (105, 115, 2 << 24 | 6, 2, 4);"
    "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(start, end, deviceId, streamId, globalPid,"
    " correlationId, shortName);"
    "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (120, 150, 1, 7, 1 << 24, 2, 3),"
    " (150, 200, 1, 7, 1 << 24, 2, 3);"
    "CREATE TABLE CUDA_GPU_MEMORY_USAGE_EVENTS(start, globalPid, deviceId, address, bytes, memKind,"
    " memoryOperationType, correlationId);"
    "INSERT INTO CUDA_GPU_MEMORY_USAGE_EVENTS VALUES (15, 1 << 24, 1, 4096, 1000, 2, 0, 1),"
    " (30, 1 << 24, 1, 8192, 700, 1, 0, 0), (80, 1 << 24, 1, 4096, 1000, 2, 1, 0),"
    " (85, 1 << 24, 1, 4096, 300, 2, 0, 0);"
    "CREATE TABLE COMPOSITE_EVENTS(id, start, globalTid, cpuCycles);"
    "INSERT INTO COMPOSITE_EVENTS VALUES (2, 40, 1 << 24 | 5, 1), (1, 30, 1 << 24 | 5, 1),"
    " (3, 45, 1 << 24 | 5, 0);"
    "CREATE TABLE SAMPLING_CALLCHAINS(id, symbol, module, unresolved, stackDepth);"
    "INSERT INTO SAMPLING_CALLCHAINS VALUES (2, 6, 7, 1, 0), (2, 5, 7, 0, 1), (1, 5, 7, 0, 0);";

TEST(ranges_calls_and_kernels_arrive)
{
    const char *trace = write_database("odd ?#%41.sqlite", export);
    yajl_val profile = report("profile", trace, "--all");
    row_with(profile, "name", "setup", "kind", "region", "calls", "2", "inclusive", "60");
    row_with(profile, "name", "cudaMalloc", "calls", "1", "inclusive", "8");
    row_with(profile, "name", "open", "inclusive", "110");
    row_with(profile, "name", "io", "kind", "async", "inclusive", "60");
    row_with(report("profile", trace, "--track", "gpu:1"), "name", "axpy", "kind", "kernel",
             "inclusive", "80");
    ck_assert_int_eq(integer(report("summary", trace), "markers"), 1);
}

TEST(each_kernel_links_to_the_launch_in_its_own_process)
{
    struct store *store = imported(write_database("a.sqlite", export));
    struct series links =
        store_series(store, SERIES_LINKS, track_named(store, UNKNOWN, "gpu:1 stream 7"), 0);
    ck_assert_uint_eq(links.root.count, 2);
    union item item;
    for (uint64_t at = 0; series_get(&links, at, &item); at++) {
        ck_assert_uint_eq(item.link.other_track, track_named(store, UNKNOWN, "main 5"));
        ck_assert_uint_eq(item.link.other_at, 100);
    }
}

TEST(allocations_count_by_space_and_are_named_by_their_range)
{
    const char *trace = write_database("a.sqlite", export);
    yajl_val summary = report("summary", trace);
    ck_assert_int_eq(integer(summary, "allocations"), 3);
    ck_assert_int_eq(integer(summary, "peak_bytes"), 1000);
    assert_contains(string(summary, "peak_space"), "gpu:1");
    row_with(report("buffers", trace), "name", "setup", "bytes", "1000");
}

TEST(samples_have_their_stacks)
{
    yajl_val profile = report("profile", write_database("a.sqlite", export), "--event", "cpu");
    ck_assert_uint_eq(count_of(profile), 2);
    row_with(profile, "name", "main", "inclusive", "2", "samples", "1");
    row_with(profile, "name", "[libx.so]", "inclusive", "1", "samples", "1");
}

TEST(only_a_table_that_is_not_known_is_a_repair)
{
    ck_assert_uint_eq(
        count_of(member(report("summary", write_database("known", export)), "warnings")), 0);
    write_database("more", export);
    write_database("more", "CREATE TABLE NEW_EVENTS(start, end); CREATE TABLE NEW_NAMES(id, name);"
                           "INSERT INTO NEW_EVENTS VALUES (1, 2), (3, 4);"
                           "INSERT INTO NEW_NAMES VALUES (1, 'a')");
    yajl_val summary = report("summary", "more");
    ck_assert_int_eq(repairs(summary, "unread_records"), 2);
    assert_contains(element(member(summary, "warnings"), 0)->u.string, "2 records of NEW_EVENTS");
}

TEST(the_users_environment_stays_out)
{
    struct store *store = imported(write_database("a.sqlite", export));
    const struct model *model = store_model(store);
    ck_assert_uint_gt(model->tracks.count, 1);
    for (string_id id = 1; id < model_string_count(model); id++)
        assert_lacks(model_string(model, id), "SECRET");
    model_each (const struct site, site, &model->sites)
        assert_lacks(arguments_of(store, model_string(model, site->name)), "SECRET");
}

TEST(exports_of_one_job_share_the_wall_clock)
{
    for (int rank = 0; rank < 2; rank++)
        write_database(formatted("rank%d.sqlite", rank),
                       formatted("%s CREATE TABLE TARGET_INFO_SESSION_START_TIME AS SELECT "
                                 "1700000000000000000 + %d AS utcEpochNs",
                                 export, 5000 * rank));
    ck_assert_int_eq(catscope("import", "-o", "job", "rank0.sqlite", "rank1.sqlite").status, 0);
    ck_assert_int_eq(integer(report("summary", "job"), "duration"), 5200);
}

TEST(a_piped_export_leaves_no_scratch_file)
{
    const struct slice content =
        read_file(write_database("a.sqlite", formatted("PRAGMA page_size = 1024; %s", export)));
    ck_assert_int_eq(mkdir("scratch", 0777), 0);
    const char *const *words =
        WORDS("env", "TMPDIR=scratch", catscope_path(), "report", "summary", "-", "--json");
    ck_assert_int_eq(integer(json_of_run(run_program(words, content)), "events"), 18);
    assert_contains(run_program(words, (struct slice){content.data, content.length - 1}).err,
                    "cut short");
    ck_assert_int_eq(rmdir("scratch"), 0);
}

TEST(broken_and_foreign_databases_are_refused)
{
    const struct slice whole = read_file(write_database("a.sqlite", export));
    assert_refused(write_bytes("cut", (struct slice){whole.data, 20}),
                   "cut: byte 20: the database is cut short");
    assert_refused(write_bytes("cut", (struct slice){whole.data, whole.length - 1}), "cut short");
    assert_refused(write_database("other", "CREATE TABLE t(x)"), "no Nsight Systems export");
    assert_refused(write_database("idle", "CREATE TABLE StringIds(id, value)"), "holds no events");
    assert_refused(write_database("idle", "CREATE TABLE OSRT_API(start)"),
                   "table OSRT_API has no column \"end\"");
    assert_refused(
        write_database("a.sqlite", "UPDATE NVTX_EVENTS SET start = 'x' WHERE start = 60"),
        "table NVTX_EVENTS, row 2: a time is missing");

    char *damaged = keep(NEW_ARRAY(char, whole.length));
    memcpy(damaged, whole.data, whole.length - 4096);
    assert_refused(write_bytes("damaged", (struct slice){damaged, whole.length}), "malformed");
}

#else

TEST(without_the_library_a_database_names_the_package)
{
    assert_refused(write_file("a.sqlite", "SQLite format 3"), "libsqlite3-dev");
}

#endif
