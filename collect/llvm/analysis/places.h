/* Source locations of LLVM IR. Without -g, files are empty and lines 0. */
#ifndef COLLECT_LLVM_ANALYSIS_PLACES_H
#define COLLECT_LLVM_ANALYSIS_PLACES_H

#include "collect/llvm/analysis/function.h"

/* The texts live as long as the module. */
struct ir_place {
    const char *file; /* with the folder that it was compiled in */
    uint32_t line;
    uint32_t column;
    bool system;      /* in a header of the system or the compiler */
    bool from_system; /* the code comes from such a header, even if inlined at a user's line */
};

/* Of inlined code, the innermost place that is the user's. */
struct ir_place ir_place_of(struct ir_module *module, LLVMValueRef instruction);

struct ir_place ir_function_place(struct ir_module *module, LLVMValueRef function);

/* Where the loop's statement begins. */
struct ir_place ir_loop_place(const struct ir_function *function, uint32_t loop);

/* The place of a file's debug node, which may be NULL. */
struct ir_place ir_place_in_file(struct ir_module *module, LLVMMetadataRef file, unsigned line);

/*
 * The source's name for a function, with its classes and namespaces; else its symbol. An OpenMP
 * region has the name of its enclosing function.
 */
const char *ir_function_name(struct ir_module *module, LLVMValueRef function);

#endif
