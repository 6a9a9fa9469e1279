/* A request's handle is gone once it completes, so the handles are copied before the call. */
#include <stdlib.h>

#include "base/alloc.h"
#include "collect/runtime/mpi/layer/messages.h"
#include "collect/runtime/mpi/layer/waits.h"

enum completion {
    COMPLETES_NONE,
    COMPLETES_ONE,
    COMPLETES_ALL,
    COMPLETES_ANY, /* word 2 says which */
    COMPLETES_SOME /* words 2 and 3 say how many and which */
};

static const struct layout {
    enum completion completion;
    unsigned statuses;
} layouts[] = {
    [ROLE_WAIT] = {COMPLETES_ONE, 1},      [ROLE_TEST] = {COMPLETES_ONE, 2},
    [ROLE_WAITALL] = {COMPLETES_ALL, 2},   [ROLE_TESTALL] = {COMPLETES_ALL, 3},
    [ROLE_WAITANY] = {COMPLETES_ANY, 3},   [ROLE_TESTANY] = {COMPLETES_ANY, 4},
    [ROLE_WAITSOME] = {COMPLETES_SOME, 4}, [ROLE_TESTSOME] = {COMPLETES_SOME, 4},
};

_Static_assert(sizeof(MPI_Status) * MPI_KEPT_REQUESTS <= sizeof((struct mpi_call){0}).statuses,
               "a call has room for the statuses of the requests that it keeps");

static struct layout layout_of(const struct mpi_call *call)
{
    return call->role < COUNT_OF(layouts) ? layouts[call->role] : (struct layout){0};
}

static size_t count_of(const struct mpi_call *call, bool is_single)
{
    const int count = is_single ? 1 : (int)call->words[0];
    return count > 0 ? (size_t)count : 0;
}

static const MPI_Request *requests_of(const struct mpi_call *call, bool is_single)
{
    return POINTER_TO(MPI_Request, call->words[is_single ? 0 : 1]);
}

static void start(const struct mpi_call *call, const struct mpi_observer *observer)
{
    const bool is_single = call->role == ROLE_START;
    for (size_t at = 0; at < count_of(call, is_single); at++) {
        const uintptr_t key = KEY_OF(requests_of(call, is_single)[at]);
        struct transfer transfer;
        if (!transfer_take(key, &transfer))
            continue;
        transfer.is_active = true;
        if (transfer.is_send)
            report_send(observer, &transfer);
        transfer_keep(key, transfer);
    }
}

static void copy_handles(struct mpi_call *call, struct layout layout)
{
    const bool is_single = layout.completion == COMPLETES_ONE;
    const size_t count = count_of(call, is_single);
    uintptr_t *handles = call->handles;
    uintptr_t statuses = (uintptr_t)call->statuses;
    if (count > MPI_KEPT_REQUESTS) {
        handles = call->spilled = malloc(count * (sizeof *handles + sizeof(MPI_Status)));
        if (!handles) {
            call->role = call->role < ROLE_POLL ? ROLE_NONE : ROLE_POLL;
            return;
        }
        statuses = (uintptr_t)(handles + count);
    }
    for (size_t at = 0; at < count; at++)
        handles[at] = KEY_OF(requests_of(call, is_single)[at]);

    if (is_single || layout.completion == COMPLETES_ANY)
        require_status(call, layout.statuses);
    else if (POINTER_TO(MPI_Status, call->words[layout.statuses]) == MPI_STATUSES_IGNORE)
        call->words[layout.statuses] = statuses;
}

/* A request that is not known is that of a collective, a file or a window. */
static void describe_wait(const struct mpi_call *call, bool is_single, struct mpi_wait *wait)
{
    for (size_t at = 0; at < count_of(call, is_single); at++) {
        MPI_Request request = requests_of(call, is_single)[at];
        struct transfer transfer;
        if (request == MPI_REQUEST_NULL)
            continue;
        if (transfer_find(KEY_OF(request), &transfer))
            wait_for_transfer(wait, &transfer);
        else
            wait->is_vague = true;
    }
}

static void free_request(const struct mpi_call *call)
{
    struct transfer transfer;
    if (!transfer_take(KEY_OF(*requests_of(call, true)), &transfer))
        return;
    if (transfer.is_send && transfer.is_active)
        waits_lose_sight_of(transfer.bytes);
    communicator_release(transfer.communicator);
}

void requests_before(struct mpi_call *call, const struct mpi_observer *observer)
{
    const struct layout layout = layout_of(call);
    if (call->role == ROLE_START || call->role == ROLE_STARTALL)
        start(call, observer);
    else if (call->role == ROLE_REQUEST_FREE)
        free_request(call);
    if (layout.completion == COMPLETES_NONE)
        return;
    if (observer->wait)
        describe_wait(call, layout.completion == COMPLETES_ONE, observer->wait);
    copy_handles(call, layout);
}

static void complete(const struct mpi_observer *observer, uintptr_t key, MPI_Status *status)
{
    struct transfer transfer;
    if (!transfer_take(key, &transfer))
        return;
    if (transfer.is_active && transfer.is_send)
        report_buffer(observer, transfer.buffer, transfer.bytes, false);
    else if (transfer.is_active)
        report_receive(observer, &transfer, status);
    transfer.is_active = false;
    if (transfer.is_persistent)
        transfer_keep(key, transfer);
    else
        communicator_release(transfer.communicator);
}

static void complete_all(const struct mpi_call *call, struct layout layout,
                         const struct mpi_observer *observer)
{
    const uintptr_t *handles = call->spilled ? call->spilled : call->handles;
    MPI_Status *statuses = POINTER_TO(MPI_Status, call->words[layout.statuses]);
    if (layout.completion == COMPLETES_ONE || layout.completion == COMPLETES_ALL) {
        for (size_t at = 0; at < count_of(call, layout.completion == COMPLETES_ONE); at++)
            complete(observer, handles[at], &statuses[at]);
        return;
    }
    const int answer = *POINTER_TO(int, call->words[2]);
    if (answer == MPI_UNDEFINED)
        return;
    if (layout.completion == COMPLETES_ANY)
        complete(observer, handles[answer], statuses);
    for (int at = 0; layout.completion == COMPLETES_SOME && at < answer; at++)
        complete(observer, handles[POINTER_TO(int, call->words[3])[at]], &statuses[at]);
}

void requests_after(struct mpi_call *call, const struct mpi_observer *observer)
{
    const struct layout layout = layout_of(call);
    if (layout.completion != COMPLETES_NONE && call->succeeded &&
        (call->role < ROLE_POLL || *POINTER_TO(int, call->words[call->word])))
        complete_all(call, layout, observer);
    free(call->spilled);
}
