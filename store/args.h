/*
 * The typed arguments of an event: sizes, shapes, grids, peers, file names. A list is a run of
 * tokens, each a type, a key and a value, the last two ending in NUL. Two lists join by appending.
 */
#ifndef STORE_ARGS_H
#define STORE_ARGS_H

#include "base/bytes.h"

/* Stores hold these values. */
enum arg_type {
    ARG_NONE = 0,
    ARG_TEXT = 's',
    ARG_NUMBER = 'n',  /* in decimal, so that no digit is lost */
    ARG_LITERAL = 'l', /* true, false, null, NaN or Infinity */
    ARG_ARRAY = '[',   /* its members follow, with empty keys, and then ARG_END */
    ARG_OBJECT = '{',
    ARG_END = ']'
};

/* It points into its list. The key, and the value of a scalar, end in NUL. */
struct arg {
    enum arg_type type;
    struct slice key;
    struct slice value; /* of an array or object: the list of its members */
};

/* Appends one token. That of an array, an object or an end has no value. */
void args_add(struct bytes *args, enum arg_type type, struct slice key, struct slice value);

void args_add_text(struct bytes *args, const char *key, struct slice text);
void args_add_number(struct bytes *args, const char *key, const char *format, ...)
    PRINTF_LIKE(3, 4);
void args_begin_array(struct bytes *args, const char *key);
void args_end(struct bytes *args);

/* For a source without types: adds a number or an array of numbers if `text` spells one. */
void args_add_guessed(struct bytes *args, struct slice key, struct slice text);

/* Appends `args` to `out`, with the values that would take it past `most` bytes cut short. */
void args_append_within(struct bytes *out, struct slice args, size_t most);

/* Consumes the next argument, with all its members. */
bool args_next(struct slice *rest, struct arg *arg);

/* The first argument with this key. If there is none, it has ARG_NONE and an empty value. */
struct arg args_find(struct slice args, const char *key);

static inline bool arg_has_members(struct arg arg)
{
    return arg.type == ARG_ARRAY || arg.type == ARG_OBJECT;
}

/* Appends a value as people read it: [[64, 3], []]. */
void arg_append_value(struct bytes *out, struct arg arg);

/*
 * Whether some argument, at any depth, matches: "bytes=4096", "bytes>1e6", "grid=[128", or a text
 * that a value holds. Keys match as names do, and numbers by their values.
 */
bool args_match(struct slice args, const char *pattern);

/* Whether `text` is a number as JSON spells one. */
bool arg_is_number(struct slice text);

#endif
