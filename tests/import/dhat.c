#include "tests/import/expected.h"
#include "tests/support/test.h"

#define FRAMES                                                                                 \
    "'ftbl':['[root]','0x4841000: malloc (in /usr/libexec/valgrind/vgpreload_dhat-amd64.so)'," \
    "'0x109100: step (app.c:35)','0x109200: main (app.c:9)','0x48F0000: strdup "               \
    "(./string/./string/strdup.c:42)',"                                                        \
    "'0x10a: app::run (src/main.rs:7:13)']"
#define DOCUMENT(mode, points) \
    "{'dhatFileVersion':2,'mode':'" mode "','cmd':'./app',\n'pps':[" points "]," FRAMES "}"

static const char whole[] =
    DOCUMENT("heap", "{'tb':400,'tbk':4,'gb':100,'eb':0,'rb':70,'wb':50,'acc':[-3,1],'fs':[1,2,3]},"
                     "{'tb':30,'tbk':1,'gb':30,'eb':30,'rb':0,'wb':5000000000,'fs':[1,4,3]}");

TEST(gives_totals_by_site_and_the_exact_peak)
{
    const char *trace = write_json("trace", whole);
    yajl_val summary = report("summary", trace);
    ck_assert_str_eq(string(summary, "format"), "dhat");
    ck_assert_str_eq(string(summary, "clock"), "none");
    ck_assert_int_eq(integer(summary, "allocations"), 5);
    ck_assert_int_eq(integer(summary, "peak_bytes"), 130);
    ck_assert(is_null(summary, "peak_time") && is_null(summary, "accesses") &&
              is_null(summary, "min_peak_bytes"));

    yajl_val peak = report("buffers", trace, "--at", "peak");
    row_with(peak, "name", "app.c:35", "allocations", "4", "bytes", "400", "live_bytes", "100",
             "read_bytes", "70", "written_bytes", "50", "reads", "null", "use_ratio", "null");
    yajl_val end = report("buffers", trace, "--at", "end");
    ck_assert_uint_eq(count_of(end), 1);
    row_with(end, "name", "app.c:9", "live_bytes", "30", "written_bytes", "5000000000");
}

TEST(rust_has_columns_and_no_accesses)
{
    const char *trace =
        write_json("trace", DOCUMENT("rust-heap", "{'tb':8,'tbk':1,'gb':8,'eb':0,'fs':[5]}"));
    row_with(report("buffers", trace), "file", "src/main.rs", "line", "7", "read_bytes", "null");
}

TEST(copies_are_a_profile_and_no_allocations)
{
    const char *trace = write_json("trace", DOCUMENT("copy", "{'tb':80,'tbk':3,'fs':[1,2,3]}"));
    yajl_val summary = report("summary", trace);
    ck_assert(is_null(summary, "allocations") && is_null(summary, "peak_bytes"));
    row_with(report("profile", trace), "name", "step", "samples", "3", "self", "80");
}

TEST(every_cut_is_refused)
{
    const struct slice text = read_file(write_json("whole", whole));
    for (size_t length = strlen("{'dhatFileVersion':"); length < text.length; length += 11)
        assert_refused(write_bytes("trace", (struct slice){text.data, length}), "cut short");
}

static const char *const malformed[][2] = {
    {"{'dhatFileVersion':1,'mi':5}", "this is version 1 of DHAT's format"},
    {"{'dhatFileVersion':2,'mode':'heap'}", "this does not"},
    {DOCUMENT("heap", ""), "holds no events"},
    {DOCUMENT("stack", ""), "mode must be heap, copy or ad-hoc"},
    {DOCUMENT("heap", "{'tb':8,'tbk':1,'eb':0,'fs':[2]}"),
     "trace:2: this program point has no \"gb\""},
    {DOCUMENT("copy", "{'tb':8,'tbk':1,'fs':[6]}"), "frame 6, which is not in \"ftbl\""},
    {DOCUMENT("heap", "{'tb':-8}"), "tb"},
    {DOCUMENT("heap", "{'gb':18446744073709551615}"), "larger than any run"},
};

TABLE_TEST(refuses, malformed)
{
    assert_refused(write_json("trace", malformed[row][0]), malformed[row][1]);
}

static const char *const traces[] = {"dhat/fields.dhat.json", "dhat/patterns.dhat.json",
                                     "dhat/stencil.dhat.json"};

TABLE_TEST(matches_dhats_own_summary, traces)
{
    const char *trace = corpus(traces[row]);
    yajl_val expected = expected_for(traces[row]);
    yajl_val summary = report("summary", trace);
    ck_assert_int_eq(integer(summary, "events"), integer(expected, "program_points"));
    ck_assert_int_eq(integer(summary, "allocations"), integer(expected, "total_blocks"));
    ck_assert_int_eq(integer(summary, "peak_bytes"), integer(expected, "peak_bytes"));
    ck_assert_int_eq(sum_of(report("buffers", trace, "--at", "end"), "live_bytes", NULL),
                     integer(expected, "at_exit_bytes"));

    yajl_val buffers = report("buffers", trace);
    ck_assert_int_eq(sum_of(buffers, "bytes", NULL), integer(expected, "total_bytes"));
    ck_assert_int_eq(sum_of(buffers, "read_bytes", NULL), integer(expected, "read_bytes"));
    ck_assert_int_eq(sum_of(buffers, "written_bytes", NULL), integer(expected, "written_bytes"));
    for (size_t at = 0; at < 2; at++) {
        yajl_val site = element(member(expected, "top_sites"), at);
        yajl_val found = element(buffers, at);
        assert_contains(string(site, "site"), formatted("(%s)", string(found, "name")));
        ck_assert_int_eq(integer(found, "bytes"), integer(site, "tb"));
        ck_assert_int_eq(integer(found, "allocations"), integer(site, "tbk"));
        ck_assert_int_eq(integer(found, "read_bytes"), integer(site, "rb"));
        ck_assert_int_eq(integer(found, "written_bytes"), integer(site, "wb"));
    }
}

TEST(copies_match_dhats_own_summary)
{
    yajl_val expected = expected_for("dhat/fields-copy.dhat.json");
    yajl_val profile = report("profile", corpus("dhat/fields-copy.dhat.json"));
    ck_assert_int_eq(sum_of(profile, "samples", NULL), integer(expected, "total_blocks"));
    ck_assert_int_eq(sum_of(profile, "self", NULL), integer(expected, "total_bytes"));
}
