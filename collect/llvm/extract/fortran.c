/* flang allocates and assigns arrays through descriptors, which ISO_Fortran_binding.h lays out. */
#include "collect/llvm/extract/interpreter.h"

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
    expr_id bytes;
};

static struct value field(struct interpreter *interp, struct value descriptor, int64_t offset)
{
    return memory_load(interp, memory_at(interp, descriptor, offset), WORD);
}

static bool describe(struct interpreter *interp, LLVMValueRef descriptor, struct array *array)
{
    if (!descriptor)
        return false;
    array->descriptor = interp_value(interp, descriptor);
    const struct value rank = memory_load(interp, memory_at(interp, array->descriptor, RANK_AT), 1);
    if (!expr_is_number(interp->domain, rank.expr, &array->rank) || array->rank < 0 ||
        array->rank > HIGHEST_RANK)
        return false;
    array->base = field(interp, array->descriptor, 0);
    array->bytes = field(interp, array->descriptor, ELEMENT_SIZE_AT).expr;
    for (int64_t at = 0; at < array->rank; at++)
        array->bytes = expr_multiply(
            interp->domain, array->bytes,
            field(interp, array->descriptor, DIMENSIONS_AT + at * DIMENSION_SIZE + WORD).expr);
    return true;
}

static void set_field(struct interpreter *interp, LLVMValueRef call, const struct array *array,
                      int64_t offset, struct value value)
{
    memory_store(interp, call, memory_at(interp, array->descriptor, offset), WORD, value);
}

/* Gives an array the bounds of `model`, and contiguous strides. */
static void take_shape(struct interpreter *interp, LLVMValueRef call, struct array *array,
                       const struct array *model)
{
    struct value stride = field(interp, model->descriptor, ELEMENT_SIZE_AT);
    for (int64_t at = 0; at < model->rank; at++) {
        const int64_t dimension = DIMENSIONS_AT + at * DIMENSION_SIZE;
        const struct value extent = field(interp, model->descriptor, dimension + WORD);
        set_field(interp, call, array, dimension, field(interp, model->descriptor, dimension));
        set_field(interp, call, array, dimension + WORD, extent);
        set_field(interp, call, array, dimension + 2 * WORD, stride);
        stride.expr = expr_multiply(interp->domain, stride.expr, extent.expr);
    }
    array->bytes = model->bytes;
}

/* Gives an array a block for its shape, in place of `previous` unless that is zeroed. */
static void allocate(struct interpreter *interp, LLVMValueRef call, struct array *array,
                     struct value previous)
{
    array->base = calls_allocate(interp, call, &like_malloc, array->bytes, previous);
    set_field(interp, call, array, 0, array->base);
    memory_name_blocks(interp, array->base,
                       ir_name_at(&interp->frame->body->names, ir_argument(call, 1)).text);
}

static void copy_elements(struct interpreter *interp, LLVMValueRef call, const struct array *to,
                          const struct array *from)
{
    memory_note_span(interp, call, EVENT_READ, from->base, from->bytes);
    memory_note_span(interp, call, EVENT_WRITE, to->base, to->bytes);
    memory_copy(interp, call, to->base, (struct value){0}, 0);
}

/* Its further arguments are a dimension from 0, and the lower and the upper bound. */
static bool set_bounds(struct interpreter *interp, LLVMValueRef call, const struct array *array)
{
    int64_t at;
    if (!expr_is_number(interp->domain, interp_argument(interp, call, 2).expr, &at) || at < 0 ||
        at >= array->rank)
        return false;
    const struct value lower = interp_argument(interp, call, 3);
    expr_id extent =
        expr_subtract(interp->domain, interp_argument(interp, call, 4).expr, lower.expr);
    extent = expr_add(interp->domain, extent, expr_of_number(interp->domain, 1));
    int64_t count;
    if (expr_is_number(interp->domain, extent, &count) && count < 0)
        extent = expr_of_number(interp->domain, 0);
    set_field(interp, call, array, DIMENSIONS_AT + at * DIMENSION_SIZE, lower);
    set_field(interp, call, array, DIMENSIONS_AT + at * DIMENSION_SIZE + WORD,
              (struct value){extent, 0});
    return true;
}

/* The steps of `allocate` and `deallocate`, which allocatables and pointers share. */
static bool manage(struct interpreter *interp, LLVMValueRef call, struct slice step,
                   struct array *array)
{
    struct array other;
    const bool has_other = describe(interp, ir_argument(call, 2), &other);
    if (slice_is(step, "SetBounds"))
        return set_bounds(interp, call, array);
    if (slice_is(step, "ApplyMold") && has_other) {
        if (other.rank == array->rank)
            take_shape(interp, call, array, &other);
    } else if (slice_is(step, "Allocate") || (slice_is(step, "AllocateSource") && has_other)) {
        take_shape(interp, call, array, array);
        allocate(interp, call, array, (struct value){0});
        if (has_other)
            copy_elements(interp, call, array, &other);
    } else if (slice_starts_with(step, "Deallocate")) {
        calls_free(interp, call, array->base);
        set_field(interp, call, array, 0, interp_number(interp, 0));
    } else {
        return false;
    }
    return true;
}

static void assign(struct interpreter *interp, LLVMValueRef call, struct array *to,
                   const struct array *from)
{
    const struct value attribute =
        memory_load(interp, memory_at(interp, to->descriptor, ATTRIBUTE_AT), 1);
    const bool fits = to->base.targets && from->bytes == to->bytes;
    if (from->rank == to->rank && !fits &&
        attribute.expr == expr_of_number(interp->domain, ALLOCATABLE)) {
        take_shape(interp, call, to, from);
        allocate(interp, call, to, to->base);
    }
    copy_elements(interp, call, to, from);
}

static void move_allocation(struct interpreter *interp, LLVMValueRef call, struct array *to,
                            const struct array *from)
{
    if (to->base.targets)
        calls_free(interp, call, to->base);
    take_shape(interp, call, to, from);
    set_field(interp, call, to, 0, from->base);
    set_field(interp, call, from, 0, interp_number(interp, 0));
}

bool fortran_call(struct interpreter *interp, LLVMValueRef call, struct slice name)
{
    struct array to;
    struct array from;
    if (!slice_take_prefix(&name, "_FortranA") || !describe(interp, ir_argument(call, 1), &to))
        return false;
    if (slice_take_prefix(&name, "Allocatable") || slice_take_prefix(&name, "Pointer"))
        return manage(interp, call, name, &to);
    if (!describe(interp, ir_argument(call, 2), &from))
        return false;
    if (slice_starts_with(name, "Assign"))
        assign(interp, call, &to, &from);
    else if (slice_is(name, "MoveAlloc"))
        move_allocation(interp, call, &to, &from);
    else
        return false;
    return true;
}
