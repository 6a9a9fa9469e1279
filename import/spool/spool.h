/* Sorts any number of fixed-size records in bounded memory, spilling under $TMPDIR. */
#ifndef IMPORT_SPOOL_SPOOL_H
#define IMPORT_SPOOL_SPOOL_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* The first member of every record. Records sort by these words in turn, then by arrival. */
struct spool_key {
    uint64_t group;
    uint64_t time;
    uint64_t tiebreak;
    uint64_t sequence;
};

enum {
    SPOOL_MAX_RECORD_SIZE = 256
};

struct spool;

/*
 * `record_size` is a multiple of 8. `budget` bounds the bytes that wait in memory, beside 1 MiB for
 * a worker. Disk failures go to `error`; once that is set, for any reason, the spool gives no more
 * records.
 */
struct spool *spool_create(size_t record_size, size_t budget, struct error *error);

/* Copies the record that starts with `record`. Not allowed after the first spool_next(). */
void spool_add(struct spool *spool, const struct spool_key *record);

/* The same without a copy: the caller sets every byte before the next call. */
void *spool_add_in_place(struct spool *spool);

/* The next record, which is the caller's until the next call; NULL after the last one. */
void *spool_take(struct spool *spool);

/* The same into the record that starts with `record`. */
bool spool_next(struct spool *spool, struct spool_key *record);

/* The number of records added. */
uint64_t spool_count(const struct spool *spool);

/* Takes NULL. */
void spool_close(struct spool *spool);

#endif
