/* The inside of a store and of its writer, private to store/. */
#ifndef STORE_STATE_H
#define STORE_STATE_H

#include "base/worker.h"
#include "store/buffer_groups.h"
#include "store/database.h"
#include "store/pyramid.h"
#include "store/roots.h"
#include "store/store.h"
#include "store/writer.h"

struct store {
    struct model model;
    struct nodes nodes;
    struct database *database;
    struct roots roots;
    char *path;
    char *pack_path;
    struct error read_error; /* a writer's store reports to the writer's error instead */

    /* Some that were read, by their row: a track's events have theirs all over the trace. */
    struct held_args {
        struct bytes content;
        size_t row; /* + 1 */
    } args_chunks[256];
    struct bytes converted_args;
};

/* Releases all but the struct itself. */
void store_release(struct store *store);

/* The steps of filling a store, which a writer and the migration share. */
void store_begin_tables(struct store *store);
buffer_id store_add_buffer(struct store *store, struct buffer_grouping *grouping,
                           struct buffer buffer);
void store_write_tables(struct store *store);

/* Work for the worker: a block for a tree, a tree to finish, or a short series that has no tree. */
struct write_task {
    struct series_key key;
    struct pyramid *pyramid;
    struct matrix items;
    struct known_activity *activities; /* of spans, by row, since a worker may not read the model */
};

typedef VEC(struct write_task) write_task_list;

/* A block that short series of one kind share, since a frame each would be mostly overhead. */
struct shared_block {
    VEC(uint64_t) words;
    root_list roots;
};

struct store_writer {
    struct store store;
    struct error *error;
    char *draft; /* the unfinished folder; NULL once published */
    bool replace;
    struct store_writer *next_open;
    struct bytes args;  /* the unfinished chunk */
    args_id first_args; /* the id of its first byte */
    struct buffer_grouping grouping;

    size_t pending_words; /* in all open series */
    size_t open_series;
    activity_cache activities;
    write_task_list gathered;
    size_t gathered_words;
    /* While a worker is busy, only it may touch the rest, the pack, the roots and the database. */
    struct worker *worker;
    write_task_list given;
    struct shared_block shared[SERIES_KIND_COUNT];
};

/* Writes out all finished series, so that they can be read. No worker may be hired. */
void series_flush(struct store_writer *writer);

/* Fills a store, whose pack is open, from the database of format 1 in its folder. */
bool migration_open(struct store *store, const char *database_path);

/* Appends, as typed arguments, a note of format 1. */
void migration_convert_note(struct slice note, struct bytes *args);

#endif
