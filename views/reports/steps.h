/* The steps of the main loop with what the report and the pane say of them. */
#ifndef VIEWS_REPORTS_STEPS_H
#define VIEWS_REPORTS_STEPS_H

#include "base/bytes.h"
#include "views/data/steps.h"

struct step_list {
    struct main_steps steps;
    uint64_t *peaks; /* by row */
    uint64_t total;  /* steps, of which a row may have several */
    uint64_t median; /* of the rows' durations */
    size_t typical;  /* the rows that are nearest to the median, and longest */
    size_t longest;
};

struct step_list step_list_compute(struct store *store, const struct query *query);
void step_list_free(struct step_list *list);

/* The rank that the others waited for; UNKNOWN if that cannot be told. */
uint64_t step_slowest_rank(const struct model *model, const struct main_step *step);

/* Appends a sentence on what a step is here, or on why there are none. */
void step_list_append_definition(const struct step_list *list, const struct model *model,
                                 struct bytes *out);

/* Appends the scopes that took longer than in the typical step: "solve +12 ms, write +3 ms". */
void step_list_append_excess(const struct step_list *list, struct store *store, size_t row,
                             size_t most, struct bytes *out);

#endif
