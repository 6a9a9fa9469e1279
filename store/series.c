/* A node is valid only until the next is loaded, so each walk copies the children first. */
#include "store/series.h"

#include "store/node.h"

static const struct node *load(const struct series *series, struct node_ref ref)
{
    return ref.count ? node_load(series->nodes, series->kind, ref, NODE_WHOLE) : NULL;
}

static const struct node *load_to_draw(const struct series *series, struct node_ref ref)
{
    return ref.count ? node_load(series->nodes, series->kind, ref, NODE_TO_DRAW) : NULL;
}

/* Makes `series->block` the block that holds item `index`, and returns it. */
static const struct node *descend_to(struct series *series, uint64_t index)
{
    struct node_ref ref = series->root;
    uint64_t first = 0;
    const struct node *node = load_to_draw(series, ref);
    while (node && node->children.count) {
        size_t child = 0;
        for (; child + 1 < node->children.count; child++) {
            if (index - first < node->children.refs[child].count)
                break;
            first += node->children.refs[child].count;
        }
        ref = node->children.refs[child];
        node = load_to_draw(series, ref);
    }
    node = node ? load(series, ref) : NULL;
    series->block = node ? ref : (struct node_ref){0};
    series->block_first = first;
    return node;
}

bool series_get(struct series *series, uint64_t index, union item *item)
{
    if (index >= series->root.count)
        return false;
    const bool in_block = index - series->block_first < series->block.count;
    if (!in_block || series->evictions != series->nodes->evictions) {
        const struct node *block =
            in_block ? load(series, series->block) : descend_to(series, index);
        if (!block)
            return false;
        series->items = block->items;
        series->evictions = series->nodes->evictions;
    }
    if (index - series->block_first >= series->items.rows)
        return false;
    const uint64_t *words = matrix_row(&series->items, index - series->block_first);
    const size_t width = MIN(series->items.width, (size_t)ITEM_MAX_WORDS);
    /* Of memcpy() with such a bound, gcc makes a slow `rep movs`. */
    memcpy(&item->when, words, sizeof item->when);
    for (size_t word = 2; word < width; word += 2)
        memcpy(item->words + MIN(word, width - 2), words + MIN(word, width - 2), 2 * sizeof *words);
    return true;
}

static size_t rows_before(const struct matrix *items, position at)
{
    size_t row;
    BISECT(row, 0, items->rows, matrix_row(items, row)[0] < at);
    return row;
}

uint64_t series_count_before(const struct series *series, position at)
{
    const struct matrix *held = &series->items;
    if (series->block.count && series->evictions == series->nodes->evictions &&
        series->block.start < at && at <= matrix_row(held, held->rows - 1)[0])
        return series->block_first + rows_before(held, at);

    uint64_t before = 0;
    for (struct node_ref ref = series->root; ref.start < at;) {
        if (ref.end < at)
            return before + ref.count;
        const struct node *node = load_to_draw(series, ref);
        if (!node)
            break;
        if (node->items.rows)
            return before + rows_before(&node->items, at);
        const struct tile_children *children = &node->children;
        size_t child = 0;
        for (; child + 1 < children->count && children->refs[child + 1].start < at; child++)
            before += children->refs[child].count;
        ref = children->refs[child];
    }
    return before;
}

uint64_t series_first_from(struct series *series, position at)
{
    const uint64_t before = series_count_before(series, at);
    union item item;
    const bool reaches_in = before && series_get(series, before - 1, &item) && item.when.end > at;
    return before - reaches_in;
}

bool series_level_at(struct series *series, position at, struct level_item *level)
{
    const uint64_t started = series_count_before(series, count_add(at, 1));
    union item item;
    if (!started || !series_get(series, started - 1, &item) || item.when.end <= at)
        return false;
    *level = item.level;
    return true;
}

static bool may_overlap(struct node_ref ref, struct interval range)
{
    return ref.start < range.end && ref.end >= range.start;
}

/* A picture of format 1 serves only where reading the items would take too long. */
static bool has_picture_for(const struct series *series, const struct node *tile,
                            const struct grid *grid)
{
    enum {
        MOST_ITEMS_REPAINTED = 1 << 18
    };
    return tile->picture.count && tile->picture.cell_width <= grid->cell_width &&
           (series->kind != SERIES_SPANS || (tile->picture.cells[0].flags & CELL_MEASURED) ||
            series->root.count > MOST_ITEMS_REPAINTED);
}

