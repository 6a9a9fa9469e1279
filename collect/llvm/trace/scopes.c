/* The loops and conditionals of a function as a tree, and which of those loops are nests. */
#include <llvm-c/DebugInfo.h>

#include "base/alloc.h"
#include "base/bytes.h"
#include "collect/llvm/trace/plan.h"

static bool is_named(const struct plan *plan, uint32_t node, const char *prefix)
{
    return slice_starts_with(slice_of(LLVMGetBasicBlockName(plan->function.blocks.items[node])),
                             prefix);
}

static bool dominates(const struct plan *plan, uint32_t above, uint32_t below)
{
    return cfg_dominates(&plan->function.dominators, above, below);
}

/* Clang names its basic blocks after the source's statements. Flang does not. */
static bool has_named_blocks(const struct plan *plan)
{
    return is_named(plan, 0, "entry");
}

/* Finding the scopes */

static uint32_t body_of(const struct plan *plan, uint32_t loop)
{
    const struct ir_function *function = &plan->function;
    const struct cfg_loop *found = &function->nest.loops.items[loop];
    vec_each (const uint32_t, node, &found->nodes)
        if (function->nest.loop_of[*node] == loop &&
            (is_named(plan, *node, "for.body") || is_named(plan, *node, "while.body") ||
             is_named(plan, *node, "omp.inner.for.body") ||
             is_named(plan, *node, "omp.dispatch.body")) &&
            cfg_in_every_iteration(&function->graph, &function->dominators, found, *node))
            return *node;
    if (has_named_blocks(plan) || !ir_loop_tests_first(function, loop))
        return found->header;
    const uint32_t first = plan_successor(plan, found->header, 0);
    const bool header_tests =
        function->graph.nodes.items[found->header].out.count == 2 &&
        function->nest.loop_of[first] == loop &&
        !cfg_loop_holds(&function->nest, loop, plan_successor(plan, found->header, 1));
    return header_tests ? first : found->header;
}

/* The name of an induction variable in a node, preferably the one that the header tests. */
static const char *counter_in(struct plan *plan, uint32_t node, uint32_t loop)
{
    const char *counter = NULL;
    each_instruction (instruction, plan->function.blocks.items[node]) {
        const bool tests =
            LLVMIsAICmpInst(instruction) && node == plan->function.nest.loops.items[loop].header;
        LLVMValueRef value = tests ? LLVMGetOperand(instruction, 0) : instruction;
        if ((counter && !tests) || (!ir_integer_width(value) && !LLVMIsAPHINode(value)))
            continue;
        const struct affine expr = ir_expr(&plan->exprs, value, loop);
        const char *name = affine_mentions(&expr, AFFINE_COUNTER(loop))
                               ? ir_name_of_value(&plan->names, value).text
                               : NULL;
        if (name && name[0] != '.' && name[0] != '_')
            counter = name;
    }
    return counter;
}

/* OpenMP's own induction variable has no name, but the body begins by computing the user's. */
static const char *name_of_loop(struct plan *plan, const struct scope *loop)
{
    const char *counter = counter_in(plan, loop->head, loop->loop);
    if (!counter && is_named(plan, loop->body, "omp."))
        counter = counter_in(plan, loop->body, loop->loop);
    if (!counter)
        return "loop";
    struct bytes name = {0};
    bytes_printf(&name, "for %s", counter);
    const char *text = ir_text(plan->function.module, bytes_slice(&name));
    bytes_free(&name);
    return text;
}

static bool has_live_out(const struct plan *plan, uint32_t loop)
{
    const struct ir_function *function = &plan->function;
    vec_each (const uint32_t, node, &function->nest.loops.items[loop].nodes)
        each_instruction (instruction, function->blocks.items[*node])
            each_use (use, instruction)
                if (!cfg_loop_encloses(&function->nest, loop,
                                       ir_loop_of(function, LLVMGetUser(use))))
                    return true;
    return false;
}

/* Exceptions and calls that never return, such as exit(), do not count as exits. */
static bool has_several_exits(const struct plan *plan, uint32_t loop)
{
    const struct ir_function *function = &plan->function;
    size_t count = 0;
    vec_each (const uint32_t, exit, &function->nest.loops.items[loop].exits) {
        const struct cfg_edge *edge = &function->graph.edges.items[*exit];
        count += !LLVMIsAInvokeInst(plan_terminator(plan, edge->from)) &&
                 !LLVMIsAUnreachableInst(plan_terminator(plan, edge->to));
    }
    return count > 1;
}

