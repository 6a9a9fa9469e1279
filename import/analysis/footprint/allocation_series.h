/*
 * Writes each buffer's series of allocations, and from it the buffer's footprint. Lifetimes arrive
 * in the order of the frees, so they are spooled. That also lets the buffers be written one at a
 * time, with full store nodes, however many there are.
 */
#ifndef IMPORT_ANALYSIS_FOOTPRINT_ALLOCATION_SERIES_H
#define IMPORT_ANALYSIS_FOOTPRINT_ALLOCATION_SERIES_H

#include "import/analysis/memory.h"

struct allocation_spools {
    struct spool *lives;
    struct spool *frees;
};

struct allocation_spools allocation_series_create(const struct sink *sink);

void allocation_series_add(const struct memory *memory, const struct allocation_spools *spools,
                           const struct block *block);

/* Needs the peaks, and sets each buffer's `live_at_peak`. Closes the spools. */
void allocation_series_write(struct memory *memory, const struct allocation_spools *spools);

#endif
