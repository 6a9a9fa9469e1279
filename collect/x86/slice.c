/*
 * Computes the backward slice of a function's addresses. Values that the slice cannot compute are
 * logged where they are defined. A branch joins the slice, and is computed, if the extra values
 * that it needs are logged outside its loop.
 */
#include "base/alloc.h"
#include "collect/x86/function.h"

#define GIVEN_REGISTERS \
    (REGISTER_BIT(REGISTER_ZERO) | REGISTER_BIT(REGISTER_BIAS) | REGISTER_BIT(REGISTER_THREAD))

/* For each register, 1 + the depth of the deepest loop that must log more to know it; or 0. */
struct costs {
    uint8_t of[REGISTER_COUNT];
};

struct slicer {
    struct function *function;
    register_set *unknown_in; /* by loop: the registers that depend on values logged in it */
    struct costs *costs;      /* by block, at its start */
};

static register_set inputs_of(const struct operation *operation)
{
    register_set inputs = REGISTER_BIT(operation->left) | REGISTER_BIT(operation->right);
    if (operation->code >= OPERATION_FILL && operation->code <= OPERATION_LIBRARY_COPY)
        inputs |= REGISTER_BIT(REGISTER_RDI);
    if (operation_has_source(operation))
        inputs |= REGISTER_BIT(REGISTER_RSI);
    return inputs & ~GIVEN_REGISTERS;
}

static register_set spread_unknown(const struct function *function, const struct block *block,
                                   register_set unknown)
{
    if (block->entry_points & ~(1U << ENTRY_BY_CALL))
        unknown |= ALL_MACHINE_REGISTERS & ~REGISTER_BIT(REGISTER_RSP);
    for (uint32_t at = block->first; at < block->first + block->count; at++) {
        const struct instruction *instruction = &function->steps.items[at].insn;
        for (size_t index = 0; index < instruction->operation_count; index++) {
            const struct operation *operation = &instruction->operations[index];
            if (operation->code == OPERATION_LOGGED || inputs_of(operation) & unknown)
                unknown |= REGISTER_BIT(operation->target);
        }
    }
    return unknown & ALL_MACHINE_REGISTERS;
}

static register_set unknown_in_loop(const struct function *function, const struct cfg_loop *loop)
{
    register_set unknown = 0;
    for (register_set before = ~unknown; before != unknown;) {
        before = unknown;
        vec_each (const uint32_t, node, &loop->nodes)
            unknown = spread_unknown(function, &function->blocks.items[*node - 1], unknown);
    }
    return unknown;
}

/* A value loaded in a loop and used after it is logged once, on the exit edge. */
static register_set logged_on_exit(const struct slicer *slicer, const struct block *from,
                                   uint32_t to)
{
    const struct cfg_nest *nest = &slicer->function->nest;
    register_set registers = 0;
    for (uint32_t loop = from->loop; !cfg_loop_holds(nest, loop, node_of_block(to));
         loop = nest->loops.items[loop].parent)
        registers = slicer->unknown_in[loop];
    return registers;
}

/* Marks the block's operations that are in the slice, and returns their live-in registers. */
static register_set slice_block(const struct slicer *slicer, struct block *block)
{
    struct function *function = slicer->function;
    register_set needed = block->ending == END_COMPUTED ? REGISTER_BIT(REGISTER_COMPARED) : 0;
    for (uint32_t arm = 0; arm < block_edge_count(block); arm++) {
        struct skeleton_edge *edge = &block->edges[arm];
        const register_set wanted = function->blocks.items[edge->block].needed;
        edge->registers = wanted & logged_on_exit(slicer, block, edge->block);
        needed |= wanted & ~edge->registers;
    }
    block->edges[0].registers &= ~needed;
    block->edges[1].registers &= ~needed;

    block->record_size = 0;
    for (uint32_t at = block->first + block->count; at > block->first; at--) {
        struct step *step = &function->steps.items[at - 1];
        step->kept = 0;
        for (uint32_t index = step->insn.operation_count; index > 0; index--) {
            const struct operation *operation = &step->insn.operations[index - 1];
            if (!operation_is_access(operation) && !(needed & REGISTER_BIT(operation->target)))
                continue;
            step->kept |= 1U << (index - 1);
            needed = (needed & ~REGISTER_BIT(operation->target)) | inputs_of(operation);
            block->record_size += operation_logged_size(operation);
        }
    }
    return needed;
}