static bool is_inlined_from_library(struct ir_module *module, LLVMValueRef instruction)
{
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
    return location &&
           ir_place_in_file(module, LLVMDIScopeGetFile(LLVMDILocationGetScope(location)), 0).system;
}

/* The name of the conditional's arm that begins at a node, or NULL. */
static const char *arm_at(const struct plan *plan, uint32_t node)
{
    const struct ir_function *function = &plan->function;
    const uint32_t above = function->dominators.parent[node];
    if (above == CFG_NONE ||
        is_inlined_from_library(function->module, plan_terminator(plan, above)))
        return NULL;
    if (is_named(plan, node, "if.then"))
        return "if";
    if (is_named(plan, node, "if.else"))
        return "else";
    if (is_named(plan, node, "sw.bb") || is_named(plan, node, "sw.default"))
        return "case";
    const bool is_first_of_two =
        !has_named_blocks(plan) && LLVMIsABranchInst(plan_terminator(plan, above)) &&
        function->graph.nodes.items[above].out.count == 2 &&
        function->graph.nodes.items[node].in.count == 1 && plan_successor(plan, above, 0) == node &&
        function->nest.loop_of[plan_successor(plan, above, 1)] == function->nest.loop_of[node];
    return is_first_of_two ? "if" : NULL;
}

/* By node: whether it dominates anything worth showing. The caller frees it. */
static bool *find_work(const struct plan *plan)
{
    const struct ir_function *function = &plan->function;
    bool *has_work = NEW_ARRAY(bool, function->blocks.count);
    vec_each (const struct group, group, &plan->groups)
        has_work[group->node] = true;
    for (uint32_t rank = function->dominators.order.count; rank-- > 1;) {
        const uint32_t node = function->dominators.order.nodes[rank];
        has_work[node] |=
            plan->calls_in[node] || cfg_loop_headed_by(&function->nest, node) != CFG_NONE;
        has_work[function->dominators.parent[node]] |= has_work[node];
    }
    return has_work;
}

static uint32_t add_scope(struct plan *plan, struct scope scope, const char *name)
{
    scope.point.name = name;
    scope.point.depth = plan->scopes.items[scope.parent].point.depth + 1;
    vec_push(&plan->scopes, scope);
    return (uint32_t)plan->scopes.count - 1;
}

static uint32_t choose_scope(struct plan *plan, uint32_t node, bool has_work)
{
    const struct ir_function *function = &plan->function;
    const uint32_t above = function->dominators.parent[node];
    uint32_t around = plan->scope_of[above];
    while (!cfg_loop_holds(&function->nest, plan->scopes.items[around].loop, node))
        around = plan->scopes.items[around].parent;

    struct scope scope = {.parent = around, .head = node};
    scope.loop = cfg_loop_headed_by(&function->nest, node);
    if (scope.loop != CFG_NONE) {
        /* A computed goto can leave a loop without these. */
        LLVMBasicBlockRef preheader = ir_preheader(function, scope.loop);
        if (!preheader || !ir_latch(function, scope.loop) ||
            LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(preheader)) != 1)
            return around;
        scope.point = point_at(TRACE_LOOP, ir_loop_place(function, scope.loop), plan->name);
        scope.point.flags |= has_live_out(plan, scope.loop) ? TRACE_REDUCES : 0;
        scope.point.flags |= has_several_exits(plan, scope.loop) ? TRACE_BREAKS : 0;
        scope.body = body_of(plan, scope.loop);
        return add_scope(plan, scope, name_of_loop(plan, &scope));
    }
    const char *arm = has_work ? arm_at(plan, node) : NULL;
    if (!arm)
        return around;
    scope.loop = plan->scopes.items[around].loop;
    LLVMValueRef first = LLVMGetFirstInstruction(function->blocks.items[node]);
    const bool is_case = LLVMIsASwitchInst(plan_terminator(plan, above));
    scope.point = point_at(
        TRACE_CONDITIONAL,
        ir_place_of(function->module, is_case ? first : plan_terminator(plan, above)), plan->name);
    return add_scope(plan, scope, arm);
}

/* Choosing the nests */

static bool may_store_pointer(const struct plan *plan, const struct cfg_loop *loop)
{
    vec_each (const uint32_t, node, &loop->nodes) {
        each_instruction (instruction, plan->function.blocks.items[*node]) {
            struct ir_access access;
            if (LLVMIsAMemIntrinsic(instruction) ||
                (ir_access_of(plan->function.module, instruction, &access) && access.writes &&
                 LLVMGetTypeKind(access.type) == LLVMPointerTypeKind))
                return true;
        }
    }
    return false;
}

