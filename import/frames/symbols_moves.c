#include "import/frames/symbols_moves.h"

#include "base/alloc.h"
#include "base/vec.h"

enum {
    LONGEST_READ = 24,
    MOST_PREFIXES = 6,
    /* The bits of REX, which VEX and EVEX have too. */
    WIDE = 8,
    HIGH_REG = 4,
    HIGH_INDEX = 2,
    HIGH_BASE = 1,
    /* An opcode's high byte is its map: 0, or 1 to 3 for those after 0f, 0f 38 and 0f 3a. */
    MAP = 0x100
};

/* What an instruction writes. Those from NEITHER on have a ModRM byte. */
enum written {
    NOTHING,
    RAX_RDX,
    IN_OPCODE,
    NEITHER,
    REG,
    RM,
    VECTOR
};

/* The first form that holds an opcode counts. */
static const struct form {
    unsigned first;
    unsigned last;
    enum written written;
    unsigned constant_size; /* 4 stands for 2 after the prefix 66 */
} forms[] = {
    {0x00, 0x01, RM, 0}, /* add stands for all arithmetic but cmp */
    {0x02, 0x03, REG, 0},       {0x04, 0x04, RAX_RDX, 1},   {0x05, 0x05, RAX_RDX, 4},
    {0x38, 0x3b, NEITHER, 0},   {0x3c, 0x3c, NOTHING, 1},   {0x3d, 0x3d, NOTHING, 4},
    {0x63, 0x63, REG, 0},       {0x69, 0x69, REG, 4},       {0x6b, 0x6b, REG, 1},
    {0x70, 0x7f, NOTHING, 1},   {0x80, 0x80, RM, 1},        {0x81, 0x81, RM, 4},
    {0x83, 0x83, RM, 1},        {0x84, 0x85, NEITHER, 0},   {0x88, 0x89, RM, 0},
    {0x8a, 0x8b, REG, 0},       {0x8d, 0x8d, REG, 0},       {0x90, 0x90, NOTHING, 0},
    {0x98, 0x99, RAX_RDX, 0},   {0xa8, 0xa8, NOTHING, 1},   {0xa9, 0xa9, NOTHING, 4},
    {0xb8, 0xbf, IN_OPCODE, 4}, {0xc0, 0xc1, RM, 1},        {0xc6, 0xc6, RM, 1},
    {0xc7, 0xc7, RM, 4},        {0xd0, 0xd3, RM, 0},        {0xe8, 0xe9, NOTHING, 4},
    {0xeb, 0xeb, NOTHING, 1},   {0xf6, 0xf7, RM, 0},        {0xfe, 0xff, RM, 0},
    {0x110, 0x117, VECTOR, 0},  {0x11e, 0x11f, NEITHER, 0}, {0x12c, 0x12d, REG, 0},
    {0x128, 0x12f, VECTOR, 0},  {0x140, 0x150, REG, 0},     {0x170, 0x173, VECTOR, 1},
    {0x177, 0x177, NOTHING, 0}, {0x151, 0x176, VECTOR, 0},  {0x17e, 0x17f, VECTOR, 0},
    {0x180, 0x18f, NOTHING, 4}, {0x190, 0x19f, RM, 0},      {0x1af, 0x1af, REG, 0},
    {0x1b6, 0x1b8, REG, 0},     {0x1bc, 0x1bf, REG, 0},     {0x1c6, 0x1c6, VECTOR, 1},
    {0x1d7, 0x1d7, REG, 0},     {0x1d0, 0x1fe, VECTOR, 0},  {0x200, 0x2bf, VECTOR, 0},
    {0x314, 0x317, RM, 1},      {0x300, 0x35f, VECTOR, 1},
};

struct instruction {
    const uint8_t *at; /* the next byte to read */
    unsigned prefix;   /* 66, f2 or f3 */
    unsigned rex;
    bool is_vex;
    bool is_evex;
    unsigned second; /* the further operand of VEX */
    unsigned opcode;
    unsigned reg;
    unsigned rm;
    bool is_direct;  /* `rm` is a register */
    bool is_indexed; /* it is memory at an unknown address */
    struct x86_address memory;
};

static unsigned general(unsigned number)
{
    static const unsigned dwarf_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5};
    return number < COUNT_OF(dwarf_numbers) ? dwarf_numbers[number] : number;
}

