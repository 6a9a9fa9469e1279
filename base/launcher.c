#include "base/launcher.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/alloc.h"

/* The names of variables. */
struct launcher {
    const char *rank;
    const char *size;
    const char *job;  /* NULL where Slurm's job and step name the run */
    const char *sign; /* which must be set too, where the rank's variable is not proof enough */
};

/*
 * The innermost launcher counts. torchrun is started by the others, and Slurm comes last, since an
 * mpirun inside its job hands on the values of the batch script.
 */
static const struct launcher launchers[] = {
    {"RANK", "WORLD_SIZE", NULL, "TORCHELASTIC_RUN_ID"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE", NULL},
    {"PALS_RANKID", NULL, "PALS_APID", NULL},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_JOB_ID", NULL},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", "PMIX_NAMESPACE", "PMIX_NAMESPACE"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", NULL, NULL},
    /* Hydra's ranks inherit the steps of its proxies, which may differ. */
    {"PMI_RANK", "PMI_SIZE", "SLURM_JOB_ID", "MPI_LOCALRANKID"},
    {"PMI_RANK", "PMI_SIZE", NULL, NULL},
    {"RANK", "WORLD_SIZE", NULL, "WORLD_SIZE"},
    {"RANK", "WORLD_SIZE", NULL, "LOCAL_RANK"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", NULL, NULL},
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

static uint64_t number_or_0(const char *name)
{
    uint64_t number = 0;
    number_of(name, &number);
    return number;
}

/* Only the limit on the RSS, which Linux itself ignores, tells what was given to srun. */
static uint64_t slurm_memory_limit(void)
{
    struct rlimit of_step = {0};
    if (getenv("SLURM_JOB_ID"))
        getrlimit(RLIMIT_RSS, &of_step);
    const uint64_t limits[] = {
        number_or_0("SLURM_MEM_PER_NODE") << 20,
        number_or_0("SLURM_MEM_PER_CPU") * number_or_0("SLURM_CPUS_ON_NODE") << 20,
        of_step.rlim_cur,
    };
    uint64_t tightest = UINT64_MAX;
    for (size_t at = 0; at < COUNT_OF(limits); at++)
        if (limits[at] && limits[at] < tightest)
            tightest = limits[at];
    return tightest;
}

static void describe_slurm_job(struct launch *launch)
{
    const char *element = value_of("SLURM_ARRAY_TASK_ID");
    const char *array = value_of("SLURM_ARRAY_JOB_ID");
    /* A job that is requeued keeps its id, and numbers its steps from 0 again. */
    const bool restarted = number_or_0("SLURM_RESTART_COUNT") > 0;
    snprintf(launch->batch_job, sizeof launch->batch_job, "%.20s%s%.20s%s%.10s",
             *element && *array ? array : value_of("SLURM_JOB_ID"), *element ? "_" : "", element,
             restarted ? "-restart" : "", restarted ? value_of("SLURM_RESTART_COUNT") : "");
    const char *step = value_of("SLURM_STEP_ID");
    snprintf(launch->job, sizeof launch->job, "%s%s%s", launch->batch_job, *step ? "." : "", step);
    launch->time_limit = number_or_0("SLURM_JOB_END_TIME");
    launch->memory_limit = slurm_memory_limit();
}

bool launcher_describe(struct launch *launch)
{
    *launch = (struct launch){0};
    describe_slurm_job(launch);
    for (const struct launcher *known = launchers; known < launchers + COUNT_OF(launchers);
         known++) {
        if ((known->sign && !getenv(known->sign)) || !number_of(known->rank, &launch->rank))
            continue;
        launch->size = number_or_0(known->size);
        /* Slurm's name for a PMIx job is that of its step, but stays the same after a requeue. */
        if (known->job && !strstr(value_of(known->job), "slurm.pmix."))
            snprintf(launch->job, sizeof launch->job, "%s", value_of(known->job));
        return true;
    }
    return false;
}
