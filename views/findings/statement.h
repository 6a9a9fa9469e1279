/*
 * Where an allocation or a free can be moved to. It stays in the scope that holds both it and the
 * use, so it goes before or after a whole call or loop. trim_lifetime.c may then enter a call.
 */
#ifndef VIEWS_FINDINGS_STATEMENT_H
#define VIEWS_FINDINGS_STATEMENT_H

#include "views/findings/rule.h"

struct statement {
    context_id scope;   /* which holds it */
    context_id context; /* the call or loop; 0 for an access in the scope itself */
    struct interval when;
    uint64_t weight; /* the executions that it represents: more than 1 in a folded loop */
};

/* Finds the visit that holds a position, in one row of a track's scopes. */
bool visit_at(struct store *store, track_id track, uint32_t row, position at,
              struct span_item *visit);

/* The statement that holds `at`, in the innermost visit that holds `other` too. */
struct statement statement_at(struct store *store, track_id track, position at, position other);

/* How often a statement was executed; may be UNKNOWN. */
uint64_t statement_executions(const struct model *model, const struct statement *statement);

/* Its line. Returns `access` if it is not a call or loop. */
site_id statement_site(const struct model *model, const struct statement *statement,
                       site_id access);

/* "the call to copy (stencil.c:52)", "the loop for t (stencil.c:54)", "the access at a.c:9". */
struct label statement_label(const struct model *model, const struct statement *statement,
                             site_id access);

/* The calls that tell one context from others with the same code. A zeroed one has none. */
struct distinction {
    context_id outermost;
    context_id innermost;
};

void distinction_add(const struct model *model, struct distinction *distinction, context_id own,
                     context_id other);

/* Limits a finding's advice to those calls, if there are any. */
void distinction_advise(const struct model *model, struct distinction distinction,
                        struct finding *finding);

/* "22%": how far into the run a position is. */
struct label label_progress(const struct model *model, position at);

#endif
