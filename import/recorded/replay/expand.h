/* Expands runs and string operations into single accesses. */
#ifndef IMPORT_RECORDED_REPLAY_EXPAND_H
#define IMPORT_RECORDED_REPLAY_EXPAND_H

#include "import/recorded/replay/replay.h"

/* A modify comes as a read and then a write. */
typedef void (*access_function)(void *context, const struct operation *operation, uint64_t address,
                                bool write);

/* Asked now and then, since one loop may take hours. False ends the expansion. */
typedef bool (*expansion_poll)(void *context);

static inline bool expansion_goes_on(uint64_t step, expansion_poll keep_going, void *context)
{
    return (step + 1) % (1 << 16) || keep_going(context);
}

static inline void expand_access(const struct operation *operation, uint64_t address,
                                 access_function take, void *context)
{
    if (operation_reads(operation))
        take(context, operation, address, false);
    if (operation_writes(operation))
        take(context, operation, address, true);
}

static inline void expand_run(const struct linear_run *run, access_function take,
                              expansion_poll keep_going, void *context)
{
    for (uint64_t trip = 0;
         trip < run->trips && run->accesses.count && expansion_goes_on(trip, keep_going, context);
         trip++)
        vec_each (const struct linear_access, access, &run->accesses)
            expand_access(access->operation, access->address + trip * (uint64_t)access->stride,
                          take, context);
}

/* The accesses inside memset and memcpy are not known, so those calls yield none. */
static inline void expand_string(const struct replay_string *string, access_function take,
                                 expansion_poll keep_going, void *context)
{
    const struct operation *operation = string->operation;
    for (uint64_t at = 0; at < string->count && !string_is_by_library(string) &&
                          expansion_goes_on(at, keep_going, context);
         at++) {
        const uint64_t offset = at * operation->width;
        if (operation->code == OPERATION_COPY)
            take(context, operation, string->source + offset, false);
        take(context, operation, string->destination + offset, operation_writes(operation));
        if (operation->code == OPERATION_MATCH)
            take(context, operation, string->source + offset, false);
    }
}

#endif
