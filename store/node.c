/*
 * A block's frame is one matrix of items. A tile's frame is an empty matrix of items, a matrix of
 * children, the picture's start and cell width, a matrix of cells and a matrix of sums.
 * A child's offset is negative, from its tile's own, so that packs can be joined as they are.
 * Format 1 wrote it from the start of the pack.
 */
#include "store/node.h"

#include "base/alloc.h"
#include "base/varint.h"
#include "store/rows.h"

#define WORDS_IN(type) (sizeof(type) / sizeof(uint64_t))
#define WORD_OF(type, member) (offsetof(type, member) / sizeof(uint64_t))

/* The fuzzers are built with fewer. */
#ifndef CACHE_SLOTS
#define CACHE_SLOTS 8192
#endif

enum {
    SPAN_WORDS_TO_DRAW = WORD_OF(struct span_item, context) + 1
};

size_t item_width(enum series_kind kind)
{
    return series_schemas[kind].field_count;
}

void node_free(struct node *node)
{
    free(node->items.words);
    free(node->picture.cells);
    vec_free(&node->sums);
    *node = (struct node){0};
}

/* Writing */

struct node_ref block_extent(const struct matrix *items)
{
    struct node_ref extent = {.start = items->words[0], .count = items->rows};
    for (size_t row = 0; row < items->rows; row++)
        extent.end = MAX(extent.end, matrix_row(items, row)[1]);
    return extent;
}

struct node_ref tile_extent(const struct tile_children *children)
{
    struct node_ref extent = {.start = children->refs[0].start};
    for (size_t child = 0; child < children->count; child++) {
        extent.end = MAX(extent.end, children->refs[child].end);
        extent.count += children->refs[child].count;
    }
    return extent;
}

static struct node_ref append_encoded(struct nodes *nodes, struct node_ref extent)
{
    const struct frame_ref frame = pack_append(&nodes->pack, bytes_slice(&nodes->encoded));
    nodes->encoded.length = 0;
    extent.offset = frame.offset;
    extent.size = frame.size;
    return extent;
}

struct node_ref node_write_block(struct nodes *nodes, enum series_kind kind,
                                 const struct matrix *items)
{
    enum column_base bases[ITEM_MAX_WORDS];
    for (size_t word = 0; word < items->width; word++)
        bases[word] = series_schemas[kind].fields[word].base;
    columns_encode(items, bases, &nodes->encoded);
    return append_encoded(nodes, block_extent(items));
}

/* Encodes an array of structs that consist of words alone. */
static void encode_structs(const void *structs, size_t count, size_t width, struct bytes *out)
{
    const struct matrix matrix = {NEW_ARRAY(uint64_t, count * width), count, width};
    if (count)
        memcpy(matrix.words, structs, count * width * sizeof(uint64_t));
    columns_encode(&matrix, NULL, out);
    free(matrix.words);
}

struct node_ref node_write_tile(struct nodes *nodes, const struct node *tile)
{
    struct bytes *out = &nodes->encoded;
    columns_encode(&(struct matrix){0}, NULL, out);
    struct tile_children children = tile->children;
    for (size_t child = 0; child < children.count; child++)
        children.refs[child].offset -= pack_size(&nodes->pack);
    encode_structs(children.refs, children.count, WORDS_IN(struct node_ref), out);
    varint_append(out, tile->picture.start);
    varint_append(out, tile->picture.cell_width);
    encode_structs(tile->picture.cells, tile->picture.count, WORDS_IN(struct cell), out);
    encode_structs(tile->sums.items, tile->sums.count, WORDS_IN(struct sum), out);
    return append_encoded(nodes, tile_extent(&tile->children));
}

/* Reading */

/* The reverse of encode_structs(). The caller frees the result, which is NULL on failure. */
static void *decode_structs(struct slice *rest, size_t width, size_t *count)
{
    struct matrix matrix;
    uint64_t *structs = NULL;
    if (columns_decode(rest, width, &matrix)) {
        *count = matrix.rows;
        structs = NEW_ARRAY(uint64_t, matrix.rows * width);
        for (size_t row = 0; row < matrix.rows; row++)
            memcpy(structs + row * width, matrix_row(&matrix, row), width * sizeof(uint64_t));
    }
    free(matrix.words);
    return structs;
}

