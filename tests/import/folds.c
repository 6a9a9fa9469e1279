/* Folded loops, on constructed events: each is compared with the same run written out in full. */
#include "tests/support/script.h"
#include "tests/support/test.h"

enum {
    ITERATIONS = 50,
    STATE = 0x1000,
    SCRATCH = 0x2000,
    TABLE = 0x10000,
    WORK = 0x20000,
    COPY = 0x30000,
    ELEMENTS = 1000,
    ARRAY_BYTES = 8 * ELEMENTS
};

static void touch(struct script *script, uint64_t address, uint32_t flags)
{
    script_access(script, (struct sink_access){.flags = flags, .width = 8, .address = address});
    script->now.time++;
}

/* Takes 4 ticks: 2 in `compute`, whose total a collector has measured, and 2 in `update`. */
static void iterate(struct script *script, bool folded)
{
    script_allocate(script, "scratch", SCRATCH, 24);
    script_enter(script, SITE_FUNCTION, "compute", (struct sink_scope){0});
    touch(script, STATE, 0);
    touch(script, SCRATCH, ACCESS_WRITE);
    sink_exit(script->sink, script->now,
              &(struct sink_scope){.flags = folded ? SCOPE_TOTALLED : 0, .total = 2 * ITERATIONS});
    script_enter(script, SITE_FUNCTION, "update", (struct sink_scope){0});
    touch(script, SCRATCH, 0);
    touch(script, STATE, ACCESS_WRITE);
    script_exit(script, 0);
    script_free(script, SCRATCH);
}

static void enter_steps(struct script *script, bool folded)
{
    script_enter(script, SITE_LOOP, "steps",
                 (struct sink_scope){.flags = folded ? SCOPE_FOLDED : SCOPE_COUNTED,
                                     .iterations = ITERATIONS});
}

static const char *build_store(const char *path, bool folded, uint64_t stated_peak)
{
    struct script script;
    script_begin(&script, path);
    script_enter(&script, SITE_FUNCTION, "main", (struct sink_scope){0});
    script_allocate(&script, "state", STATE, 8);
    touch(&script, STATE, ACCESS_WRITE);
    enter_steps(&script, folded);
    for (int iteration = 0; iteration < (folded ? 1 : ITERATIONS); iteration++) {
        if (iteration)
            sink_iterate(script.sink, script.now);
        iterate(&script, folded);
    }
    if (folded) {
        script.now.time = 4 * ITERATIONS;
        sink_peak(script.sink, script.now, script.space, stated_peak);
        touch(&script, STATE, ACCESS_USE_ONLY);
    }
    script_exit(&script, 0);
    script_exit(&script, 99);
    return script_finish(&script);
}

/*
 * Each step makes `work` from a table that never changes, and uses it up; then it needs a larger
 * `copy`. With `carried`, the step reads `work` before it writes it.
 */
static const char *build_sweeps(const char *path, bool folded, bool carried)
{
    struct script script;
    script_begin(&script, path);
    script_enter(&script, SITE_FUNCTION, "main", (struct sink_scope){0});
    script_allocate(&script, "table", TABLE, ARRAY_BYTES);
    script_allocate(&script, "work", WORK, ARRAY_BYTES);
    script_sweep(&script, "fill", 0, TABLE, ELEMENTS, 10);
    enter_steps(&script, folded);
    for (int iteration = 0; iteration < (folded ? 1 : ITERATIONS); iteration++) {
        if (iteration)
            sink_iterate(script.sink, script.now);
        script.now.time += 10;
        script_affine(&script, "prepare", ELEMENTS);
        script_run(&script, (struct sink_run){
                                .width = 8, .address = carried ? WORK : TABLE, .strides = {8}});
        script_run(
            &script,
            (struct sink_run){.flags = ACCESS_WRITE, .width = 8, .address = WORK, .strides = {8}});
        script.now.time += 10;
        sink_exit(
            script.sink, script.now,
            &(struct sink_scope){.flags = folded ? SCOPE_TOTALLED : 0, .total = 10 * ITERATIONS});
        script_sweep(&script, "use", WORK, 0, ELEMENTS, 10);
        script.now.time += 10;
        script_allocate(&script, "copy", COPY, 2 * ARRAY_BYTES);
        script_sweep(&script, "copy", TABLE, COPY, ELEMENTS, 10);
        script_sweep(&script, "check", COPY, COPY + ARRAY_BYTES, ELEMENTS, 10);
        script_free(&script, COPY);
    }
    script_exit(&script, 10 + 60 * ITERATIONS - script.now.time + 10);
    script_exit(&script, 10);
    return script_finish(&script);
}

TEST(a_fold_gives_the_figures_of_the_full_run)
{
    const char *full = build_store("full", false, 0);
    const char *folded = build_store("folded", true, 0);
    static const char *const keys[] = {"scopes",     "allocations",    "accesses",
                                       "peak_bytes", "min_peak_bytes", "duration"};
    for (size_t at = 0; at < COUNT_OF(keys); at++)
        ck_assert_int_eq(integer(report("summary", folded), keys[at]),
                         integer(report("summary", full), keys[at]));
    ck_assert_int_eq(integer(report("summary", full), "accesses"), 1 + 4 * ITERATIONS);
    ck_assert_str_eq(output_of(catscope("report", "buffers", "--csv", folded)),
                     output_of(catscope("report", "buffers", "--csv", full)));
    ck_assert_str_eq(output_of(catscope("report", "dataflow", "--csv", folded)),
                     output_of(catscope("report", "dataflow", "--csv", full)));
    row_with(report("dataflow", folded), "from", "update", "to", "compute", "carried", "true",
             "bytes", "392");
}

