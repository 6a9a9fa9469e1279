/* What the recorded program and its user notice of `catscope record`. */
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/programs.h"

#define SHELL_COMMAND "echo \"$1\"; cat; echo wrong >&2; exit 5"

TEST(input_output_arguments_and_status_are_the_programs)
{
    const struct run run = run_program(
        WORDS(catscope_path(), "record", "--", "sh", "-c", SHELL_COMMAND, "sh", "--help -o"),
        slice_of("fed\n"));
    ck_assert_int_eq(run.status, 5);
    ck_assert_str_eq(run.out, "--help -o\nfed\n");
    assert_contains(run.err, "\nwrong\n");
    assert_contains(run.err, "--mode light");
    ck_assert_uint_eq(count_of(report("memory", "sh.catsdb")), 2);
}

TEST(a_preload_of_the_users_is_kept)
{
    const char *preloads =
        output_of(command("env", "LD_PRELOAD=libz.so.1", "ASAN_OPTIONS=verify_asan_link_order=0",
                          catscope_path(), "record", "--logs", "logs", "printenv", "LD_PRELOAD"));
    assert_contains(preloads, "/libcatscope.so:libz.so.1\n");
}

TEST(signals_descriptors_and_limits_are_as_without_it)
{
    build_c_app("int main(void) {\n"
                "    free(malloc(1));\n"
                "    sigset_t blocked;\n"
                "    sigprocmask(SIG_BLOCK, 0, &blocked);\n"
                "    for (int number = 1; number < 32; number++) {\n"
                "        struct sigaction action;\n"
                "        sigaction(number, 0, &action);\n"
                "        printf(\"%d %p\\n\", sigismember(&blocked, number), action.sa_handler);\n"
                "    }\n"
                "    printf(\"%d\\n\", dup(0));\n"
                "}\n");
    const char *alone = output_of(command("./app"));
    ck_assert_str_eq(output_of(record("./app")), alone);
}

TEST(a_crash_ends_record_by_the_same_signal_and_leaves_a_store)
{
    build_c_app("int main(void) { char *grid = malloc(3 << 20); raise(SIGSEGV); }");
    ck_assert_int_eq(record("./app").status, 128 + SIGSEGV);
    yajl_val dead = element(member(report("summary", RUN), "ended_badly"), 0);
    ck_assert_str_eq(string(element(member(dead, "buffers"), 0), "name"), "grid");
}

#define SAY_PID_AND_WAIT \
    "dprintf(open(\"pid\", O_WRONLY | O_CREAT, 0666), \"%d\\n\", getpid()); for (;;) pause();"

TEST(a_signal_to_record_reaches_the_program)
{
    build_c_app("static void checkpoint(int number) { _exit(42); }\n"
                "int main(void) { signal(SIGUSR1, checkpoint);" SAY_PID_AND_WAIT "}");
    const pid_t job = start_in_background(WORDS(catscope_path(), "record", "-o", RUN, "./app"));
    await_number_in("pid");
    kill(job, SIGUSR1);
    int status;
    waitpid(job, &status, 0);
    ck_assert_int_eq(WEXITSTATUS(status), 42);
    ck_assert_int_eq(integer(element(report("memory", RUN), 0), "exit_status"), 42);
}

TEST(logs_survive_a_kill_of_the_program_and_of_record)
{
    build_c_app("int main(void) { char *note = malloc(777);" SAY_PID_AND_WAIT "}");
    const pid_t job =
        start_in_background(WORDS(catscope_path(), "record", "--keep", "logs", "./app"));
    const pid_t program = await_number_in("pid");
    while (!find_row(report("buffers", "logs"), "name", "note"))
        usleep(50 * 1000);
    kill(program, SIGSTOP); /* Now its log stands still, and the cache sees no change. */
    row_with(report("memory", "logs"), "ending", "running");
    kill(-job, SIGKILL);
    waitpid(job, NULL, 0);
    while (!strstr(command("cat", formatted("/proc/%d/status", program)).out, "zombie") &&
           kill(program, 0) == 0)
        usleep(10 * 1000);
    output_of(catscope("import", "-o", RUN, "logs"));
    row_with(report("memory", RUN), "ending", "unclean");
    row_with(report("memory", "logs"), "ending", "unclean");
    row_with(report("buffers", RUN, "--at", "end"), "name", "note", "live_bytes", "777");
}

