/*
 * The one description of every table and series: for each field its name, its type, the table that
 * it refers to and how it merges. rows.h derives encoding, validation and merging from it.
 */
#ifndef STORE_SCHEMA_H
#define STORE_SCHEMA_H

#include "store/columns.h"
#include "store/model.h"

/* A store knows them by name. A row that others join by comes before those. */
enum table_id {
    TABLE_STRINGS,
    TABLE_SITES,
    TABLE_CONTEXTS,
    TABLE_PROCESSES,
    TABLE_TRACKS,
    TABLE_SPACES,
    TABLE_BUFFER_GROUPS,
    TABLE_BUFFERS,
    TABLE_PATTERNS,
    TABLE_EDGES,
    TABLE_SAMPLE_TOTALS,
    TABLE_MESSAGE_TOTALS,
    TABLE_REPAIRS,
    TABLE_WARNINGS,
    TABLE_ARGS_CHUNKS,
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
    TABLE_SITE_PROFILES,
    TABLE_CALL_NODES,
    TABLE_TRACK_PARTS,
    TABLE_USAGE_PEAKS,
    TABLE_GPU_USES,
    TABLE_GPU_IDLES,
    TABLE_GPU_GAPS,
    TABLE_GPU_LAUNCHES,
    TABLE_OVERVIEW,
    TABLE_COUNT
};

enum field_type {
    FIELD_NUMBER, /* unsigned; may be UNKNOWN */
    FIELD_SIGNED,
    FIELD_REAL,
    FIELD_FLAG,
    FIELD_ENUM,
    FIELD_ID,       /* a row of `target` */
    FIELD_DEPTH,    /* of a stack, and so below the number of contexts */
    FIELD_POSITION, /* may be UNKNOWN, unless it has a limit */
    FIELD_SEQUENCE, /* the number of a memory event, from 1; 0 for none */
    FIELD_ARGS      /* an args_id */
};

/* What becomes of a field when two rows with equal keys become one. */
enum merge_rule {
    MERGE_FIRST, /* the first value that is not 0 */
    MERGE_KEY,   /* the rows of a table without any are never joined */
    MERGE_SUM,
    MERGE_MIN, /* of flags: all */
    MERGE_MAX, /* of flags: any */
    MERGE_LEAD /* that of the row that the table's `leads` prefers */
};

struct field {
    const char *name;
    size_t offset;
    size_t size;
    enum field_type type;
    enum table_id target;
    uint64_t limit; /* if not 0, values lie below it */
    enum merge_rule merge;
    enum column_base base;
    bool is_common;  /* of a buffer: its group has the same field, and only that is stored */
    bool is_derived; /* set as a store is written; so never copied */
};

struct schema {
    const char *name;
    const struct field *fields;
    size_t field_count;
    size_t row_size;

    /* Of a table. */
    size_t model_offset;
    const void *blank; /* its row 0, if ids refer to it and 0 means none */
    bool (*leads)(const void *row, const void *other);
    bool is_derived; /* from other tables, as a store is written; so never copied */

    /* Of a series. */
    bool row_is_string;
    enum table_id owner;
};

extern const struct schema table_schemas[TABLE_COUNT];
extern const struct schema series_schemas[SERIES_KIND_COUNT];
extern const struct schema series_root_schema;

#endif
