/* What a merge and a store slice keep of aggregated iterations. */
#include "import/copy/merge/merge.h"
#include "import/copy/slice/store_slice.h"
#include "tests/support/script.h"
#include "tests/support/test.h"

/* One call in detail until 100 ns, then 10 aggregated calls until 300 ns and 20 until 700 ns. */
static struct store *with_aggregated_calls(void)
{
    struct script script;
    script_begin(&script, "store");
    script_enter(&script, SITE_FUNCTION, "step", (struct sink_scope){0});
    script_exit(&script, 100);
    for (uint64_t visits = 10; visits <= 20; visits += 10) {
        script_enter(
            &script, SITE_FUNCTION, "step",
            (struct sink_scope){.flags = SCOPE_AGGREGATED | SCOPE_LAID_OUT | SCOPE_TOTALLED,
                                .visits = visits,
                                .total = 20 * visits});
        script_exit(&script, 20 * (int64_t)visits);
    }
    return script_finish_and_open(&script);
}

static const struct {
    struct interval range;
    uint64_t calls;
    uint64_t aggregated_calls;
} slices[] = {{{0, UNKNOWN}, 31, 30}, {{0, 50}, 1, 0}, {{0, 300}, 11, 10}, {{300, 700}, 20, 20}};

TABLE_TEST(a_slice_counts_only_its_own_aggregated_calls, slices)
{
    struct error error = {0};
    struct store *whole = with_aggregated_calls();
    ck_assert(store_slice_write(whole, slices[row].range, "slice", false,
                                &(struct import_request){0}, &error));
    struct store *slice = store_open("slice", &error);
    const struct context *step = model_context(store_model(slice), 1);
    ck_assert_uint_eq(step->calls, slices[row].calls);
    ck_assert_uint_eq(step->aggregated_calls, slices[row].aggregated_calls);
    store_close(slice);
    store_close(whole);
}

static const struct {
    struct interval range;
    uint64_t time;
} ranges_of_pieces[] = {{{0, UNKNOWN}, 300}, {{50, 250}, 200}, {{120, 180}, 60}};

TABLE_TEST(the_pieces_of_a_scope_are_one_call, ranges_of_pieces)
{
    struct script script;
    script_begin(&script, "store");
    for (int piece = 0; piece < 3; piece++) {
        script_enter(&script, SITE_FUNCTION, "solve",
                     (struct sink_scope){.flags = piece ? SCOPE_CONTINUED : 0});
        script_exit(&script, 100);
    }
    struct store *whole = script_finish_and_open(&script);
    const struct series spans = store_series(whole, SERIES_SPANS, script.now.track, 0);
    struct sums sums = {0};
    series_sum(&spans, ranges_of_pieces[row].range, &sums);
    ck_assert_uint_eq(sums.rows.items[0].count, 1);
    sums_free(&sums);

    ck_assert(store_slice_write(whole, ranges_of_pieces[row].range, "slice", false,
                                &(struct import_request){0}, &script.error));
    store_close(whole);
    yajl_val solve = element(report("profile", "slice"), 0);
    ck_assert_int_eq(integer(solve, "calls"), 1);
    ck_assert_int_eq(integer(solve, "inclusive"), ranges_of_pieces[row].time);
}

TEST(a_range_keeps_its_part_of_aggregated_time)
{
    store_close(with_aggregated_calls());
    yajl_val step = element(report("profile", "store", "--from", "150ns", "--to", "400ns"), 0);
    ck_assert_int_eq(integer(step, "inclusive"), 250);
}

TEST(a_merge_adds_up_aggregated_calls)
{
    struct error error = {0};
    struct store *part = with_aggregated_calls();
    struct store_writer *writer = store_writer_create("merged", false, &error);
    struct merger merger = {.writer = writer};
    for (int parts = 0; parts < 2; parts++) {
        struct translation translation = merger_add_tables(&merger, store_model(part));
        translation_free(&translation);
    }
    merger_free(&merger);
    const struct context *step = &store_writer_model(writer)->contexts.items[1];
    ck_assert_uint_eq(step->calls, 2 * 31);
    ck_assert_uint_eq(step->aggregated_calls, 2 * 30);
    store_writer_close(writer);
    store_close(part);
}
