/* A file's unwind tables (.eh_frame) and exception tables, as the Linux Standard Base has them. */
#ifndef COLLECT_X86_FRAMES_H
#define COLLECT_X86_FRAMES_H

#include "collect/x86/image.h"

enum pointer_encoding {
    POINTER_ABSOLUTE = 0x00,
    POINTER_ULEB = 0x01,
    POINTER_U32 = 0x03,
    POINTER_U64 = 0x04,
    POINTER_S32 = 0x0b,
    POINTER_S64 = 0x0c,
    POINTER_FROM_HERE = 0x10,
    POINTER_FROM_TABLE = 0x30,
    POINTER_INDIRECT = 0x80,
    POINTER_OMITTED = 0xff
};

/* What happens to an exception that passes through `code`. */
struct call_site {
    struct address_range code;
    uint64_t landing_pad; /* or 0 */
    uint64_t action;      /* the address of its first action record, or 0 */
};

/* How to unwind one stretch of code. */
struct frame {
    struct address_range code;
    uint64_t address;     /* of its own entry */
    bool understood;      /* if not, the rest means nothing */
    struct slice factors; /* the code and data alignment and the return column, still encoded */
    struct slice common_rules;
    struct slice rules;
    uint64_t personality; /* or 0 */
    bool personality_is_indirect;

    bool has_exception_table;
    uint8_t type_encoding;
    uint64_t types; /* the end of the table of types, unless their encoding is POINTER_OMITTED */
    VEC(struct call_site) call_sites;
};

typedef VEC(struct frame) frame_list;

/* Those that the file's search table lists, in its order. */
frame_list frames_read(const struct image *image);

void frames_free(frame_list *frames);

/*
 * Consumes one of a frame's rules. If it only moves on in the code, `*advance` is by how many
 * bytes; else 0. False if the rule is unknown.
 */
bool frames_take_rule(struct slice *rules, uint64_t *advance);

/* Whether the stack is as a call leaves it where the frame's code starts. */
bool frame_starts_function(const struct frame *frame);

#endif
