/* The text of `perf script`, whether from a file or from a perf that we started. */
#ifndef IMPORT_FORMATS_PERF_SCRIPT_H
#define IMPORT_FORMATS_PERF_SCRIPT_H

#include "import/formats/format.h"

/* Translates the whole input, and returns the number of samples. Failures are the input's. */
uint64_t perf_script_translate(const struct reading *reading);

#endif
