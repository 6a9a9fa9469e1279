#include "views/data/stays.h"

enum {
    /* Past this many spans in a row, the index is faster. */
    MOST_STEPS = 4
};

/* The spans of one depth, around the last time that was asked for. */
struct stay_row {
    struct series spans;
    uint64_t begun;        /* how many have */
    struct span_item last; /* of those; zeroed if none has */
    position next_start;
};

static void load(struct stay_row *row, uint64_t begun)
{
    union item item;
    row->begun = begun;
    row->last =
        begun && series_get(&row->spans, begun - 1, &item) ? item.span : (struct span_item){0};
    row->next_start = series_get(&row->spans, begun, &item) ? item.when.start : UNKNOWN;
}

static void seek(struct stay_row *row, position at)
{
    for (int step = 0; at < row->last.when.start || at >= row->next_start; step++) {
        if (step == MOST_STEPS) {
            load(row, series_count_before(&row->spans, count_add(at, 1)));
            return;
        }
        load(row, at < row->last.when.start ? row->begun - 1 : row->begun + 1);
    }
}

static size_t first_row_of(struct stays *stays, track_id track, uint32_t depth)
{
    const uint64_t known = map_get(&stays->first_row, track);
    if (known)
        return known - 1;
    map_set(&stays->first_row, track, stays->rows.count + 1);
    for (uint32_t row = 0; row < depth; row++) {
        vec_push(&stays->rows,
                 (struct stay_row){.spans = store_series(stays->store, SERIES_SPANS, track, row)});
        load(vec_last(&stays->rows), 0);
    }
    return stays->rows.count - depth;
}

struct stay stays_at(struct stays *stays, track_id track, position at)
{
    const uint32_t depth = model_track(store_model(stays->store), track)->depth;
    const size_t first = first_row_of(stays, track, depth);
    struct interval when = WHOLE_TRACE;
    const struct span_item *visit = NULL;
    for (size_t index = first; index < first + depth; index++) {
        struct stay_row *row = &stays->rows.items[index];
        seek(row, at);
        if (!interval_holds(row->last.when, at)) {
            when = (struct interval){MAX(when.start, row->last.when.end),
                                     MIN(when.end, row->next_start)};
            break;
        }
        visit = &row->last;
        when = visit->when;
    }
    /* Those who step from stay to stay must get on even in a damaged store. */
    when = (struct interval){MIN(when.start, at), MAX(when.end, count_add(at, 1))};
    return visit ? (struct stay){when, *visit} : (struct stay){.when = when};
}

struct span_item stays_visit(const struct stays *stays, track_id track, context_id context)
{
    const struct model *model = store_model(stays->store);
    const uint32_t row = model_context(model, context)->depth - 1;
    return row < model_track(model, track)->depth
               ? stays->rows.items[map_get(&stays->first_row, track) - 1 + row].last
               : (struct span_item){0};
}

void stays_free(struct stays *stays)
{
    vec_free(&stays->rows);
    map_free(&stays->first_row);
}
