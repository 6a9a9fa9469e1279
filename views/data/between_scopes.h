/* What a thread does where a trace shows no scope of the program's. */
#ifndef VIEWS_DATA_BETWEEN_SCOPES_H
#define VIEWS_DATA_BETWEEN_SCOPES_H

#include "store/store.h"

/*
 * Whether the collector recorded only a thread's library calls, and not the code that makes them.
 * The time between scopes is then computation, unless the thread only asks after a GPU.
 */
bool track_computes_between_scopes(struct store *store, track_id track);

/* Whether a scope around a whole thread is where an OpenMP worker waits for work. */
bool scope_is_pool_of_workers(struct store *store, track_id track, context_id context);

#endif
