/* A streaming JSON writer. It places commas and quotes, and allocates nothing. */
#ifndef BASE_JSON_WRITER_H
#define BASE_JSON_WRITER_H

#include <inttypes.h>
#include <stdio.h>

#include "base/bytes.h"

/* Set `file` or `bytes`, and zero the rest. The caller checks `file` for write errors. */
struct json_writer {
    FILE *file;
    struct bytes *bytes;
    bool compact; /* no space after ':' and ',' */
    bool needs_comma;
    struct slice line_break; /* to be written before the next key, value or bracket */
    size_t depth;
};

/*
 * Writes the next piece of a document. `format` is a literal that looks like JSON with bare keys:
 *     json_printf(json, "\n  {name: %s, size: %" PRIu64 ", tags: [", name, size);
 * Commas between pieces are added, as is a newline at the end of the document.
 *     %s                   an escaped string, as a key or a value; null for NULL
 *     PRIu64               null for UINT64_MAX, which marks an unknown count
 *     %g                   15 digits; null if not finite
 *     %d, %u, %zu, PRId64  as in printf
 */
void json_printf(struct json_writer *json, const char *format, ...) PRINTF_LIKE(2, 3);

/* Writes a value that is already valid JSON, such as a number in a special format. `key` may be
 * NULL. */
void json_put_raw(struct json_writer *json, const char *key, const char *value);

/* Writes a member that is an array, with a string for each line of `text`. */
void json_put_lines(struct json_writer *json, const char *key, struct slice text);

/* For %s, where an empty string means unknown. */
const char *null_if_empty(const char *text);

#endif
