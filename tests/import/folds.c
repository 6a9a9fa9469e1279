/* Folded loops, on constructed events: each is compared with the same run written out in full. */
#include "import/sink/history.h"
#include "import/sink/session.h"
#include "tests/support/test.h"

enum {
    ITERATIONS = 50,
    STATE = 0x1000,
    SCRATCH = 0x2000
};

struct script {
    struct sink *sink;
    struct moment now;
    space_id space;
};

static site_id site_named(const struct script *script, enum site_kind kind, const char *name)
{
    return sink_site(
        script->sink,
        &(struct site){.kind = kind, .name = sink_string(script->sink, slice_of(name))}, 0);
}

static void enter(struct script *script, enum site_kind kind, const char *name,
                  struct sink_scope scope)
{
    scope.site = site_named(script, kind, name);
    sink_enter(script->sink, script->now, &scope);
}

static void touch(struct script *script, uint64_t address, uint32_t flags)
{
    const struct sink_access access = {
        .space = script->space, .flags = flags, .width = 8, .address = address};
    sink_access(script->sink, script->now, &access);
    script->now.time++;
}

static void allocate(struct script *script, const char *name, uint64_t address, uint64_t size)
{
    const struct sink_block block = {.space = script->space,
                                     .name = sink_string(script->sink, slice_of(name)),
                                     .address = address,
                                     .size = size};
    sink_allocate(script->sink, script->now, &block);
}

/* Takes 4 ticks: 2 in `compute`, whose total a collector has measured, and 2 in `update`. */
static void iterate(struct script *script, bool folded)
{
    allocate(script, "scratch", SCRATCH, 24);
    enter(script, SITE_FUNCTION, "compute", (struct sink_scope){0});
    touch(script, STATE, 0);
    touch(script, SCRATCH, ACCESS_WRITE);
    sink_exit(script->sink, script->now,
              &(struct sink_scope){.flags = folded ? SCOPE_TOTALLED : 0, .total = 2 * ITERATIONS});
    enter(script, SITE_FUNCTION, "update", (struct sink_scope){0});
    touch(script, SCRATCH, 0);
    touch(script, STATE, ACCESS_WRITE);
    sink_exit(script->sink, script->now, &(struct sink_scope){0});
    sink_free(script->sink, script->now,
              &(struct sink_block){.space = script->space, .address = SCRATCH});
}

static const char *build_store(const char *path, bool folded, uint64_t stated_peak)
{
    struct error error = {0};
    struct store_writer *store = store_writer_create(path, false, &error);
    struct sink *sink = sink_create(store, &(struct sink_options){0}, &error);
    sink_begin_input(sink, path, UNKNOWN);
    *sink_source(sink) =
        (struct source){CLOCK_NS, EVIDENCE_ALL, EVIDENCE_ALL, EVIDENCE_ALL, .addresses = true};
    const process_id process = sink_process(sink, slice_of("p"));
    struct script script = {sink,
                            {.track = sink_track(sink, process, TRACK_THREAD, slice_of("t"))},
                            sink_space(sink, process, SPACE_HEAP, "heap")};

    enter(&script, SITE_FUNCTION, "main", (struct sink_scope){0});
    allocate(&script, "state", STATE, 8);
    touch(&script, STATE, ACCESS_WRITE);
    enter(&script, SITE_LOOP, "steps",
          (struct sink_scope){.flags = folded ? SCOPE_FOLDED : SCOPE_COUNTED,
                              .iterations = ITERATIONS});
    for (int iteration = 0; iteration < (folded ? 1 : ITERATIONS); iteration++) {
        sink_iterate(sink, script.now);
        iterate(&script, folded);
    }
    if (folded) {
        script.now.time = 4 * ITERATIONS;
        sink_peak(sink, script.now, script.space, stated_peak);
        touch(&script, STATE, ACCESS_USE_ONLY);
    }
    sink_exit(sink, script.now, &(struct sink_scope){0});
    script.now.time += 99;
    sink_exit(sink, script.now, &(struct sink_scope){0});

    sink_end_input(sink, true);
    ck_assert_msg(sink_finish(sink) && store_writer_commit(store), "%s", error.message);
    sink_close(sink);
    store_writer_close(store);
    return path;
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
    const char *shown = screen("j", folded);
    assert_contains(shown, "(steps ×50");
    assert_contains(shown, "50 iterations (folded)");
}

TEST(past_its_budget_the_history_coarsens_and_says_so)
{
    struct histories histories = {.budget = 64 * 1024};
    struct history *history = NULL;
    for (uint64_t offset = 0; offset < 1 << 20; offset += 8) {
        history_find(&histories, &history, (struct extent){offset, offset + 8, false});
        *histories.pieces.items[0].cell =
            (struct history_cell){.writer = offset < 1 << 19 ? 1 : 2, .write_sequence = offset + 1};
        if (offset == 4096)
            ck_assert(!histories.pieces.items[0].approximate);
    }
    ck_assert_uint_le(histories.used, 2 * histories.budget);
    history_find(&histories, &history, (struct extent){64, 72, false});
    ck_assert(histories.pieces.items[0].approximate);
    ck_assert_uint_eq(histories.pieces.items[0].cell->writer, 1);
    history_free(&histories, history);
    vec_free(&histories.pieces);
    ck_assert_uint_eq(histories.used, 0);
}
