/* Sorts the records that a spool holds in memory. */
#ifndef IMPORT_SPOOL_ORDER_H
#define IMPORT_SPOOL_ORDER_H

#include "import/spool/coding.h"

/* The indexes of `count` records of `width` words, by key and then by index. The caller frees. */
uint32_t *order_of_records(const record_word *records, size_t width, uint32_t count);

#endif