TEST(each_child_has_a_log_and_an_exec_is_no_crash)
{
    build_c_app("int main(int argc, char **argv) {\n"
                "    if (argc > 1) { char *after = malloc(3000); return 0; }\n"
                "    char *parent = malloc(1000);\n"
                "    execl(\"/no/such/program\", \"x\", NULL);\n"
                "    if (fork() == 0) {\n"
                "        char *child = malloc(2000);\n"
                "        execl(argv[0], argv[0], \"again\", NULL);\n"
                "    }\n"
                "    if (vfork() == 0) _exit(3);\n"
                "    while (wait(0) > 0) {}\n"
                "}\n");
    output_of(record("./app"));
    yajl_val memory = report("memory", RUN);
    ck_assert_uint_eq(count_of(memory), 3);
    row_with(memory, "peak_bytes", "1000", "ending", "exit", "exit_status", "0");
    row_with(memory, "peak_bytes", "2000", "ending", "exec");
    row_with(memory, "peak_bytes", "3000", "ending", "exit");
    /* The child's block is gone by the time of the next. */
    ck_assert_int_eq(integer(element(report("memory", RUN, "--by", "host"), 0), "peak_bytes"),
                     4000);
}

static const char *const awkward_programs[] = {
    /* It reuses every descriptor, ours among them. */
    "int main(void) { free(malloc(1)); int own = open(\"own\", O_RDWR | O_CREAT, 0666);\n"
    "  for (int at = 4; at < 1020; at++) dup2(own, at);\n"
    "  char *marker = malloc(4 << 20); usleep(250000); return lseek(own, 0, SEEK_END) != 0; }",
    /* Its threads all leave without exit(). */
    "int main(void) { char *marker = malloc(4 << 20); pthread_exit(0); }",
    /* It jumps out of a write. */
    "static sigjmp_buf out; static void leave(int number) { siglongjmp(out, 1); }\n"
    "int main(void) { int ends[2]; pipe(ends); close(ends[0]); signal(SIGPIPE, leave);\n"
    "  if (!sigsetjmp(out, 1)) return write(ends[1], \"x\", 1);\n"
    "  char *marker = malloc(4 << 20); }",
    /* It forks while other threads allocate. */
    "static void *churn(void *unused) { for (;;) free(malloc(9)), usleep(10); }\n"
    "int main(void) { pthread_t thread; char *marker = malloc(4 << 20);\n"
    "  for (int i = 0; i < 2; i++) pthread_create(&thread, 0, churn, 0);\n"
    "  for (int i = 0; i < 20; i++) if (fork()) wait(0); else free(malloc(5)), _exit(0); }",
    /* It leaves its folder and its environment. */
    "int main(void) { clearenv(); chdir(\"/\"); if (fork()) return wait(0) < 0;\n"
    "  char *marker = malloc(4 << 20); }",
};

TABLE_TEST(an_awkward_program_runs_and_is_recorded, awkward_programs)
{
    build_c_app(awkward_programs[row]);
    output_of(record("./app"));
    row_with(report("buffers", RUN), "name", "marker", "function", "main");
    ck_assert_uint_eq(count_of(member(report("summary", RUN), "ended_badly")), 0);
}

