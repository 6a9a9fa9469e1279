/* How often each arm of a branch is taken, where a source has counted that. */
#ifndef VIEWS_DATA_BRANCHES_H
#define VIEWS_DATA_BRANCHES_H

#include "store/model.h"

/*
 * By site: the percentage of a branch's executions that took this arm, over the whole run and all
 * processes; NAN for other sites. NULL if no site is an arm. The caller frees it.
 */
double *branch_shares(const struct model *model);

#endif
