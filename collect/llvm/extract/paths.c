/*
 * Basic blocks are interpreted in reverse postorder, so all paths into one are ready on its edges
 * when it is reached. Each arm of an undecided branch is a conditional scope. A scope counts the
 * paths that are open under it, and a path leaves it when it is the only one left. That needs no
 * structured code: `goto`, `break`, `&&` and early returns all work.
 */
#include "base/alloc.h"
#include "collect/llvm/extract/interpreter.h"

enum {
    CELLS_IN_A_STEP = 16
};

static bool calls(LLVMBasicBlockRef block, const char *prefix, LLVMValueRef *call)
{
    each_instruction (instruction, block) {
        LLVMValueRef callee = ir_is_call(instruction) ? ir_callee(instruction) : NULL;
        if (callee && slice_starts_with(slice_of(ir_value_name(callee)), prefix)) {
            *call = instruction;
            return true;
        }
    }
    return false;
}

static bool is_failure_status(LLVMValueRef status)
{
    int64_t number;
    return status && ir_constant(status, &number) && number != 0;
}

/* Whether main's status is a failure when it comes to its `return` by this edge. */
static bool returns_failure(const struct ir_function *function, struct cfg_edge edge)
{
    LLVMBasicBlockRef to = function->blocks.items[edge.to];
    LLVMValueRef last = LLVMGetBasicBlockTerminator(to);
    LLVMValueRef status =
        LLVMIsAReturnInst(last) && LLVMGetNumOperands(last) ? LLVMGetOperand(last, 0) : NULL;
    return status && LLVMIsAPHINode(status) && LLVMGetInstructionParent(status) == to &&
           is_failure_status(ir_incoming(status, function->blocks.items[edge.from]));
}

bool *paths_find_successes(const struct ir_function *function, bool is_main)
{
    const struct cfg *graph = &function->graph;
    bool *succeeds = NEW_ARRAY(bool, graph->nodes.count);
    VEC(uint32_t) pending = {0};
    /* exit(0) counts only if no return succeeds, since it is also how --help ends. */
    for (int by_exit = 0; by_exit <= 1 && !succeeds[0]; by_exit++) {
        for (uint32_t node = 0; node < graph->nodes.count; node++) {
            LLVMBasicBlockRef block = function->blocks.items[node];
            LLVMValueRef call;
            if (by_exit ? calls(block, "exit", &call) && !is_failure_status(ir_argument(call, 1))
                        : LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block)) != NULL)
                vec_push(&pending, node);
        }
        while (pending.count > 0) {
            const uint32_t node = pending.items[--pending.count];
            if (succeeds[node])
                continue;
            succeeds[node] = true;
            vec_each (const uint32_t, edge, &graph->nodes.items[node].in)
                if (!is_main || !returns_failure(function, graph->edges.items[*edge]))
                    vec_push(&pending, graph->edges.items[*edge].from);
        }
    }
    vec_free(&pending);
    return succeeds;
}

static struct scope *scope_at(const struct interpreter *interp, scope_id scope)
{
    return &interp->trace->scopes.items[scope];
}

/* Updates the path counts of the conditionals, up to the function or loop that holds them. */
static void count_path(struct interpreter *interp, scope_id scope, int change)
{
    for (;; scope = scope_at(interp, scope)->parent) {
        scope_at(interp, scope)->paths += (uint32_t)change;
        if (scope_at(interp, scope)->kind != SCOPE_CONDITIONAL)
            return;
    }
}

void paths_keep_open(struct interpreter *interp, const struct path *path)
{
    count_path(interp, path->scope, 1);
}

static scope_id common_scope(const struct interpreter *interp, scope_id a, scope_id b)
{
    while (a != b) {
        if (scope_at(interp, a)->depth > scope_at(interp, b)->depth)
            a = scope_at(interp, a)->parent;
        else
            b = scope_at(interp, b)->parent;
    }
    return a;
}

static void merge(struct interpreter *interp, struct path *into, struct path *from,
                  const void *place)
{
    if (into->taken) {
        cells_join(&interp->environment, &into->memory, &from->memory, interp_key(interp, place));
        into->scope = common_scope(interp, into->scope, from->scope);
        vec_free(&from->memory);
    } else {
        vec_free(&into->memory);
        *into = *from;
    }
    *from = (struct path){0};
}

void paths_merge_into(struct interpreter *interp, struct path *other, const void *place)
{
    merge(interp, other, &interp->path, place);
}

