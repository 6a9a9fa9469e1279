/*
 * Gives each closed loop outside the nests a copy without probes. Before each pass through the
 * header, the loop asks the runtime for a gap: a number of passes to make in the copy instead.
 *
 *   ask:   length = gap(); passes = 0; goto length ? copy : header
 *   copy:  passes++; ...; if (passes < length) goto copy; end_gap(); goto ask
 *
 * Values cross between the two in allocas, which become registers again.
 */
#include "base/alloc.h"
#include "collect/llvm/trace/plan.h"

struct gap {
    struct plan *plan;
    const struct scope *loop;
    struct map images;
    LLVMValueRef passes; /* this one included */
};

static const struct cfg_loop *loop_of(const struct plan *plan, const struct scope *scope)
{
    return &plan->function.nest.loops.items[scope->loop];
}

static bool holds(const struct plan *plan, const struct scope *loop, LLVMBasicBlockRef block)
{
    return cfg_loop_holds(&plan->function.nest, loop->loop, ir_node_of(&plan->function, block));
}

/* The result of an invoke is stored at the start of the block that follows it. */
static bool has_own_sequel(const struct plan *plan, const struct scope *loop, uint32_t node)
{
    const uint32_t next = plan_successor(plan, node, 0);
    return plan->function.graph.nodes.items[next].in.count == 1 &&
           cfg_loop_holds(&plan->function.nest, loop->loop, next);
}

void gaps_find(struct plan *plan)
{
    vec_each (struct scope, scope, &plan->scopes) {
        if (scope->point.kind != TRACE_LOOP || scope->nest || plan->function.nest.irreducible)
            continue;
        bool is_closed = !LLVMIsALandingPadInst(plan_first_after_phis(plan, scope->head));
        vec_each (const uint32_t, node, &loop_of(plan, scope)->nodes)
            is_closed = is_closed &&
                        copies_is_closed(plan->copies, plan->function.blocks.items[*node]) &&
                        (!LLVMIsAInvokeInst(plan_terminator(plan, *node)) ||
                         has_own_sequel(plan, scope, *node));
        scope->point.flags |= is_closed ? TRACE_HAS_GAPS : 0;
    }
}

/* Values that cross */

/* Marks an instruction as the program's own, which copies have too. */
static LLVMValueRef adopt(struct plan *plan, LLVMValueRef instruction)
{
    map_set(&plan->own, IR_KEY(instruction), true);
    return instruction;
}

static LLVMValueRef load_before(struct plan *plan, LLVMValueRef variable, LLVMValueRef next)
{
    LLVMBuilderRef builder = plan->emitter->builder;
    LLVMPositionBuilderBefore(builder, next);
    return adopt(plan, LLVMBuildLoad2(builder, LLVMGetAllocatedType(variable), variable, ""));
}

static void demote_phis(struct plan *plan, const struct scope *loop)
{
    LLVMBuilderRef builder = plan->emitter->builder;
    LLVMBasicBlockRef header = plan->function.blocks.items[loop->head];
    for (LLVMValueRef phi; LLVMIsAPHINode(phi = LLVMGetFirstInstruction(header));) {
        LLVMValueRef variable = plan_add_alloca(plan, LLVMTypeOf(phi));
        for (unsigned at = 0; at < LLVMCountIncoming(phi); at++) {
            LLVMPositionBuilderBefore(builder,
                                      LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(phi, at)));
            adopt(plan, LLVMBuildStore(builder, LLVMGetIncomingValue(phi, at), variable));
        }
        LLVMReplaceAllUsesWith(
            phi, load_before(plan, variable, plan_first_after_phis(plan, loop->head)));
        map_set(&plan->own, IR_KEY(phi), false); /* A probe may get its address. */
        LLVMInstructionEraseFromParent(phi);
    }
}

static LLVMValueRef store_result(struct plan *plan, LLVMValueRef value)
{
    LLVMBuilderRef builder = plan->emitter->builder;
    LLVMValueRef variable = plan_add_alloca(plan, LLVMTypeOf(value));
    const uint32_t node = plan_node_of(plan, value);
    if (LLVMIsAInvokeInst(value))
        scopes_go_to_start(plan, plan_successor(plan, node, 0));
    else if (LLVMIsAPHINode(value))
        scopes_go_to_start(plan, node);
    else
        LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(value));
    adopt(plan, LLVMBuildStore(builder, value, variable));
    return variable;
}

/* A phi uses its operand at the end of a predecessor, and needs one value for all edges from it. */
static void demote_uses(struct plan *plan, const struct scope *loop, LLVMValueRef value)
{
    value_list users = {0};
    each_use (use, value)
        if (!holds(plan, loop, LLVMGetInstructionParent(LLVMGetUser(use))))
            vec_push(&users, LLVMGetUser(use));
    LLVMValueRef variable = users.count ? store_result(plan, value) : NULL;
    struct map loads = {0};
    vec_each (const LLVMValueRef, user, &users) {
        for (unsigned at = 0; at < (unsigned)LLVMGetNumOperands(*user); at++) {
            LLVMValueRef next = LLVMIsAPHINode(*user)
                                    ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(*user, at))
                                    : *user;
            if (LLVMGetOperand(*user, at) != value ||
                holds(plan, loop, LLVMGetInstructionParent(next)))
                continue;
            if (!map_get(&loads, IR_KEY(next)))
                map_set(&loads, IR_KEY(next), IR_KEY(load_before(plan, variable, next)));
            LLVMSetOperand(*user, at, copies_value(&loads, next));
        }
    }
    map_free(&loads);
    vec_free(&users);
}

