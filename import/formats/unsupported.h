/* Files that users will try, and that catscope knows but does not read. */
#ifndef IMPORT_FORMATS_UNSUPPORTED_H
#define IMPORT_FORMATS_UNSUPPORTED_H

#include "import/input/input.h"

/*
 * If the input is such a file, sets its error to what it is and what to do, and returns true.
 * Ask before the formats: an archive's first member may look like a trace. Ask again `unclaimed`
 * if no format wants it, for the containers that some formats do come in.
 */
bool unsupported_refuse(struct input *input, bool unclaimed);

/* The same for a folder. */
bool unsupported_refuse_folder(const char *path, struct error *error);

#endif
