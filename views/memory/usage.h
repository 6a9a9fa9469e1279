/* The peak footprint, peak RSS and memory limit of each rank, host or device. */
#ifndef VIEWS_MEMORY_USAGE_H
#define VIEWS_MEMORY_USAGE_H

#include "base/number.h"
#include "store/writer.h"
#include "views/data/query.h"
#include "views/memory/level_sum.h"

enum usage_grouping {
    USAGE_BY_RANK, /* a process without a rank has a row of its own */
    USAGE_BY_HOST,
    USAGE_BY_DEVICE,
    USAGE_GROUPING_COUNT
};

/* Any value may be UNKNOWN. */
struct usage {
    struct label name;
    enum usage_grouping grouping;
    process_id process; /* of a host: its first */
    string_id host;
    space_id space; /* the one with the highest peak, or 0 */
    uint64_t ranks; /* 0 where its processes have none */
    uint64_t peak;  /* of the tracked bytes in all its spaces together */
    position peak_at;
    uint64_t resident;      /* peak RSS; of a device, the most that its allocator reserved */
    uint64_t limit;         /* of a device, its capacity */
    uint64_t limit_sharers; /* the rows of this grouping that count against the same limit */
    addend_list tracked;
    addend_list residents;
};

typedef VEC(struct usage) usage_list;

/* The rows that have chosen tracks, for the query's range, the largest first. */
usage_list usage_compute(struct store *store, const struct query *query,
                         enum usage_grouping grouping);

void usage_list_free(usage_list *list);

/* Stores the peaks of all ranks and hosts over the whole run. */
void usage_write_rankings(struct store_writer *writer, struct rankings *rankings);

/* The greater of the tracked peak and the peak RSS; 0 if neither is known. */
uint64_t usage_bytes(const struct usage *usage);

/* Those bytes in percent of the limit; NAN if there is none, or if other rows share it. */
double usage_percent(const struct usage *usage);

/* Whether usage is so near the limit that the job risks an OOM kill. */
bool usage_is_critical(const struct usage *usage);

/* The row that comes nearest to its limit, or NULL if none has one of its own. */
const struct usage *usage_fullest(const usage_list *list);

/* Appends "node7 (128 ranks) peaks at 256.0 GiB allocated and ...". */
void usage_append_sentence(const struct usage *usage, struct bytes *out);

/* The query's range, cut to the trace's. */
struct interval usage_range(const struct model *model, const struct query *query);

#endif
