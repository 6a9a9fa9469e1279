#include "collect/llvm/analysis/trips.h"

LLVMIntPredicate ir_opposite(LLVMIntPredicate predicate)
{
    static const LLVMIntPredicate pairs[][2] = {
        {LLVMIntEQ, LLVMIntNE},   {LLVMIntULT, LLVMIntUGE}, {LLVMIntULE, LLVMIntUGT},
        {LLVMIntSLT, LLVMIntSGE}, {LLVMIntSLE, LLVMIntSGT},
    };
    size_t at = 0;
    while (pairs[at][0] != predicate && pairs[at][1] != predicate)
        at++;
    return pairs[at][pairs[at][0] == predicate];
}

bool ir_trips_while(LLVMIntPredicate predicate, const struct affine *difference, uint32_t counter,
                    struct ir_trips *trips)
{
    struct affine start;
    struct affine step;
    if (predicate == LLVMIntEQ || !affine_split(difference, counter, &start, &step))
        return false;
    if (predicate == LLVMIntNE && !affine_is_constant(&step))
        return false;
    const bool rises = predicate == LLVMIntNE
                           ? step.constant > 0
                           : predicate == LLVMIntULT || predicate == LLVMIntULE ||
                                 predicate == LLVMIntSLT || predicate == LLVMIntSLE;
    const bool includes_bound = predicate == LLVMIntULE || predicate == LLVMIntSLE ||
                                predicate == LLVMIntUGE || predicate == LLVMIntSGE;
    trips->step = affine_scale(&step, rises ? 1 : -1);
    trips->distance = affine_scale(&start, rises ? -1 : 1);
    trips->distance = affine_offset(&trips->distance, includes_bound);
    return !affine_is_constant(&trips->step) || trips->step.constant > 0;
}

/* The only edge that leaves a loop other than by an exception, or CFG_NONE. */
static uint32_t only_exit(const struct ir_function *function, const struct cfg_loop *loop)
{
    uint32_t found = CFG_NONE;
    vec_each (const uint32_t, edge, &loop->exits) {
        LLVMBasicBlockRef from = function->blocks.items[function->graph.edges.items[*edge].from];
        if (LLVMIsAInvokeInst(LLVMGetBasicBlockTerminator(from)))
            continue;
        if (found != CFG_NONE)
            return CFG_NONE;
        found = *edge;
    }
    return found;
}

bool ir_loop_trips(struct ir_exprs *exprs, uint32_t loop, struct ir_trips *trips)
{
    const struct ir_function *function = exprs->function;
    const struct cfg_loop *found = &function->nest.loops.items[loop];
    const uint32_t exit = only_exit(function, found);
    if (exit == CFG_NONE)
        return false;
    const uint32_t node = function->graph.edges.items[exit].from;
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(function->blocks.items[node]);
    if (!LLVMIsABranchInst(branch) || function->nest.loop_of[node] != loop ||
        !cfg_in_every_iteration(&function->graph, &function->dominators, found, node))
        return false;
    LLVMValueRef test = LLVMGetCondition(branch);
    if (!LLVMIsAICmpInst(test))
        return false;
    const bool leaves_if_true = function->graph.nodes.items[node].out.items[0] == exit;
    const LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
    const struct affine left = ir_expr(exprs, LLVMGetOperand(test, 0), loop);
    const struct affine right = ir_expr(exprs, LLVMGetOperand(test, 1), loop);
    const struct affine difference = affine_subtract(&left, &right);
    return ir_trips_while(leaves_if_true ? ir_opposite(predicate) : predicate, &difference,
                          AFFINE_COUNTER(loop), trips) &&
           ir_is_invariant(exprs, &trips->distance, loop) &&
           ir_is_invariant(exprs, &trips->step, loop);
}
