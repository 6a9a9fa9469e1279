#include "views/data/stays.h"

static void load(struct stay_row *row, uint64_t begun)
{
    union item item;
    row->begun = begun;
    row->last =
        begun && series_get(&row->spans, begun - 1, &item) ? item.span : (struct span_item){0};
    row->next_start = series_get(&row->spans, begun, &item) ? item.when.start : UNKNOWN;
}

void stay_row_seek(struct stay_row *row, position at)
{
    if (at >= row->next_start)
        load(row, row->begun + 1);
    if (at < row->last.when.start || at >= row->next_start)
        load(row, series_count_before(&row->spans, count_add(at, 1)));
}

struct stay_row *stays_rows(struct stays *stays, track_id track)
{
    const uint64_t known = map_get(&stays->first_row, track);
    if (known)
        return &stays->rows.items[known - 1];
    const size_t first = stays->rows.count;
    const uint32_t depth = model_track(store_model(stays->store), track)->depth;
    map_set(&stays->first_row, track, first + 1);
    vec_reserve(&stays->rows, first + depth + 1);
    for (uint32_t row = 0; row < depth; row++) {
        const struct series spans = store_series(stays->store, SERIES_SPANS, track, row);
        vec_push(
            &stays->rows,
            (struct stay_row){spans, .next_start = spans.root.count ? spans.root.start : UNKNOWN});
    }
    return &stays->rows.items[first];
}

struct stay stays_at(struct stays *stays, track_id track, position at)
{
    const uint32_t depth = model_track(store_model(stays->store), track)->depth;
    struct stay_row *const first = stays_rows(stays, track);
    struct interval when = WHOLE_TRACE;
    const struct span_item *visit = NULL;
    for (struct stay_row *row = first; row < first + depth; row++) {
        stay_row_seek(row, at);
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
