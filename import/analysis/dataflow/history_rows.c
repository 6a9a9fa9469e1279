#include "import/analysis/dataflow/history_rows.h"

/* Offsets count from the start of its row. */
struct row_piece {
    struct extent extent;
    struct history_cell cell;
};

typedef VEC(struct row_piece) row_pieces;

struct row {
    struct history_visitor visitor;
    uint64_t start;
    row_pieces pieces;
};

struct filler {
    struct history_visitor visitor;
    struct history_cell cell;
};

static bool repeat_alike(const struct extent *a, const struct extent *b)
{
    return a->dimensions == b->dimensions &&
           memcmp(a->repeats, b->repeats, a->dimensions * sizeof *a->repeats) == 0;
}

static void add_to_row(struct history_visitor *visitor, const struct history_piece *piece)
{
    struct row *row = (struct row *)visitor;
    struct row_piece added = {piece->extent, *piece->cell};
    added.extent.start -= row->start;
    added.extent.end -= row->start;
    vec_push(&row->pieces, added);
    if (row->pieces.count < 2)
        return;
    struct row_piece *last = vec_last(&row->pieces) - 1;
    if (last->extent.end == added.extent.start && repeat_alike(&last->extent, &added.extent) &&
        history_same_contexts(&last->cell, &added.cell)) {
        last->extent.end = added.extent.end;
        last->cell = history_latest_of(last->cell, added.cell);
        row->pieces.count--;
    }
}

/* Lets each piece stand for those like it that follow at `stride`, as the rows of a plane do. */
static void fold_pieces(row_pieces *pieces, uint64_t stride)
{
    enum {
        MOST_IN_A_STRIDE = 32
    };
    size_t kept = 0;
    vec_each (const struct row_piece, piece, pieces) {
        const uint64_t size = piece->extent.end - piece->extent.start;
        struct row_piece *first = NULL;
        for (size_t at = kept; !first && at > 0 && kept - at < MOST_IN_A_STRIDE; at--) {
            const struct extent *other = &pieces->items[at - 1].extent;
            const uint64_t count = other->dimensions ? other->repeats[0].count : 1;
            if (!piece->extent.dimensions && size < stride && other->end - other->start == size &&
                (!other->dimensions ||
                 (other->dimensions == 1 && other->repeats[0].stride == stride)) &&
                other->start + count * stride == piece->extent.start &&
                history_same_contexts(&pieces->items[at - 1].cell, &piece->cell))
                first = &pieces->items[at - 1];
        }
        if (!first) {
            pieces->items[kept++] = *piece;
            continue;
        }
        first->extent.repeats[0] =
            (struct repeat){stride, (piece->extent.start - first->extent.start) / stride + 1};
        first->extent.dimensions = 1;
        first->cell = history_latest_of(first->cell, piece->cell);
    }
    pieces->count = kept;
}

/* Adds `next` to `first` if they are alike. */
static bool merge_row(struct row *first, const struct row *next)
{
    if (first->pieces.count != next->pieces.count)
        return false;
    for (size_t at = 0; at < first->pieces.count; at++) {
        const struct row_piece *a = &first->pieces.items[at];
        const struct row_piece *b = &next->pieces.items[at];
        if (a->extent.start != b->extent.start || a->extent.end != b->extent.end ||
            a->extent.dimensions == SINK_RUN_DEPTH || !repeat_alike(&a->extent, &b->extent) ||
            !history_same_contexts(&a->cell, &b->cell))
            return false;
    }
    for (size_t at = 0; at < first->pieces.count; at++)
        first->pieces.items[at].cell =
            history_latest_of(first->pieces.items[at].cell, next->pieces.items[at].cell);
    return true;
}

static void fill_cell(struct history_visitor *visitor, const struct history_piece *piece)
{
    *piece->cell = ((const struct filler *)visitor)->cell;
}

/* Adds the pieces of a row that stands for all up to `end`. */
static void keep_rows(row_pieces *kept, const struct row *row, uint64_t end, uint64_t period)
{
    struct repeat rows = {period, (end - row->start) / period};
    vec_each (const struct row_piece, piece, &row->pieces) {
        vec_push(kept, *piece);
        struct extent *extent = &vec_last(kept)->extent;
        extent->start += row->start;
        extent->end += row->start;
        if (rows.count > 1)
            extent_repeat(extent, &rows, 1);
    }
}

size_t spans_merge_rows(struct spans *spans, const struct extent *extent)
{
    const uint64_t period = extent->dimensions ? extent->repeats[0].stride : extent_size(extent);
    const uint64_t start = extent->start - (extent->dimensions ? extent->start % period : 0);
    row_pieces kept = {0};
    struct row first = {.visitor = {add_to_row}, .start = start};
    struct row next = first;
    for (; next.start < extent_limit(extent); next.start += period) {
        next.pieces.count = 0;
        spans_visit(spans, &(struct extent){.start = next.start, .end = next.start + period},
                    &next.visitor);
        if (extent->dimensions > 1)
            fold_pieces(&next.pieces, extent->repeats[1].stride);
        if (merge_row(&first, &next))
            continue;
        keep_rows(&kept, &first, next.start, period);
        const row_pieces spare = first.pieces;
        first = next;
        next.pieces = spare;
    }
    keep_rows(&kept, &first, next.start, period);

    spans_visit(spans, &(struct extent){.start = start, .end = next.start},
                &(struct filler){.visitor = {fill_cell}}.visitor);
    vec_each (const struct row_piece, piece, &kept)
        spans_visit(spans, &piece->extent, &(struct filler){{fill_cell}, piece->cell}.visitor);
    const size_t count = kept.count;
    vec_free(&kept);
    vec_free(&first.pieces);
    vec_free(&next.pieces);
    return count;
}
