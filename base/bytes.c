#include "base/bytes.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/vec.h"

char *bytes_reserve(struct bytes *bytes, size_t extra)
{
    const size_t wanted = bytes->length + extra + 1; /* One more, for bytes_string(). */
    if (!bytes->data || wanted > bytes->capacity)
        bytes->data = vec_grow(bytes->data, &bytes->capacity, wanted, 1);
    return bytes->data + bytes->length;
}

void bytes_append(struct bytes *bytes, struct slice slice)
{
    if (slice.length == 0)
        return;
    memcpy(bytes_reserve(bytes, slice.length), slice.data, slice.length);
    bytes->length += slice.length;
}

void bytes_append_string(struct bytes *bytes, const char *text)
{
    bytes_append(bytes, slice_of(text));
}

void bytes_append_byte(struct bytes *bytes, char byte)
{
    *bytes_reserve(bytes, 1) = byte;
    bytes->length++;
}

void bytes_printf(struct bytes *bytes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int measured = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (measured <= 0)
        return;

    const size_t length = (size_t)measured;
    va_start(arguments, format);
    vsnprintf(bytes_reserve(bytes, length), length + 1, format, arguments);
    va_end(arguments);
    bytes->length += length;
}

void bytes_assign(struct bytes *bytes, struct slice slice)
{
    bytes->length = 0;
    bytes_append(bytes, slice);
}

const char *bytes_string(struct bytes *bytes)
{
    *bytes_reserve(bytes, 0) = '\0';
    return bytes->data;
}

char *bytes_release(struct bytes *bytes)
{
    bytes_string(bytes);
    char *text = bytes->data;
    *bytes = (struct bytes){0};
    return text;
}

void bytes_free(struct bytes *bytes)
{
    free(bytes->data);
    *bytes = (struct bytes){0};
}
