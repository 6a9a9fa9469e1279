/* The cycle stacks of several program runs, with common parts. They need no open store. */
#ifndef VIEWS_CYCLES_RUNS_H
#define VIEWS_CYCLES_RUNS_H

#include "views/cycles/cycle_stacks.h"

/* The cycle stack of one scope, or of one call in it. */
struct run_place {
    struct cycle_stack stack; /* named after the scope */
    struct label call;        /* may be empty, as may the location */
    struct label location;
    bool is_join;
    bool is_launch; /* it starts or ends MPI */
};

struct run {
    struct cycle_stack stack; /* of all its tracks, named after the run */
    struct cycle_stack_scheme scheme;
    bool is_simulated;
    struct bytes command;
    struct bytes warnings; /* lines: why its values may mislead */

    /* The rest is set only by runs_add() `with_details`. */
    uint64_t time;    /* from start to end, in nanoseconds or estimated cycles; may be UNKNOWN */
    uint64_t cores;   /* the most threads that work at once; may be UNKNOWN */
    uint64_t streams; /* of GPUs */
    bool whole;       /* not narrowed to a scope, so `stack` covers `time` */
    VEC(struct run_place) places;
    struct intern scope_names;
    struct label most_imbalanced; /* the scope that keeps others idle; may be empty */
    bool is_serial;               /* one thread does nearly all of that scope's work */
    uint64_t most_work;           /* of any one track */
};

struct runs {
    VEC(struct run) list;
    struct cycle_stack_scheme scheme; /* set by runs_unify() */
};

/* Adds a store's cycle stacks under `name`. Fails, saying why, if it has none. */
bool runs_add(struct runs *runs, struct store *store, const struct query *query, const char *name,
              bool with_details, struct error *error);

/* Gives all cycle stacks the same parts. Fails, saying why, if the runs are not comparable. */
bool runs_unify(struct runs *runs, struct error *error);

/* A cycle stack with the mean shares, after runs_unify(). The caller frees it. */
struct cycle_stack runs_typical(const struct runs *runs);

void runs_free(struct runs *runs);

/* The most threads of a timed run that work at once, not counting one that only joins others. */
uint64_t count_working_threads(struct store *store);

#endif
