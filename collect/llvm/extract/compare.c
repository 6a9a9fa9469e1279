/* The icmp and select instructions. */
#include "base/alloc.h"
#include "collect/llvm/extract/interpreter.h"

/* A library's branch on unknown inputs is decided by trying each of these for all inputs. */
static const int64_t trial_sizes[] = {100, 1000};

static bool holds(LLVMIntPredicate predicate, int64_t a, int64_t b, unsigned width)
{
    const bool is_unsigned = predicate >= LLVMIntUGT && predicate <= LLVMIntULE;
    const int order = is_unsigned
                          ? COMPARE(arithmetic_unsigned(a, width), arithmetic_unsigned(b, width))
                          : COMPARE(a, b);
    if (order == 0)
        return predicate == LLVMIntEQ || predicate == LLVMIntUGE || predicate == LLVMIntULE ||
               predicate == LLVMIntSGE || predicate == LLVMIntSLE;
    const bool wants_greater = predicate == LLVMIntUGT || predicate == LLVMIntUGE ||
                               predicate == LLVMIntSGT || predicate == LLVMIntSGE;
    return predicate != LLVMIntEQ && (predicate == LLVMIntNE || wants_greater == (order > 0));
}

/* What a comparison gives if inputs are positive and far from any limit: 0, 1, or else -1. */
static int usual_outcome(const struct domain *domain, const struct symbol *test)
{
    const struct affine sides[] = {expr_at(domain, test->left), expr_at(domain, test->right)};
    int outcome = -1;
    for (size_t at = 0; at < COUNT_OF(trial_sizes); at++) {
        int64_t a;
        int64_t b;
        if (!formula_sample(domain, &sides[0], trial_sizes[at], &a) ||
            !formula_sample(domain, &sides[1], trial_sizes[at], &b))
            return -1;
        const int now = holds((LLVMIntPredicate)test->predicate, a, b, 0);
        if (at > 0 && now != outcome)
            return -1;
        outcome = now;
    }
    return outcome;
}

static bool sets_intersect(const struct domain *domain, set_id a, set_id b)
{
    const struct targets left = set_objects(domain, a);
    const struct targets right = set_objects(domain, b);
    for (size_t i = 0; i < left.count; i++)
        for (size_t j = 0; j < right.count; j++)
            if (left.items[i] == right.items[j])
                return true;
    return false;
}

/* Compares pointers into different objects. An integer stands for null, or MAP_FAILED. */
static struct value compare_distinct(struct interpreter *interp, LLVMValueRef test, struct value a,
                                     struct value b)
{
    const struct domain *domain = interp->domain;
    const LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
    int64_t number;
    const bool sure =
        (a.targets ? set_is_certain(domain, a.targets) : expr_is_number(domain, a.expr, &number)) &&
        (b.targets ? set_is_certain(domain, b.targets) : expr_is_number(domain, b.expr, &number));
    if (sure && !sets_intersect(domain, a.targets, b.targets) &&
        (predicate == LLVMIntEQ || predicate == LLVMIntNE))
        return interp_number(interp, predicate == LLVMIntNE);
    return interp_unknown(interp, test);
}

struct value compare_values(struct interpreter *interp, LLVMValueRef test, struct value a,
                            struct value b)
{
    static const char *const spellings[] = {"==",  "!=", "u>", "u>=", "u<",
                                            "u<=", ">",  ">=", "<",   "<="};
    struct domain *domain = interp->domain;
    const LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
    if (a.targets != b.targets)
        return compare_distinct(interp, test, a, b);
    int64_t x;
    int64_t y;
    const bool in_one_object = !a.targets || (set_is_certain(domain, a.targets) &&
                                              set_objects(domain, a.targets).count == 1);
    if (expr_is_number(domain, a.expr, &x) && expr_is_number(domain, b.expr, &y))
        return in_one_object
                   ? interp_number(
                         interp, holds(predicate, x, y, ir_integer_width(LLVMGetOperand(test, 0))))
                   : interp_unknown(interp, test);
    if (in_one_object && expr_is_number(domain, expr_subtract(domain, a.expr, b.expr), &x))
        return interp_number(interp, holds(predicate, x < 0 ? 0 : x > 0, x < 0, 0));

    const expr_id expr =
        expr_of_operation(domain, spellings[predicate - LLVMIntEQ], a.expr, b.expr);
    struct symbol *symbol = expr_symbol(domain, expr);
    symbol->predicate = (int)predicate;
    /* Otherwise each std::vector of a symbolic size would be allocated conditionally. */
    const bool in_library = LLVMIsAInstruction(test) && interp_is_in_library(interp, test);
    const bool in_own_loop = in_library && domain->loop && symbol->loop == domain->loop &&
                             ir_loop_of(&interp->frame->body->function, test) != CFG_NONE;
    const int usual = in_library && !in_own_loop ? usual_outcome(domain, symbol) : -1;
    return usual >= 0 ? interp_number(interp, usual) : (struct value){expr, 0};
}

struct value compare_select(struct interpreter *interp, LLVMValueRef choice)
{
    struct domain *domain = interp->domain;
    const expr_id condition = interp_value(interp, LLVMGetOperand(choice, 0)).expr;
    const struct value arms[] = {interp_value(interp, LLVMGetOperand(choice, 2)),
                                 interp_value(interp, LLVMGetOperand(choice, 1))};
    int64_t number;
    if (expr_is_number(domain, condition, &number))
        return arms[number != 0];
    /* Compilers clamp sizes at 0 or 1, and `new` turns a negative one into -1. */
    const struct symbol *test = expr_symbol(domain, condition);
    const int usual = test && test->predicate ? usual_outcome(domain, test) : -1;
    if (usual >= 0 && !expr_is_number(domain, arms[usual].expr, &number) &&
        expr_is_number(domain, arms[!usual].expr, &number) && number >= -1 && number <= 1)
        return arms[usual];
    return value_join(domain, arms[0], arms[1],
                      INTERN_WORDS(INPUT_JOINED, interp_key(interp, choice)));
}
