/*
 * An import that several processes share. Each member reads some of the traces, or of an archive's
 * locations, into a store of its own: a part. The parts are then merged.
 * All must be given the same request, and see the same files.
 */
#ifndef IMPORT_PARALLEL_PARALLEL_IMPORT_H
#define IMPORT_PARALLEL_PARALLEL_IMPORT_H

#include "import/import.h"
#include "import/parallel/group.h"

/*
 * import_traces(), as one member. If any member fails, all do, with the first one's message, and
 * nothing is left behind.
 */
bool parallel_import(const struct import_group *group, const struct import_request *request,
                     const char *store_path, bool replace, struct error *error);

/* The same with `size` processes forked on this machine, or fewer if a fork fails. */
bool parallel_import_local(unsigned size, const struct import_request *request,
                           const char *store_path, bool replace, struct error *error);

/* Whether every trace can be read from any process, and more than once, which a pipe cannot. */
bool parallel_import_can_read(const struct import_request *request);

#endif
