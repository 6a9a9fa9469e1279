/* Chrome Trace Event JSON, shared by the files that read it. */
#ifndef IMPORT_FORMATS_CHROME_CHROME_H
#define IMPORT_FORMATS_CHROME_CHROME_H

#include "base/map.h"
#include "import/formats/common/json_trace.h"
#include "import/input/json_events.h"

#define NO_TIME INT64_MIN

enum {
    MICROSECONDS_SCALE = 3 /* the power of ten that makes nanoseconds of them */
};

struct chrome_event {
    char phase; /* NUL if absent */
    struct bytes name;
    struct bytes category;
    struct bytes pid; /* ids are kept as text: they may be words, or pass 64 bits */
    struct bytes tid;
    struct bytes id;
    struct bytes frame; /* of a sample: its id in "stackFrames" */
    struct bytes weight;
    bool is_empty;
    bool lost_arguments;
    bool id_is_local;
    bool binds_to_enclosing;
    bool flows_in;
    bool flows_out;
    int64_t time; /* nanoseconds, or NO_TIME */
    int64_t duration;
    int64_t thread_duration;
    struct bytes arguments; /* see store/args.h */
};

/* An open allocator call in a uftrace trace. */
struct allocator_call {
    string_id function;
    uint64_t arguments[2];
    size_t argument_count;
};

/* What metadata events say of a process or thread. They may come before or after its events. */
struct chrome_label {
    string_id name;
    string_id extra; /* a process's labels */
    int64_t sort_index;
};

struct chrome_process {
    process_id id;
    string_id pid;
};

struct chrome_thread {
    track_id track;
    string_id pid;
    string_id tid;
};

/* Saves looking up a thread's ids as strings. */
struct recent_thread {
    uint64_t pid;
    uint64_t tid;
    track_id track;
};

/* The site that a name had when it was last seen, and the kind that was asked for. */
struct named_site {
    enum site_kind kind;
    site_id site;
};

enum chrome_role {
    ROLE_NONE,
    ROLE_ON_STREAM,
    ROLE_ANNOTATION, /* of a stream */
    ROLE_RUNTIME,    /* a call of CUDA or its like */
    ROLE_PYTHON
};

/* What a category says of its scopes. */
struct chrome_category {
    enum site_kind kind;
    enum chrome_role role;
};

/* The space of one of PyTorch's devices, as a thread names it. */
struct chrome_device {
    track_id track;
    space_id space;
    int64_t type;
    int64_t id;
};

/* A member of "stackFrames". */
struct chrome_frame {
    uint32_t parent; /* its id in `frame_ids`, or 0 */
    site_id site;    /* 0 once `context` is known */
    context_id context;
};

/* While events are read, a worker may translate them, and then owns all fields but `json`. */
struct chrome_reader {
    const struct reading *reading;
    struct sink *sink;
    struct json *json;
    const struct chrome_event *event; /* the one being translated */
    VEC(struct named_site) site_of_name;
    struct bytes category; /* the last one, with what it means */
    struct chrome_category meaning;
    bool has_correlations;    /* launches are linked by that argument, and not by their flows */
    VEC(uint64_t) capacities; /* by device */
    struct recent_thread recent[512]; /* by a hash of the ids */
    struct map track_of_thread;       /* by the strings of pid and tid */
    VEC(struct chrome_thread) threads;
    struct map is_known_process;
    VEC(struct chrome_process) processes;
    struct map label_of_thread; /* index + 1; a process has the tid 0 */
    VEC(struct chrome_label) labels;
    VEC(struct allocator_call) calls; /* by track */
    struct moment last_span;
    struct chrome_device last_device;
    struct spool *samples; /* NULL until there is one */
    struct intern frame_ids;
    VEC(struct chrome_frame) frames; /* by id in `frame_ids` */
    struct bytes scratch;
};

/* chrome.c: a json_event_taker for a chrome_reader and a chrome_event. */
void chrome_take_event(void *subject, void *gathered);

/* event.c */

extern const struct json_event_format chrome_events;

/* The value of a scalar argument; empty if there is none. */
struct slice chrome_argument(const struct chrome_event *event, const char *key);

/* raw.c. Each consumes a value up to what follows it in an event, whatever it holds. */

void chrome_take_raw_name(struct json *json, struct bytes *name);
bool chrome_skip_raw_arguments(struct json *json);

/* samples.c */

/* Consumes the value of "samples", and that of "stackFrames". They may come in either order. */
void chrome_read_samples(struct chrome_reader *reader);
void chrome_read_frames(struct chrome_reader *reader);

/* Keeps the current event as a sample. */
void chrome_take_sample(struct chrome_reader *reader);

/* Reports the samples under their stacks, and releases both. */
void chrome_finish_samples(struct chrome_reader *reader);

/* threads.c */

/* The process and the track of the current event, each defined on first use. */
process_id chrome_process(struct chrome_reader *reader);
track_id chrome_track(struct chrome_reader *reader);

/* Keeps what an M event says, for chrome_label_tracks(). */
void chrome_take_metadata(struct chrome_reader *reader);

/* Names the processes and tracks, and gives them all `rank` unless that is UNKNOWN. */
void chrome_label_tracks(struct chrome_reader *reader, uint64_t rank);

/* gpu.c */

struct chrome_category chrome_category_named(const char *name);

/* The kind of a B or X event's scope. It may move the scope to another track, or link it. */
enum site_kind chrome_place_scope(struct chrome_reader *reader, struct moment *moment);

/* Returns false unless the current event is a point of a flow from a launch to its work. */
bool chrome_take_launch_flow(struct chrome_reader *reader);

/* Consumes the value of "deviceProperties", which chrome_finish_devices() gives to the spaces. */
void chrome_read_devices(struct chrome_reader *reader);
void chrome_finish_devices(struct chrome_reader *reader);

/* Fills in what the name of the current event tells, such as "train.py(42): forward". */
void chrome_locate_python_frame(struct chrome_reader *reader, struct site *site);

/* memory.c */

/* Counts the allocation that PyTorch's "[OutOfMemory]" instant stands for. */
void chrome_take_failed_allocation(struct chrome_reader *reader, track_id track);

/* PyTorch's "[memory]" instant. Returns false if its arguments are not as PyTorch writes them. */
bool chrome_take_memory_event(struct chrome_reader *reader, struct moment moment);

/* Each looks at a B or E event for an allocator's call whose arguments uftrace has captured. */
void chrome_begin_call(struct chrome_reader *reader, struct moment moment, string_id name);
void chrome_end_call(struct chrome_reader *reader, struct moment moment, string_id name);

/* Whether a scope of this name is an allocator, so that its caller should name the buffer. */
bool chrome_is_allocator(struct slice name);

#endif
