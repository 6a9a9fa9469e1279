#include "collect/x86/frames.h"

#include "base/varint.h"

struct cursor {
    struct slice rest;
    uint64_t end; /* the address after `rest` */
    bool failed;
};

static struct cursor cursor_at(const struct image *image, uint64_t address)
{
    const struct slice bytes = image_bytes(image, address);
    return (struct cursor){.rest = bytes, .end = address + bytes.length};
}

static uint64_t here(const struct cursor *cursor)
{
    return cursor->end - cursor->rest.length;
}

static struct cursor take_part(struct cursor *cursor, uint64_t size)
{
    cursor->failed = cursor->failed || size > cursor->rest.length;
    const struct slice part = {cursor->rest.data, cursor->failed ? 0 : size};
    cursor->rest = slice_after(cursor->rest, part.length);
    return (struct cursor){part, here(cursor), cursor->failed};
}

static uint64_t take_fixed(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    const struct slice bytes = take_part(cursor, size).rest;
    memcpy(&value, bytes.data, bytes.length);
    return value;
}

static uint64_t take_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    cursor->failed = !varint_take(&cursor->rest, &value) || cursor->failed;
    return value;
}

static uint64_t take_pointer(struct cursor *cursor, uint64_t encoding)
{
    const uint64_t place = here(cursor);
    uint64_t value = 0;
    switch (encoding & 0x0f) {
    case POINTER_ULEB:
        value = take_varint(cursor);
        break;
    case POINTER_U32:
        value = take_fixed(cursor, sizeof(uint32_t));
        break;
    case POINTER_S32:
        value = (uint64_t)(int32_t)take_fixed(cursor, sizeof(uint32_t));
        break;
    case POINTER_ABSOLUTE:
    case POINTER_U64:
    case POINTER_S64:
        value = take_fixed(cursor, sizeof(uint64_t));
        break;
    default:
        cursor->failed = true;
    }
    const uint64_t base = encoding & 0x70;
    cursor->failed = cursor->failed || (base && base != POINTER_FROM_HERE);
    return value && base ? value + place : value;
}

static struct cursor take_entry(const struct image *image, uint64_t address)
{
    struct cursor cursor = cursor_at(image, address);
    return take_part(&cursor, take_fixed(&cursor, sizeof(uint32_t)));
}

static bool read_exception_table(const struct image *image, uint64_t address, struct frame *frame)
{
    struct cursor cursor = cursor_at(image, address);
    const uint64_t pad_encoding = take_fixed(&cursor, 1);
    const uint64_t start = frame->code.start;
    const uint64_t pads =
        pad_encoding == POINTER_OMITTED ? start : take_pointer(&cursor, pad_encoding);
    frame->has_exception_table = true;
    frame->type_encoding = (uint8_t)take_fixed(&cursor, 1);
    if (frame->type_encoding != POINTER_OMITTED) {
        const uint64_t distance = take_varint(&cursor);
        frame->types = here(&cursor) + distance;
    }
    const uint64_t encoding = take_fixed(&cursor, 1);
    struct cursor sites = take_part(&cursor, take_varint(&cursor));
    while (sites.rest.length && !sites.failed) {
        const uint64_t first = start + take_pointer(&sites, encoding);
        const uint64_t size = take_pointer(&sites, encoding);
        const uint64_t pad = take_pointer(&sites, encoding);
        const uint64_t action = take_varint(&sites);
        vec_push(&frame->call_sites, (struct call_site){{first, first + size},
                                                        pad ? pads + pad : 0,
                                                        action ? sites.end + action - 1 : 0});
    }
    return !sites.failed;
}

struct encodings {
    uint64_t code;
    uint64_t exception_table;
};

/* Reads the entry that several frames have in common. */
static bool read_common(struct cursor cursor, struct frame *frame, struct encodings *encodings)
{
    take_fixed(&cursor, sizeof(uint32_t));
    const uint64_t version = take_fixed(&cursor, 1);
    struct slice letters = slice_take_until(&cursor.rest, '\0');
    frame->factors.data = cursor.rest.data;
    const uint64_t code_alignment = take_varint(&cursor);
    take_varint(&cursor);
    take_varint(&cursor);
    frame->factors.length = (size_t)(cursor.rest.data - frame->factors.data);
    if ((version != 1 && version != 3) || !slice_take_prefix(&letters, "z"))
        return false;

    struct cursor data = take_part(&cursor, take_varint(&cursor));
    if (slice_take_prefix(&letters, "P")) {
        const uint64_t encoding = take_fixed(&data, 1);
        frame->personality = take_pointer(&data, encoding);
        frame->personality_is_indirect = encoding & POINTER_INDIRECT;
    }
    if (slice_take_prefix(&letters, "L"))
        encodings->exception_table = take_fixed(&data, 1);
    if (slice_take_prefix(&letters, "R"))
        encodings->code = take_fixed(&data, 1);
    frame->common_rules = cursor.rest;
    return !letters.length && !data.failed && code_alignment == 1;
}

