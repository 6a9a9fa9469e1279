/* Real numbers matter only where they go into a size, as in side = cbrt(ranks). */
#include <math.h>

#include "base/alloc.h"
#include "collect/llvm/extract/walk.h"

static double as_real(int64_t bits)
{
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static struct value real_value(struct walk *walk, LLVMValueRef result, double real)
{
    if (LLVMGetTypeKind(LLVMTypeOf(result)) == LLVMFloatTypeKind)
        real = (float)real;
    int64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return walk_number(walk, bits);
}

struct value reals_operate(struct walk *walk, LLVMValueRef operation, struct value a,
                           struct value b)
{
    int64_t x;
    int64_t y;
    if (form_is_number(walk->terms, a.form, &x) && form_is_number(walk->terms, b.form, &y)) {
        switch (ir_opcode(operation)) {
        case LLVMFAdd:
            return real_value(walk, operation, as_real(x) + as_real(y));
        case LLVMFSub:
            return real_value(walk, operation, as_real(x) - as_real(y));
        case LLVMFMul:
            return real_value(walk, operation, as_real(x) * as_real(y));
        case LLVMFDiv:
            return real_value(walk, operation, as_real(x) / as_real(y));
        default:
            break;
        }
    }
    /* Each place gets a symbol of its own, so that no two different results seem equal. */
    a = arithmetic_opaque(walk, "mix", a, b);
    return arithmetic_opaque(walk, "real", a, walk_number(walk, walk_key(walk, operation)));
}

struct value reals_convert(struct walk *walk, LLVMValueRef cast, struct value operand)
{
    struct terms *terms = walk->terms;
    const LLVMOpcode opcode = ir_opcode(cast);
    int64_t number;
    const bool known = form_is_number(terms, operand.form, &number);
    if (opcode == LLVMFPTrunc)
        return known ? real_value(walk, cast, as_real(number)) : operand;
    if (opcode == LLVMSIToFP || opcode == LLVMUIToFP)
        return known && (number >= 0 || opcode == LLVMSIToFP)
                   ? real_value(walk, cast, (double)number)
                   : arithmetic_opaque(walk, "real", operand, (struct value){0});
    if (known && fabs(as_real(number)) < ldexp(1, (int)ir_integer_width(cast) - 1))
        return walk_number(walk, (int64_t)as_real(number));
    /* An input of its own, so that the variable that takes it can be set. */
    const loop_id loop = form_variance(terms, operand.form);
    const struct affine form = form_at(terms, operand.form);
    return (struct value){form_of_input(terms, INTERN_WORDS(INPUT_ROUNDED, operand.form), loop,
                                        form_is_loaded_in(terms, &form, loop)),
                          0};
}

struct value reals_call(struct walk *walk, LLVMValueRef call, struct slice name)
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
        operands[at] = walk_argument(walk, call, at + 1);
        known &=
            form_is_number(walk->terms, operands[at].form, &bits) || !ir_argument(call, at + 1);
        reals[at] = as_real(bits);
    }
    if (known && slice_is(name, "fmuladd"))
        return real_value(walk, call, reals[0] * reals[1] + reals[2]);
    if (known && slice_is(name, "pow"))
        return real_value(walk, call, pow(reals[0], reals[1]));
    for (size_t at = 0; known && at < COUNT_OF(functions); at++)
        if (slice_is(name, functions[at].name))
            return real_value(walk, call, functions[at].compute(reals[0]));
    return reals_operate(walk, call, arithmetic_opaque(walk, "mix", operands[0], operands[1]),
                         operands[2]);
}
