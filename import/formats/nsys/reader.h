/* The state that the files of the Nsight Systems format share. Without SQLite, they are empty. */
#ifndef IMPORT_FORMATS_NSYS_READER_H
#define IMPORT_FORMATS_NSYS_READER_H

#include "base/map.h"
#include "import/formats/common/sqlite_file.h"

#ifdef HAVE_SQLITE3

struct nsys_reader {
    const struct reading *reading;
    struct sink *sink;
    struct error *error;
    sqlite3 *database;
    sqlite3_stmt *string_lookup;
    unsigned steps_done; /* these two measure progress */
    unsigned step_count;
    struct map process_of_id;    /* by globalPid */
    struct map track_of_thread;  /* by globalTid */
    struct map named_by_program; /* the tracks that NVTX has named */
    struct map name_of_kernel;   /* by the ids of its two names */
    int64_t latest_time;
    struct map args_of_hash; /* by hash: a kernel's launches mostly have the same arguments */
    uint64_t last_pair_id;   /* of flows and async spans */
    struct bytes name;
    struct bytes args;
};

/* The rows that a query asks for. Exports differ in their tables, and in the columns of those. */
struct nsys_query {
    const char *table;
    const char *const *columns; /* then NULL. One that the table lacks gives NULL in every row */
    const char *order;          /* for ORDER BY, or NULL */
    int required;               /* how many of the first columns the table must have */
    bool distinct;
    /* Adds two columns: the globalTid and the start of the runtime call that caused the row. */
    bool with_caller;
};

struct nsys_rows {
    struct nsys_reader *reader;
    const char *table;
    sqlite3_stmt *statement; /* NULL if there are no more rows */
    uint64_t row;            /* from 1, for messages */
};

/* database.c */

/* Opens the input, and checks that it is an export. Close it even on failure. */
bool nsys_open(struct nsys_reader *reader);
void nsys_close(struct nsys_reader *reader);

/* rows.c */

/* Whether there is such a table with such a column or, for NULL, with any. */
bool nsys_has_column(struct nsys_reader *reader, const char *table, const char *column);

/* Starts a query. A table that is not there has no rows. Call nsys_next() until it fails. */
struct nsys_rows nsys_select(struct nsys_reader *reader, const struct nsys_query *query);

/* Moves to the next row. At the end, or once the reader has failed, it releases the query. */
bool nsys_next(struct nsys_rows *rows);

/* Releases a query before its end. */
void nsys_stop(struct nsys_rows *rows);

/* The values of the current row. NULL gives 0 or empty text. Text is valid until the next row. */
bool nsys_is_null(const struct nsys_rows *rows, int column);
int64_t nsys_integer(const struct nsys_rows *rows, int column);
struct slice nsys_text(const struct nsys_rows *rows, int column);

/* A time. One that is absent or out of range fails the reader, and gives 0. */
int64_t nsys_time(const struct nsys_rows *rows, int column);

/*
 * The string whose id a column holds, valid until the next call. Strings are fetched one by one
 * because their table also holds the user's environment, which must not reach the store.
 */
struct slice nsys_string(const struct nsys_rows *rows, int column);

/* tracks.c. Each takes a globalTid or a globalPid, and defines what it gives on first use. */

process_id nsys_process(struct nsys_reader *reader, int64_t global_id);
track_id nsys_thread(struct nsys_reader *reader, int64_t global_id);
track_id nsys_stream(struct nsys_reader *reader, int64_t global_id, int64_t device, int64_t stream);

/* Names the processes and threads that have events, and puts them on the wall clock. */
void nsys_label_tracks(struct nsys_reader *reader);

/* scopes.c */

/* A scope of that kind and name, with `reader->args` as its arguments, which it then empties. */
struct sink_scope nsys_scope(struct nsys_reader *reader, enum site_kind kind, struct slice name,
                             bool runtime);

/* Reports the current row, whose first two columns are its start and end, as a scope. */
void nsys_add_span(const struct nsys_rows *rows, track_id track, const struct sink_scope *scope);

/* Each translates some tables. */

void nsys_read_ranges(struct nsys_reader *reader);        /* ranges.c */
void nsys_read_runtime_calls(struct nsys_reader *reader); /* scopes.c */
void nsys_read_library_calls(struct nsys_reader *reader);
void nsys_read_kernels(struct nsys_reader *reader); /* gpu.c */
void nsys_read_transfers(struct nsys_reader *reader);
void nsys_read_allocations(struct nsys_reader *reader);
void nsys_read_capacities(struct nsys_reader *reader);
void nsys_read_samples(struct nsys_reader *reader); /* samples.c */

#endif
#endif
