#include "store/activity.h"

#include "tests/support/test.h"

/* SITE_REGION stands for a name that is not the runtime's. */
static const struct {
    const char *name;
    enum site_kind kind;
} calls[] = {
    {"MPI_Send", SITE_COMMUNICATION},
    {"MPI_Irecv", SITE_COMMUNICATION},
    {"MPI_Rget", SITE_COMMUNICATION},
    {"mpi_allreduce_", SITE_COMMUNICATION},
    {"pmpi_allreduce_", SITE_COMMUNICATION},
    {"MPI_Waitall", SITE_SYNC},
    {"MPI_Barrier", SITE_SYNC},
    {"MPI_Init", SITE_FUNCTION},
    {"MPI_Get_count", SITE_FUNCTION},
    {"MPI_Reduce_local", SITE_FUNCTION},
    {"MPI_", SITE_FUNCTION},
    {"pthread_mutex_lock", SITE_SYNC},
    {"pthread_mutex_unlock", SITE_FUNCTION},
    {"cuCtxSynchronize", SITE_SYNC},
    {"hipMemcpyAsync", SITE_COMMUNICATION},
    {"cudaMalloc", SITE_FUNCTION},
    {"ncclAllReduce", SITE_COMMUNICATION},
    {"cube_root", SITE_REGION},
    {"mpi_send_halo", SITE_REGION},
    {"", SITE_REGION},
};

TABLE_TEST(a_name_gives_its_kind, calls)
{
    struct library_call call;
    const bool known = call_of_library(slice_of(calls[row].name), &call);
    ck_assert_int_eq(known, calls[row].kind != SITE_REGION);
    ck_assert_int_eq(known ? call.kind : SITE_REGION, calls[row].kind);
}
