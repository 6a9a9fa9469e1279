/* Live blocks in a scratch file. Each takes about 13 bytes of memory, instead of 250. */
#ifndef IMPORT_ANALYSIS_FOOTPRINT_COLD_BLOCKS_H
#define IMPORT_ANALYSIS_FOOTPRINT_COLD_BLOCKS_H

#include "import/analysis/footprint/blocks.h"

struct cold_blocks *cold_blocks_create(struct error *error);

/* Keeps what a block without any use has. It must be the youngest with its key. */
void cold_blocks_add(struct cold_blocks *cold, const struct block *block);

/* Removes the youngest block with this key, or fails. */
bool cold_blocks_take(struct cold_blocks *cold, uint64_t key, struct block *block);

/* Gives the blocks that are left, in order. `*at` starts at 0. Takes NULL, as does the next. */
bool cold_blocks_next(struct cold_blocks *cold, size_t *at, struct block *block);

void cold_blocks_close(struct cold_blocks *cold);

#endif
