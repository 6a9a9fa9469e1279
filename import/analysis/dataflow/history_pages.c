#include "import/analysis/dataflow/history_pages.h"

#define PAGE_BYTES (UINT64_C(1) << SHADOW_PAGE_SHIFT)

/* The cells of one page of a block, up to the highest that was touched. */
struct shadow_page {
    uint64_t number;
    unsigned shift;
    bool approximate;
    VEC(struct history_cell) cells;
};

static void recount(struct histories *histories, struct shadow *shadow, size_t old_capacity,
                    const struct shadow_page *page)
{
    const size_t growth = (page->cells.capacity - old_capacity) * sizeof(struct history_cell);
    histories->used += growth;
    shadow->bytes += growth;
}

static void change_cell_size(struct histories *histories, struct shadow *shadow,
                             struct shadow_page *page, unsigned shift)
{
    struct shadow_page changed = {.number = page->number,
                                  .shift = shift,
                                  .approximate = page->approximate || shift > page->shift};
    const size_t covered = page->cells.count << page->shift;
    vec_extend(&changed.cells, (covered + ((size_t)1 << shift) - 1) >> shift);
    const size_t step = (size_t)1 << MIN(shift, page->shift);
    for (size_t offset = 0; offset < covered; offset += step) {
        struct history_cell *cell = &changed.cells.items[offset >> shift];
        *cell = history_latest_of(*cell, page->cells.items[offset >> page->shift]);
    }
    recount(histories, shadow, page->cells.capacity, &changed);
    vec_free(&page->cells);
    *page = changed;
}

void shadow_coarsen(struct histories *histories, struct shadow *shadow)
{
    vec_each (struct shadow_page, page, &shadow->pages)
        if (page->shift < histories->finest_shift)
            change_cell_size(histories, shadow, page, histories->finest_shift);
}

/* The page, with cells fine enough for its bytes `start` to `end` if the budget allows. */
static struct shadow_page *prepare_page(struct histories *histories, struct shadow *shadow,
                                        uint64_t number, uint64_t start, uint64_t end)
{
    const unsigned aligned = (unsigned)__builtin_ctzll(start | end);
    const unsigned shift = MAX(aligned, histories->finest_shift);
    uint64_t found = map_get(&shadow->page_of_number, number);
    if (!found) {
        vec_push(&shadow->pages, (struct shadow_page){.number = number, .shift = shift});
        found = shadow->pages.count;
        map_set(&shadow->page_of_number, number, found);
    }
    struct shadow_page *page = &shadow->pages.items[found - 1];
    if (shift < page->shift)
        change_cell_size(histories, shadow, page, shift);
    page->approximate = page->approximate || aligned < page->shift;

    const size_t cells = ((end - 1) >> page->shift) + 1;
    if (cells > page->cells.count) {
        const size_t old_capacity = page->cells.capacity;
        vec_extend(&page->cells, cells);
        recount(histories, shadow, old_capacity, page);
    }
    return page;
}

static bool cells_are_equal(const struct history_cell *a, const struct history_cell *b)
{
    return a->write_sequence == b->write_sequence && a->read_sequence == b->read_sequence &&
           a->writer == b->writer && a->reader == b->reader;
}

/* Adjacent equal cells, as a wide access leaves them, are visited as one piece. */
static void visit_page(struct shadow_page *page, uint64_t start, uint64_t end,
                       struct history_visitor *visitor)
{
    const uint64_t base = page->number << SHADOW_PAGE_SHIFT;
    struct history_piece piece = {.extent.end = base + start, .approximate = page->approximate};
    struct history_cell *cells = page->cells.items;
    for (uint64_t first = start >> page->shift; piece.extent.end - base < end;) {
        uint64_t next = first + 1;
        while (next << page->shift < end && cells_are_equal(&cells[first], &cells[next]))
            next++;
        piece.cell = &cells[first];
        piece.extent.start = piece.extent.end;
        piece.extent.end = base + MIN(next << page->shift, end);
        visitor->take(visitor, &piece);
        while (++first < next)
            cells[first] = *piece.cell;
    }
}

static void visit_level(struct histories *histories, struct shadow *shadow,
                        const struct extent *extent, unsigned level, uint64_t start,
                        struct history_visitor *visitor)
{
    if (level < extent->dimensions) {
        const struct repeat repeat = extent->repeats[level];
        for (uint64_t copy = 0; copy < repeat.count; copy++)
            visit_level(histories, shadow, extent, level + 1, start + copy * repeat.stride,
                        visitor);
        return;
    }
    for (uint64_t left = extent->end - extent->start; left > 0;) {
        const uint64_t from = start % PAGE_BYTES;
        const uint64_t length = MIN(left, PAGE_BYTES - from);
        visit_page(prepare_page(histories, shadow, start / PAGE_BYTES, from, from + length), from,
                   from + length, visitor);
        start += length;
        left -= length;
    }
}

void shadow_visit(struct histories *histories, struct shadow *shadow, const struct extent *extent,
                  struct history_visitor *visitor)
{
    visit_level(histories, shadow, extent, 0, extent->start, visitor);
}

static int compare_pages(const void *a, const void *b)
{
    const struct shadow_page *left = a;
    const struct shadow_page *right = b;
    return COMPARE(left->number, right->number);
}

void shadow_visit_all(struct shadow *shadow, struct history_visitor *visitor)
{
    vec_sort(&shadow->pages, compare_pages);
    for (size_t at = 0; at < shadow->pages.count; at++) {
        struct shadow_page *page = &shadow->pages.items[at];
        map_set(&shadow->page_of_number, page->number, at + 1);
        visit_page(page, 0, page->cells.count << page->shift, visitor);
    }
}

void shadow_mark_approximate(struct shadow *shadow, const struct extent *extent)
{
    const uint64_t last = (extent_limit(extent) - 1) / PAGE_BYTES;
    for (uint64_t number = extent->start / PAGE_BYTES; number <= last; number++) {
        const uint64_t found = map_get(&shadow->page_of_number, number);
        if (found)
            shadow->pages.items[found - 1].approximate = true;
    }
}

void shadow_free(struct histories *histories, struct shadow *shadow)
{
    vec_each (struct shadow_page, page, &shadow->pages)
        vec_free(&page->cells);
    vec_free(&shadow->pages);
    map_free(&shadow->page_of_number);
    histories->used -= shadow->bytes;
    shadow->bytes = 0;
}
