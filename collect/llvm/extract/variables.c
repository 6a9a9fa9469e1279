/* Globals, constants and stack variables: the objects that no allocator makes. */
#include "collect/llvm/extract/interpreter.h"

enum {
    SMALLEST_ARRAY = 256, /* bytes; smaller variables make no events */
    LONGEST_TABLE = 256,  /* elements of a global's initial value that are kept */
};

static LLVMValueRef element_of(LLVMValueRef constant, unsigned index)
{
#if LLVM_VERSION_MAJOR >= 15
    return LLVMGetAggregateElement(constant, index);
#else
    return LLVMIsAConstantDataSequential(constant) ? LLVMGetElementAsConstant(constant, index)
                                                   : LLVMGetOperand(constant, index);
#endif
}

static void keep_initial(struct interpreter *interp, object_id object, int64_t offset,
                         LLVMValueRef constant)
{
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (LLVMIsNull(constant) || LLVMIsUndef(constant))
        return;
    if (ir_is_word(type)) {
        const uint32_t width = ir_width_of(interp->module, type);
        const struct value value = interp_value(interp, constant);
        cells_set(&interp->environment.initial,
                  &(struct location){object, width, offset, 0, offset + width}, value);
    } else if (ir_is_aggregate(type)) {
        const unsigned count = LLVMGetTypeKind(type) == LLVMStructTypeKind
                                   ? LLVMCountStructElementTypes(type)
                                   : LLVMGetArrayLength(type);
        if (count > LONGEST_TABLE)
            interp->environment.fillings.items[object] = FILLED_WITH_INPUT;
        for (unsigned at = 0; count <= LONGEST_TABLE && at < count; at++) {
            LLVMTypeRef part = type;
            keep_initial(interp, object, offset + ir_step_into(interp->module, &part, at),
                         element_of(constant, at));
        }
    }
}

struct value variables_of_constant(struct interpreter *interp, LLVMValueRef constant)
{
    const object_id known = interp_find_object(interp, constant);
    if (known)
        return (struct value){expr_of_number(interp->domain, 0), set_of(interp->domain, known)};
    struct object object = {.origin = constant};
    LLVMValueRef content = LLVMIsAGlobalValue(constant) ? NULL : constant;
    if (LLVMIsAGlobalVariable(constant)) {
        const int64_t size = ir_size_of(interp->module, LLVMGlobalGetValueType(constant));
        content = LLVMGetInitializer(constant);
        object.name = ir_name_of_global(interp->module, constant);
        object.site.place = object.name.place;
        object.size = expr_of_number(interp->domain, size);
        if (content && object.name.text && !object.name.place.system && size >= SMALLEST_ARRAY)
            object.storage = STORAGE_GLOBAL;
    }
    const struct value pointer = interp_object(interp, OBJECT_OF_PROGRAM, object,
                                               content ? FILLED_WITH_ZEROS : FILLED_WITH_INPUT);
    if (content)
        keep_initial(interp, set_objects(interp->domain, pointer.targets).items[0], 0, content);
    return pointer;
}

static struct value add_local(struct interpreter *interp, struct object object)
{
    const struct value pointer = interp_object(interp, OBJECT_LOCAL, object, FILLED_WITH_NOTHING);
    const object_id id = set_objects(interp->domain, pointer.targets).items[0];
    cells_forget(&interp->path.memory, id);
    vec_push(&interp->frame->locals, id);
    return pointer;
}

struct value variables_temporary(struct interpreter *interp, LLVMValueRef instruction)
{
    return add_local(interp, (struct object){.origin = instruction});
}

struct value variables_on_stack(struct interpreter *interp, LLVMValueRef alloca)
{
    const expr_id count = interp_value(interp, LLVMGetOperand(alloca, 0)).expr;
    const expr_id each =
        expr_of_number(interp->domain, ir_size_of(interp->module, LLVMGetAllocatedType(alloca)));
    struct object object = {
        .origin = alloca,
        .name = ir_name_of_whole(&interp->frame->body->names, alloca),
        .size = expr_multiply(interp->domain, count, each),
    };
    int64_t size;
    object.site = (struct site){object.name.place, interp->frame->body->name};
    if (object.name.text && !ir_has_library_type(interp->module, &object.name) &&
        (!expr_is_number(interp->domain, object.size, &size) || size >= SMALLEST_ARRAY))
        object.storage = STORAGE_STACK;
    return add_local(interp, object);
}
