/* Writes the new segment: the few x86-64 instructions that probes are made of, and plain data. */
#ifndef COLLECT_X86_ASSEMBLER_H
#define COLLECT_X86_ASSEMBLER_H

#include <Zydis/Zydis.h>

#include "collect/formats/skeleton.h"

struct assembler {
    struct bytes out;
    uint64_t origin;   /* the address of its first byte */
    bool out_of_reach; /* some displacement did not fit in 32 bits */
};

#define ASSEMBLE(assembler, ...)                                                                 \
    bytes_append(&(assembler)->out, (struct slice){(const char *)(const uint8_t[]){__VA_ARGS__}, \
                                                   sizeof((uint8_t[]){__VA_ARGS__})})

static inline uint64_t assembler_here(const struct assembler *assembler)
{
    return assembler->origin + assembler->out.length;
}

void assemble_number(struct assembler *assembler, uint64_t value, size_t size);

/* Sets the 32 bits at `place` to the displacement from `from` to `target`. */
void assembler_set_distance(struct assembler *assembler, uint64_t place, uint64_t from,
                            uint64_t target);

/* Pads with no-ops. */
void assemble_alignment(struct assembler *assembler, uint32_t boundary);

enum {
    OPCODE_ADD = 0x03,
    OPCODE_COMPARE = 0x3b,
    OPCODE_STORE = 0x89,
    OPCODE_LOAD = 0x8b,
    OPCODE_LOAD_ADDRESS = 0x8d,
    OPCODE_STORE_NUMBER = 0xc7,
    OPCODE_TEST_BYTE = 0xf6,
    OPCODE_INDIRECT = 0xff,
    /* With OPCODE_INDIRECT, these go in the reg field of the ModRM byte. */
    INDIRECT_CALL = 2,
    INDIRECT_JUMP = 4
};

/* A memory operand: base + offset, where the base may be REGISTER_ZERO. */
struct memory_operand {
    uint8_t base;
    int32_t offset;
    bool in_stream; /* relative to %gs */
};

/* An instruction with a register and a memory operand. A `width` of 8 adds REX.W. */
void assemble_with_memory(struct assembler *assembler, uint8_t opcode, uint32_t width, uint8_t reg,
                          struct memory_operand place);

/* Adds to a register with lea, which preserves the flags. */
void assemble_advance(struct assembler *assembler, uint8_t reg, int32_t amount);

/* Stores a vector or mask register into the stream. A mask has `lanes` bits that matter. */
void assemble_vector_store(struct assembler *assembler, ZydisRegister reg, uint32_t lanes,
                           struct memory_operand place);

/* Each returns the address of its rel32 field, for assembler_set_target(). */
uint64_t assemble_jump(struct assembler *assembler);
uint64_t assemble_call(struct assembler *assembler);
uint64_t assemble_branch(struct assembler *assembler, uint8_t condition);
uint64_t assemble_load_address(struct assembler *assembler, uint8_t reg);

void assembler_set_target(struct assembler *assembler, uint64_t place, uint64_t target);

/* A short conditional jump, to wherever assembler_end_skip() is called. */
size_t assemble_skip(struct assembler *assembler, uint8_t condition);
void assembler_end_skip(struct assembler *assembler, size_t skip);

#endif
