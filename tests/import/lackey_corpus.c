/* Real Lackey logs, against Lackey's own summary, DHAT and a separate script. */
#include "tests/import/expected.h"
#include "tests/support/test.h"

static const struct {
    const char *log;
    const char *program;
} logs[] = {
    {"lackey/stencil-marked.lackey.zst", "lackey/exe/stencil.elf"},
    {"lackey/patterns-marked.lackey.zst", "lackey/exe/patterns.elf"},
    {"lackey/fields-marked.lackey.zst", "lackey/exe/fields.elf"},
    {"lackey/patterns-nopie.lackey.zst", "lackey/exe/patterns-nopie.elf"},
    {"lackey/stencil-vv-syscalls.lackey.zst", "lackey/exe/stencil.elf"},
};

#define report_of(view, index) \
    report(view, corpus(logs[index].log), "--exe", corpus(logs[index].program))

/* The script writes a place as "function file:line". */
static const char *line_of(const char *place)
{
    return strrchr(place, ':') + 1;
}

static void check_sites(yajl_val sites, yajl_val buffers)
{
    int64_t totals[4] = {0};
    static const char *const theirs[] = {"blocks", "bytes", "read_bytes", "written_bytes"};
    static const char *const ours[] = {"allocations", "bytes", "read_bytes", "written_bytes"};
    for (size_t at = 0; at < count_of(sites); at++) {
        yajl_val site = element(sites, at);
        const char *place = string(site, "site");
        /* `hist` grows by realloc. The script gives each block to that call, and we to `hist`. */
        const bool of_hist = strstr(place, "fields.f90:39") || strstr(place, "fields.f90:48");
        for (size_t figure = 0; figure < COUNT_OF(ours); figure++) {
            if (of_hist)
                totals[figure] += integer(site, theirs[figure]);
            else
                ck_assert_int_eq(sum_of(buffers, ours[figure], "line", line_of(place)),
                                 integer(site, theirs[figure]));
        }
    }
    for (size_t figure = 0; totals[0] && figure < COUNT_OF(ours); figure++)
        ck_assert_int_eq(sum_of(buffers, ours[figure], "line", "39") +
                             sum_of(buffers, ours[figure], "line", "48"),
                         totals[figure]);
}

TABLE_TEST(totals_and_sites_match, logs)
{
    yajl_val expected = expected_for(logs[row].log);
    yajl_val summary = report_of("summary", row);
    const int64_t modifies = integer(expected, "modify_lines");
    ck_assert_int_eq(integer(summary, "duration"), integer(expected, "instructions"));
    ck_assert_int_eq(integer(summary, "reads"), integer(expected, "load_lines") + modifies);
    ck_assert_int_eq(integer(summary, "writes"), integer(expected, "store_lines") + modifies);
    ck_assert_uint_eq(count_of(member(summary, "warnings")), 0);
    ck_assert_int_eq(integer(row_with(report_of("profile", row), "name", "main"), "calls"), 1);
    if (!member(expected, "allocations")) {
        ck_assert(is_null(summary, "allocations") && is_null(summary, "peak_bytes"));
        row_with(report_of("buffers", row), "kind", "region");
        return;
    }
    ck_assert_int_eq(integer(summary, "allocations"), integer(expected, "allocations"));
    ck_assert_int_eq(integer(summary, "peak_bytes"), integer(expected, "peak_bytes"));
    ck_assert_int_eq(integer(summary, "peak_time"), integer(expected, "first_peak_at_instr"));
    ck_assert_int_eq(integer(summary, "min_peak_bytes"),
                     integer(expected, "peak_if_lifetimes_were_first_to_last_access"));
    check_sites(member(expected, "sites"), report_of("buffers", row));
    ck_assert_int_eq(
        sum_of(report("buffers", corpus(logs[row].log), "--at", "end"), "live_bytes", NULL),
        integer(expected, "live_at_exit_bytes"));
}

static const int marked[] = {0, 1, 2};

TABLE_TEST(strides_match, marked)
{
    yajl_val strides = member(expected_for(logs[row].log), "strides");
    yajl_val access = report_of("access", row);
    for (size_t at = 0; at < count_of(strides); at++) {
        yajl_val wanted = element(strides, at);
        const char *line = line_of(string(wanted, "code"));
        const char *mode = string(wanted, "kind")[0] == 'L' ? "read" : "write";
        if (real(wanted, "share") < 0.75)
            row_with(access, "line", line, "mode", mode, "class", "indirect", "count",
                     member(wanted, "accesses")->u.number.r);
        else if (row == 1 && strcmp(line, "42") == 0) /* Its stores fill a struct of doubles. */
            row_with(access, "line", line, "mode", mode, "class", "linear");
        else
            row_with(access, "line", line, "mode", mode, "stride",
                     member(wanted, "top_stride")->u.number.r);
    }
}

TEST(fortran_arrays_have_their_names)
{
    yajl_val buffers = report_of("buffers", 2);
    row_with(buffers, "name", "final", "line", "36");
    row_with(buffers, "name", "seed", "line", "37");
    row_with(buffers, "name", "u", "line", "38");
    row_with(buffers, "name", "w", "line", "11");
    row_with(buffers, "name", "fields.f90:13");
    row_with(report_of("access", 2), "buffer", "u", "line", "23", "class", "strided");
}