/* Only if its base is loop-invariant do a group's address bounds identify one block. */
static bool has_invariant_bases(struct plan *plan, uint32_t loop)
{
    const struct ir_function *function = &plan->function;
    const bool pointers_stay = !may_store_pointer(plan, &function->nest.loops.items[loop]);
    vec_each (const struct group, group, &plan->groups) {
        if (!cfg_loop_holds(&function->nest, loop, group->node))
            continue;
        const struct affine root =
            ir_expr(&plan->exprs, group->root, function->nest.loop_of[group->node]);
        if (!ir_is_invariant(&plan->exprs, &root, loop) &&
            !(pointers_stay && !pointer_moves(function, group->root, loop)))
            return false;
    }
    return true;
}

static bool has_dedicated_exits(const struct plan *plan, uint32_t loop)
{
    const struct cfg *graph = &plan->function.graph;
    vec_each (const uint32_t, exit, &plan->function.nest.loops.items[loop].exits)
        vec_each (const uint32_t, edge, &graph->nodes.items[graph->edges.items[*exit].to].in)
            if (!cfg_loop_holds(&plan->function.nest, loop, graph->edges.items[*edge].from))
                return false;
    return true;
}

static bool can_be_nest(struct plan *plan, uint32_t loop)
{
    const struct cfg_nest *nest = &plan->function.nest;
    const struct cfg_loop *found = &nest->loops.items[loop];
    if (nest->irreducible || found->exits.count == 0)
        return false;
    vec_each (const uint32_t, node, &found->nodes) {
        const uint32_t inner = nest->loop_of[*node];
        if (plan->calls_in[*node] || plan_scope_at(plan, *node)->loop != inner ||
            nest->loops.items[inner].depth - found->depth >= TRACE_NEST_DEPTH ||
            (nest->loops.items[inner].header == *node && !has_dedicated_exits(plan, inner)))
            return false;
    }
    return has_invariant_bases(plan, loop);
}

/* A sample in a gap finds its scope by these. */
static void find_lines(struct plan *plan, uint32_t node)
{
    each_instruction (instruction, plan->function.blocks.items[node]) {
        const uint32_t line = ir_is_annotation(instruction) ? 0 : facts_line_of(instruction);
        for (uint32_t at = plan->scope_of[node]; line; at = plan->scopes.items[at].parent) {
            struct trace_point *point = &plan->scopes.items[at].point;
            point->offset = point->offset ? MIN(point->offset, (int64_t)line) : line;
            point->width = MAX(point->width, line);
            if (at == 0)
                break;
        }
    }
}

void scopes_find(struct plan *plan)
{
    const struct ir_function *function = &plan->function;
    const bool is_region = ir_is_outlined(function->llvm);
    struct scope own = {.loop = CFG_NONE};
    own.point = point_at(is_region ? TRACE_PARALLEL : TRACE_FUNCTION,
                         ir_function_place(function->module, function->llvm), plan->name);
    own.point.name = is_region ? "omp parallel" : plan->name;
    vec_push(&plan->scopes, own);

    plan->scope_of = NEW_ARRAY(uint32_t, function->blocks.count);
    for (size_t node = 1; node < function->blocks.count; node++)
        plan->scope_of[node] = CFG_NONE;
    bool *has_work = find_work(plan);
    for (uint32_t rank = 1; rank < function->dominators.order.count; rank++) {
        const uint32_t node = function->dominators.order.nodes[rank];
        plan->scope_of[node] = choose_scope(plan, node, has_work[node]);
    }
    free(has_work);
    for (uint32_t rank = 0; rank < function->dominators.order.count; rank++)
        find_lines(plan, function->dominators.order.nodes[rank]);

    for (uint32_t at = 1; at < plan->scopes.count; at++) {
        struct scope *scope = &plan->scopes.items[at];
        scope->nest = plan->scopes.items[scope->parent].nest;
        if (!scope->nest && scope->point.kind == TRACE_LOOP && can_be_nest(plan, scope->loop))
            scope->nest = at;
    }
}

bool scopes_runs_each_iteration(const struct plan *plan, const struct scope *loop, uint32_t node)
{
    const struct ir_function *function = &plan->function;
    const struct cfg_loop *found = &function->nest.loops.items[loop->loop];
    if (function->nest.loop_of[node] != loop->loop || !dominates(plan, loop->body, node) ||
        !cfg_in_every_iteration(&function->graph, &function->dominators, found, node))
        return false;
    vec_each (const uint32_t, exit, &found->exits) {
        const uint32_t from = function->graph.edges.items[*exit].from;
        if (dominates(plan, loop->body, from) && !dominates(plan, node, from))
            return false;
    }
    return true;
}
