/*
 * The memory stage, shared by its files. It replays allocations and accesses in global order:
 *
 *   memory.c       hands out the records
 *   open_loops.c   follows the loops that each track is in
 *   buffers.c      groups allocations into buffers and names them
 *   allocations.c  matches frees, and keeps footprints and peaks
 *   stated.c       takes totals and snapshots from sources that show no single block
 *   accesses.c     finds the block that an access hits
 *   ranges.c       takes accesses of which only the bounds are known
 *   nests.c        gathers the runs of a loop nest
 *   nest_take.c    takes them together
 *   nest_flow.c    orders those runs, so that few stand for all iterations
 *   patterns.c     classifies how each site walks each buffer
 *   dataflow.c     finds the edges from writers to readers
 *   neighbours.c   judges the dependences between loops that follow each other
 *   gaps.c         finds the times in which a block's content is dead
 *   slacks.c       finds how long the buffers of a message then go unneeded
 *   lifetimes.c    afterwards: the lowest peak, the medians, the list of allocations
 */
#ifndef IMPORT_ANALYSIS_MEMORY_H
#define IMPORT_ANALYSIS_MEMORY_H

#include "import/analysis/dataflow/history.h"
#include "import/analysis/footprint/blocks.h"
#include "import/sink/level.h"
#include "import/sink/state.h"

/* In which iterations of a nest's loop a run is being taken, and where it then is in its block. */
struct placement {
    uint64_t first;
    uint64_t count;
    int64_t stride;
    int64_t start; /* in iteration `first` of this loop and of those around it */
    int64_t end;
    bool unordered; /* the runs of the block are not taken in the order of this loop's iterations */
    bool aggregated; /* it stands for iteration `first` and any later ones */
};

struct open_loop {
    context_id context;
    position entry;
    uint64_t entry_sequence;
    uint64_t iteration_sequence; /* where the current iteration began */
    uint64_t visits;             /* the entries that this one stands for */
    uint64_t repetitions;        /* those of them that touch the same addresses */
    uint64_t weight;             /* of the events inside it */
    uint64_t folded_iterations;  /* UNKNOWN unless it is a fold */
    uint64_t counted_iterations; /* by its exit; UNKNOWN before that */
    bool recorded_once;          /* one body stands for all iterations, at the same addresses */
    bool affine;                 /* runs have a stride for it */
    bool in_nest;
    struct placement placement; /* in a nest: of the current run */
    VEC(struct undecided_access) undecided;
    VEC(struct block *) kept; /* the blocks from before a fold that each iteration uses */
};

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

/* Where the last allocation of a context went. The next nearly always follows it. */
struct latest_buffer {
    space_id space;
    site_id place;
    string_id name;
    buffer_id buffer;
};

struct buffer_state {
    struct level live; /* from snapshots; lives.c writes that of allocations */
    struct series_writer accesses;
    position accessed_until;
    bool used_by_program;
};

/* An access, a run or a range, with all that is known about it. */
struct use {
    const struct sink_access *access;
    const int64_t *strides; /* of a run; else NULL */
    track_id track;
    context_id context;
    struct interval when; /* its first and its last position */
    struct block *block;
    struct extent extent;
    bool whole_buffer; /* the extent is a guess */
    bool vague;        /* it may have left out any part of the extent */
    bool unordered;    /* it is a read, and may not be the last although it is taken last */
    bool is_novel;   /* it is a sum, and the iterations before it showed no access from its site */
    uint64_t weight; /* the accesses that it stands for */
    uint64_t bytes;  /* of all of them; may be UNKNOWN */
};

/* The part of a use's bytes that falls on one piece of its extent. */
static inline uint64_t use_bytes_in(const struct use *use, const struct history_piece *piece)
{
    if (use->extent.stated)
        return UNKNOWN;
    const uint64_t part = extent_size(&piece->extent);
    const uint64_t whole = extent_size(&use->extent);
    return part == whole ? use->bytes : count_share(use->bytes, part, whole);
}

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
    struct neighbours *neighbours;
    struct nests *nests;
    struct gaps *gaps;
    struct overlap_windows *overlap_windows;
    struct lifetimes *lifetimes;
};

/* The input that a space comes from, which may tell less than the others in the store. */
const struct input_state *memory_input_of(const struct memory *memory, space_id space);

/* open_loops.c */

/* How many events a record on this track stands for. */
uint64_t memory_weight(const struct memory *memory, track_id track);

void loops_enter(struct memory *memory, const struct record *entry);

/* Enters a loop of a nest. All entries of it but one stand for no `visits`. */
void loops_enter_in_nest(struct memory *memory, const struct record *entry, uint64_t visits);
void loops_iterate(struct memory *memory, track_id track);
void loops_leave(struct memory *memory, track_id track);

/* The same at the record of a loop's exit, which may count iterations that came as sums. */
void loops_take_exit(struct memory *memory, const struct record *exit);

/* Makes the block of a use needed throughout any fold that it is older than. */
void loops_keep_block(struct memory *memory, const struct use *use);

/* Lets go of a block that is about to be freed. */
void loops_release_block(struct memory *memory, struct block *block);

/* buffers.c */

/* The buffer of an allocation in `context`. */
buffer_id buffer_of_allocation(struct memory *memory, const struct sink_block *block,
                               context_id context);

/* The buffer of memory that no recorded allocation made. */
buffer_id buffer_of_region(struct memory *memory, const struct sink_region *region);

/* Finishes their series, and decides which are minor. */
void buffers_finish(struct memory *memory);

/* allocations.c */

