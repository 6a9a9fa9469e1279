/* Chooses shadow memory or spans for each history, and keeps all of them within the budget. */
#include "base/alloc.h"
#include "import/analysis/dataflow/history_pages.h"
#include "import/analysis/dataflow/history_rows.h"

enum {
    /* Accesses of up to this many bytes count as single accesses, and wider ones as runs. */
    WIDEST_SINGLE = 64,
    /* Inserting a span takes linear time, which is acceptable per run but not per access. */
    SPANS_FOR_SINGLES = 1 << 9,
    SPANS_FOR_RUNS = MOST_SPANS / 4,
    SPANS_OF_LARGE_BLOCK = MOST_SPANS / 4 * 3,
    OUTER_SPANS_OF_LARGE_BLOCK = 1 << 13,
    SPANS_PAST_BUDGET = 1 << 6,
    SPANS_WITHOUT_ADDRESSES = 1 << 8,
    PIECES_BEFORE_MERGING = 1 << 5,
    COST_OF_MERGED_ROW = 1 << 5,     /* in visited pieces */
    MOST_PIECES_OF_BOUNDS = 1 << 21, /* a tenth of a second's worth */
    /* Runs that reach further would need too many pages. */
    FURTHEST_PAGED_RUN = 1 << 28
};

struct history {
    struct history *previous;
    struct history *next;
    struct shadow shadow; /* This or `spans` is empty. */
    struct spans spans;
    struct spans element_spans;
    bool is_large;  /* its shadow memory would exceed the budget and coarsen */
    bool has_tried; /* to convert its shadow memory to spans */
    uint64_t size;  /* of its block */
    uint64_t reach_of_runs;
    uint64_t paged_run_bytes; /* visited in shadow memory since spans were last tried */

    bool is_loose;         /* see history_visit_loosely() */
    bool is_approximate;   /* it became loose for its cost, so each piece says so */
    size_t merged_spans;   /* what the last limit_loose_spans() left */
    size_t merged_pieces;  /* what the last spans_merge_rows() left */
    uint64_t pieces_since; /* visited loosely since then */
    uint64_t pieces_of_bounds;
};

/* Moves a history from one form to the other. */
struct mover {
    struct history_visitor visitor;
    struct histories *histories;
    struct history *history;
    struct history_cell cell; /* being copied into shadow memory */
};

static void coarsen_to_budget(struct histories *histories)
{
    while (histories->used > histories->budget && histories->finest_shift < SHADOW_PAGE_SHIFT) {
        histories->finest_shift++;
        for (struct history *history = histories->first; history; history = history->next)
            shadow_coarsen(histories, &history->shadow);
    }
}

static void fill_cell(struct history_visitor *visitor, const struct history_piece *piece)
{
    const struct mover *mover = (const struct mover *)visitor;
    *piece->cell = history_latest_of(*piece->cell, mover->cell);
}

static void move_to_shadow(struct history_visitor *visitor, const struct history_piece *piece)
{
    const struct mover *mover = (const struct mover *)visitor;
    if (!piece->cell->write_sequence && !piece->cell->read_sequence)
        return;
    struct mover filler = {.visitor = {fill_cell}, .cell = *piece->cell};
    coarsen_to_budget(mover->histories);
    shadow_visit(mover->histories, &mover->history->shadow, &piece->extent, &filler.visitor);
    if (piece->approximate)
        shadow_mark_approximate(&mover->history->shadow, &piece->extent);
}

static bool may_be_paged(const struct history *history)
{
    return history->reach_of_runs <= FURTHEST_PAGED_RUN;
}

static void move_to_spans(struct history_visitor *visitor, const struct history_piece *piece)
{
    struct history *history = ((struct mover *)visitor)->history;
    if (history->spans.count > SPANS_FOR_RUNS) {
        if (may_be_paged(history))
            return;
        spans_halve(&history->spans);
    }
    spans_append(&history->spans, piece);
}

/*
 * Converting to spans visits every cell, so it is tried only once runs have cost as much. A large
 * block tries at its first run, before that has filled any pages.
 */
static void try_spans(struct histories *histories, struct history *history, uint64_t run_bytes)
{
    history->paged_run_bytes += run_bytes;
    if (history->paged_run_bytes < history->shadow.bytes && may_be_paged(history) &&
        (history->has_tried || !history->is_large))
        return;
    history->has_tried = true;
    history->paged_run_bytes = 0;
    struct mover mover = {.visitor = {move_to_spans}, .history = history};
    shadow_visit_all(&history->shadow, &mover.visitor);
    if (history->spans.count > SPANS_FOR_RUNS && may_be_paged(history))
        spans_free(&history->spans);
    else
        shadow_free(histories, &history->shadow);
}

static bool has_too_many_spans(const struct histories *histories, const struct history *history,
                               bool single)
{
    const struct spans *spans = &history->spans;
    if (histories->used > histories->budget)
        return spans->count > SPANS_PAST_BUDGET;
    if (history->is_large)
        return spans->count > SPANS_OF_LARGE_BLOCK ||
               (single && spans->list.count > OUTER_SPANS_OF_LARGE_BLOCK);
    return spans->count > (single ? SPANS_FOR_SINGLES : SPANS_FOR_RUNS);
}

/* A history that presumed extents visit stays in spans, since the next would bring it back. */
static void limit_loose_spans(const struct histories *histories, struct history *history)
{
    const size_t allowed =
        histories->used > histories->budget ? SPANS_PAST_BUDGET : OUTER_SPANS_OF_LARGE_BLOCK;
    if (history->spans.count <= 2 * history->merged_spans + allowed)
        return;
    spans_merge_rows(&history->spans, &(struct extent){.end = history->size});
    while (history->spans.count > SPANS_OF_LARGE_BLOCK / 2)
        spans_halve(&history->spans);
    history->merged_spans = history->spans.count;
}

