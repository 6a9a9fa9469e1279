/* Tells peers, sizes and meetings from each call's arguments, which are numbered from 0. */
#include "collect/runtime/mpi/layer/messages.h"
#include "collect/runtime/mpi/layer/waits.h"
#include "collect/runtime/mpi/layer/world.h"

enum {
    SENDRECV_COMMUNICATOR = 10
};

static void send_now(const struct mpi_observer *observer, const struct mpi_call *call,
                     uintptr_t communicator)
{
    const struct transfer send = transfer_of(call, 0, communicator, true);
    report_send(observer, &send);
    if (call->role == ROLE_ISENDRECV)
        waits_lose_sight_of(send.bytes);
    if (call->role == ROLE_SEND || call->role == ROLE_SENDRECV) {
        wait_for_transfer(observer->wait, &send);
        observer->wait->bytes = send.bytes;
    }
    communicator_release(send.communicator);
}

/* Where the buffer for the receive of an MPI_Sendrecv or its kin stands. */
static unsigned receiving_word(const struct mpi_call *call)
{
    return call->word == SENDRECV_COMMUNICATOR ? 5 : 0;
}

static void received(const struct mpi_observer *observer, uintptr_t buffer, uintptr_t communicator,
                     uintptr_t status)
{
    const struct transfer receive = {
        .communicator = communicator_use(HANDLE_OF(MPI_Comm, communicator)), .buffer = buffer};
    report_receive(observer, &receive, POINTER_TO(MPI_Status, status));
    communicator_release(receive.communicator);
}

/* Where only the call knows how much of a buffer it uses. */
static void report_unknown_extent(const struct mpi_observer *observer, uintptr_t buffer, bool write)
{
    if (observer->transfer && POINTER_TO(void, buffer) != MPI_IN_PLACE)
        observer->transfer(observer->thread, buffer, 0, write);
}

static void report_collective_buffers(const struct mpi_call *call, int own_rank,
                                      const struct mpi_observer *observer)
{
    const uintptr_t *words = call->words;
    if (call->role == ROLE_BCAST) {
        report_buffer(observer, words[0], bytes_of(call, 1), (int)words[3] != own_rank);
    } else if (call->role == ROLE_REDUCE || call->role == ROLE_ALLREDUCE) {
        const uint64_t bytes = bytes_of(call, 2);
        const bool in_place = POINTER_TO(void, words[0]) == MPI_IN_PLACE;
        report_buffer(observer, words[in_place], bytes, false);
        if (call->role == ROLE_ALLREDUCE || (int)words[5] == own_rank)
            report_buffer(observer, words[1], bytes, true);
    } else {
        /* Any argument before the communicator may be a buffer, or an array of counts. */
        for (unsigned at = 0; at < call->word; at++)
            report_unknown_extent(observer, words[at], false);
    }
}

static void report_collective(const struct mpi_call *call, const struct mpi_observer *observer)
{
    struct communicator *communicator =
        communicator_use(HANDLE_OF(MPI_Comm, call->words[call->word]));
    if (!communicator)
        return;
    const bool waits_for_all = call->role == ROLE_COLLECTIVE || call->role == ROLE_ALLREDUCE;
    observer->sync_event(observer->thread,
                         waits_for_all && !communicator->is_inter ? LOG_SYNC_EVENT_OF_RANKS
                                                                  : LOG_SYNC_EVENT_ROOTED,
                         communicator->id);
    wait_for_collective(observer->wait, communicator);
    if (call->role == ROLE_BCAST || call->role == ROLE_REDUCE || call->role == ROLE_ALLREDUCE)
        observer->wait->bytes = bytes_of(call, call->role == ROLE_BCAST ? 1 : 2);
    if (observer->transfer)
        report_collective_buffers(call, communicator->own_rank, observer);
    communicator_release(communicator);
}

/* A collective that is no sync event in the log. */
static void meet_in(const struct mpi_observer *observer, MPI_Comm handle)
{
    struct communicator *communicator = communicator_use(handle);
    wait_for_collective(observer->wait, communicator);
    communicator_release(communicator);
}

static void before(struct mpi_call *call, const struct mpi_observer *observer)
{
    const uintptr_t *words = call->words;
    switch (call->role) {
    case ROLE_SEND:
    case ROLE_ISEND:
        send_now(observer, call, words[5]);
        break;
    case ROLE_RECV:
        wait_for_message(observer->wait, &words[3], words[5]);
        require_status(call, 6);
        break;
    case ROLE_PROBE:
    case ROLE_MPROBE:
        wait_for_message(observer->wait, words, words[2]);
        break;
    case ROLE_FINALIZE:
        meet_in(observer, MPI_COMM_WORLD);
        break;
    case ROLE_CHILD_COMM:
        meet_in(observer, HANDLE_OF(MPI_Comm, words[0]));
        break;
    case ROLE_BUFFER_ATTACH:
        waits_lose_sight_of(call->is_large ? words[1] : (unsigned)words[1]);
        break;
    case ROLE_SENDRECV:
        wait_for_message(observer->wait, &words[call->word - 2], words[call->word]);
        send_now(observer, call, words[call->word]);
        require_status(call, call->word + 1);
        break;
    case ROLE_ISENDRECV:
        send_now(observer, call, words[call->word]);
        break;
    case ROLE_SESSION_END:
        world_end_session(words[0]);
        break;
    case ROLE_MRECV:
        require_status(call, 4);
        call->handles[0] = KEY_OF(*POINTER_TO(MPI_Message, words[3]));
        break;
    case ROLE_IMRECV:
        call->handles[0] = KEY_OF(*POINTER_TO(MPI_Message, words[3]));
        break;
    case ROLE_COMM_FREE:
        communicator_remove(*POINTER_TO(MPI_Comm, words[0]));
        break;
    case ROLE_BCAST:
    case ROLE_REDUCE:
    case ROLE_ALLREDUCE:
    case ROLE_COLLECTIVE:
    case ROLE_ROOTED:
        report_collective(call, observer);
        break;
    default:
        requests_before(call, observer);
        break;
    }
}

