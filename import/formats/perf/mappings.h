/*
 * The address space of one process, as MMAP records show it. A mapping that a sampled access hits
 * becomes a region. Outside any mapping, adjacent touched pages form regions.
 */
#ifndef IMPORT_FORMATS_PERF_MAPPINGS_H
#define IMPORT_FORMATS_PERF_MAPPINGS_H

#include "import/instructions/pages.h"

struct mapping {
    uint64_t start;
    uint64_t end;
    string_id name;
    space_id space; /* 0 until it is hit */
};

/* A part of a mapping that no later one has replaced. */
struct mapping_piece {
    uint64_t start;
    uint64_t end;
    size_t mapping; /* index */
};

typedef VEC(struct mapping_piece) mapping_pieces;

/* Set `sink` and `process`, and zero the rest. */
struct mappings {
    struct sink *sink;
    process_id process;
    VEC(struct mapping) all;
    mapping_pieces current; /* by address */
    struct pages unmapped;
    space_id unmapped_space;
};

/* Maps the addresses from `start` up to `end`, which is higher. */
void mappings_add(struct mappings *mappings, uint64_t start, uint64_t end, struct slice name);

/* Unmaps everything, as exec does. */
void mappings_clear(struct mappings *mappings);

/* Replaces what `child` has mapped by a copy of what `parent`, another process, has. */
void mappings_inherit(struct mappings *child, const struct mappings *parent);

/* Notes an access, and returns the space to report it in. */
space_id mappings_touch(struct mappings *mappings, uint64_t address);

/* Declares the regions, and releases the memory. */
void mappings_finish(struct mappings *mappings);

#endif
