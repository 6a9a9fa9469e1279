/* The host's side of a GPU's work: which threads drive a stream, and what their stacks mean. */
#ifndef VIEWS_GPU_HOSTS_H
#define VIEWS_GPU_HOSTS_H

#include "base/number.h"
#include "store/activity.h"
#include "views/data/stays.h"

enum {
    /* In nanoseconds: how far the clocks of a device and its host may disagree. */
    DEVICE_CLOCK_ERROR = 5000
};

/* What a stack of the host comes down to. Any part may be 0. */
struct host_place {
    context_id call;  /* the outermost library call below `scope` */
    context_id scope; /* the innermost of the user's code: a function, a range or an operator */
    site_id line;     /* the innermost line of the user's code */
    enum gpu_call gpu_call;
    enum activity activity;
    enum awaited awaits;
    bool awaits_ranks;
    bool frees; /* memory of a device, for which it first waits for that */
};

struct host_place host_place_of(const struct model *model, context_id context);

/* Equal for the places that host_place_label() and the line do not tell apart. */
uint64_t host_place_key(const struct model *model, const struct host_place *place);

/* "cudaMemcpy in aten::to". A call that merely launches is named only if no scope is. */
struct label host_place_label(const struct model *model, const struct host_place *place);

/* A call that gave a stream some work. `thread` is 0 if the trace does not link them. */
struct launch {
    track_id thread;
    position at;
    position end; /* of the call */
    context_id context;
};

struct launch launch_of(struct stays *stays, track_id stream, struct interval work);

/* A host is a process with threads. PyTorch gives its GPUs processes of their own. */
struct host_track {
    process_id host;
    track_id next;    /* of the same host */
    bool is_backward; /* PyTorch's autograd thread, for which the main thread waits unrecorded */
};

struct hosts {
    struct store *store;
    const struct model *model;
    struct stays stays;
    struct host_track *tracks; /* by id */
    track_id *first_track;     /* these two by process */
    track_id *main_thread;
    VEC(struct host_place) places;
    struct map place_of_context; /* + 1 */
};

/* Close the result. */
struct hosts hosts_open(struct store *store);
void hosts_close(struct hosts *hosts);

/* host_place_of(), remembered. */
struct host_place hosts_place(struct hosts *hosts, context_id context);

/* launch_of(), or on a stream without links a guess from the time since `idle_from`, in which
 * nothing ran. */
struct launch hosts_launch(struct hosts *hosts, track_id stream, struct interval work,
                           position idle_from);

/* The main thread of the host that a thread or stream belongs to, or 0. */
static inline track_id hosts_main_thread(const struct hosts *hosts, track_id track)
{
    return hosts->main_thread[hosts->tracks[track].host];
}

/*
 * What a thread waits for in the stay that it was last asked for: IDLE_SYNC, IDLE_COPY or
 * IDLE_RANK, with the time of that call in `*call`. IDLE_LAUNCH if it does not wait.
 */
enum idle_cause hosts_blocking(struct hosts *hosts, track_id thread, const struct stay *stay,
                               struct interval *call);

#endif
