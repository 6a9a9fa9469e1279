/*
 * The streams of a traced process. Moved code calls these functions at any instruction, so
 * streams.c uses no vector registers, and makes raw system calls instead of calling the C library.
 */
#ifndef COLLECT_X86_RUNTIME_STREAMS_H
#define COLLECT_X86_RUNTIME_STREAMS_H

#include <stddef.h>

#include "collect/x86/channel.h"

/* Claims the channel, and gives the calling thread a stream. NULL if this process may not. */
struct channel *streams_open(const char *path);

/* Adds a record of the runtime's own to the calling thread's stream. */
void streams_log(enum log_tag tag, const uint64_t *values, size_t count);

/* The calling thread's stream, and one step of streams_log() each. */
struct stream *streams_own(void);
void streams_append(struct stream *stream, enum log_tag tag, const uint64_t *values, size_t count);

/* Orders all that any thread has logged so far before this thread's next record. */
void streams_order(void);

/* A signal may interrupt a record, so its handler uses another stream. Returns the old stream. */
struct stream *streams_enter_handler(void);
void streams_leave_handler(struct stream *interrupted);

/* In the child of a fork: discards all further records. */
void streams_abandon(void);

#endif
