/* Runs that share a folder, their ranks and limits, and whether they are running. */
#include <signal.h>
#include <sys/wait.h>

#include "tests/support/programs.h"

#define MIB (INT64_C(1) << 20)

/* `./app MIB [kill]`. Shell commands get `rec`, which records into `logs`. */
static void build_holder(void)
{
    build_c_app("int main(int argc, char **argv) {\n"
                "    char *held = malloc(atol(argv[1]) << 20);\n"
                "    if (argc > 2) raise(SIGKILL);\n"
                "}\n");
}

static void shell(const char *commands)
{
    command("bash", "-c",
            formatted("rec() { '%s' record --logs logs \"$@\"; }; %s", catscope_path(), commands));
}

static int64_t peak_of(yajl_val memory, const char *name)
{
    return integer(row_with(memory, "name", name), "peak_bytes") / MIB;
}

/* Two ranks hold 7 MiB, and then two hold 3 MiB. */
static const struct {
    const char *rank;
    const char *first;
    const char *second;
    const char *title; /* of the first */
} reruns[] = {
    {"PMI_RANK", "PMI_SIZE=2", "PMI_SIZE=2", "a run"},
    {"PMI_RANK", "SLURM_JOB_ID=5 SLURM_STEP_ID=0", "SLURM_JOB_ID=5 SLURM_STEP_ID=1", "job 5.0"},
    {"SLURM_PROCID", "SLURM_JOB_ID=5 SLURM_STEP_ID=0",
     "SLURM_JOB_ID=5 SLURM_STEP_ID=0 SLURM_RESTART_COUNT=1", "job 5.0"},
    {"SLURM_PROCID", "SLURM_JOB_ID=6 SLURM_ARRAY_JOB_ID=5 SLURM_ARRAY_TASK_ID=1",
     "SLURM_JOB_ID=5 SLURM_ARRAY_JOB_ID=5 SLURM_ARRAY_TASK_ID=2", "job 5_1"},
    {"OMPI_COMM_WORLD_RANK", "PMIX_NAMESPACE=ab SLURM_JOB_ID=5", "PMIX_NAMESPACE=cd SLURM_JOB_ID=5",
     "job 5"},
};

TABLE_TEST(the_latest_run_is_shown_and_the_other_is_named, reruns)
{
    build_holder();
    shell(formatted("for r in 0 1; do %s=$r %s rec -- sh -c './app 7; true'; done;"
                    "for r in 0 1; do %s=$r %s rec -- sh -c './app 3; true'; done",
                    reruns[row].rank, reruns[row].first, reruns[row].rank, reruns[row].second));
    const struct run run = catscope("report", "memory", "logs", "--json");
    assert_contains(run.err, formatted("--run 1 opens %s, begun", reruns[row].title));
    ck_assert_int_eq(sum_of(json_of_run(run), "peak_bytes", NULL) / MIB, 2 * 3);
    ck_assert_int_eq(sum_of(report("memory", "logs", "--run", "1"), "peak_bytes", NULL) / MIB,
                     2 * 7);
    assert_contains(catscope("logs", "--run", "3").err, "there is no run 3");
}

TEST(plain_reruns_are_apart_and_overlapping_recordings_are_together)
{
    build_holder();
    shell("rec ./app 7; rec ./app 3");
    yajl_val memory = report("memory", "logs");
    ck_assert_uint_eq(count_of(memory), 1);
    ck_assert_int_eq(integer(element(memory, 0), "peak_bytes"), 3 * MIB);

    shell("mkfifo begun done; rec -- sh -c './app 5; echo >begun; read line <done' &"
          "read <begun; rec ./app 4; echo >done; wait");
    ck_assert_int_eq(sum_of(report("memory", "logs"), "peak_bytes", NULL) / MIB, 5 + 4);
}

TEST(no_killed_element_of_an_array_is_hidden)
{
    build_holder();
    shell("export SLURM_ARRAY_JOB_ID=5; SLURM_ARRAY_TASK_ID=0 rec ./app 1 kill;"
          "for n in $(seq 14); do SLURM_ARRAY_TASK_ID=$n rec ./app 1; done");
    const char *warnings = catscope("logs").err;
    assert_contains(line_with(warnings, "job 5_0,"), "was killed or crashed");
    assert_contains(warnings, "run 15 of 15");
    assert_contains(warnings, "3 older runs that ended well");
}

