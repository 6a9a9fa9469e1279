/* The modes beside the light one keep to --log-limit. The oracle is the same run without a limit.
 */
#include <glob.h>
#include <sys/stat.h>

#include "tests/record/calls.h"
#include "tests/support/traced.h"

enum {
    LIMIT = 256 << 10
};

#define WHOLE "whole.catsdb"
#define record_whole(...) \
    output_of(catscope("record", "-o", WHOLE, "--log-limit", "none", __VA_ARGS__))
#define record_limited(...) record("--keep", "logs", "--log-limit", "256K", __VA_ARGS__)

static void assert_within_limit(const char *pattern)
{
    glob_t found;
    ck_assert_int_eq(glob(pattern, 0, NULL, &found), 0);
    for (size_t at = 0; at < found.gl_pathc; at++) {
        struct stat status;
        ck_assert_int_eq(stat(found.gl_pathv[at], &status), 0);
        ck_assert_int_le(status.st_size, LIMIT);
    }
    globfree(&found);
}

static void assert_same_totals(const char *const *keys)
{
    yajl_val whole = report("summary", WHOLE);
    yajl_val summary = report("summary", RUN);
    ck_assert(!boolean(summary, "cut"));
    for (; *keys; keys++)
        ck_assert_msg(integer(summary, *keys) == integer(whole, *keys), "%s differs", *keys);
    assert_within_limit("logs/*");
}

static const struct {
    const char *way;
    const char *count;
    const char *function;
    int64_t at_peak;
} traced[] = {
    {"lists", "20000", "lists", INT64_C(10000) * 16},
    {"resizes", "10000", "resizes", 5996},
    {"threads", "1200", NULL, 0},
};

TABLE_TEST(a_trace_keeps_exact_totals_past_its_budget, traced)
{
    build_app(TRACED_CC, "-O1", "-fno-builtin", "-pthread", program_source("endless.c"));
    record_whole("./app", traced[row].way, traced[row].count);
    output_of(record_limited("./app", traced[row].way, traced[row].count));
    assert_same_totals(WORDS("scopes", "allocations", "accesses"));
    assert_no_repairs(RUN);
    if (!traced[row].function)
        return;
    yajl_val buffers = report("buffers", RUN, "--at", "peak");
    ck_assert_int_eq(integer(report("summary", RUN), "peak_bytes"), traced[row].at_peak);
    ck_assert_int_eq(sum_of(buffers, "live_bytes", "function", traced[row].function),
                     traced[row].at_peak);
    ck_assert_int_eq(sum_of(buffers, "bytes", "space", "heap"),
                     sum_of(report("buffers", WHOLE, "--at", "peak"), "bytes", "space", "heap"));
    ck_assert_int_ge(integer(report("summary", RUN), "min_peak_bytes"),
                     integer(report("summary", WHOLE), "min_peak_bytes") * 9 / 10);
    ck_assert_ptr_null(find_row(report("findings", RUN), "kind", "leak"));
}

TABLE_TEST(threads_that_come_and_go_share_their_trees, ways)
{
    build_app("cc", ways[row], "-pthread", program_source("endless.c"));
    output_of(record_limited("--mode", "calls", "./app", "threads", "1600"));
    assert_within_limit("logs/*");
    ck_assert_int_eq(sum_of(report("profile", RUN), "self", "name", "leaf"), 16010);
    ck_assert_int_lt(integer(report("summary", RUN), "tracks"), 800);
}

/* Each of the 2^16 - 1 calls of `branch` has a context of its own. */
TEST(calls_in_contexts_that_do_not_fit_are_still_counted)
{
    build_counted(HOOKS,
                  "void branch(int depth);\n"
                  "void left(int depth) { branch(depth); }\n"
                  "void right(int depth) { branch(depth); }\n"
                  "void branch(int depth) { if (depth) left(depth - 1), right(depth - 1); }\n"
                  "int main(void) { branch(15); }\n");
    output_of(record_limited("--mode", "calls", "./app"));
    assert_within_limit("logs/*");
    ck_assert_int_eq(integer(report("summary", RUN), "samples"), 2 * ((1 << 16) - 1));
}

#ifdef __x86_64__

static const char *const rewriting_modes[] = {"skeleton", "lackey"};

TABLE_TEST(a_kept_log_of_addresses_is_cut_and_the_program_runs_on, rewriting_modes)
{
    if (row == 0)
        built("lib/catscope/catscope-x86");
    else
        require_program("valgrind");
    build_c_app("int table[65536];\n"
                "int main(int argc, char **argv) {\n"
                "    for (int i = atoi(argv[1]); i > 0; i--) table[rand() % 65536]++;\n"
                "    puts(\"done\");\n"
                "}\n");
    const struct run run =
        record_limited("--mode", rewriting_modes[row], "./app", row == 0 ? "200000" : "10");
    ck_assert_str_eq(output_of(run), "done\n");
    assert_contains(run.err, "it has reached its --log-limit");
    assert_within_limit("logs/*.*");
    ck_assert(boolean(report("summary", RUN), "cut"));
}

#endif
