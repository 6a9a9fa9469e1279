#include "collect/runtime/mpi/layer/world.h"

#include "collect/runtime/mpi/layer/messages.h"

enum {
    MAX_SESSIONS = 16
};

/* The running MPI may have sessions although this mpi.h has none. All handles are of one size. */
typedef MPI_Comm session_handle;
int group_from_session(session_handle session, const char *set,
                       MPI_Group *group) __asm__("PMPI_Group_from_session_pset")
    __attribute__((weak));

static atomic_uintptr_t sessions[MAX_SESSIONS]; /* 0 where there is none */

static void replace_session(uintptr_t old, uintptr_t new)
{
    for (size_t at = 0; at < MAX_SESSIONS; at++) {
        uintptr_t expected = old;
        if (atomic_compare_exchange_strong(&sessions[at], &expected, new))
            return;
    }
}

void world_begin_session(uintptr_t session)
{
    replace_session(0, KEY_OF(*POINTER_TO(session_handle, session)));
}

void world_end_session(uintptr_t session)
{
    replace_session(KEY_OF(*POINTER_TO(session_handle, session)), 0);
}

MPI_Group world_group(void)
{
    MPI_Group world = MPI_GROUP_NULL;
    int has_begun = 0;
    int has_ended = 0;
    PMPI_Initialized(&has_begun);
    PMPI_Finalized(&has_ended);
    if (has_begun && !has_ended)
        PMPI_Comm_group(MPI_COMM_WORLD, &world);
    for (size_t at = 0; at < MAX_SESSIONS && world == MPI_GROUP_NULL; at++) {
        const uintptr_t session = sessions[at];
        if (session && group_from_session)
            group_from_session(HANDLE_OF(session_handle, session), "mpi://WORLD", &world);
    }
    return world;
}
