#include "collect/x86/records.h"

/* The scratch register that holds the cursor while a piece is written. */
struct scratch {
    uint8_t reg;
    bool is_spilled; /* it is live, so its value is saved in spills[0] */
};

static struct memory_operand record_operand(const struct record *record, struct scratch scratch)
{
    return (struct memory_operand){scratch.reg, (int32_t)record->written, true};
}

static struct scratch begin_piece(struct assembler *assembler, struct record *record,
                                  register_set values, register_set live)
{
    const register_set usable = ALL_MACHINE_REGISTERS & ~values & ~REGISTER_BIT(REGISTER_RSP);
    const register_set choice = usable & ~live ? usable & ~live : usable;
    const struct scratch scratch = {choice ? (uint8_t)__builtin_ctz(choice) : REGISTER_RAX,
                                    !(usable & ~live)};
    if (scratch.is_spilled)
        assemble_with_memory(assembler, OPCODE_STORE, 8, scratch.reg, IN_STREAM(spills[0]));
    assemble_with_memory(assembler, OPCODE_LOAD, 8, scratch.reg, IN_STREAM(cursor));
    if (record->written == 0) {
        /* A 16-bit immediate stalls the decoder. The data after a tag overwrites the excess. */
        assemble_with_memory(assembler, OPCODE_STORE_NUMBER, 4, 0, record_operand(record, scratch));
        assemble_number(assembler, record->token, sizeof record->token);
        record->written = record->token & 1 ? ENTRY_POINT_TOKEN_SIZE : TAG_SIZE;
    }
    return scratch;
}

static void end_piece(struct assembler *assembler, const struct record *record,
                      struct scratch scratch)
{
    if (record->written == record->size) {
        assemble_advance(assembler, scratch.reg, (int32_t)record->size);
        assemble_with_memory(assembler, OPCODE_STORE, 8, scratch.reg, IN_STREAM(cursor));
    }
    if (scratch.is_spilled)
        assemble_with_memory(assembler, OPCODE_LOAD, 8, scratch.reg, IN_STREAM(spills[0]));
}

static void write_values(struct assembler *assembler, struct record *record, register_set values,
                         uint32_t width, register_set live)
{
    const struct scratch scratch = begin_piece(assembler, record, values, live);
    for (; values; values &= values - 1) {
        const uint8_t reg = (uint8_t)__builtin_ctz(values);
        if (reg == scratch.reg) {
            /* Every register is logged, so the scratch register's value is copied through %rcx. */
            assemble_with_memory(assembler, OPCODE_STORE, 8, REGISTER_RCX, IN_STREAM(spills[1]));
            assemble_with_memory(assembler, OPCODE_LOAD, 8, REGISTER_RCX, IN_STREAM(spills[0]));
            assemble_with_memory(assembler, OPCODE_STORE, 8, REGISTER_RCX,
                                 record_operand(record, scratch));
            assemble_with_memory(assembler, OPCODE_LOAD, 8, REGISTER_RCX, IN_STREAM(spills[1]));
        } else {
            assemble_with_memory(assembler, OPCODE_STORE, width, reg,
                                 record_operand(record, scratch));
        }
        record->written += width;
    }
    end_piece(assembler, record, scratch);
}

struct record record_with_tag(uint32_t tag, uint32_t size)
{
    return (struct record){.token = 2 * tag, .size = TAG_SIZE + size};
}

void record_value(struct assembler *assembler, struct record *record, uint8_t reg, uint32_t width,
                  register_set live)
{
    write_values(assembler, record, REGISTER_BIT(reg), width, live);
}

void record_lanes(struct assembler *assembler, struct record *record,
                  const struct instruction *instruction, const struct operation *operation,
                  register_set live)
{
    const struct lanes *lanes = &operation->lanes;
    const struct scratch scratch = begin_piece(assembler, record, 0, live);
    assemble_vector_store(assembler, instruction->lane_mask, lanes->count,
                          record_operand(record, scratch));
    record->written += lanes_mask_size(operation);
    if (lanes->index_width)
        assemble_vector_store(assembler, instruction->lane_indexes, 0,
                              record_operand(record, scratch));
    record->written += (uint32_t)lanes->count * lanes->index_width;
    end_piece(assembler, record, scratch);
}

static uint32_t size_of(register_set values)
{
    return (uint32_t)__builtin_popcount(values) * sizeof(uint64_t);
}

void record_tag(struct assembler *assembler, uint32_t tag, register_set values, register_set live)
{
    struct record record = record_with_tag(tag, size_of(values));
    write_values(assembler, &record, values, sizeof(uint64_t), live);
}

void record_entry_point(struct assembler *assembler, uint32_t entry_point, register_set values,
                        register_set live)
{
    struct record record = {.token = 2 * entry_point + 1,
                            .size = ENTRY_POINT_TOKEN_SIZE + size_of(values)};
    write_values(assembler, &record, values, sizeof(uint64_t), live);
}

void record_check_room(struct assembler *assembler, register_set live)
{
    enum {
        PUSH_FLAGS = 0x9c,
        POP_FLAGS = 0x9d,
        FULL_BYTE = 2 /* of the cursor, which holds CHUNK_FULL */
    };
    const bool keeps_flags = live & LIVE_FLAGS;
    if (keeps_flags) {
        assemble_advance(assembler, REGISTER_RSP, -RED_ZONE);
        ASSEMBLE(assembler, PUSH_FLAGS);
    }
    struct memory_operand full = IN_STREAM(cursor);
    full.offset += FULL_BYTE;
    assemble_with_memory(assembler, OPCODE_TEST_BYTE, 1, 0, full);
    assemble_number(assembler, CHUNK_FULL >> 8 * FULL_BYTE, 1);
    const size_t skip = assemble_skip(assembler, CONDITION_EQUAL);
    assemble_advance(assembler, REGISTER_RSP, -RED_ZONE);
    assemble_with_memory(assembler, OPCODE_INDIRECT, 0, INDIRECT_CALL, IN_STREAM(next_chunk));
    assemble_advance(assembler, REGISTER_RSP, RED_ZONE);
    assembler_end_skip(assembler, skip);
    if (keeps_flags) {
        ASSEMBLE(assembler, POP_FLAGS);
        assemble_advance(assembler, REGISTER_RSP, RED_ZONE);
    }
}
