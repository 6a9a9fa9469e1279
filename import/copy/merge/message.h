/* What a part sends to the merger. Both are the same program, so structs go as they are. */
#ifndef IMPORT_COPY_MERGE_MESSAGE_H
#define IMPORT_COPY_MERGE_MESSAGE_H

#include "import/analysis/waits/state.h"

/* A parcel's first byte. Times in it are on the store's clock, and ids are the part's own. */
enum merge_message_kind {
    MERGE_MESSAGE_FIRST,    /* words: the number of memory events, then the variant of each site */
    MERGE_MESSAGE_MESSAGES, /* struct record */
    MERGE_MESSAGE_SYNC_EVENTS /* struct stated_sync_event */
};

#define MERGE_MESSAGE_PUT(merge_message, value) \
    bytes_append(merge_message, (struct slice){(const char *)(value), sizeof *(value)})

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
