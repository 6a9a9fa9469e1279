#include "views/data/branches.h"

#include <math.h>

#include "base/alloc.h"

double *branch_shares(const struct model *model)
{
    double *executions = NEW_ARRAY(double, model->sites.count); /* of arms, and of their branches */
    bool any = false;
    model_each (const struct context, context, &model->contexts) {
        const site_id branch = model_site(model, context->site)->branch;
        if (branch) {
            executions[context->site] += (double)context->calls;
            executions[branch] += (double)context->calls;
            any = true;
        }
    }
    double *shares = any ? NEW_ARRAY(double, model->sites.count) : NULL;
    for (site_id id = 0; shares && id < model->sites.count; id++) {
        const site_id branch = model_site(model, id)->branch;
        shares[id] =
            branch && executions[branch] > 0 ? 100 * executions[id] / executions[branch] : NAN;
    }
    free(executions);
    return shares;
}
