/*
 * Adaptive bursting: decides at each checkpoint (channel.h) whether a thread goes on in the logging
 * copy or in the counting one. Like streams.c, it uses no vector register and no library.
 */
#ifndef COLLECT_X86_RUNTIME_BURSTS_H
#define COLLECT_X86_RUNTIME_BURSTS_H

#include "collect/x86/channel.h"

typedef void (*record_writer)(struct stream *stream, enum log_tag tag, const uint64_t *values,
                              size_t count);

void bursts_open(struct channel *opened);
void bursts_add_module(const struct moved_code_head *head, uint64_t bias);

/* Only for moved code. */
void bursts_checkpoint(void);

/* As a library calls a thread that is in a gap. If it is to watch again, this clears `in_gap`. */
bool bursts_stay_in_gap(struct stream *stream);

/* Logs that the next record is in a gap, and where. */
void bursts_mark_unwatched(struct stream *stream);

/* Logs the last counts of a stream's former thread. The next inherits what that has seen. */
void bursts_end_thread(struct stream *stream, record_writer write);

#endif
