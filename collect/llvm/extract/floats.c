/* Floating-point values matter only where they go into a size, as in side = cbrt(ranks). */
#include <math.h>

#include "base/alloc.h"
#include "collect/llvm/extract/interpreter.h"

static double as_real(int64_t bits)
{
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static struct value real_value(struct interpreter *interp, LLVMValueRef result, double real)
{
    if (LLVMGetTypeKind(LLVMTypeOf(result)) == LLVMFloatTypeKind)
        real = (float)real;
    int64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return interp_number(interp, bits);
}

struct value floats_operate(struct interpreter *interp, LLVMValueRef operation, struct value a,
                            struct value b)
{
    int64_t x;
    int64_t y;
    if (expr_is_number(interp->domain, a.expr, &x) && expr_is_number(interp->domain, b.expr, &y)) {
        switch (ir_opcode(operation)) {
        case LLVMFAdd:
            return real_value(interp, operation, as_real(x) + as_real(y));
        case LLVMFSub:
            return real_value(interp, operation, as_real(x) - as_real(y));
        case LLVMFMul:
            return real_value(interp, operation, as_real(x) * as_real(y));
        case LLVMFDiv:
            return real_value(interp, operation, as_real(x) / as_real(y));
        default:
            break;
        }
    }
    /* Each instruction gets a symbol of its own, so that no two different results seem equal. */
    a = arithmetic_opaque(interp, "mix", a, b);
    return arithmetic_opaque(interp, "real", a,
                             interp_number(interp, interp_key(interp, operation)));
}

struct value floats_convert(struct interpreter *interp, LLVMValueRef cast, struct value operand)
{
    struct domain *domain = interp->domain;
    const LLVMOpcode opcode = ir_opcode(cast);
    int64_t number;
    const bool known = expr_is_number(domain, operand.expr, &number);
    if (opcode == LLVMFPTrunc)
        return known ? real_value(interp, cast, as_real(number)) : operand;
    if (opcode == LLVMSIToFP || opcode == LLVMUIToFP)
        return known && (number >= 0 || opcode == LLVMSIToFP)
                   ? real_value(interp, cast, (double)number)
                   : arithmetic_opaque(interp, "real", operand, (struct value){0});
    if (known && fabs(as_real(number)) < ldexp(1, (int)ir_integer_width(cast) - 1))
        return interp_number(interp, (int64_t)as_real(number));
    /* An input of its own, so that the variable that takes it can be set. */
    const loop_id loop = expr_variance(domain, operand.expr);
    const struct affine expr = expr_at(domain, operand.expr);
    return (struct value){expr_of_input(domain, INTERN_WORDS(INPUT_ROUNDED, operand.expr), loop,
                                        expr_is_loaded_in(domain, &expr, loop)),
                          0};
}

struct value floats_call(struct interpreter *interp, LLVMValueRef call, struct slice name)
{
    static const struct {
        const char *name;
        double (*compute)(double);
    } functions[] = {{"sqrt", sqrt},   {"cbrt", cbrt}, {"ceil", ceil}, {"floor", floor},
                     {"round", round}, {"log2", log2}, {"log", log},   {"fabs", fabs}};
    struct value operands[3];
    double reals[COUNT_OF(operands)];
    bool known = true;
    for (unsigned at = 0; at < COUNT_OF(operands); at++) {
        int64_t bits = 0;
        operands[at] = interp_argument(interp, call, at + 1);
        known &=
            expr_is_number(interp->domain, operands[at].expr, &bits) || !ir_argument(call, at + 1);
        reals[at] = as_real(bits);
    }
    if (known && slice_is(name, "fmuladd"))
        return real_value(interp, call, reals[0] * reals[1] + reals[2]);
    if (known && slice_is(name, "pow"))
        return real_value(interp, call, pow(reals[0], reals[1]));
    for (size_t at = 0; known && at < COUNT_OF(functions); at++)
        if (slice_is(name, functions[at].name))
            return real_value(interp, call, functions[at].compute(reals[0]));
    return floats_operate(interp, call, arithmetic_opaque(interp, "mix", operands[0], operands[1]),
                          operands[2]);
}
