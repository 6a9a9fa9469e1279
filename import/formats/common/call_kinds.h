/* What a call into MPI, a thread library or a GPU runtime does, judged by its name alone. */
#ifndef IMPORT_FORMATS_COMMON_CALL_KINDS_H
#define IMPORT_FORMATS_COMMON_CALL_KINDS_H

#include "base/slice.h"
#include "store/model.h"

/*
 * Whether `name` is a call of MPI, pthreads, CUDA, HIP or NCCL. If so, `*kind` becomes SITE_SYNC
 * for one that waits, SITE_COMMUNICATION for one that moves data, and else SITE_FUNCTION.
 */
bool call_kind_of(struct slice name, enum site_kind *kind);

#endif
