/*
 * The integers and pointers that memory holds at one point of the walk. Real numbers are not kept.
 *
 * A store to a known offset fills an exact cell, and replaces what was there. A store to a varying
 * offset, such as to grid[i].data, joins a repeating cell, which stands for that field of every
 * element.
 */
#ifndef COLLECT_LLVM_EXTRACT_CELLS_H
#define COLLECT_LLVM_EXTRACT_CELLS_H

#include "collect/llvm/extract/terms.h"

/* The offsets from `offset` up to `end` that lie a multiple of `period` apart. */
struct location {
    object_id object;
    uint32_t width;
    int64_t offset;
    int64_t period; /* 0 for one exact place */
    int64_t end;
};

struct cell {
    struct location at;
    struct value value;
};

/* Sorted by object, period and offset. A zeroed one is empty. */
typedef VEC(struct cell) cells;

/* What an object holds where the walk has stored nothing. */
enum filling {
    FILLED_WITH_NOTHING,
    FILLED_WITH_ZEROS,
    FILLED_WITH_INPUT,
};

/* What all points of the walk have in common. */
struct ground {
    struct terms *terms;
    VEC(enum filling) fillings; /* by object */
    cells initial;              /* of globals, other than zeros */
};

/* Where an access at `offset` may fall. `span` bounds how far a varying one reaches, or is 0. */
struct location location_of(const struct terms *terms, object_id object, form_id offset,
                            uint32_t width, int64_t span);

int location_compare(const struct location *a, const struct location *b);

/* The cell of just that location, or NULL. */
const struct cell *cells_find(const cells *memory, const struct location *at);

/* Sets the cell of just that location, whatever it overlaps. */
void cells_set(cells *memory, const struct location *at, struct value value);

/* Everything that may be at a location, joined. `sure` tells whether that is one stored value. */
struct value cells_load(const struct ground *ground, const cells *memory, const struct location *at,
                        bool *sure);

/* Unless `sure`, the store may also have gone elsewhere. `key` identifies it. */
void cells_store(const struct ground *ground, cells *memory, const struct location *at,
                 struct value value, bool sure, uint64_t key);

/* Copies `size` bytes between two exact locations. */
void cells_copy(const struct ground *ground, cells *memory, const struct location *to,
                const struct location *from, int64_t size, uint64_t key);

/* All that the pointers in an object may point to. */
set_id cells_pointers_in(const struct ground *ground, const cells *memory, object_id object);

void cells_forget(cells *memory, object_id object);

/* What a memory that lacks the cell `at` holds in its place. */
struct value cells_implied(const struct ground *ground, const cells *memory,
                           const struct location *at);

/* Makes `memory` what is known where it meets `other`. `key` identifies the place. */
void cells_join(const struct ground *ground, cells *memory, const cells *other, uint64_t key);

cells cells_clone(const cells *memory);

#endif
