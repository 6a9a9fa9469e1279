#include "collect/llvm/analysis/expressions.h"

#include "base/alloc.h"

enum {
    NARROWEST_INDEX = 32, /* bits; narrower integers do wrap in ordinary code */
    LONGEST_STEP_CHAIN = 32,
};

const struct ir_symbol *ir_symbol_at(const struct ir_exprs *exprs, uint32_t symbol)
{
    return &exprs->symbols.items[symbol - 1];
}

static uint32_t loop_of_symbol(const struct ir_exprs *exprs, uint32_t symbol)
{
    return AFFINE_IS_COUNTER(symbol) ? AFFINE_LOOP_OF(symbol)
                                     : ir_symbol_at(exprs, symbol)->varies_in;
}

bool ir_is_invariant(const struct ir_exprs *exprs, const struct affine *expr, uint32_t loop)
{
    uint32_t symbols[AFFINE_MAX_TERMS * AFFINE_MAX_FACTORS];
    for (uint32_t at = affine_symbols(expr, symbols); at-- > 0;) {
        const uint32_t varies_in = loop_of_symbol(exprs, symbols[at]);
        if (varies_in != CFG_NONE && cfg_loop_encloses(&exprs->function->nest, loop, varies_in))
            return false;
    }
    return expr->known;
}

bool ir_progression(const struct ir_exprs *exprs, const struct affine *expr, uint32_t loop,
                    struct affine *start, struct affine *step)
{
    return affine_split(expr, AFFINE_COUNTER(loop), start, step) &&
           ir_is_invariant(exprs, start, loop) && ir_is_invariant(exprs, step, loop);
}

/* Whether an instruction's result follows from its operands alone. */
static bool is_pure(LLVMValueRef value)
{
    return LLVMIsABinaryOperator(value) || LLVMIsACastInst(value) || LLVMIsACmpInst(value) ||
           LLVMIsASelectInst(value) || LLVMIsAGetElementPtrInst(value);
}

/* Whether a load or pure instruction may change during `loop`. */
static bool varies_during(struct ir_exprs *exprs, LLVMValueRef value, uint32_t loop)
{
    bool varies = LLVMIsALoadInst(value) &&
                  ir_writes_reach(&exprs->loop_writes[loop], exprs->function->module, value);
    for (unsigned at = 0; at < (unsigned)LLVMGetNumOperands(value); at++) {
        const struct affine operand =
            ir_expr(exprs, LLVMGetOperand(value, at), ir_loop_of(exprs->function, value));
        varies |= !ir_is_invariant(exprs, &operand, loop);
    }
    return varies;
}

static struct affine as_symbol(struct ir_exprs *exprs, LLVMValueRef value)
{
    if (!map_get(&exprs->symbol_of, IR_KEY(value))) {
        struct ir_symbol symbol = {value, ir_loop_of(exprs->function, value)};
        if (is_pure(value) || LLVMIsALoadInst(value))
            while (symbol.varies_in != CFG_NONE && !varies_during(exprs, value, symbol.varies_in))
                symbol.varies_in = exprs->function->nest.loops.items[symbol.varies_in].parent;
        vec_push(&exprs->symbols, symbol);
        map_set(&exprs->symbol_of, IR_KEY(value), exprs->symbols.count);
    }
    return affine_symbol((uint32_t)map_get(&exprs->symbol_of, IR_KEY(value)));
}

static struct affine gep_offset(struct ir_exprs *exprs, LLVMValueRef gep, uint32_t loop)
{
    struct ir_offset offset;
    if (!ir_gep_offset(exprs->function->module, gep, &offset))
        return (struct affine){0};
    struct affine sum = affine_constant(offset.constant);
    for (unsigned at = 0; at < offset.count; at++) {
        struct affine part = ir_expr(exprs, offset.indices[at].value, loop);
        part = affine_scale(&part, offset.indices[at].scale);
        sum = affine_add(&sum, &part);
    }
    return sum;
}

static bool keeps_index(LLVMValueRef cast)
{
    LLVMValueRef operand = LLVMGetOperand(cast, 0);
    return (ir_is_pointer(cast) || ir_integer_width(cast) >= NARROWEST_INDEX) &&
           (ir_is_pointer(operand) || ir_integer_width(operand) >= NARROWEST_INDEX);
}

/* One instruction of the chain from a phi to its next value: its increment, and its predecessor. */
static LLVMValueRef follow_step(struct ir_exprs *exprs, LLVMValueRef link, LLVMValueRef phi,
                                struct affine *added)
{
    const uint32_t loop = ir_loop_of(exprs->function, phi);
    const LLVMOpcode opcode = ir_opcode(link);
    *added = affine_constant(0);
    if (opcode == LLVMGetElementPtr) {
        *added = gep_offset(exprs, link, loop);
    } else if (opcode == LLVMAdd || opcode == LLVMSub) {
        const unsigned chain = opcode == LLVMAdd && LLVMGetOperand(link, 1) == phi;
        *added = ir_expr(exprs, LLVMGetOperand(link, 1 - chain), loop);
        *added = affine_scale(added, opcode == LLVMSub ? -1 : 1);
        return LLVMGetOperand(link, chain);
    } else if (!LLVMIsACastInst(link) || !keeps_index(link)) {
        return NULL;
    }
    return LLVMGetOperand(link, 0);
}

