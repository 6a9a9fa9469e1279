#include "import/analysis/dataflow/history_spans.h"
#include "base/alloc.h"
#include "base/number.h"

enum {
    SHORT_LIST = 4
};

struct search {
    struct spans *spans;
    const struct extent *extent;
    struct history_visitor *visitor;
};

/* A list of spans, and the offsets in the block that it stands for. */
struct frame {
    span_list *list;
    uint64_t size;
    struct extent copies; /* where its offset 0 lies in the block */
};

/* The part of a list over which one level of the extent repeats. */
struct window {
    unsigned level;
    int64_t origin; /* where some copy starts */
    uint64_t start;
    uint64_t end;
    bool approximate;
};

/* Lists */

static struct span *span_at(const span_list *list, size_t index)
{
    return &list->items[index < list->gap ? index : index + list->spare];
}

static void move_gap(span_list *list, size_t index)
{
    struct span *items = list->items;
    if (!items)
        return;
    if (list->spare && index < list->gap)
        memmove(items + index + list->spare, items + index, (list->gap - index) * sizeof *items);
    else if (list->spare && index > list->gap)
        memmove(items + list->gap, items + list->gap + list->spare,
                (index - list->gap) * sizeof *items);
    list->gap = (uint32_t)index;
}

static void insert(span_list *list, size_t index, struct span span)
{
    if (!list->spare || !list->items) {
        list->gap = list->count;
        list->spare = MAX(list->count, 4U);
        list->items = alloc_resize(list->items, list->count + list->spare, sizeof span);
    }
    move_gap(list, index);
    list->items[list->gap++] = span;
    list->count++;
    list->spare--;
}

static void erase(span_list *list, size_t index, size_t count)
{
    move_gap(list, index + count);
    list->gap -= (uint32_t)count;
    list->count -= (uint32_t)count;
    list->spare += (uint32_t)count;
}

static struct span copy_of(struct spans *spans, const struct span *span)
{
    struct span copy = *span;
    spans->count++;
    if (span->period) {
        const uint32_t count = span->inner.count;
        copy.inner = (span_list){alloc_resize(NULL, count + 2, sizeof copy), count, count, 2};
        for (size_t at = 0; at < count; at++)
            copy.inner.items[at] = copy_of(spans, span_at(&span->inner, at));
    }
    return copy;
}

static void release(struct spans *spans, struct span *span);

static void release_list(struct spans *spans, span_list *list)
{
    for (size_t at = 0; at < list->count; at++)
        release(spans, span_at(list, at));
    free(list->items);
    *list = (span_list){0};
}

static void release(struct spans *spans, struct span *span)
{
    spans->count--;
    if (span->period)
        release_list(spans, &span->inner);
}

static bool are_alike(const struct span *a, const struct span *b)
{
    if (a->period != b->period)
        return false;
    if (!a->period)
        return a->approximate == b->approximate && memcmp(&a->cell, &b->cell, sizeof a->cell) == 0;
    if (a->inner.count != b->inner.count)
        return false;
    for (size_t at = 0; at < a->inner.count; at++)
        if (span_at(&a->inner, at)->start != span_at(&b->inner, at)->start ||
            !are_alike(span_at(&a->inner, at), span_at(&b->inner, at)))
            return false;
    return true;
}

static size_t index_at(const span_list *list, uint64_t offset)
{
    size_t after;
    BISECT(after, 1, list->count, span_at(list, after)->start <= offset);
    return after - 1;
}

static uint64_t end_of(const struct frame *frame, size_t index)
{
    return index + 1 < frame->list->count ? span_at(frame->list, index + 1)->start : frame->size;
}

static void split(struct spans *spans, span_list *list, size_t index, uint64_t offset)
{
    struct span copy = copy_of(spans, span_at(list, index));
    copy.start = offset;
    insert(list, index + 1, copy);
}

/* Splits the span at `index`, and returns the piece from `start` to `end`. */
static struct span *isolate(struct spans *spans, const struct frame *frame, size_t index,
                            uint64_t start, uint64_t end)
{
    if (start > span_at(frame->list, index)->start)
        split(spans, frame->list, index++, start);
    if (end < end_of(frame, index))
        split(spans, frame->list, index, end);
    return span_at(frame->list, index);
}

/* `period` is a multiple of any that the span has. */
static void give_period(struct spans *spans, struct span *span, uint64_t period)
{
    struct span outer = {.start = span->start, .period = period, .inner = {0}};
    span->start = 0;
    insert(&outer.inner, 0, *span);
    *span = outer;
    spans->count++;
}

static void drop_trivial_period(struct spans *spans, struct span *span)
{
    if (span->inner.count > 1 || span_at(&span->inner, 0)->period)
        return;
    struct span only = *span_at(&span->inner, 0);
    only.start = span->start;
    free(span->inner.items);
    *span = only;
    spans->count--;
}

