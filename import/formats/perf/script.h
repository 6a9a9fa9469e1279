/* The text of `perf script`, whether from a file or from a perf that we started. */
#ifndef IMPORT_FORMATS_PERF_SCRIPT_H
#define IMPORT_FORMATS_PERF_SCRIPT_H

#include "import/formats/format.h"
#include "import/formats/perf/line.h"

/* Translates the whole input, and returns the number of samples. Failures are the input's. */
uint64_t perf_script_translate(const struct reading *reading);

/* layout.c */

/* The format's `probe`. */
enum confidence perf_probe(struct slice head);

/* The most reliable anchor that the first samples in `head` have. */
enum perf_anchor perf_find_anchor(struct slice head);

bool perf_is_indented(struct slice line);

/* Whether it is a line of the header, and not a sample of a thread whose name starts with "# ". */
bool perf_is_comment(struct slice line);

/* Whether it can be a frame of a call chain that has lost its indent. */
bool perf_is_bare_frame(struct slice line);

#endif