static void paint_node(const struct series *series, struct node_ref ref, struct grid *grid)
{
    const struct interval range = grid_interval(grid, 0, grid->count);
    const struct node *node = may_overlap(ref, range) ? load_to_draw(series, ref) : NULL;
    if (!node)
        return;

    if (node->items.rows) {
        /* Of the items that start earlier, only the last can reach in, unless they may overlap. */
        const bool overlap = series->kind == SERIES_ALLOCATIONS || series->kind == SERIES_ACCESSES;
        const size_t before = overlap ? 0 : rows_before(&node->items, range.start);
        const size_t first = before - (before > 0);
        const size_t end = rows_before(&node->items, range.end);
        activity_cache *activities = &series->nodes->activities;
        for (size_t row = first; series->kind == SERIES_SPANS && row < end; row++)
            activity_of(activities, series->nodes->model,
                        (context_id)item_in(&node->items, row)->span.context);
        grid_paint_rows(grid, series->kind, matrix_row(&node->items, first), node->items.width,
                        end - first, activities->items);
    } else if (has_picture_for(series, node, grid)) {
        for (size_t at = 0; at < node->picture.count; at++)
            if (node->picture.cells[at].flags)
                grid_paint_cell(grid, series->kind, grid_interval(&node->picture, at, at + 1),
                                node->picture.cells[at]);
    } else {
        const struct tile_children children = node->children;
        for (size_t child = 0; child < children.count; child++)
            paint_node(series, children.refs[child], grid);
    }
}

void series_paint(const struct series *series, struct grid *grid)
{
    paint_node(series, series->root, grid);
}

static void sum_node(const struct series *series, struct node_ref ref, struct interval range,
                     struct sums *sums)
{
    const struct node *node = may_overlap(ref, range) ? load(series, ref) : NULL;
    if (!node)
        return;

    if (node->items.rows) {
        const uint32_t subtick_bits = series->nodes->model->overview.subtick_bits;
        for (size_t row = 0; row < node->items.rows; row++) {
            const union item *item = item_in(&node->items, row);
            if (interval_overlaps(item->when, range))
                sums_add_item(sums, series->kind, item, range, subtick_bits);
        }
    } else if (node->sums.count && ref.start >= range.start && ref.end < range.end) {
        vec_each (const struct sum, sum, &node->sums)
            sums_add(sums, *sum);
    } else {
        const struct tile_children children = node->children;
        for (size_t child = 0; child < children.count; child++)
            sum_node(series, children.refs[child], range, sums);
    }
}

void series_sum(const struct series *series, struct interval range, struct sums *sums)
{
    sum_node(series, series->root, range, sums);
}

/* The number of wanted items under a tile, from its sums; `*all` gets that of all items. */
static uint64_t wanted_in_sums(const struct node *tile, const bool *wanted, uint64_t *all)
{
    uint64_t count = 0;
    *all = 0;
    vec_each (const struct sum, sum, &tile->sums) {
        /* A further piece of a visit is an item, though it counts as no call. */
        count += wanted[sum->context] ? MAX(sum->count, 1) : 0;
        *all += sum->count;
    }
    return count;
}

static bool is_wanted(const struct node *block, size_t row, const bool *wanted)
{
    return wanted[item_in(&block->items, row)->span.context];
}

static uint64_t count_in_node(const struct series *series, struct node_ref ref, const bool *wanted,
                              uint64_t end)
{
    const struct node *node = end ? load(series, ref) : NULL;
    if (!node)
        return 0;
    /* Sums count weights, so they equal item counts only if every weight is 1. */
    uint64_t all;
    const uint64_t summed = wanted_in_sums(node, wanted, &all);
    if (node->sums.count && (summed == 0 || (end >= ref.count && all == ref.count)))
        return summed;

    uint64_t count = 0;
    for (size_t row = 0; row < MIN(node->items.rows, end); row++)
        count += is_wanted(node, row, wanted);
    const struct tile_children children = node->children;
    for (size_t child = 0; child < children.count; child++) {
        count += count_in_node(series, children.refs[child], wanted, end);
        end -= MIN(end, children.refs[child].count);
    }
    return count;
}

uint64_t series_count_wanted(const struct series *series, const bool *wanted, uint64_t end)
{
    return count_in_node(series, series->root, wanted, end);
}

struct search {
    const struct series *series;
    const bool *wanted;
    bool forward;
    uint64_t index;
};

