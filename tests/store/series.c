/* Queries on a series of several levels of tiles, against a scan of the items that went in. */
#include "store/roots.h"
#include "store/series_writer.h"
#include "store/store.h"
#include "tests/support/test.h"
#include <math.h>

enum {
    ITEMS = 150000,
    CONTEXTS = 6,
    SENDING = 2, /* a context that communicates */
    RARE = 5,    /* a context of few items */
    CELLS = 97,
    WINDOWS = 40
};

static struct span_item *spans;

static struct store *build_store(void)
{
    struct error error = {0};
    struct store_writer *writer = store_writer_create("store", false, &error);
    vec_push(&store_writer_model(writer)->sites, (struct site){.kind = SITE_COMMUNICATION});
    for (int id = 1; id < CONTEXTS; id++)
        vec_push(&store_writer_model(writer)->contexts,
                 (struct context){.site = id == SENDING, .depth = 1});
    vec_extend(&store_writer_model(writer)->tracks, 2);
    spans = keep(NEW_ARRAY(struct span_item, ITEMS));
    struct series_writer series = {.key = {SERIES_SPANS, 1, 0}};
    uint64_t state = 3;
    position at = 0;
    for (size_t index = 0; index < ITEMS; index++) {
        /* Mostly dense, with spans of no length, and now and then a long gap. */
        at += next_random(&state) % 5000 ? next_random(&state) % 3 : next_random(&state) % 3000000;
        const struct interval when = {at, at + next_random(&state) % 20};
        const uint64_t context =
            next_random(&state) % 20000 ? 1 + next_random(&state) % (RARE - 1) : RARE;
        spans[index] =
            (struct span_item){when, context, .weight = 1, .iterations = UNKNOWN, .args = index};
        series_append(writer, &series, &(union item){.span = spans[index]});
        at = when.end;
    }
    series_finish(writer, &series);
    ck_assert_msg(store_writer_commit(writer), "%s", error.message);
    store_writer_close(writer);
    struct store *store = store_open("store", &error);
    ck_assert_msg(store, "%s", error.message);
    return store;
}

/* Of any length from a few ticks to the whole. */
static struct interval random_window(uint64_t *state)
{
    const position start =
        spans[next_random(state) % ITEMS].when.start / (1 + next_random(state) % 2);
    return (struct interval){
        start, start + 1 + next_random(state) % (UINT64_C(8) << next_random(state) % 25)};
}

TEST(items_come_back_by_index_and_by_time)
{
    struct store *store = build_store();
    struct series series = store_series(store, SERIES_SPANS, 1, 0);
    union item item;
    size_t same = 0;
    while (series_get(&series, same, &item) &&
           memcmp(&item.span, &spans[same], sizeof item.span) == 0)
        same++;
    ck_assert_uint_eq(same, ITEMS);

    uint64_t state = 1;
    for (int round = 0; round < WINDOWS; round++) {
        const position at = random_window(&state).start;
        uint64_t before = 0;
        while (before < ITEMS && spans[before].when.start < at)
            before++;
        ck_assert_uint_eq(series_count_before(&series, at), before);
    }
    ck_assert(store_verify(store));
    store_close(store);
}

TEST(sums_over_a_range_are_exact)
{
    struct store *store = build_store();
    const struct series series = store_series(store, SERIES_SPANS, 1, 0);
    uint64_t state = 2;
    for (int round = 0; round < WINDOWS; round++) {
        const struct interval range = random_window(&state);
        struct sum expected[CONTEXTS] = {{0}};
        for (const struct span_item *span = spans; span < spans + ITEMS; span++) {
            const position from = MAX(span->when.start, range.start);
            const position to = MIN(span->when.end, range.end);
            const bool inside = span->when.start >= range.start && span->when.start < range.end;
            expected[span->context].count += inside || from < to;
            expected[span->context].amount += from < to ? to - from : 0;
        }
        struct sums sums = {0};
        series_sum(&series, range, &sums);
        vec_each (const struct sum, sum, &sums.rows) {
            expected[sum->context].count -= sum->count;
            expected[sum->context].amount -= sum->amount;
        }
        for (int context = 0; context < CONTEXTS; context++)
            ck_assert(expected[context].count == 0 && expected[context].amount == 0);
        sums_free(&sums);
    }
    store_close(store);
}

/* A tile's cell may straddle an edge, so the running sums are compared, to within one cell. */
TEST(cells_tell_how_full_they_are_and_of_which_activity)
{
    struct store *store = build_store();
    const struct series series = store_series(store, SERIES_SPANS, 1, 0);
    uint64_t state = 5;
    for (int round = 0; round < WINDOWS; round++) {
        const struct interval window =
            round ? random_window(&state) : (struct interval){0, series.root.end};
        const uint64_t width = (window.end - window.start) / CELLS + 1;
        struct cell cells[CELLS] = {{0}};
        series_paint(&series, &(struct grid){window.start, width, CELLS, cells});
        double expected[CELLS][2] = {{0}};
        for (const struct span_item *span = spans; span < spans + ITEMS; span++)
            for (position at = MAX(span->when.start, window.start);
                 at < MIN(span->when.end, window.start + CELLS * width); at++)
                expected[(at - window.start) / width][span->context == SENDING]++;
        double off[2] = {0};
        double all = 0;
        for (int cell = 0; cell < CELLS; cell++) {
            all += expected[cell][0] + expected[cell][1];
            off[0] += (double)cells[cell].fill - expected[cell][0] - expected[cell][1];
            off[1] += (double)cells[cell].stalls[STALL_COMMUNICATION] - expected[cell][1];
            ck_assert_msg(fmax(fabs(off[0]), fabs(off[1])) <= (double)width + all / 20,
                          "round %d: off by %g and %g of %g", round, off[0], off[1], all);
            ck_assert_int_eq(cells[cell].stalls[STALL_IO], 0);
        }
        ck_assert(round || fmax(fabs(off[0]), fabs(off[1])) < all / 50);
    }
    store_close(store);
}

