/* Writes the instrumented copy of a program or library. */
#ifndef COLLECT_X86_REWRITE_H
#define COLLECT_X86_REWRITE_H

#include "collect/formats/skeleton.h"
#include "collect/x86/samples.h"

struct rewrite_choice {
    bool has_gaps;          /* functions get checkpoints and a counting copy; see channel.h */
    VEC(const char *) only; /* the symbols beneath which to watch; empty for all */
};

/* Adds the file `path`, which `image` holds, to the skeleton, and creates the file `copy`. It fills
 * in the instructions of `moved`. */
bool rewrite(const struct image *image, const char *path, const char *copy,
             const struct rewrite_choice *choice, struct skeleton *skeleton,
             struct moved_module *moved, struct error *error);

#endif
