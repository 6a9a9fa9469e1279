/*
 * Writes CIEs, FDEs and LSDAs for moved code. Probes leave the stack alone and instructions keep
 * their order, so the CFI rules stay the same and only their addresses change.
 */
#include "base/varint.h"
#include "collect/x86/segment.h"

enum {
    RELATIVE = DW_EH_PE_pcrel | DW_EH_PE_sdata4
};

/* The moved address of `address` in `part`. */
static uint64_t moved_address(const struct function *function, const struct part *part,
                              uint64_t address)
{
    /* A rule that starts within an instruction holds from the next one on. */
    for (; address < part->code.end; address++) {
        const uint32_t step = function_step_at(function, address);
        if (step != SKELETON_NONE)
            return function->steps.items[step].moved;
    }
    for (address = part->code.end - 1; function_step_at(function, address) == SKELETON_NONE;)
        address--;
    return function->steps.items[function_step_at(function, address)].moved_end;
}

static void write_pointer(struct assembler *out, uint64_t target, uint64_t from)
{
    const uint64_t place = assembler_here(out);
    assemble_number(out, 0, sizeof(int32_t));
    assembler_set_distance(out, place, from, target);
}

static void write_relative(struct assembler *out, uint64_t target)
{
    write_pointer(out, target, assembler_here(out));
}

/* A 10-byte ULEB128. Unwinders add it modulo 2^64, so it can be a negative offset. */
static void write_wrapping(struct assembler *out, uint64_t distance)
{
    for (int group = 1; group < VARINT_MAX_SIZE; group++, distance >>= 7)
        assemble_number(out, distance | 0x80, 1);
    assemble_number(out, distance, 1);
}

/* Only the call sites are written anew. They refer to the original's actions and types. */
static void write_lsda(struct assembler *out, const struct function *function,
                       const struct part *part)
{
    enum {
        SITE_SIZE = 3 * sizeof(uint32_t) + VARINT_MAX_SIZE
    };
    const struct frame *frame = part->frame;
    const uint64_t start = moved_address(function, part, part->code.start);
    const uint64_t pads = function->steps.items[0].moved - 1; /* a landing pad of 0 means none */
    ASSEMBLE(out, RELATIVE);
    write_relative(out, pads);
    ASSEMBLE(out, frame->type_encoding);
    if (frame->type_encoding != DW_EH_PE_omit)
        write_wrapping(out, frame->types - (assembler_here(out) + VARINT_MAX_SIZE));
    ASSEMBLE(out, DW_EH_PE_udata4);
    varint_append(&out->out, frame->call_sites.count * SITE_SIZE);

    const uint64_t actions = assembler_here(out) + frame->call_sites.count * SITE_SIZE;
    vec_each (const struct call_site, site, &frame->call_sites) {
        const uint64_t first = moved_address(function, part, site->code.start);
        uint64_t pad = pads;
        if (site->landing_pad) {
            const struct step *step =
                &function->steps.items[function_step_at(function, site->landing_pad)];
            pad = function->blocks.items[step->block].moved_entry_points[ENTRY_BY_EXCEPTION];
        }
        assemble_number(out, first - start, sizeof(uint32_t));
        assemble_number(out, moved_address(function, part, site->code.end) - first,
                        sizeof(uint32_t));
        assemble_number(out, pad - pads, sizeof(uint32_t));
        write_wrapping(out, site->action ? site->action - actions + 1 : 0);
    }
}

static uint64_t begin_entry(struct assembler *out)
{
    assemble_alignment(out, sizeof(uint64_t));
    assemble_number(out, 0, sizeof(uint32_t));
    return assembler_here(out) - sizeof(uint32_t);
}

static void end_entry(struct assembler *out, uint64_t entry)
{
    while (assembler_here(out) % sizeof(uint64_t))
        ASSEMBLE(out, DW_CFA_nop);
    assembler_set_distance(out, entry, entry + sizeof(uint32_t), assembler_here(out));
}

