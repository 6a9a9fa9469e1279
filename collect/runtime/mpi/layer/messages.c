#include "collect/runtime/mpi/layer/messages.h"

#include "base/hash.h"

uint64_t bytes_of(uintptr_t count, uintptr_t datatype)
{
    MPI_Count size = 0;
    if ((int)count <= 0 || HANDLE_OF(MPI_Datatype, datatype) == MPI_DATATYPE_NULL)
        return 0;
    PMPI_Type_size_x(HANDLE_OF(MPI_Datatype, datatype), &size);
    return size > 0 ? (uint64_t)size * (uint64_t)(int)count : 0;
}

struct transfer transfer_of(const uintptr_t *words, uintptr_t communicator, bool is_send)
{
    return (struct transfer){
        .communicator = communicator_use(HANDLE_OF(MPI_Comm, communicator)),
        .is_send = is_send,
        .is_active = true,
        .buffer = words[0],
        .bytes = bytes_of(words[1], words[2]),
        .peer = (int)words[3],
        .tag = (int)words[4],
    };
}

void report_buffer(const struct mpi_observer *observer, uintptr_t buffer, uint64_t bytes,
                   bool write)
{
    if (observer->transfer && bytes && POINTER_TO(void, buffer) != MPI_IN_PLACE)
        observer->transfer(observer->thread, buffer, bytes, write);
}

/* On MPI_COMM_WORLD it is the tag itself, which is short in the log. */
static uint64_t channel_of(const struct communicator *communicator, int tag)
{
    return communicator->id ? hash_word(communicator->id, (uint32_t)tag) : (uint32_t)tag;
}

void report_send(const struct mpi_observer *observer, const struct transfer *send)
{
    const int peer = communicator_world_rank(send->communicator, send->peer);
    if (peer < 0)
        return;
    observer->message(observer->thread, LOG_SEND, (uint64_t)peer,
                      channel_of(send->communicator, send->tag), send->bytes);
    report_buffer(observer, send->buffer, send->bytes, false);
}

void report_receive(const struct mpi_observer *observer, const struct transfer *receive,
                    MPI_Status *status)
{
    int cancelled = 0;
    PMPI_Test_cancelled(status, &cancelled);
    const int peer = communicator_world_rank(receive->communicator, status->MPI_SOURCE);
    if (cancelled || peer < 0)
        return;
    MPI_Count bytes = 0;
    PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    const uint64_t size = bytes > 0 ? (uint64_t)bytes : 0;
    observer->message(observer->thread, LOG_RECEIVE, (uint64_t)peer,
                      channel_of(receive->communicator, status->MPI_TAG), size);
    report_buffer(observer, receive->buffer, size, true);
}

void require_status(struct mpi_call *call, unsigned word)
{
    if (POINTER_TO(MPI_Status, call->words[word]) == MPI_STATUS_IGNORE)
        call->words[word] = (uintptr_t)call->statuses;
}
