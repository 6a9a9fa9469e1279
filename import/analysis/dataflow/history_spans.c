#include "import/analysis/dataflow/history_spans.h"
#include "base/number.h"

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

static struct span copy_of(struct spans *spans, const struct span *span)
{
    struct span copy = *span;
    spans->count++;
    if (span->period) {
        copy.inner = (span_list){0};
        vec_each (const struct span, inner, &span->inner)
            vec_push(&copy.inner, copy_of(spans, inner));
    }
    return copy;
}

static void release(struct spans *spans, struct span *span)
{
    spans->count--;
    if (!span->period)
        return;
    vec_each (struct span, inner, &span->inner)
        release(spans, inner);
    vec_free(&span->inner);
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
        if (a->inner.items[at].start != b->inner.items[at].start ||
            !are_alike(&a->inner.items[at], &b->inner.items[at]))
            return false;
    return true;
}

static size_t index_at(const span_list *list, uint64_t offset)
{
    size_t after;
    BISECT(after, 1, list->count, list->items[after].start <= offset);
    return after - 1;
}

static uint64_t end_of(const struct frame *frame, size_t index)
{
    return index + 1 < frame->list->count ? frame->list->items[index + 1].start : frame->size;
}

static void split(struct spans *spans, span_list *list, size_t index, uint64_t offset)
{
    vec_reserve(list, list->count + 1);
    struct span *span = &list->items[index];
    memmove(span + 2, span + 1, (list->count++ - index - 1) * sizeof *span);
    span[1] = copy_of(spans, span);
    span[1].start = offset;
}

/* Splits the span at `index`, and returns the piece from `start` to `end`. */
static struct span *isolate(struct spans *spans, const struct frame *frame, size_t index,
                            uint64_t start, uint64_t end)
{
    if (end < end_of(frame, index))
        split(spans, frame->list, index, end);
    if (start > frame->list->items[index].start)
        split(spans, frame->list, index++, start);
    return &frame->list->items[index];
}

/* `period` is a multiple of any that the span has. */
static void give_period(struct spans *spans, struct span *span, uint64_t period)
{
    struct span outer = {.start = span->start, .period = period, .inner = {0}};
    span->start = 0;
    vec_push(&outer.inner, *span);
    *span = outer;
    spans->count++;
}

static void drop_trivial_period(struct spans *spans, struct span *span)
{
    if (span->inner.count > 1 || span->inner.items[0].period)
        return;
    struct span only = span->inner.items[0];
    only.start = span->start;
    vec_free(&span->inner);
    *span = only;
    spans->count--;
}

/* Merges equal adjacent spans from `start` to `end`. */
static void join_alike(struct spans *spans, span_list *list, uint64_t start, uint64_t end)
{
    size_t kept = index_at(list, start - (start > 0));
    size_t at = kept + 1;
    for (; at < list->count && list->items[at].start <= end; at++) {
        if (are_alike(&list->items[kept], &list->items[at]))
            release(spans, &list->items[at]);
        else
            list->items[++kept] = list->items[at];
    }
    if (++kept == at)
        return;
    memmove(&list->items[kept], &list->items[at], (list->count - at) * sizeof *list->items);
    list->count -= at - kept;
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

/* Visits the whole periods at the start of the window, or else a part of one. Returns their end. */
static uint64_t visit_periods(const struct search *search, const struct frame *frame, size_t index,
                              struct window window)
{
    const uint64_t period = frame->list->items[index].period;
    const uint64_t base = window.start - window.start % period;
    struct frame inner = {.size = period, .copies = frame->copies};
    inner.copies.start += base;
    uint64_t periods = base == window.start ? (window.end - base) / period : 1;
    if (periods > 1 && inner.copies.dimensions < SINK_RUN_DEPTH)
        inner.copies.repeats[inner.copies.dimensions++] = (struct repeat){period, periods};
    else
        periods = 1;
    const uint64_t end = MIN(window.end, base + periods * period);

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
    const uint64_t period = frame->list->items[index].period;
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

static void visit_window(const struct search *search, const struct frame *frame,
                         struct window window)
{
    for (struct window part = window; part.start < window.end;) {
        const size_t index = index_at(frame->list, part.start);
        part.end = MIN(window.end, end_of(frame, index));
        part.start = visit_span(search, frame, index, part);
    }
    join_alike(search->spans, frame->list, window.start, window.end);
}

static void make_first_span(struct spans *spans)
{
    if (!spans->count) {
        vec_extend(&spans->list, 1);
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
    if (span > spans->list.items && are_alike(span - 1, span)) {
        *span = span[1];
        spans->list.count--;
        spans->count--;
    }
}

static struct history_cell latest_in(const struct span *span)
{
    if (!span->period)
        return span->cell;
    struct history_cell latest = {0};
    vec_each (const struct span, inner, &span->inner)
        latest = history_latest_of(latest, latest_in(inner));
    return latest;
}

void spans_halve(struct spans *spans)
{
    struct spans halved = {0};
    for (size_t at = 0; at < spans->list.count; at++) {
        const struct span *span = &spans->list.items[at];
        if (at % 2 == 0)
            vec_push(&halved.list, (struct span){.start = span->start, .approximate = true});
        struct history_cell *cell = &vec_last(&halved.list)->cell;
        *cell = history_latest_of(*cell, latest_in(span));
    }
    halved.count = halved.list.count;
    spans_free(spans);
    *spans = halved;
}

void spans_free(struct spans *spans)
{
    vec_each (struct span, span, &spans->list)
        release(spans, span);
    vec_free(&spans->list);
}