/* Merges equal adjacent spans from `start` to `end`. */
static void join_alike(struct spans *spans, span_list *list, uint64_t start, uint64_t end)
{
    size_t kept = index_at(list, start - (start > 0));
    size_t at = kept + 1;
    for (; at < list->count && span_at(list, at)->start <= end; at++) {
        if (are_alike(span_at(list, kept), span_at(list, at)))
            release(spans, span_at(list, at));
        else if (++kept != at)
            *span_at(list, kept) = *span_at(list, at);
    }
    if (++kept != at)
        erase(list, kept, at - kept);
}

/* Searching */

static void visit_window(const struct search *search, const struct frame *frame,
                         struct window window);

/* Visits the copy of `window.level` that starts at `window.origin`, clipped to the window. */
static void visit_copy(const struct search *search, const struct frame *frame, struct window window)
{
    const struct extent *extent = search->extent;
    const int64_t reach = (int64_t)extent_reach(extent, window.level);
    int64_t start = window.origin;
    int64_t end = window.origin + reach;
    if (window.level < extent->dimensions) {
        /* Whole periods need fewer spans, so include the gaps before and after. */
        const int64_t stride = (int64_t)extent->repeats[window.level].stride;
        const int64_t room = stride - (int64_t)extent_reach(extent, window.level + 1);
        const int64_t before = start - floor_divide(start, stride) * stride;
        const int64_t after = -end - floor_divide(-end, stride) * stride;
        start -= before <= room ? before : 0;
        end += after <= room ? after : 0;
    }
    if (end <= (int64_t)window.start || start >= (int64_t)window.end)
        return;
    window.start = (uint64_t)MAX(start, (int64_t)window.start);
    window.end = (uint64_t)MIN(end, (int64_t)window.end);
    visit_window(search, frame, window);
}

static void visit_each_copy(const struct search *search, const struct frame *frame,
                            struct window window)
{
    const int64_t stride = (int64_t)search->extent->repeats[window.level++].stride;
    window.origin += floor_divide((int64_t)window.start - window.origin, stride) * stride;
    for (; window.origin < (int64_t)window.end; window.origin += stride) {
        if (search->spans->count < MOST_SPANS) {
            visit_copy(search, frame, window);
            continue;
        }
        window.start = (uint64_t)MAX(window.origin, (int64_t)window.start);
        window.level = search->extent->dimensions;
        window.approximate = true;
        visit_window(search, frame, window);
        return;
    }
}

static void visit_cell(const struct search *search, const struct frame *frame, size_t index,
                       struct window window)
{
    struct span *span = isolate(search->spans, frame, index, window.start, window.end);
    span->approximate = span->approximate || window.approximate;
    struct history_piece piece = {&span->cell, frame->copies, span->approximate};
    piece.extent.start = frame->copies.start + window.start;
    piece.extent.end = frame->copies.start + window.end;
    search->visitor->take(search->visitor, &piece);
}

/*
 * Replaces one period of a span by its content, so that cuts within it copy nothing. False if that
 * is short anyway, or has periods of its own that would fall out of step.
 */
static bool unroll_period(struct spans *spans, const struct frame *frame, size_t index,
                          uint64_t base)
{
    const struct span *span = span_at(frame->list, index);
    const uint64_t start = MAX(base, span->start);
    const uint64_t end = MIN(count_add(base, span->period), end_of(frame, index));
    bool is_short = span->inner.count <= SHORT_LIST;
    for (size_t at = 0; at < span->inner.count; at++) {
        const uint64_t period = span_at(&span->inner, at)->period;
        if (period && base % period)
            return false;
        is_short = is_short && !period;
    }
    if (is_short)
        return false;
    const bool has_head = start > span->start;
    struct span whole = *isolate(spans, frame, index, start, end);
    index += has_head;
    erase(frame->list, index, 1);
    for (size_t at = index_at(&whole.inner, start - base);
         at < whole.inner.count && span_at(&whole.inner, at)->start < end - base; at++) {
        struct span part = copy_of(spans, span_at(&whole.inner, at));
        part.start = MAX(base + part.start, start);
        insert(frame->list, index++, part);
    }
    release(spans, &whole);
    return true;
}

/* Visits the whole periods at the start of the window, or else a part of one. Returns their end. */
static uint64_t visit_periods(const struct search *search, const struct frame *frame, size_t index,
                              struct window window)
{
    const uint64_t period = span_at(frame->list, index)->period;
    const uint64_t base = window.start - window.start % period;
    struct frame inner = {.size = period, .copies = frame->copies};
    inner.copies.start += base;
    uint64_t periods = base == window.start ? (window.end - base) / period : 1;
    if (periods > 1 && inner.copies.dimensions < SINK_RUN_DEPTH)
        inner.copies.repeats[inner.copies.dimensions++] = (struct repeat){period, periods};
    else
        periods = 1;
    const uint64_t end = MIN(window.end, base + periods * period);
    if (end - window.start < period / 2 && unroll_period(search->spans, frame, index, base))
        return window.start;

    struct span *span = isolate(search->spans, frame, index, window.start, end);
    inner.list = &span->inner;
    window.origin -= (int64_t)base;
    window.start -= base;
    window.end = MIN(end - base, period);
    visit_window(search, &inner, window);
    drop_trivial_period(search->spans, span);
    return end;
}

