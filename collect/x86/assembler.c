#include "collect/x86/assembler.h"

enum {
    PREFIX_GS = 0x65,
    REX = 0x40,
    REX_WIDE = 8,
    REX_REGISTER = 4,
    REX_BASE = 1,
    /* The modes of a ModRM byte, and the values of its last field that name no register. */
    MODE_OFFSET_8 = 0x40,
    MODE_OFFSET_32 = 0x80,
    RM_SIB = 4,
    RM_RIP = 5,
    SIB_NO_BASE = 0x25,
    SIB_BASE_ONLY = 0x24
};

void assemble_number(struct assembler *assembler, uint64_t value, size_t size)
{
    bytes_append(&assembler->out, (struct slice){(const char *)&value, size});
}

void assembler_set_distance(struct assembler *assembler, uint64_t place, uint64_t from,
                            uint64_t target)
{
    const int32_t distance = (int32_t)(target - from);
    assembler->out_of_reach |= (uint64_t)distance != target - from;
    memcpy(assembler->out.data + (place - assembler->origin), &distance, sizeof distance);
}

void assemble_alignment(struct assembler *assembler, uint32_t boundary)
{
    const size_t size = (0 - assembler_here(assembler)) % boundary;
    ZydisEncoderNopFill(bytes_reserve(&assembler->out, size + 1), size);
    assembler->out.length += size;
}

void assemble_with_memory(struct assembler *assembler, uint8_t opcode, uint32_t width, uint8_t reg,
                          struct memory_operand place)
{
    const bool has_base = place.base != REGISTER_ZERO;
    const int rex = (width == 8 ? REX_WIDE : 0) | (reg >= 8 ? REX_REGISTER : 0) |
                    (has_base && place.base >= 8 ? REX_BASE : 0);
    const bool is_near = has_base && place.offset == (int8_t)place.offset;
    const int mode = !has_base ? 0 : is_near ? MODE_OFFSET_8 : MODE_OFFSET_32;
    const int base = has_base ? place.base % 8 : RM_SIB;
    if (place.in_stream)
        ASSEMBLE(assembler, PREFIX_GS);
    if (rex)
        ASSEMBLE(assembler, (uint8_t)(REX | rex));
    ASSEMBLE(assembler, opcode, (uint8_t)(mode | reg % 8 << 3 | base));
    if (base == RM_SIB)
        ASSEMBLE(assembler, has_base ? SIB_BASE_ONLY : SIB_NO_BASE);
    assemble_number(assembler, (uint64_t)place.offset, is_near ? 1 : sizeof(int32_t));
}

void assemble_advance(struct assembler *assembler, uint8_t reg, int32_t amount)
{
    assemble_with_memory(assembler, OPCODE_LOAD_ADDRESS, 8, reg,
                         (struct memory_operand){.base = reg, .offset = amount});
}

void assemble_vector_store(struct assembler *assembler, ZydisRegister reg, uint32_t lanes,
                           struct memory_operand place)
{
    const ZydisRegisterClass kind = ZydisRegisterGetClass(reg);
    ZydisEncoderRequest request = {
        .machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
        .mnemonic = ZYDIS_MNEMONIC_VMOVDQU,
        .prefixes = ZYDIS_ATTRIB_HAS_SEGMENT_GS,
        .operand_count = 2,
        .operands = {{.type = ZYDIS_OPERAND_TYPE_MEMORY,
                      .mem = {.base = ZYDIS_REGISTER_RAX + place.base,
                              .displacement = place.offset,
                              .size = kind == ZYDIS_REGCLASS_XMM ? 16 : 32}},
                     {.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = reg}},
    };
    if (kind == ZYDIS_REGCLASS_MASK) {
        /* kmovq needs AVX-512BW, as do masks of more than 16 lanes. */
        request.mnemonic = lanes > 16 ? ZYDIS_MNEMONIC_KMOVQ : ZYDIS_MNEMONIC_KMOVW;
        request.operands[0].mem.size = lanes > 16 ? 8 : 2;
    } else if (kind == ZYDIS_REGCLASS_ZMM || ZydisRegisterGetId(reg) >= 16) {
        request.mnemonic = ZYDIS_MNEMONIC_VMOVDQU64;
        request.operands[0].mem.size = 64;
        request.operands[1].reg.value = ZYDIS_REGISTER_K0;
        request.operands[2] = (ZydisEncoderOperand){
            .type = ZYDIS_OPERAND_TYPE_REGISTER,
            .reg.value = ZYDIS_REGISTER_ZMM0 + (unsigned)ZydisRegisterGetId(reg),
        };
        request.operand_count = 3;
    }
    ZyanUSize length = ZYDIS_MAX_INSTRUCTION_LENGTH;
    if (!ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(
            &request, bytes_reserve(&assembler->out, length), &length)))
        fatal("Zydis cannot encode the store of a vector register");
    assembler->out.length += length;
}

static uint64_t assemble_distance(struct assembler *assembler)
{
    assemble_number(assembler, 0, sizeof(int32_t));
    return assembler_here(assembler) - sizeof(int32_t);
}

uint64_t assemble_jump(struct assembler *assembler)
{
    ASSEMBLE(assembler, 0xe9);
    return assemble_distance(assembler);
}

uint64_t assemble_call(struct assembler *assembler)
{
    ASSEMBLE(assembler, 0xe8);
    return assemble_distance(assembler);
}

uint64_t assemble_branch(struct assembler *assembler, uint8_t condition)
{
    ASSEMBLE(assembler, 0x0f, 0x80 | condition);
    return assemble_distance(assembler);
}

uint64_t assemble_load_address(struct assembler *assembler, uint8_t reg)
{
    ASSEMBLE(assembler, REX | REX_WIDE | (reg >= 8 ? REX_REGISTER : 0), OPCODE_LOAD_ADDRESS,
             (uint8_t)(reg % 8 << 3 | RM_RIP));
    return assemble_distance(assembler);
}

void assembler_set_target(struct assembler *assembler, uint64_t place, uint64_t target)
{
    assembler_set_distance(assembler, place, place + sizeof(int32_t), target);
}

size_t assemble_skip(struct assembler *assembler, uint8_t condition)
{
    ASSEMBLE(assembler, 0x70 | condition, 0);
    return assembler->out.length;
}

void assembler_end_skip(struct assembler *assembler, size_t skip)
{
    assembler->out.data[skip - 1] = (char)(assembler->out.length - skip);
}
