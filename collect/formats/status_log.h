/*
 * A process's status: what its threads are doing now. It is overwritten once a second, in an area
 * that follows the log's first chunk, and can be read without the rest of the log.
 *
 * The area has two slots, which are written in turn, so one is always whole. A slot holds one
 * chunk. It has the latest LOG_RANK, LOG_RESIDENT and LOG_END, and then for each thread a
 * LOG_STATUS_THREAD, its frames from the outside, numbered afresh, and its peers. The LOG_MODULE of
 * a frame is repeated before it. The threads that matter least come last, and may be left out.
 */
#ifndef COLLECT_FORMATS_STATUS_LOG_H
#define COLLECT_FORMATS_STATUS_LOG_H

#include "collect/formats/log.h"

enum {
    LOG_STATUS_AREA = LOG_CHUNK_TAIL | 1, /* in the place of a chunk's stream */
    LOG_STATUS_SLOT_SIZE = 8192
};

enum status_log_kind {
    /* number, whether its last frame is an open call, enum log_outlook, the time since that call
       began or else since its last one ended */
    LOG_STATUS_THREAD = LOG_FIRST_OF_STATUS,
    LOG_STATUS_PEER, /* enum log_peer_kind, rank + 1 or 0 for any, tag + 1 or 0, communicator */
    /* The most bytes that may be on their way out, if known. No thread after it could send any. */
    LOG_STATUS_IN_FLIGHT,
    LOG_STATUS_COMMUNICATOR /* id, size, the blocking collectives entered */
};

/* These two are as enum thread_outlook and enum peer_kind in store/model.h. */
enum log_outlook {
    LOG_OUTLOOK_FREE,
    LOG_OUTLOOK_BLOCKED,
    LOG_OUTLOOK_PASSIVE
};

enum log_peer_kind {
    LOG_PEER_SENDER,
    LOG_PEER_RECEIVER,
    LOG_PEER_COLLECTIVE
};

#endif
