/* The hooks that enter and leave the scopes outside nests. */
#include "collect/llvm/trace/plan.h"

void scopes_go_to_start(const struct plan *plan, uint32_t node)
{
    LLVMValueRef first = LLVMGetFirstInstruction(plan->function.blocks.items[node]);
    while (LLVMIsAPHINode(first) || LLVMIsALandingPadInst(first))
        first = LLVMGetNextInstruction(first);
    LLVMPositionBuilderBefore(plan->emitter->builder, first);
}

void scopes_go_to_end(const struct plan *plan, uint32_t node)
{
    LLVMPositionBuilderBefore(plan->emitter->builder, plan_terminator(plan, node));
}

/* Whether control may reach a node with a scope open that is deeper than `depth`. */
static bool may_come_from_deeper(const struct plan *plan, uint32_t node, uint32_t depth)
{
    const struct cfg *graph = &plan->function.graph;
    vec_each (const uint32_t, edge, &graph->nodes.items[node].in) {
        const uint32_t from = graph->edges.items[*edge].from;
        if (plan->scope_of[from] == CFG_NONE)
            continue;
        const struct scope *scope = plan_scope_at(plan, from);
        if (scope->nest)
            scope = &plan->scopes.items[plan->scopes.items[scope->nest].parent];
        const bool throws =
            LLVMIsAInvokeInst(plan_terminator(plan, from)) && plan_successor(plan, from, 1) == node;
        if (throws || scope->point.depth > depth)
            return true;
    }
    return false;
}

static void instrument_start(struct plan *plan, uint32_t node)
{
    struct emitter *emitter = plan->emitter;
    const struct scope *scope = plan_scope_at(plan, node);
    const bool begins_arm = scope->point.kind == TRACE_CONDITIONAL && scope->head == node;
    const struct scope *around = begins_arm ? &plan->scopes.items[scope->parent] : scope;
    const uint32_t depth = around->point.depth;
    const bool iterates = around->point.kind == TRACE_LOOP && around->body == node;
    scopes_go_to_start(plan, node);
    if (iterates)
        emit_hook(emitter, HOOK_ITERATE, plan->frame, emit_number(emitter, depth));
    if (begins_arm)
        emit_hook(emitter, HOOK_ENTER, plan->frame, scope->emitted);
    else if (!iterates && may_come_from_deeper(plan, node, depth))
        emit_hook(emitter, HOOK_LEAVE, plan->frame, emit_number(emitter, depth + 1));
}

static void instrument_end(struct plan *plan, uint32_t node)
{
    LLVMValueRef last = plan_terminator(plan, node);
    if (!LLVMIsAReturnInst(last) && !LLVMIsAResumeInst(last))
        return;
    /*
     * Clang marks only musttail calls as tail calls, and nothing may come between it and the
     * return.
     */
    LLVMValueRef before = LLVMGetPreviousInstruction(last);
    if (before && LLVMIsABitCastInst(before))
        before = LLVMGetPreviousInstruction(before);
    const bool is_tail_call = before && LLVMIsACallInst(before) && LLVMIsTailCall(before);
    LLVMPositionBuilderBefore(plan->emitter->builder, is_tail_call ? before : last);
    emit_hook(plan->emitter, HOOK_LEAVE, plan->frame, emit_number(plan->emitter, 0));
}

void scopes_instrument(struct plan *plan)
{
    const struct ir_function *function = &plan->function;
    struct emitter *emitter = plan->emitter;
    vec_each (struct scope, scope, &plan->scopes)
        if (!scope->nest && !scope->emitted)
            scope->emitted = emit_room_for_points(emitter, 1);
    for (uint32_t node = 0; node < function->blocks.count; node++) {
        if (plan->scope_of[node] == CFG_NONE || plan_scope_at(plan, node)->nest)
            continue;
        instrument_start(plan, node);
        instrument_end(plan, node);
    }
    vec_each (const struct scope, scope, &plan->scopes) {
        if (scope->nest || scope->point.kind != TRACE_LOOP)
            continue;
        scopes_go_to_end(plan, ir_node_of(function, ir_preheader(function, scope->loop)));
        emit_hook(emitter, HOOK_ENTER, plan->frame, scope->emitted);
    }
}
