/* The test of control flow, calls and values in registers. */
#include "collect/llvm/analysis/interchange.h"

#include "collect/llvm/analysis/calls.h"
#include "collect/llvm/analysis/trips.h"

const char *ir_base_name(const struct ir_names *names, LLVMValueRef pointer)
{
    LLVMValueRef root = ir_pointer_root(pointer);
    const char *whole = ir_name_of_whole(names, root).path;
    const char *name = whole ? whole : ir_name_of_value(names, root).path;
    return name ? name : "";
}

enum side interchange_side(const struct interchange *test, LLVMValueRef instruction, uint32_t level)
{
    const struct ir_function *function = test->exprs->function;
    const uint32_t node = ir_node_of(function, LLVMGetInstructionParent(instruction));
    const uint32_t header = function->nest.loops.items[test->loops[level]].header;
    if (cfg_loop_holds(&function->nest, test->loops[level], node))
        return SIDE_INSIDE;
    return cfg_dominates(&function->dominators, header, node) ? SIDE_AFTER : SIDE_BEFORE;
}

void interchange_object(struct interchange *test, enum interchange_verdict verdict,
                        const char *name)
{
    if (verdict <= test->verdict)
        return;
    test->verdict = verdict;
    test->obstacle = name ? name : "";
}

/* Numbers the runs of statements that distribution separates. Only the inner loop's is 0. */
static uint32_t part_of(const struct interchange *test, LLVMValueRef instruction)
{
    for (uint32_t level = 1; level <= test->levels; level++)
        if (interchange_side(test, instruction, level) != SIDE_INSIDE)
            return 2 * level + (interchange_side(test, instruction, level) == SIDE_AFTER);
    return 0;
}

static bool is_in_nest(const struct interchange *test, LLVMValueRef value)
{
    return interchange_side(test, value, 0) == SIDE_INSIDE;
}

/*
 * Dependences are tested on counters from 0. Those hide a reversal if the loop's own variable
 * starts further back in each iteration of the outer loop.
 */
static bool starts_further_back(struct interchange *test, uint32_t level)
{
    const struct ir_function *function = test->exprs->function;
    const uint32_t loop = test->loops[level];
    each_instruction (phi, function->blocks.items[function->nest.loops.items[loop].header]) {
        if (!LLVMIsAPHINode(phi) || !ir_integer_width(phi))
            continue;
        const struct affine value = ir_expr(test->exprs, phi, loop);
        struct affine rest;
        struct affine own;
        struct affine outer;
        if (!affine_mentions(&value, AFFINE_COUNTER(test->loops[0])))
            continue;
        test->flags |= INTERCHANGE_TRIANGULAR;
        if (affine_split(&value, AFFINE_COUNTER(loop), &rest, &own) &&
            affine_split(&value, AFFINE_COUNTER(test->loops[0]), &rest, &outer) &&
            (!affine_is_constant(&own) || !affine_is_constant(&outer) ||
             (own.constant < 0) != (outer.constant < 0)))
            return true;
    }
    return false;
}

static void test_bounds(struct interchange *test, uint32_t level)
{
    const struct ir_function *function = test->exprs->function;
    const struct cfg_loop *loop = &function->nest.loops.items[test->loops[level]];
    const uint32_t counter = AFFINE_COUNTER(test->loops[0]);
    struct ir_trips trips;
    if (!ir_loop_trips(test->exprs, test->loops[level], &trips) ||
        (level &&
         !cfg_in_every_iteration(&function->graph, &function->dominators,
                                 &function->nest.loops.items[loop->parent], loop->header))) {
        interchange_object(test, INTERCHANGE_BOUNDS, NULL);
        return;
    }
    if (level && starts_further_back(test, level))
        interchange_object(test, INTERCHANGE_BOUNDS, NULL);
    test->flags |= affine_mentions(&trips.distance, counter) ? INTERCHANGE_TRIANGULAR : 0;
    for (uint32_t at = 0; at < level; at++)
        trips.distance = affine_substitute(&trips.distance, AFFINE_COUNTER(test->loops[at]),
                                           &(struct affine){.known = true});
    /* As in a sparse matrix, whose rows have lengths of their own. */
    if (!ir_is_invariant(test->exprs, &trips.distance, test->loops[0]))
        interchange_object(test, INTERCHANGE_FORBIDDEN, NULL);
}

static bool is_recurrence(const struct interchange *test, LLVMValueRef value, uint32_t level)
{
    const struct ir_function *function = test->exprs->function;
    const uint32_t loop = test->loops[level];
    if (!LLVMIsAPHINode(value) ||
        LLVMGetInstructionParent(value) !=
            function->blocks.items[function->nest.loops.items[loop].header])
        return false;
    const struct affine expr = ir_expr(test->exprs, value, loop);
    return !affine_mentions(&expr, AFFINE_COUNTER(loop));
}

