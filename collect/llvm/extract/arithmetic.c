/*
 * Constants are folded with machine arithmetic. Symbolic expressions are assumed not to overflow.
 */
#include "collect/llvm/extract/interpreter.h"

uint64_t arithmetic_unsigned(int64_t number, unsigned width)
{
    return width == 0 || width >= 64 ? (uint64_t)number
                                     : (uint64_t)number & ((UINT64_C(1) << width) - 1);
}

/* Integers are kept sign-extended, except that a boolean is 0 or 1. */
static int64_t wrapped(uint64_t bits, unsigned width)
{
    if (width <= 1 || width >= 64)
        return (int64_t)arithmetic_unsigned((int64_t)bits, width);
    const uint64_t sign = UINT64_C(1) << (width - 1);
    return (int64_t)((arithmetic_unsigned((int64_t)bits, width) ^ sign) - sign);
}

struct value arithmetic_opaque(struct interpreter *interp, const char *operation, struct value a,
                               struct value b)
{
    return (struct value){expr_of_operation(interp->domain, operation, a.expr, b.expr),
                          set_union(interp->domain, a.targets, b.targets)};
}

expr_id arithmetic_divide(struct domain *domain, expr_id dividend, expr_id divisor)
{
    const struct affine expr = expr_at(domain, dividend);
    int64_t by;
    if (expr_is_number(domain, divisor, &by) && by > 0) {
        const struct affine quotient = affine_is_constant(&expr)
                                           ? affine_constant(expr.constant / by)
                                           : affine_divide(&expr, by);
        if (quotient.known)
            return expr_intern(domain, &quotient);
    }
    return expr_of_operation(domain, "/", dividend, divisor);
}

/* False where the result is undefined. */
static bool fold(LLVMOpcode opcode, int64_t a, int64_t b, unsigned width, uint64_t *result)
{
    const uint64_t x = arithmetic_unsigned(a, width);
    const uint64_t y = arithmetic_unsigned(b, width);
    const bool divides = b != 0 && (b != -1 || a != INT64_MIN);
    const bool shifts = y < width;
    switch (opcode) {
    case LLVMAdd:
        *result = x + y;
        return true;
    case LLVMSub:
        *result = x - y;
        return true;
    case LLVMMul:
        *result = x * y;
        return true;
    case LLVMAnd:
        *result = x & y;
        return true;
    case LLVMOr:
        *result = x | y;
        return true;
    case LLVMXor:
        *result = x ^ y;
        return true;
    case LLVMUDiv:
        *result = y ? x / y : 0;
        return y != 0;
    case LLVMURem:
        *result = y ? x % y : 0;
        return y != 0;
    case LLVMSDiv:
        *result = divides ? (uint64_t)(a / b) : 0;
        return divides;
    case LLVMSRem:
        *result = divides ? (uint64_t)(a % b) : 0;
        return divides;
    case LLVMShl:
        *result = shifts ? x << y : 0;
        return shifts;
    case LLVMLShr:
        *result = shifts ? x >> y : 0;
        return shifts;
    case LLVMAShr:
        *result = shifts ? (uint64_t)(a >> y) : 0;
        return shifts;
    default:
        return false;
    }
}

static struct value integer_operation(struct interpreter *interp, LLVMOpcode opcode, unsigned width,
                                      struct value a, struct value b)
{
    struct domain *domain = interp->domain;
    int64_t x = -1;
    int64_t y = -1;
    const bool knows_x = expr_is_number(domain, a.expr, &x);
    const bool knows_y = expr_is_number(domain, b.expr, &y);
    uint64_t result;
    if (knows_x && knows_y && !a.targets && !b.targets && fold(opcode, x, y, width, &result))
        return interp_number(interp, wrapped(result, width));
    const expr_id power = y >= 0 && y < 63 ? expr_of_number(domain, INT64_C(1) << y) : 0;
    switch (opcode) {
    case LLVMAdd:
        return (struct value){expr_add(domain, a.expr, b.expr), a.targets ? a.targets : b.targets};
    case LLVMSub:
        if (b.targets && a.targets != b.targets)
            return (struct value){expr_of_operation(domain, "apart", a.expr, b.expr), 0};
        return (struct value){expr_subtract(domain, a.expr, b.expr), b.targets ? 0 : a.targets};
    case LLVMMul:
        return (struct value){expr_multiply(domain, a.expr, b.expr), 0};
    case LLVMSDiv:
    case LLVMUDiv:
        return (struct value){arithmetic_divide(domain, a.expr, b.expr), 0};
    case LLVMShl:
        return power ? (struct value){expr_multiply(domain, a.expr, power), 0}
                     : arithmetic_opaque(interp, "<<", a, b);
    case LLVMLShr:
    case LLVMAShr:
        return power ? (struct value){arithmetic_divide(domain, a.expr, power), 0}
                     : arithmetic_opaque(interp, ">>", a, b);
    case LLVMAnd:
        return (x == 0 && !a.targets) || y == 0 ? interp_number(interp, 0)
                                                : arithmetic_opaque(interp, "&", a, b);
    case LLVMOr:
        return width == 1 && (x == 1 || y == 1) ? interp_number(interp, 1)
                                                : arithmetic_opaque(interp, "|", a, b);
    case LLVMXor:
        return arithmetic_opaque(interp, "^", a, b);
    default:
        return (struct value){expr_of_operation(domain, "%", a.expr, b.expr), 0};
    }
}

