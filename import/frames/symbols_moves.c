#include "import/frames/symbols_moves.h"

#include "base/alloc.h"

enum {
    LONGEST_INSTRUCTION = 15,
    REX = 0x40,
    REX_WIDE = 8,
    STORE = 0x89,
    LOAD = 0x8b,
    JUMP_IF_ZERO = 0x74,
    NEAR_JUMP_IF_ZERO = 0x84, /* after 0x0f */
    LOAD_CONSTANT = 0xb8,     /* plus the register */
    DIRECT = 3,               /* the mode in which both operands are registers */
    NO_INDEX = 4
};

/* Which operand of the ModRM byte an instruction writes. */
enum written {
    WRITES_NEITHER,
    WRITES_REG,
    WRITES_RM
};

static const struct form {
    unsigned opcode;
    enum written written;
    unsigned constant_size;
} forms[] = {
    {STORE, WRITES_RM, 0},     {LOAD, WRITES_REG, 0},     {0x8d, WRITES_REG, 0}, /* lea */
    {0x63, WRITES_REG, 0},                                                       /* movsxd */
    {0x01, WRITES_RM, 0},      {0x03, WRITES_REG, 0},                            /* add */
    {0x29, WRITES_RM, 0},      {0x2b, WRITES_REG, 0},                            /* sub */
    {0x31, WRITES_RM, 0},                                                        /* xor */
    {0x69, WRITES_REG, 4},     {0x6b, WRITES_REG, 1},                            /* imul */
    {0x81, WRITES_RM, 4},      {0x83, WRITES_RM, 1}, /* arithmetic with a constant */
    {0xc1, WRITES_RM, 1},      {0xd1, WRITES_RM, 0}, /* shifts */
    {0xc7, WRITES_RM, 4},                            /* mov of a constant */
    {0x85, WRITES_NEITHER, 0}, {0x39, WRITES_NEITHER, 0}, {0x3b, WRITES_NEITHER, 0}, /* test, cmp */
};

static const struct form *form_of(uint8_t opcode)
{
    for (size_t at = 0; at < COUNT_OF(forms); at++)
        if (forms[at].opcode == opcode)
            return &forms[at];
    return NULL;
}

/* Reads the operand that is a register or an address into `move`, and returns its length. */
static size_t decode_operand(const uint8_t *code, unsigned rex, struct move *move)
{
    const unsigned mode = code[0] >> 6U;
    const bool has_index_byte = mode != DIRECT && (code[0] & 7U) == X86_RSP;
    const unsigned base = code[has_index_byte] & 7U;
    const bool has_no_base = mode == 0 && base == X86_RBP;
    move->target = base | (rex & 1U) << 3U;
    if (mode == DIRECT)
        move->effect = MOVE_TO_REGISTER;
    else if (has_index_byte && (has_no_base || (code[1] >> 3U & 7U) != NO_INDEX || (rex & 2U)))
        move->effect = MOVE_NOTHING;
    else
        move->effect = has_no_base ? MOVE_TO_GLOBAL : MOVE_TO_MEMORY;

    const uint8_t *displacement = code + 1 + has_index_byte;
    size_t size = 0;
    if (mode == 1) {
        move->displacement = displacement[0] < 0x80 ? displacement[0] : displacement[0] - 0x100;
        size = 1;
    } else if (mode == 2 || has_no_base) {
        int32_t wide;
        memcpy(&wide, displacement, sizeof wide);
        move->displacement = wide;
        size = sizeof wide;
    }
    return 1U + has_index_byte + size;
}

struct move move_decode(struct slice bytes)
{
    if (bytes.length < LONGEST_INSTRUCTION)
        return (struct move){0};
    const uint8_t *code = (const uint8_t *)bytes.data;
    /* The check for a null pointer falls through. */
    if (code[0] == JUMP_IF_ZERO || (code[0] == 0x0f && code[1] == NEAR_JUMP_IF_ZERO))
        return (struct move){.length = code[0] == JUMP_IF_ZERO ? 2 : 6, .effect = MOVE_NOTHING};
    const unsigned rex = (code[0] & 0xf0) == REX ? *code++ : 0;
    struct move move = {.length = rex ? 2 : 1};
    if ((code[0] & 0xf8) == LOAD_CONSTANT) {
        move.length += rex & REX_WIDE ? 8 : 4;
        move.effect = MOVE_TO_REGISTER;
        move.target = (code[0] & 7U) | (rex & 1U) << 3U;
        return move;
    }
    const struct form *form = form_of(code[0]);
    if (!form)
        return (struct move){0};

    move.length += decode_operand(code + 1, rex, &move) + form->constant_size;
    const unsigned reg = (code[1] >> 3U & 7U) | (rex & 4U) << 1U;
    const bool is_direct = move.effect == MOVE_TO_REGISTER;
    move.is_copy = (rex & REX_WIDE) && (code[0] == STORE || (code[0] == LOAD && is_direct));
    move.source = form->written == WRITES_REG ? move.target : reg;
    if (form->written == WRITES_REG) {
        move.effect = MOVE_TO_REGISTER;
        move.target = reg;
    } else if (form->written == WRITES_NEITHER) {
        move.effect = MOVE_NOTHING;
    }
    /* A change of rsp would invalidate the tracked stack slots. */
    const bool moves_frame = move.effect == MOVE_TO_REGISTER && move.target == X86_RSP;
    return moves_frame ? (struct move){0} : move;
}
