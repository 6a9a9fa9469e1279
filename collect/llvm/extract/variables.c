/* The objects that no allocator makes. */
#include "collect/llvm/extract/walk.h"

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

static void keep_initial(struct walk *walk, object_id object, int64_t offset, LLVMValueRef constant)
{
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (LLVMIsNull(constant) || LLVMIsUndef(constant))
        return;
    if (ir_is_word(type)) {
        const uint32_t width = ir_width_of(walk->module, type);
        const struct value value = walk_value(walk, constant);
        cells_set(&walk->ground.initial,
                  &(struct location){object, width, offset, 0, offset + width}, value);
    } else if (ir_is_aggregate(type)) {
        const unsigned count = LLVMGetTypeKind(type) == LLVMStructTypeKind
                                   ? LLVMCountStructElementTypes(type)
                                   : LLVMGetArrayLength(type);
        if (count > LONGEST_TABLE)
            walk->ground.fillings.items[object] = FILLED_WITH_INPUT;
        for (unsigned at = 0; count <= LONGEST_TABLE && at < count; at++) {
            LLVMTypeRef part = type;
            keep_initial(walk, object, offset + ir_step_into(walk->module, &part, at),
                         element_of(constant, at));
        }
    }
}

struct value variables_of_constant(struct walk *walk, LLVMValueRef constant)
{
    const object_id known = walk_find_object(walk, constant);
    if (known)
        return (struct value){form_of_number(walk->terms, 0), set_of(walk->terms, known)};
    struct object object = {.origin = constant};
    LLVMValueRef content = LLVMIsAGlobalValue(constant) ? NULL : constant;
    if (LLVMIsAGlobalVariable(constant)) {
        const int64_t size = ir_size_of(walk->module, LLVMGlobalGetValueType(constant));
        content = LLVMGetInitializer(constant);
        object.name = ir_name_of_global(walk->module, constant);
        object.spot.place = object.name.place;
        object.size = form_of_number(walk->terms, size);
        if (content && object.name.text && !object.name.place.system && size >= SMALLEST_ARRAY)
            object.storage = STORAGE_GLOBAL;
    }
    const struct value pointer = walk_object(walk, OBJECT_OF_PROGRAM, object,
                                             content ? FILLED_WITH_ZEROS : FILLED_WITH_INPUT);
    if (content)
        keep_initial(walk, set_objects(walk->terms, pointer.targets).items[0], 0, content);
    return pointer;
}

static struct value add_local(struct walk *walk, struct object object)
{
    const struct value pointer = walk_object(walk, OBJECT_LOCAL, object, FILLED_WITH_NOTHING);
    const object_id id = set_objects(walk->terms, pointer.targets).items[0];
    cells_forget(&walk->path.memory, id);
    vec_push(&walk->frame->locals, id);
    return pointer;
}

struct value variables_temporary(struct walk *walk, LLVMValueRef instruction)
{
    return add_local(walk, (struct object){.origin = instruction});
}

struct value variables_on_stack(struct walk *walk, LLVMValueRef alloca)
{
    const form_id count = walk_value(walk, LLVMGetOperand(alloca, 0)).form;
    const form_id each =
        form_of_number(walk->terms, ir_size_of(walk->module, LLVMGetAllocatedType(alloca)));
    struct object object = {
        .origin = alloca,
        .name = ir_name_of_whole(&walk->frame->body->names, alloca),
        .size = form_multiply(walk->terms, count, each),
    };
    int64_t size;
    object.spot = (struct spot){object.name.place, walk->frame->body->name};
    if (object.name.text && !ir_has_library_type(walk->module, &object.name) &&
        (!form_is_number(walk->terms, object.size, &size) || size >= SMALLEST_ARRAY))
        object.storage = STORAGE_STACK;
    return add_local(walk, object);
}