void allocations_begin(struct memory *memory, const struct record *record);
void allocations_end(struct memory *memory, const struct record *record);
void allocations_note_peak(struct memory *memory, space_id space, uint64_t bytes);

/* Ends the blocks that are still live, and chooses the space with the highest peak. */
void allocations_finish(struct memory *memory);

/* stated.c */

void stated_add_total(struct memory *memory, const struct record *record);
void stated_add_part(struct memory *memory, const struct record *record);
void stated_take_snapshot(struct memory *memory, const struct record *record);

/* Decides from the snapshots what is live at the peak and at the end. */
void stated_finish(struct memory *memory);

/* accesses.c */

void accesses_add_regions(struct memory *memory);
void accesses_take(struct memory *memory, const struct record *record);
void accesses_drop_regions(struct memory *memory);

/* The block that holds an address, or NULL. */
struct block *accesses_block_at(struct memory *memory, space_id space, uint64_t address);

/* The steps of taking a use, in their order; dataflow_add() comes last. */
void accesses_count(struct memory *memory, uint32_t flags, uint64_t count);
void accesses_note_use(struct memory *memory, const struct use *use, position at);
void accesses_add_to_buffer(struct memory *memory, const struct use *use);

/* Draws `weight` accesses of a use, which lie in a part of its extent. */
void accesses_write_item(struct memory *memory, const struct use *use, pattern_id pattern,
                         struct interval when, const struct extent *part, uint64_t weight);

/* ranges.c */

void ranges_take(struct memory *memory, const struct record *record);

/* The accesses of a range where `weight` events happen, and an access like each of them. */
uint64_t ranges_count(const struct sink_range *range, uint64_t weight);
struct sink_access ranges_access(const struct sink_range *range);

/* Narrows the bounds of a range with a steady stride to the field that it most likely touches. */
void ranges_refine(const struct sink_range *range, struct extent *bounds);

/* Takes each block with a byte in the range for one that unseen code has used. */
void ranges_take_unseen(struct memory *memory, const struct record *record, space_id space,
                        uint64_t address, uint64_t size);

/* nests.c */

struct nests *nests_create(size_t track_count);

/* Takes a record that is a run, or belongs to a nest. Returns false for any other. */
bool nests_take(struct memory *memory, const struct record *record);
void nests_free(struct nests *nests);

/* patterns.c */

struct patterns *patterns_create(void);
pattern_id patterns_add(struct memory *memory, const struct use *use);
pattern_id patterns_add_range(struct memory *memory, const struct use *use,
                              const struct sink_range *range);

/*
 * A collector that tires of a loop sums up its runs as ranges. One with the bounds of the pattern's
 * latest run is taken to have its shape too. The second gives that shape, or NULL.
 */
void patterns_remember_shape(struct memory *memory, pattern_id pattern, const struct extent *shape);
const struct extent *patterns_shape_within(const struct memory *memory, pattern_id pattern,
                                           const struct extent *bounds);

/* Whether a pattern has had an access in order since its track's innermost loop was entered. */
bool patterns_was_shown(const struct memory *memory, pattern_id pattern);

/* Classifies every pattern, and frees `memory->patterns`. */
void patterns_finish(struct memory *memory);

/* dataflow.c */

struct dataflow *dataflow_create(void);
void dataflow_add(struct memory *memory, const struct use *use);

/* Call this with the loop already off the stack of `track`. */
void dataflow_leave_loop(struct memory *memory, track_id track, struct open_loop *loop);

/* Lets go of a block that is about to be freed. Returns its history, for a realloc to inherit. */
struct history *dataflow_release(struct memory *memory, struct block *block);

/* Takes NULL. */
void dataflow_forget(struct memory *memory, struct history *history);

/* Frees `memory->dataflow`. */
void dataflow_finish(struct memory *memory);

/* neighbours.c */

struct neighbours *neighbours_create(size_t track_count);

/* Call these three with the loop on top of the stack of `track`. */
void neighbours_enter_loop(struct memory *memory, track_id track);
void neighbours_iterate(struct memory *memory, track_id track);
void neighbours_leave_loop(struct memory *memory, track_id track);

/* Call this once for a use, and the next for each piece before the use is entered in its cell. */
void neighbours_note_use(struct memory *memory, const struct use *use);
void neighbours_take(struct memory *memory, const struct use *use,
                     const struct history_piece *piece);

/* Needs to know which buffers are minor. Frees `memory->neighbours`. */
void neighbours_finish(struct memory *memory);

/* gaps.c */

struct gaps *gaps_create(void);

/* Call this before a use at `at` is entered in the block's life. */
void gaps_note_use(struct memory *memory, const struct block *block, position at);
void gaps_note_read(struct memory *memory, const struct block *block,
                    const struct history_piece *piece);

/* Frees `memory->gaps`. */
void gaps_finish(struct memory *memory);

/* slacks.c */

struct overlap_windows *overlap_windows_create(void);

/* Takes a message's range, with no block if it hits none, after overlap_windows_note_use(). */
void overlap_windows_begin(struct memory *memory, const struct use *use);

/* These need only hear of a block that has `messages`. */
void overlap_windows_note_use(struct memory *memory, const struct use *use, position at);
void overlap_windows_release_block(struct memory *memory, struct block *block);

/* Frees `memory->overlap_windows`. */
void overlap_windows_finish(struct memory *memory);

/* lifetimes.c */

struct lifetimes *lifetimes_create(struct error *error);

/* Takes a block whose life is complete. */
void lifetimes_add(struct memory *memory, const struct block *block);

/* Needs the peaks. Frees `memory->lifetimes`. */
void lifetimes_finish(struct memory *memory);

#endif
