#include "views/findings/rule.h"

const struct rule transfer_rule = {.name = "transfer"};
