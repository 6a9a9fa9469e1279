/* JSON strings, valid or not. Private to the JSON parser. */
#ifndef IMPORT_INPUT_JSON_STRING_H
#define IMPORT_INPUT_JSON_STRING_H

#include "import/input/json.h"

/* Consumes the string that starts the unread input. Its text holds no NUL. */
bool json_read_string(struct json *json, struct slice *text);

/*
 * Decodes the content of a string from `start` on, as far as its escapes mean the same whether or
 * not a format sets `names_unescaped` for a name. Returns where it stops, or NULL. WINDOW_SIZE
 * bytes may be read past `text`.
 */
const char *json_decode_valid(struct json *json, const char *start, bool is_name,
                              struct slice *text);

#endif
