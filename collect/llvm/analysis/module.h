/* A module of LLVM bitcode, and the passes that prepare it for the analysis. */
#ifndef COLLECT_LLVM_ANALYSIS_MODULE_H
#define COLLECT_LLVM_ANALYSIS_MODULE_H

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <llvm/Config/llvm-config.h>

#include "base/error.h"
#include "base/intern.h"
#include "base/map.h"
#include "base/symbols/tokens.h"

/* A zeroed one is empty. */
struct ir_module {
    LLVMContextRef context;
    LLVMModuleRef llvm;
    LLVMTargetDataRef layout;
    struct intern texts;            /* the names and paths that the analysis returns */
    struct map paths;               /* a file's debug node to its text */
    struct map writes_of;           /* a function to 1 + its index in `writes` */
    VEC(struct ir_writes *) writes; /* see writes.h */
    struct source_files sources;
    struct error diagnostic; /* LLVM's first error */
};

/*
 * Reads bitcode or textual IR, and links it to what the module holds. The module must not be moved
 * afterwards, and must be freed even after a failure.
 */
bool ir_module_load(struct ir_module *module, const char *path, struct error *error);

/* Runs a pipeline in the notation of `opt -passes`. */
bool ir_module_run(struct ir_module *module, const char *passes, struct error *error);

enum ir_inlining {
    IR_INLINE_LIBRARY = 1,   /* small functions of system headers, such as vector::operator[] */
    IR_INLINE_ACCESSORS = 2, /* the user's inline functions that only return a member or element */
};

/*
 * Promotes variables to registers, inlines what `inlining` names and the bodies that -g splits off
 * OpenMP regions, and gives each loop a preheader, one latch and dedicated exits. No load or store
 * of an array is moved or merged, and no loop is rotated.
 */
bool ir_module_prepare(struct ir_module *module, unsigned inlining, struct error *error);

/* Verifies the module, and writes it as bitcode. */
bool ir_module_write(struct ir_module *module, const char *path, struct error *error);

/* A terminated copy of `text` that lives as long as the module. Equal texts share an address. */
const char *ir_text(struct ir_module *module, struct slice text);

void ir_module_free(struct ir_module *module);

#endif
