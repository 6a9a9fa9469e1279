/* What the formats that are JSON documents have in common. */
#ifndef IMPORT_FORMATS_COMMON_JSON_TRACE_H
#define IMPORT_FORMATS_COMMON_JSON_TRACE_H

#include "import/formats/format.h"
#include "import/input/json.h"

/* Checks the end of the document, reports truncation and invalid strings, and frees the parser. */
bool json_trace_finish(const struct reading *reading, struct json *json);

#endif
