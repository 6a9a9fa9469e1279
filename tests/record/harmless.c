/* What a recorded program must not notice: the log's writes, its space, and our signal handlers. */
#include <signal.h>
#include <stdlib.h>

#include "tests/support/programs.h"

/* The kernel counts the bytes that each thread writes. libunwind writes a few into a pipe. */
TEST(the_programs_thread_writes_nothing_while_it_runs)
{
    build_c_app("static long writes(void) { char text[999] = \"\";\n"
                "    read(open(\"/proc/thread-self/io\", O_RDONLY), text, sizeof text - 1);\n"
                "    return *text ? atol(strstr(text, \"wchar:\") + 6) : -1; }\n"
                "int main(void) { long before = writes();\n"
                "    for (int i = 0; i < 300000; i++) free(malloc(i % 1000 ? 9 : 2 << 20));\n"
                "    printf(\"%ld\", before < 0 ? -1 : writes() - before); }\n");
    const char *writes = output_of(record("./app"));
    if (strcmp(writes, "-1") == 0)
        skip("this kernel does not count writes");
    ck_assert_int_lt(strtol(writes, NULL, 10), 16);
}

static const char *const limits[] = {"32M", "none"};

TABLE_TEST(a_small_file_system_keeps_room_for_the_result, limits)
{
    build_c_app("static char result[1000000];\n"
                "int main(void) { for (int i = 0; i < 1000000; i++) free(malloc(16 + i % 200));\n"
                "    return write(creat(\"disk/result\", 0666), result, sizeof result) != sizeof "
                "result; }\n");
    output_of(command("mkdir", "disk"));
    if (command("unshare", "-rm", "mount", "-t", "tmpfs", "none", "disk").status != 0)
        skip("this system allows no mount namespaces");
    const char *script = "mount -t tmpfs -o size=4m none disk && "
                         "\"$0\" record --log-limit $1 --logs disk/logs ./app && cp -r disk/logs .";
    const struct run run =
        command("unshare", "-rm", "sh", "-c", script, catscope_path(), limits[row]);
    output_of(run);
    if (row == 0)
        ck_assert_int_eq(integer(report("summary", "logs"), "allocations"), 1000000);
    else
        assert_contains(run.err, "the space that is left is for the job's results");
}

TEST(a_coroutine_with_4_kib_of_stack_memory_has_its_stack)
{
    build_c_app(
        "#include <ucontext.h>\n"
        "static ucontext_t back, coroutine;\n"
        "static void body(void) { for (int i = 0; i < 200; i++) { char *note = malloc(777); } }\n"
        "int main(void) {\n"
        "    char *memory = mmap(0, 69632, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n"
        "    mprotect(memory + 65536, 4096, PROT_READ | PROT_WRITE);\n"
        "    free(malloc(1));\n"
        "    getcontext(&coroutine);\n"
        "    coroutine.uc_stack = (stack_t){.ss_sp = memory + 65536, .ss_size = 4096};\n"
        "    coroutine.uc_link = &back;\n"
        "    makecontext(&coroutine, body, 0);\n"
        "    return swapcontext(&back, &coroutine); }\n");
    output_of(record("./app"));
    row_with(report("buffers", RUN), "function", "body", "allocations", "200");
}

TEST(a_program_finds_the_default_action_that_it_has_set)
{
    build_c_app(
        "static void own(int number) {}\n"
        "int main(void) { struct sigaction before;\n"
        "    if (signal(SIGTERM, own) != SIG_DFL || signal(SIGTERM, SIG_DFL) != own) return 1;\n"
        "    sigaction(SIGTERM, 0, &before);\n"
        "    if (before.sa_handler != SIG_DFL) return 2;\n"
        "    char *last = malloc(777);\n"
        "    raise(SIGTERM); }\n");
    ck_assert_int_eq(record("./app").status, 128 + SIGTERM);
    row_with(report("buffers", RUN), "name", "last", "bytes", "777");
}

/* Most of this program's time is spent inside the recorder. */
TEST(a_fatal_signal_ends_a_program_that_only_allocates)
{
    build_c_app(
        "int main(void) { if (!fork()) { usleep(50000); return kill(getppid(), SIGTERM); }\n"
        "    for (;;) free(malloc(9)); }\n");
    for (int round = 0; round < 4; round++)
        ck_assert_int_eq(command(catscope_path(), "record", "--logs", "logs", "./app").status,
                         128 + SIGTERM);
}

/* The program times its own work, so a stall counts on both sides. */
TEST(work_between_polls_is_compute)
{
    build_app(
        "mpicc", "-O1",
        with_headers("#include <mpi.h>\n"
                     "int main(void) { int found; double work = 0;\n"
                     "    MPI_Init(0, 0);\n"
                     "    for (int i = 0; i < 50000; i++) { double start = MPI_Wtime(), now;\n"
                     "        while ((now = MPI_Wtime()) < start + 1e-6) {}\n"
                     "        work += now - start;\n"
                     "        MPI_Iprobe(0, 0, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE); }\n"
                     "    printf(\"%.0f\", work * 1e9);\n"
                     "    return MPI_Finalize(); }\n"));
    const char *work =
        output_of(command(MPIRUN("1"), catscope_path(), "record", "--logs", "logs", "./app"));
    /* Polls that seem to follow at once are one call, as a few do while the clock is corrected. */
    const int64_t calls =
        integer(row_with(report("profile", "logs"), "name", "MPI_Iprobe"), "calls");
    ck_assert_int_le(calls, 50000);
    ck_assert_int_ge(calls, 49900);
    yajl_val parts = member(member(report("stacks", "logs"), "all"), "components");
    ck_assert_int_ge(integer(parts, "compute") + integer(parts, "descheduled"),
                     strtoll(work, NULL, 10));
    assert_lacks(output_of(catscope("report", "summary", "logs")), "totals by interval");
}

TEST(a_worker_that_its_parent_ends_is_no_failure)
{
    build_c_app("int main(void) { int ready[2]; char byte; pipe(ready);\n"
                "    const pid_t worker = fork();\n"
                "    if (!worker) write(ready[1], malloc(9), 1), pause();\n"
                "    read(ready[0], &byte, 1); kill(worker, SIGTERM); wait(0); }\n");
    output_of(record("./app"));
    const char *summary = output_of(catscope("report", "summary", RUN));
    assert_lacks(summary, "ended");
    assert_lacks(summary, "cut short");
    assert_contains(output_of(catscope("report", "memory", RUN)), "unclean");
}

TEST(a_pipeline_that_closes_early_is_no_failure)
{
    ck_assert_str_eq(output_of(record("--", "sh", "-c", "yes | head -n 1")), "y\n");
    const char *summary = output_of(catscope("report", "summary", RUN));
    assert_lacks(summary, "ended");
    assert_lacks(summary, "cut short");
    assert_contains(output_of(catscope("report", "memory", RUN)), "unclean");
}