static uint64_t bit_of(unsigned dwarf_number)
{
    return UINT64_C(1) << dwarf_number;
}

static int64_t take_constant(struct instruction *in, size_t size)
{
    int32_t value = size == 1 ? *in->at - (*in->at & 0x80) * 2 : 0;
    if (size == sizeof value)
        memcpy(&value, in->at, size);
    in->at += size;
    return value;
}

static void take_vex(struct instruction *in)
{
    static const unsigned prefixes[] = {0, 0x66, 0xf3, 0xf2};
    const unsigned kind = *in->at++;
    /* The short form has the bit for `reg` where the long ones have that for the width. */
    const unsigned first = kind == 0xc5 ? (*in->at & 0x80U) | 0x61U : *in->at++;
    const unsigned second = *in->at++ & (kind == 0xc5 ? 0x7fU : 0xffU);
    in->is_vex = true;
    in->is_evex = kind == 0x62;
    in->at += in->is_evex;
    in->rex = (~first >> 5U & 7U) | (second >> 4U & WIDE);
    in->second = ~second >> 3U & 15U;
    in->prefix = prefixes[second & 3U];
    in->opcode = (first & 7U) * MAP + *in->at++;
}

static void take_opcode(struct instruction *in)
{
    for (int count = 0; count < MOST_PREFIXES && *in->at && strchr("\x66\xf2\xf3\x2e", *in->at);
         count++)
        in->prefix = *in->at++;
    if (*in->at == 0xc4 || *in->at == 0xc5 || *in->at == 0x62) {
        take_vex(in);
        return;
    }
    in->rex = (*in->at & 0xf0) == 0x40 ? *in->at++ : 0;
    in->opcode = *in->at++;
    if (in->opcode == 0x0f)
        in->opcode = MAP + *in->at++;
    if (in->opcode == MAP + 0x38 || in->opcode == MAP + 0x3a)
        in->opcode = (in->opcode == MAP + 0x38 ? 2U * MAP : 3U * MAP) + *in->at++;
    if (in->opcode < 0x38)
        in->opcode &= 7U;
}

static void take_operands(struct instruction *in)
{
    const unsigned modrm = *in->at++;
    const unsigned mode = modrm >> 6U;
    in->is_direct = mode == 3;
    const bool has_sib = !in->is_direct && (modrm & 7U) == 4;
    const unsigned sib = has_sib ? *in->at++ : modrm;
    const bool has_base = mode != 0 || (sib & 7U) != 5;
    in->reg = (modrm >> 3U & 7U) | (in->rex & HIGH_REG ? 8 : 0);
    in->rm = (sib & 7U) | (in->rex & HIGH_BASE ? 8 : 0);
    /* EVEX scales a short offset by a size that depends on the opcode. */
    in->is_indexed = (in->is_evex && mode == 1) ||
                     (has_sib && (!has_base || (sib >> 3U & 7U) != 4 || (in->rex & HIGH_INDEX)));
    in->memory.base = has_base ? general(in->rm) : X86_NO_BASE;
    in->memory.offset = take_constant(in, mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0);
}

/* Between `reg` and `rm`, which are given by their DWARF numbers. */
static void set_transfer(struct move *move, const struct instruction *in, bool is_store,
                         unsigned reg, unsigned rm)
{
    move->source = is_store ? reg : rm;
    move->target = is_store ? rm : reg;
    if (in->is_direct)
        move->kind = MOVE_COPY;
    else if (!in->is_indexed)
        move->kind = is_store ? MOVE_STORE : MOVE_LOAD;
}

