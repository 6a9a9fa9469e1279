/*
 * Blocks are taken in reverse postorder, so all the paths into one are waiting on its edges when
 * its turn comes. Each way of an undecided branch is a conditional scope. A scope counts the paths
 * that are open under it, and a path leaves it when no other is left beside it. That needs no
 * structure in the code: `goto`, `break`, `&&` and early returns all come out right.
 */
#include "base/alloc.h"
#include "collect/llvm/extract/walk.h"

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
    /* Only where no return succeeds does exit(0) count, since it is also how --help ends. */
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

static struct scope *scope_at(const struct walk *walk, scope_id scope)
{
    return &walk->trace->scopes.items[scope];
}

/* Up to the function or loop that holds the conditionals. */
static void count_path(struct walk *walk, scope_id scope, int change)
{
    for (;; scope = scope_at(walk, scope)->parent) {
        scope_at(walk, scope)->paths += (uint32_t)change;
        if (scope_at(walk, scope)->kind != SCOPE_CONDITIONAL)
            return;
    }
}

void paths_keep_open(struct walk *walk, const struct path *path)
{
    count_path(walk, path->scope, 1);
}

static scope_id common_scope(const struct walk *walk, scope_id a, scope_id b)
{
    while (a != b) {
        if (scope_at(walk, a)->depth > scope_at(walk, b)->depth)
            a = scope_at(walk, a)->parent;
        else
            b = scope_at(walk, b)->parent;
    }
    return a;
}

static void merge(struct walk *walk, struct path *into, struct path *from, const void *place)
{
    if (into->taken) {
        cells_join(&walk->ground, &into->memory, &from->memory, walk_key(walk, place));
        into->scope = common_scope(walk, into->scope, from->scope);
        vec_free(&from->memory);
    } else {
        vec_free(&into->memory);
        *into = *from;
    }
    *from = (struct path){0};
}

void paths_merge_into(struct walk *walk, struct path *other, const void *place)
{
    merge(walk, other, &walk->path, place);
}

static void join_phis(struct walk *walk, LLVMBasicBlockRef from, LLVMBasicBlockRef to,
                      value_list *phis)
{
    size_t at = 0;
    for (LLVMValueRef phi = LLVMGetFirstInstruction(to); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi), at++) {
        vec_extend(phis, at + 1);
        phis->items[at] =
            value_join(walk->terms, phis->items[at], walk_value(walk, ir_incoming(phi, from)),
                       INTERN_WORDS(INPUT_MEETING, walk_key(walk, phi)));
    }
}

/* Where the paths that met are not all that parted, the code after them is conditional still. */
static void settle_scope(struct walk *walk, LLVMBasicBlockRef block)
{
    scope_id scope = walk->path.scope;
    if (scope_at(walk, scope)->paths > 0) {
        struct spot spot = walk_spot(walk, LLVMGetBasicBlockTerminator(block));
        scope = walk_add_scope(
            walk, (struct scope){
                      .kind = SCOPE_CONDITIONAL, .parent = scope, .spot = spot, .name = "else"});
    }
    while (scope_at(walk, scope)->kind == SCOPE_CONDITIONAL &&
           scope_at(walk, scope_at(walk, scope)->parent)->paths == 0)
        scope = scope_at(walk, scope)->parent;
    walk->path.scope = scope;
}

bool paths_meet(struct walk *walk, const uint32_t *edges, size_t count, value_list *phis)
{
    const struct ir_function *function = &walk->frame->body->function;
    LLVMBasicBlockRef block = NULL;
    phis->count = 0;
    walk->path.taken = false;
    for (size_t at = 0; at < count; at++) {
        struct path *waiting = &walk->frame->edges[edges[at]];
        if (!waiting->taken)
            continue;
        const struct cfg_edge ends = function->graph.edges.items[edges[at]];
        block = function->blocks.items[ends.to];
        join_phis(walk, function->blocks.items[ends.from], block, phis);
        count_path(walk, waiting->scope, -1);
        merge(walk, &walk->path, waiting, block);
    }
    if (block)
        settle_scope(walk, block);
    return block != NULL;
}

typedef VEC(unsigned) way_list;

/* OpenMP tests that a loop has iterations before it shares them out. */
static bool shares_out_a_loop(LLVMBasicBlockRef block)
{
    LLVMValueRef call;
    return calls(block, "__kmpc_for_static_init", &call) ||
           calls(block, "__kmpc_dispatch_init", &call);
}

/* The successor that a terminator is sure to take, or -1. Exceptions are not followed. */
static int decided_way(struct walk *walk, LLVMValueRef last, form_id *test)
{
    if (LLVMIsAInvokeInst(last) || LLVMGetNumSuccessors(last) == 1)
        return 0;
    if (!LLVMIsABranchInst(last) && !LLVMIsASwitchInst(last))
        return -1;
    int64_t number;
    *test = walk_value(walk, LLVMGetOperand(last, 0)).form;
    if (!form_is_number(walk->terms, *test, &number))
        return LLVMIsABranchInst(last) && shares_out_a_loop(LLVMGetSuccessor(last, 0)) ? 0 : -1;
    if (LLVMIsABranchInst(last))
        return number == 0;
    for (unsigned way = 1; way < LLVMGetNumSuccessors(last); way++) {
        int64_t label;
        if (ir_constant(LLVMGetOperand(last, 2 * way), &label) && label == number)
            return (int)way;
    }
    return 0;
}

