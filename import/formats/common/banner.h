/* Skips unrelated lines before a trace, as in a job's saved standard output. */
#ifndef IMPORT_FORMATS_COMMON_BANNER_H
#define IMPORT_FORMATS_COMMON_BANNER_H

#include "import/formats/format.h"

/*
 * For an input that does not start as a trace does. If one begins a few lines further down, this
 * moves there, warns, and returns its format; else NULL. `wanted` is the user's choice, or NULL.
 */
const struct format *banner_skip(const struct reading *reading, const struct format *wanted);

#endif
