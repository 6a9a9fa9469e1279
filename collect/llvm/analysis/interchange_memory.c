/*
 * The test of loads and stores. Two accesses to one address, in an earlier and a later iteration of
 * the outer loop, change their order if the second comes first in the loops further in.
 */
#include "collect/llvm/analysis/accesses.h"
#include "collect/llvm/analysis/inequalities.h"
#include "collect/llvm/analysis/interchange.h"
#include "collect/llvm/analysis/trips.h"

/* Bounds the time of a compilation. Pairs past it are undecided. */
enum {
    MOST_PAIRS = 1 << 10
};

struct reference {
    LLVMValueRef instruction;
    struct ir_access access;
    struct affine address;
    const char *name; /* of its base */
    uint32_t base;    /* the symbol; 0 if the address is not affine in the counters */
};

struct load {
    struct affine address;
    LLVMValueRef value;
};

struct memory_test {
    struct interchange *test;
    const struct ir_function *function;
    VEC(struct reference) references;
    VEC(struct load) loads; /* of the values that the nest does not change */
    affine_list system;
    bool lacks_bounds;
    size_t pairs;
};

static bool are_equal(const struct affine *a, const struct affine *b)
{
    const struct affine difference = affine_subtract(a, b);
    return affine_is_constant(&difference) && difference.constant == 0;
}

static bool stays(const struct memory_test *memory, uint32_t symbol)
{
    const struct affine alone = affine_symbol(symbol);
    return ir_is_invariant(memory->test->exprs, &alone, memory->test->loops[0]);
}

static struct affine canonical(struct memory_test *memory, struct affine expr);

static struct affine canonical_of(struct memory_test *memory, LLVMValueRef value, LLVMValueRef user)
{
    return canonical(memory,
                     ir_expr(memory->test->exprs, value, ir_loop_of(memory->function, user)));
}

/* One symbol for all the loads of a variable, and for its casts. */
static struct affine canonical_symbol(struct memory_test *memory, uint32_t symbol)
{
    LLVMValueRef value = ir_symbol_at(memory->test->exprs, symbol)->value;
    if (LLVMIsAZExtInst(value) && ir_integer_width(LLVMGetOperand(value, 0)) >= 32)
        return canonical_of(memory, LLVMGetOperand(value, 0), value);
    if (!LLVMIsALoadInst(value) || interchange_side(memory->test, value, 0) != SIDE_INSIDE)
        return affine_symbol(symbol);
    const struct affine address = canonical_of(memory, LLVMGetOperand(value, 0), value);
    vec_each (const struct load, load, &memory->loads)
        if (LLVMTypeOf(load->value) == LLVMTypeOf(value) && are_equal(&load->address, &address))
            return ir_expr(memory->test->exprs, load->value, CFG_NONE);
    vec_push(&memory->loads, (struct load){address, value});
    return affine_symbol(symbol);
}

/* Unknown if anything but a counter changes it during the nest. */
static struct affine canonical(struct memory_test *memory, struct affine expr)
{
    uint32_t symbols[AFFINE_MAX_TERMS * AFFINE_MAX_FACTORS];
    for (uint32_t at = affine_symbols(&expr, symbols); at-- > 0;) {
        if (AFFINE_IS_COUNTER(symbols[at]))
            continue;
        if (!stays(memory, symbols[at]))
            return (struct affine){0};
        const struct affine value = canonical_symbol(memory, symbols[at]);
        expr = affine_substitute(&expr, symbols[at], &value);
    }
    return expr;
}

static void add_reference(struct memory_test *memory, LLVMValueRef instruction)
{
    struct reference reference = {.instruction = instruction};
    if (!ir_access_of(memory->function->module, instruction, &reference.access))
        return;
    reference.name = ir_base_name(memory->test->names, reference.access.pointer);
    reference.address = canonical_of(memory, reference.access.pointer, instruction);
    for (uint32_t at = 0; at < reference.address.count; at++) {
        const uint32_t symbol = reference.address.terms[at].factors[0];
        if (!AFFINE_IS_COUNTER(symbol) &&
            ir_is_pointer(ir_symbol_at(memory->test->exprs, symbol)->value))
            reference.base = symbol;
    }
    vec_push(&memory->references, reference);
}

