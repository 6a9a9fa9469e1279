/*
 * A call may not return (exit, longjmp, an exception, a thread that still waits at the end) or may
 * return twice (setjmp, fork). Its basic block therefore gets a fake edge to the exit, which has no
 * counter and absorbs the difference. A landing pad likewise has a fake edge from the exit.
 */
#include "collect/llvm/edges/edges.h"

#include <math.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/graph/spanning.h"
#include "collect/llvm/analysis/calls.h"
#include "collect/llvm/analysis/places.h"
#include "collect/llvm/edges/counters.h"
#include "collect/llvm/edges/weights.h"

enum placement {
    PLACE_BY_TREE,
    PLACE_ON_EDGES,
    PLACE_IN_BLOCKS,
    PLACEMENT_COUNT
};

struct profile {
    struct ir_function code;
    struct counted_function counted;
    ir_values places; /* by edge: where its counter would go; NULL if it can have none */
    VEC(bool) rare;   /* by edge */
};

/* Whether a call may not return exactly once. Intrinsics and local leaf functions do. */
static bool may_not_return_once(LLVMValueRef instruction, bool look_inside)
{
    if (!ir_is_call(instruction) || ir_is_annotation(instruction))
        return false;
    const struct ir_known *known = ir_known_call(instruction);
    LLVMValueRef callee = ir_callee(instruction);
    if (known)
        return known->effect != IR_COMPUTES && known->effect != IR_COPIES &&
               known->effect != IR_FILLS;
    if (!look_inside || !callee || LLVMGetLinkage(callee) != LLVMInternalLinkage)
        return true;
    each_block (block, callee)
        each_instruction (inner, block)
            if (may_not_return_once(inner, false) || LLVMIsAUnreachableInst(inner))
                return true;
    return false;
}

static LLVMValueRef start_of(LLVMBasicBlockRef block)
{
    LLVMValueRef first = LLVMGetFirstInstruction(block);
    while (LLVMIsAPHINode(first) || LLVMIsALandingPadInst(first) || LLVMIsAAllocaInst(first))
        first = LLVMGetNextInstruction(first);
    return first;
}

static void add_edge(struct profile *profile, struct cfg_edge ends, LLVMValueRef place,
                     struct counted_edge edge)
{
    const bool to_exit = ends.to == profile->code.blocks.count;
    cfg_add_edge(&profile->counted.graph, ends.from, ends.to);
    vec_push(&profile->counted.edges, edge);
    vec_push(&profile->places, place);
    vec_push(&profile->rare, to_exit && !place);
}

static struct counted_edge choice_of(LLVMValueRef last, unsigned arm)
{
    struct counted_edge edge = {0};
    if (LLVMIsABranchInst(last) && LLVMIsConditional(last))
        edge.arm = arm == 0 ? ARM_TRUE : ARM_FALSE;
    else if (LLVMIsASwitchInst(last))
        edge.arm = arm == 0 ? ARM_DEFAULT : ARM_CASE;
    if (edge.arm == ARM_CASE)
        ir_case_label(last, arm, &edge.label);
    return edge;
}

static void add_block(struct profile *profile, uint32_t node)
{
    const struct cfg *graph = &profile->code.graph;
    const uint32_t exit = (uint32_t)profile->code.blocks.count;
    LLVMBasicBlockRef block = profile->code.blocks.items[node];
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    struct counted_node counted = {.line = ir_place_of(profile->code.module, last).line};
    bool leaves = LLVMIsAUnreachableInst(last) || LLVMIsAInvokeInst(last);
    each_instruction (instruction, block) {
        counted.instructions += !ir_is_annotation(instruction) && !LLVMIsAPHINode(instruction);
        leaves |= may_not_return_once(instruction, true);
    }
    vec_push(&profile->counted.nodes, counted);

    const unsigned arms = LLVMGetNumSuccessors(last);
    for (unsigned arm = 0; arm < (LLVMIsAInvokeInst(last) ? 1 : arms); arm++) {
        const uint32_t to = graph->edges.items[graph->nodes.items[node].out.items[arm]].to;
        LLVMValueRef place = arms == 1 ? last : NULL;
        if (graph->nodes.items[to].in.count == 1)
            place = start_of(profile->code.blocks.items[to]);
        add_edge(profile, (struct cfg_edge){node, to}, place, choice_of(last, arm));
    }
    /* Nothing may come between a musttail call and its return. */
    LLVMValueRef before = LLVMGetPreviousInstruction(last);
    const bool is_tail = before && LLVMIsACallInst(before) && LLVMIsTailCall(before);
    if (leaves || arms == 0)
        add_edge(profile, (struct cfg_edge){node, exit}, leaves || is_tail ? NULL : last,
                 (struct counted_edge){0});
    LLVMValueRef pad = LLVMGetPreviousInstruction(start_of(block));
    if (pad && LLVMIsALandingPadInst(pad))
        add_edge(profile, (struct cfg_edge){exit, node}, start_of(block), (struct counted_edge){0});
}

