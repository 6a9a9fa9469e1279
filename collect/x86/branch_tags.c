/*
 * Ball and Larus's optimal tracing: at a branch that is not computed, the next tag in the log must
 * identify the arm taken. So from each arm, every path must reach a tag before it reaches a path of
 * the other arm, the branch itself, a call or a return. Records that hold values have tags anyway.
 * A branch tag (their "witness") is added only where those do not suffice, on the colder arm.
 */
#include "base/alloc.h"
#include "collect/formats/skeleton_log.h"
#include "collect/x86/function.h"

enum {
    /* Past this many blocks the search adds a tag instead, which keeps the work linear. */
    LARGEST_REGION = 48
};

/* The blocks that one arm of a branch can reach before a tag, and the tags that it reaches. */
struct region {
    uint32_t blocks[LARGEST_REGION];
    size_t block_count;
    uint32_t tags[2 * LARGEST_REGION];
    size_t tag_count;
};

static uint32_t new_tag(struct function *function)
{
    if (TAG_FIRST_PROBE + function->tags == TAG_LAST_PROBE)
        function->problem = "too many branches";
    return TAG_FIRST_PROBE + function->tags++;
}

static bool region_holds(const struct region *region, uint32_t block)
{
    for (size_t at = 0; at < region->block_count; at++)
        if (region->blocks[at] == block)
            return true;
    return false;
}

/* False if some path along `edge` does not end in a tag. */
static bool explore(const struct function *function, const struct block *branch,
                    const struct skeleton_edge *edge, struct region *region)
{
    if (edge->tag) {
        region->tags[region->tag_count++] = edge->tag;
        return true;
    }
    if (region_holds(region, edge->block))
        return true;
    if (region->block_count == LARGEST_REGION)
        return false;
    region->blocks[region->block_count++] = edge->block;

    const struct block *block = &function->blocks.items[edge->block];
    if (block->tag) {
        region->tags[region->tag_count++] = block->tag;
        return true;
    }
    bool closed = block != branch && block_edge_count(block) > 0;
    for (uint32_t arm = 0; closed && arm < block_edge_count(block); arm++)
        closed = explore(function, branch, &block->edges[arm], region);
    return closed;
}

/* Assumes that loops continue, and that compilers make the likely arm fall through. */
static uint32_t colder_arm(const struct function *function, const struct block *branch)
{
    const bool first_leaves = leaves_loop(function, branch, branch->edges[0].block);
    if (first_leaves != leaves_loop(function, branch, branch->edges[1].block))
        return first_leaves ? 0 : 1;
    return 1;
}

static void separate_arms(struct function *function, struct block *branch)
{
    struct region regions[2];
    for (size_t arm = 0; arm < 2; arm++) {
        regions[arm].block_count = regions[arm].tag_count = 0;
        if (!explore(function, branch, &branch->edges[arm], &regions[arm])) {
            branch->edges[arm].tag = new_tag(function);
            regions[arm].block_count = 0;
        }
    }
    bool rejoin = false;
    for (size_t at = 0; at < regions[0].block_count; at++)
        rejoin = rejoin || region_holds(&regions[1], regions[0].blocks[at]);
    if (rejoin)
        branch->edges[colder_arm(function, branch)].tag = new_tag(function);
}

static void tag_records(struct function *function)
{
    vec_each (struct block, block, &function->blocks) {
        if (block->record_size)
            block->tag = new_tag(function);
        for (uint32_t arm = 0; arm < block_edge_count(block); arm++)
            if (block->edges[arm].registers)
                block->edges[arm].tag = new_tag(function);
    }
    /* Without a tag, the replay could not tell where a signal or a gap interrupts a loop. */
    vec_each (const struct cfg_loop, loop, &function->nest.loops) {
        struct block *header = &function->blocks.items[loop->header - 1];
        if ((!loop->exits.count || header->has_checkpoint) && !header->tag)
            header->tag = new_tag(function);
    }
}

void branch_tags_place(struct function *function)
{
    tag_records(function);

    /* Later branches go first, so that earlier ones can use their tags. */
    for (size_t at = function->blocks.count; at > 0; at--)
        if (function->blocks.items[at - 1].ending == END_LOGGED)
            separate_arms(function, &function->blocks.items[at - 1]);

    vec_each (struct block, block, &function->blocks) {
        if (block->ending != END_LOGGED)
            continue;
        struct region region = {0};
        explore(function, block, &block->edges[1], &region);
        for (size_t at = 0; at < region.tag_count; at++)
            vec_push(&block->taken_tags, region.tags[at]);
    }
}
