/*
 * Finds a file's functions. A part is the range of code that one symbol or FDE covers. Parts that
 * jump into one another, as NAME and NAME.cold do, make one function and move together.
 */
#ifndef COLLECT_X86_PARTS_H
#define COLLECT_X86_PARTS_H

#include "collect/x86/frames.h"

enum {
    PATCH_SIZE = 5 /* of the jump that diverts an entry */
};

struct part {
    struct address_range code;
    const char *name;          /* or NULL */
    const struct frame *frame; /* or NULL */
    bool is_cold;              /* nothing calls it: it continues another part */
    bool synchronises;         /* it tail-calls an import that synchronises threads */
    const char *problem;       /* why its function cannot be traced, or NULL */
    struct part *leader;       /* the first part of its function */
    struct part *next;         /* of its function, or NULL */
};

typedef VEC(struct part) part_list;

/* By address. They point into `image` and `frames`. */
part_list parts_find(const struct image *image, const frame_list *frames);

/* The part that holds `address`, or NULL. */
struct part *parts_at(const part_list *parts, uint64_t address);

#endif
