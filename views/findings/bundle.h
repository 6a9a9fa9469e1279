/* Findings that come down to one change, which people are told as one. */
#ifndef VIEWS_FINDINGS_BUNDLE_H
#define VIEWS_FINDINGS_BUNDLE_H

#include "views/findings/findings.h"

struct rule_context;

/*
 * Numbers the sets of four or more findings that have the same `shared_advice` or `group`, and
 * gives their members the gain and the rank of the whole, so that sorting brings them together.
 */
void bundle_gather(struct rule_context *rule_context);

/*
 * How many of `count` ranked findings, from the first on, make a bundle. It is 1 for one that
 * stands alone, which the functions below take too.
 */
size_t bundle_length(const struct finding *findings, size_t count);

/* How many bundles and single findings they make. */
size_t bundle_count(const struct finding *findings, size_t count);

/* One finding with the figures, subject and advice of all, whose texts it borrows. */
struct finding bundle_total(const struct model *model, const struct finding *bundle, size_t length);

/* The name of its kind, or "lifetimes" for a mixture. */
const char *bundle_kind_name(const struct finding *bundle, size_t length);

/* Appends the advice for all, a list of the members, and the gain with its evidence. */
void bundle_explain(const struct model *model, const struct finding *bundle, size_t length,
                    struct bytes *out);

#endif
