/* Finds the dead registers that a probe may use, and where to check for a full buffer. */
#include "collect/x86/channel.h"
#include "collect/x86/function.h"

/*
 * All registers count as live at a call or a return: with -fipa-ra, gcc keeps values in
 * caller-saved registers that the callee does not use.
 */
static register_set live_at_start(struct function *function, const struct block *block)
{
    register_set live = block_edge_count(block) ? 0 : ALL_MACHINE_REGISTERS;
    for (uint32_t arm = 0; arm < block_edge_count(block); arm++)
        live |= function->blocks.items[block->edges[arm].block].live;
    for (uint32_t at = block->first + block->count; at > block->first; at--) {
        struct step *step = &function->steps.items[at - 1];
        step->live = live;
        live = (live & ~step->insn.overwrites) | step->insn.reads;
    }
    return live;
}

static void find_live_registers(struct function *function)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t at = function->blocks.count; at > 0; at--) {
            struct block *block = &function->blocks.items[at - 1];
            const register_set live = live_at_start(function, block);
            changed = changed || live != block->live;
            block->live = live;
        }
    }
}

static bool writes_records(const struct function *function, uint32_t loop)
{
    vec_each (const uint32_t, node, &function->nest.loops.items[loop].nodes) {
        const struct block *block = &function->blocks.items[*node - 1];
        if (block->tag)
            return true;
        for (uint32_t arm = 0; arm < block_edge_count(block); arm++)
            if (block->edges[arm].tag &&
                cfg_loop_holds(&function->nest, loop, node_of_block(block->edges[arm].block)))
                return true;
    }
    return false;
}

/* Every cycle has a retreating edge, in reverse postorder or among the unreachable blocks. */
static bool may_close_logging_cycle(const struct function *function, uint32_t from, uint32_t to)
{
    const uint32_t *rank = function->dominators.order.rank;
    const uint32_t source = node_of_block(from);
    const uint32_t target = node_of_block(to);
    if (rank[source] == CFG_NONE)
        return to <= from;
    if (rank[target] > rank[source])
        return false;
    const uint32_t loop = cfg_loop_headed_by(&function->nest, target);
    return loop == CFG_NONE || !cfg_loop_holds(&function->nest, loop, source) ||
           writes_records(function, loop);
}

void probes_plan(struct function *function)
{
    find_live_registers(function);

    /* Between two checks, no record is written twice. */
    size_t most_bytes = ENTRY_POINT_TOKEN_SIZE + MACHINE_REGISTERS * sizeof(uint64_t);
    for (uint32_t number = 0; number < function->blocks.count; number++) {
        const struct block *block = &function->blocks.items[number];
        if (block->live & LIVE_FLAGS &&
            block->entry_points & (1U << ENTRY_BY_CALL | 1U << ENTRY_BY_JUMP))
            function->problem = "flags that are set before a jump to it";
        most_bytes += block->tag ? TAG_SIZE + block->record_size : 0;
        for (uint32_t arm = 0; arm < block_edge_count(block); arm++) {
            const struct skeleton_edge *edge = &block->edges[arm];
            if (edge->tag)
                most_bytes +=
                    TAG_SIZE + (size_t)__builtin_popcount(edge->registers) * sizeof(uint64_t);
            if (may_close_logging_cycle(function, number, edge->block))
                function->blocks.items[edge->block].checks_buffer = true;
        }
    }
    if (most_bytes > CHUNK_SLACK)
        function->problem = "too many values to log";
}