TEST(a_fold_invents_no_times)
{
    const char *folded = build_store("folded", true, 4096);
    yajl_val profile = report("profile", folded);
    row_with(profile, "name", "steps", "iterations", "50", "inclusive", "200", "self", "null");
    row_with(profile, "name", "compute", "calls", "50", "inclusive", "100");
    row_with(profile, "name", "update", "calls", "50", "inclusive", "null");
    ck_assert_int_eq(integer(report("summary", folded), "peak_bytes"), 4096);
    const char *shown = screen("x/steps<Enter>", folded);
    assert_contains(shown, "(steps ×50");
    assert_contains(shown, "50 iterations (folded)");
}

static const bool carried_or_not[] = {false, true};

TABLE_TEST(a_fold_gives_the_findings_of_the_full_run, carried_or_not)
{
    const char *full = build_sweeps("full", false, carried_or_not[row]);
    const char *folded = build_sweeps("folded", true, carried_or_not[row]);
    ck_assert_int_eq(integer(report("summary", folded), "min_peak_bytes"), 4 * ARRAY_BYTES);
    yajl_val wanted = report("findings", full);
    yajl_val found = report("findings", folded);
    ck_assert_int_eq(find_row(wanted, "kind", "idle-gap") == NULL, carried_or_not[row]);
    for (size_t at = 0; at < count_of(wanted); at++) {
        yajl_val finding = element(wanted, at);
        row_with(found, "kind", string(finding, "kind"), "buffer", string(finding, "buffer"),
                 "gain", formatted("%d", (int)integer(finding, "gain")));
    }
    ck_assert_uint_eq(count_of(found), count_of(wanted));
    if (!carried_or_not[row])
        assert_contains(string(row_with(found, "kind", "idle-gap"), "advice"),
                        "after the loop use, and allocate it again before the loop prepare");
}

TEST(a_few_large_allocations_outrank_many_small_ones)
{
    struct script script;
    script_begin(&script, "store");
    script_enter(&script, SITE_FUNCTION, "main", (struct sink_scope){0});
    for (int large = 0; large < 2; large++) {
        script_enter(&script, SITE_LOOP, large ? "steps" : "particles",
                     (struct sink_scope){.flags = SCOPE_FOLDED, .iterations = large ? 10 : 10000});
        script_allocate(&script, large ? "large" : "small", WORK, large ? 1 << 24 : 8);
        script_sweep(&script, "use", WORK, WORK, large ? 1 << 21 : 1, 10);
        script_free(&script, WORK);
        script_exit(&script, 100000000);
    }
    script_exit(&script, 10);
    const char *store = script_finish(&script);
    yajl_val findings = report("findings", store, "--all");
    ck_assert_str_eq(string(element(findings, 0), "buffer"), "large");
    row_with(findings, "kind", "allocation-in-loop", "buffer", "small");
    /* They take 1.5 ms of the 200. */
    ck_assert(!find_row(report("findings", store), "buffer", "small"));
}

TEST(a_fold_differs_in_nothing_from_the_full_run)
{
    const char *full = build_sweeps("full", false, true);
    const char *folded = build_sweeps("folded", true, true);
    yajl_val diff = json_of_run(catscope("diff", full, folded, "--json"));
    ck_assert_uint_eq(count_of(diff), 0);
    yajl_val traffic = member(member(diff, "totals"), "traffic");
    ck_assert_int_eq(integer(traffic, "after"), (1 + 7 * ITERATIONS) * ARRAY_BYTES);
    ck_assert_int_eq(integer(traffic, "change"), 0);
    ck_assert_str_eq(output_of(catscope("export", "--to", "folded", "--weight", "calls", folded)),
                     output_of(catscope("export", "--to", "folded", "--weight", "calls", full)));
}

TEST(exports_say_what_a_fold_stands_for)
{
    const char *folded = build_sweeps("folded", true, true);
    assert_contains(line_with(output_of(catscope("export", "--to", "chrome", folded)), "prepare"),
                    "\"iterations\":50000,\"stands_for\":50");
    assert_contains(catscope("export", "--to", "cats", folded).err, "as one iteration");
    const struct run din = catscope("export", "--to", "din", folded);
    ck_assert_int_eq(din.status, 1);
    ck_assert_str_eq(din.out, "");
    assert_contains(din.err, "keeps no order");

    output_of(catscope("export", "--to", "store", "-o", "copy.catsdb", folded));
    ck_assert_int_eq(integer(report("summary", "copy.catsdb"), "accesses"),
                     (1 + 7 * ITERATIONS) * ELEMENTS);
    ck_assert_int_eq(integer(report("summary", "copy.catsdb"), "allocations"), 2 + ITERATIONS);
}
