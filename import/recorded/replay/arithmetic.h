/* The semantics of a skeleton's operations and conditions. */
#ifndef IMPORT_RECORDED_REPLAY_ARITHMETIC_H
#define IMPORT_RECORDED_REPLAY_ARITHMETIC_H

#include "collect/formats/skeleton.h"

static inline uint64_t truncate_to(uint64_t value, uint32_t width)
{
    return value & (UINT64_MAX >> (64 - 8 * width));
}

static inline int64_t signed_of(uint64_t value, uint32_t width)
{
    const uint32_t unused = 64 - 8 * width;
    return (int64_t)(value << unused) >> unused;
}

/* The value for the target of an operation up to OPERATION_EXTEND. */
static inline uint64_t operation_result(const struct operation *operation, uint64_t left,
                                        uint64_t operand)
{
    const uint32_t width = operation->width;
    const uint64_t places = operand & (width == 8 ? 63 : 31);
    switch (operation->code) {
    case OPERATION_ADD:
        return truncate_to(left + operand, width);
    case OPERATION_MULTIPLY:
        return truncate_to(left * operand, width);
    case OPERATION_AND:
        return truncate_to(left & operand, width);
    case OPERATION_OR:
        return truncate_to(left | operand, width);
    case OPERATION_XOR:
        return truncate_to(left ^ operand, width);
    case OPERATION_SHIFT_LEFT:
        return truncate_to(left << places, width);
    case OPERATION_SHIFT_RIGHT:
        return truncate_to(left, width) >> places;
    case OPERATION_SHIFT_SIGNED:
        return truncate_to((uint64_t)(signed_of(left, width) >> places), width);
    default:
        return (uint64_t)signed_of(left, width);
    }
}

/* Whether a block that ends with END_COMPUTED branches, after comparing `left` to `right`. */
static inline bool condition_holds(const struct skeleton_block *block, uint64_t left,
                                   uint64_t right)
{
    const uint32_t width = block->compared_width;
    const bool opposite = block->condition & 1;
    switch (block->condition & ~1U) {
    case CONDITION_BELOW:
        return (truncate_to(left, width) < truncate_to(right, width)) != opposite;
    case CONDITION_BELOW_OR_EQUAL:
        return (truncate_to(left, width) <= truncate_to(right, width)) != opposite;
    case CONDITION_LESS:
        return (signed_of(left, width) < signed_of(right, width)) != opposite;
    case CONDITION_LESS_OR_EQUAL:
        return (signed_of(left, width) <= signed_of(right, width)) != opposite;
    case CONDITION_SIGN:
        return (signed_of(left - right, width) < 0) != opposite;
    default:
        return (truncate_to(left - right, width) == 0) != opposite;
    }
}

#endif
