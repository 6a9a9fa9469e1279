/* The loops that each track is in while its memory events are replayed. */
#ifndef IMPORT_ANALYSIS_OPEN_LOOPS_H
#define IMPORT_ANALYSIS_OPEN_LOOPS_H

#include "import/analysis/access/access.h"

/* The iterations of one loop that a run currently stands for, and its offsets in its block. */
struct placement {
    uint64_t first;
    uint64_t count;
    int64_t stride;
    int64_t start; /* in iteration `first` of this loop and of those around it */
    int64_t end;
    bool unordered;  /* the block's runs are not processed in iteration order */
    bool aggregated; /* it stands for iteration `first` and all later ones */
};

struct open_loop {
    context_id context;
    position entry;
    uint64_t entry_sequence;
    uint64_t visit_sequence;     /* the entry of its first piece; see SCOPE_CONTINUED */
    uint64_t iteration;          /* the current one, or the first of a fold, in all its pieces */
    uint64_t iteration_sequence; /* where the current iteration began */
    uint64_t visits;             /* the entries of the loop that this one stands for */
    uint64_t repetitions;        /* how many of those entries touch the same addresses */
    uint64_t weight;             /* how many events each record inside it stands for */
    uint64_t folded_iterations;  /* UNKNOWN unless the loop is folded */
    uint64_t counted_iterations; /* from its exit record; UNKNOWN before that */
    bool recorded_once;          /* one body stands for all iterations, at the same addresses */
    bool affine;                 /* runs have a stride for it */
    bool in_nest;
    struct placement placement; /* in a nest: of the current run */
    VEC(struct deferred_access) deferred;
    VEC(struct block *) kept; /* older than a folded loop, and used in every iteration */
};

/* How many events a record on this track stands for. */
uint64_t memory_weight(const struct memory *memory, track_id track);

void loops_enter(struct memory *memory, const struct record *entry);

/* Enters a loop of a nest. A nest is walked several times, and only one walk has `visits` > 0. */
void loops_enter_in_nest(struct memory *memory, const struct record *entry, uint64_t visits);
void loops_iterate(struct memory *memory, track_id track);
void loops_leave(struct memory *memory, track_id track);

/* The same at a loop's exit record, whose trip count may include aggregated iterations. */
void loops_take_exit(struct memory *memory, const struct record *exit);

/* Marks the block of a use as needed throughout any folded loop that began after its allocation. */
void loops_keep_block(struct memory *memory, const struct block_use *use);

/* Drops the open loops' references to a block that is about to be freed. */
void loops_release_block(struct memory *memory, struct block *block);

#endif
