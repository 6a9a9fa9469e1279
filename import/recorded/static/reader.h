/* The state that the files of the static format share. */
#ifndef IMPORT_RECORDED_STATIC_READER_H
#define IMPORT_RECORDED_STATIC_READER_H

#include "base/map.h"
#include "import/recorded/static/event.h"

struct static_scope {
    uint64_t executions;       /* of its body, in total; may be UNKNOWN */
    uint64_t least_executions; /* the same, if each unknown loop ran once */
    int64_t start;
    uint32_t nest;   /* enclosing regular loops, itself included */
    bool aggregated; /* its executions are not a multiple of its parent's */
    bool conditional;
};

/* The trace has no addresses, so blocks are laid out one after another. */
struct static_block {
    space_id space;
    uint64_t address;
    uint64_t span; /* 1, if its size is not known */
    bool sized;
    bool on_heap;
};

struct static_reader {
    struct sink *sink;
    struct json json;
    struct static_event event;
    struct moment now;
    process_id process;
    VEC(struct static_scope) scopes; /* the root, and those that are open */
    VEC(struct static_block) blocks;
    struct map block_of; /* the trace's number to 1 + an index of `blocks` */
    uint64_t next_address;
    uint64_t live; /* on the heap, in the blocks whose sizes are known */
    uint64_t peak;
    uint64_t conditional_blocks;
    uint64_t unsized_blocks;
    struct bytes inputs;
    struct bytes peak_formula;
};

/* The site at the current event's source location. */
site_id static_site(struct static_reader *reader, enum site_kind kind, struct slice name);

/* blocks.c: each takes the current event. */
void static_allocate(struct static_reader *reader);
void static_variable(struct static_reader *reader);
void static_free(struct static_reader *reader);
void static_access(struct static_reader *reader);
void static_unseen(struct static_reader *reader);

#endif