static void demote_results(struct plan *plan, const struct scope *loop)
{
    vec_each (const uint32_t, node, &loop_of(plan, loop)->nodes)
        each_instruction (instruction, plan->function.blocks.items[*node])
            if (map_get(&plan->own, IR_KEY(instruction)))
                demote_uses(plan, loop, instruction);
}

/* Control that crosses */

/* Adds a block, and puts the builder in it. */
static LLVMBasicBlockRef begin_block(const struct plan *plan)
{
    LLVMBasicBlockRef block =
        LLVMAppendBasicBlockInContext(plan->function.module->context, plan->function.llvm, "");
    LLVMPositionBuilderAtEnd(plan->emitter->builder, block);
    return block;
}

static void redirect(LLVMBasicBlockRef block, LLVMBasicBlockRef former, LLVMBasicBlockRef target)
{
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    for (unsigned at = 0; at < LLVMGetNumSuccessors(last); at++)
        if (LLVMGetSuccessor(last, at) == former)
            LLVMSetSuccessor(last, at, target);
}

/* A block that ends the gap, and goes on to `target`. The last pass may have ended at the test. */
static LLVMBasicBlockRef end_gap(const struct gap *gap, bool has_iterated, LLVMBasicBlockRef target)
{
    struct emitter *emitter = gap->plan->emitter;
    LLVMBasicBlockRef block = begin_block(gap->plan);
    emit_hook(emitter, HOOK_END_GAP, gap->plan->frame, emit_number(emitter, gap->loop->point.depth),
              gap->passes,
              LLVMBuildSub(emitter->builder, gap->passes, emit_number(emitter, !has_iterated), ""));
    LLVMBuildBr(emitter->builder, target);
    return block;
}

/* Nothing may come between an invoke and its landing pad, so an exception loses the gap's count. */
static void connect_exits(const struct gap *gap, uint32_t node)
{
    const struct plan *plan = gap->plan;
    LLVMBasicBlockRef block = plan->function.blocks.items[node];
    LLVMValueRef last = LLVMGetBasicBlockTerminator(copies_block(&gap->images, block));
    for (unsigned at = 0; at < LLVMGetNumSuccessors(last); at++) {
        LLVMBasicBlockRef target = LLVMGetSuccessor(plan_terminator(plan, node), at);
        if (copies_block(&gap->images, target))
            continue;
        LLVMBasicBlockRef from = LLVMGetInstructionParent(last);
        if (!LLVMIsAInvokeInst(last)) {
            from = end_gap(gap, cfg_dominates(&plan->function.dominators, gap->loop->body, node),
                           target);
            LLVMSetSuccessor(last, at, from);
        }
        for (LLVMValueRef phi = LLVMGetFirstInstruction(target); LLVMIsAPHINode(phi);
             phi = LLVMGetNextInstruction(phi)) {
            LLVMValueRef value = copies_value(&gap->images, ir_incoming(phi, block));
            LLVMAddIncoming(phi, &value, &from, 1);
        }
    }
}

static void copy_loop(struct gap *gap)
{
    struct plan *plan = gap->plan;
    block_list blocks = {0};
    vec_each (const uint32_t, node, &loop_of(plan, gap->loop)->nodes)
        vec_push(&blocks, plan->function.blocks.items[*node]);
    copies_of_blocks(plan->copies, &blocks, plan->function.llvm, &plan->own, &gap->images);
    vec_each (const LLVMBasicBlockRef, block, &blocks)
        each_instruction (instruction, copies_block(&gap->images, *block))
            adopt(plan, instruction);
    vec_free(&blocks);
}

static void add_gaps(struct plan *plan, const struct scope *loop)
{
    struct emitter *emitter = plan->emitter;
    LLVMBuilderRef builder = emitter->builder;
    LLVMBasicBlockRef header = plan->function.blocks.items[loop->head];
    LLVMBasicBlockRef latch = ir_latch(&plan->function, loop->loop);
    struct gap gap = {.plan = plan, .loop = loop};
    copy_loop(&gap);

    LLVMBasicBlockRef ask = begin_block(plan);
    LLVMValueRef length =
        emit_hook(emitter, HOOK_GAP, plan->frame, emit_number(emitter, loop->point.depth));
    LLVMBasicBlockRef pass = begin_block(plan);
    gap.passes = LLVMBuildPhi(builder, emitter->word, "");
    LLVMBuildBr(builder, copies_block(&gap.images, header));
    LLVMPositionBuilderAtEnd(builder, ask);
    LLVMBuildCondBr(builder, LLVMBuildIsNotNull(builder, length, ""), pass, header);

    LLVMBasicBlockRef end = end_gap(&gap, true, ask);
    LLVMBasicBlockRef again = begin_block(plan);
    LLVMValueRef one = emit_number(emitter, 1);
    LLVMAddIncoming(gap.passes, (LLVMValueRef[]){one, LLVMBuildAdd(builder, gap.passes, one, "")},
                    (LLVMBasicBlockRef[]){ask, again}, 2);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, gap.passes, length, ""), pass, end);

    vec_each (const uint32_t, node, &loop_of(plan, loop)->nodes)
        connect_exits(&gap, *node);
    redirect(copies_block(&gap.images, latch), copies_block(&gap.images, header), again);
    redirect(latch, header, ask);
    redirect(ir_preheader(&plan->function, loop->loop), header, ask);
    map_free(&gap.images);
}

void gaps_instrument(struct plan *plan)
{
    /* Each step is for all loops, from the outermost, before the next. */
    static void (*const steps[])(struct plan *, const struct scope *) = {demote_phis,
                                                                         demote_results, add_gaps};
    for (size_t at = 0; at < COUNT_OF(steps); at++)
        vec_each (const struct scope, scope, &plan->scopes)
            if (scope->point.flags & TRACE_HAS_GAPS)
                steps[at](plan, scope);
}
