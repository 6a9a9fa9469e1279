/* One x86-64 instruction, as far as moving it and computing addresses need to know it. */
#ifndef COLLECT_X86_INSTRUCTION_H
#define COLLECT_X86_INSTRUCTION_H

#include <Zydis/Zydis.h>

#include "collect/formats/skeleton.h"
#include "collect/x86/image.h"

#define ALL_MACHINE_REGISTERS (REGISTER_BIT(MACHINE_REGISTERS) - 1)

/* In sets of live registers, these stand for the flags. inc and dec leave the carry alone. */
#define LIVE_CARRY REGISTER_BIT(MACHINE_REGISTERS)
#define LIVE_OTHER_FLAGS REGISTER_BIT(MACHINE_REGISTERS + 1)
#define LIVE_FLAGS (LIVE_CARRY | LIVE_OTHER_FLAGS)

enum {
    MOST_OPERATIONS = 12
};

enum transfer {
    TRANSFER_NONE,
    TRANSFER_BRANCH,
    TRANSFER_JUMP,
    TRANSFER_CALL,
    TRANSFER_RETURN,
    TRANSFER_TRAP
};

struct decoded {
    uint64_t address;
    ZydisDecodedInstruction zydis;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

struct instruction {
    uint64_t address;
    uint8_t length;
    bool is_padding;
    const char *problem; /* why its function cannot be traced, or NULL */

    enum transfer transfer;
    uint64_t target;   /* 0 if it is indirect */
    uint8_t condition; /* of a branch */

    uint64_t referenced;     /* an address in an immediate or displacement, or 0 */
    uint8_t relative_offset; /* where its %rip-relative displacement lies, or 0 */

    register_set reads;
    register_set overwrites; /* entirely, so that their old values are dead */
    bool changes_flags;
    uint8_t pushed; /* the register that it pushes, or REGISTER_ZERO */

    /* What lift() adds. If `compared_width` is not 0, an OPERATION_COMPARE stands for the flags. */
    struct operation operations[MOST_OPERATIONS];
    uint8_t operation_count;
    uint8_t compared_width;
    bool only_zero_and_sign; /* only ZF and SF match that comparison */
    ZydisRegister lane_mask;
    ZydisRegister lane_indexes;
    uint8_t flops;
    uint8_t lane_width;
    uint16_t vector_bits; /* of packed arithmetic or of a memory operand; 0 for scalars */
};

/* False if there is no valid instruction at `address` that ends by `end`. */
bool decode(const struct image *image, uint64_t address, uint64_t end, struct decoded *decoded);

/* Everything but what lift() adds. */
struct instruction instruction_of(const struct decoded *decoded);

/* Adds the operations that give its accesses and its effect on the integer registers. */
void lift(const struct decoded *decoded, struct instruction *instruction);

/* The name of the imported function that a call or jump leads to, or NULL. */
const char *instruction_import(const struct image *image, const struct instruction *instruction);

/* Zydis says that these write their target, but they may not (zero source, no shadow stack). */
bool may_keep_target(ZydisMnemonic mnemonic);

/* The number of the integer register that `name` is part of, or REGISTER_ZERO. */
uint8_t register_number(ZydisRegister name);

#endif
