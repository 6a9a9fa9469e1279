/* Findings that read best as one: a group of fixes, or the allocations of one loop. */
#ifndef VIEWS_FINDINGS_BUNDLE_H
#define VIEWS_FINDINGS_BUNDLE_H

#include "views/findings/findings.h"

/* How many of `count` ranked findings make a bundle with the first; 1 if too few do. */
size_t bundle_length(const struct finding *findings, size_t count);

/* "12 fixes for advance", "5 buffers in for t". */
struct label bundle_subject(const struct model *model, const struct finding *bundle, size_t length);

/* Its kind, or "lifetimes" where the kinds differ. */
const char *bundle_kind_name(const struct finding *bundle, size_t length);

/* The first finding with the gain of all, and with the doubt of any. It owns nothing. */
struct finding bundle_total(const struct finding *bundle, size_t length);

/* Appends what to do, in a sentence. */
void bundle_advise(const struct model *model, const struct finding *bundle, size_t length,
                   struct bytes *out);

/* Appends lines: what to do, the members, and the gain with its evidence. */
void bundle_explain(const struct model *model, const struct finding *bundle, size_t length,
                    struct bytes *out);

#endif
