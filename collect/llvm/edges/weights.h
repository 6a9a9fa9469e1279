/* The edge counts of an earlier run, from its logs. */
#ifndef COLLECT_LLVM_EDGES_WEIGHTS_H
#define COLLECT_LLVM_EDGES_WEIGHTS_H

#include "base/intern.h"
#include "collect/formats/edge_counters.h"

/* A zeroed one is empty. */
struct weights {
    struct intern functions;
    VEC(double *) counts; /* by function - 1, then by edge; summed over all processes */
};

/* Fails if the folder holds no log with counts. Free the weights even then. */
bool weights_read(struct weights *weights, const char *folder, struct error *error);

/* The counts by edge; NULL if the function was not seen, or its graph has changed since. */
const double *weights_of(const struct weights *weights, const struct counted_function *function);

void weights_free(struct weights *weights);

#endif
