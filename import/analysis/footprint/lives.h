/*
 * Writes each buffer's list of allocations, and from it the buffer's footprint. Lives are complete
 * in the order of their deaths, so they are spooled. That also lets the buffers be written one at a
 * time, in whole blocks, however many there are.
 */
#ifndef IMPORT_ANALYSIS_FOOTPRINT_LIVES_H
#define IMPORT_ANALYSIS_FOOTPRINT_LIVES_H

#include "import/sink/state.h"

struct spool *lives_create(struct error *error);

void lives_add(struct spool *lives, buffer_id buffer, const struct allocation_item *life);

/* Needs the peaks, and adds up what is live at them. Closes `lives`. */
void lives_write(struct sink *sink, struct spool *lives);

#endif
