#include "store/nesting.h"

struct nesting nesting_open(struct store *store, track_id track, struct interval range)
{
    struct nesting nesting = {.model = store_model(store), .range = range};
    for (uint32_t row = 0; row < model_track(nesting.model, track)->depth; row++)
        vec_push(&nesting.rows, cursor_open(store_series(store, SERIES_SPANS, track, row), range));
    return nesting;
}

/* Takes the next span of the row below the innermost open scope, if it is that scope's child. */
static const union item *take_child(struct nesting *nesting)
{
    if (nesting->open.count == nesting->rows.count)
        return NULL;
    struct cursor *row = &nesting->rows.items[nesting->open.count];
    const union item *next = cursor_peek(row);
    if (next && nesting->open.count) {
        /* A span of no length may lie where two scopes meet, and only its context tells whose. */
        const struct span_item *parent = vec_last(&nesting->open);
        if (next->when.end > parent->when.end ||
            model_context(nesting->model, next->span.context)->parent != parent->context)
            return NULL;
    }
    return cursor_take(row);
}

bool nesting_next(struct nesting *nesting, struct nesting_step *step)
{
    do {
        const union item *child = take_child(nesting);
        if (child) {
            vec_push(&nesting->open, child->span);
            *step = (struct nesting_step){true, child->when.start, child->span};
        } else if (nesting->open.count) {
            const struct span_item *span = &nesting->open.items[--nesting->open.count];
            *step = (struct nesting_step){false, span->when.end, *span};
        } else {
            return false;
        }
    } while (!interval_overlaps(step->span.when, nesting->range));
    step->at = interval_clamp(nesting->range, step->at);
    return true;
}

void nesting_close(struct nesting *nesting)
{
    vec_each (struct cursor, row, &nesting->rows)
        cursor_close(row);
    vec_free(&nesting->rows);
    vec_free(&nesting->open);
}
