/* A bundle is a set of findings that one change fixes. Reports and the pane show it as one. */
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
 * The length of the bundle at the start of `count` ranked findings. A single finding has length 1,
 * and the functions below accept it as a bundle.
 */
size_t bundle_length(const struct finding *findings, size_t count);

/* How many bundles and single findings they make. */
size_t bundle_count(const struct finding *findings, size_t count);

/* A finding with the whole bundle's gain, subject and advice. It borrows the members' texts. */
struct finding bundle_total(const struct model *model, const struct finding *bundle, size_t length);

/* The name of its kind, or "lifetimes" for a mixture. */
const char *bundle_kind_name(const struct finding *bundle, size_t length);

/* Appends the advice for all, a list of the members, and the gain with its evidence. */
void bundle_explain(const struct model *model, const struct finding *bundle, size_t length,
                    struct bytes *out);

#endif
