#include <stdio.h>

#include "tests/import/expected.h"
#include "tests/support/stores.h"
#include "tests/support/test.h"

#define HEADER "v 10400 3\nX ./app -n 3\nI 1000 100\n"
#define ENDING "c 5\nR 3\n\n# strings: 9\n# ips: 9\n"

/* Stack 1 is main at app.c:16, and stack 2 is step at app.c:32 below it. */
#define STACKS                                             \
    "s 8 /srv/app\ns 4 main\ns 7 ./app.c\ns 4 step\n"      \
    "i 401010 1 2 3 10\ni 401020 1 4 3 20\nt 1 0\nt 2 1\n" \
    "a 64 1\na a 2\na 14 2\n"

/* 100, 110, 120, 110, 130, 120 and 20 bytes are live in turn. */
#define EVENTS "+ 0\n+ 1\n+ 1\n- 1\n+ 2\n- 1\n- 0\n"

static const char whole[] = HEADER STACKS EVENTS ENDING;

TEST(follows_the_footprint_by_stack)
{
    const char *trace = write_file("trace", whole);
    yajl_val summary = report("summary", trace);
    ck_assert_str_eq(string(summary, "format"), "heaptrack");
    ck_assert_str_eq(string(summary, "clock"), "events");
    ck_assert_int_eq(integer(summary, "allocations"), 4);
    ck_assert_int_eq(integer(summary, "peak_bytes"), 130);
    ck_assert_int_eq(integer(summary, "peak_time"), 5);
    ck_assert(boolean(summary, "lifetimes_assumed") && !boolean(summary, "cut"));
    ck_assert(is_null(summary, "accesses") && is_null(summary, "min_peak_bytes"));

    yajl_val step = row_with(report("buffers", trace, "--at", "peak"), "name", "app.c:32");
    ck_assert_str_eq(string(step, "function"), "step");
    ck_assert_int_eq(integer(step, "allocations"), 3);
    ck_assert_int_eq(integer(step, "bytes"), 40);
    ck_assert_int_eq(integer(step, "live_bytes"), 30);
    ck_assert_int_eq(sum_of(report("buffers", trace, "--at", "3"), "live_bytes", NULL), 120);
    ck_assert_int_eq(sum_of(report("buffers", trace, "--at", "end"), "live_bytes", NULL), 20);
}

TEST(keeps_the_stack_and_the_resident_size)
{
    struct store *store = imported(write_file("trace", whole));
    const struct model *model = store_model(store);
    const struct context *step = model_context(model, model_buffer(model, 2)->context);
    ck_assert_str_eq(model_string(model, model_site(model, step->site)->name), "step");
    ck_assert_str_eq(model_string(model, model_context_site(model, step->parent)->name), "main");
    ck_assert_uint_eq(model_site(model, step->call_site)->line, 16);

    struct series resident = store_series(store, SERIES_COUNTER, 2, 0);
    struct level_item level;
    ck_assert(series_level_at(&resident, model->overview.end, &level));
    ck_assert_double_eq(level_to_double(level.value), 3 * 4096);
}

TEST(places_blocks_in_the_users_code_and_marks_the_runtimes_own)
{
    struct store *store = imported(write_file(
        "trace",
        "v 10200 2\ns /srv/app\ns main\ns app.cpp \r\ns allocate\ns /usr/include/c++/12/vector\n"
        "s /lib/libc.so.6\ns _IO_file_doallocate\ns strdup\ns /lib64/ld-linux-x86-64.so.2\n"
        "i 10 1 4 5 99 2 3 1\ni 20 1 2 3 2\ni 30 6 7\ni 40 1 2 3 3\ni 50 6 8\ni 60 9\n"
        "t 1 0\nt 2 0\nt 3 2\nt 4 0\nt 5 4\nt 6 0\n"
        "a 1 1\na 2 3\na 3 5\na 4 6\n+ 0\n+ 1\n+ 2\n+ 3\n" ENDING));
    const struct model *model = store_model(store);
    const char *const names[] = {"app.cpp:1", "app.cpp:2", "app.cpp:3", "ld-linux-x86-64.so.2"};
    const bool minor[] = {false, true, false, true};
    ck_assert_uint_eq(model->buffers.count, 1 + COUNT_OF(names));
    for (size_t at = 0; at < COUNT_OF(names); at++) {
        ck_assert_str_eq(model_string(model, model_buffer(model, at + 1)->name), names[at]);
        ck_assert_int_eq(model_buffer(model, at + 1)->minor, minor[at]);
    }
}

TEST(raw_files_have_exact_lifetimes_and_follow_their_modules)
{
    const char *trace = write_file("trace", HEADER "m 1 -\nm c /gone/a b.so 5000 0 100\n"
                                                   "t 5010 0\n+ 8 1 a0\n+ 8 1 b0\n- a0\n- c0\n"
                                                   "m 1 -\nm a /gone/c.so 5000 0 100\n"
                                                   "t 5010 0\n+ 40 2 a0\nc 1\nR 1\n");
    yajl_val summary = report("summary", trace);
    ck_assert(!boolean(summary, "lifetimes_assumed") && !boolean(summary, "cut"));
    ck_assert_int_eq(repairs(summary, "free_of_dead_id"), 1);
    yajl_val live = report("buffers", trace, "--at", "end");
    ck_assert_int_eq(integer(row_with(live, "name", "a b.so+0x10"), "live_bytes"), 8);
    ck_assert_int_eq(integer(row_with(live, "name", "c.so+0x10"), "live_bytes"), 64);
}

