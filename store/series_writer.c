/* A tile is made by querying its children, read back from the pack, as a view would. */
#include "store/series_writer.h"

#include "base/alloc.h"
#include "store/series.h"
#include "store/writer_state.h"

enum {
    /* Past this many words in unwritten blocks of all series, blocks are written short. */
    PENDING_WORD_BUDGET = 2 << 20,
    SHORTEST_BLOCK = 16,
    /* A tile keeps its sums if they have this many times fewer rows than it has items. */
    SUMS_MIN_SAVING = 16,
    /* Only the comparison of shares matters, so they are rounded to compress. */
    SHARE_STEPS = 4
};

static struct series series_under(struct store_writer *store, enum series_kind kind,
                                  struct node_ref root)
{
    return (struct series){.nodes = &store->nodes, .kind = kind, .root = root};
}

struct series series_written(struct store_writer *store, const struct series_root *root)
{
    return series_under(store, root->key.kind, root->node);
}

/* Cell widths are powers of two and cells are aligned, so a child's cell lies in one parent cell.
 */
static struct grid aligned_grid(struct node_ref extent)
{
    unsigned shift = 0;
    while ((extent.end >> shift) - (extent.start >> shift) >= TILE_CELLS)
        shift++;
    const size_t count = (extent.end >> shift) - (extent.start >> shift) + 1;
    return (struct grid){
        .start = extent.start >> shift << shift,
        .cell_width = UINT64_C(1) << shift,
        .count = count,
        .cells = NEW_ARRAY(struct cell, count),
    };
}

static void add_picture(struct store_writer *store, enum series_kind kind, struct node *tile)
{
    tile->picture = aligned_grid(tile_extent(&tile->children));
    for (size_t child = 0; child < tile->children.count; child++) {
        const struct series series = series_under(store, kind, tile->children.refs[child]);
        series_paint(&series, &tile->picture);
    }
    const uint64_t step = tile->picture.cell_width / SHARE_STEPS;
    for (size_t at = 0; kind == SERIES_SPANS && step && at < tile->picture.count; at++) {
        struct cell *cell = &tile->picture.cells[at];
        cell->share = (cell->share + step - 1) / step * step;
    }
}

static void add_sums(struct store_writer *store, enum series_kind kind, struct node *tile)
{
    struct sums sums = {0};
    for (size_t child = 0; child < tile->children.count; child++) {
        const struct series series = series_under(store, kind, tile->children.refs[child]);
        series_sum(&series, WHOLE_TRACE, &sums);
    }
    if (sums.rows.count * SUMS_MIN_SAVING <= tile_extent(&tile->children).count)
        vec_each (const struct sum, sum, &sums.rows)
            vec_push(&tile->sums, *sum);
    sums_free(&sums);
}

/* Makes one node of `children`, and empties them. */
static struct node_ref join(struct store_writer *store, enum series_kind kind,
                            struct tile_children *children)
{
    struct node tile = {.children = *children};
    children->count = 0;
    if (tile.children.count == 1)
        return tile.children.refs[0];

    if (kind != SERIES_ALLOCATIONS && kind != SERIES_LINKS && kind != SERIES_WAITS)
        add_picture(store, kind, &tile);
    if (kind == SERIES_SPANS || kind == SERIES_SAMPLES || kind == SERIES_WAITS)
        add_sums(store, kind, &tile);
    const struct node_ref ref = node_write_tile(&store->nodes, &tile);
    node_free(&tile);
    return ref;
}

static void add_node(struct store_writer *store, struct series_writer *series, size_t level,
                     struct node_ref ref)
{
    vec_extend(&series->levels, level + 1);
    struct tile_children *waiting = &series->levels.items[level];
    waiting->refs[waiting->count++] = ref;
    if (waiting->count == TILE_CHILDREN)
        add_node(store, series, level + 1, join(store, series->key.kind, waiting));
}

static void write_block(struct store_writer *store, struct series_writer *series)
{
    const size_t width = item_width(series->key.kind);
    const struct matrix items = {series->words.items, series->words.count / width, width};
    const struct node_ref block = node_write_block(&store->nodes, series->key.kind, &items);
    store->pending_words -= series->words.count;
    vec_free(&series->words);
    add_node(store, series, 0, block);
}

void series_append(struct store_writer *store, struct series_writer *series, const union item *item)
{
    const size_t width = item_width(series->key.kind);
    vec_reserve(&series->words, series->words.count + width);
    memcpy(series->words.items + series->words.count, item->words, width * sizeof(uint64_t));
    series->words.count += width;
    store->pending_words += width;

    const size_t limit = store->pending_words > PENDING_WORD_BUDGET ? SHORTEST_BLOCK : BLOCK_ITEMS;
    if (series->words.count >= limit * width)
        write_block(store, series);
}

void series_finish(struct store_writer *store, struct series_writer *series)
{
    if (series->words.count)
        write_block(store, series);
    for (size_t level = 0; level < series->levels.count; level++) {
        if (series->levels.items[level].count == 0)
            continue;
        const struct node_ref node = join(store, series->key.kind, &series->levels.items[level]);
        if (level + 1 < series->levels.count)
            add_node(store, series, level + 1, node);
        else
            vec_push(&store->model.series, (struct series_root){series->key, node});
    }
    vec_free(&series->levels);
}
