/* Whether two loops may be fused, as far as that depends on anything but their traced blocks. */
#ifndef VIEWS_FINDINGS_FUSION_TEST_H
#define VIEWS_FINDINGS_FUSION_TEST_H

#include "views/findings/rule.h"

/* The fused loop stands in the place of the second, so the code between them moves before both. */
struct verdict fusion_test(struct rule_context *rule_context, const struct loop_pair *pair);

#endif
