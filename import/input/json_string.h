/* JSON strings, valid or not. Private to json.c. */
#ifndef IMPORT_INPUT_JSON_STRING_H
#define IMPORT_INPUT_JSON_STRING_H

#include "import/input/json.h"

/* Consumes the string that starts the unread input. Its text holds no NUL. */
bool json_read_string(struct json *json, struct slice *text);

#endif