TEST(no_item_vanishes_from_a_picture_and_none_strays)
{
    struct store *store = build_store();
    const struct series series = store_series(store, SERIES_SPANS, 1, 0);
    uint64_t state = 4;
    for (int round = 0; round < WINDOWS; round++) {
        const struct interval window = random_window(&state);
        const int64_t width = (int64_t)((window.end - window.start) / CELLS + 1);
        struct cell cells[CELLS] = {{0}};
        series_paint(&series, &(struct grid){window.start, (uint64_t)width, CELLS, cells});

        /* Cell n is `touched[n + 1]`, so that both its neighbours are there to look at. */
        bool touched[CELLS + 2] = {false};
        for (const struct span_item *span = spans; span < spans + ITEMS; span++) {
            const int64_t first = (int64_t)span->when.start - (int64_t)window.start + width;
            const int64_t last =
                MAX(first, (int64_t)span->when.end - (int64_t)window.start + width - 1);
            for (int64_t cell = MAX(first, 0) / width;
                 last >= 0 && cell <= MIN(last / width, CELLS + 1); cell++)
                touched[cell] = true;
        }
        for (int cell = 0; cell < CELLS; cell++) {
            ck_assert_msg(cells[cell].flags || !touched[cell + 1], "round %d: cell %d is blank",
                          round, cell);
            ck_assert_msg(!cells[cell].flags || touched[cell] || touched[cell + 1] ||
                              touched[cell + 2],
                          "round %d: cell %d is filled", round, cell);
        }
    }
    store_close(store);
}

TEST(a_rare_context_is_found_and_counted)
{
    struct store *store = build_store();
    const struct series series = store_series(store, SERIES_SPANS, 1, 0);
    const bool wanted[CONTEXTS] = {[RARE] = true};
    uint64_t count = 0;
    uint64_t previous = 0;
    for (uint64_t index = 0; index < ITEMS; index++) {
        if (spans[index].context != RARE)
            continue;
        uint64_t forward = count ? previous + 1 : 0;
        uint64_t backward = index - 1;
        ck_assert(series_find_wanted(&series, wanted, true, &forward) && forward == index);
        ck_assert(series_find_wanted(&series, wanted, false, &backward) ? backward == previous
                                                                        : count == 0);
        ck_assert_uint_eq(series_count_wanted(&series, wanted, index), count++);
        previous = index;
    }
    ck_assert_uint_gt(count, 2);
    store_close(store);
}

/* Checksums do not help against a store that was written wrong. */
TEST(a_block_that_two_kinds_of_series_claim_is_checked_for_each)
{
    struct error error = {0};
    struct store_writer *writer = store_writer_create("store", false, &error);
    struct series_writer levels = {.key = {SERIES_COUNTER, 1, 0}};
    series_append(writer, &levels, &(union item){.level = {{0, 1}, .value = 1000}});
    series_finish(writer, &levels);
    vec_extend(&store_writer_model(writer)->tracks, 2);
    struct store *draft = store_writer_store(writer);
    roots_add(draft, (struct series_root){{SERIES_SPANS, 1, 0},
                                          store_series(draft, SERIES_COUNTER, 1, 0).root});
    ck_assert(store_writer_commit(writer));
    store_writer_close(writer);

    struct store *store = store_open("store", &error);
    struct series counter = store_series(store, SERIES_COUNTER, 1, 0);
    struct series scopes = store_series(store, SERIES_SPANS, 1, 0);
    union item item;
    ck_assert(series_get(&counter, 0, &item));
    ck_assert_msg(!series_get(&scopes, 0, &item), "a level passes for context 1000");
    store_close(store);
}

/* A parallel import reads its joined packs back, for waits and for the GPUs' idle times. */
TEST(a_pack_that_is_copied_in_pieces_can_be_read_at_once)
{
    struct error error = {0};
    struct store_writer *writer = store_writer_create("part", false, &error);
    vec_extend(&store_writer_model(writer)->tracks, 2);
    struct series_writer series = {.key = {SERIES_COUNTER, 1, 0}};
    uint64_t state = 1;
    for (position at = 0; at < 300000; at++)
        series_add(writer, &series)->level =
            (struct level_item){{at, at + 1}, next_random(&state), 1, 0};
    series_finish(writer, &series);
    ck_assert(store_writer_commit(writer));
    store_writer_close(writer);
    ck_assert_uint_gt(read_file("part/events.pack").length, 1 << 20);

    struct store *part = store_open("part", &error);
    writer = store_writer_create("whole", false, &error);
    store_writer_copy_pack(writer, part);
    const struct series copy = store_series(store_writer_store(writer), SERIES_COUNTER, 1, 0);
    ck_assert_uint_eq(copy.root.count, 300000);
    ck_assert_msg(series_verify(&copy), "%s", error.message);
    store_writer_close(writer);
    store_close(part);
}
