/*
 * The definition of `struct code`, shared by its files:
 *
 *   record.c   the first pass: finds calls and returns, and writes the CFG and the journal
 *   modules.c  finds and checks the ELF files
 *   loops.c    finds the natural loops of the graph
 *   sites.c    names functions, loops and statements
 *   regions.c  declares globals, stack memory and other unallocated memory
 *   replay.c   the second pass
 */
#ifndef IMPORT_INSTRUCTIONS_STATE_H
#define IMPORT_INSTRUCTIONS_STATE_H

#include "base/graph/graph.h"
#include "base/map.h"
#include "import/frames/namer.h"
#include "import/instructions/code.h"
#include "import/instructions/journal.h"
#include "import/instructions/pages.h"

/* No single frame is this large, but the stacks of two threads are this far apart. */
#define STACK_SWITCH_DISTANCE (UINT64_C(1) << 32)

/* Indexes into the vectors of `struct code`, whose entry 0 stands for "none". */
typedef uint32_t node_id;
typedef uint32_t loop_id;
typedef uint32_t module_id;

/* An instruction that was executed. */
struct node {
    uint64_t address;
    uint32_t length;
    node_id latest_successor; /* saves most look-ups */
    node_id callee;           /* the first that it called */
    bool loads;
    bool stores;
    bool jumps;
    bool is_entry; /* it was called, or began a thread */

    /* Known after the first pass. */
    module_id module;
    uint64_t function; /* the address of its symbol, or 0 */
    loop_id loop;      /* the innermost */
    site_id statement_site;
    site_id function_site;
    bool allocation_sought;
    site_id allocation_site;
    const struct named_call *named; /* of a call; NULL until it is asked for */
};

struct loop {
    node_id header;
    loop_id parent;
    uint32_t depth;        /* 1 for an outermost loop */
    node_id top_test;      /* an exit from here does not count as an iteration */
    VEC(node_id) branches; /* the sources of its exits and back edges */
    site_id site;
};

struct module {
    char *path;
    bool is_program;
    bool is_runtime;
    uint64_t bias;
    uint64_t start;
    uint64_t end;
    bool sought;             /* only the files of executed modules are searched for */
    struct symbols *symbols; /* NULL unless the file is there and is the traced one */
};

struct frame {
    node_id call;
    uint64_t slot; /* where the return address lies; 0 if it is in a register or not seen */

    /* In the frame of a signal handler, `call` is the last instruction before the signal. */
    bool is_handler;
    enum instruction_kind interrupted_kind;
    uint64_t interrupted_word;
};

struct thread {
    track_id track;
    node_id last;
    enum instruction_kind last_kind;
    bool interrupted;   /* the next instruction begins a signal handler */
    uint64_t last_word; /* the address of its last access, if that was of 8 bytes; else 0 */
    bool last_word_stored;
    VEC(struct frame) frames;
    uint64_t lowest_slot; /* of all its frames */
    uint64_t highest_slot;
};

struct code {
    struct sink *sink;
    process_id process;
    struct code_options options;
    struct journal journal;

    VEC(struct node) nodes;
    struct map node_of_address;
    VEC(struct cfg_edge) edges; /* within one frame; an edge may skip over a call */
    struct map known_edges;
    VEC(struct loop) loops;
    VEC(struct module) modules;
    char *program_path;

    VEC(struct thread) threads;
    struct map thread_of_track; /* index + 1 */
    struct thread *thread;      /* the current one */
    uint64_t instructions;
    uint64_t last_access;
    node_id allocator_node; /* an instruction of whatever reports the allocations */
};

/* Opens the modules' files, and gives each node its module and function. */
bool modules_resolve(struct code *code);

/* The module that holds an address, or 0. */
module_id modules_find(const struct code *code, uint64_t address);

/* Whether a jump between these two leaves one function for another. */
bool modules_jump_leaves(const struct node *from, const struct node *to);

/* Fills `loops`, and gives each node its innermost. The modules must be resolved. */
void loops_find(struct code *code);

/* Whether `inner`, which may be 0, is `outer` or lies within it. */
bool loops_contain(const struct code *code, loop_id outer, loop_id inner);

/* Each defines its site on first use. `function` is the site of the function around it. */
site_id sites_function(struct code *code, node_id entry);
site_id sites_loop(struct code *code, loop_id loop, site_id function);
site_id sites_statement(struct code *code, node_id node, site_id function);

/* For naming the blocks that are allocated beneath the call at `statement`. */
const struct named_call *sites_named_call(struct code *code, node_id call, site_id statement);

/* The place of the blocks that the call at `statement` allocates; 0 if it is in a wrapper. */
site_id sites_allocation(struct code *code, node_id call, site_id statement);

/* Declares globals, stacks, modules and the rest of the touched pages; empties `pages`. */
void regions_declare(struct code *code, struct pages *pages, space_id space);

/* Gives the sink all scopes, accesses, allocations and regions. The loops must be known. */
void replay_journal(struct code *code);

#endif