/* The later access has counters of its own for the loops of the nest. */
static struct affine in_later(const struct memory_test *memory, struct affine expr)
{
    const struct cfg_nest *nest = &memory->function->nest;
    uint32_t symbols[AFFINE_MAX_TERMS * AFFINE_MAX_FACTORS];
    for (uint32_t at = affine_symbols(&expr, symbols); at-- > 0;) {
        if (!AFFINE_IS_COUNTER(symbols[at]) || stays(memory, symbols[at]))
            continue;
        const struct affine own = affine_symbol(symbols[at] + (uint32_t)nest->loops.count);
        expr = affine_substitute(&expr, symbols[at], &own);
    }
    return expr;
}

static void require(struct memory_test *memory, struct affine at_least_0, bool is_later)
{
    if (at_least_0.known)
        vec_push(&memory->system, is_later ? in_later(memory, at_least_0) : at_least_0);
}

/* How many iterations of a loop follow that of a node in it, scaled by its step; or unknown. */
static struct affine distance_left(struct memory_test *memory, uint32_t loop, uint32_t node)
{
    const struct ir_function *function = memory->function;
    const struct cfg_loop *found = &function->nest.loops.items[loop];
    struct ir_trips trips;
    if (!ir_loop_trips(memory->test->exprs, loop, &trips) || found->exits.count != 1 ||
        function->graph.edges.items[*found->exits.items].from != found->header ||
        node == found->header)
        return (struct affine){0};
    const struct affine counter = affine_symbol(AFFINE_COUNTER(loop));
    const struct affine done = affine_multiply(&counter, &trips.step);
    const struct affine left = affine_subtract(&trips.distance, &done);
    return canonical(memory, affine_offset(&left, -1));
}

/* The language promises that a subscript stays within the length of its array type. */
static void add_dimensions(struct memory_test *memory, const struct reference *reference,
                           bool is_later)
{
    for (LLVMValueRef gep = ir_strip_casts(reference->access.pointer);
         ir_opcode(gep) == LLVMGetElementPtr; gep = ir_strip_casts(LLVMGetOperand(gep, 0))) {
        LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
        for (int at = 2; at < LLVMGetNumOperands(gep) && LLVMGetTypeKind(type) == LLVMArrayTypeKind;
             at++, type = LLVMGetElementType(type)) {
            /* A short array at the end of a struct may stand for a longer one. */
            if (LLVMGetArrayLength(type) < 2)
                continue;
            const struct affine index =
                canonical_of(memory, LLVMGetOperand(gep, (unsigned)at), reference->instruction);
            const struct affine last = affine_constant((int64_t)LLVMGetArrayLength(type) - 1);
            require(memory, index, is_later);
            require(memory, affine_subtract(&last, &index), is_later);
        }
    }
}

static void add_bounds(struct memory_test *memory, const struct reference *reference, bool is_later)
{
    const struct ir_function *function = memory->function;
    const uint32_t node = ir_node_of(function, LLVMGetInstructionParent(reference->instruction));
    add_dimensions(memory, reference, is_later);
    for (uint32_t loop = function->nest.loop_of[node]; loop != CFG_NONE;
         loop = function->nest.loops.items[loop].parent) {
        const struct affine left = distance_left(memory, loop, node);
        require(memory, affine_symbol(AFFINE_COUNTER(loop)), is_later);
        require(memory, left, is_later);
        memory->lacks_bounds |= !left.known && !stays(memory, AFFINE_COUNTER(loop));
    }
}

