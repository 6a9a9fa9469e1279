/* If a footprint has several equal local peaks, a fix that lowers only one gains nothing alone. */
#ifndef VIEWS_FINDINGS_JOINT_FIXES_H
#define VIEWS_FINDINGS_JOINT_FIXES_H

#include "views/findings/rule.h"

/* Groups the fixes that lower the peak only together, and adds that to their gain and advice. */
void joint_fixes_group(struct rule_context *rule_context);

#endif
