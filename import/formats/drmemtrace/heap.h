/* The function markers of `-record_heap`, turned into allocations. */
#ifndef IMPORT_FORMATS_DRMEMTRACE_HEAP_H
#define IMPORT_FORMATS_DRMEMTRACE_HEAP_H

#include "base/map.h"
#include "import/instructions/code.h"

enum function_marker {
    MARKER_FUNCTION = 4,
    MARKER_RETURN_ADDRESS = 5,
    MARKER_ARGUMENT = 6,
    MARKER_RESULT = 7
};

struct allocator;

/* The allocator call that one thread is in. A zeroed one is in none. */
struct heap_call {
    uint64_t marked_function; /* the function that the latest markers refer to */
    const struct allocator *allocator;
    uint64_t function;
    uint64_t caller;
    uint64_t arguments[2];
    size_t argument_count;
    bool entering; /* the next instruction is the allocator's first */
};

/* Finds the allocators in the text of funclist.log. The caller frees the map. */
struct map heap_find_allocators(struct slice log);

/* Takes a marker of the current thread of `code`. Returns whether it completed an allocation. */
bool heap_take_marker(struct heap_call *call, const struct map *allocators, struct code *code,
                      enum function_marker kind, uint64_t value);

#endif
