/* Recognises the text of `perf script`, and finds which fields it has. */
#ifndef IMPORT_FORMATS_PERF_LAYOUT_H
#define IMPORT_FORMATS_PERF_LAYOUT_H

#include "import/formats/format.h"
#include "import/formats/perf/line.h"

/* The format's `probe`. */
enum confidence perf_probe(struct slice head);

/* The most reliable anchor that the first samples in `head` have. */
enum perf_anchor perf_find_anchor(struct slice head);

bool perf_is_indented(struct slice line);

#endif