/* Compilers pair two pointers in a vector register, to store them at once. */
static void describe_vector(struct move *move, const struct instruction *in)
{
    const unsigned code = in->opcode;
    const unsigned reg = X86_XMM0 + in->reg;
    const bool with_general = code == 0x16e || (code == 0x17e && in->prefix == 0x66);
    const bool stores = code == 0x111 || code == 0x129 || code == 0x17f || code == 0x1d6 ||
                        (code == 0x17e && with_general);
    const unsigned rm = with_general ? general(in->rm) : X86_XMM0 + in->rm;
    const bool keeps_low_half = code == 0x16c || code == 0x322 || code == 0x116;
    move->clobbered = (stores ? 0 : bit_of(reg)) | (in->is_direct && stores ? bit_of(rm) : 0);
    if (code >= 0x170 && code <= 0x173)
        move->clobbered |= bit_of(rm) | bit_of(X86_XMM0 + in->second);
    if (in->is_evex || (with_general && !(in->rex & WIDE)))
        return;
    if (keeps_low_half)
        *move = (struct move){MOVE_COPY, move->next, .target = reg,
                              .source = in->is_vex ? X86_XMM0 + in->second : reg};
    else if (stores || with_general || code == 0x16f || code == 0x128)
        set_transfer(move, in, stores, reg, rm);
}

static uint64_t clobbered_by(const struct instruction *in, enum written written)
{
    const unsigned code = in->opcode;
    const unsigned operation = in->reg & 7U; /* where several share the opcode */
    const bool is_unary = code == 0xf6 || code == 0xf7;
    const bool only_compares =
        (code >= 0x80 && code <= 0x83 && operation == 7) || (is_unary && operation == 0);
    if (written == RAX_RDX || (is_unary && operation >= 4))
        return bit_of(X86_RAX) | bit_of(X86_RDX);
    if (written == IN_OPCODE)
        return bit_of(general((code & 7U) | (in->rex & HIGH_BASE ? 8 : 0)));
    if (written == REG)
        return bit_of(general(in->reg));
    return written == RM && in->is_direct && !only_compares ? bit_of(general(in->rm)) : 0;
}

static void describe_general(struct move *move, const struct instruction *in, enum written written)
{
    const unsigned code = in->opcode;
    const unsigned operation = in->reg & 7U;
    move->clobbered = clobbered_by(in, written);
    if (code == 0xe8 || (code == 0xff && operation >= 2))
        move->kind = code == 0xe8 || operation == 2 ? MOVE_CALL : MOVE_UNKNOWN;
    if (!(in->rex & WIDE) || (code != 0x89 && code != 0x8b && code != 0x8d))
        return;
    set_transfer(move, in, code == 0x89, general(in->reg), general(in->rm));
    if (code == 0x8d && move->kind == MOVE_LOAD)
        move->kind = MOVE_ADDRESS;
}

static size_t constant_size(const struct instruction *in, const struct form *form)
{
    size_t size = form->constant_size;
    if ((in->opcode == 0xf6 || in->opcode == 0xf7) && (in->reg & 7U) == 0)
        size = in->opcode == 0xf6 ? 1 : 4;
    if (form->written == IN_OPCODE && (in->rex & WIDE))
        return 8;
    return size == 4 && in->prefix == 0x66 && !(in->rex & WIDE) ? 2 : size;
}

struct move move_decode(struct slice code, uint64_t address)
{
    uint8_t padded[LONGEST_READ] = {0};
    memcpy(padded, code.data, MIN(code.length, sizeof padded));
    struct instruction in = {.at = padded};
    take_opcode(&in);
    const struct form *form = forms;
    while (form < forms + COUNT_OF(forms) && (in.opcode < form->first || in.opcode > form->last))
        form++;
    if (form == forms + COUNT_OF(forms))
        return (struct move){0};
    if (form->written >= NEITHER)
        take_operands(&in);
    const int64_t constant = take_constant(&in, constant_size(&in, form));

    struct move move = {MOVE_OTHER, address + (uint64_t)(in.at - padded), .memory = in.memory};
    if (in.memory.base == X86_NO_BASE)
        move.memory.offset = (int64_t)(move.next + (uint64_t)in.memory.offset);
    if (form->written == VECTOR)
        describe_vector(&move, &in);
    else
        describe_general(&move, &in, form->written);
    move.destination = move.next + (uint64_t)constant;
    if (in.opcode == 0xe9 || in.opcode == 0xeb)
        move.next = move.destination;
    else if ((in.opcode & ~15U) == 0x70 || (in.opcode & ~15U) == MAP + 0x80)
        move.kind = MOVE_BRANCH;
    /* A change of rsp would move the places on the stack that are being followed. */
    const bool is_valid = (size_t)(in.at - padded) <= code.length;
    return is_valid && !(move.clobbered & bit_of(X86_RSP)) ? move : (struct move){0};
}
