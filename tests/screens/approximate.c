/* Traces that lack some times or counts. What is missing must neither show as a figure nor hide
 * one. */
#include <stdlib.h>

#include "tests/support/script.h"
#include "tests/support/test.h"

static void enter_sum(struct script *script, const char *name, uint64_t visits, uint64_t total)
{
    const uint32_t timed = total == UNKNOWN ? 0 : SCOPE_TOTALLED;
    script_enter(script, SITE_FUNCTION, name,
                 (struct sink_scope){.flags = SCOPE_AGGREGATED | SCOPE_LAID_OUT | timed,
                                     .visits = visits,
                                     .total = total});
}

/* Of main's 1,000 ns, hot takes 700, with an untimed scope inside, and warm takes 200. */
static const char *with_untimed_scope(void)
{
    struct script script;
    script_begin(&script, "store");
    script_enter(&script, SITE_FUNCTION, "main", (struct sink_scope){0});
    enter_sum(&script, "hot", 10, 700);
    enter_sum(&script, "tiny", 5000, UNKNOWN);
    script_exit(&script, 0);
    script_exit(&script, 700);
    enter_sum(&script, "warm", 10, 200);
    script_exit(&script, 200);
    script_exit(&script, 100);
    return script_finish(&script);
}

TEST(an_untimed_scope_counts_with_the_one_around_it_in_every_view)
{
    const char *store = with_untimed_scope();
    assert_contains(line_with(screen("5bb", store), ">"), "~700 ns    70%  ~700 ns      10  ▸ hot");
    assert_contains(line_with(screen("5bbbs", store), ">"), "hot");
    assert_contains(line_with(screen("5", store), "tiny"), "?               ?    5.0k");
    assert_contains(line_with(output_of(catscope(store)), "hot"), "70%      700 ns");
    assert_contains(line_with(screen(":range 0 100%<Enter><Enter>G", store), "hot"), "700 ns");
    ck_assert_str_eq(output_of(catscope("export", "--to", "folded", store)),
                     "main 100\nmain;hot 700\nmain;warm 200\n");
    /* Scripts get only exact figures. */
    ck_assert(is_null(row_with(report("profile", store), "name", "hot"), "self"));
}

/*
 * 630 ns on 63 columns. The loop runs one step of 100 ns in detail, and then two totals of 25
 * steps, 250 ns each. Every step reads `grid`, and writes a `scratch` that it frees again. As
 * collectors do, a total has only the first of each.
 */
static const char *with_aggregated_steps(void)
{
    enum {
        GRID = 0x1000,
        SCRATCH = 0x2000,
        LATER = 0x4000
    };
    struct script script;
    script_begin(&script, "store");
    script_enter(&script, SITE_FUNCTION, "main", (struct sink_scope){0});
    script_allocate(&script, "grid", GRID, 1024);
    script_allocate(&script, "later", LATER, 1024);
    script_enter(&script, SITE_LOOP, "for t", (struct sink_scope){0});
    for (int part = 0; part < 3; part++) {
        if (part == 0)
            script_enter(&script, SITE_FUNCTION, "step", (struct sink_scope){0});
        else
            enter_sum(&script, "step", 25, 250);
        script.now.time += 2;
        script_allocate(&script, "scratch", SCRATCH, 4096);
        script_access(&script, (struct sink_access){.address = GRID, .width = 8});
        script_access(&script,
                      (struct sink_access){.flags = ACCESS_WRITE, .address = SCRATCH, .width = 8});
        script.now.time += 6;
        script_free(&script, SCRATCH);
        if (part)
            sink_allocate(
                script.sink, script.now,
                &(struct sink_block){.space = script.space,
                                     .name = sink_string(script.sink, slice_of("scratch")),
                                     .flags = BLOCK_ONLY_COUNTED,
                                     .level = 24,
                                     .size = UINT64_C(24) * 4096});
        script_exit(&script, (part ? 250 : 100) - 8);
    }
    script_exit(&script, 0);
    script.now.time += 15;
    script_access(&script, (struct sink_access){.address = GRID, .width = 8});
    script_access(&script, (struct sink_access){.address = LATER, .width = 8});
    script_exit(&script, 14);
    return script_finish(&script);
}

TEST(aggregated_iterations_fill_their_stretch_instead_of_showing_as_spikes)
{
    setenv("LC_ALL", "C", 1);
    const char *store = with_aggregated_steps();
    const char *shown = screen("x", store);
    const char *reads = "r~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~";
    assert_contains(shown, "[step    ][25x step               ][25x step               ]");
    assert_contains(line_with(shown, " grid "), formatted("R---------%s-R.", reads));
    assert_contains(line_with(shown, " later "), "............R.");
    assert_contains(line_with(shown, " scratch"),
                    "W         w~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~");
    /* Two thirds of the peak come and go, which are two of the chart's three rows. */
    assert_contains(shown, "#         ............. aggregated iterations ..............\n"
                           "                 #         "
                           "..................................................\n");
    assert_contains(screen("x/step<Enter>l", store), "step  250 ns  total of 25 visits");
    assert_contains(screen("x/step<Enter>lg", store),
                    "4.0 KiB allocated and freed in these aggregated iterations");
    assert_contains(screen("x:goto 0<Enter>g", store), "2.0 KiB live here");
}

/* Of the second write only the bounds are known, so it may have left the first one's bytes. */
TEST(a_write_is_not_called_unread_where_edges_are_approximate)
{
    struct script script;
    script_begin(&script, "store");
    script_allocate(&script, "cells", 0x1000, 1024);
    static const char *const names[] = {"odd", "even", "sum"};
    for (size_t at = 0; at < COUNT_OF(names); at++) {
        script_enter(&script, SITE_FUNCTION, names[at], (struct sink_scope){0});
        script_range(&script, (struct sink_range){.flags = at < 2 ? ACCESS_WRITE : 0,
                                                  .width = 8,
                                                  .address = 0x1000,
                                                  .size = 1024,
                                                  .count = 64});
        script_exit(&script, 10);
    }
    const char *shown = screen("2", script_finish(&script));
    assert_contains(line_with(shown, "odd"), "cells");
    assert_lacks(shown, "cells!");
}

/* `solve` is known only from the stacks of the waits, of which it makes `waits`. */
static const char *with_caller(const char *path, int waits)
{
    struct script script;
    script_begin(&script, path);
    const struct site solve = {.name = sink_string(script.sink, slice_of("solve")), .caller = true};
    for (int wait = 0; wait < waits; wait++) {
        sink_enter(script.sink, script.now,
                   &(struct sink_scope){.site = sink_site(script.sink, &solve, 0)});
        script_enter(&script, SITE_SYNC, "wait", (struct sink_scope){0});
        script_exit(&script, 10);
        script_exit(&script, 0);
    }
    return script_finish(&script);
}

TEST(calls_that_were_not_counted_are_unknown_in_every_view)
{
    const char *store = with_caller("three", 3);
    const char *shown = screen("5", store);
    assert_contains(shown, "       ?  ▾ solve");
    assert_contains(shown, "solve  30 ns  calls not counted");
    assert_contains(line_with(screen("5bbbss", store), ">"), "3  wait");
    assert_lacks(screen("5<Enter>", store), "  visits");
    ck_assert_str_eq(output_of(catscope("export", "--to", "folded", "--weight", "calls", store)),
                     "solve;wait 3\n");
    yajl_val diff = json_of_run(catscope("diff", "--json", store, with_caller("five", 5)));
    ck_assert(is_null(row_with(diff, "name", "solve"), "count_change"));
    ck_assert_int_eq(integer(row_with(diff, "name", "wait"), "count_change"), 2);
}
