/* Jobs under a real Slurm, which tests/platforms/slurm.sh starts. Each logs into `logs`. */
#include <signal.h>
#include <stdlib.h>

#include "tests/support/programs.h"

#define MIB (INT64_C(1) << 20)

/* The words that record ./app as a task of a job. */
#define RECORDED_APP catscope_path(), "record", "--logs", "logs", "--", "./app"

/* `app N` holds N MiB and exits. `app N stay` then writes the file `pid` and waits. */
static void build_holder(void)
{
    require_tool("Slurm", getenv("SLURM_CONF") != NULL);
    build_c_app("int main(int count, char **words) {\n"
                "    const size_t size = atol(words[1]) << 20;\n"
                "    char *held = malloc(size);\n"
                "    memset(held, 1, size);\n"
                "    if (count > 2) dprintf(creat(\"pid\", 0600), \"%d\\n\", getpid()), pause();\n"
                "    free(held); }\n");
}

/* Submits a batch script, in which $record stands before ./app. Returns the job's id. */
static const char *submit(const char *option, const char *script)
{
    write_file("job.sh", formatted("#!/bin/sh\nrecord='%s record --logs logs --'\n%s\n",
                                   catscope_path(), script));
    const struct run run = command("sbatch", "--parsable", option, "job.sh");
    return formatted("%ld", strtol(output_of(run), NULL, 10));
}

static void await_empty_queue(void)
{
    while (*output_of(command("squeue", "--noheader")))
        output_of(command("sleep", "0.1"));
}

/* Returns the warnings, which name the other runs. */
static const char *assert_shows_only(int ranks, int64_t mebibytes)
{
    yajl_val buffers = report("buffers", "logs");
    ck_assert_int_eq(sum_of(buffers, "allocations", "name", "held"), ranks);
    ck_assert_int_eq(integer(row_with(buffers, "name", "held"), "bytes"), mebibytes * MIB);
    return catscope("report", "summary", "logs").err;
}

/* In each of 10 steps, each of 3 ranks sends 128 doubles to either neighbour. */
TEST(srun_starts_open_mpi_through_pmix)
{
    require_tool("Slurm", getenv("SLURM_CONF") != NULL);
    build_app("mpicc", "-O1", program_source("halo.c"));
    output_of(command("env", "OMPI_MCA_btl=self,vader", "OMPI_MCA_pml=ob1",
                      "OMPI_MCA_mpi_yield_when_idle=1", "srun", "-n3", "--mpi=pmix", RECORDED_APP));
    yajl_val messages = report("messages", "logs");
    ck_assert_uint_eq(count_of(messages), 6);
    row_with(messages, "from", "2", "to", "0", "count", "10", "bytes", "10240");
    ck_assert_uint_eq(count_of(member(report("summary", "logs"), "ended_badly")), 0);
}

TEST(a_job_that_is_killed_for_its_memory_is_at_its_limit)
{
    build_holder();
    const struct run run = command("srun", "--mem=300", RECORDED_APP, "400", "stay");
    assert_contains(run.err, "exceeded memory limit");
    await_empty_queue();
    ck_assert_int_eq(integer(element(report("memory", "logs"), 0), "limit_bytes"), 300 * MIB);
    assert_contains(output_of(catscope("report", "summary", "logs")), "300.0 MiB");
    ck_assert_uint_eq(count_of(member(report("summary", "logs"), "ended_badly")), 1);
}

static const char *const process_managers[] = {"none", "pmi2", "pmix"};

TABLE_TEST(of_two_steps_the_later_is_shown_and_the_other_named, process_managers)
{
    build_holder();
    setenv("SLURM_MPI_TYPE", process_managers[row], 1);
    const char *job = submit("-n2", "srun $record ./app 20; srun $record ./app 10");
    await_empty_queue();
    assert_contains(assert_shows_only(2, 10), formatted("job %s.0", job));
}

/*
 * Slurm holds a requeued job back for two minutes, unless it is given a start time. It refuses to
 * start the job within the second in which the first attempt ended.
 */
TABLE_TEST(of_a_requeued_job_the_second_attempt_is_shown, process_managers)
{
    build_holder();
    setenv("SLURM_MPI_TYPE", process_managers[row], 1);
    const char *job = submit("--requeue", "if [ -z \"$SLURM_RESTART_COUNT\" ]\n"
                                          "then srun $record ./app 20 stay\n"
                                          "else srun $record ./app 10; fi");
    await_number_in("pid");
    output_of(command("scontrol", "requeue", job));
    while (!strstr(output_of(command("squeue", "--noheader", "--format=%T")), "PENDING"))
        output_of(command("sleep", "0.1"));
    output_of(command("scontrol", "update", formatted("JobId=%s", job), "StartTime=now+2"));
    await_empty_queue();
    assert_contains(assert_shows_only(1, 10), formatted("job %s.0", job));
}

/* The elements run one after the other, and the first is killed. */
TEST(a_killed_element_of_an_array_is_not_hidden)
{
    build_holder();
    const char *job = submit("--array=1-2%1", "if [ $SLURM_ARRAY_TASK_ID = 1 ]\n"
                                              "then srun $record ./app 20 stay\n"
                                              "else srun $record ./app 10; fi");
    kill(await_number_in("pid"), SIGKILL);
    await_empty_queue();
    assert_contains(line_with(assert_shows_only(1, 10), formatted("job %s_1", job)), "killed");
}
