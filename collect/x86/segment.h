/*
 * The segment that a rewritten file gains. It holds each traced function once more, with probes,
 * and unwind tables for that code. The original code and data stay where they are.
 */
#ifndef COLLECT_X86_SEGMENT_H
#define COLLECT_X86_SEGMENT_H

#include "collect/x86/function.h"
#include "collect/x86/records.h"

/* A 32-bit distance that is set once its target is known. */
struct reference {
    uint64_t place;
    uint64_t target;
};

struct frame_index_row {
    uint64_t code;
    uint64_t frame;
};

struct segment {
    const struct image *image;
    const part_list *parts;
    struct assembler code;
    uint64_t greeting;           /* the routine that every diverted entry calls */
    uint64_t module_size_place;  /* a number in that routine */
    struct map moved_entries;    /* by original entry: where moved code goes instead */
    VEC(struct reference) calls; /* and jumps to other functions, with their original targets */
    VEC(struct diversion) diversions;
    VEC(struct frame_index_row) frames;
    struct address_range frame_index;
};

/* Writes a function's code, and notes in its steps and blocks where they now are. */
void move_function(struct segment *segment, struct function *function);

/* Writes the routine that `greeting` names. */
void move_greeting(struct segment *segment);

/* Writes the unwind and exception tables of a function that has been moved. */
void unwind_describe(struct segment *segment, const struct function *function);

/* Writes the search table of all frames, old and new. */
void unwind_index(struct segment *segment, const frame_list *old_frames);

#endif
