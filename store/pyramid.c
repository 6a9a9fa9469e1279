/*
 * A tile's picture is made by querying its children, as a view would. They stay in the node cache,
 * and are read back from the pack only if too many series are written at once.
 */
#include "store/pyramid.h"

#include "base/alloc.h"
#include "base/number.h"
#include "store/series.h"

enum {
    /* A tile keeps its sums if they have this many times fewer rows than it has items. */
    SUMS_MIN_SAVING = 16,
    /* And no more rows than this, which bounds the memory that they take on the way. */
    MOST_SUMS = 1 << 17,
    /* Only the comparison of shares matters, so they are rounded to compress. */
    SHARE_STEPS = 4,
    /* Likewise, the significant bits that are kept of the other times in a cell. */
    TIME_BITS = 7
};

static bool has_pictures(enum series_kind kind)
{
    return kind != SERIES_ALLOCATIONS && kind != SERIES_LINKS;
}

static bool has_sums(enum series_kind kind)
{
    return kind == SERIES_SPANS || kind == SERIES_SAMPLES || kind == SERIES_WAITS;
}

/* Cells are aligned and their widths powers of two, so a child's cell lies in one parent cell. */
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

static int64_t rounded(int64_t time)
{
    uint64_t step = 1;
    for (uint64_t rest = number_magnitude(time) >> TIME_BITS; rest; rest /= 2)
        step *= 2;
    return (int64_t)(((uint64_t)time + step / 2) & ~(step - 1));
}

static void add_picture(struct nodes *nodes, enum series_kind kind, struct node *tile)
{
    tile->picture = aligned_grid(tile_extent(&tile->children));
    for (size_t child = 0; child < tile->children.count; child++) {
        const struct node_ref ref = tile->children.refs[child];
        series_paint(&(struct series){.nodes = nodes, .kind = kind, .root = ref}, &tile->picture);
        node_forget(nodes, ref);
    }
    const uint64_t step = tile->picture.cell_width / SHARE_STEPS;
    const bool has_times = kind == SERIES_SPANS || kind == SERIES_WAITS;
    for (size_t at = 0; has_times && step && at < tile->picture.count; at++) {
        struct cell *cell = &tile->picture.cells[at];
        cell->share = (cell->share + step - 1) / step * step;
        cell->fill = (uint64_t)rounded((int64_t)cell->fill);
        for (size_t stall = 0; stall < STALL_COUNT; stall++)
            cell->stalls[stall] = rounded(cell->stalls[stall]);
    }
}

/* Writes the parent of the nodes at a level, or returns the only one. */
static struct node_ref join(struct nodes *nodes, enum series_kind kind,
                            const struct pyramid_level *level)
{
    if (level->children.count == 1)
        return level->children.refs[0];
    struct node tile = {.children = level->children};
    if (has_pictures(kind))
        add_picture(nodes, kind, &tile);
    if (!level->lacks_sums &&
        level->sums.rows.count * SUMS_MIN_SAVING <= tile_extent(&tile.children).count)
        vec_each (const struct sum, sum, &level->sums.rows)
            vec_push(&tile.sums, *sum);
    const struct node_ref ref = node_write_tile(nodes, &tile);
    node_free(&tile);
    return ref;
}

/* Empties a level into one node of the level above, and so on while those are full. */
static void promote(struct nodes *nodes, struct pyramid *pyramid, size_t height)
{
    vec_extend(&pyramid->levels, height + 2);
    struct pyramid_level *level = &pyramid->levels.items[height];
    struct pyramid_level *above = level + 1;
    above->children.refs[above->children.count++] = join(nodes, pyramid->key.kind, level);
    above->lacks_sums |= level->lacks_sums || above->sums.rows.count > MOST_SUMS;
    for (size_t at = 0; !above->lacks_sums && at < level->sums.rows.count; at++)
        sums_add(&above->sums, level->sums.rows.items[at]);
    level->lacks_sums = false;
    level->children.count = 0;
    sums_free(&level->sums);
    if (above->children.count == TILE_CHILDREN)
        promote(nodes, pyramid, height + 1);
}

void pyramid_add_block(struct nodes *nodes, struct pyramid *pyramid, struct matrix items)
{
    const enum series_kind kind = pyramid->key.kind;
    vec_extend(&pyramid->levels, 1);
    struct pyramid_level *lowest = &pyramid->levels.items[0];
    for (size_t row = 0; has_sums(kind) && row < items.rows; row++)
        sums_add_item(&lowest->sums, kind, item_in(&items, row), WHOLE_TRACE,
                      nodes->model->overview.subtick_bits);

    const struct node_ref block = node_write_block(nodes, kind, &items);
    if (has_pictures(kind))
        node_keep_block(nodes, kind, block, items);
    else
        free(items.words);
    lowest->children.refs[lowest->children.count++] = block;
    if (lowest->children.count == TILE_CHILDREN)
        promote(nodes, pyramid, 0);
}

struct node_ref pyramid_finish(struct nodes *nodes, struct pyramid *pyramid)
{
    for (size_t height = 0; height + 1 < pyramid->levels.count; height++)
        if (pyramid->levels.items[height].children.count)
            promote(nodes, pyramid, height);
    const struct node_ref root = join(nodes, pyramid->key.kind, vec_last(&pyramid->levels));
    node_forget(nodes, root);
    sums_free(&vec_last(&pyramid->levels)->sums);
    vec_free(&pyramid->levels);
    return root;
}
