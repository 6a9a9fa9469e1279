/* An array of any length, of which only a few pages are in memory and the rest under $TMPDIR. */
#ifndef IMPORT_FORMATS_TORCH_SNAPSHOT_MEMO_H
#define IMPORT_FORMATS_TORCH_SNAPSHOT_MEMO_H

#include "base/bytes.h"

/* A zeroed one holds only zeros. */
struct memo {
    struct memo_page *pages;
    bool has_file;
    int file;
};

/* The word at `index`, to read or write until the next call. */
uint32_t *memo_at(struct memo *memo, uint64_t index, struct error *error);

void memo_free(struct memo *memo);

#endif
