/* Real ranks that fail or hang. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/programs.h"

/* Rank 0 waits for rank 1, which aborts, crashes or spins. */
static void build_job(void)
{
    require_program("mpicc");
    require_program("mpirun");
    build_app(
        "mpicc",
        with_headers(
            "#include <mpi.h>\n"
            "void boom(void) { *(volatile int *)8 = 1; }\n"
            "void spin(void) { dprintf(creat(\"pid\", 0666), \"%d\\n\", getpid()); for (;;); }\n"
            "void exchange(void) { MPI_Recv(0, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, "
            "MPI_STATUS_IGNORE); }\n"
            "int main(int argc, char **argv) {\n"
            "    int rank;\n"
            "    MPI_Init(0, 0);\n"
            "    MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n"
            "    if (rank == 0) exchange();\n"
            "    if (argv[1][0] == 'a') MPI_Abort(MPI_COMM_WORLD, atoi(argv[1] + 5));\n"
            "    if (argv[1][0] == 'c') boom();\n"
            "    spin();\n"
            "}\n"));
}

#define JOB(how) MPIRUN("2"), catscope_path(), "record", "--logs", "logs", "./app", how

static yajl_val first_to_fail(void)
{
    yajl_val first = element(member(report("summary", "logs"), "ended_badly"), 0);
    ck_assert_str_eq(string(first, "name"), "rank 1");
    return first;
}

static const int codes[] = {9, 300, -1};

TABLE_TEST(an_abort_is_named_with_its_code, codes)
{
    build_job();
    command(JOB(formatted("abort%d", codes[row])));
    ck_assert_int_eq(integer(first_to_fail(), "exit_status"), codes[row]);
}

TEST(a_crash_is_named_with_its_function_and_no_sizes)
{
    build_job();
    command(JOB("crash"));
    ck_assert_str_eq(string(first_to_fail(), "signal"), "SIGSEGV");
    const char *summary = output_of(catscope("logs"));
    assert_contains(line_with(summary, "It was in"), "boom (app.c:");
    assert_lacks(summary, "Live then");
}

TEST(a_job_that_hangs_says_where_each_rank_is)
{
    build_job();
    const pid_t job = start_in_background(WORDS(JOB("spin")));
    const pid_t spinner = await_number_in("pid");
    while (!strstr(catscope("logs").out, "exchange"))
        usleep(100 * 1000);
    kill(spinner, SIGTERM);
    waitpid(job, NULL, 0);
    assert_contains(line_with(output_of(catscope("logs")), "It was in"), "spin");
}
