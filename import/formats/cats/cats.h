/* C.A.T.S. JSON, shared by the files that read its runtime form and DaCe's static form. */
#ifndef IMPORT_FORMATS_CATS_CATS_H
#define IMPORT_FORMATS_CATS_CATS_H

#include "base/map.h"
#include "import/formats/common/json_trace.h"
#include "import/input/json_events.h"

/* One dimension of a DaCe subset. A bound that is symbolic is UNKNOWN. */
struct dimension {
    uint64_t start;
    uint64_t end; /* inclusive */
    uint64_t step;
    bool single; /* one index */
};

struct subset {
    struct bytes text; /* "0:N - 1, 3" */
    uint32_t parts;    /* more than 1 in a union */
    uint32_t dimensions;
    struct dimension last;
    enum access_class access_class;
};

/* A name and a size in the "data" of a static allocation or deallocation. */
struct container {
    struct bytes name;
    uint64_t size;
};

enum cats_event_kind {
    CATS_ACCESS,
    CATS_SCOPE_ENTRY,
    CATS_SCOPE_EXIT,
    CATS_ALLOCATION,
    CATS_DEALLOCATION,
    CATS_STATIC_ACCESS,
    CATS_STATIC_ALLOCATION,
    CATS_STATIC_DEALLOCATION,
    CATS_UNKNOWN
};

struct cats_event {
    enum cats_event_kind kind; /* of `type`, once the event is whole */
    struct bytes type;
    struct bytes function;
    struct bytes file;
    struct bytes buffer_name;
    struct bytes buffer_id;
    struct bytes scope_id;
    struct bytes scope_type;
    struct bytes mode;
    uint64_t line;
    uint64_t column;
    uint64_t size; /* UNKNOWN if absent */
    bool conditional;
    VEC(struct container) containers;
    struct subset subset;
};

struct cats_function {
    string_id name; /* readable */
    bool runtime;
};

/* While events are read, a worker may translate them, and then owns all fields but `json`. */
struct cats_reader {
    struct sink *sink;
    struct json *json;
    struct moment now; /* the time is the number of accesses so far */
    space_id space;
    const struct cats_event *event; /* the one being translated */
    struct intern ids;              /* of scopes, and of buffers where they are no numbers */
    struct intern linker_names;     /* each with its row in `functions` */
    VEC(struct cats_function) functions;
    struct map live_names; /* how many blocks of each name, where names must serve as ids */
    struct bytes scratch;
};

/* event.c. An event that it gives has the members that its kind needs. */
extern const struct json_event_format cats_events;

/* Each translates `reader->event`, which is of its form. */
void cats_take_runtime_event(struct cats_reader *reader);
void cats_take_static_event(struct cats_reader *reader);

/* Each consumes the value of a member of the static form. */
void cats_read_containers(struct json *json, struct cats_event *event);
void cats_read_subset(struct json *json, struct subset *subset);
void cats_read_scope_trees(struct cats_reader *reader);

#endif