/* Visits the start of a window that lies within one span. Returns the offset reached. */
static uint64_t visit_span(const struct search *search, const struct frame *frame, size_t index,
                           struct window window)
{
    const uint64_t period = span_at(frame->list, index)->period;
    if (window.level == search->extent->dimensions) {
        if (period)
            return visit_periods(search, frame, index, window);
        visit_cell(search, frame, index, window);
        return window.end;
    }

    const uint64_t stride = search->extent->repeats[window.level].stride;
    const uint64_t common =
        period ? count_multiply(period / number_common_divisor(period, stride), stride) : stride;
    if (common == period)
        return visit_periods(search, frame, index, window);
    if (common >= (window.end - window.start) / 2) {
        visit_each_copy(search, frame, window);
        return window.end;
    }
    give_period(search->spans, isolate(search->spans, frame, index, window.start, window.end),
                common);
    return window.start;
}

/* The first offset from the start of the window on that the extent touches. */
static uint64_t next_touched(const struct extent *extent, struct window window)
{
    int64_t within = (int64_t)window.start - window.origin;
    for (unsigned level = window.level; level < extent->dimensions; level++) {
        const int64_t stride = (int64_t)extent->repeats[level].stride;
        within -= floor_divide(within, stride) * stride;
        if (within >= (int64_t)extent_reach(extent, level + 1))
            return window.start + (uint64_t)(stride - within);
    }
    return window.start;
}

static void visit_window(const struct search *search, const struct frame *frame,
                         struct window window)
{
    uint64_t unjoined = window.start;
    for (struct window part = window; part.start < window.end;) {
        const size_t index = index_at(frame->list, part.start);
        part.end = MIN(window.end, end_of(frame, index));
        const uint64_t next = next_touched(search->extent, part);
        if (next < part.end) {
            part.start = visit_span(search, frame, index, part);
            continue;
        }
        /* A column passes over most of the spans between its elements. */
        if (unjoined < part.start)
            join_alike(search->spans, frame->list, unjoined, part.start);
        if (next >= window.end)
            return;
        unjoined = part.start = span_at(frame->list, index_at(frame->list, next))->start;
    }
    join_alike(search->spans, frame->list, unjoined, window.end);
}

static void make_first_span(struct spans *spans)
{
    if (!spans->count) {
        insert(&spans->list, 0, (struct span){0});
        spans->count = 1;
    }
}

void spans_visit(struct spans *spans, const struct extent *extent, struct history_visitor *visitor)
{
    make_first_span(spans);
    const struct search search = {spans, extent, visitor};
    const struct frame frame = {&spans->list, UINT64_MAX, {.in_elements = extent->in_elements}};
    if (extent->dimensions)
        visit_copy(&search, &frame,
                   (struct window){.origin = (int64_t)extent->start, .end = INT64_MAX});
    else
        visit_window(&search, &frame, (struct window){.start = extent->start, .end = extent->end});
}

void spans_append(struct spans *spans, const struct history_piece *piece)
{
    make_first_span(spans);
    const struct frame frame = {.list = &spans->list, .size = UINT64_MAX};
    struct span *span =
        isolate(spans, &frame, spans->list.count - 1, piece->extent.start, piece->extent.end);
    span->cell = *piece->cell;
    span->approximate = piece->approximate;
    join_alike(spans, &spans->list, piece->extent.start, piece->extent.start);
}

void spans_append_loosely(struct spans *spans, const struct history_piece *piece)
{
    /* The last span is the untouched rest. */
    const size_t count = spans->list.count;
    struct span *last = count > 1 ? span_at(&spans->list, count - 2) : NULL;
    if (last && span_at(&spans->list, count - 1)->start == piece->extent.start &&
        history_same_contexts(&last->cell, piece->cell)) {
        last->cell = history_latest_of(last->cell, *piece->cell);
        span_at(&spans->list, count - 1)->start = piece->extent.end;
    } else {
        spans_append(spans, piece);
    }
}

static struct history_cell latest_in(const struct span *span)
{
    if (!span->period)
        return span->cell;
    struct history_cell latest = {0};
    for (size_t at = 0; at < span->inner.count; at++)
        latest = history_latest_of(latest, latest_in(span_at(&span->inner, at)));
    return latest;
}

void spans_halve(struct spans *spans)
{
    struct spans halved = {0};
    for (size_t at = 0; at < spans->list.count; at++) {
        const struct span *span = span_at(&spans->list, at);
        if (at % 2 == 0)
            insert(&halved.list, at / 2, (struct span){.start = span->start, .approximate = true});
        struct history_cell *cell = &span_at(&halved.list, at / 2)->cell;
        *cell = history_latest_of(*cell, latest_in(span));
    }
    halved.count = halved.list.count;
    spans_free(spans);
    *spans = halved;
}

void spans_free(struct spans *spans)
{
    release_list(spans, &spans->list);
}