TEST(a_recorded_script_stays_with_each_job_that_it_launches)
{
    build_holder();
    shell("rec -- sh -c 'for size in 7 3; do for r in 0 1; do PMI_SIZE=2 PMI_RANK=$r ./app $size; "
          "done; done'");
    yajl_val runs[] = {report("memory", "logs", "--run", "1"), report("memory", "logs")};
    ck_assert_int_eq(peak_of(runs[0], "rank 1"), 7);
    ck_assert_int_eq(peak_of(runs[1], "rank 1"), 3);
    assert_contains(output_of(catscope("report", "memory", "logs", "--run", "1")), "\nsh ");
}

TEST(record_keeps_the_logs_of_runs_that_its_store_leaves_out)
{
    build_holder();
    assert_contains(
        record("--", "sh", "-c", "for size in 7 3; do PMI_RANK=0 ./app $size; done").err,
        "the logs are kept in");
}

TEST(the_workers_of_torchrun_have_the_ranks_and_its_agents_have_none)
{
    build_holder();
    write_file("agent",
               "for n in 0 1; do rank=$((2 * SLURM_PROCID + n));"
               "RANK=$rank WORLD_SIZE=4 TORCHELASTIC_RUN_ID=none ./app $((rank + 1)); done");
    shell("export SLURM_JOB_ID=5 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2;"
          "for node in 0 1; do SLURM_PROCID=$node rec bash agent; done");
    const struct run run = catscope("report", "memory", "logs", "--json");
    assert_lacks(run.err, "warning");
    for (int rank = 0; rank < 4; rank++)
        ck_assert_int_eq(peak_of(json_of_run(run), formatted("rank %d", rank)), rank + 1);
}

static const struct {
    const char *variables;
    const char *options;
    const char *missing;
} losses[] = {
    {"SLURM_STEP_NUM_TASKS=9", "", "2,7-8"},
    {"", "", "2,7"},
    {"SLURM_STEP_NUM_TASKS=9", "--ranks 0,2-3,6-7", "2,7"},
};

TABLE_TEST(missing_and_empty_logs_are_named_by_rank, losses)
{
    build_holder();
    shell(formatted("for r in $(seq 0 7); do SLURM_PROCID=$r %s rec %s ./app 1; done;"
                    "rm logs/rank-2.*; truncate -s 0 logs/rank-7.*",
                    losses[row].variables, losses[row].options));
    ck_assert_str_eq(string(report("summary", "logs", "--jobs", "2"), "missing_ranks"),
                     losses[row].missing);
    assert_contains(output_of(catscope("logs")),
                    formatted("ranks %s left no log", losses[row].missing));
}

static const struct {
    const char *variables;
    const char *ulimit;
} limits_of_300[] = {
    {"SLURM_MEM_PER_NODE=300", "-v unlimited"},
    {"SLURM_MEM_PER_CPU=100 SLURM_CPUS_ON_NODE=3", "-v unlimited"},
    {"SLURM_MEM_PER_NODE=400", "-v 307200"},
    {"SLURM_MEM_PER_NODE=300", "-v 409600"},
    {"SLURM_JOB_ID=5 SLURM_MEM_PER_NODE=400", "-m 307200"}, /* as srun --mem=300 sets it */
};

TABLE_TEST(the_limit_is_the_tightest, limits_of_300)
{
    build_holder();
    shell(formatted("%s rec -- sh -c 'ulimit %s; exec ./app 20'", limits_of_300[row].variables,
                    limits_of_300[row].ulimit));
    ck_assert_int_eq(integer(element(report("memory", "logs"), 0), "limit_bytes"), 300 * MIB);
}

TEST(a_process_is_known_to_run_without_its_lock)
{
    /* Closing any descriptor of a file gives up the process's locks on it. */
    build_c_app("#include <glob.h>\n"
                "int main(void) {\n"
                "    glob_t logs;\n"
                "    glob(\"logs/*\", 0, NULL, &logs);\n"
                "    close(open(logs.gl_pathv[0], O_RDONLY));\n"
                "    dprintf(creat(\"pid\", 0666), \"%d\\n\", getpid());\n"
                "    for (;;) pause();\n"
                "}\n");
    const pid_t job =
        start_in_background(WORDS(catscope_path(), "record", "--logs", "logs", "./app"));
    await_number_in("pid");
    while (catscope("logs").status != 0)
        continue;
    kill(job, SIGSTOP);
    row_with(report("memory", "logs"), "ending", "running");
    shell("SLURM_JOB_ID=2 rec -- sh -c true");
    assert_contains(catscope("logs").err, "which is still running");
    kill(job, SIGKILL);
    waitpid(job, NULL, 0);
    assert_contains(catscope("logs").err, "which was killed or crashed");
    row_with(report("memory", "logs", "--run", "1"), "ending", "unclean");
}
