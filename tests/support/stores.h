/* Looks into a store for what no report prints. Results stay valid until the test ends. */
#ifndef TESTS_SUPPORT_STORES_H
#define TESTS_SUPPORT_STORES_H

#include "store/store.h"

/* Imports a trace, asserts that this succeeds, and opens the store. Once in a test. */
struct store *imported(const char *trace);

/* The first track with events that has this name and belongs to this rank, which may be UNKNOWN. */
track_id track_named(struct store *store, uint64_t rank, const char *name);

/* The text of all scopes of that name, each followed by a newline. */
const char *arguments_of(struct store *store, const char *name);

#endif