static bool decode_tile(struct slice rest, struct node *tile)
{
    size_t count = 0;
    struct node_ref *children = decode_structs(&rest, WORDS_IN(struct node_ref), &count);
    const bool has_children = children && count >= 1 && count <= TILE_CHILDREN;
    if (has_children) {
        tile->children.count = count;
        memcpy(tile->children.refs, children, count * sizeof *children);
    }
    for (size_t child = 0; child < tile->children.count; child++)
        if (tile->children.refs[child].offset > INT64_MAX)
            tile->children.refs[child].offset += tile->offset;
    free(children);
    if (!has_children || !varint_take(&rest, &tile->picture.start) ||
        !varint_take(&rest, &tile->picture.cell_width))
        return false;
    tile->picture.cells = decode_structs(&rest, WORDS_IN(struct cell), &tile->picture.count);
    if (tile->only_to_draw)
        return tile->picture.cells != NULL;
    tile->sums.items = decode_structs(&rest, WORDS_IN(struct sum), &tile->sums.count);
    return tile->picture.cells && tile->sums.items;
}

static bool holds_contexts(enum series_kind kind)
{
    return kind == SERIES_SPANS || kind == SERIES_MARKERS || kind == SERIES_SAMPLES ||
           kind == SERIES_WAITS;
}

static bool tile_is_valid(const struct model *model, enum series_kind kind, const struct node *tile)
{
    /* Children are written first, so a walk down the tree always ends. */
    for (size_t child = 0; child < tile->children.count; child++)
        if (tile->children.refs[child].offset >= tile->offset)
            return false;
    for (size_t at = 0; holds_contexts(kind) && at < tile->picture.count; at++)
        if (tile->picture.cells[at].context >= model->contexts.count)
            return false;
    vec_each (const struct sum, sum, &tile->sums)
        if (sum->context >= model->contexts.count)
            return false;
    return true;
}

static bool decode(const struct nodes *nodes, enum series_kind kind, struct slice rest,
                   struct node *node)
{
    const bool in_part = node->only_to_draw && kind == SERIES_SPANS;
    if (in_part ? !columns_decode_first(&rest, SPAN_WORDS_TO_DRAW, &node->items)
                : !columns_decode(&rest, item_width(kind), &node->items))
        return false;
    const bool is_block = node->items.rows > 0;
    node->only_to_draw = is_block ? in_part : node->only_to_draw;
    if (!is_block)
        return decode_tile(rest, node) &&
               (nodes->are_trusted || tile_is_valid(nodes->model, kind, node));
    /* Views use the ids in items as indexes, so ids from an untrusted store must be in range. */
    return nodes->are_trusted ||
           rows_are_valid(&series_schemas[kind], nodes->model, node->items.words, node->items.rows,
                          node->items.width * sizeof(uint64_t));
}

/* A valid frame in the wrong place must not pass for the right one. */
static bool has_extent(const struct node *node, struct node_ref ref)
{
    const struct node_ref found =
        node->items.rows ? block_extent(&node->items) : tile_extent(&node->children);
    return found.start == ref.start && found.end == ref.end && found.count == ref.count;
}

/* The cache */

static size_t bytes_held_by(const struct node *node)
{
    return node->items.rows * node->items.width * sizeof(uint64_t) +
           node->picture.count * sizeof(struct cell) + node->sums.count * sizeof(struct sum);
}

static void empty_slot(struct nodes *nodes, struct node *node)
{
    if (node->items.rows || node->children.count)
        map_set(&nodes->slot_of_offset, node->offset, 0);
    nodes->held_bytes -= bytes_held_by(node);
    nodes->evictions++;
    node_free(node);
}

