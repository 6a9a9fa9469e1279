/* Recognises file types that catscope does not read, to tell the user what to do with them. */
#ifndef IMPORT_FORMATS_UNSUPPORTED_H
#define IMPORT_FORMATS_UNSUPPORTED_H

#include "import/input/input.h"

/*
 * If the input is such a file, sets its error to what it is and what to do, and returns true. Call
 * it before probing the formats: an archive's first member may look like a trace. If no format
 * matches, call it again with `unclaimed`, to cover containers (zip) that some formats use.
 */
bool unsupported_refuse(struct input *input, bool unclaimed);

/* The same for a folder. */
bool unsupported_refuse_folder(const char *path, struct error *error);

#endif
