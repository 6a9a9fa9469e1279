/* --catscope=edges: edge profiling, with counters on as few and as cold edges as determine all. */
#ifndef COLLECT_LLVM_EDGES_EDGES_H
#define COLLECT_LLVM_EDGES_EDGES_H

#include "collect/llvm/analysis/module.h"

struct edges_options {
    const char *weights;   /* a folder with the logs of an earlier run, or NULL to estimate */
    const char *placement; /* "tree" (also for NULL); or "edges" or "blocks", for comparison */
};

/* Takes a freshly loaded module. Functions of system headers get no counters. */
bool edges_instrument(struct ir_module *module, const struct edges_options *options,
                      struct error *error);

#endif
