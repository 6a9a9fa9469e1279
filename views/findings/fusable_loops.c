#include "views/findings/rule.h"

const struct rule fusable_loops_rule = {.name = "fusable-loops"};