static uint64_t write_cie(struct assembler *out, const struct frame *frame)
{
    const uint64_t entry = begin_entry(out);
    assemble_number(out, 0, sizeof(uint32_t));
    ASSEMBLE(out, 1); /* the version */
    bytes_printf(&out->out, "z%s%sR%c", frame->cie.personality ? "P" : "",
                 frame->fde.lsda ? "L" : "", '\0');
    bytes_append(&out->out, frame->cie.factors);
    varint_append(&out->out, (frame->cie.personality ? 1 + sizeof(int32_t) : 0) +
                                 (frame->fde.lsda ? 1 : 0) + 1);
    if (frame->cie.personality) {
        ASSEMBLE(out, RELATIVE | (frame->cie.personality_encoding & DW_EH_PE_indirect));
        write_relative(out, frame->cie.personality);
    }
    if (frame->fde.lsda)
        ASSEMBLE(out, RELATIVE);
    ASSEMBLE(out, RELATIVE);
    bytes_append(&out->out, frame->cie.instructions);
    end_entry(out, entry);
    return entry;
}

static void write_instructions(struct assembler *out, const struct function *function,
                               const struct part *part)
{
    uint64_t address = part->code.start;
    for (struct slice rest = part->frame->fde.instructions; rest.length;) {
        const char *encoded = rest.data;
        struct cfa_instruction instruction;
        eh_take_instruction(&rest, &instruction);
        const uint64_t advance = instruction.advance;
        if (!advance) {
            bytes_append(&out->out, (struct slice){encoded, (size_t)(rest.data - encoded)});
            continue;
        }
        ASSEMBLE(out, DW_CFA_advance_loc4);
        assemble_number(out,
                        moved_address(function, part, address + advance) -
                            moved_address(function, part, address),
                        sizeof(uint32_t));
        address += advance;
    }
}

static void describe_part(struct segment *segment, const struct function *function,
                          const struct part *part)
{
    struct assembler *out = &segment->code;
    const struct frame *frame = part->frame;
    const uint64_t lsda = assembler_here(out);
    if (frame->fde.lsda)
        write_lsda(out, function, part);
    const uint64_t cie = write_cie(out, frame);

    const uint64_t start = moved_address(function, part, part->code.start);
    const uint64_t entry = begin_entry(out);
    assemble_number(out, assembler_here(out) - cie, sizeof(uint32_t));
    write_relative(out, start);
    assemble_number(out, moved_address(function, part, part->code.end) - start, sizeof(uint32_t));
    ASSEMBLE(out, frame->fde.lsda ? sizeof(int32_t) : 0);
    if (frame->fde.lsda)
        write_relative(out, lsda);
    write_instructions(out, function, part);
    end_entry(out, entry);
    vec_push(&segment->frames, (struct frame_index_row){start, entry});
}

void unwind_describe(struct segment *segment, const struct function *function)
{
    for (const struct part *part = function->parts; part; part = part->next)
        if (part->frame)
            describe_part(segment, function, part);
}

void unwind_index(struct segment *segment, const frame_list *old_frames)
{
    struct assembler *out = &segment->code;
    if (!old_frames->count)
        return;
    uint64_t lowest = UINT64_MAX;
    vec_each (const struct frame, frame, old_frames)
        lowest = MIN(lowest, frame->address);

    assemble_alignment(out, sizeof(uint64_t));
    const uint64_t table = assembler_here(out);
    ASSEMBLE(out, 1, RELATIVE, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4);
    write_relative(out, lowest);
    assemble_number(out, old_frames->count + segment->frames.count, sizeof(uint32_t));
    /* The new code lies above the old, so the rows stay in order. */
    vec_each (const struct frame, frame, old_frames) {
        write_pointer(out, frame->code.start, table);
        write_pointer(out, frame->address, table);
    }
    vec_each (const struct frame_index_row, row, &segment->frames) {
        write_pointer(out, row->code, table);
        write_pointer(out, row->frame, table);
    }
    segment->frame_index = (struct address_range){table, assembler_here(out)};
}
