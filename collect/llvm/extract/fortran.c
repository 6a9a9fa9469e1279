/* flang allocates and assigns arrays through descriptors, which ISO_Fortran_binding.h lays out. */
#include "collect/llvm/extract/walk.h"

enum {
    ELEMENT_SIZE_AT = 8,
    RANK_AT = 20,
    ATTRIBUTE_AT = 22,
    DIMENSIONS_AT = 24, /* each a lower bound, an extent and a stride in bytes */
    DIMENSION_SIZE = 24,
    HIGHEST_RANK = 15,
    ALLOCATABLE = 2, /* an attribute */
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

static void set_field(struct walk *walk, LLVMValueRef call, const struct array *array,
                      int64_t offset, struct value value)
{
    memory_store(walk, call, memory_at(walk, array->descriptor, offset), WORD, value);
}

/* Gives an array the bounds of `model`, and the strides that pack it. */
static void take_shape(struct walk *walk, LLVMValueRef call, struct array *array,
                       const struct array *model)
{
    struct value stride = field(walk, model->descriptor, ELEMENT_SIZE_AT);
    for (int64_t at = 0; at < model->rank; at++) {
        const int64_t dimension = DIMENSIONS_AT + at * DIMENSION_SIZE;
        const struct value extent = field(walk, model->descriptor, dimension + WORD);
        set_field(walk, call, array, dimension, field(walk, model->descriptor, dimension));
        set_field(walk, call, array, dimension + WORD, extent);
        set_field(walk, call, array, dimension + 2 * WORD, stride);
        stride.form = form_multiply(walk->terms, stride.form, extent.form);
    }
    array->bytes = model->bytes;
}

/* Gives an array a block for its shape, in place of `previous` unless that is zeroed. */
static void allocate(struct walk *walk, LLVMValueRef call, struct array *array,
                     struct value previous)
{
    array->base = calls_allocate(walk, call, &like_malloc, array->bytes, previous);
    set_field(walk, call, array, 0, array->base);
    memory_name_blocks(walk, array->base,
                       ir_name_at(&walk->frame->body->names, ir_argument(call, 1)).text);
}

static void copy_elements(struct walk *walk, LLVMValueRef call, const struct array *to,
                          const struct array *from)
{
    memory_note_span(walk, call, EVENT_READ, from->base, from->bytes);
    memory_note_span(walk, call, EVENT_WRITE, to->base, to->bytes);
    memory_copy(walk, call, to->base, (struct value){0}, 0);
}

/* Its further arguments are a dimension from 0, and the lower and the upper bound. */
static bool set_bounds(struct walk *walk, LLVMValueRef call, const struct array *array)
{
    int64_t at;
    if (!form_is_number(walk->terms, walk_argument(walk, call, 2).form, &at) || at < 0 ||
        at >= array->rank)
        return false;
    const struct value lower = walk_argument(walk, call, 3);
    form_id extent = form_subtract(walk->terms, walk_argument(walk, call, 4).form, lower.form);
    extent = form_add(walk->terms, extent, form_of_number(walk->terms, 1));
    int64_t count;
    if (form_is_number(walk->terms, extent, &count) && count < 0)
        extent = form_of_number(walk->terms, 0);
    set_field(walk, call, array, DIMENSIONS_AT + at * DIMENSION_SIZE, lower);
    set_field(walk, call, array, DIMENSIONS_AT + at * DIMENSION_SIZE + WORD,
              (struct value){extent, 0});
    return true;
}

/* The steps of `allocate` and `deallocate`, which allocatables and pointers have alike. */
static bool manage(struct walk *walk, LLVMValueRef call, struct slice step, struct array *array)
{
    struct array other;
    const bool has_other = describe(walk, ir_argument(call, 2), &other);
    if (slice_is(step, "SetBounds"))
        return set_bounds(walk, call, array);
    if (slice_is(step, "ApplyMold") && has_other) {
        if (other.rank == array->rank)
            take_shape(walk, call, array, &other);
    } else if (slice_is(step, "Allocate") || (slice_is(step, "AllocateSource") && has_other)) {
        take_shape(walk, call, array, array);
        allocate(walk, call, array, (struct value){0});
        if (has_other)
            copy_elements(walk, call, array, &other);
    } else if (slice_starts_with(step, "Deallocate")) {
        calls_free(walk, call, array->base);
        set_field(walk, call, array, 0, walk_number(walk, 0));
    } else {
        return false;
    }
    return true;
}

static void assign(struct walk *walk, LLVMValueRef call, struct array *to, const struct array *from)
{
    const struct value attribute =
        memory_load(walk, memory_at(walk, to->descriptor, ATTRIBUTE_AT), 1);
    const bool fits = to->base.targets && from->bytes == to->bytes;
    if (from->rank == to->rank && !fits &&
        attribute.form == form_of_number(walk->terms, ALLOCATABLE)) {
        take_shape(walk, call, to, from);
        allocate(walk, call, to, to->base);
    }
    copy_elements(walk, call, to, from);
}

static void move_allocation(struct walk *walk, LLVMValueRef call, struct array *to,
                            const struct array *from)
{
    if (to->base.targets)
        calls_free(walk, call, to->base);
    take_shape(walk, call, to, from);
    set_field(walk, call, to, 0, from->base);
    set_field(walk, call, from, 0, walk_number(walk, 0));
}

bool fortran_call(struct walk *walk, LLVMValueRef call, struct slice name)
{
    struct array to;
    struct array from;
    if (!slice_take_prefix(&name, "_FortranA") || !describe(walk, ir_argument(call, 1), &to))
        return false;
    if (slice_take_prefix(&name, "Allocatable") || slice_take_prefix(&name, "Pointer"))
        return manage(walk, call, name, &to);
    if (!describe(walk, ir_argument(call, 2), &from))
        return false;
    if (slice_starts_with(name, "Assign"))
        assign(walk, call, &to, &from);
    else if (slice_is(name, "MoveAlloc"))
        move_allocation(walk, call, &to, &from);
    else
        return false;
    return true;
}
