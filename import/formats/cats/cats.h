/* C.A.T.S. JSON, shared by the files that read its runtime form and DaCe's static form. */
#ifndef IMPORT_FORMATS_CATS_CATS_H
#define IMPORT_FORMATS_CATS_CATS_H

#include "base/map.h"
#include "import/formats/common/json_trace.h"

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
    string_id name;
    uint64_t size;
};

/* Members may come in any order, so an event is gathered whole before it is translated. */
struct cats_event {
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

struct cats_reader {
    struct sink *sink;
    struct json json;
    struct moment now; /* the time is the number of accesses so far */
    space_id space;
    struct cats_event event;
    struct intern ids;          /* of scopes, and of buffers where they are no numbers */
    struct intern linker_names; /* each with its row in `functions` */
    VEC(struct cats_function) functions;
    struct map live_names; /* how many blocks of each name, where names must serve as ids */
    struct bytes scratch;
};

/* Translates the gathered event if it is of the runtime form. Returns whether it was. */
bool cats_runtime_event(struct cats_reader *reader);

/* The same for the static form. */
bool cats_static_event(struct cats_reader *reader);

/* Each consumes the value of a member of the static form. */
void cats_read_containers(struct cats_reader *reader);
void cats_read_subset(struct cats_reader *reader);
void cats_read_scope_trees(struct cats_reader *reader);

#endif
