/*
 * Accesses that were counted, but not watched. They are shared among the patterns that their site
 * has had of late in their context, and leave the classes of those as they are.
 */
#include "base/alloc.h"
#include "import/analysis/access/access.h"
#include "import/analysis/dataflow/dataflow.h"

static const struct repair_kind never_watched = {
    "estimate_without_pattern",
    "accesses were counted in a context in which they were never watched; they have no buffer"};

enum {
    /* A read has this many extents of each size followed, and then ever fewer. */
    FOLLOWED_READS = 8,
    SIZE_CLASSES = 10, /* each eight times the one before */
    REMEMBERED_EXTENTS = 32
};

/* Rows that have gone through a block's history in the present gap. */
struct followed {
    const struct block *block;
    context_id context;
    bool write;
    struct extent extent;
};

/* A pattern, among those of its site, context, track and mode. */
struct sibling {
    pattern_id older;
    uint64_t block_size; /* of its latest block */
    uint64_t birth_sequence;
    struct interval touched; /* offsets in any of its blocks */
    struct size_class {
        uint32_t extents; /* that it has had */
        position followed_at;
    } sizes[SIZE_CLASSES];
};

struct unwatched {
    struct intern keys;
    VEC(pattern_id) newest; /* by key */
    VEC(struct sibling) siblings;
    struct sink_extent extent; /* for the next estimate; its size is 0 if there is none */
    uint64_t sequence;         /* of the latest estimate */
    VEC(struct followed) followed;
};

struct unwatched *unwatched_create(void)
{
    return NEW(struct unwatched);
}

void unwatched_free(struct unwatched *unwatched)
{
    intern_free(&unwatched->keys);
    vec_free(&unwatched->newest);
    vec_free(&unwatched->siblings);
    vec_free(&unwatched->followed);
    free(unwatched);
}

static pattern_id *newest_of(struct unwatched *unwatched, site_id site, context_id context,
                             track_id track, bool write)
{
    const uint32_t key =
        intern_add(&unwatched->keys, INTERN_WORDS(map_key(site, context), map_key(track, write)));
    vec_extend(&unwatched->newest, (size_t)key + 1);
    return &unwatched->newest.items[key];
}

void unwatched_note_use(struct memory *memory, pattern_id id, const struct block_use *use)
{
    struct unwatched *unwatched = memory->unwatched;
    vec_extend(&unwatched->siblings, (size_t)id + 1);
    struct sibling *sibling = &unwatched->siblings.items[id];
    if (!sibling->touched.end) {
        const struct pattern *pattern = &memory->model->patterns.items[id];
        pattern_id *newest =
            newest_of(unwatched, pattern->site, pattern->context, pattern->track, pattern->write);
        *sibling = (struct sibling){.older = *newest, .touched.start = UINT64_MAX};
        *newest = id;
    }
    sibling->block_size = use->block->life.size;
    sibling->birth_sequence = use->block->life.birth_sequence;
    sibling->touched.start = MIN(sibling->touched.start, use->extent.start);
    sibling->touched.end = MAX(MAX(sibling->touched.end, extent_limit(&use->extent)), 1);
}

void unwatched_take_extent(struct memory *memory, const struct record *record)
{
    memory->unwatched->extent = record->extent;
}

/* Gives a use the block and offsets of an extent, if that lies within one block. */
static bool place_extent(struct memory *memory, const struct sink_extent *extent,
                         struct block_use *use)
{
    use->block = extent->size ? accesses_block_at(memory, extent->space, extent->address) : NULL;
    if (!use->block)
        return false;
    use->extent = (struct extent){.start = extent->address - use->block->address};
    use->extent.end = use->extent.start + extent->size;
    for (size_t at = 0; at < SINK_RUN_DEPTH && extent->repeats[at].count; at++)
        use->extent.repeats[use->extent.dimensions++] =
            (struct repeat){extent->repeats[at].stride, extent->repeats[at].count};
    return extent_limit(&use->extent) <= use->block->life.size;
}

/* The points of a stencil and the members of a struct have nearly the same extents. */
static bool adds_bytes(struct unwatched *unwatched, const struct block_use *use)
{
    const bool write = use->access->flags & ACCESS_WRITE;
    const struct extent *own = &use->extent;
    vec_each (struct followed, other, &unwatched->followed) {
        struct extent *hull = &other->extent;
        if (other->block != use->block)
            continue;
        if (other->write != write || other->context != use->context) {
            other->block = NULL;
        } else if (hull->dimensions == own->dimensions && own->start <= hull->end &&
                   hull->start <= own->end &&
                   !memcmp(hull->repeats, own->repeats, own->dimensions * sizeof *own->repeats)) {
            const bool adds = own->start < hull->start || own->end > hull->end;
            hull->start = MIN(hull->start, own->start);
            hull->end = MAX(hull->end, own->end);
            return adds;
        }
    }
    unwatched->followed.count %= REMEMBERED_EXTENTS;
    vec_push(&unwatched->followed, (struct followed){use->block, use->context, write, *own});
    return true;
}

