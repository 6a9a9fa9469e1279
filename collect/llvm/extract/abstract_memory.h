/*
 * The interpreter's abstract memory: a list of cells, each an integer or pointer at a location.
 * Floating-point values are not kept.
 *
 * A store to a known offset is a strong update of an exact cell. A store to a varying offset, such
 * as to grid[i].data, is a weak update of a periodic cell, which stands for that field of every
 * element.
 */
#ifndef COLLECT_LLVM_EXTRACT_ABSTRACT_MEMORY_H
#define COLLECT_LLVM_EXTRACT_ABSTRACT_MEMORY_H

#include "collect/llvm/extract/domain.h"

/* The offsets from `offset` up to `end` that lie a multiple of `period` apart. */
struct location {
    object_id object;
    uint32_t width;
    int64_t offset;
    int64_t period; /* 0 for one exact offset */
    int64_t end;
};

struct cell {
    struct location at;
    struct value value;
};

/* Sorted by object, period and offset. A zeroed one is empty. */
typedef VEC(struct cell) cell_list;

/* What an object holds where nothing has been stored. */
enum filling {
    FILLED_WITH_NOTHING,
    FILLED_WITH_ZEROS,
    FILLED_WITH_INPUT,
};

/* The part of the abstract memory that all paths share. */
struct environment {
    struct domain *domain;
    VEC(enum filling) fillings; /* by object */
    cell_list initial;          /* of globals, other than zeros */
};

/* Where an access at `offset` may fall. `span` bounds how far a varying one reaches, or is 0. */
struct location location_of(const struct domain *domain, object_id object, expr_id offset,
                            uint32_t width, int64_t span);

int location_compare(const struct location *a, const struct location *b);

/* The cell of exactly that location, or NULL. */
const struct cell *cells_find(const cell_list *memory, const struct location *at);

/* Sets the cell of exactly that location, whatever it overlaps. */
void cells_set(cell_list *memory, const struct location *at, struct value value);

/* The join of all values that may be at a location. `sure` is whether that is one stored value. */
struct value cells_load(const struct environment *environment, const cell_list *memory,
                        const struct location *at, bool *sure);

/* Unless `sure`, it is a weak update: the store may have gone elsewhere. `key` identifies it. */
void cells_store(const struct environment *environment, cell_list *memory,
                 const struct location *at, struct value value, bool sure, uint64_t key);

/* Copies `size` bytes between two exact locations. */
void cells_copy(const struct environment *environment, cell_list *memory, const struct location *to,
                const struct location *from, int64_t size, uint64_t key);

/* All that the pointers in an object may point to. */
set_id cells_pointers_in(const struct environment *environment, const cell_list *memory,
                         object_id object);

void cells_forget(cell_list *memory, object_id object);

/* The value at `at` in a memory that has no such cell. */
struct value cells_implied(const struct environment *environment, const cell_list *memory,
                           const struct location *at);

/* Joins `other` into `memory`, where two paths merge. `key` identifies the merge point. */
void cells_join(const struct environment *environment, cell_list *memory, const cell_list *other,
                uint64_t key);

cell_list cells_clone(const cell_list *memory);

#endif
