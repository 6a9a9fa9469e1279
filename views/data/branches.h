/* How the ways of each branch share its runs, where a source has counted them. */
#ifndef VIEWS_DATA_BRANCHES_H
#define VIEWS_DATA_BRANCHES_H

#include "store/model.h"

/*
 * By site: the percentage of a branch's runs that took this way, over the whole run and all
 * processes; NAN for other sites. NULL if no site is a way. The caller frees it.
 */
double *branch_shares(const struct model *model);

#endif
