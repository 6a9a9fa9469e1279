/* The analyses that rest on the last writer and reader of each byte (history.h). */
#ifndef IMPORT_ANALYSIS_DATAFLOW_DATAFLOW_H
#define IMPORT_ANALYSIS_DATAFLOW_DATAFLOW_H

#include "import/analysis/dataflow/history.h"
#include "import/analysis/open_loops.h"

/* The part of a use's bytes that falls on one piece of its extent. */
static inline uint64_t use_bytes_in(const struct block_use *use, const struct history_piece *piece)
{
    if (use->extent.in_elements)
        return UNKNOWN;
    const uint64_t part = extent_size(&piece->extent);
    const uint64_t whole = extent_size(&use->extent);
    return part == whole ? use->bytes : count_share(use->bytes, part, whole);
}

/* dataflow.c: data dependences */

struct dataflow *dataflow_create(void);
void dataflow_add(struct memory *memory, const struct block_use *use);

/* The use is taken to repeat the edges that its context has had on its buffer from `since` on. */
void dataflow_add_unwatched(struct memory *memory, const struct block_use *use, position since);

/* Call this with the loop already off the stack of `track`. */
void dataflow_leave_loop(struct memory *memory, track_id track, struct open_loop *loop);

/* Drops all references to a block that is being freed. Returns its history, for realloc to keep. */
struct history *dataflow_release(struct memory *memory, struct block *block);

/* Takes NULL. */
void dataflow_forget(struct memory *memory, struct history *history);

/* Frees `memory->dataflow`. */
void dataflow_finish(struct memory *memory);

/* loop_pairs.c: whether adjacent loops could be fused */

struct loop_pairs *loop_pairs_create(size_t track_count);

/* Call these three with the loop on top of the stack of `track`. */
void loop_pairs_enter_loop(struct memory *memory, track_id track);
void loop_pairs_iterate(struct memory *memory, track_id track);
void loop_pairs_leave_loop(struct memory *memory, track_id track);

/* Call the first once per use, and the second for each piece before its history cell is updated. */
void loop_pairs_note_use(struct memory *memory, const struct block_use *use);
void loop_pairs_note_piece(struct memory *memory, const struct block_use *use,
                           const struct history_piece *piece);

/* Needs to know which buffers are minor. */
void loop_pairs_finish_process(struct memory *memory);

/* Frees `memory->loop_pairs`. */
void loop_pairs_finish(struct memory *memory);

/* dead_gaps.c: the intervals in which a block's content is dead */

struct dead_gaps *dead_gaps_create(void);

/* Call this before a use at `at` updates the block's `last_use`. */
void dead_gaps_note_use(struct memory *memory, const struct block *block, position at);
void dead_gaps_note_read(struct memory *memory, const struct block *block,
                         const struct history_piece *piece, bool is_certain);

void dead_gaps_finish_process(struct memory *memory);

/* overlap_windows.c: how long message buffers go unused after a wait */

struct overlap_windows *overlap_windows_create(void);

/* Opens a window for a message's range, whose block may be NULL. Call the next function first. */
void overlap_windows_begin(struct memory *memory, const struct block_use *use);

/* Call these only for a block with `messages` > 0. */
void overlap_windows_note_use(struct memory *memory, const struct block_use *use, position at);
void overlap_windows_release_block(struct memory *memory, struct block *block);

/* Frees `memory->overlap_windows`. */
void overlap_windows_finish(struct memory *memory);

#endif
