#include "views/findings/rule.h"

const struct rule loop_invariant_rule = {.name = "loop-invariant"};