static void evict_oldest(struct nodes *nodes)
{
    empty_slot(nodes, &nodes->slots.items[nodes->oldest]);
    nodes->oldest = (nodes->oldest + 1) % CACHE_SLOTS;
    nodes->held--;
}

/* Takes over what `node` owns. */
static const struct node *keep(struct nodes *nodes, const struct node *node)
{
    while (nodes->held == CACHE_SLOTS || (nodes->held && nodes->held_bytes > nodes->budget))
        evict_oldest(nodes);
    const size_t slot = (nodes->oldest + nodes->held) % CACHE_SLOTS;
    nodes->slots.items[slot] = *node;
    nodes->held++;
    nodes->held_bytes += bytes_held_by(node);
    map_set(&nodes->slot_of_offset, node->offset, slot + 1);
    return &nodes->slots.items[slot];
}

void node_keep_block(struct nodes *nodes, enum series_kind kind, struct node_ref ref,
                     struct matrix items)
{
    keep(nodes, &(struct node){.offset = ref.offset, .kind = kind, .items = items});
}

void node_forget(struct nodes *nodes, struct node_ref ref)
{
    const uint64_t cached = map_get(&nodes->slot_of_offset, ref.offset);
    if (cached)
        empty_slot(nodes, &nodes->slots.items[cached - 1]);
}

void nodes_init(struct nodes *nodes, const struct model *model, size_t budget)
{
    *nodes = (struct nodes){.pack.descriptor = -1, .model = model, .budget = budget};
    vec_reserve(&nodes->slots, CACHE_SLOTS); /* A slot is not touched until it is filled. */
}

void nodes_close(struct nodes *nodes)
{
    while (nodes->held)
        evict_oldest(nodes);
    vec_free(&nodes->slots);
    map_free(&nodes->slot_of_offset);
    bytes_free(&nodes->encoded);
    vec_free(&nodes->activities);
    pack_close(&nodes->pack);
}

bool watch_read(struct watch *watch, uint64_t bytes)
{
    watch->bytes_read += bytes;
    if (watch->progress && !watch->stopped)
        watch->stopped = watch->stage ? !watch->progress(watch->stage, watch->done, watch->total)
                                      : !watch->progress("Reading", watch->bytes_read, 0);
    return !watch->stopped;
}

static const struct node *load_frame(struct nodes *nodes, enum series_kind kind,
                                     struct node_ref ref, enum node_detail detail)
{
    const uint64_t slot = map_get(&nodes->slot_of_offset, ref.offset);
    if (slot) {
        const struct node *cached = &nodes->slots.items[slot - 1];
        if (cached->kind == kind && (detail == NODE_TO_DRAW || !cached->only_to_draw))
            return cached;
    }
    if (!watch_read(&nodes->watch, ref.size))
        return NULL;
    node_forget(nodes, ref);

    struct slice content;
    if (!pack_read(&nodes->pack, (struct frame_ref){ref.offset, ref.size}, &content))
        return NULL;
    struct node node = {.offset = ref.offset, .kind = kind, .only_to_draw = detail == NODE_TO_DRAW};
    if (decode(nodes, kind, content, &node) && (ref.shared_from || has_extent(&node, ref)))
        return keep(nodes, &node);
    node_free(&node);
    pack_damaged(&nodes->pack, ref.offset);
    return NULL;
}

const struct node *node_load(struct nodes *nodes, enum series_kind kind, struct node_ref ref,
                             enum node_detail detail)
{
    const struct node *node = load_frame(nodes, kind, ref, detail);
    if (!node || !ref.shared_from)
        return node;
    const size_t rows = node->items.rows;
    if (ref.shared_from <= rows && ref.count - 1 <= rows - ref.shared_from) {
        nodes->part.items = (struct matrix){matrix_row(&node->items, ref.shared_from - 1),
                                            ref.count, node->items.width};
        if (has_extent(&nodes->part, ref))
            return &nodes->part;
    }
    pack_damaged(&nodes->pack, ref.offset);
    return NULL;
}
