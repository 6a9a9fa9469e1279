#include "collect/llvm/analysis/calls.h"

#include "base/alloc.h"
#include "base/symbols/frames.h"

static const struct ir_known known_functions[] = {
    {"malloc", IR_ALLOCATES, .size = 1},
    {"calloc", IR_ALLOCATES, .count = 1, .size = 2, .zeroes = true},
    {"valloc", IR_ALLOCATES, .size = 1},
    {"pvalloc", IR_ALLOCATES, .size = 1},
    {"aligned_alloc", IR_ALLOCATES, .size = 2},
    {"memalign", IR_ALLOCATES, .size = 2},
    {"posix_memalign", IR_ALLOCATES, .pointer = 1, .size = 3},
    {"omp_alloc", IR_ALLOCATES, .size = 1},
    {"_Znwm*", IR_ALLOCATES, .size = 1},
    {"_Znam*", IR_ALLOCATES, .size = 1},
    {"mmap", IR_ALLOCATES, .size = 2, .maps = true},
    {"mmap64", IR_ALLOCATES, .size = 2, .maps = true},
    {"realloc", IR_REALLOCATES, .pointer = 1, .size = 2},
    {"reallocarray", IR_REALLOCATES, .pointer = 1, .count = 2, .size = 3},
    {"free", IR_FREES, .pointer = 1},
    {"omp_free", IR_FREES, .pointer = 1},
    {"_ZdlPv*", IR_FREES, .pointer = 1},
    {"_ZdaPv*", IR_FREES, .pointer = 1},
    {"munmap", IR_FREES, .pointer = 1, .maps = true},
    {"llvm.memcpy.*", IR_COPIES, .pointer = 1, .source = 2, .size = 3},
    {"llvm.memmove.*", IR_COPIES, .pointer = 1, .source = 2, .size = 3},
    {"memcpy", IR_COPIES, .pointer = 1, .source = 2, .size = 3},
    {"memmove", IR_COPIES, .pointer = 1, .source = 2, .size = 3},
    {"__memcpy_chk", IR_COPIES, .pointer = 1, .source = 2, .size = 3},
    {"__memmove_chk", IR_COPIES, .pointer = 1, .source = 2, .size = 3},
    {"llvm.memset.*", IR_FILLS, .pointer = 1, .size = 3},
    {"memset", IR_FILLS, .pointer = 1, .size = 3},
    {"__memset_chk", IR_FILLS, .pointer = 1, .size = 3},
    {"__kmpc_fork_call", IR_FORKS, .pointer = 3},
    {"__kmpc_fork_teams", IR_FORKS, .pointer = 3},
};

/* Each also with the suffix f or l. */
static const char *const mathematics[] = {
    "abs",  "acos",     "acosh", "asin", "asinh",  "atan",  "atan2", "atanh", "cbrt",
    "ceil", "copysign", "cos",   "cosh", "erf",    "erfc",  "exp",   "exp2",  "expm1",
    "fabs", "floor",    "fma",   "fmax", "fmin",   "fmod",  "hypot", "labs",  "ldexp",
    "log",  "log10",    "log1p", "log2", "lround", "pow",   "rint",  "round", "sin",
    "sinh", "sqrt",     "tan",   "tanh", "tgamma", "trunc",
};

bool ir_is_call(LLVMValueRef value)
{
    return LLVMIsACallInst(value) || LLVMIsAInvokeInst(value);
}

LLVMValueRef ir_callee(LLVMValueRef call)
{
    return LLVMIsAFunction(ir_strip_casts(LLVMGetCalledValue(call)));
}

char *demangle(const char *symbol, char *room, size_t *size, int *status) __asm__("__cxa_demangle");