static bool knows_rules(struct slice rules)
{
    uint64_t advance;
    while (rules.length)
        if (!frames_take_rule(&rules, &advance))
            return false;
    return true;
}

static void read_frame(const struct image *image, struct frame *frame)
{
    struct cursor cursor = take_entry(image, frame->address);
    const uint64_t place = here(&cursor);
    const uint64_t common = place - take_fixed(&cursor, sizeof(uint32_t));
    struct encodings encodings = {POINTER_ABSOLUTE, POINTER_OMITTED};
    const bool has_common = read_common(take_entry(image, common), frame, &encodings);

    take_pointer(&cursor, encodings.code);
    frame->code.end = frame->code.start + take_pointer(&cursor, encodings.code & 0x0f);
    struct cursor data = take_part(&cursor, take_varint(&cursor));
    const uint64_t table = encodings.exception_table == POINTER_OMITTED
                               ? 0
                               : take_pointer(&data, encodings.exception_table);
    frame->rules = cursor.rest;
    frame->understood = has_common && !data.failed && knows_rules(frame->rules) &&
                        (!table || read_exception_table(image, table, frame));
}

frame_list frames_read(const struct image *image)
{
    frame_list frames = {0};
    const Elf64_Phdr *segment = image_segment(image, PT_GNU_EH_FRAME);
    if (!segment)
        return frames;
    struct cursor cursor = cursor_at(image, segment->p_vaddr);
    const uint64_t version = take_fixed(&cursor, 1);
    const uint64_t section_encoding = take_fixed(&cursor, 1);
    const uint64_t count_encoding = take_fixed(&cursor, 1);
    if (version != 1 || take_fixed(&cursor, 1) != (POINTER_FROM_TABLE | POINTER_S32))
        return frames;
    take_pointer(&cursor, section_encoding);
    for (uint64_t count = take_pointer(&cursor, count_encoding); count > 0; count--) {
        struct frame frame = {.code.start = segment->p_vaddr + take_pointer(&cursor, POINTER_S32)};
        frame.address = segment->p_vaddr + take_pointer(&cursor, POINTER_S32);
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

/* The operands of each DW_CFA code: a varint (v), a counted block (b), or an advance's bytes. */
static const char *const rule_operands[] = {
    [0x00] = "",   [0x02] = "1",  [0x03] = "2",  [0x04] = "4",  [0x05] = "vv",
    [0x06] = "v",  [0x07] = "v",  [0x08] = "v",  [0x09] = "vv", [0x0a] = "",
    [0x0b] = "",   [0x0c] = "vv", [0x0d] = "v",  [0x0e] = "v",  [0x0f] = "b",
    [0x10] = "vb", [0x11] = "vv", [0x12] = "vv", [0x13] = "v",  [0x14] = "vv",
    [0x15] = "vv", [0x16] = "vb", [0x2e] = "v",  [0x2f] = "vv", [0x3f] = NULL,
};

bool frames_take_rule(struct slice *rules, uint64_t *advance)
{
    /* The two highest bits may be the code, and the rest an operand. */
    enum {
        SHORT_ADVANCE = 1,
        SHORT_OFFSET = 2
    };
    struct cursor cursor = {.rest = *rules};
    const uint64_t code = take_fixed(&cursor, 1);
    const uint64_t short_code = code >> 6;
    const char *operands = !short_code                  ? rule_operands[code]
                           : short_code == SHORT_OFFSET ? "v"
                                                        : "";
    *advance = short_code == SHORT_ADVANCE ? code & 0x3f : 0;
    for (const char *operand = operands; operand && *operand; operand++) {
        if (*operand == 'v')
            take_varint(&cursor);
        else if (*operand == 'b')
            take_part(&cursor, take_varint(&cursor));
        else
            *advance = take_fixed(&cursor, (size_t)(*operand - '0'));
    }
    *rules = cursor.rest;
    return operands && !cursor.failed;
}

bool frame_starts_function(const struct frame *frame)
{
    struct slice rules = frame->rules;
    uint64_t advance = 0;
    const bool has_rule = rules.length && rules.data[0] != 0;
    return !has_rule || (frames_take_rule(&rules, &advance) && advance);
}
