/*
 * A pull parser for JSON of any size. Numbers stay text, so that 64-bit ids and fractional times
 * are exact. It checks the grammar, but accepts the broken strings that real tracers write.
 *
 *     if (json_enter_object(json))
 *         for (struct slice key; json_next_member(json, &key);)
 *             ... consume exactly one value ...
 *
 * After an error, or where the input ends too soon, every call returns false, so loops end by
 * themselves. json_stopped() then shows whether a value was read completely.
 */
#ifndef IMPORT_INPUT_JSON_H
#define IMPORT_INPUT_JSON_H

#include "import/input/input.h"

enum json_type {
    JSON_NONE, /* the parser has stopped */
    JSON_OBJECT,
    JSON_ARRAY,
    JSON_STRING,
    JSON_NUMBER,
    JSON_LITERAL /* true, false, null, and the NaN and Infinity that Python writes */
};

/* Set `input`, and `names_unescaped` if it applies, and leave the rest zeroed. */
struct json {
    struct input *input;
    /* The writer escapes nothing, so that "a\new.c" has a backslash in it and no newline. */
    bool names_unescaped;
    bool cut;                /* the input ended inside the document */
    uint64_t broken_strings; /* accepted although they are not JSON */

    /* The rest is private. */
    bool has_fault; /* in a trial, which `fault` then describes */
    bool in_trial;
    struct bytes fault;
    bool at_first; /* of the members or elements of the container that was last entered */
    unsigned depth;
    struct bytes decoded;
    struct bytes key;
    char short_key[32];
};

void json_free(struct json *json);

static inline bool json_stopped(const struct json *json)
{
    return json->cut || json->has_fault || json->input->error->failed;
}

/* Sets the error to "NAME:LINE:COLUMN: message", unless the parser has stopped. Returns false. */
bool json_fail(struct json *json, const char *format, ...) PRINTF_LIKE(2, 3);

/* The type of the next value, which is not consumed. */
enum json_type json_peek(struct json *json);

/* Each consumes the opening bracket, and fails on any other value. */
bool json_enter_object(struct json *json);
bool json_enter_array(struct json *json);

/* Moves to the next member's value, or past the end of the object. `key` lasts until the next. */
static inline bool json_next_member(struct json *json, struct slice *key);

/* Moves to the next element, or past the end of the array. A first or last comma is accepted. */
bool json_next_element(struct json *json);

/* Consumes a string, number or literal, and gives its text, which lasts until the next call. */
static inline bool json_scalar(struct json *json, struct slice *text);

/* Consumes a scalar into `out`. null leaves it empty. */
static inline bool json_text(struct json *json, struct bytes *out);

/* Consumes a whole number, or a string that holds one. `what` names it in the error. */
bool json_unsigned(struct json *json, const char *what, uint64_t *value);

/* Consumes any value. */
bool json_skip(struct json *json);

/* Consumes any value, and appends it to `out` on one line, with strings left unquoted. */
bool json_append_value(struct json *json, struct bytes *out);

/* Consumes the next byte if it is no quote: one old tracer writes a raw byte as a value. */
bool json_take_raw_byte(struct json *json, uint8_t *byte);

/* Where a trial began. */
struct json_trial {
    struct input_place place;
    unsigned depth;
    uint64_t broken_strings;
};

/*
 * Begins to read a value that may have to be read again in another way. A fault then stops the
 * parser, but is no error until json_end_trial().
 */
static inline struct json_trial json_begin_trial(struct json *json)
{
    json->in_trial = true;
    return (struct json_trial){input_keep_place(json->input), json->depth, json->broken_strings};
}

/* After a fault, goes back to the start of the trial if it can. Returns whether it did. */
bool json_retry(struct json *json, const struct json_trial *trial);

/* If the last attempt has failed, reports the fault of the first. Returns whether all is well. */
bool json_end_trial(struct json *json);

/* Consumes `length` bytes, which are buffered, as one value, whatever they hold. */
struct slice json_take_raw(struct json *json, size_t length);

/* Checks that nothing but white space follows the document. */
bool json_finish(struct json *json);

/* The first byte of `text` that is no white space, or NUL: for telling formats apart. */
char json_first_byte(struct slice text);

#include "import/input/json_quick.h"

#endif
