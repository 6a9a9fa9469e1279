/* The frames and stacks of a snapshot. Each has an id, from 1. */
#ifndef IMPORT_FORMATS_TORCH_SNAPSHOT_STACKS_H
#define IMPORT_FORMATS_TORCH_SNAPSHOT_STACKS_H

#include "import/formats/torch_snapshot/pickle.h"
#include "import/frames/call_stack.h"

struct snapshot_frame {
    struct call call;
    bool is_python;
};

/* Set `sink`, and zero the rest. */
struct snapshot_stacks {
    struct sink *sink;
    struct intern frame_keys;
    VEC(struct snapshot_frame) frames;
    struct intern lists;           /* of frame ids, the innermost first */
    VEC(struct call_stack) stacks; /* by id in `lists`; zeroed until it is asked for */
    struct bytes list;
};

/* The texts must stay where they are, as a pickle's strings do. */
uint32_t stacks_add_frame(struct snapshot_stacks *stacks, struct slice function, struct slice file,
                          uint64_t line);

/* The id of `list` with the frames among `items` added to it. An empty list has the id 0. */
uint32_t stacks_extend(struct snapshot_stacks *stacks, uint32_t list,
                       const struct pickle_value *items, size_t count);

struct call_stack stacks_get(struct snapshot_stacks *stacks, uint32_t list);

void stacks_free(struct snapshot_stacks *stacks);

#endif
