/* Writes the instrumented copy of a program or library. */
#ifndef COLLECT_X86_REWRITE_H
#define COLLECT_X86_REWRITE_H

#include "collect/formats/skeleton.h"
#include "collect/x86/samples.h"

/* Adds the file `path`, which `image` holds, to the skeleton, and creates the file `copy`. It fills
 * in the instructions of `moved`. */
bool rewrite(const struct image *image, const char *path, const char *copy,
             struct skeleton *skeleton, struct moved_module *moved, struct error *error);

#endif
