/* Finds the base of a pointer, and whether the runtime tracks it. */
#include "collect/llvm/trace/plan.h"

enum {
    SMALLEST_GLOBAL = 256,
    MOST_MERGES = 16,
    /* The values that one query may visit. Past this, the pointer is assumed to move. */
    MOST_VISITS = 256
};

struct search {
    LLVMValueRef merges[MOST_MERGES];
    size_t merge_count;
    LLVMValueRef root;
};

/* False if the pointer has several bases. */
static bool find_root(struct search *search, LLVMValueRef pointer)
{
    LLVMValueRef root = ir_pointer_root(pointer);
    if (!LLVMIsAPHINode(root) && !LLVMIsASelectInst(root)) {
        search->root = search->root ? search->root : root;
        return search->root == root;
    }
    for (size_t at = 0; at < search->merge_count; at++)
        if (search->merges[at] == root)
            return true;
    if (search->merge_count == MOST_MERGES)
        return false;
    search->merges[search->merge_count++] = root;
    for (int at = LLVMIsASelectInst(root) ? 1 : 0; at < LLVMGetNumOperands(root); at++)
        if (!find_root(search, LLVMGetOperand(root, (unsigned)at)))
            return false;
    return true;
}

LLVMValueRef pointer_root(LLVMValueRef pointer)
{
    struct search search = {0};
    if (find_root(&search, pointer) && search.root)
        return search.root;
    /* A pointer induction variable stays in the block of its initial value. */
    LLVMValueRef root = ir_pointer_root(pointer);
    if (LLVMIsAPHINode(root) && LLVMCountIncoming(root) == 2)
        for (unsigned at = 0; at < 2; at++)
            if (ir_pointer_root(LLVMGetIncomingValue(root, at)) == root)
                return ir_pointer_root(LLVMGetIncomingValue(root, 1 - at));
    return root;
}

uint64_t pointer_fixed_size(const struct ir_module *module, LLVMValueRef root)
{
    int64_t count;
    if (LLVMIsAAllocaInst(root))
        return ir_constant(LLVMGetOperand(root, 0), &count)
                   ? LLVMABISizeOfType(module->layout, LLVMGetAllocatedType(root)) * (uint64_t)count
                   : 0;
    if (!LLVMIsAGlobalVariable(root) || LLVMIsDeclaration(root) ||
        !pointer_is_tracked(module, root))
        return 0;
    return LLVMABISizeOfType(module->layout, LLVMGlobalGetValueType(root));
}

static bool is_tracked(const struct ir_module *module, LLVMValueRef root, unsigned *visits);

/* If all callers are known, they may all pass only small, untracked variables. */
static bool is_tracked_argument(const struct ir_module *module, LLVMValueRef argument,
                                unsigned *visits)
{
    LLVMValueRef function = LLVMGetParamParent(argument);
    if (LLVMGetLinkage(function) != LLVMInternalLinkage)
        return true;
    unsigned place = 1;
    while (LLVMGetParam(function, place - 1) != argument)
        place++;
    each_use (use, function) {
        LLVMValueRef call = LLVMGetUser(use);
        if (!ir_is_call(call) ||
            LLVMGetOperandUse(call, (unsigned)LLVMGetNumOperands(call) - 1) != use ||
            !ir_argument(call, place) || ++*visits > MOST_VISITS ||
            is_tracked(module, pointer_root(ir_argument(call, place)), visits))
            return true;
    }
    return false;
}

bool pointer_is_tracked(const struct ir_module *module, LLVMValueRef root)
{
    return is_tracked(module, root, &(unsigned){0});
}

static bool is_tracked(const struct ir_module *module, LLVMValueRef root, unsigned *visits)
{
    if (LLVMIsAArgument(root))
        return is_tracked_argument(module, root, visits);
    if (LLVMIsAAllocaInst(root))
        return !LLVMIsAConstant(LLVMGetOperand(root, 0)) ||
               pointer_fixed_size(module, root) >= TRACE_SMALLEST_STACK_ARRAY;
    if (!LLVMIsAGlobalVariable(root))
        return !LLVMIsAConstant(root) || LLVMIsAConstantExpr(root);
    const struct slice name = slice_of(ir_value_name(root));
    if (LLVMIsGlobalConstant(root) || LLVMIsThreadLocal(root) || slice_starts_with(name, "llvm.") ||
        slice_starts_with(name, "catscope."))
        return false;
    /* An array that is only declared has no size. */
    LLVMTypeRef type = LLVMGlobalGetValueType(root);
    const uint64_t size = LLVMTypeIsSized(type) ? LLVMABISizeOfType(module->layout, type) : 0;
    return size >= SMALLEST_GLOBAL || (size == 0 && LLVMIsDeclaration(root));
}

static bool holds_pointer(LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMArrayTypeKind:
        return holds_pointer(LLVMGetElementType(type));
    case LLVMStructTypeKind:
        for (unsigned at = 0; at < LLVMCountStructElementTypes(type); at++)
            if (holds_pointer(LLVMStructGetTypeAtIndex(type, at)))
                return true;
        return false;
    default:
        return LLVMGetTypeKind(type) == LLVMPointerTypeKind;
    }
}

uint32_t pointer_holder_size(const struct ir_module *module, LLVMValueRef pointer)
{
    LLVMValueRef root = ir_pointer_root(pointer);
    LLVMTypeRef type =
        LLVMIsAAllocaInst(root) ? LLVMGetAllocatedType(root)
        : LLVMIsAGlobalVariable(root) && !LLVMIsDeclaration(root) && !LLVMIsGlobalConstant(root)
            ? LLVMGlobalGetValueType(root)
            : NULL;
    return type && holds_pointer(type) ? (uint32_t)LLVMABISizeOfType(module->layout, type) : 0;
}

static bool is_inside(const struct ir_function *function, LLVMValueRef value, uint32_t loop)
{
    const uint32_t own = ir_loop_of(function, value);
    return own != CFG_NONE && cfg_loop_encloses(&function->nest, loop, own);
}

static bool moves(const struct ir_function *function, LLVMValueRef value, uint32_t loop,
                  unsigned *visits)
{
    if (!is_inside(function, value, loop))
        return false;
    if (LLVMIsAPHINode(value) || ir_is_call(value) || LLVMIsAAllocaInst(value) ||
        LLVMIsAAtomicRMWInst(value) || LLVMIsAAtomicCmpXchgInst(value) || ++*visits > MOST_VISITS)
        return true;
    for (int at = 0; at < LLVMGetNumOperands(value); at++)
        if (moves(function, LLVMGetOperand(value, (unsigned)at), loop, visits))
            return true;
    return false;
}

bool pointer_moves(const struct ir_function *function, LLVMValueRef value, uint32_t loop)
{
    return moves(function, value, loop, &(unsigned){0});
}

static bool is_gathered(const struct ir_function *function, LLVMValueRef value, uint32_t loop,
                        unsigned *visits)
{
    if (!is_inside(function, value, loop) || LLVMIsAPHINode(value) || ir_is_call(value) ||
        ++*visits > MOST_VISITS)
        return false;
    if (LLVMIsALoadInst(value))
        return pointer_moves(function, LLVMGetOperand(value, 0), loop);
    for (int at = 0; at < LLVMGetNumOperands(value); at++)
        if (is_gathered(function, LLVMGetOperand(value, (unsigned)at), loop, visits))
            return true;
    return false;
}

bool pointer_is_gathered(const struct ir_function *function, LLVMValueRef pointer, uint32_t loop)
{
    return loop != CFG_NONE && is_gathered(function, pointer, loop, &(unsigned){0});
}