static void limit_spans(struct histories *histories, struct history *history, bool single)
{
    if (!has_too_many_spans(histories, history, single))
        return;
    /* Its shadow memory would be approximate too, and each run would visit every element. */
    if (history->is_large && !single) {
        history->is_loose = history->is_approximate = true;
        limit_loose_spans(histories, history);
        return;
    }
    if (!may_be_paged(history)) {
        spans_halve(&history->spans);
        return;
    }
    struct mover mover = {.visitor = {move_to_shadow}, histories, history};
    spans_visit(&history->spans, &(struct extent){.end = MIN(history->size, (uint64_t)INT64_MAX)},
                &mover.visitor);
    spans_free(&history->spans);
}

static struct history *create(struct histories *histories)
{
    struct history *history = NEW(struct history);
    history->next = histories->first;
    if (histories->first)
        histories->first->previous = history;
    histories->first = history;
    return history;
}

struct approximator {
    struct history_visitor visitor;
    struct history_visitor *next;
};

static void approximate_piece(struct history_visitor *visitor, const struct history_piece *piece)
{
    struct history_visitor *next = ((struct approximator *)visitor)->next;
    next->take(next, &(struct history_piece){piece->cell, piece->extent, true});
}

static void visit_addresses(struct histories *histories, struct history *history,
                            const struct extent *extent, struct history_visitor *visitor)
{
    const bool single = extent->dimensions == 0 && extent->end - extent->start <= WIDEST_SINGLE;
    const size_t spans_before = history->spans.count;
    if (!single)
        history->reach_of_runs = MAX(history->reach_of_runs, extent_limit(extent));
    if (history->is_loose)
        limit_loose_spans(histories, history);
    else if (history->spans.count)
        limit_spans(histories, history, single);
    else if (!single)
        try_spans(histories, history, extent_size(extent));

    if (history->is_loose || history->spans.count || (!single && !history->shadow.pages.count)) {
        struct approximator approximator = {{approximate_piece}, visitor};
        spans_visit(&history->spans, extent,
                    history->is_approximate ? &approximator.visitor : visitor);
    } else {
        coarsen_to_budget(histories);
        shadow_visit(histories, &history->shadow, extent, visitor);
    }
    histories->used += (history->spans.count - spans_before) * sizeof(struct span);
}

void history_visit(struct histories *histories, struct history **history, uint64_t size,
                   const struct extent *extent, struct history_visitor *visitor)
{
    if (!*history)
        *history = create(histories);
    (*history)->size = size;
    (*history)->is_large =
        size / sizeof(double) > histories->budget / 2 / sizeof(struct history_cell);
    if (!extent->in_elements) {
        visit_addresses(histories, *history, extent, visitor);
        return;
    }
    if ((*history)->element_spans.count >= SPANS_WITHOUT_ADDRESSES)
        spans_halve(&(*history)->element_spans);
    spans_visit(&(*history)->element_spans, extent, visitor);
}

struct piece_counter {
    struct history_visitor visitor;
    struct history_visitor *counted;
    size_t pieces;
};

static void count_piece(struct history_visitor *visitor, const struct history_piece *piece)
{
    struct piece_counter *counter = (struct piece_counter *)visitor;
    counter->pieces++;
    counter->counted->take(counter->counted, piece);
}

static void move_loosely(struct history_visitor *visitor, const struct history_piece *piece)
{
    spans_append_loosely(&((struct mover *)visitor)->history->spans, piece);
}

void history_visit_loosely(struct histories *histories, struct history **history, uint64_t size,
                           const struct extent *extent, struct history_visitor *visitor)
{
    struct history *own = *history = *history ? *history : create(histories);
    const size_t spans_before = own->spans.count;
    own->size = size;
    shadow_visit_all(&own->shadow, &(struct mover){{move_loosely}, .history = own}.visitor);
    shadow_free(histories, &own->shadow);
    own->is_loose = true;
    limit_loose_spans(histories, own);

    struct piece_counter counter = {{count_piece}, visitor, 0};
    spans_visit(&own->spans, extent, &counter.visitor);
    const uint64_t rows = extent->dimensions ? extent->repeats[0].count : 1;
    own->pieces_since += counter.pieces;
    if (counter.pieces > 2 * own->merged_pieces + PIECES_BEFORE_MERGING &&
        own->pieces_since / COST_OF_MERGED_ROW > rows) {
        own->merged_pieces = spans_merge_rows(&own->spans, extent);
        own->pieces_since = 0;
    }
    histories->used += (own->spans.count - spans_before) * sizeof(struct span);
}

void history_visit_bounds(struct histories *histories, struct history **history, uint64_t size,
                          const struct extent *extent, struct history_visitor *visitor)
{
    if (*history && (*history)->pieces_of_bounds > MOST_PIECES_OF_BOUNDS && !extent->in_elements) {
        (*history)->is_approximate = true;
        history_visit_loosely(histories, history, size, extent,
                              &(struct approximator){{approximate_piece}, visitor}.visitor);
        return;
    }
    struct piece_counter counter = {{count_piece}, visitor, 0};
    history_visit(histories, history, size, extent, &counter.visitor);
    (*history)->pieces_of_bounds += counter.pieces;
}

void history_free(struct histories *histories, struct history *history)
{
    if (!history)
        return;
    if (history->next)
        history->next->previous = history->previous;
    *(history->previous ? &history->previous->next : &histories->first) = history->next;
    histories->used -= history->spans.count * sizeof(struct span);
    shadow_free(histories, &history->shadow);
    spans_free(&history->spans);
    spans_free(&history->element_spans);
    free(history);
}
