/* Where a footprint has several summits, a fix that lowers one of them gains nothing alone. */
#ifndef VIEWS_FINDINGS_JOINT_FIXES_H
#define VIEWS_FINDINGS_JOINT_FIXES_H

#include "views/findings/rule.h"

/* Groups the fixes that lower the peak only together, ranks them by that gain, and says so. */
void joint_fixes_group(struct rule_context *rule_context);

#endif
