/* The variables of a program or library that exist for the whole run, as regions. */
#ifndef IMPORT_FRAMES_GLOBALS_H
#define IMPORT_FRAMES_GLOBALS_H

#include "import/frames/symbols.h"
#include "import/sink/sink.h"

typedef VEC(struct sink_region) global_list;

/*
 * Those of at least `smallest` bytes, at the file's own addresses and in no space. A COMMON block
 * gives a region for each of its variables. Much data without a symbol is named after `path`.
 */
global_list globals_of(struct sink *sink, struct symbols *symbols, const char *path,
                       uint64_t smallest);

#endif
