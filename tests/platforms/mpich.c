/* Recording MPI 4 with MPICH 5, whose tools are first on the PATH. Counts follow from the sources.
 */
#include "tests/support/programs.h"

#define RECORD_RANKS(...) \
    command(MPIRUN("2"), catscope_path(), "record", "--logs", "logs", "--", __VA_ARGS__)

static const struct {
    const char *compiler;
    const char *argument;
} builds[] = {{"mpicc", NULL}, {"mpicc", "session"}, {"mpicc_abi", NULL}};

TABLE_TEST(the_calls_and_messages_of_mpi_4_are_seen, builds)
{
    require_program("mpicc_abi");
    build_app(builds[row].compiler, program_source("mpi4.c"));
    const struct run run = RECORD_RANKS("./app", builds[row].argument);
    output_of(run);
    assert_lacks(run.err, "warning");
    yajl_val messages = report("messages", "logs");
    row_with(messages, "from", "0", "to", "1", "count", "8", "bytes", "1270");
    row_with(messages, "from", "1", "to", "0", "count", "2", "bytes", "30");
    /* A receive that was missed, or made up, would show as a repair. */
    ck_assert_uint_eq(member(report("summary", "logs"), "repairs")->u.object.len, 0);

    yajl_val profile = report("profile", "logs");
    for (const char *const *name =
             WORDS("MPI_Bcast_c", "MPI_Isendrecv", "MPI_Pready_range", "MPI_Ineighbor_alltoall_c");
         *name; name++)
        row_with(profile, "name", *name, "calls", "2", "kind", "communication");
    row_with(profile, "name", "MPI_Rget_accumulate", "calls", "2", "kind", "communication");
    row_with(profile, "name", "MPI_Allreduce_init", "calls", "2");
    if (!builds[row].argument)
        row_with(profile, "name", "MPI_File_write_at_all_begin_c", "calls", "2");
}

/* The copy of catscope has no layer for the standard ABI, whose library calls itself MPICH too. */
TEST(the_layer_for_mpich_is_not_used_for_the_standard_abi)
{
    require_program("mpicc_abi");
    build_app("mpicc_abi", program_source("mpi4.c"));
    output_of(command("install", "-D", catscope_path(), "copy/bin/catscope"));
    output_of(command("install", "-D", "-t", "copy/lib/catscope",
                      built("lib/catscope/libcatscope.so"),
                      built("lib/catscope/libcatscope-mpich.so")));
    const struct run run =
        command(MPIRUN("2"), "copy/bin/catscope", "record", "--logs", "logs", "./app");
    output_of(run);
    assert_contains(run.err, "not built for this MPI (MPICH");
    row_with(report("profile", "logs"), "name", "MPI_Bcast_c", "calls", "2");
}

TEST(mpi4py_is_seen_through_its_large_count_calls)
{
    require_program("mpicc_abi");
    output_of(RECORD_RANKS("python3",
                           write_file("late.py",
                                      "from mpi4py import MPI\n"
                                      "world, data = MPI.COMM_WORLD, bytearray(8000)\n"
                                      "world.Recv(data, 0) if world.rank else world.Send(data, 1)\n"
                                      "world.Bcast(data)\n")));
    row_with(report("messages", "logs"), "from", "0", "to", "1", "count", "1", "bytes", "8000");
    row_with(report("profile", "logs"), "name", "MPI_Bcast_c", "calls", "2");
}
