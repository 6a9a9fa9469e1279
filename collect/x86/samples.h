/* Turns the runtime's samples of moved code into places in the skeleton. */
#ifndef COLLECT_X86_SAMPLES_H
#define COLLECT_X86_SAMPLES_H

#include "base/vec.h"
#include "collect/x86/image.h"
#include "collect/x86/output.h"

/* Where one instruction has moved to. */
struct moved_instruction {
    struct address_range with_probes;
    struct address_range copy;
    uint64_t jumped_to; /* where the jumps to its block lead */
    uint32_t block;     /* of the skeleton */
    uint32_t offset;
};

struct moved_module {
    char *name;                                 /* of its file, without the folder */
    VEC(struct moved_instruction) instructions; /* by their new addresses */
};

typedef VEC(struct moved_module) moved_modules;

/* Writes a PIECE_SAMPLES from the runtime's logs in `folder`, if they have enough samples. */
void samples_write(const moved_modules *modules, const char *folder, struct output *output);

#endif