TEST(a_full_disk_stops_the_log_and_not_the_job)
{
    build_c_app("int main(void) { for (int i = 0; i < 200000; i++) free(malloc(i % 99)); "
                "puts(\"done\"); }");
    const struct run run =
        command("sh", "-c", "ulimit -f 400; exec \"$0\" record --log-limit none --logs logs ./app",
                catscope_path());
    ck_assert_str_eq(output_of(run), "done\n");
    assert_contains(run.err, "File too large; the program runs on unrecorded");
    yajl_val summary = report("summary", "logs");
    ck_assert(boolean(summary, "cut"));
    ck_assert_int_gt(integer(summary, "allocations"), 0);
    ck_assert_uint_eq(count_of(member(summary, "ended_badly")), 0);
    row_with(report("memory", "logs"), "ending", "unrecorded");
}

static void assert_not_run(struct run run, int status, const char *message)
{
    ck_assert_msg(run.status == status, "status %d: %s", run.status, run.err);
    assert_contains(run.err, message);
    ck_assert_str_eq(run.out, "");
    assert_lacks(command("ls").out, ".logs");
}

TEST(what_cannot_be_recorded_is_refused_before_it_runs)
{
    write_file("app.c", "int puts(const char *); int main(void) { puts(\"ran\"); }");
    build_app("cc", "-static", "app.c");
    assert_not_run(record("./app"), 1, "statically linked");
    assert_not_run(record("app"), 1, "write ./ before its name");
    assert_not_run(record("./absent"), 1, "No such file");

    build_app("cc", "app.c");
    output_of(record("./app"));
    assert_not_run(catscope("record", "-o", RUN, "./app"), 1, "--force");
    assert_not_run(catscope("record", "-o", "no/such/folder/run", "./app"), 1, "No such file");
    assert_not_run(record("--mode", "heavy", "./app"), 2, "no mode \"heavy\"");
    assert_not_run(record("-o", "", "./app"), 2, "-o needs a name");
    assert_not_run(record("--ranks", "0", "./app"), 2, "needs a launcher");
    assert_not_run(record("--", "/usr/bin/mpirun", "-n", "2", "./app"), 2,
                   "mpirun [ITS OPTIONS] catscope record --logs DIR -- PROGRAM ARG...`, and then");
    assert_not_run(command("env", "PMI_RANK=1", "PMI_SIZE=4", catscope_path(), "record", "./app"),
                   2, "give them --logs DIR");
}

/* Only root can give a file away; for others, the system's own passwd is someone else's. */
TEST(a_setuid_program_is_refused)
{
    const char *program = "/usr/bin/passwd";
    if (getuid() == 0) {
        build_c_app("int main(void) { puts(\"ran\"); }");
        ck_assert(chown("app", 65534, 65534) == 0 && chmod("app", 04755) == 0);
        program = "./app";
    }
    assert_not_run(record(program), 1, "setuid");
}

static struct run run_as_rank(const char *job, int rank, const char *ranks)
{
    return command("env", formatted("SLURM_JOB_ID=%s", job), "SLURM_STEP_ID=0",
                   formatted("SLURM_PROCID=%d", rank), catscope_path(), "record", "--logs", "logs",
                   "--ranks", ranks, "--", "sh", "-c", "./app; true");
}

TEST(a_launchers_ranks_are_chosen_and_only_the_latest_job_is_shown)
{
    build_c_app("int main(void) { memset(malloc(9 << 20), 1, 9 << 20); puts(\"ran\"); }");
    output_of(run_as_rank("7", 5, "5"));
    for (int rank = 0; rank < 4; rank++)
        ck_assert_str_eq(output_of(run_as_rank("8", rank, "0,2-3")), "ran\n");
    const struct run run = catscope("report", "memory", "logs", "--json");
    assert_contains(run.err, "also holds 2 logs of earlier runs");
    yajl_val memory = json_of_run(run);
    ck_assert_int_gt(integer(row_with(memory, "name", "rank 0"), "peak_bytes"), 9 << 20);
    ck_assert(find_row(memory, "name", "rank 2") && find_row(memory, "name", "rank 3"));
    ck_assert(!find_row(memory, "name", "rank 1") && !find_row(memory, "name", "rank 5"));
    ck_assert_int_eq(run_as_rank("9", 0, "3-1").status, 2);
}