TEST(a_command_may_span_lines)
{
    const char *trace = write_file(
        "trace", "v 10400 3\nX python -c a = 1\n+ 2\nt\nI 1000 100\n" STACKS EVENTS ENDING);
    ck_assert_int_eq(integer(report("summary", trace), "allocations"), 4);
    assert_contains(catscope(trace).out, "python -c a = 1 + 2 t");
}

TEST(a_killed_or_attached_run_says_so)
{
    ck_assert(boolean(
        report("summary", write_file("killed", HEADER STACKS EVENTS "\n# strings: 4\n")), "cut"));
    assert_contains(catscope(write_file("attached", HEADER "A\n" STACKS EVENTS ENDING)).err,
                    "attached to a running process");
}

TEST(no_cut_passes_for_a_whole_trace)
{
    for (size_t length = 1; length < strlen(HEADER STACKS EVENTS "c 5\nR 3\n\n"); length += 5) {
        const struct run run =
            run_program(WORDS(catscope_path(), "-"), (struct slice){whole, length});
        ck_assert_msg(run.status == 1 || (run.status == 0 && strstr(run.err, "cut short")),
                      "%zu bytes gave status %d: %s", length, run.status, run.err);
    }
}

static const char *const malformed[][2] = {
    {"v 10600 4\nI 1000 1\n", "trace:1: this is version 4"},
    {HEADER "+ 0\n", "trace:4: allocation 0 is used before it is defined"},
    {HEADER "- 0\n", "trace:4: allocation 0 is used"},
    {HEADER "a 8 1\n", "trace:4: stack 1 is used"},
    {HEADER "t 1 0\n", "trace:4: code address 1 is used"},
    {HEADER "t 0 1\n", "trace:4: stack 1 is used"},
    {HEADER "i 10 1\n", "trace:4: string 1 is used"},
    {HEADER "x 1 a\n+ 8 1 a0\n", "trace:5: stack 1 is used"},
    {HEADER "s ff short\n", "trace:4: this is no line that heaptrack writes"},
    {HEADER STACKS "+ 1g\n", "trace:15: this is no line"},
    {HEADER STACKS "Segmentation fault\n", "trace:15: this is no line"},
    {HEADER STACKS EVENTS ENDING HEADER, "a second trace starts here"},
    {HEADER STACKS, "cut short before its first event"},
};

TABLE_TEST(refuses, malformed)
{
    assert_refused(write_file("trace", malformed[row][0]), malformed[row][1]);
}

#if defined(HAVE_LIBDW) && defined(__x86_64__)

static const char *build(const char *program, const char *flag)
{
    const struct run run = run_program(
        WORDS("cc", "-g", flag, "-o", program, project_file("tests/data/self_traced.c")),
        slice_of(""));
    ck_assert_msg(run.status == 0, "%s", run.err);
    return program;
}

static void assert_named_after_variables(yajl_val buffers)
{
    ck_assert_int_eq(integer(row_with(buffers, "name", "grid", "line", "31"), "bytes"), 256);
    ck_assert_int_eq(integer(row_with(buffers, "name", "halo", "line", "32"), "bytes"), 32);
}

TEST(a_raw_file_takes_names_from_the_traced_program_alone)
{
    const char *program = build("./program", "-O0");
    const char *trace = write_file("trace", run_program(WORDS(program), slice_of("")).out);
    assert_contains(catscope(trace).err, "give it with --exe");
    assert_contains(string(element(report("buffers", trace), 0), "name"), "app+0x");
    assert_named_after_variables(report("buffers", trace, "--exe", program));

    const struct run wrong = catscope(trace, "--exe", build("other", "-DANOTHER_BUILD"));
    ck_assert_int_eq(wrong.status, 1);
    assert_contains(wrong.err, "other is not the program that was traced");

    ck_assert_int_eq(rename(program, "app"), 0);
    assert_named_after_variables(report("buffers", write_file("beside", read_file(trace).data)));
}

TEST(an_interpreted_file_takes_variables_from_exe)
{
    const char *program = build("./program", "-O0");
    const char *trace = write_file("trace", run_program(WORDS(program, "i"), slice_of("")).out);
    assert_named_after_variables(report("buffers", trace, "--exe", program));

    const struct run wrong = catscope("report", "buffers", trace, "--exe", build("other", "-O2"));
    assert_contains(wrong.err, "names no buffer");
    assert_lacks(wrong.out, "grid");
}

#endif

static const char *const traces[] = {
    "heaptrack/fields.heaptrack.zst",   "heaptrack/patterns.heaptrack.raw.zst",
    "heaptrack/qt-app-v2.heaptrack.gz", "heaptrack/stencil-v1.heaptrack.gz",
    "heaptrack/stencil.heaptrack.zst",
};

TABLE_TEST(matches_heaptrack_print, traces)
{
    const char *trace = corpus(traces[row]);
    yajl_val expected = expected_for(traces[row]);
    yajl_val summary = report("summary", trace);
    ck_assert_int_eq(integer(summary, "allocations"), integer(expected, "allocations"));
    ck_assert_int_eq(integer(summary, "peak_bytes"), integer(expected, "peak_bytes"));
    ck_assert(!boolean(summary, "cut"));
    ck_assert_uint_eq(member(summary, "repairs")->u.object.len, 0);
    ck_assert_int_eq(sum_of(report("buffers", trace, "--at", "peak"), "live_bytes", NULL),
                     integer(expected, "peak_bytes"));
    ck_assert_int_eq(sum_of(report("buffers", trace, "--at", "end"), "live_bytes", NULL),
                     integer(expected, "leaked_bytes"));

    yajl_val stacks = member(expected, "top_stacks_by_calls");
    if (count_of(stacks))
        row_with(report("buffers", trace), "function", string(element(stacks, 0), "function"),
                 "allocations", member(element(stacks, 0), "calls")->u.number.r);
}
