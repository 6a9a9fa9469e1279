/*
 * The segment that is added to a rewritten file. It holds an instrumented ("moved") copy of each
 * traced function, and their unwind tables. The original code and data stay where they are.
 */
#ifndef COLLECT_X86_SEGMENT_H
#define COLLECT_X86_SEGMENT_H

#include "collect/x86/function.h"
#include "collect/x86/records.h"
#include "collect/x86/rewrite.h"
#include "collect/x86/samples.h"

/* A rel32 fixup, applied once its target is known. */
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
    uint64_t thread_check;      /* the routine that every diverted entry calls */
    uint64_t module_size_place; /* the address of an immediate in that routine */
    const struct rewrite_choice *choice;
    struct map moved_entries[COPY_COUNT]; /* original entry to moved entry */
    VEC(struct reference)
    calls[COPY_COUNT]; /* and jumps to other functions, with their original targets */
    VEC(struct moved_block) blocks;
    VEC(struct diversion) diversions;
    VEC(struct frame_index_row) frames;
    struct address_range frame_index;
    struct moved_module *moved;
};

/* Writes one copy of a function's code, and stores the new addresses in its steps and blocks. */
void move_function(struct segment *segment, struct function *function, enum copy copy);

/* Writes the routine `thread_check`. */
void move_thread_check(struct segment *segment);

/* Writes the CIEs, FDEs and LSDAs of a moved function. */
void unwind_describe(struct segment *segment, const struct function *function);

/* Writes a new .eh_frame_hdr, which lists the old and the new FDEs. */
void unwind_index(struct segment *segment, const frame_list *old_frames);

#endif
