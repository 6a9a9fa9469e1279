#include "base/launcher.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"

/* The names of variables. */
struct launcher {
    const char *rank;
    const char *size;
    const char *job;
    const char *step;
};

/* Slurm comes last, since an mpirun inside its job hands on the values of the batch script. */
static const struct launcher launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE", NULL},
    {"PALS_RANKID", NULL, "PALS_APID", NULL},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_JOB_ID", NULL},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", "PMIX_NAMESPACE", NULL},
    {"PMI_RANK", "PMI_SIZE", "SLURM_JOB_ID", NULL},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_JOB_ID", "SLURM_STEP_ID"},
};

static const char *value_of(const char *name)
{
    const char *value = name ? getenv(name) : NULL;
    return value ? value : "";
}

static bool number_of(const char *name, uint64_t *number)
{
    const char *value = value_of(name);
    char *end = NULL;
    const unsigned long long parsed = strtoull(value, &end, 10);
    if (end == value || *end || parsed >= UINT32_MAX)
        return false;
    *number = parsed;
    return true;
}

bool launcher_describe(struct launch *launch)
{
    *launch = (struct launch){0};
    for (const struct launcher *known = launchers; known < launchers + COUNT_OF(launchers);
         known++) {
        if (!number_of(known->rank, &launch->rank))
            continue;
        number_of(known->size, &launch->size);
        const char *step = value_of(known->step);
        snprintf(launch->job, sizeof launch->job, "%s%s%s", value_of(known->job), *step ? "." : "",
                 step);
        return true;
    }
    return false;
}
