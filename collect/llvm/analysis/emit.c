#include "collect/llvm/analysis/emit.h"

struct emission {
    struct ir_exprs *exprs;
    uint32_t node;
    const LLVMValueRef *counters;
    LLVMBuilderRef builder;
    LLVMTypeRef word;
};

static bool is_available(const struct ir_function *function, LLVMValueRef value, uint32_t node)
{
    return !LLVMIsAInstruction(value) ||
           cfg_dominates(&function->dominators,
                         ir_node_of(function, LLVMGetInstructionParent(value)), node);
}

bool ir_expr_is_available(const struct ir_exprs *exprs, const struct affine *expr, uint32_t node)
{
    uint32_t symbols[AFFINE_MAX_TERMS * AFFINE_MAX_FACTORS];
    for (uint32_t at = affine_symbols(expr, symbols); at-- > 0;)
        if (!AFFINE_IS_COUNTER(symbols[at]) &&
            !is_available(exprs->function, ir_symbol_at(exprs, symbols[at])->value, node))
            return false;
    return true;
}

static LLVMValueRef emit_sum(const struct emission *emission, const struct affine *expr);

/* An invariant value in its own type, as a copy of its instruction if necessary. */
static LLVMValueRef emit_value(const struct emission *emission, LLVMValueRef value)
{
    const struct ir_function *function = emission->exprs->function;
    if (is_available(function, value, emission->node))
        return value;
    /* The operands of a sum may vary and cancel, so it is built from its expression. */
    const struct affine expr = ir_expr(emission->exprs, value, ir_loop_of(function, value));
    const uint64_t own_symbol = map_get(&emission->exprs->symbol_of, IR_KEY(value));
    if (!own_symbol || !affine_mentions(&expr, (uint32_t)own_symbol)) {
        LLVMValueRef sum = emit_sum(emission, &expr);
        return ir_is_pointer(value)
                   ? LLVMBuildIntToPtr(emission->builder, sum, LLVMTypeOf(value), "")
                   : LLVMBuildIntCast2(emission->builder, sum, LLVMTypeOf(value), true, "");
    }
    LLVMValueRef copy = LLVMInstructionClone(value);
    for (unsigned at = 0; at < (unsigned)LLVMGetNumOperands(value); at++)
        LLVMSetOperand(copy, at, emit_value(emission, LLVMGetOperand(value, at)));
    LLVMInsertIntoBuilder(emission->builder, copy);
    return copy;
}

static LLVMValueRef emit_symbol(const struct emission *emission, uint32_t symbol)
{
    if (AFFINE_IS_COUNTER(symbol))
        return emission->counters[AFFINE_LOOP_OF(symbol)];
    LLVMValueRef value = emit_value(emission, ir_symbol_at(emission->exprs, symbol)->value);
    return ir_is_pointer(value) ? LLVMBuildPtrToInt(emission->builder, value, emission->word, "")
                                : LLVMBuildIntCast2(emission->builder, value, emission->word,
                                                    ir_integer_width(value) > 1, "");
}

static LLVMValueRef emit_sum(const struct emission *emission, const struct affine *expr)
{
    LLVMValueRef sum = LLVMConstInt(emission->word, (uint64_t)expr->constant, true);
    for (const struct affine_term *term = expr->terms; term < expr->terms + expr->count; term++) {
        LLVMValueRef product = LLVMConstInt(emission->word, (uint64_t)term->coefficient, true);
        for (int at = 0; at < AFFINE_MAX_FACTORS && term->factors[at] != 0; at++)
            product = LLVMBuildMul(emission->builder, emit_symbol(emission, term->factors[at]),
                                   product, "");
        sum = LLVMBuildAdd(emission->builder, product, sum, "");
    }
    return sum;
}

LLVMValueRef ir_emit_expr(struct ir_exprs *exprs, const struct affine *expr, uint32_t node,
                          const LLVMValueRef *counters, LLVMBuilderRef builder)
{
    const struct emission emission = {exprs, node, counters, builder,
                                      LLVMInt64TypeInContext(exprs->function->module->context)};
    return emit_sum(&emission, expr);
}
