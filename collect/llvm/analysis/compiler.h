/* The compilers that match the LLVM library, and how to get bitcode from them. */
#ifndef COLLECT_LLVM_ANALYSIS_COMPILER_H
#define COLLECT_LLVM_ANALYSIS_COMPILER_H

#include "base/error.h"
#include "base/vec.h"

enum ir_language {
    IR_NO_SOURCE,
    IR_C,
    IR_CXX,
    IR_FORTRAN,
};

/* The arguments of a command line. They are borrowed. */
typedef VEC(const char *) ir_words;

/* By the file's suffix. */
enum ir_language ir_language_of(const char *path);

/* The path of clang, clang++ or flang, with static storage. NULL and an error if it is missing. */
const char *ir_compiler(enum ir_language language, struct error *error);

/*
 * Appends the flags that make the compiler write bitcode for ir_module_prepare(): with full debug
 * information, optimisable, but with no pass run on it. They go after the user's own.
 */
void ir_add_bitcode_flags(ir_words *words, enum ir_language language);

/* Starts a command in `folder`, or here for NULL. Returns its process, or -1 and an error. */
int ir_start(const ir_words *words, const char *folder, struct error *error);

/* Waits for that process, and returns its exit status, or 128 + the signal that ended it. */
int ir_wait(int process);

#endif