static void slice_blocks(const struct slicer *slicer)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t at = slicer->function->blocks.count; at > 0; at--) {
            struct block *block = &slicer->function->blocks.items[at - 1];
            const register_set needed = slice_block(slicer, block);
            changed = changed || needed != block->needed;
            block->needed = needed;
        }
    }
}

static uint8_t cost_in(const struct block *block)
{
    return (uint8_t)MIN(block->depth + 1, UINT8_MAX);
}

static struct costs costs_after(const struct slicer *slicer, uint32_t number)
{
    const struct block *block = &slicer->function->blocks.items[number];
    struct costs costs = slicer->costs[number];
    for (uint32_t at = block->first; at < block->first + block->count; at++) {
        const struct step *step = &slicer->function->steps.items[at];
        for (uint32_t index = 0; index < step->insn.operation_count; index++) {
            const struct operation *operation = &step->insn.operations[index];
            uint8_t *cost = &costs.of[operation->target];
            if (step->kept >> index & 1)
                *cost = 0;
            else if (operation->code == OPERATION_LOGGED)
                *cost = cost_in(block);
            else
                *cost = MAX(costs.of[operation->left], costs.of[operation->right]);
        }
        costs.of[REGISTER_ZERO] = 0;
    }
    return costs;
}

/* Raises the costs at the start of a block, and returns whether any has changed. */
static bool raise_costs(const struct slicer *slicer, uint32_t number, const struct costs *costs,
                        register_set logged, uint8_t cost_of_logging)
{
    const register_set known = slicer->function->blocks.items[number].needed;
    bool changed = false;
    for (unsigned reg = 0; reg < MACHINE_REGISTERS; reg++) {
        const uint8_t cost = logged & REGISTER_BIT(reg) ? cost_of_logging : costs->of[reg];
        if (!(known & REGISTER_BIT(reg)) && cost > slicer->costs[number].of[reg]) {
            slicer->costs[number].of[reg] = cost;
            changed = true;
        }
    }
    return changed;
}

static bool spread_costs(const struct slicer *slicer, uint32_t number)
{
    const struct block *blocks = slicer->function->blocks.items;
    const struct block *block = &blocks[number];
    const struct costs costs = costs_after(slicer, number);
    bool changed = false;
    if (block->entry_points)
        changed = raise_costs(slicer, number, &costs, ALL_MACHINE_REGISTERS,
                              block->entry_points == 1U << ENTRY_BY_CALL ? 1 : cost_in(block));
    for (uint32_t arm = 0; arm < block_edge_count(block); arm++) {
        const uint32_t next = block->edges[arm].block;
        changed |= raise_costs(slicer, next, &costs, logged_on_exit(slicer, block, next),
                               cost_in(&blocks[next]));
    }
    return changed;
}

/* The width of the comparison that the block's branch tests, or 0 if the skeleton has none. */
static uint32_t comparison_before(const struct function *function, const struct block *block)
{
    const struct step *first = &function->steps.items[block->first];
    const struct step *step = first + block->count - 1;
    const uint32_t condition = step->insn.condition & ~1U;
    while (step > first && !step->insn.changes_flags)
        step--;
    const bool by_order = condition == CONDITION_BELOW || condition == CONDITION_BELOW_OR_EQUAL ||
                          condition >= CONDITION_LESS;
    const bool known = condition == CONDITION_EQUAL || condition == CONDITION_SIGN ||
                       (by_order && !step->insn.only_zero_and_sign);
    return known ? step->insn.compared_width : 0;
}

static void choose_branches(const struct slicer *slicer)
{
    struct function *function = slicer->function;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t number = 0; number < function->blocks.count; number++)
            changed |= spread_costs(slicer, number);
    }
    for (uint32_t number = 0; number < function->blocks.count; number++) {
        struct block *block = &function->blocks.items[number];
        if (block->ending != END_LOGGED)
            continue;
        block->compared_width = comparison_before(function, block);
        if (block->compared_width &&
            costs_after(slicer, number).of[REGISTER_COMPARED] < cost_in(block))
            block->ending = END_COMPUTED;
    }
}

void slice_function(struct function *function)
{
    const struct slicer slicer = {
        .function = function,
        .unknown_in = NEW_ARRAY(register_set, function->nest.loops.count),
        .costs = NEW_ARRAY(struct costs, function->blocks.count),
    };
    for (size_t loop = 0; loop < function->nest.loops.count; loop++)
        slicer.unknown_in[loop] = unknown_in_loop(function, &function->nest.loops.items[loop]);
    slice_blocks(&slicer);
    choose_branches(&slicer);
    slice_blocks(&slicer);
    free(slicer.unknown_in);
    free(slicer.costs);
}
