/* Builds a store beside its final place, and renames it there once it is whole. */
#ifndef STORE_WRITER_H
#define STORE_WRITER_H

#include "base/error.h"
#include "store/model.h"

struct store_writer;

/*
 * Starts a store that will be the folder `path`. Fails if something is there, unless that is a
 * store and `replace` is set. `error` takes every later failure too, and must outlive the writer.
 */
struct store_writer *store_writer_create(const char *path, bool replace, struct error *error);

/* The tables, for the caller to fill. */
struct model *store_writer_model(struct store_writer *writer);

/* Keeps `text` without holding it in memory. Gives the id 0 for an empty text. */
note_id store_writer_note(struct store_writer *writer, struct slice text);

/* Keeps a chunk of notes from another store. Gives the new id of the first. */
note_id store_writer_note_chunk(struct store_writer *writer, struct slice notes);

/* Writes the tables and publishes the store. Does nothing, and fails, if the error is set. */
bool store_writer_commit(struct store_writer *writer);

/* Releases the writer, and removes what it wrote unless that was committed. Takes NULL. */
void store_writer_close(struct store_writer *writer);

/* Removes the unfinished store of the writer that is open, if any: for fatal() to call. */
void store_writer_abandon(void);

#endif
