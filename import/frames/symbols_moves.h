/* Decodes x86-64 instructions as far as is needed to follow a pointer from register to variable. */
#ifndef IMPORT_FRAMES_SYMBOLS_MOVES_H
#define IMPORT_FRAMES_SYMBOLS_MOVES_H

#include "base/slice.h"

/* Registers have DWARF's numbers, which are not those in instructions. */
enum {
    X86_RAX = 0,
    X86_RDX = 1,
    X86_RDI = 5,
    X86_RBP = 6,
    X86_RSP = 7,
    X86_NO_BASE = 16, /* of an address that is a constant */
    X86_XMM0 = 17,    /* stands for its low 64 bits */
    X86_REGISTER_COUNT = X86_XMM0 + 16
};

/* Memory at `offset` from a register. */
struct x86_address {
    unsigned base;
    int64_t offset;
};

enum move_kind {
    MOVE_UNKNOWN,
    MOVE_OTHER,   /* it only overwrites the registers in `clobbered` */
    MOVE_COPY,    /* `source` to `target` */
    MOVE_LOAD,    /* `memory` to `target` */
    MOVE_ADDRESS, /* the address of `memory` to `target` */
    MOVE_STORE,   /* `source` to `memory` */
    MOVE_BRANCH,  /* to `next` or to `destination` */
    MOVE_CALL
};

struct move {
    enum move_kind kind;
    uint64_t next; /* the address of the instruction that runs after it */
    uint64_t destination;
    unsigned source;
    unsigned target;
    struct x86_address memory;
    uint64_t clobbered; /* a bit for each register */
};

/* The instruction that `code`, which is at `address`, starts with. */
struct move move_decode(struct slice code, uint64_t address);

#endif
