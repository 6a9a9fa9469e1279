/*
 * Reads a Python pickle of protocol 2 to 5 as data: an opcode that would import or call anything is
 * an error. Containers are not kept. The caller sees each as it is filled, and leaves an id for it.
 */
#ifndef IMPORT_FORMATS_TORCH_SNAPSHOT_PICKLE_H
#define IMPORT_FORMATS_TORCH_SNAPSHOT_PICKLE_H

#include "base/intern.h"
#include "import/formats/torch_snapshot/memo.h"
#include "import/input/input.h"

enum pickle_kind {
    PICKLE_OTHER,
    PICKLE_INTEGER,
    PICKLE_STRING,
    PICKLE_LIST,
    PICKLE_DICTIONARY,
    PICKLE_KIND_COUNT
};

struct pickle_value {
    enum pickle_kind kind;
    uint32_t id; /* of a string in `strings`, or what the caller gave for a container */
    union {
        int64_t integer;
        uint64_t memo_place; /* of a container: its index in the memo + 1, or 0 */
    };
};

/* Set the first three members and leave the rest zeroed. */
struct pickle {
    struct input *input;
    /*
     * Gives the id of `container` once it has these further items, which for a dictionary are keys
     * and values in turn. Dictionaries with the id 0 that follow each other become one item.
     */
    uint32_t (*fill)(void *caller, struct pickle_value container, const struct pickle_value *items,
                     size_t count);
    void *caller;

    struct intern strings;
    VEC(struct pickle_value) stack; /* the open containers, each with its items so far */
    VEC(size_t) marks;
    struct memo memo;
    uint64_t memo_count;
};

/* Returns whether it reached the pickle's end. If it was cut short, no error is set. */
bool pickle_read(struct pickle *pickle);

void pickle_free(struct pickle *pickle);

#endif
