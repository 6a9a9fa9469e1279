/* Merge messages, from a part to the merger. Both are the same program, so structs are sent raw. */
#ifndef IMPORT_COPY_MERGE_MESSAGE_H
#define IMPORT_COPY_MERGE_MESSAGE_H

#include "import/analysis/waits/state.h"

/* A merge message's first byte. Its times are on the store's clock, and its ids are the part's. */
enum merge_message_kind {
    MERGE_MESSAGE_HEADER, /* words: the number of memory events, then the variant of each site */
    MERGE_MESSAGE_POINT_TO_POINT, /* struct record */
    MERGE_MESSAGE_SYNC_EVENTS     /* struct reported_sync_event */
};

#define MERGE_MESSAGE_PUT(message, value) \
    bytes_append(message, (struct slice){(const char *)(value), sizeof *(value)})

/* Consumes the next value, or is false. */
#define MERGE_MESSAGE_TAKE(rest, value) merge_message_take(rest, (char *)(value), sizeof *(value))

static inline bool merge_message_take(struct slice *rest, char *value, size_t size)
{
    if (rest->length < size)
        return false;
    memcpy(value, rest->data, size);
    *rest = slice_after(*rest, size);
    return true;
}

#endif
