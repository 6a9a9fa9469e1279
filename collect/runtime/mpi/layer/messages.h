/* Reports messages to the runtime. `call->words` are read as the arguments that its role has. */
#ifndef COLLECT_RUNTIME_MPI_LAYER_MESSAGES_H
#define COLLECT_RUNTIME_MPI_LAYER_MESSAGES_H

#include "collect/runtime/mpi/layer.h"
#include "collect/runtime/mpi/layer/handles.h"

#define POINTER_TO(type, word) ((type *)(word)) /* NOLINT(performance-no-int-to-ptr) */

/* messages.c */

/* The size of a buffer, from its count at the word `at` and the datatype after that. */
uint64_t bytes_of(const struct mpi_call *call, unsigned at);

/*
 * A transfer from the words buffer, count, datatype, peer and tag, of which the first is at `at`.
 * Release its communicator.
 */
struct transfer transfer_of(const struct mpi_call *call, unsigned at, uintptr_t communicator,
                            bool is_send);

void report_buffer(const struct mpi_observer *observer, uintptr_t buffer, uint64_t bytes,
                   bool write);
void report_send(const struct mpi_observer *observer, const struct transfer *send);
void report_receive(const struct mpi_observer *observer, const struct transfer *receive,
                    MPI_Status *status);

/* Gives the call a status of its own to fill in, where the program wants none. */
void require_status(struct mpi_call *call, unsigned word);

/* requests.c: the calls that start, test, await and free requests. They ignore other roles. */
void requests_before(struct mpi_call *call, const struct mpi_observer *observer);
void requests_after(struct mpi_call *call, const struct mpi_observer *observer);

#endif
