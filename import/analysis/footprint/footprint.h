/* The analyses of allocations: buffers, footprints, peaks and lifetimes. */
#ifndef IMPORT_ANALYSIS_FOOTPRINT_FOOTPRINT_H
#define IMPORT_ANALYSIS_FOOTPRINT_FOOTPRINT_H

#include "import/analysis/memory.h"

/* buffers.c: groups allocations into buffers */

/* The buffer of an allocation in `context`. */
buffer_id buffer_of_allocation(struct memory *memory, const struct sink_block *block,
                               context_id context);

/* The buffer of memory that no recorded allocation made. */
buffer_id buffer_of_region(struct memory *memory, const struct sink_region *region);

struct buffer_series *buffer_series(struct memory *memory, buffer_id buffer);

/* At the end of a process. The second finishes their series, and adds them to the store. */
void buffers_mark_minor(struct memory *memory);
void buffers_finish_process(struct memory *memory);

/* allocations.c: matches frees, and keeps footprints and peaks */

/* At a space's first record: those of its globals that count in its footprint. */
void allocations_add_static_arrays(struct memory *memory, space_id id);

void allocations_begin(struct memory *memory, const struct record *record);
void allocations_end(struct memory *memory, const struct record *record);
void allocations_note_peak(struct memory *memory, space_id space, uint64_t bytes);

/* Ends the blocks that are still live. */
void allocations_finish(struct memory *memory, space_id id);

/* heap_profiles.c: totals and snapshots, from sources without single blocks */

void heap_profile_add_total(struct memory *memory, const struct record *record);
void heap_profile_add_part(struct memory *memory, const struct record *record);
void heap_profile_add_snapshot(struct memory *memory, const struct record *record);

/* Decides from the snapshots what is live at the peak and at the end. */
void heap_profile_finish(struct memory *memory, space_id space);

/* lifetimes.c: the lowest peak, the medians and the series of allocations */

/* Takes a block that was freed, or is live at the end of the trace. */
void lifetimes_add(struct memory *memory, const struct block *block);

/* Needs the peaks. */
void lifetimes_finish_process(struct memory *memory);

#endif