/* A read changes no last writer, so once its edges are known it can mostly be left out. */
static void follow_extent(struct memory *memory, pattern_id id, const struct block_use *use,
                          position since)
{
    const int bits = 63 - __builtin_clzll(extent_size(&use->extent) | 1);
    struct size_class *size =
        &memory->unwatched->siblings.items[id].sizes[MIN(bits / 3, SIZE_CLASSES - 1)];
    uint32_t interval = 1;
    while (size->extents / interval >= FOLLOWED_READS)
        interval *= 4;
    const bool is_due = size->extents++ % interval == 0 || (use->access->flags & ACCESS_WRITE);
    size->followed_at = is_due ? memory->at : size->followed_at;
    if (is_due && adds_bytes(memory->unwatched, use))
        dataflow_add(memory, use);
    else
        dataflow_add_unwatched(memory, use, MIN(since, size->followed_at));
}

static void add_to_pattern(struct memory *memory, pattern_id id, struct block_use use,
                           const struct sink_extent *extent, position since)
{
    struct pattern *pattern = &memory->model->patterns.items[id];
    const struct sibling *sibling = &memory->unwatched->siblings.items[id];
    struct block latest = {
        .buffer = pattern->buffer,
        .life = {.size = sibling->block_size, .birth_sequence = sibling->birth_sequence}};
    use.weight = use.bytes / MAX(pattern->width, 1U);
    if (!use.weight)
        return;
    use.bytes = use.weight * pattern->width;
    if (place_extent(memory, extent, &use) && use.block->buffer == pattern->buffer) {
        accesses_note_use(memory, &use, memory->at);
        unwatched_note_use(memory, id, &use);
        follow_extent(memory, id, &use, since);
    } else {
        use.block = &latest;
        use.extent = (struct extent){.start = MIN(sibling->touched.start, latest.life.size),
                                     .end = MIN(sibling->touched.end, latest.life.size)};
        dataflow_add_unwatched(memory, &use, since);
    }
    accesses_add_to_buffer(memory, &use);
    accesses_write_item(memory, &use, id, use.when, &use.extent, use.weight);
    pattern->jumps =
        count_add(pattern->jumps,
                  (uint64_t)((double)pattern->jumps / (double)pattern->count * (double)use.weight));
    pattern->count = count_add(pattern->count, use.weight);
    pattern->estimated = count_add(pattern->estimated, use.weight);
    pattern->bytes = count_add(pattern->bytes, use.bytes);
    pattern->last = memory->at;
}

void unwatched_take_estimate(struct memory *memory, const struct record *record)
{
    const struct sink_estimate *estimate = &record->estimate;
    struct unwatched *unwatched = memory->unwatched;
    const struct sink_extent extent = unwatched->extent;
    unwatched->extent.size = 0;
    /* Only an extent lies between two estimates of a gap. */
    if (memory->sequence - unwatched->sequence > 1U + (extent.size > 0))
        unwatched->followed.count = 0;
    unwatched->sequence = memory->sequence;
    const struct pattern *patterns = memory->model->patterns.items;
    const struct sibling *siblings = unwatched->siblings.items;
    const pattern_id newest = *newest_of(unwatched, estimate->site, record->context, record->track,
                                         estimate->flags & ACCESS_WRITE);
    const uint64_t count = estimate->bytes / MAX(estimate->width, 1U);
    accesses_count(memory, estimate->flags, count);
    sink_repair(memory->sink, &never_watched, newest ? 0 : count);

    position latest = 0;
    for (pattern_id id = newest; id; id = siblings[id].older)
        latest = MAX(latest, patterns[id].last);
    const position since = MIN(sink_position(memory->sink, record->track, estimate->since), latest);
    uint64_t weight = 0;
    for (pattern_id id = newest; id; id = siblings[id].older)
        weight = count_add(weight, patterns[id].last >= since ? patterns[id].bytes : 0);

    const struct sink_access access = {
        .space = estimate->space,
        .site = estimate->site,
        .flags = estimate->flags,
        .reported_class =
            extent.size && (extent.flags & ACCESS_CONDITIONAL) ? CLASS_INDIRECT : CLASS_UNKNOWN};
    struct block_use use = {.access = &access,
                            .track = record->track,
                            .context = record->context,
                            .when = {memory->at, memory->at},
                            .bounds_only = true,
                            .is_presumed = true};
    for (pattern_id id = newest; id && weight; id = siblings[id].older) {
        if (patterns[id].last < since)
            continue;
        use.bytes = count_share(estimate->bytes, MIN(patterns[id].bytes, weight), weight);
        add_to_pattern(memory, id, use, &extent, since);
    }
}
