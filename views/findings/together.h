/* Where a footprint has several summits, a fix that lowers one of them gains nothing alone. */
#ifndef VIEWS_FINDINGS_TOGETHER_H
#define VIEWS_FINDINGS_TOGETHER_H

#include "views/findings/rule.h"

/* Groups the fixes that lower the peak only together, ranks them by that gain, and says so. */
void together_group_fixes(struct rule_context *rule_context);

#endif
