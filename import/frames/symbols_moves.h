/* Decodes the few x86-64 instructions that stand between a call and the use of its result. */
#ifndef IMPORT_FRAMES_SYMBOLS_MOVES_H
#define IMPORT_FRAMES_SYMBOLS_MOVES_H

#include "base/slice.h"

/* Registers have x86's own numbers, which are not DWARF's. */
enum {
    X86_RAX = 0,
    X86_RSP = 4,
    X86_RBP = 5,
    X86_REGISTER_COUNT = 16
};

enum move_effect {
    MOVE_NOTHING, /* writes nothing that could hold the tracked pointer */
    MOVE_TO_REGISTER,
    MOVE_TO_MEMORY, /* at `displacement` from the register `target` */
    MOVE_TO_GLOBAL  /* at `displacement` from the next instruction */
};

struct move {
    size_t length; /* 0 for an instruction of any other kind */
    enum move_effect effect;
    bool is_copy; /* of all 64 bits of the register `source` */
    unsigned source;
    unsigned target;
    int64_t displacement;
};

/* The instruction that `code` starts with. */
struct move move_decode(struct slice code);

#endif
