/* The tables of a store and their fields, private to store/. */
#ifndef STORE_SCHEMA_H
#define STORE_SCHEMA_H

#include "store/model.h"

/* Their order has no meaning; a store knows them by name. */
enum table_id {
    TABLE_STRINGS,
    TABLE_OVERVIEW,
    TABLE_SITES,
    TABLE_CONTEXTS,
    TABLE_PROCESSES,
    TABLE_TRACKS,
    TABLE_SPACES,
    TABLE_BUFFERS,
    TABLE_PATTERNS,
    TABLE_EDGES,
    TABLE_SAMPLE_TOTALS,
    TABLE_MESSAGE_TOTALS,
    TABLE_REPAIRS,
    TABLE_WARNINGS,
    TABLE_SERIES,
    TABLE_NOTE_CHUNKS,
    TABLE_LOOP_PAIRS,
    TABLE_DEAD_GAPS,
    TABLE_DELAYS,
    TABLE_CACHE_LEVELS,
    TABLE_CACHE_COUNTS,
    TABLE_MISS_CURVE,
    TABLE_OVERLAP_WINDOWS,
    TABLE_FILE_USES,
    TABLE_PROCESSOR_USES,
    TABLE_THREAD_STATES,
    TABLE_AWAITED_PEERS,
    TABLE_COMMUNICATOR_USES,
    TABLE_COUNT
};

struct field {
    size_t offset;
    size_t size;
    uint64_t limit;       /* if not 0, values lie below it */
    enum table_id target; /* unless TABLE_COUNT, values are ids in that table */
    bool is_count;        /* or, with this, only lie below its number of rows */
};

struct table_schema {
    const char *name;
    const struct field *fields;
    size_t field_count;
    size_t row_size;
    size_t model_offset; /* of its vector */
    size_t first_row;    /* 1 where the blank row is left out */
};

extern const struct table_schema table_schemas[TABLE_COUNT];

#endif