/* The ways that may be taken, but for those that can only end in an error while others need not. */
static way_list open_ways(struct walk *walk, uint32_t node, LLVMValueRef last, form_id *test)
{
    const struct body *body = walk->frame->body;
    const struct cfg_node *lists = &body->function.graph.nodes.items[node];
    const int decided = lists->out.count ? decided_way(walk, last, test) : -1;
    way_list ways = {0};
    for (unsigned way = 0; way < lists->out.count; way++) {
        const uint32_t to = body->function.graph.edges.items[lists->out.items[way]].to;
        if (decided >= 0 ? way == (unsigned)decided : body->succeeds[to] || !body->succeeds[node])
            vec_push(&ways, way);
    }
    return ways;
}

static const char *name_of_way(LLVMValueRef last, unsigned way)
{
    if (LLVMIsABranchInst(last))
        return way == 0 ? "if" : "else";
    return way == 0 ? "default" : "case";
}

static void branch(struct walk *walk, uint32_t node, LLVMValueRef last)
{
    const struct ir_function *function = &walk->frame->body->function;
    const uint32_t *rank = function->dominators.order.rank;
    form_id test = 0;
    way_list ways = open_ways(walk, node, last, &test);
    vec_each (const unsigned, way, &ways) {
        const uint32_t edge = function->graph.nodes.items[node].out.items[*way];
        const uint32_t to = function->graph.edges.items[edge].to;
        if (rank[to] <= rank[node] && !cfg_dominates(&function->dominators, to, node)) {
            walk_doubt(walk, DOUBT_JUMP);
            continue;
        }
        struct path *next = &walk->frame->edges[edge];
        *next = (struct path){true, walk->path.scope, {0}, test, *way == 0};
        if (way == vec_last(&ways)) {
            next->memory = walk->path.memory;
            walk->path.memory = (cells){0};
        } else {
            next->memory = cells_clone(&walk->path.memory);
        }
        /* A path that leaves a loop does not make the rest of its body conditional. */
        if (!cfg_loop_holds(&function->nest, function->nest.loop_of[node], to))
            continue;
        if (ways.count > 1)
            next->scope = walk_add_scope(walk, (struct scope){.kind = SCOPE_CONDITIONAL,
                                                              .parent = walk->path.scope,
                                                              .spot = walk_spot(walk, last),
                                                              .name = name_of_way(last, *way)});
        paths_keep_open(walk, next);
    }
    vec_free(&ways);
}

static void evaluate(struct walk *walk, LLVMValueRef instruction)
{
    if (ir_is_call(instruction))
        calls_evaluate(walk, instruction);
    else if (!memory_evaluate(walk, instruction) && !LLVMIsAPHINode(instruction) &&
             LLVMGetTypeKind(LLVMTypeOf(instruction)) != LLVMVoidTypeKind)
        walk_define(walk, instruction, arithmetic_evaluate(walk, instruction));
}

static void walk_block(struct walk *walk, uint32_t node)
{
    struct frame *frame = walk->frame;
    LLVMBasicBlockRef block = frame->body->function.blocks.items[node];
    each_instruction (instruction, block) {
        if (ir_is_annotation(instruction))
            continue;
        walk->steps++;
        evaluate(walk, instruction);
        if (!walk->path.taken)
            return;
    }
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    if (LLVMIsAReturnInst(last)) {
        if (LLVMGetNumOperands(last) > 0)
            frame->result =
                value_join(walk->terms, frame->result, walk_value(walk, LLVMGetOperand(last, 0)),
                           INTERN_WORDS(INPUT_RETURNED, frame->context));
        paths_keep_open(walk, &walk->path);
        paths_merge_into(walk, &frame->returned, frame->body);
    } else {
        branch(walk, node, last);
    }
    walk->path.taken = false;
}

void paths_walk_region(struct walk *walk, uint32_t loop)
{
    const struct ir_function *function = &walk->frame->body->function;
    const struct cfg_nest *nest = &function->nest;
    const bool whole = loop == CFG_NONE;
    const uint32_t *nodes =
        whole ? function->dominators.order.nodes : nest->loops.items[loop].nodes.items;
    const size_t count =
        whole ? function->dominators.order.count : nest->loops.items[loop].nodes.count;
    value_list phis = {0};
    walk_block(walk, nodes[0]);
    for (const uint32_t *node = nodes + 1; node < nodes + count; node++) {
        const struct cfg_node *lists = &function->graph.nodes.items[*node];
        const uint32_t headed = cfg_loop_headed_by(nest, *node);
        if (headed != CFG_NONE && nest->loops.items[headed].parent == loop) {
            loops_walk(walk, headed);
        } else if (nest->loop_of[*node] == loop &&
                   paths_meet(walk, lists->in.items, lists->in.count, &phis)) {
            LLVMValueRef phi = LLVMGetFirstInstruction(function->blocks.items[*node]);
            for (size_t at = 0; at < phis.count; at++, phi = LLVMGetNextInstruction(phi))
                walk_define(walk, phi, phis.items[at]);
            walk_block(walk, *node);
        }
    }
    vec_free(&phis);
}
