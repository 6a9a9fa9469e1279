/* Light recordings under mpirun. The expected messages follow from each program's source. */
#include <signal.h>
#include <sys/wait.h>

#include "tests/support/programs.h"

#define RECORD_RANKS(ranks) \
    MPIRUN(ranks), catscope_path(), "record", "--logs", "logs", "--", "./app"

/* In each of 10 steps, each of 3 ranks sends 128 doubles to either neighbour. */
static void assert_halo_exchange(const char *exchange)
{
    yajl_val messages = report("messages", "logs");
    ck_assert_uint_eq(count_of(messages), 6);
    for (int from = 0; from < 3; from++)
        for (int step = 1; step < 3; step++)
            row_with(messages, "from", formatted("%d", from), "to",
                     formatted("%d", (from + step) % 3), "count", "10", "bytes", "10240");
    ck_assert_uint_eq(member(report("summary", "logs"), "repairs")->u.object.len, 0);

    yajl_val profile = report("profile", "logs");
    row_with(profile, "name", "MPI_Isend", "calls", "60", "kind", "communication");
    ck_assert(is_null(row_with(profile, "name", exchange), "calls"));
    assert_contains(output_of(catscope("export", "--to", "folded", "logs")),
                    formatted("%s;MPI_Isend ", exchange));
}

TEST(the_halo_program_sends_what_it_says)
{
    build_app("mpicc", "-O1", program_source("halo.c"));
    const char *alone = output_of(command(MPIRUN("3"), "./app"));
    ck_assert_str_eq(output_of(command(RECORD_RANKS("3"))), alone);
    assert_halo_exchange("exchange");
    row_with(report("profile", "logs"), "name", "MPI_Allreduce", "calls", "30");
}

static const char *const fortran_bindings[] = {"-DBINDING=1", "-DBINDING=2", "-DBINDING=3"};

TABLE_TEST(so_does_each_fortran_binding, fortran_bindings)
{
    build_app("mpifort", "-O0", fortran_bindings[row], program_source("halo.F90"));
    output_of(command(RECORD_RANKS("3")));
    assert_halo_exchange("boundaries::exchange");
}

/* A receive that was missed, or made up, would show as a repair. */
TEST(every_way_to_complete_a_receive_is_matched)
{
    build_app("mpicc", "-O1", program_source("exchanges.c"));
    output_of(command(RECORD_RANKS("2")));
    yajl_val messages = report("messages", "logs");
    ck_assert_uint_eq(count_of(messages), 1);
    row_with(messages, "from", "0", "to", "1", "count", "13", "bytes", "7935");
    ck_assert_uint_eq(member(report("summary", "logs"), "repairs")->u.object.len, 0);
}

/* A stand-in whose handles are neither Open MPI's nor MPICH's, and use all 64 bits. */
TEST(another_mpi_is_timed_and_warned_of)
{
    write_file("mpi.c",
               "#include <string.h>\n"
               "int PMPI_Get_library_version(char *text, int *length) { strcpy(text, \"Odd MPI "
               "1\"); return 0; }\n"
               "int MPI_Init(int *count, char ***words) { return 0; }\n"
               "int MPI_Barrier(long world) { return world == 0x123456789abc ? 0 : 1; }\n");
    output_of(command("cc", "-shared", "-fPIC", "-o", "libodd.so", "mpi.c"));
    build_app(
        "cc",
        write_file("app.c",
                   "int MPI_Init(int *, char ***), MPI_Barrier(long);\n"
                   "int main(void) { return MPI_Init(0, 0) || MPI_Barrier(0x123456789abc); }"),
        "./libodd.so");
    const struct run run = record("./app");
    output_of(run);
    assert_contains(run.err, "not built for this MPI (Odd MPI 1)");
    row_with(report("profile", RUN), "name", "MPI_Barrier", "calls", "1");
}

TEST(a_rank_that_grows_until_it_is_killed_is_on_the_first_screen)
{
    build_app("mpicc", "-O0", program_source("grow.c"));
    const pid_t job = start_in_background(WORDS(RECORD_RANKS("4")));
    pid_t ranks[4];
    for (int rank = 0; rank < 4; rank++)
        ranks[rank] = await_number_in(formatted("pid.%d", rank));
    for (yajl_val barrier = NULL; !barrier || integer(barrier, "calls") < 3;)
        barrier = find_row(report("profile", "logs"), "name", "MPI_Barrier");
    for (int rank = 0; rank < 4; rank++)
        kill(ranks[rank], SIGKILL);
    waitpid(job, NULL, 0);
    output_of(catscope("import", "-o", RUN, "logs"));

    const char *const first_screens[] = {screen("", RUN), output_of(catscope(RUN))};
    for (size_t at = 0; at < COUNT_OF(first_screens); at++) {
        assert_contains(line_with(first_screens[at], "was killed or crashed"), "rank 2 on ");
        assert_contains(first_screens[at], "Live then: 96.0 MiB history (grow.c:17)");
        assert_contains(first_screens[at], "ranks 0-1,3 ended badly too");
        assert_contains(first_screens[at], "MPI_Barrier");
    }
    yajl_val grown = element(report("memory", RUN), 0);
    ck_assert_str_eq(string(grown, "name"), "rank 2");
    ck_assert_int_gt(integer(grown, "resident_bytes"), 96 << 20);
}

TEST(without_a_launcher_the_daemon_of_mpi_is_no_part_of_the_run)
{
    write_file("app.c",
               "#include <mpi.h>\nint main(void) { MPI_Init(0, 0); return MPI_Finalize(); }\n");
    build_app("mpicc", "-O1", "app.c");
    output_of(record("./app"));
    ck_assert_int_eq(integer(report("summary", RUN), "tracks"), 1);
}
