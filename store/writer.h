/* Builds a store beside its final place, and renames it there once it is whole. */
#ifndef STORE_WRITER_H
#define STORE_WRITER_H

#include "base/error.h"
#include "store/schema.h"

struct store;
struct store_writer;

/*
 * Starts a store that will be the folder `path`. Fails if something is there, unless that is a
 * store and `replace` is set. `error` takes every later failure too, and must outlive the writer.
 */
struct store_writer *store_writer_create(const char *path, bool replace, struct error *error);

/* The tables, for the caller to fill. */
struct model *store_writer_model(struct store_writer *writer);

/* The store so far, to read its finished series and their arguments. It stays the writer's. */
struct store *store_writer_store(struct store_writer *writer);

/* Adds a buffer whose figures are final, without holding it in memory. Its space must exist. */
buffer_id store_writer_add_buffer(struct store_writer *writer, struct buffer buffer);

/* Writes a whole table at once, from an array that stays the caller's: one of the rankings. */
void store_writer_put_table(struct store_writer *writer, enum table_id table, const void *rows,
                            size_t count);

string_id store_writer_string(struct store_writer *writer, struct slice text);

/* Keeps a list of arguments (args.h) without holding it in memory. An empty one gets the id 0. */
args_id store_writer_args(struct store_writer *writer, struct slice args);

/* A list that was kept, valid until the next call on the writer. */
struct slice store_writer_kept_args(struct store_writer *writer, args_id id);

/* Copies all the arguments of another store, with `shift` added to their ids. */
void store_writer_copy_args(struct store_writer *writer, struct store *source, args_id shift);

/* Copies the pack of another store as it is, with its series and arguments, but not its tables. */
void store_writer_copy_pack(struct store_writer *writer, struct store *source);

/* Writes the tables and publishes the store. Does nothing, and fails, if the error is set. */
bool store_writer_commit(struct store_writer *writer);

/* Releases the writer, and removes what it wrote unless that was committed. Takes NULL. */
void store_writer_close(struct store_writer *writer);

/* Removes the unfinished stores of all open writers: for fatal() to call. */
void store_writer_abandon(void);

#endif
