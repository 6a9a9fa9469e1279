#include "collect/llvm/analysis/function.h"

void ir_function_init(struct ir_function *function, struct ir_module *module, LLVMValueRef llvm)
{
    *function = (struct ir_function){.module = module, .llvm = llvm};
    each_block (block, llvm) {
        vec_push(&function->blocks, block);
        map_set(&function->nodes, IR_KEY(block), cfg_add_node(&function->graph) + 1);
    }
    for (uint32_t node = 0; node < function->blocks.count; node++) {
        LLVMValueRef last = LLVMGetBasicBlockTerminator(function->blocks.items[node]);
        for (unsigned index = 0; index < LLVMGetNumSuccessors(last); index++)
            cfg_add_edge(&function->graph, node,
                         ir_node_of(function, LLVMGetSuccessor(last, index)));
    }
    function->dominators = cfg_dominators_of(&function->graph);
    function->nest = cfg_nest_of(&function->graph, &function->dominators);
}

uint32_t ir_node_of(const struct ir_function *function, LLVMBasicBlockRef block)
{
    return (uint32_t)map_get(&function->nodes, IR_KEY(block)) - 1;
}

uint32_t ir_loop_of(const struct ir_function *function, LLVMValueRef value)
{
    if (!LLVMIsAInstruction(value))
        return CFG_NONE;
    const uint32_t node = ir_node_of(function, LLVMGetInstructionParent(value));
    return node == CFG_NONE ? CFG_NONE : function->nest.loop_of[node];
}

static LLVMBasicBlockRef only_source(const struct ir_function *function, const uint32_t *edges,
                                     size_t count)
{
    return count == 1 ? function->blocks.items[function->graph.edges.items[edges[0]].from] : NULL;
}

LLVMBasicBlockRef ir_preheader(const struct ir_function *function, uint32_t loop)
{
    const struct cfg_loop *found = &function->nest.loops.items[loop];
    return only_source(function, found->entries.items, found->entries.count);
}

LLVMBasicBlockRef ir_latch(const struct ir_function *function, uint32_t loop)
{
    const struct cfg_loop *found = &function->nest.loops.items[loop];
    return only_source(function, found->back_edges.items, found->back_edges.count);
}

bool ir_loop_tests_first(const struct ir_function *function, uint32_t loop)
{
    const struct cfg_loop *found = &function->nest.loops.items[loop];
    LLVMBasicBlockRef latch = ir_latch(function, loop);
    bool tests = false;
    vec_each (const uint32_t, edge, &found->exits) {
        const uint32_t from = function->graph.edges.items[*edge].from;
        LLVMBasicBlockRef block = function->blocks.items[from];
        if (block == latch)
            return false;
        tests |= LLVMIsABranchInst(LLVMGetBasicBlockTerminator(block)) &&
                 cfg_in_every_iteration(&function->graph, &function->dominators, found, from);
    }
    return tests;
}

void ir_function_free(struct ir_function *function)
{
    cfg_nest_free(&function->nest);
    cfg_dominators_free(&function->dominators);
    cfg_free(&function->graph);
    map_free(&function->nodes);
    vec_free(&function->blocks);
}
