#include "collect/runtime/mpi/layer/waits.h"

static atomic_bool has_one_caller;

/* The bytes of the attached buffers, and of the sends whose requests were freed. */
static _Atomic uint64_t unwatched_bytes;

/* Past the room for peers, the last stands for any rank. */
static void add_peer(struct mpi_wait *wait, struct mpi_peer peer)
{
    if (wait->count < MPI_KEPT_PEERS)
        wait->peers[wait->count++] = peer;
    else
        wait->peers[wait->count - 1] = (struct mpi_peer){LOG_PEER_SENDER, -1, -1, 0};
}

void wait_for_transfer(struct mpi_wait *wait, const struct transfer *transfer)
{
    const struct communicator *communicator = transfer->communicator;
    wait->is_vague |= transfer->is_vague;
    if (transfer->peer == MPI_PROC_NULL || !transfer->is_active)
        return;
    const bool is_any = transfer->peer == MPI_ANY_SOURCE;
    const int rank = communicator_world_rank(communicator, transfer->peer);
    if (!communicator || (is_any ? !communicator->is_distinct : rank < 0))
        wait->is_vague = true;
    else
        add_peer(wait, (struct mpi_peer){transfer->is_send ? LOG_PEER_RECEIVER : LOG_PEER_SENDER,
                                         rank, transfer->tag == MPI_ANY_TAG ? -1 : transfer->tag,
                                         communicator->id});
}

void wait_for_message(struct mpi_wait *wait, const uintptr_t *source, uintptr_t communicator)
{
    const struct transfer receive = {.communicator =
                                         communicator_use(HANDLE_OF(MPI_Comm, communicator)),
                                     .is_active = true,
                                     .peer = (int)source[0],
                                     .tag = (int)source[1]};
    wait_for_transfer(wait, &receive);
    communicator_release(receive.communicator);
}

void wait_for_collective(struct mpi_wait *wait, struct communicator *communicator)
{
    if (!communicator || !communicator->is_distinct)
        return;
    communicator->collectives++;
    add_peer(wait, (struct mpi_peer){LOG_PEER_COLLECTIVE, -1, -1, communicator->id});
}

void waits_begin(void)
{
    int level = MPI_THREAD_MULTIPLE;
    PMPI_Query_thread(&level);
    has_one_caller = level != MPI_THREAD_MULTIPLE;
    communicator_release(communicator_use(MPI_COMM_WORLD));
}

void waits_lose_sight_of(uint64_t bytes)
{
    unwatched_bytes += bytes;
}

void waits_describe(struct mpi_state *state)
{
    state->has_one_caller = has_one_caller;
    state->in_flight = unwatched_bytes;
    handles_describe(state);
}
