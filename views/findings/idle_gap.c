#include "views/findings/rule.h"

const struct rule idle_gap_rule = {.name = "idle-gap"};
