#include "import/sink/history.h"

#include "base/alloc.h"
#include "base/map.h"

enum {
    PAGE_SHIFT = 12,
    PAGE_SIZE = 1 << PAGE_SHIFT,
    MAX_RANGES = 256
};

/* The cells of one page of a block, up to the highest that was touched. */
struct page {
    unsigned shift;
    bool approximate;
    VEC(struct history_cell) cells;
};

/* It lasts until the next range starts. */
struct range {
    uint64_t start;
    struct history_cell cell;
};

struct history {
    struct history *previous;
    struct history *next;
    VEC(struct page) pages;
    struct map page_of_number; /* index + 1 */
    VEC(struct range) ranges;
    bool ranges_approximate;
};

static struct history_cell latest_of(struct history_cell a, struct history_cell b)
{
    const struct history_cell *write = a.write_sequence > b.write_sequence ? &a : &b;
    const struct history_cell *read = a.read_sequence > b.read_sequence ? &a : &b;
    return (struct history_cell){write->writer, read->reader, write->write_sequence,
                                 read->read_sequence};
}

/* Shadow memory */

static size_t bytes_of(const struct page *page)
{
    return page->cells.capacity * sizeof(struct history_cell);
}

static void change_cell_size(struct histories *histories, struct page *page, unsigned shift)
{
    struct page changed = {.shift = shift, .approximate = page->approximate || shift > page->shift};
    const size_t covered = page->cells.count << page->shift;
    vec_extend(&changed.cells, (covered + ((size_t)1 << shift) - 1) >> shift);
    const size_t step = (size_t)1 << MIN(shift, page->shift);
    for (size_t offset = 0; offset < covered; offset += step) {
        struct history_cell *cell = &changed.cells.items[offset >> shift];
        *cell = latest_of(*cell, page->cells.items[offset >> page->shift]);
    }
    histories->used += bytes_of(&changed) - bytes_of(page);
    vec_free(&page->cells);
    *page = changed;
}

static void coarsen_to_budget(struct histories *histories)
{
    while (histories->used > histories->budget && histories->finest_shift < PAGE_SHIFT) {
        histories->finest_shift++;
        for (struct history *history = histories->first; history; history = history->next)
            vec_each (struct page, page, &history->pages)
                if (page->shift < histories->finest_shift)
                    change_cell_size(histories, page, histories->finest_shift);
    }
}

/* The page, with cells that are fine enough for bytes `start` to `end` of it, if that may be. */
static struct page *prepare_page(struct histories *histories, struct history *history,
                                 uint64_t number, uint64_t start, uint64_t end)
{
    const unsigned aligned = (unsigned)__builtin_ctzll(start | end);
    const unsigned shift = MAX(aligned, histories->finest_shift);
    uint64_t found = map_get(&history->page_of_number, number);
    if (!found) {
        vec_push(&history->pages, (struct page){.shift = shift});
        found = history->pages.count;
        map_set(&history->page_of_number, number, found);
    }
    struct page *page = &history->pages.items[found - 1];
    if (shift < page->shift)
        change_cell_size(histories, page, shift);
    page->approximate = page->approximate || aligned < page->shift;

    histories->used -= bytes_of(page);
    vec_extend(&page->cells, ((end - 1) >> page->shift) + 1);
    histories->used += bytes_of(page);
    return page;
}

static void find_in_pages(struct histories *histories, struct history *history,
                          struct extent extent)
{
    coarsen_to_budget(histories);
    for (uint64_t at = extent.start; at < extent.end;) {
        const uint64_t base = at >> PAGE_SHIFT << PAGE_SHIFT;
        const uint64_t end = MIN(extent.end - base, (uint64_t)PAGE_SIZE);
        struct page *page = prepare_page(histories, history, at >> PAGE_SHIFT, at - base, end);
        while (at - base < end) {
            const uint64_t index = (at - base) >> page->shift;
            const uint64_t length = MIN((index + 1) << page->shift, end) - (at - base);
            vec_push(&histories->pieces, (struct history_piece){&page->cells.items[index], at,
                                                                length, page->approximate});
            at += length;
        }
    }
}

/* Stated ranges */

static void halve_ranges(struct history *history)
{
    struct range *ranges = history->ranges.items;
    size_t kept = 0;
    for (size_t at = 0; at < history->ranges.count; at++) {
        if (at % 2 == 0)
            ranges[kept++] = ranges[at];
        else
            ranges[kept - 1].cell = latest_of(ranges[kept - 1].cell, ranges[at].cell);
    }
    history->ranges.count = kept;
    history->ranges_approximate = true;
}

/* Makes a range start at `boundary`, and returns its index. */
static size_t split_at(struct history *history, uint64_t boundary)
{
    size_t at = history->ranges.count - 1;
    while (history->ranges.items[at].start > boundary)
        at--;
    if (history->ranges.items[at].start == boundary)
        return at;
    vec_reserve(&history->ranges, history->ranges.count + 1);
    struct range *range = &history->ranges.items[at];
    memmove(range + 1, range, (history->ranges.count++ - at) * sizeof *range);
    range[1].start = boundary;
    return at + 1;
}

static void find_in_ranges(struct histories *histories, struct history *history,
                           struct extent extent)
{
    vec_extend(&history->ranges, 1);
    if (history->ranges.count >= MAX_RANGES)
        halve_ranges(history);
    const size_t first = split_at(history, extent.start);
    const size_t end = split_at(history, extent.end);
    for (size_t at = first; at < end; at++) {
        struct range *range = &history->ranges.items[at];
        vec_push(&histories->pieces,
                 (struct history_piece){&range->cell, range->start, range[1].start - range->start,
                                        history->ranges_approximate});
    }
}

void history_find(struct histories *histories, struct history **history, struct extent extent)
{
    if (!*history) {
        *history = NEW(struct history);
        (*history)->next = histories->first;
        if (histories->first)
            histories->first->previous = *history;
        histories->first = *history;
    }
    histories->pieces.count = 0;
    if (extent.stated)
        find_in_ranges(histories, *history, extent);
    else
        find_in_pages(histories, *history, extent);
}

void history_free(struct histories *histories, struct history *history)
{
    if (!history)
        return;
    if (history->next)
        history->next->previous = history->previous;
    *(history->previous ? &history->previous->next : &histories->first) = history->next;
    vec_each (struct page, page, &history->pages) {
        histories->used -= bytes_of(page);
        vec_free(&page->cells);
    }
    vec_free(&history->pages);
    map_free(&history->page_of_number);
    vec_free(&history->ranges);
    free(history);
}
