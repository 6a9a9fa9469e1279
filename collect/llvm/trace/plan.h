/*
 * The instrumentation plan of one function. It is complete before any code is added.
 *
 * Most scopes and accesses call a hook as they run. A nest, which is a loop without calls and all
 * that is inside it, does not. It keeps counts and bounds in registers, where the optimiser can
 * compute most of them in closed form, and reports once, at its exit.
 */
#ifndef COLLECT_LLVM_TRACE_PLAN_H
#define COLLECT_LLVM_TRACE_PLAN_H

#include "base/facts.h"
#include "collect/llvm/analysis/accesses.h"
#include "collect/llvm/analysis/calls.h"
#include "collect/llvm/analysis/names.h"
#include "collect/llvm/trace/emitter.h"

/* Scope 0 is the function. A parent comes before its children. */
struct scope {
    struct trace_point point;
    uint32_t parent;
    uint32_t head; /* its first node */
    uint32_t loop; /* itself, or the innermost loop around it that is a scope, or CFG_NONE */
    uint32_t body; /* of a loop: the node that begins an iteration */
    uint32_t nest; /* the scope of the nest that it is part of, or 0 */
    LLVMValueRef emitted;
};

struct member {
    LLVMValueRef instruction;
    int64_t offset; /* from the group's pointer */
    uint32_t width;
    bool writes;
};

/* Accesses in one basic block whose addresses differ by constants, so one hook serves for all. */
struct group {
    uint32_t node;
    LLVMValueRef pointer; /* of the first member */
    LLVMValueRef root;    /* its base pointer */
    VEC(struct member) members;
};

/* The copies without probes of a module's closed functions. */
struct copies {
    struct ir_module *module;
    struct map functions; /* each to its copy */
    value_list added;     /* callees first */
    LLVMDIBuilderRef describer;
};

struct plan {
    struct emitter *emitter;
    const struct copies *copies;
    struct map own; /* the instructions that are the program's, and no probe's */
    struct ir_function function;
    struct ir_exprs exprs;
    struct ir_names names;
    const char *name;
    VEC(struct group) groups; /* by node in reverse postorder, then by first member */
    value_list calls;         /* all that may access memory */
    value_list arrays;        /* the allocas that may be large */
    bool *calls_in;           /* by node */
    VEC(struct scope) scopes;
    uint32_t *scope_of; /* by node; CFG_NONE if it is never reached */
    LLVMValueRef frame; /* what the hook at the function's entry returns */
};

static inline struct scope *plan_scope_at(const struct plan *plan, uint32_t node)
{
    return &plan->scopes.items[plan->scope_of[node]];
}

static inline uint32_t plan_node_of(const struct plan *plan, LLVMValueRef instruction)
{
    return ir_node_of(&plan->function, LLVMGetInstructionParent(instruction));
}

static inline uint32_t plan_successor(const struct plan *plan, uint32_t node, size_t index)
{
    const struct cfg *graph = &plan->function.graph;
    return graph->edges.items[graph->nodes.items[node].out.items[index]].to;
}

static inline LLVMValueRef plan_terminator(const struct plan *plan, uint32_t node)
{
    return LLVMGetBasicBlockTerminator(plan->function.blocks.items[node]);
}

static inline LLVMValueRef plan_first_after_phis(const struct plan *plan, uint32_t node)
{
    LLVMValueRef first = LLVMGetFirstInstruction(plan->function.blocks.items[node]);
    while (LLVMIsAPHINode(first))
        first = LLVMGetNextInstruction(first);
    return first;
}

/* Adds a variable to the function's frame. The emitter's builder stays where it is. */
static inline LLVMValueRef plan_add_alloca(const struct plan *plan, LLVMTypeRef type)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(plan->function.module->context);
    LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(plan->function.blocks.items[0]));
    LLVMValueRef alloca = LLVMBuildAlloca(builder, type, "");
    LLVMDisposeBuilder(builder);
    return alloca;
}

/* pointers.c */

/* A pointer's base, even through the phis of a loop. */
LLVMValueRef pointer_root(LLVMValueRef pointer);

/* Whether a base may lie in a block that the runtime tracks. */
bool pointer_is_tracked(const struct ir_module *module, LLVMValueRef root);

/* The bytes of a global that is tracked, or of an alloca of fixed size; else 0. */
uint64_t pointer_fixed_size(const struct ir_module *module, LLVMValueRef root);

/* The bytes of the variable that `pointer` points into, if that has a pointer in it; else 0. */
uint32_t pointer_holder_size(const struct ir_module *module, LLVMValueRef pointer);

