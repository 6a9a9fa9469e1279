/*
 * The shared state of the memory stage, which replays allocations and accesses in order, a process
 * at a time. memory.c passes each record to the analyses, which these headers declare:
 *
 *   open_loops.h            the loops that each track is in
 *   footprint/footprint.h   buffers, footprints, peaks and lifetimes
 *   access/access.h         accesses, runs and ranges, and their patterns
 *   dataflow/dataflow.h     dependences, and what findings derive from them
 */
#ifndef IMPORT_ANALYSIS_MEMORY_H
#define IMPORT_ANALYSIS_MEMORY_H

#include "import/analysis/footprint/blocks.h"
#include "import/sink/level.h"
#include "import/sink/state.h"

typedef VEC(struct open_loop) loop_stack;

/* A track's latest, which a scope with SCOPE_CONTINUED goes on with. */
struct ended_loop {
    context_id context;
    uint64_t visit_sequence;
    uint64_t iterations;
};

/* Addresses that accesses_block_at() has found to lie in one block. */
struct found_block {
    struct block *block;
    space_id space;
    uint64_t changes; /* the memory's at the time */
    struct interval addresses;
};

enum {
    FOUND_BLOCKS = 1 << 8
};

struct space_state {
    struct blocks allocations;
    struct blocks globals;
    struct blocks regions;
    struct level live;
    struct block *held_before; /* not among the allocations */
    struct level needed;
    bool is_open; /* among `open_spaces` */
    VEC(struct block) static_arrays;
    bool level_seen;
    bool has_unsized;            /* see BLOCK_UNSIZED */
    struct snapshots *snapshots; /* NULL unless it has any */
};

/* Caches the buffer of a context's last allocation, which the next nearly always shares. */
struct latest_buffer {
    space_id space;
    site_id place;
    string_id name;
    buffer_id buffer;
};

/* The series that are written as the records come. Most buffers of a wide trace have none. */
struct buffer_series {
    struct level live; /* from snapshots; otherwise see allocation_series.h */
    struct level needed;
    struct series_writer accesses;
    position accessed_until;
};

struct buffer_state {
    struct buffer row;
    struct buffer_series *series;
    bool used_by_program;
};

struct memory {
    struct sink *sink;
    struct model *model;
    position at; /* of the current record */
    uint64_t sequence;
    VEC(loop_stack) loops; /* by track */
    VEC(struct ended_loop) ended_loops;
    VEC(struct space_state) spaces;
    bool has_uses;
    uint64_t changes;                       /* counts whatever may add or remove a block */
    struct found_block found[FOUND_BLOCKS]; /* by page */

    /* Of the current process. They go to the store at its end, so a job may have any number. */
    VEC(space_id) open_spaces;
    buffer_id first_buffer;
    VEC(struct buffer_state) buffers; /* after a blank one */
    struct intern buffer_keys;
    VEC(struct latest_buffer) latest_buffers; /* by context */
    struct patterns *patterns;
    struct unwatched *unwatched; /* NULL unless accesses were watched in bursts */
    struct dataflow *dataflow;
    struct loop_pairs *loop_pairs;
    struct nests *nests;
    struct dead_gaps *gaps;
    struct overlap_windows *overlap_windows;
    struct lifetimes *lifetimes;
};

static inline size_t memory_buffer_index(const struct memory *memory, buffer_id buffer)
{
    return buffer ? buffer - memory->first_buffer + 1U : 0;
}

static inline struct buffer_state *memory_buffer_state(const struct memory *memory,
                                                       buffer_id buffer)
{
    return &memory->buffers.items[memory_buffer_index(memory, buffer)];
}

static inline struct buffer *memory_buffer(const struct memory *memory, buffer_id buffer)
{
    return &memory_buffer_state(memory, buffer)->row;
}

/* The input that a space comes from. Its evidence may be weaker than that of other inputs. */
const struct input_state *memory_input_of(const struct memory *memory, space_id space);

#endif
