/* The sort behind a spool. It takes and gives arrays of records, each of `width` words. */
#ifndef IMPORT_SPOOL_EXTERNAL_SORT_H
#define IMPORT_SPOOL_EXTERNAL_SORT_H

#include "import/spool/coding.h"

struct external_sort;

/* `budget` and `error` are as for spool_create(). */
struct external_sort *external_sort_create(size_t width, size_t budget, struct error *error);

void external_sort_add(struct external_sort *sort, const record_word *records, size_t count);

/* Gives the next records in order, and returns how many: fewer than `most` only at the end. */
size_t external_sort_take(struct external_sort *sort, record_word *records, size_t most);

void external_sort_close(struct external_sort *sort);

#endif
