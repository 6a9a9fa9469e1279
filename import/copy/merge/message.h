/* The messages of a parallel import. Both ends are the same program, so structs are sent raw. */
#ifndef IMPORT_COPY_MERGE_MESSAGE_H
#define IMPORT_COPY_MERGE_MESSAGE_H

#include "base/bytes.h"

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
