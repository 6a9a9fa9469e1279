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

struct space_state {
    struct blocks allocations;
    struct blocks globals;
    struct blocks regions;
    struct level live;
    struct block *held_before; /* not among the allocations */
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

struct buffer_state {
    struct level live; /* from snapshots; otherwise see allocation_series.h */
    struct series_writer accesses;
    position accessed_until;
    bool used_by_program;
};

struct memory {
    struct sink *sink;
    struct model *model;
    position at; /* of the current record */
    uint64_t sequence;
    VEC(loop_stack) loops; /* by track */
    VEC(struct space_state) spaces;
    VEC(struct buffer_state) buffers;
    struct intern buffer_keys;
    VEC(struct latest_buffer) latest_buffers; /* by context */
    struct patterns *patterns;
    struct dataflow *dataflow;
    struct loop_pairs *loop_pairs;
    struct nests *nests;
    struct dead_gaps *gaps;
    struct overlap_windows *overlap_windows;
    struct lifetimes *lifetimes;
};

/* The input that a space comes from. Its evidence may be weaker than that of other inputs. */
const struct input_state *memory_input_of(const struct memory *memory, space_id space);

#endif
