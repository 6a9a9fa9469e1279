/* The recorder's end of the channel. */
#ifndef COLLECT_X86_DRAIN_H
#define COLLECT_X86_DRAIN_H

#include "base/number.h"
#include "collect/x86/channel.h"
#include "collect/x86/output.h"

struct drain {
    int file;
    uint32_t counters;
    struct channel *channel;
    const struct stream *streams[MOST_STREAMS]; /* mapped as they appear */
    uint32_t copied[MOST_STREAMS];              /* up to which cursor */
};

/* `drain` starts zeroed. It lasts as long as the process. */
bool drain_open(struct drain *drain, uint32_t counters, struct error *error);

/* What the program must find in CHANNEL_VARIABLE. */
struct label drain_path(const struct drain *drain);

/* Copies out the records of all queued notices. Returns whether there were any. */
bool drain_announced(struct drain *drain, struct output *output);

/* Copies out everything, once the program has ended. */
void drain_rest(struct drain *drain, struct output *output);

#endif