const char *ir_callee_label(struct ir_module *module, LLVMValueRef call)
{
    const char *symbol = ir_callee(call) ? ir_value_name(ir_callee(call)) : "";
    char *plain =
        slice_starts_with(slice_of(symbol), "_Z") ? demangle(symbol, NULL, NULL, NULL) : NULL;
    struct slice name = slice_of(plain ? plain : symbol);
    slice_take_prefix(&name, "llvm.");
    name.length = strcspn(name.data, "(<.");
    const char *label = ir_text(module, name);
    free(plain);
    return label;
}

bool ir_is_annotation(LLVMValueRef instruction)
{
    return LLVMIsAIntrinsicInst(instruction) &&
           slice_starts_with_any(slice_of(ir_value_name(ir_callee(instruction))),
                                 WORDS("llvm.dbg.", "llvm.lifetime.", "llvm.assume",
                                       "llvm.invariant.", "llvm.experimental.noalias."));
}

static bool is_mathematics(const char *name)
{
    for (size_t at = 0; at < COUNT_OF(mathematics); at++) {
        struct slice rest = slice_of(name);
        if (slice_take_prefix(&rest, mathematics[at]) &&
            (rest.length == 0 || slice_is(rest, "f") || slice_is(rest, "l")))
            return true;
    }
    return false;
}

static const struct ir_known computes = {"*", .effect = IR_COMPUTES};

bool ir_name_matches(const char *name, const char *pattern)
{
    const size_t length = strcspn(pattern, "*");
    return strncmp(name, pattern, length) == 0 && (pattern[length] == '*' || name[length] == '\0');
}

const struct ir_known *ir_known_function(const char *name)
{
    /* Placement new and delete share their prefixes with those that allocate. */
    if (slice_ends_with(slice_of(name), "mPv") || slice_ends_with(slice_of(name), "PvS_"))
        return NULL;
    for (size_t at = 0; at < COUNT_OF(known_functions); at++)
        if (ir_name_matches(name, known_functions[at].name))
            return &known_functions[at];
    return is_mathematics(name) ? &computes : NULL;
}

static bool takes_pointers(LLVMValueRef call)
{
    for (unsigned at = 0; at < LLVMGetNumArgOperands(call); at++)
        if (ir_is_pointer(LLVMGetOperand(call, at)))
            return true;
    return false;
}

const struct ir_known *ir_known_call(LLVMValueRef instruction)
{
    LLVMValueRef callee = ir_is_call(instruction) ? ir_callee(instruction) : NULL;
    if (!callee)
        return NULL;
    if (LLVMGetIntrinsicID(callee) != 0 && !takes_pointers(instruction) &&
        !slice_starts_with(slice_of(ir_value_name(callee)), "llvm.masked."))
        return &computes;
    const struct ir_known *known = ir_known_function(ir_value_name(callee));
    if (!known)
        return NULL;
    /* A program may have a function of its own by such a name. */
    const unsigned needed = MAX(MAX(known->pointer, known->size), MAX(known->count, known->source));
    const bool is_own = known->effect == IR_COMPUTES
                            ? takes_pointers(instruction) || !LLVMIsDeclaration(callee)
                            : LLVMGetLinkage(callee) == LLVMInternalLinkage;
    return is_own || LLVMGetNumArgOperands(instruction) < needed ? NULL : known;
}

LLVMValueRef ir_argument(LLVMValueRef call, unsigned place)
{
    return place > 0 && place <= LLVMGetNumArgOperands(call) ? LLVMGetOperand(call, place - 1)
                                                             : NULL;
}

LLVMValueRef ir_outlined(LLVMValueRef instruction)
{
    const struct ir_known *known = ir_known_call(instruction);
    if (!known || known->effect != IR_FORKS)
        return NULL;
    return LLVMIsAFunction(ir_strip_casts(ir_argument(instruction, known->pointer)));
}

bool ir_is_outlined(LLVMValueRef function)
{
    return function_outlined_suffix(ir_value_name(function)) != NULL;
}

bool ir_is_outlined_body(LLVMValueRef function)
{
    return ir_is_outlined(function) && strstr(ir_value_name(function), "_debug__");
}
