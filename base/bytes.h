/* A growable run of bytes, for building both text and binary data. */
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include "base/error.h"
#include "base/slice.h"

/* A zeroed one is empty. */
struct bytes {
    char *data;
    size_t length;
    size_t capacity;
};

/* Makes room for `extra` more bytes and returns where they go. The caller raises `length`. */
char *bytes_reserve(struct bytes *bytes, size_t extra);

void bytes_append(struct bytes *bytes, struct slice slice);
void bytes_append_string(struct bytes *bytes, const char *text);
void bytes_append_byte(struct bytes *bytes, char byte);
void bytes_printf(struct bytes *bytes, const char *format, ...) PRINTF_LIKE(2, 3);

/* Replaces the content with a copy of `slice`, which must not point into `bytes`. */
void bytes_assign(struct bytes *bytes, struct slice slice);

/* The content, valid until the next change. bytes_string() terminates it. */
static inline struct slice bytes_slice(const struct bytes *bytes)
{
    return (struct slice){bytes->data ? bytes->data : "", bytes->length};
}

const char *bytes_string(struct bytes *bytes);

/* Hands the terminated content to the caller, who frees it, and leaves `bytes` empty. */
char *bytes_release(struct bytes *bytes);

void bytes_free(struct bytes *bytes);

#endif
