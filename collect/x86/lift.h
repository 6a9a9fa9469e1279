/* What lift.c, which translates arithmetic, shares with lift_accesses.c. */
#ifndef COLLECT_X86_LIFT_H
#define COLLECT_X86_LIFT_H

#include "collect/x86/instruction.h"

enum {
    WORD = 8
};

/* right * scale + constant */
struct term {
    uint8_t right;
    uint64_t scale;
    uint64_t constant;
};

static inline struct term constant_term(uint64_t value)
{
    return (struct term){REGISTER_ZERO, 0, value};
}

static inline struct term register_term(uint8_t reg)
{
    return (struct term){reg, 1, 0};
}

static inline struct term negated(struct term term)
{
    return (struct term){term.right, 0 - term.scale, 0 - term.constant};
}

/* Appends an operation on `left` and `term`. */
struct operation *lift_add(struct instruction *instruction, enum operation_code code,
                           uint32_t width, uint8_t target, uint8_t left, struct term term);

void lift_add_logged(struct instruction *instruction, uint8_t target, uint32_t width);

/* Appends an operation whose left + operand is the address of `operand`. */
struct operation *lift_add_at(struct instruction *instruction, enum operation_code code,
                              uint32_t width, uint8_t target, const ZydisDecodedOperand *operand);

/* Sets its `flops`, `lane_width` and `vector_bits`. */
void lift_vectors(const struct decoded *decoded, struct instruction *instruction);

/* Appends the instruction's reads, and then its writes. */
void lift_accesses(const struct decoded *decoded, struct instruction *instruction);

#endif