/* Whether a value changes in `loop` for any other reason than a store to a fixed address. */
bool pointer_moves(const struct ir_function *function, LLVMValueRef value, uint32_t loop);

/* Whether its offset is loaded from an address that moves in `loop`. */
bool pointer_is_gathered(const struct ir_function *function, LLVMValueRef pointer, uint32_t loop);

/* groups.c */

/* Whether a call touches none of the program's memory. */
bool groups_only_computes(LLVMValueRef call);

/* Finds the groups, the calls and the arrays. */
void groups_find(struct plan *plan);

/* Appends a point for each member, and gives the group a slot in its scope. */
void groups_describe(struct plan *plan, const struct group *group, uint32_t flags,
                     point_list *points);

/* Adds the hook of each group outside the nests. */
void groups_instrument(struct plan *plan);

/* scopes.c */

void scopes_find(struct plan *plan);

/* Whether `node` runs exactly once in each iteration of a loop. */
bool scopes_runs_each_iteration(const struct plan *plan, const struct scope *loop, uint32_t node);

/* variables.c */

typedef VEC(struct fact) fact_list;

/* Call this before a function's variables are promoted to registers. */
void variables_note(struct ir_module *module, LLVMValueRef function);

/* Their reads and writes in the order of the code, each with its variable's number. Free them. */
fact_list variables_take(LLVMValueRef function);

/* The first line after these that assigns a variable whose earlier value they read; or 0. */
uint32_t variables_next_assignment(const fact_list *accesses, uint32_t first_line,
                                   uint32_t last_line);

/* facts.c */

/* In the function itself, where the instruction is inlined from another; 0 if it has none. */
uint32_t facts_line_of(LLVMValueRef instruction);

/* Appends its facts to the name of each scope. */
void facts_find(struct plan *plan);

/* The name for the point of an access. `pointer` is used if the instruction is a call. */
const char *facts_of_access(struct plan *plan, LLVMValueRef instruction, LLVMValueRef pointer);

/* scope_hooks.c */

/* Adds the hooks of all scopes outside nests. Their points are final only after all else. */
void scopes_instrument(struct plan *plan);

/* Positions the builder at a node's first insertion point, or before its terminator. */
void scopes_go_to_start(const struct plan *plan, uint32_t node);
void scopes_go_to_end(const struct plan *plan, uint32_t node);

/* nests.c */

void nests_instrument(struct plan *plan);

/* copies.c */

typedef VEC(LLVMBasicBlockRef) block_list;

/* Copies those that are closed. Call it before any is instrumented. */
void copies_init(struct copies *copies, struct ir_module *module, const value_list *functions);

/* Removes the copies that nothing calls, and frees the rest of `copies`. */
void copies_finish(struct copies *copies);

bool copies_is_closed(const struct copies *copies, LLVMBasicBlockRef block);

/* Appends blocks to a function, with their `wanted` instructions or else all. Adds to `images`. */
void copies_of_blocks(const struct copies *copies, const block_list *blocks, LLVMValueRef function,
                      const struct map *wanted, struct map *images);

/* The copy of a value, or else the value itself; and that of a block, or else NULL. */
LLVMValueRef copies_value(const struct map *images, LLVMValueRef value);
LLVMBasicBlockRef copies_block(const struct map *images, LLVMBasicBlockRef block);

/* gaps.c */

/* Marks the loops that get a copy. */
void gaps_find(struct plan *plan);

/* It adds blocks, so it comes after all other instrumentation. */
void gaps_instrument(struct plan *plan);

/* calls.c */

/* Whether the code that a call of it reaches is sure to be this module's, and instrumented. */
bool calls_reach_instrumented(LLVMValueRef callee);

/* Why a function with a body cannot be instrumented, or NULL. */
const char *calls_obstacle_in(LLVMValueRef function);

/* "" for a call through a pointer. */
const char *calls_callee_name(LLVMValueRef call);

/* Calls a hook for an access that a call makes, with the `flags` and `width` of `wanted`. */
void calls_report(struct plan *plan, LLVMValueRef call, enum hook hook, struct trace_point wanted,
                  LLVMValueRef pointer, LLVMValueRef last_argument);

void calls_instrument(struct plan *plan);

/* escape.c */

/* Reports each argument of a call that may point to a block. */
void escape_report(struct plan *plan, LLVMValueRef call);

/*
 * Zeroes small structs that hold pointers when their lifetime starts. The runtime scans those that
 * escape, and would mistake a stale pointer in an unused part, as of a short string, for a use.
 */
void escape_clear_variables(struct plan *plan);

#endif
