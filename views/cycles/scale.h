/* One program over core counts or input sizes: how fast each run is, and which part grows. */
#ifndef VIEWS_CYCLES_SCALE_H
#define VIEWS_CYCLES_SCALE_H

#include "views/cycles/bars.h"
#include "views/cycles/runs.h"
#include "views/table/table.h"

enum scale_mode {
    SCALE_UNSTATED, /* as input: infer it. As a result: the runs have only names */
    SCALE_STRONG,   /* more cores for the same work */
    SCALE_WEAK,     /* more cores, each with the same work */
    SCALE_SIZE      /* more work for the same cores */
};

/* One run of the series. Unknown values are NAN. */
struct scale_step {
    struct run *run;
    size_t number; /* of the run, in the order given */
    struct label label;
    double cores;
    double size;
    double speedup; /* both against the first step */
    double efficiency;
    double weight; /* scales its amounts to the cost of the first step's work */
};

/* How much one part grows, from the first step to the last. */
struct growth {
    size_t part;
    const struct run_place *place; /* in the last run; NULL for all places together */
    double share;                  /* of the last step's cost */
};

struct scaling {
    struct runs *runs;
    enum scale_mode mode;
    VEC(struct scale_step) steps; /* by rising cores or size */
    VEC(struct growth) growths;   /* of the significant places, largest first */
    struct growth bottleneck;     /* its share is 0 if no part grows enough to matter */
    struct growth consequence;    /* a part that grows more, but only because of that; or 0 */
    double of_launch;             /* the growth in starting and ending MPI, if that was set aside */
    const struct run_place *where; /* where the bottleneck grows most; may be NULL */
    struct cycle_stack typical;    /* the mean of the shares */
    struct bytes diagnosis;        /* a sentence; terminated */
    struct bytes warnings;         /* lines */
};

/*
 * Borrows runs with details, after runs_unify(). A core counts as idle while it has no thread or
 * its thread waits in a join. `labels` is NULL or has one for each run: "cores=8", "size=1e6", a
 * number or a name. Fails, saying why, if the runs are not comparable. Free the result even then.
 */
bool scale_compute(struct scaling *scaling, struct runs *runs, enum scale_mode mode,
                   const char *const *labels, struct error *error);
void scale_free(struct scaling *scaling);

/* scale_growth.c: sets the growths, the bottleneck and the diagnosis. */
void scale_diagnose(struct scaling *scaling);

/* "MPI_Wait in solve (cg.c:40)". */
struct label scale_place_label(const struct run_place *place);

/* scale_print.c */

struct chart scale_chart(const struct scaling *scaling, int width);
void scale_draw_heading(const struct scaling *scaling, const struct chart *chart, struct area line);
void scale_draw_step(const struct scaling *scaling, const struct chart *chart, size_t step,
                     struct area line, cell_style name_style);

/* Appends a line for each of the first `most` growths, after a heading. */
void scale_append_growths(const struct scaling *scaling, size_t most, struct bytes *out);

void scale_print(const struct scaling *scaling, enum table_style style, FILE *out);

#endif