static void build_profile(struct profile *profile, struct ir_module *module, LLVMValueRef function)
{
    const struct ir_place place = ir_function_place(module, function);
    *profile = (struct profile){.counted = {.name = slice_of(ir_function_name(module, function)),
                                            .file = slice_of(place.file),
                                            .line = place.line}};
    ir_function_init(&profile->code, module, function);
    const uint32_t exit = (uint32_t)profile->code.blocks.count;
    for (uint32_t node = 0; node < exit; node++)
        add_block(profile, node);
    vec_push(&profile->counted.nodes, (struct counted_node){0});
    add_edge(profile, (struct cfg_edge){exit, 0}, start_of(LLVMGetEntryBasicBlock(function)),
             (struct counted_edge){0});
}

/* The estimate is made without the edges from the exit, which would make one loop of everything. */
static double *estimate(const struct profile *profile)
{
    const struct cfg *closed = &profile->counted.graph;
    const uint32_t exit = (uint32_t)profile->code.blocks.count;
    struct cfg open = {0};
    vec_each (const struct cfg_edge, edge, &closed->edges)
        cfg_add_edge(&open, edge->from == exit ? exit + 1 : edge->from, edge->to);
    double *weights = cfg_estimate_weights(&open, profile->rare.items);
    weights[closed->edges.count - 1] = 1;
    cfg_free(&open);
    return weights;
}

/* False if edges that can have no counter form a cycle, as computed gotos may. */
static bool choose_edges(struct profile *profile, enum placement placement, const double *measured)
{
    /* The estimate still decides among the edges that a run did not take. */
    const double tie_breaker = 1e-9;
    struct counted_function *counted = &profile->counted;
    double *weights = estimate(profile);
    for (size_t at = 0; at < counted->edges.count; at++) {
        if (measured)
            weights[at] = measured[at] + MIN(weights[at] * tie_breaker, 0.5);
        if (!profile->places.items[at])
            weights[at] = INFINITY;
    }
    bool *in_tree = cfg_spanning_tree(&counted->graph, weights);
    bool possible = true;
    for (size_t at = 0; at < counted->edges.count; at++) {
        possible &= in_tree[at] || profile->places.items[at];
        counted->edges.items[at].has_counter =
            profile->places.items[at] && (!in_tree[at] || placement == PLACE_ON_EDGES);
    }
    free(in_tree);
    free(weights);
    return possible;
}

static void place_counters(struct profile *profile, enum placement placement,
                           const struct weights *weights, ir_values *places)
{
    struct counted_function *counted = &profile->counted;
    counted->by_blocks = placement == PLACE_IN_BLOCKS ||
                         !choose_edges(profile, placement, weights_of(weights, counted));
    if (counted->by_blocks && placement != PLACE_IN_BLOCKS)
        fprintf(stderr,
                "catscope: warning: %.*s has computed jumps, so only its blocks are counted\n",
                SLICE_ARGS(counted->name));
    for (size_t at = 0; counted->by_blocks && at < profile->code.blocks.count; at++)
        vec_push(places, start_of(profile->code.blocks.items[at]));
    for (size_t at = 0; !counted->by_blocks && at < counted->edges.count; at++)
        if (counted->edges.items[at].has_counter)
            vec_push(places, profile->places.items[at]);
}

static bool is_wanted(struct ir_module *module, LLVMValueRef function)
{
    return !LLVMIsDeclaration(function) &&
           LLVMGetLinkage(function) != LLVMAvailableExternallyLinkage &&
           !ir_has_attribute(function, LLVMAttributeFunctionIndex, "naked") &&
           !ir_function_place(module, function).system;
}

static void instrument_all(struct ir_module *module, enum placement placement,
                           const struct weights *weights)
{
    struct counted_unit unit = {0};
    ir_values places = {0};
    each_function (function, module->llvm) {
        if (!is_wanted(module, function))
            continue;
        struct profile profile;
        build_profile(&profile, module, function);
        place_counters(&profile, placement, weights, &places);
        vec_push(&unit.functions, profile.counted);
        vec_free(&profile.places);
        vec_free(&profile.rare);
        ir_function_free(&profile.code);
    }
    struct bytes description = {0};
    counted_unit_describe(&unit, &description);
    if (places.count > 0)
        counters_insert(module, &places, bytes_slice(&description));
    bytes_free(&description);
    vec_free(&places);
    counted_unit_free(&unit);
}

bool edges_instrument(struct ir_module *module, const struct edges_options *options,
                      struct error *error)
{
    static const char *const names[PLACEMENT_COUNT] = {"tree", "edges", "blocks"};
    enum placement placement = PLACE_BY_TREE;
    while (options->placement && strcmp(options->placement, names[placement]) != 0)
        if (++placement == PLACEMENT_COUNT)
            return error_set(error, "--catscope-counters takes tree, edges or blocks, not %s",
                             options->placement);
    struct weights weights = {0};
    const bool ready = (!options->weights || weights_read(&weights, options->weights, error)) &&
                       ir_module_run(module, "function(sroa,break-crit-edges)", error);
    if (ready)
        instrument_all(module, placement, &weights);
    weights_free(&weights);
    return ready;
}
