/*
 * What a thread does while it is in a scope: the components of a cycle stack. Activities are
 * derived from site names and kinds alone, so the importer and the views agree, for old stores too.
 */
#ifndef STORE_ACTIVITY_H
#define STORE_ACTIVITY_H

#include "store/model.h"

enum activity {
    ACTIVITY_COMPUTE,
    ACTIVITY_COMMUNICATION,
    ACTIVITY_SYNC,
    ACTIVITY_IMBALANCE, /* only ever part of a call's time; the importer computes it */
    ACTIVITY_IO,
    ACTIVITY_IDLE,
    ACTIVITY_DESCHEDULED, /* taken out of the others, where the source has processor uses */
    ACTIVITY_COUNT
};

/* Whom a scope may have to wait for. */
enum awaited {
    AWAITS_NOBODY,
    AWAITS_THREADS,    /* a barrier within the process */
    AWAITS_ALL_RANKS,  /* a collective that no rank leaves before all have entered */
    AWAITS_SOME_RANKS, /* a rooted collective, which some ranks may leave at once */
    AWAITS_SENDER,
    AWAITS_TEAM_AFTER, /* a parallel region whose closing barrier was not recorded */
    AWAITS_THREAD_END  /* a join */
};

static inline bool site_is_communication_or_sync(const struct site *site)
{
    return site->kind == SITE_COMMUNICATION || site->kind == SITE_SYNC;
}

/* Whether a scope on a stream is a kernel, a copy or a memset. Any other only labels a time. */
static inline bool site_is_gpu_work(const struct site *site)
{
    return site->kind == SITE_KERNEL || site->kind == SITE_COMMUNICATION;
}

/* Whether a visit to a context adds its length to the `busy` time of a track. */
bool context_makes_busy(const struct model *model, const struct track *track, context_id context);

/* Whether a kernel is one of NCCL's or RCCL's. */
bool kernel_communicates(struct slice name);

enum gpu_call {
    GPU_CALL_NONE, /* no call of CUDA or HIP */
    GPU_CALL_LAUNCH,
    GPU_CALL_COPY,
    /* The rest give the device no work. */
    GPU_CALL_SYNC, /* it waits for the device, as a free does too */
    GPU_CALL_ALLOCATE,
    GPU_CALL_OTHER
};

enum gpu_call gpu_call_named(struct slice name);

struct library_call {
    enum site_kind kind; /* as the profile shows it */
    enum activity activity;
    enum awaited awaits;
};

/* Recognises a call of MPI, pthreads, CUDA, HIP or NCCL. */
bool call_of_library(struct slice name, struct library_call *call);

/* Recognises the OpenMP constructs that wait. */
bool call_of_openmp(struct slice name, struct library_call *call);

/* Recognises all that the two above do, and also I/O and sleep calls. */
bool call_named(struct slice name, struct library_call *call);

/* Whether it is a form of MPI_Init or MPI_Finalize. */
bool call_starts_or_ends_mpi(struct slice name);

/* Whether a library's function or module is only the layer that leads to an MPI or OpenMP call. */
bool call_is_binding(struct slice name);

struct context_activity {
    enum activity activity; /* of the context's exclusive time */
    enum awaited awaits;
    context_id call;    /* itself, or the library call that encloses it */
    bool in_library;    /* its callees count as part of it */
    bool runs_own_code; /* a wait in which the thread does other work, as a barrier runs tasks */
};

/* The activity of each context, by id. The caller frees the result. */
struct context_activity *context_activities_of(const struct model *model);

struct known_activity {
    uint8_t own;   /* an enum activity */
    uint8_t outer; /* that of its parent */
    bool in_library;
    bool is_known;
};

/* The activities of single contexts, worked out as they are asked for. A zeroed one is empty. */
typedef VEC(struct known_activity) activity_cache;

/* Private to activity_of(). */
struct known_activity activity_find(activity_cache *cache, const struct model *model,
                                    context_id context);

static inline struct known_activity activity_of(activity_cache *cache, const struct model *model,
                                                context_id context)
{
    const bool is_known = context < cache->count && cache->items[context].is_known;
    return is_known ? cache->items[context] : activity_find(cache, model, context);
}

/* The name in reports, which is never changed. */
const char *activity_name(enum activity activity);

/*
 * Sources that count cycles give the parts of their cycle stack as samples. The event's name is
 * this prefix followed by the unit, and the sample's innermost site names the part.
 */
#define STATED_PARTS_EVENT "stack:"

/* The instructions that go with stated parts are samples of this event. */
#define STATED_INSTRUCTIONS_EVENT "stack instructions"

#endif
