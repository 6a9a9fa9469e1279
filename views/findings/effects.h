/*
 * What the code that ran does beyond its traced accesses, by the compiler's facts (base/facts.h):
 * to scalars, fields and small arrays, and in calls to code that is not traced.
 */
#ifndef VIEWS_FINDINGS_EFFECTS_H
#define VIEWS_FINDINGS_EFFECTS_H

#include "base/facts.h"
#include "views/findings/access_index.h"
#include "views/findings/findings.h"

/* A scope without facts has one of the kind FACT_CUT. */
struct effect {
    struct fact fact;
    context_id scope;
    context_id function; /* whose code that is */
};

typedef VEC(struct effect) effect_list;

/* A zeroed one with its `index` set is ready. */
struct effects {
    const struct access_index *index;
    bool is_read;
    effect_list all; /* by the preorder of their scopes */
};

/* A higher one overrides a lower. */
enum independence {
    INDEPENDENT,
    UNDECIDED,
    DEPENDENT
};

/* Whether two pieces of code may change their order. */
struct verdict {
    enum independence independence;
    const char *reason; /* if it is undecided: why, in static storage */
    struct label check; /* and what has to be true */
};

static inline void verdict_raise(struct verdict *verdict, struct verdict other)
{
    if (other.independence > verdict->independence)
        *verdict = other;
}

static inline struct slice site_facts(const struct model *model, site_id site)
{
    return slice_of(model_string(model, model_site(model, site)->facts));
}

/* Whether the compiler told of a context's own code. */
static inline bool context_has_facts(const struct model *model, context_id context)
{
    return model_context_site(model, context)->facts != 0;
}

/* Those within a scope. They are borrowed, so do not free them. */
effect_list effects_within(struct effects *effects, context_id scope);

/* Whether an effect may lie in a stretch. Facts keep only the range of their lines. */
bool stretch_may_hold(const struct access_index *index, const struct stretch *stretch,
                      const struct effect *effect);

/* Whether what two stretches do to anything but traced blocks may be interleaved. */
struct verdict effects_compare(struct effects *effects, const struct stretch *one,
                               const struct stretch *other);

/* Whether variables of different names that a scope uses are in fact different. */
struct verdict effects_check_aliases(struct effects *effects, context_id scope);

/* The last variable or member of a path: "total" of "s->total". */
struct slice path_last_name(struct slice path);

#endif