/* Unknown unless the phi is an induction variable of the loop whose header holds it. */
static struct affine induction_expr(struct ir_exprs *exprs, LLVMValueRef phi)
{
    const struct ir_function *function = exprs->function;
    const uint32_t node = ir_node_of(function, LLVMGetInstructionParent(phi));
    const uint32_t loop = node == CFG_NONE ? node : cfg_loop_headed_by(&function->nest, node);
    if (loop == CFG_NONE || !ir_preheader(function, loop) || !ir_latch(function, loop))
        return (struct affine){0};

    struct affine step = affine_constant(0);
    LLVMValueRef link = ir_incoming(phi, ir_latch(function, loop));
    for (int length = 0; link && link != phi && length < LONGEST_STEP_CHAIN; length++) {
        struct affine added;
        link = follow_step(exprs, link, phi, &added);
        step = affine_add(&step, &added);
    }
    if (link != phi || !ir_is_invariant(exprs, &step, loop))
        return (struct affine){0};
    const struct affine start = ir_expr(exprs, ir_incoming(phi, ir_preheader(function, loop)),
                                        function->nest.loops.items[loop].parent);
    const struct affine counter = affine_symbol(AFFINE_COUNTER(loop));
    const struct affine growth = affine_multiply(&step, &counter);
    return affine_add(&start, &growth);
}

static bool has_counter(const struct affine *expr)
{
    return expr->count > 0 && AFFINE_IS_COUNTER(expr->terms[expr->count - 1].factors[0]);
}

static struct affine derive(struct ir_exprs *exprs, LLVMValueRef value)
{
    const struct affine unknown = {0};
    const LLVMOpcode opcode = ir_opcode(value);
    const uint32_t loop = ir_loop_of(exprs->function, value);
    const unsigned width = ir_integer_width(value);
    if (!ir_is_pointer(value) && (width < NARROWEST_INDEX || width > 64))
        return unknown;
    if (opcode == LLVMPHI)
        return induction_expr(exprs, value);
    if (!is_pure(value) && !LLVMIsAConstantExpr(value))
        return unknown;

    const struct affine first = ir_expr(exprs, LLVMGetOperand(value, 0), loop);
    struct affine second = unknown;
    if (opcode == LLVMGetElementPtr)
        second = gep_offset(exprs, value, loop);
    else if (LLVMGetNumOperands(value) == 2)
        second = ir_expr(exprs, LLVMGetOperand(value, 1), loop);
    switch (opcode) {
    case LLVMGetElementPtr:
    case LLVMAdd:
        return affine_add(&first, &second);
    case LLVMSub:
        return affine_subtract(&first, &second);
    case LLVMMul:
        return affine_multiply(&first, &second);
    case LLVMShl:
        return affine_is_constant(&second) && (uint64_t)second.constant < width - 1
                   ? affine_scale(&first, INT64_C(1) << second.constant)
                   : unknown;
    case LLVMSExt:
    case LLVMBitCast:
        return keeps_index(value) ? first : unknown;
    case LLVMZExt:
    case LLVMTrunc:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
        /* Without a counter, a symbol of its own is as useful and assumes nothing. */
        return keeps_index(value) && has_counter(&first) ? first : unknown;
    default:
        return unknown;
    }
}

struct affine ir_expr(struct ir_exprs *exprs, LLVMValueRef value, uint32_t loop)
{
    int64_t number;
    if (ir_constant(value, &number))
        return affine_constant(number);
    uint64_t place = map_get(&exprs->expr_of, IR_KEY(value));
    if (!place) {
        /* It is unknown while it is derived, so a value that depends on itself is a symbol. */
        vec_push(&exprs->exprs, (struct affine){0});
        place = exprs->exprs.count;
        map_set(&exprs->expr_of, IR_KEY(value), place);
        const struct affine derived = derive(exprs, value);
        exprs->exprs.items[place - 1] = derived;
    }
    const struct affine *expr = &exprs->exprs.items[place - 1];
    uint32_t symbols[AFFINE_MAX_TERMS * AFFINE_MAX_FACTORS];
    for (uint32_t at = affine_symbols(expr, symbols); at-- > 0;)
        if (AFFINE_IS_COUNTER(symbols[at]) &&
            !cfg_loop_encloses(&exprs->function->nest, AFFINE_LOOP_OF(symbols[at]), loop))
            return as_symbol(exprs, value);
    return expr->known ? *expr : as_symbol(exprs, value);
}

void ir_exprs_init(struct ir_exprs *exprs, const struct ir_function *function)
{
    const struct cfg_nest *nest = &function->nest;
    *exprs = (struct ir_exprs){
        .function = function,
        .loop_writes = NEW_ARRAY(struct ir_writes, nest->loops.count),
    };
    for (size_t loop = 0; loop < nest->loops.count; loop++)
        vec_each (const uint32_t, node, &nest->loops.items[loop].nodes)
            each_instruction (instruction, function->blocks.items[*node])
                ir_writes_add(&exprs->loop_writes[loop], function->module, instruction);

    /* Taking definitions before their uses keeps the recursion shallow. */
    const struct cfg_order *order = &function->dominators.order;
    for (uint32_t rank = 0; rank < order->count; rank++)
        each_instruction (instruction, function->blocks.items[order->nodes[rank]])
            if (ir_is_pointer(instruction) || ir_integer_width(instruction))
                ir_expr(exprs, instruction, nest->loop_of[order->nodes[rank]]);
}

void ir_exprs_free(struct ir_exprs *exprs)
{
    for (size_t loop = 0; loop < exprs->function->nest.loops.count; loop++)
        ir_writes_free(&exprs->loop_writes[loop]);
    free(exprs->loop_writes);
    map_free(&exprs->expr_of);
    map_free(&exprs->symbol_of);
    vec_free(&exprs->exprs);
    vec_free(&exprs->symbols);
}
