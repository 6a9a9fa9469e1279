/* flang assigns whole arrays through their descriptors, which ISO_Fortran_binding.h lays out. */
#include "collect/llvm/extract/walk.h"

enum {
    ELEMENT_SIZE_AT = 8,
    RANK_AT = 20,
    DIMENSIONS_AT = 24, /* each a lower bound, an extent and a stride in bytes */
    DIMENSION_SIZE = 24,
    HIGHEST_RANK = 15,
};

static const struct ir_known like_malloc = {.name = "malloc", .effect = IR_ALLOCATES};

struct array {
    struct value descriptor;
    struct value base;
    int64_t rank;
    form_id bytes;
};

static struct value field(struct walk *walk, struct value descriptor, int64_t offset)
{
    return memory_load(walk, memory_at(walk, descriptor, offset), WORD);
}

static bool describe(struct walk *walk, LLVMValueRef descriptor, struct array *array)
{
    if (!descriptor)
        return false;
    array->descriptor = walk_value(walk, descriptor);
    const struct value rank = memory_load(walk, memory_at(walk, array->descriptor, RANK_AT), 1);
    if (!form_is_number(walk->terms, rank.form, &array->rank) || array->rank < 0 ||
        array->rank > HIGHEST_RANK)
        return false;
    array->base = field(walk, array->descriptor, 0);
    array->bytes = field(walk, array->descriptor, ELEMENT_SIZE_AT).form;
    for (int64_t at = 0; at < array->rank; at++)
        array->bytes = form_multiply(
            walk->terms, array->bytes,
            field(walk, array->descriptor, DIMENSIONS_AT + at * DIMENSION_SIZE + WORD).form);
    return true;
}

/* Gives an allocatable array a new block, packed, for the extents of `model`. */
static void allocate(struct walk *walk, LLVMValueRef call, struct array *array,
                     const struct array *model)
{
    struct value stride = field(walk, model->descriptor, ELEMENT_SIZE_AT);
    for (int64_t at = 0; at < model->rank; at++) {
        const int64_t dimension = DIMENSIONS_AT + at * DIMENSION_SIZE;
        const struct value values[] = {field(walk, model->descriptor, dimension),
                                       field(walk, model->descriptor, dimension + WORD), stride};
        for (int64_t part = 0; part < 3; part++)
            memory_store(walk, call, memory_at(walk, array->descriptor, dimension + part * WORD),
                         WORD, values[part]);
        stride.form = form_multiply(walk->terms, stride.form, values[1].form);
    }
    array->bytes = model->bytes;
    array->base = calls_allocate(walk, call, &like_malloc, model->bytes, array->base);
    memory_store(walk, call, array->descriptor, WORD, array->base);
    memory_name_blocks(walk, array->base,
                       ir_name_at(&walk->frame->body->names, ir_argument(call, 1)).text);
}

static bool is_allocatable(struct walk *walk, const struct array *array)
{
    enum {
        ATTRIBUTE_AT = 22,
        ALLOCATABLE = 2
    };
    return memory_load(walk, memory_at(walk, array->descriptor, ATTRIBUTE_AT), 1).form ==
           form_of_number(walk->terms, ALLOCATABLE);
}

bool fortran_call(struct walk *walk, LLVMValueRef call, struct slice name)
{
    struct array to;
    struct array from;
    if (!slice_take_prefix(&name, "_FortranA") || !describe(walk, ir_argument(call, 1), &to))
        return false;
    if (slice_is(name, "AllocatableAllocate")) {
        allocate(walk, call, &to, &to);
    } else if (slice_is(name, "AllocatableDeallocate")) {
        calls_free(walk, call, to.base);
        memory_store(walk, call, to.descriptor, WORD, walk_number(walk, 0));
    } else if (slice_starts_with(name, "Assign") && describe(walk, ir_argument(call, 2), &from)) {
        if (from.rank == to.rank && from.bytes != to.bytes && is_allocatable(walk, &to))
            allocate(walk, call, &to, &from);
        memory_note_span(walk, call, EVENT_READ, from.base, from.bytes);
        memory_note_span(walk, call, EVENT_WRITE, to.base, to.bytes);
        memory_copy(walk, call, to.base, (struct value){0}, 0);
    } else {
        return false;
    }
    return true;
}
