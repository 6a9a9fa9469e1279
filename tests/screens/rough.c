/* Traces that lack some times or counts. What is missing must neither show as a figure nor hide
 * one. */
#include "tests/support/script.h"
#include "tests/support/test.h"

static void enter_sum(struct script *script, const char *name, uint64_t visits, uint64_t total)
{
    const uint32_t timed = total == UNKNOWN ? 0 : SCOPE_TOTALLED;
    script_enter(script, SITE_FUNCTION, name,
                 (struct sink_scope){.flags = SCOPE_SUMMED | SCOPE_LAID_OUT | timed,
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
