/*
 * One function in the rewriter. A block is a basic block. Each pass fills in more:
 *
 *   function.c     decodes it, and finds its blocks, loops and entry points
 *   tables.c       finds the targets of its jump tables
 *   slice.c        chooses the operations of its skeleton, and so the values to log
 *   checkpoints.c  chooses the loops whose iterations may be skipped
 *   branch_tags.c  tags enough edges to identify the branches that are not computed
 *   probes.c       finds dead registers, and where to check for a full buffer
 *   move.c         writes its instrumented code, and unwind.c its FDEs and LSDAs
 *   describe.c     adds it to the skeleton
 */
#ifndef COLLECT_X86_FUNCTION_H
#define COLLECT_X86_FUNCTION_H

#include "base/graph/loops.h"
#include "collect/x86/instruction.h"
#include "collect/x86/parts.h"

enum copy {
    COPY_LOGGING,
    COPY_COUNTING,
    COPY_COUNT
};

/* An instruction in its function. */
struct step {
    struct instruction insn;
    const struct part *part;
    bool starts_block;
    uint32_t block;
    uint32_t entry_points; /* a bit for each enum entry_point_kind that leads here */
    const char *import;    /* the imported function that it calls or jumps to, or NULL */
    uint32_t kept;         /* a bit for each of its operations that is in the slice */
    register_set live;     /* after it */
    uint64_t moved;        /* where its new code starts, including the probes before it */
    uint64_t moved_end;
    struct address_range copy; /* of the instruction itself */
};

struct block {
    uint32_t first; /* step */
    uint32_t count; /* 0 for a block that only jumps to `leaves_to` */
    uint64_t leaves_to;
    enum block_ending ending;
    struct skeleton_edge edges[2]; /* to blocks of this function, or SKELETON_NONE */
    uint32_t entry_points;
    uint32_t loop;
    uint32_t depth;

    uint32_t compared_width; /* 0 if its branch cannot be computed */
    register_set needed;     /* live-in for the skeleton */
    uint32_t record_size;    /* without the tag */
    uint32_t tag;
    VEC(uint32_t) taken_tags;

    register_set live; /* live-in for the program */
    bool checks_buffer;
    bool has_checkpoint;
    uint64_t resumed[COPY_COUNT]; /* where the other copy comes to it */
    uint32_t entry_point_numbers[ENTRY_POINT_KIND_COUNT];
    uint64_t moved;
    uint64_t moved_entry_points[ENTRY_POINT_KIND_COUNT];
};

/* A possible edge of an indirect jump, between two steps. */
struct table_entry {
    uint32_t from; /* SKELETON_NONE if the table belongs to no jump in particular */
    uint32_t to;
};

struct function {
    const struct image *image;
    const struct part *parts; /* the first */
    const char *problem;      /* why it cannot be traced, or NULL */
    VEC(struct step) steps;   /* by address */
    VEC(struct table_entry) table_entries;
    VEC(struct block) blocks;
    uint32_t tags;        /* how many are in use */
    uint32_t first_block; /* in the skeleton */
    bool has_gaps;

    /* Node 0 of the graph leads to every entry, and node n + 1 is block n. */
    struct cfg graph;
    struct cfg_dominators dominators;
    struct cfg_nest nest;
};

/* False, with a `problem`, if it must run unchanged. Call function_free() in either case. */
bool function_analyse(struct function *function, const struct image *image,
                      const struct part *parts, bool has_gaps);

void function_free(struct function *function);

/* The step at `address`, or SKELETON_NONE. */
uint32_t function_step_at(const struct function *function, uint64_t address);

void tables_find(struct function *function);
void slice_function(struct function *function);
void checkpoints_choose(struct function *function);
void branch_tags_place(struct function *function);
void probes_plan(struct function *function);

/* Adds a function, traced or not, to the skeleton, and numbers its entry points. */
void describe_function(struct function *function, uint32_t module, struct skeleton *skeleton);

static inline uint32_t node_of_block(uint32_t block)
{
    return block + 1;
}

/* The number of successors that are reached without an entry point. */
static inline uint32_t block_edge_count(const struct block *block)
{
    return ending_edge_count(block->ending);
}

/* Whether the edge from one block to another leaves the innermost loop of the first. */
static inline bool leaves_loop(const struct function *function, const struct block *from,
                               uint32_t to)
{
    return !cfg_loop_holds(&function->nest, from->loop, node_of_block(to));
}

static inline register_set entry_point_registers(const struct block *block)
{
    return (block->needed | REGISTER_BIT(REGISTER_RSP)) & ALL_MACHINE_REGISTERS;
}

#endif
