/* The analyses of accesses, runs and ranges: their blocks, counts and access patterns. */
#ifndef IMPORT_ANALYSIS_ACCESS_ACCESS_H
#define IMPORT_ANALYSIS_ACCESS_ACCESS_H

#include "import/analysis/access/extent.h"
#include "import/analysis/memory.h"

/* One use of a block: an access, a run or a range, with its context, time and extent. */
struct block_use {
    const struct sink_access *access;
    const int64_t *strides; /* of a run; else NULL */
    track_id track;
    context_id context;
    struct interval when; /* its first and its last position */
    struct block *block;
    struct extent extent;
    bool whole_buffer;  /* the source gave no offsets */
    bool bounds_only;   /* it may have skipped any part of the extent */
    bool is_presumed;   /* it was not watched, and its extent is a guess */
    bool unordered;     /* a read that may not be the last, though processed last */
    bool from_new_site; /* aggregated, and the iterations in detail had no access from its site */
    uint64_t weight;    /* the accesses that it stands for */
    uint64_t bytes;     /* of all of them; may be UNKNOWN */
};

/* accesses.c: finds the block that an access hits */

void accesses_add_regions(struct memory *memory);
void accesses_take(struct memory *memory, const struct record *record);
void accesses_drop_regions(struct memory *memory, space_id space);

/* The block that holds an address, or NULL. */
struct block *accesses_block_at(struct memory *memory, space_id space, uint64_t address);

/* The steps of processing a use, in order; dataflow_add() comes last. */
void accesses_count(struct memory *memory, uint32_t flags, uint64_t count);
void accesses_note_use(struct memory *memory, const struct block_use *use, position at);
void accesses_add_to_buffer(struct memory *memory, const struct block_use *use);

/* Appends one access item, for `weight` accesses of a use that lie in `part` of its extent. */
void accesses_write_item(struct memory *memory, const struct block_use *use, pattern_id pattern,
                         struct interval when, const struct extent *part, uint64_t weight);

/* ranges.c: accesses of which only the bounds are known */

void ranges_take(struct memory *memory, const struct record *record);

/* The number of accesses in a range whose record has `weight`; and a typical one of them. */
uint64_t ranges_count(const struct sink_range *range, uint64_t weight);
struct sink_access ranges_access(const struct sink_range *range);

/* Narrows the bounds of a range with a steady stride to the field that it most likely touches. */
void ranges_refine(const struct sink_range *range, struct extent *bounds);

/* Applies ACCESS_UNSEEN to each block that overlaps the range. */
void ranges_take_unseen(struct memory *memory, const struct record *record, space_id space,
                        uint64_t address, uint64_t size);

/* nests.c: the runs of an affine loop nest */

struct nests *nests_create(size_t track_count);

/* Consumes a record that is a run or belongs to a nest. Returns false for any other. */
bool nests_collect(struct memory *memory, const struct record *record);
void nests_free(struct nests *nests);

/* unwatched.c: accesses that were counted but not watched */

struct unwatched *unwatched_create(void);

/* Call it for each use of a pattern, if there is `memory->unwatched`. */
void unwatched_note_use(struct memory *memory, pattern_id id, const struct block_use *use);
void unwatched_take_extent(struct memory *memory, const struct record *record);
void unwatched_take_estimate(struct memory *memory, const struct record *record);
void unwatched_free(struct unwatched *unwatched);

/* patterns.c: classifies how each site walks each buffer */

struct patterns *patterns_create(void);
pattern_id patterns_add(struct memory *memory, const struct block_use *use);
pattern_id patterns_add_range(struct memory *memory, const struct block_use *use,
                              const struct sink_range *range);

/*
 * In aggregated iterations, a site's runs arrive as ranges. A range with the same bounds as the
 * pattern's latest run is assumed to have that run's strides. The second call returns them, or
 * NULL.
 */
void patterns_remember_shape(struct memory *memory, pattern_id pattern, const struct extent *shape);
const struct extent *patterns_shape_within(const struct memory *memory, pattern_id pattern,
                                           const struct extent *bounds);

/* Whether a pattern has had an access in detail since its track's innermost loop was entered. */
bool patterns_seen_in_detail(const struct memory *memory, pattern_id pattern);

/* Classifies every pattern, and frees `memory->patterns`. */
void patterns_finish(struct memory *memory);

#endif
