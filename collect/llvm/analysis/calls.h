/* Calls, and the library functions whose effect on memory is known. */
#ifndef COLLECT_LLVM_ANALYSIS_CALLS_H
#define COLLECT_LLVM_ANALYSIS_CALLS_H

#include "collect/llvm/analysis/module.h"
#include "collect/llvm/analysis/values.h"

enum ir_effect {
    IR_ALLOCATES,   /* `size` times `count` bytes: its result, or stored at `pointer` */
    IR_REALLOCATES, /* the block at `pointer`, likewise */
    IR_FREES,       /* the block at `pointer` */
    IR_COPIES,      /* `size` bytes from `source` to `pointer` */
    IR_FILLS,       /* `size` bytes at `pointer` */
    IR_FORKS,       /* each thread calls the outlined function `pointer`; see ir_outlined() */
    IR_COMPUTES,    /* it writes nothing that the program can reach, errno aside */
};

/* The numeric fields are argument positions from 1; 0 if the function has no such argument. */
struct ir_known {
    const char *name; /* see ir_name_matches() */
    enum ir_effect effect;
    uint8_t pointer;
    uint8_t size;
    uint8_t count;
    uint8_t source;
    bool zeroes;
    bool maps; /* the block is a mapping, and no part of the heap */
};

/* Whether it is a call or an invoke. */
bool ir_is_call(LLVMValueRef value);

/* The function that a call names, through casts and aliases. NULL for an indirect call. */
LLVMValueRef ir_callee(LLVMValueRef call);

/* Its name for people, without C++ parameters; "" for an indirect call. */
const char *ir_callee_label(struct ir_module *module, LLVMValueRef call);

/* Whether an instruction is a debug, lifetime or assumption intrinsic, with no effect. */
bool ir_is_annotation(LLVMValueRef instruction);

/* Whether a symbol is `pattern`, which stands for a prefix if it ends in '*'. */
bool ir_name_matches(const char *name, const char *pattern);

/* What the function of that symbol, or the one that an instruction calls, does; or NULL. */
const struct ir_known *ir_known_function(const char *name);
const struct ir_known *ir_known_call(LLVMValueRef instruction);

/* The argument at a position from 1. NULL for 0, and past the last. */
LLVMValueRef ir_argument(LLVMValueRef call, unsigned place);

/*
 * The body of the OpenMP region that an instruction starts, or NULL. It takes two pointers to
 * thread numbers, then those arguments of the call that follow the body itself.
 */
LLVMValueRef ir_outlined(LLVMValueRef instruction);

/* Whether the compiler made this function from an OpenMP construct. */
bool ir_is_outlined(LLVMValueRef function);

/* Whether it is the inner "_debug__" function that clang -g splits off an outlined body. */
bool ir_is_outlined_body(LLVMValueRef function);

#endif
