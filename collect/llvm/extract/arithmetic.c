/* Numbers are computed as the machine would. Formulas are taken not to overflow. */
#include "collect/llvm/extract/walk.h"

uint64_t arithmetic_unsigned(int64_t number, unsigned width)
{
    return width == 0 || width >= 64 ? (uint64_t)number
                                     : (uint64_t)number & ((UINT64_C(1) << width) - 1);
}

/* Integers are kept sign-extended, except that a truth value is 0 or 1. */
static int64_t wrapped(uint64_t bits, unsigned width)
{
    if (width <= 1 || width >= 64)
        return (int64_t)arithmetic_unsigned((int64_t)bits, width);
    const uint64_t sign = UINT64_C(1) << (width - 1);
    return (int64_t)((arithmetic_unsigned((int64_t)bits, width) ^ sign) - sign);
}

struct value arithmetic_opaque(struct walk *walk, const char *operation, struct value a,
                               struct value b)
{
    return (struct value){form_of_operation(walk->terms, operation, a.form, b.form),
                          set_union(walk->terms, a.targets, b.targets)};
}

form_id arithmetic_divide(struct terms *terms, form_id dividend, form_id divisor)
{
    const struct affine form = form_at(terms, dividend);
    int64_t by;
    if (form_is_number(terms, divisor, &by) && by > 0) {
        const struct affine quotient = affine_is_constant(&form)
                                           ? affine_constant(form.constant / by)
                                           : affine_divide(&form, by);
        if (quotient.known)
            return form_intern(terms, &quotient);
    }
    return form_of_operation(terms, "/", dividend, divisor);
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

static struct value integer_operation(struct walk *walk, LLVMOpcode opcode, unsigned width,
                                      struct value a, struct value b)
{
    struct terms *terms = walk->terms;
    int64_t x = -1;
    int64_t y = -1;
    const bool knows_x = form_is_number(terms, a.form, &x);
    const bool knows_y = form_is_number(terms, b.form, &y);
    uint64_t result;
    if (knows_x && knows_y && !a.targets && !b.targets && fold(opcode, x, y, width, &result))
        return walk_number(walk, wrapped(result, width));
    const form_id power = y >= 0 && y < 63 ? form_of_number(terms, INT64_C(1) << y) : 0;
    switch (opcode) {
    case LLVMAdd:
        return (struct value){form_add(terms, a.form, b.form), a.targets ? a.targets : b.targets};
    case LLVMSub:
        if (b.targets && a.targets != b.targets)
            return (struct value){form_of_operation(terms, "apart", a.form, b.form), 0};
        return (struct value){form_subtract(terms, a.form, b.form), b.targets ? 0 : a.targets};
    case LLVMMul:
        return (struct value){form_multiply(terms, a.form, b.form), 0};
    case LLVMSDiv:
    case LLVMUDiv:
        return (struct value){arithmetic_divide(terms, a.form, b.form), 0};
    case LLVMShl:
        return power ? (struct value){form_multiply(terms, a.form, power), 0}
                     : arithmetic_opaque(walk, "<<", a, b);
    case LLVMLShr:
    case LLVMAShr:
        return power ? (struct value){arithmetic_divide(terms, a.form, power), 0}
                     : arithmetic_opaque(walk, ">>", a, b);
    case LLVMAnd:
        return (x == 0 && !a.targets) || y == 0 ? walk_number(walk, 0)
                                                : arithmetic_opaque(walk, "&", a, b);
    case LLVMOr:
        return width == 1 && (x == 1 || y == 1) ? walk_number(walk, 1)
                                                : arithmetic_opaque(walk, "|", a, b);
    case LLVMXor:
        return arithmetic_opaque(walk, "^", a, b);
    default:
        return (struct value){form_of_operation(terms, "%", a.form, b.form), 0};
    }
}

static struct value add_offset(struct walk *walk, LLVMValueRef gep, struct value pointer)
{
    struct terms *terms = walk->terms;
    struct ir_offset offset;
    if (!ir_gep_offset(walk->module, gep, &offset))
        return (struct value){walk_unknown(walk, gep).form, pointer.targets};
    pointer = memory_at(walk, pointer, offset.constant);
    for (unsigned at = 0; at < offset.count; at++) {
        const form_id index = walk_value(walk, offset.indices[at].value).form;
        const form_id scale = form_of_number(terms, offset.indices[at].scale);
        pointer.form = form_add(terms, pointer.form, form_multiply(terms, index, scale));
    }
    return pointer;
}

static struct value convert(struct walk *walk, LLVMValueRef cast, struct value operand)
{
    const unsigned from = ir_integer_width(LLVMGetOperand(cast, 0));
    const unsigned to = ir_integer_width(cast);
    int64_t number;
    const bool known = !operand.targets && form_is_number(walk->terms, operand.form, &number);
    const struct value opaque = {0};
    switch (ir_opcode(cast)) {
    case LLVMZExt:
        return known ? walk_number(walk, (int64_t)arithmetic_unsigned(number, from)) : operand;
    case LLVMSExt:
        return from == 1 ? integer_operation(walk, LLVMSub, to, walk_number(walk, 0), operand)
                         : operand;
    case LLVMTrunc:
        if (known)
            return walk_number(walk, wrapped((uint64_t)number, to));
        return to >= 32 || to == 1 ? operand : arithmetic_opaque(walk, "narrow", operand, opaque);
    case LLVMSIToFP:
    case LLVMUIToFP:
    case LLVMFPToSI:
    case LLVMFPToUI:
    case LLVMFPTrunc:
        return reals_convert(walk, cast, operand);
    case LLVMBitCast:
        return ir_is_pointer(cast) ? operand : arithmetic_opaque(walk, "bits", operand, opaque);
    default:
        return operand;
    }
}

struct value arithmetic_evaluate(struct walk *walk, LLVMValueRef operation)
{
    const LLVMOpcode opcode = ir_opcode(operation);
    const int count = LLVMGetNumOperands(operation);
    const unsigned width = ir_integer_width(operation);
    if (count == 0 || width > 64 || LLVMGetTypeKind(LLVMTypeOf(operation)) == LLVMVectorTypeKind)
        return walk_unknown(walk, operation);
    const struct value a = walk_value(walk, LLVMGetOperand(operation, 0));
    const struct value b =
        count == 2 ? walk_value(walk, LLVMGetOperand(operation, 1)) : (struct value){0};
    if (opcode == LLVMGetElementPtr)
        return add_offset(walk, operation, a);
    if (opcode == LLVMSelect)
        return compare_choose(walk, operation);
    if (opcode == LLVMICmp)
        return compare_values(walk, operation, a, b);
    if (opcode == LLVMFreeze)
        return a;
    if ((opcode >= LLVMTrunc && opcode <= LLVMBitCast) || opcode == LLVMAddrSpaceCast)
        return convert(walk, operation, a);
    if (opcode >= LLVMAdd && opcode <= LLVMXor && width)
        return integer_operation(walk, opcode, width, a, b);
    return reals_operate(walk, operation, a, b);
}

/* The pair of a result and whether it overflowed, which sizes are taken not to. */
static struct value checked_operation(struct walk *walk, LLVMValueRef call, struct slice name)
{
    LLVMOpcode opcode = slice_ends_with(name, "add") ? LLVMAdd : LLVMSub;
    if (slice_ends_with(name, "mul"))
        opcode = LLVMMul;
    const unsigned width = ir_integer_width(LLVMGetOperand(call, 0));
    const struct value pair = variables_temporary(walk, call);
    memory_store(walk, call, pair, width / 8,
                 integer_operation(walk, opcode, width, walk_argument(walk, call, 1),
                                   walk_argument(walk, call, 2)));
    memory_store(walk, call, memory_at(walk, pair, width / 8), 1, walk_number(walk, 0));
    return pair;
}

struct value arithmetic_call(struct walk *walk, LLVMValueRef call)
{
    struct slice rest = slice_of(ir_value_name(ir_callee(call)));
    slice_take_prefix(&rest, "llvm.");
    const struct slice name = slice_take_until(&rest, '.');
    const struct value operands[] = {walk_argument(walk, call, 1), walk_argument(walk, call, 2)};
    int64_t a;
    int64_t b;
    if (slice_is(name, "expect"))
        return operands[0];
    if (slice_is(name, "is") && slice_starts_with(rest, "constant"))
        return walk_number(walk, 0);
    if (slice_starts_with(rest, "with.overflow"))
        return checked_operation(walk, call, name);
    const bool known = form_is_number(walk->terms, operands[0].form, &a);
    if (known && a != INT64_MIN && (slice_is(name, "abs") || slice_is(name, "labs")))
        return walk_number(walk, llabs(a));
    if (known && (slice_is(name, "smax") || slice_is(name, "smin")) &&
        form_is_number(walk->terms, operands[1].form, &b))
        return operands[(a < b) == slice_is(name, "smax")];
    return reals_call(walk, call, name);
}
