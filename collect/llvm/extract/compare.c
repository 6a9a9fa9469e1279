/* Comparisons of integers and pointers, and the choices that rest on them. */
#include "base/alloc.h"
#include "collect/llvm/extract/walk.h"

/* Where unknown inputs decide a library's branch, they are all tried with each of these. */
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
static int usual_outcome(const struct terms *terms, const struct symbol *test)
{
    const struct affine sides[] = {form_at(terms, test->left), form_at(terms, test->right)};
    int outcome = -1;
    for (size_t at = 0; at < COUNT_OF(trial_sizes); at++) {
        int64_t a;
        int64_t b;
        if (!formula_sample(terms, &sides[0], trial_sizes[at], &a) ||
            !formula_sample(terms, &sides[1], trial_sizes[at], &b))
            return -1;
        const int now = holds((LLVMIntPredicate)test->predicate, a, b, 0);
        if (at > 0 && now != outcome)
            return -1;
        outcome = now;
    }
    return outcome;
}

static bool sets_meet(const struct terms *terms, set_id a, set_id b)
{
    const struct targets left = set_objects(terms, a);
    const struct targets right = set_objects(terms, b);
    for (size_t i = 0; i < left.count; i++)
        for (size_t j = 0; j < right.count; j++)
            if (left.items[i] == right.items[j])
                return true;
    return false;
}

/* Pointers that need not lie in one object. A number stands for null, or MAP_FAILED. */
static struct value compare_apart(struct walk *walk, LLVMValueRef test, struct value a,
                                  struct value b)
{
    const struct terms *terms = walk->terms;
    const LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
    int64_t number;
    const bool sure =
        (a.targets ? set_is_certain(terms, a.targets) : form_is_number(terms, a.form, &number)) &&
        (b.targets ? set_is_certain(terms, b.targets) : form_is_number(terms, b.form, &number));
    if (sure && !sets_meet(terms, a.targets, b.targets) &&
        (predicate == LLVMIntEQ || predicate == LLVMIntNE))
        return walk_number(walk, predicate == LLVMIntNE);
    return walk_unknown(walk, test);
}

struct value compare_values(struct walk *walk, LLVMValueRef test, struct value a, struct value b)
{
    static const char *const spellings[] = {"==",  "!=", "u>", "u>=", "u<",
                                            "u<=", ">",  ">=", "<",   "<="};
    struct terms *terms = walk->terms;
    const LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
    if (a.targets != b.targets)
        return compare_apart(walk, test, a, b);
    int64_t x;
    int64_t y;
    const bool in_one_object = !a.targets || (set_is_certain(terms, a.targets) &&
                                              set_objects(terms, a.targets).count == 1);
    if (form_is_number(terms, a.form, &x) && form_is_number(terms, b.form, &y))
        return in_one_object ? walk_number(walk, holds(predicate, x, y,
                                                       ir_integer_width(LLVMGetOperand(test, 0))))
                             : walk_unknown(walk, test);
    if (in_one_object && form_is_number(terms, form_subtract(terms, a.form, b.form), &x))
        return walk_number(walk, holds(predicate, x < 0 ? 0 : x > 0, x < 0, 0));

    const form_id form = form_of_operation(terms, spellings[predicate - LLVMIntEQ], a.form, b.form);
    struct symbol *symbol = form_symbol(terms, form);
    symbol->predicate = (int)predicate;
    /* Otherwise each std::vector of a symbolic size would be allocated on a condition. */
    const bool in_library = LLVMIsAInstruction(test) && walk_is_in_library(walk, test);
    const bool in_own_loop = in_library && terms->loop && symbol->loop == terms->loop &&
                             ir_loop_of(&walk->frame->body->function, test) != CFG_NONE;
    const int usual = in_library && !in_own_loop ? usual_outcome(terms, symbol) : -1;
    return usual >= 0 ? walk_number(walk, usual) : (struct value){form, 0};
}

struct value compare_choose(struct walk *walk, LLVMValueRef choice)
{
    struct terms *terms = walk->terms;
    const form_id condition = walk_value(walk, LLVMGetOperand(choice, 0)).form;
    const struct value ways[] = {walk_value(walk, LLVMGetOperand(choice, 2)),
                                 walk_value(walk, LLVMGetOperand(choice, 1))};
    int64_t number;
    if (form_is_number(terms, condition, &number))
        return ways[number != 0];
    /* Compilers clamp sizes at 0 or 1, and `new` turns a negative one into -1. */
    const struct symbol *test = form_symbol(terms, condition);
    const int usual = test && test->predicate ? usual_outcome(terms, test) : -1;
    if (usual >= 0 && !form_is_number(terms, ways[usual].form, &number) &&
        form_is_number(terms, ways[!usual].form, &number) && number >= -1 && number <= 1)
        return ways[usual];
    return value_join(terms, ways[0], ways[1], INTERN_WORDS(INPUT_MEETING, walk_key(walk, choice)));
}
