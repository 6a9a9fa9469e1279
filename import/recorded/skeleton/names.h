/* Sites for a skeleton's functions, loops and instructions, from the files' debug information. */
#ifndef IMPORT_RECORDED_SKELETON_NAMES_H
#define IMPORT_RECORDED_SKELETON_NAMES_H

#include "base/map.h"
#include "collect/formats/skeleton.h"
#include "import/formats/format.h"
#include "import/frames/namer.h"

struct names {
    struct sink *sink;
    const struct skeleton *skeleton;
    struct symbols **symbols; /* by module; NULL where the traced file is missing */
    /* Each is 0 until it is asked for. */
    site_id *functions;
    site_id *loops;
    site_id *operations;
    site_id *endings;          /* by block */
    struct named_calls *calls; /* by block */
    struct map allocations;    /* by block: its place, plus 1 */
};

/* Looks for each module's file. */
void names_open(struct names *names, const struct skeleton *skeleton,
                const struct reading *reading);
void names_warn_of_missing(const struct names *names);
void names_close(struct names *names);

site_id names_function(struct names *names, uint32_t function);
site_id names_loop(struct names *names, uint32_t loop);
site_id names_statement(struct names *names, const struct skeleton_block *block, uint32_t offset);
site_id names_operation(struct names *names, const struct skeleton_block *block,
                        const struct operation *operation);

/* The call or jump that ends a block. */
site_id names_ending(struct names *names, const struct skeleton_block *block);

/* `stack` with the call that ends a block, and with its callee if that is a library's. */
struct named_stack *names_push_call(struct names *names, struct named_stack *stack,
                                    const struct skeleton_block *block);

/* The allocation site of the call that ends a block; 0 in a wrapper such as xmalloc(). */
site_id names_allocation(struct names *names, const struct skeleton_block *block);

#endif
