/* What a part sends to the merger. Both are the same program, so structs go as they are. */
#ifndef IMPORT_COPY_MERGE_MESSAGE_H
#define IMPORT_COPY_MERGE_MESSAGE_H

#include "import/analysis/waits/state.h"

/* A parcel's first byte. Times in it are on the store's clock, and ids are the part's own. */
enum parcel_kind {
    PARCEL_FIRST,    /* words: the number of memory events, then the variant of each site */
    PARCEL_MESSAGES, /* struct record */
    PARCEL_MEETINGS  /* struct stated_meeting */
};

#define PARCEL_PUT(parcel, value) \
    bytes_append(parcel, (struct slice){(const char *)(value), sizeof *(value)})

/* Consumes the next value, or is false. */
#define PARCEL_TAKE(rest, value) parcel_take(rest, (char *)(value), sizeof *(value))

static inline bool parcel_take(struct slice *rest, char *value, size_t size)
{
    if (rest->length < size)
        return false;
    memcpy(value, rest->data, size);
    *rest = slice_after(*rest, size);
    return true;
}

#endif