static void join_phis(struct interpreter *interp, LLVMBasicBlockRef from, LLVMBasicBlockRef to,
                      value_list *phis)
{
    size_t at = 0;
    for (LLVMValueRef phi = LLVMGetFirstInstruction(to); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi), at++) {
        vec_extend(phis, at + 1);
        phis->items[at] = value_join(interp->domain, phis->items[at],
                                     interp_value(interp, ir_incoming(phi, from)),
                                     INTERN_WORDS(INPUT_JOINED, interp_key(interp, phi)));
    }
}

/* If only some of the paths that split have joined, the code after the join is conditional. */
static void settle_scope(struct interpreter *interp, LLVMBasicBlockRef block)
{
    scope_id scope = interp->path.scope;
    if (scope_at(interp, scope)->paths > 0) {
        struct site site = interp_site(interp, LLVMGetBasicBlockTerminator(block));
        scope = interp_add_scope(
            interp, (struct scope){
                        .kind = SCOPE_CONDITIONAL, .parent = scope, .site = site, .name = "else"});
    }
    while (scope_at(interp, scope)->kind == SCOPE_CONDITIONAL &&
           scope_at(interp, scope_at(interp, scope)->parent)->paths == 0)
        scope = scope_at(interp, scope)->parent;
    interp->path.scope = scope;
}

bool paths_join(struct interpreter *interp, const uint32_t *edges, size_t count, value_list *phis)
{
    const struct ir_function *function = &interp->frame->body->function;
    LLVMBasicBlockRef block = NULL;
    phis->count = 0;
    interp->path.taken = false;
    for (size_t at = 0; at < count; at++) {
        struct path *waiting = &interp->frame->edges[edges[at]];
        if (!waiting->taken)
            continue;
        const struct cfg_edge ends = function->graph.edges.items[edges[at]];
        block = function->blocks.items[ends.to];
        join_phis(interp, function->blocks.items[ends.from], block, phis);
        count_path(interp, waiting->scope, -1);
        merge(interp, &interp->path, waiting, block);
    }
    if (block)
        settle_scope(interp, block);
    return block != NULL;
}

typedef VEC(unsigned) arm_list;

/* OpenMP tests that a loop has iterations before it calls the worksharing runtime. */
static bool starts_worksharing_loop(LLVMBasicBlockRef block)
{
    LLVMValueRef call;
    return calls(block, "__kmpc_for_static_init", &call) ||
           calls(block, "__kmpc_dispatch_init", &call);
}

/* The successor that a terminator is sure to take, or -1. Exceptions are not followed. */
static int decided_arm(struct interpreter *interp, LLVMValueRef last, expr_id *test)
{
    if (LLVMIsAInvokeInst(last) || LLVMGetNumSuccessors(last) == 1)
        return 0;
    if (!LLVMIsABranchInst(last) && !LLVMIsASwitchInst(last))
        return -1;
    int64_t number;
    *test = interp_value(interp, LLVMGetOperand(last, 0)).expr;
    if (!expr_is_number(interp->domain, *test, &number))
        return LLVMIsABranchInst(last) && starts_worksharing_loop(LLVMGetSuccessor(last, 0)) ? 0
                                                                                             : -1;
    if (LLVMIsABranchInst(last))
        return number == 0;
    for (unsigned arm = 1; arm < LLVMGetNumSuccessors(last); arm++) {
        int64_t label;
        if (ir_case_label(last, arm, &label) && label == number)
            return (int)arm;
    }
    return 0;
}

/* The arms that may be taken, without those that always end in an error if others need not. */
static arm_list open_arms(struct interpreter *interp, uint32_t node, LLVMValueRef last,
                          expr_id *test)
{
    const struct body *body = interp->frame->body;
    const struct cfg_node *lists = &body->function.graph.nodes.items[node];
    const int decided = lists->out.count ? decided_arm(interp, last, test) : -1;
    arm_list arms = {0};
    for (unsigned arm = 0; arm < lists->out.count; arm++) {
        const uint32_t to = body->function.graph.edges.items[lists->out.items[arm]].to;
        if (decided >= 0 ? arm == (unsigned)decided : body->succeeds[to] || !body->succeeds[node])
            vec_push(&arms, arm);
    }
    return arms;
}

static const char *name_of_arm(LLVMValueRef last, unsigned arm)
{
    if (LLVMIsABranchInst(last))
        return arm == 0 ? "if" : "else";
    return arm == 0 ? "default" : "case";
}

