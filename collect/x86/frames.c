#include "collect/x86/frames.h"

static struct eh_cursor cursor_at(const struct image *image, uint64_t address)
{
    const struct slice bytes = image_bytes(image, address);
    return (struct eh_cursor){.rest = bytes, .end = address + bytes.length};
}

static struct eh_entry entry_at(const struct image *image, uint64_t address)
{
    struct eh_cursor cursor = cursor_at(image, address);
    return eh_take_entry(&cursor);
}

static bool read_lsda(const struct image *image, struct frame *frame)
{
    struct eh_cursor cursor = cursor_at(image, frame->fde.lsda);
    const uint64_t pad_encoding = eh_take_fixed(&cursor, 1);
    const uint64_t start = frame->code.start;
    const uint64_t pads =
        pad_encoding == DW_EH_PE_omit ? start : eh_take_pointer(&cursor, pad_encoding);
    frame->type_encoding = (uint8_t)eh_take_fixed(&cursor, 1);
    if (frame->type_encoding != DW_EH_PE_omit) {
        const uint64_t distance = eh_take_uleb128(&cursor);
        frame->types = eh_address(&cursor) + distance;
    }
    const uint64_t encoding = eh_take_fixed(&cursor, 1);
    struct eh_cursor sites = eh_take_bytes(&cursor, eh_take_uleb128(&cursor));
    while (sites.rest.length && !sites.failed) {
        const uint64_t first = start + eh_take_pointer(&sites, encoding);
        const uint64_t size = eh_take_pointer(&sites, encoding);
        const uint64_t pad = eh_take_pointer(&sites, encoding);
        const uint64_t action = eh_take_uleb128(&sites);
        vec_push(&frame->call_sites, (struct call_site){{first, first + size},
                                                        pad ? pads + pad : 0,
                                                        action ? sites.end + action - 1 : 0});
    }
    return !sites.failed;
}

static bool can_decode(struct slice instructions)
{
    while (instructions.length)
        if (!eh_take_instruction(&instructions, &(struct cfa_instruction){0}))
            return false;
    return true;
}

static void read_frame(const struct image *image, struct frame *frame)
{
    const struct eh_entry entry = entry_at(image, frame->address);
    const bool has_cie = eh_read_cie(entry_at(image, entry.cie).body, &frame->cie);
    const bool has_fde = eh_read_fde(entry.body, &frame->cie, &frame->fde);
    frame->code.end = frame->code.start + frame->fde.size;
    frame->is_supported = has_cie && has_fde && !frame->cie.is_signal_frame &&
                          frame->cie.code_alignment == 1 && can_decode(frame->fde.instructions) &&
                          (!frame->fde.lsda || read_lsda(image, frame));
}

frame_list frames_read(const struct image *image)
{
    frame_list frames = {0};
    const Elf64_Phdr *segment = image_segment(image, PT_GNU_EH_FRAME);
    if (!segment)
        return frames;
    const uint64_t header = segment->p_vaddr;
    struct eh_cursor cursor = cursor_at(image, header);
    const uint64_t version = eh_take_fixed(&cursor, 1);
    const uint64_t section_encoding = eh_take_fixed(&cursor, 1);
    const uint64_t count_encoding = eh_take_fixed(&cursor, 1);
    if (version != 1 || eh_take_fixed(&cursor, 1) != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return frames;
    eh_take_pointer(&cursor, section_encoding);
    for (uint64_t count = eh_take_pointer(&cursor, count_encoding); count > 0; count--) {
        struct frame frame = {.code.start = header + eh_take_pointer(&cursor, DW_EH_PE_sdata4)};
        frame.address = header + eh_take_pointer(&cursor, DW_EH_PE_sdata4);
        if (cursor.failed)
            break;
        read_frame(image, &frame);
        vec_push(&frames, frame);
    }
    return frames;
}

void frames_free(frame_list *frames)
{
    vec_each (struct frame, frame, frames)
        vec_free(&frame->call_sites);
    vec_free(frames);
}

bool frame_starts_function(const struct frame *frame)
{
    struct slice instructions = frame->fde.instructions;
    struct cfa_instruction first;
    return !instructions.length || (eh_take_instruction(&instructions, &first) &&
                                    (first.opcode == DW_CFA_nop || first.advance));
}