/* Whether `user` only adds something else to `value`, or passes it on. */
static bool accumulates(LLVMValueRef user, LLVMValueRef value)
{
    const LLVMOpcode opcode = ir_opcode(user);
    return opcode == LLVMPHI ||
           ((opcode == LLVMAdd || opcode == LLVMFAdd) &&
            LLVMGetOperand(user, 0) != LLVMGetOperand(user, 1)) ||
           ((opcode == LLVMSub || opcode == LLVMFSub) && LLVMGetOperand(user, 1) != value);
}

/* A value that one iteration of the outer loop hands to the next. Adds its uses to `carried`. */
static void test_recurrence(struct interchange *test, LLVMValueRef phi, struct map *carried)
{
    enum {
        AFTER_INNER_LOOPS = 3
    };
    bool is_sum = true;
    bool is_stored = false;
    bool keeps_order = true;
    struct map seen = {0};
    ir_values pending = {0};
    for (vec_push(&pending, phi); pending.count;) {
        LLVMValueRef value = pending.items[--pending.count];
        each_use (use, value) {
            LLVMValueRef user = LLVMGetUser(use);
            if (user == phi || !is_in_nest(test, user))
                continue;
            const bool is_again = map_get(&seen, IR_KEY(user));
            is_sum = is_sum && accumulates(user, value) && (!is_again || LLVMIsAPHINode(user));
            is_stored = is_stored || LLVMIsAStoreInst(user);
            keeps_order = keeps_order && part_of(test, user) == AFTER_INNER_LOOPS;
            map_set(&seen, IR_KEY(user), true);
            map_set(carried, IR_KEY(user), true);
            if (!is_again)
                vec_push(&pending, user);
        }
    }
    map_set(carried, IR_KEY(phi), true);
    map_free(&seen);
    vec_free(&pending);
    if (!keeps_order && !(is_sum && ir_integer_width(phi)))
        interchange_object(test, is_stored ? INTERCHANGE_FORBIDDEN : INTERCHANGE_REORDERS,
                           ir_name_of_value(test->names, phi).text);
}

/* Whether a value must outlive its part or iteration, and cannot be computed again from counters.
 */
static bool needs_array(const struct interchange *test, LLVMValueRef value)
{
    for (uint32_t level = 1; level <= test->levels; level++)
        if (is_recurrence(test, value, level))
            return true;
    if (!LLVMIsALoadInst(value) && (ir_is_pointer(value) || ir_integer_width(value)))
        return false;
    each_use (use, value)
        if (is_in_nest(test, LLVMGetUser(use)) &&
            part_of(test, LLVMGetUser(use)) != part_of(test, value))
            return true;
    return false;
}

static void test_instruction(struct interchange *test, LLVMValueRef instruction,
                             const struct map *carried, struct map *named)
{
    const struct ir_known *known = ir_known_call(instruction);
    if (ir_is_annotation(instruction))
        return;
    if (ir_is_call(instruction) && !(known && known->effect == IR_COMPUTES))
        interchange_object(test, INTERCHANGE_CALLS,
                           ir_callee_label(test->names->module, instruction));
    if (LLVMIsAStoreInst(instruction) && part_of(test, instruction))
        test->flags |= INTERCHANGE_SPLITS;
    if (map_get(carried, IR_KEY(instruction)) || !needs_array(test, instruction))
        return;
    test->flags |= INTERCHANGE_SPLITS;
    const char *name = ir_name_of_value(test->names, instruction).text;
    if (name && !map_get(named, IR_KEY(name)))
        bytes_printf(&test->scalars, "%s%s", test->scalars.length ? ", " : "", name);
    map_set(named, IR_KEY(name), true);
}

struct interchange interchange_test(struct ir_exprs *exprs, const struct ir_names *names,
                                    uint32_t inner, uint32_t levels)
{
    const struct ir_function *function = exprs->function;
    struct interchange test = {exprs, names, .levels = levels};
    for (uint32_t level = levels + 1; level-- > 0; inner = function->nest.loops.items[inner].parent)
        test.loops[level] = inner;
    for (uint32_t level = 0; level <= levels; level++)
        test_bounds(&test, level);

    const struct cfg_loop *outer = &function->nest.loops.items[test.loops[0]];
    struct map carried = {0};
    struct map named = {0};
    each_instruction (instruction, function->blocks.items[outer->header])
        if (is_recurrence(&test, instruction, 0))
            test_recurrence(&test, instruction, &carried);
    vec_each (const uint32_t, node, &outer->nodes)
        each_instruction (instruction, function->blocks.items[*node])
            test_instruction(&test, instruction, &carried, &named);
    map_free(&carried);
    map_free(&named);
    interchange_test_memory(&test);
    return test;
}