/* Requires sign * (the later access's counter - the earlier's) >= least. */
static void add_order(struct memory_test *memory, uint32_t level, int64_t sign, int64_t least)
{
    const struct affine earlier = affine_symbol(AFFINE_COUNTER(memory->test->loops[level]));
    const struct affine later = in_later(memory, earlier);
    struct affine distance = affine_subtract(&later, &earlier);
    distance = affine_scale(&distance, sign);
    vec_push(&memory->system, affine_offset(&distance, -least));
}

static enum solvability may_overlap(struct memory_test *memory, const struct reference *earlier,
                                    const struct reference *later)
{
    const struct affine address = in_later(memory, later->address);
    struct affine difference = affine_subtract(&earlier->address, &address);
    const struct affine in_elements = affine_divide(&difference, earlier->access.width);
    if (earlier->access.width == later->access.width && in_elements.known)
        return inequalities_solve(&memory->system, &in_elements);

    vec_push(&memory->system, affine_offset(&difference, (int64_t)earlier->access.width - 1));
    difference = affine_scale(&difference, -1);
    vec_push(&memory->system, affine_offset(&difference, (int64_t)later->access.width - 1));
    const bool may = inequalities_solve(&memory->system, &(struct affine){.known = true});
    memory->system.count -= 2;
    return may ? PERHAPS_SOLVABLE : UNSOLVABLE;
}

static enum solvability may_be_reversed(struct memory_test *memory, const struct reference *earlier,
                                        const struct reference *later)
{
    memory->system.count = 0;
    memory->lacks_bounds = false;
    add_bounds(memory, earlier, false);
    add_bounds(memory, later, true);
    add_order(memory, 0, 1, 1);
    enum solvability result = UNSOLVABLE;
    for (uint32_t level = 1; level <= memory->test->levels; level++) {
        const enum side first = interchange_side(memory->test, earlier->instruction, level);
        const enum side second = interchange_side(memory->test, later->instruction, level);
        const bool share_loop = first == SIDE_INSIDE && second == SIDE_INSIDE;
        if (share_loop)
            add_order(memory, level, -1, 1);
        const enum solvability here =
            share_loop || second < first ? may_overlap(memory, earlier, later) : UNSOLVABLE;
        result = MAX(result, here);
        if (!share_loop)
            break;
        memory->system.count--;
        add_order(memory, level, 1, 0);
        add_order(memory, level, -1, 0);
    }
    return memory->lacks_bounds ? MIN(result, PERHAPS_SOLVABLE) : result;
}

static void test_pair(struct memory_test *memory, const struct reference *earlier,
                      const struct reference *later)
{
    /* Whether bases of different names overlap is left to the run. */
    enum solvability result =
        strcmp(earlier->name, later->name) == 0 ? PERHAPS_SOLVABLE : UNSOLVABLE;
    if (earlier->base && earlier->base == later->base)
        result = memory->pairs++ < MOST_PAIRS ? may_be_reversed(memory, earlier, later)
                                              : PERHAPS_SOLVABLE;
    if (result)
        interchange_object(memory->test,
                           result == SOLVABLE ? INTERCHANGE_FORBIDDEN : INTERCHANGE_SUBSCRIPTS,
                           earlier->name);
}

void interchange_test_memory(struct interchange *test)
{
    const struct ir_function *function = test->exprs->function;
    struct memory_test memory = {.test = test, .function = function};
    vec_each (const uint32_t, node, &function->nest.loops.items[test->loops[0]].nodes)
        each_instruction (instruction, function->blocks.items[*node])
            add_reference(&memory, instruction);
    vec_each (const struct reference, earlier, &memory.references)
        vec_each (const struct reference, later, &memory.references)
            if ((earlier->access.writes || later->access.writes) &&
                test->verdict != INTERCHANGE_FORBIDDEN)
                test_pair(&memory, earlier, later);
    vec_free(&memory.references);
    vec_free(&memory.loads);
    vec_free(&memory.system);
}
