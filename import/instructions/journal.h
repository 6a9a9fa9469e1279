/* A scratch file of numbers that is written once, then read once in the same order. */
#ifndef IMPORT_INSTRUCTIONS_JOURNAL_H
#define IMPORT_INSTRUCTIONS_JOURNAL_H

#include "base/vec.h"
#include "store/pack.h"

/* An entry is one of these with an operand, and then the further numbers that are listed. */
enum journal_entry {
    JOURNAL_STEP,      /* node: the next instruction in the same frame */
    JOURNAL_CALL,      /* node; the depth of its new frame */
    JOURNAL_RETURN,    /* node; the depth of its frame */
    JOURNAL_ACCESS,    /* width and flags; the zigzag step from the access before */
    JOURNAL_THREAD,    /* index */
    JOURNAL_ALLOCATOR, /* nothing */
    JOURNAL_ALLOCATE,  /* nothing; previous address or 0, address, size, caller */
    JOURNAL_FREE,      /* nothing; address */
    JOURNAL_RESUME,    /* the node before a signal, which does not run again; its frame's depth */
    JOURNAL_ENTRY_COUNT
};

enum {
    JOURNAL_FLAG_BITS = 8 /* of an access, below its width */
};

struct journal {
    struct pack scratch;
    VEC(struct frame_ref) frames;
    size_t next_frame;
    struct bytes pending;
    struct slice unread;
};

/* Failures, now and later, go to `error`. */
void journal_open(struct journal *journal, struct error *error);
void journal_close(struct journal *journal);

void journal_write(struct journal *journal, enum journal_entry entry, uint64_t operand);
void journal_write_number(struct journal *journal, uint64_t number);

/* The first call ends the writing. Returns false at the end, and once the error is set. */
bool journal_read(struct journal *journal, enum journal_entry *entry, uint64_t *operand);
uint64_t journal_read_number(struct journal *journal);

#endif