static void keep_request(const struct mpi_call *call, const struct mpi_observer *observer)
{
    const bool is_send = call->role == ROLE_ISEND || call->role == ROLE_SEND_INIT;
    const bool is_persistent = call->role == ROLE_SEND_INIT || call->role == ROLE_RECV_INIT;
    struct transfer transfer = transfer_of(call, 0, call->words[5], is_send);
    transfer.is_persistent = is_persistent;
    transfer.is_active = !is_persistent;
    /* Like a send that is complete at once, it needs no status and may share its handle. */
    if (transfer.peer == MPI_PROC_NULL) {
        transfer.is_send = true;
        transfer.bytes = 0;
    }
    if (call->role == ROLE_IRECV)
        report_buffer(observer, transfer.buffer, transfer.bytes, true);
    const uintptr_t key = KEY_OF(*POINTER_TO(MPI_Request, call->words[6]));
    if (transfer.is_send && !is_persistent && !observer->transfer)
        transfer_keep_latest(key, transfer);
    else
        transfer_keep(key, transfer);
}

/* The words are buffer, partitions, count, datatype, peer, tag, communicator, info and request. */
static void keep_partitioned(const struct mpi_call *call)
{
    struct transfer transfer = transfer_of(call, 1, call->words[6], call->role == ROLE_PSEND_INIT);
    transfer.buffer = call->words[0];
    transfer.bytes *= (unsigned)call->words[1];
    transfer.is_persistent = true;
    transfer.is_active = false;
    transfer_keep(KEY_OF(*POINTER_TO(MPI_Request, call->words[8])), transfer);
}

/* The source and its tag come just before the communicator, and the request after it. */
static void keep_exchange(const struct mpi_call *call)
{
    const uintptr_t *communicator = &call->words[call->word];
    struct transfer receive = transfer_of(call, receiving_word(call), *communicator, false);
    receive.tag = (int)communicator[-1];
    receive.peer = receive.tag == MPI_ANY_TAG ? MPI_ANY_SOURCE : (int)communicator[-2];
    receive.is_vague = true;
#ifndef OPEN_MPI
    receive.lacks_status = true;
#endif
    transfer_keep(KEY_OF(*POINTER_TO(MPI_Request, communicator[1])), receive);
}

static void report_rank(const struct mpi_observer *observer)
{
    MPI_Group world = world_group();
    int rank = 0;
    int size = 0;
    if (world == MPI_GROUP_NULL)
        return;
    PMPI_Group_rank(world, &rank);
    PMPI_Group_size(world, &size);
    PMPI_Group_free(&world);
    observer->rank((uint64_t)rank, (uint64_t)size);
}

/* The receive of a probed message names no communicator. */
static void keep_probed(uintptr_t communicator, uintptr_t message)
{
    MPI_Message handle = *POINTER_TO(MPI_Message, message);
    if (handle != MPI_MESSAGE_NO_PROC)
        transfer_keep(KEY_OF(handle), (struct transfer){.communicator = communicator_use(
                                                            HANDLE_OF(MPI_Comm, communicator)),
                                                        .is_active = true,
                                                        .is_vague = true,
                                                        .peer = MPI_PROC_NULL});
}

static void receive_probed(const struct mpi_call *call, const struct mpi_observer *observer)
{
    struct transfer receive;
    if (!transfer_take(call->handles[0], &receive))
        return;
    receive.buffer = call->words[0];
    if (call->role == ROLE_IMRECV) {
        transfer_keep(KEY_OF(*POINTER_TO(MPI_Request, call->words[4])), receive);
        return;
    }
    report_receive(observer, &receive, POINTER_TO(MPI_Status, call->words[4]));
    communicator_release(receive.communicator);
}

static void after(struct mpi_call *call, const struct mpi_observer *observer)
{
    const uintptr_t *words = call->words;
    requests_after(call, observer);
    switch (call->succeeded ? call->role : ROLE_NONE) {
    case ROLE_SESSION_INIT:
        world_begin_session(words[call->word]);
        report_rank(observer);
        break;
    case ROLE_INIT:
        waits_begin();
        report_rank(observer);
        break;
    case ROLE_RECV:
        received(observer, words[0], words[5], words[6]);
        break;
    case ROLE_SENDRECV:
        received(observer, words[receiving_word(call)], words[call->word], words[call->word + 1]);
        break;
    case ROLE_ISENDRECV:
        keep_exchange(call);
        break;
    case ROLE_PSEND_INIT:
    case ROLE_PRECV_INIT:
        keep_partitioned(call);
        break;
    case ROLE_ISEND:
    case ROLE_IRECV:
    case ROLE_SEND_INIT:
    case ROLE_RECV_INIT:
        keep_request(call, observer);
        break;
    case ROLE_MPROBE:
        keep_probed(words[2], words[3]);
        break;
    case ROLE_IMPROBE:
        keep_probed(words[2], words[4]);
        break;
    case ROLE_MRECV:
    case ROLE_IMRECV:
        receive_probed(call, observer);
        break;
    case ROLE_NEW_COMM:
    case ROLE_CHILD_COMM:
        communicator_add(*POINTER_TO(MPI_Comm, words[call->word]));
        break;
    default:
        break;
    }
}

__attribute__((visibility("default")))
const struct mpi_layer layer __asm__(MPI_LAYER_SYMBOL) = {before, after, waits_describe};
