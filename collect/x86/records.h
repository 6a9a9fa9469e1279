/*
 * The code that writes a record into the thread's stream. It changes no register, flag or stack
 * word that the program can see. `live` is the registers and flags to preserve.
 */
#ifndef COLLECT_X86_RECORDS_H
#define COLLECT_X86_RECORDS_H

#include "collect/x86/assembler.h"
#include "collect/x86/channel.h"
#include "collect/x86/instruction.h"

/* Leaf functions keep data this far below the stack pointer. */
#define RED_ZONE 128

#define IN_STREAM(field) \
    ((struct memory_operand){REGISTER_ZERO, offsetof(struct stream, field), true})

/* A record that is written piece by piece. The cursor advances only after the last piece. */
struct record {
    uint32_t token; /* its first 16 or 32 bits */
    uint32_t written;
    uint32_t size;
};

struct record record_with_tag(uint32_t tag, uint32_t size);

/* Adds the lowest `width` bytes of a register. */
void record_value(struct assembler *assembler, struct record *record, uint8_t reg, uint32_t width,
                  register_set live);

/* Adds the mask and the indexes of an operation on lanes. */
void record_lanes(struct assembler *assembler, struct record *record,
                  const struct instruction *instruction, const struct operation *operation,
                  register_set live);

/* Whole records. */
void record_tag(struct assembler *assembler, uint32_t tag, register_set values, register_set live);
void record_entry_point(struct assembler *assembler, uint32_t entry_point, register_set values,
                        register_set live);

/* Emits a check that switches to the next chunk if this one is full. */
void record_check_room(struct assembler *assembler, register_set live);

#endif
