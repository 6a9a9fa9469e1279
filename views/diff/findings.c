/* Findings that have come or gone. */
#include "views/diff/parts.h"

void diff_add_findings(struct diff *diff, const struct matching *contexts,
                       const struct matching *buffers)
{
    (void)contexts, (void)buffers;
    diff->totals[DIFF_FINDINGS] = NO_CHANGE_KNOWN;
    diff->why_not[DIFF_FINDINGS] = "this build has no rules for findings";
}