/* `first` is the index of the node's first item. */
static bool find_in_node(struct search *search, struct node_ref ref, uint64_t first)
{
    const bool passed =
        search->forward ? first + ref.count <= search->index : first > search->index;
    const struct node *node = passed ? NULL : load(search->series, ref);
    uint64_t all;
    if (!node || (node->sums.count && wanted_in_sums(node, search->wanted, &all) == 0))
        return false;

    for (size_t step = 0; step < node->items.rows; step++) {
        const size_t row = search->forward ? step : node->items.rows - 1 - step;
        const bool ahead =
            search->forward ? first + row >= search->index : first + row <= search->index;
        if (ahead && is_wanted(node, row, search->wanted)) {
            search->index = first + row;
            return true;
        }
    }
    const struct tile_children children = node->children;
    uint64_t done = 0;
    for (size_t step = 0; step < children.count; step++) {
        const struct node_ref child =
            children.refs[search->forward ? step : children.count - 1 - step];
        if (find_in_node(search, child,
                         first + (search->forward ? done : ref.count - done - child.count)))
            return true;
        done += child.count;
    }
    return false;
}

bool series_find_wanted(const struct series *series, const bool *wanted, bool forward,
                        uint64_t *index)
{
    struct search search = {series, wanted, forward, *index};
    const bool found = find_in_node(&search, series->root, 0);
    *index = search.index;
    return found;
}

struct skip {
    const struct series *series;
    const bool *wanted;
    uint64_t least_length;
    uint64_t index;
    uint64_t end;
};

static bool skip_in_node(struct skip *skip, struct node_ref ref, uint64_t first)
{
    if (first + ref.count <= skip->index || first >= skip->end ||
        ref.end - ref.start < skip->least_length)
        return false;
    /* A block is first read only as far as its contexts. */
    const struct node *node = skip->wanted && ref.count > BLOCK_ITEMS
                                  ? load(skip->series, ref)
                                  : load_to_draw(skip->series, ref);
    uint64_t all;
    if (!node ||
        (skip->wanted && node->sums.count && wanted_in_sums(node, skip->wanted, &all) == 0))
        return false;
    for (size_t row = skip->index - MIN(first, skip->index); row < node->items.rows; row++) {
        const struct interval when = item_in(&node->items, row)->when;
        if (when.end - when.start >= skip->least_length &&
            (!skip->wanted || is_wanted(node, row, skip->wanted))) {
            skip->index = first + row;
            return skip->index < skip->end;
        }
    }
    const struct tile_children children = node->children;
    for (size_t child = 0; child < children.count; first += children.refs[child++].count)
        if (skip_in_node(skip, children.refs[child], first))
            return true;
    return false;
}

bool series_skip(const struct series *series, const bool *wanted, uint64_t least_length,
                 uint64_t *index, uint64_t end)
{
    struct skip skip = {series, wanted, least_length, *index, end};
    const bool found = skip_in_node(&skip, series->root, 0);
    *index = skip.index;
    return found;
}

static uint64_t highest_in_node(const struct series *series, struct node_ref ref,
                                struct interval range)
{
    const struct node *node = may_overlap(ref, range) ? load_to_draw(series, ref) : NULL;
    if (!node)
        return 0;
    uint64_t highest = 0;
    if (node->picture.count && ref.start >= range.start && ref.end < range.end) {
        for (size_t at = 0; at < node->picture.count; at++)
            highest = MAX(highest, node->picture.cells[at].highest);
        return highest;
    }
    const size_t before = rows_before(&node->items, range.start);
    const size_t end = rows_before(&node->items, range.end);
    for (size_t row = before - (before > 0); row < end; row++)
        if (interval_overlaps(item_in(&node->items, row)->when, range))
            highest = MAX(highest, item_in(&node->items, row)->level.value);
    const struct tile_children children = node->children;
    for (size_t child = 0; child < children.count; child++) {
        const uint64_t below = highest_in_node(series, children.refs[child], range);
        highest = MAX(highest, below);
    }
    return highest;
}

uint64_t series_highest(const struct series *series, struct interval range)
{
    return highest_in_node(series, series->root, range);
}

static bool verify_node(const struct series *series, struct node_ref ref)
{
    const struct node *node = node_load(series->nodes, series->kind, ref, NODE_WHOLE);
    if (!node)
        return false;
    const struct tile_children children = node->children;
    for (size_t child = 0; child < children.count; child++)
        if (!verify_node(series, children.refs[child]))
            return false;
    return true;
}

bool series_verify(const struct series *series)
{
    return series->root.count == 0 || verify_node(series, series->root);
}
