/* The code and tables with which a thread changes between the two copies; see channel.h. */
#ifndef COLLECT_X86_CHECKPOINTS_H
#define COLLECT_X86_CHECKPOINTS_H

#include "collect/x86/segment.h"

/* Blocks are numbered as in the skeleton. None of these changes a register. */
void checkpoint_write(struct assembler *code, uint32_t block, enum checkpoint_kind kind);
void checkpoint_mark_watched(struct assembler *code, uint32_t block);

/* Returns the rel32 field of the jump that is taken when the counter has run out. */
uint64_t checkpoint_count(struct assembler *code, uint32_t block, register_set live);

/* These change the flags. The last returns the rel32 field of a jump that is taken in a gap. */
void checkpoint_open_call(struct assembler *code, uint32_t block);
void checkpoint_close_call(struct assembler *code);
uint64_t checkpoint_test_gap(struct assembler *code);

/* Adds a function whose two copies are written to the segment's `blocks`. */
void checkpoints_list_blocks(struct segment *segment, const struct function *function);

#endif
