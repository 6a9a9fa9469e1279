#include "import/formats/common/call_kinds.h"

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
    enum site_kind kind = SITE_REGION;
    ck_assert_int_eq(call_kind_of(slice_of(calls[row].name), &kind),
                     calls[row].kind != SITE_REGION);
    ck_assert_int_eq(kind, calls[row].kind);
}
