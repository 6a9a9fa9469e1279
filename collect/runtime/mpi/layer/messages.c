#include "collect/runtime/mpi/layer/messages.h"

#include "base/hash.h"

uint64_t bytes_of(const struct mpi_call *call, unsigned at)
{
    const int64_t count = call->is_large ? (int64_t)call->words[at] : (int)call->words[at];
    MPI_Datatype datatype = HANDLE_OF(MPI_Datatype, call->words[at + 1]);
    MPI_Count size = 0;
    if (count <= 0 || datatype == MPI_DATATYPE_NULL)
        return 0;
    PMPI_Type_size_x(datatype, &size);
    return size > 0 ? (uint64_t)size * (uint64_t)count : 0;
}

struct transfer transfer_of(const struct mpi_call *call, unsigned at, uintptr_t communicator,
                            bool is_send)
{
    return (struct transfer){
        .communicator = communicator_use(HANDLE_OF(MPI_Comm, communicator)),
        .is_send = is_send,
        .is_active = true,
        .buffer = call->words[at],
        .bytes = bytes_of(call, at + 1),
        .peer = (int)call->words[at + 3],
        .tag = (int)call->words[at + 4],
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
    int source = receive->peer;
    int tag = receive->tag;
    MPI_Count bytes = (MPI_Count)receive->bytes;
    if (!receive->lacks_status) {
        PMPI_Test_cancelled(status, &cancelled);
        PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
        source = status->MPI_SOURCE;
        tag = status->MPI_TAG;
    }
    const int peer = communicator_world_rank(receive->communicator, source);
    if (cancelled || peer < 0)
        return;
    const uint64_t size = bytes > 0 ? (uint64_t)bytes : 0;
    observer->message(observer->thread, LOG_RECEIVE, (uint64_t)peer,
                      channel_of(receive->communicator, tag), size);
    report_buffer(observer, receive->buffer, size, true);
}

void require_status(struct mpi_call *call, unsigned word)
{
    if (POINTER_TO(MPI_Status, call->words[word]) == MPI_STATUS_IGNORE)
        call->words[word] = (uintptr_t)call->statuses;
}