static void branch(struct interpreter *interp, uint32_t node, LLVMValueRef last)
{
    const struct ir_function *function = &interp->frame->body->function;
    const uint32_t *rank = function->dominators.order.rank;
    expr_id test = 0;
    arm_list arms = open_arms(interp, node, last, &test);
    vec_each (const unsigned, arm, &arms) {
        const uint32_t edge = function->graph.nodes.items[node].out.items[*arm];
        const uint32_t to = function->graph.edges.items[edge].to;
        if (rank[to] <= rank[node] && !cfg_dominates(&function->dominators, to, node)) {
            interp_caveat(interp, CAVEAT_JUMP);
            continue;
        }
        struct path *next = &interp->frame->edges[edge];
        *next = (struct path){true, interp->path.scope, {0}, test, *arm == 0};
        if (arm == vec_last(&arms)) {
            next->memory = interp->path.memory;
            interp->path.memory = (cell_list){0};
        } else {
            next->memory = cells_clone(&interp->path.memory);
        }
        /* A path that leaves a loop does not make the rest of its body conditional. */
        if (!cfg_loop_holds(&function->nest, function->nest.loop_of[node], to))
            continue;
        if (arms.count > 1)
            next->scope = interp_add_scope(interp, (struct scope){.kind = SCOPE_CONDITIONAL,
                                                                  .parent = interp->path.scope,
                                                                  .site = interp_site(interp, last),
                                                                  .name = name_of_arm(last, *arm)});
        paths_keep_open(interp, next);
    }
    vec_free(&arms);
}

static void evaluate(struct interpreter *interp, LLVMValueRef instruction)
{
    if (ir_is_call(instruction))
        calls_evaluate(interp, instruction);
    else if (!memory_evaluate(interp, instruction) && !LLVMIsAPHINode(instruction) &&
             LLVMGetTypeKind(LLVMTypeOf(instruction)) != LLVMVoidTypeKind)
        interp_define(interp, instruction, arithmetic_evaluate(interp, instruction));
}

static void add_work(struct interpreter *interp, uint64_t work)
{
    interp->work += work;
    interp->work_at_depth[interp->frame->depth] += work;
}

static void interpret_block(struct interpreter *interp, uint32_t node)
{
    struct frame *frame = interp->frame;
    LLVMBasicBlockRef block = frame->body->function.blocks.items[node];
    add_work(interp, interp->path.memory.count / CELLS_IN_A_STEP);
    each_instruction (instruction, block) {
        if (ir_is_annotation(instruction))
            continue;
        add_work(interp, 1);
        evaluate(interp, instruction);
        if (!interp->path.taken)
            return;
    }
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    if (LLVMIsAReturnInst(last)) {
        if (LLVMGetNumOperands(last) > 0)
            frame->result = value_join(interp->domain, frame->result,
                                       interp_value(interp, LLVMGetOperand(last, 0)),
                                       INTERN_WORDS(INPUT_RETURNED, frame->context));
        paths_keep_open(interp, &interp->path);
        paths_merge_into(interp, &frame->returned, frame->body);
    } else {
        branch(interp, node, last);
    }
    interp->path.taken = false;
}

void paths_interpret_region(struct interpreter *interp, uint32_t loop)
{
    const struct ir_function *function = &interp->frame->body->function;
    const struct cfg_nest *nest = &function->nest;
    const bool whole = loop == CFG_NONE;
    const uint32_t *nodes =
        whole ? function->dominators.order.nodes : nest->loops.items[loop].nodes.items;
    const size_t count =
        whole ? function->dominators.order.count : nest->loops.items[loop].nodes.count;
    value_list phis = {0};
    interpret_block(interp, nodes[0]);
    for (const uint32_t *node = nodes + 1; node < nodes + count; node++) {
        const struct cfg_node *lists = &function->graph.nodes.items[*node];
        const uint32_t headed = cfg_loop_headed_by(nest, *node);
        if (headed != CFG_NONE && nest->loops.items[headed].parent == loop) {
            loops_interpret(interp, headed);
        } else if (nest->loop_of[*node] == loop &&
                   paths_join(interp, lists->in.items, lists->in.count, &phis)) {
            LLVMValueRef phi = LLVMGetFirstInstruction(function->blocks.items[*node]);
            for (size_t at = 0; at < phis.count; at++, phi = LLVMGetNextInstruction(phi))
                interp_define(interp, phi, phis.items[at]);
            interpret_block(interp, *node);
        }
    }
    vec_free(&phis);
}
