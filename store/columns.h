/* Encodes a matrix of words column by column, in a form that zstd compresses well. */
#ifndef STORE_COLUMNS_H
#define STORE_COLUMNS_H

#include "base/bytes.h"

/* What a word is stored as a difference from. */
enum column_base {
    BASE_FIRST,    /* the column's first word: for ids, whose values recur */
    BASE_ABOVE,    /* the word above it: for values that change slowly */
    BASE_LEFT,     /* the word to its left: for an end beside its start */
    BASE_LAST_END, /* the second word of the row above: for a start that follows that end */
    BASE_COUNT
};

/* `rows` rows of `width` words, row after row. */
struct matrix {
    uint64_t *words;
    size_t rows;
    size_t width;
};

static inline uint64_t *matrix_row(const struct matrix *matrix, size_t row)
{
    return matrix->words + row * matrix->width;
}

/* Appends `matrix` to `out`. `bases` has an entry for each column; NULL means BASE_FIRST. */
void columns_encode(const struct matrix *matrix, const enum column_base *bases, struct bytes *out);

/*
 * Consumes one matrix from `rest`, giving it at least `least_width` columns: those that the writer
 * did not know are 0. The caller frees `matrix->words`, even when malformed data makes this fail.
 */
bool columns_decode(struct slice *rest, size_t least_width, struct matrix *matrix);

/* Decodes only the first `width` columns, at least two. `rest` is unusable afterwards. */
bool columns_decode_first(struct slice *rest, size_t width, struct matrix *matrix);

#endif
