/*
 * The names and texts of particular collectors that stores keep as they came. Existing stores must
 * stay readable, so the importer cannot normalise them; views ask here instead.
 */
#ifndef STORE_QUIRKS_H
#define STORE_QUIRKS_H

#include "store/model.h"

/* Where the samples of `catscope record` give no stack for some time. */
#define UNSAMPLED_SCOPE "(not sampled)"
#define OFF_PROCESSOR_SCOPE "(off processor)"
#define RECORDER_SCOPE "(catscope)"

/*
 * Those samples are scopes in a store. They are also samples of this event, whose weight is their
 * time, and whose innermost site is mostly their statement.
 */
#define LINE_TIME_EVENT "(time by line)"

static inline bool event_is_line_time(const struct model *model, string_id event)
{
    return strcmp(model_string(model, event), LINE_TIME_EVENT) == 0;
}

/* Whether a collector wraps each thread in this scope, so that its name says nothing. */
bool scope_is_placeholder(const char *name);

/* Whether it is a placeholder that also covers the time in which OpenMP workers wait for work. */
bool scope_includes_idle_workers(const char *name);

/* Whether a collector adds this scope to the trace of any program. */
bool scope_is_from_collector(const char *name);

/* The argument that holds the number which the importer has taken from a step's name. */
#define STEP_ARGUMENT "step"

/* An annotation of one iteration of a program's main loop: "ProfilerStep#5", "iteration 3". */
struct step_name {
    struct slice stem; /* the name without its number */
    uint64_t number;   /* UNKNOWN if it has none */
    bool is_epoch;     /* which holds steps of its own */
};

bool site_names_step(const struct model *model, const struct site *site, struct step_name *step);

/* Where counted cycles come from. Both are false for a trace without them. */
bool model_is_from_hardware_counters(const struct model *model);
bool model_is_from_simulator(const struct model *model);

/* Whether the last values of its counters describe an allocator: PyTorch's snapshots. */
bool model_is_allocator_snapshot(const struct model *model);

/* Whether each line has a cost of its own: from our runtime's samples, or from Callgrind. */
bool model_has_costs_by_line(const struct model *model);

/* The event whose weights are the numbers of calls, beside the costs that Callgrind counts. */
#define CALLS_EVENT "function calls"

/* Whether a track holds the counts of all cores added up. Only for counted cycles. */
bool track_name_is_all_cores(const char *name);

enum gpu_copy {
    GPU_COPY_NONE, /* no copy between host and device */
    GPU_COPY_TO_DEVICE,
    GPU_COPY_TO_HOST
};

enum gpu_copy gpu_copy_direction(const struct model *model, context_id context);

/* Whether a copy is within a device or between two. */
bool gpu_copy_is_among_devices(const struct model *model, context_id context);

/* The names of the markers of an allocation that a device refused: Kineto's, and the snapshots'. */
#define KINETO_OUT_OF_MEMORY "[OutOfMemory]"
#define OUT_OF_MEMORY_MARKER "out of memory"

/* Whether the host memory of a copy is known not to be pinned. */
bool gpu_copy_is_pageable(const struct model *model, context_id context);

#endif