static struct value add_offset(struct interpreter *interp, LLVMValueRef gep, struct value pointer)
{
    struct domain *domain = interp->domain;
    struct ir_offset offset;
    if (!ir_gep_offset(interp->module, gep, &offset))
        return (struct value){interp_unknown(interp, gep).expr, pointer.targets};
    pointer = memory_at(interp, pointer, offset.constant);
    for (unsigned at = 0; at < offset.count; at++) {
        const expr_id index = interp_value(interp, offset.indices[at].value).expr;
        const expr_id scale = expr_of_number(domain, offset.indices[at].scale);
        pointer.expr = expr_add(domain, pointer.expr, expr_multiply(domain, index, scale));
    }
    return pointer;
}

static struct value convert(struct interpreter *interp, LLVMValueRef cast, struct value operand)
{
    const unsigned from = ir_integer_width(LLVMGetOperand(cast, 0));
    const unsigned to = ir_integer_width(cast);
    int64_t number;
    const bool known = !operand.targets && expr_is_number(interp->domain, operand.expr, &number);
    const struct value opaque = {0};
    switch (ir_opcode(cast)) {
    case LLVMZExt:
        return known ? interp_number(interp, (int64_t)arithmetic_unsigned(number, from)) : operand;
    case LLVMSExt:
        return from == 1 ? integer_operation(interp, LLVMSub, to, interp_number(interp, 0), operand)
                         : operand;
    case LLVMTrunc:
        if (known)
            return interp_number(interp, wrapped((uint64_t)number, to));
        return to >= 32 || to == 1 ? operand : arithmetic_opaque(interp, "narrow", operand, opaque);
    case LLVMSIToFP:
    case LLVMUIToFP:
    case LLVMFPToSI:
    case LLVMFPToUI:
    case LLVMFPTrunc:
        return floats_convert(interp, cast, operand);
    case LLVMBitCast:
        return ir_is_pointer(cast) ? operand : arithmetic_opaque(interp, "bits", operand, opaque);
    default:
        return operand;
    }
}

struct value arithmetic_evaluate(struct interpreter *interp, LLVMValueRef operation)
{
    const LLVMOpcode opcode = ir_opcode(operation);
    const int count = LLVMGetNumOperands(operation);
    const unsigned width = ir_integer_width(operation);
    if (count == 0 || width > 64 || LLVMGetTypeKind(LLVMTypeOf(operation)) == LLVMVectorTypeKind)
        return interp_unknown(interp, operation);
    const struct value a = interp_value(interp, LLVMGetOperand(operation, 0));
    const struct value b =
        count == 2 ? interp_value(interp, LLVMGetOperand(operation, 1)) : (struct value){0};
    if (opcode == LLVMGetElementPtr)
        return add_offset(interp, operation, a);
    if (opcode == LLVMSelect)
        return compare_select(interp, operation);
    if (opcode == LLVMICmp)
        return compare_values(interp, operation, a, b);
    if (opcode == LLVMFreeze)
        return a;
    if ((opcode >= LLVMTrunc && opcode <= LLVMBitCast) || opcode == LLVMAddrSpaceCast)
        return convert(interp, operation, a);
    if (opcode >= LLVMAdd && opcode <= LLVMXor && width)
        return integer_operation(interp, opcode, width, a, b);
    return floats_operate(interp, operation, a, b);
}

/* The result pair of an llvm.*.with.overflow intrinsic. Sizes are assumed not to overflow. */
static struct value checked_operation(struct interpreter *interp, LLVMValueRef call,
                                      struct slice name)
{
    LLVMOpcode opcode = slice_ends_with(name, "add") ? LLVMAdd : LLVMSub;
    if (slice_ends_with(name, "mul"))
        opcode = LLVMMul;
    const unsigned width = ir_integer_width(LLVMGetOperand(call, 0));
    const struct value pair = variables_temporary(interp, call);
    memory_store(interp, call, pair, width / 8,
                 integer_operation(interp, opcode, width, interp_argument(interp, call, 1),
                                   interp_argument(interp, call, 2)));
    memory_store(interp, call, memory_at(interp, pair, width / 8), 1, interp_number(interp, 0));
    return pair;
}

struct value arithmetic_call(struct interpreter *interp, LLVMValueRef call)
{
    struct slice rest = slice_of(ir_value_name(ir_callee(call)));
    slice_take_prefix(&rest, "llvm.");
    const struct slice name = slice_take_until(&rest, '.');
    const struct value operands[] = {interp_argument(interp, call, 1),
                                     interp_argument(interp, call, 2)};
    int64_t a;
    int64_t b;
    if (slice_is(name, "expect"))
        return operands[0];
    if (slice_is(name, "is") && slice_starts_with(rest, "constant"))
        return interp_number(interp, 0);
    if (slice_starts_with(rest, "with.overflow"))
        return checked_operation(interp, call, name);
    const bool known = expr_is_number(interp->domain, operands[0].expr, &a);
    if (known && a != INT64_MIN && (slice_is(name, "abs") || slice_is(name, "labs")))
        return interp_number(interp, llabs(a));
    if (known && (slice_is(name, "smax") || slice_is(name, "smin")) &&
        expr_is_number(interp->domain, operands[1].expr, &b))
        return operands[(a < b) == slice_is(name, "smax")];
    return floats_call(interp, call, name);
}
