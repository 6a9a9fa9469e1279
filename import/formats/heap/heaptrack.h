/* The reader of heaptrack files, shared by its two halves. */
#ifndef IMPORT_FORMATS_HEAP_HEAPTRACK_H
#define IMPORT_FORMATS_HEAP_HEAPTRACK_H

#include <inttypes.h>

#include "base/map.h"
#include "import/formats/heap/heaptrack_code.h"

/* The frames at one code address: several where functions were inlined. */
struct code_address {
    size_t first_call;
    size_t call_count;
};

/* All blocks of one size from one stack. */
struct block_class {
    uint64_t size;
    uint64_t stack;
};

struct heaptrack_reader {
    const struct reading *reading;
    struct input *input;
    struct sink *sink;
    struct traced_code *code; /* NULL before the version line */
    uint64_t release;         /* 0x10400 is 1.4.0 */
    uint64_t format;
    uint64_t page_size;
    bool is_raw;
    bool in_command;
    bool has_trailer;
    char last_kind;
    struct moment now;
    process_id process;
    space_id space;
    struct bytes program;
    struct bytes command;
    VEC(string_id) strings;
    call_list calls;
    VEC(struct code_address) addresses;
    struct map index_of_address; /* in a raw file */
    VEC(struct call_stack) stacks;
    VEC(struct block_class) classes;
    VEC(struct call_frame) frames;       /* scratch */
    VEC(struct loaded_segment) segments; /* likewise */
};

static inline bool take_number(struct slice *rest, uint64_t *value)
{
    return slice_take_prefix(rest, " ") && slice_take_hex(rest, value);
}

/* Whether `rest` is exactly `count` numbers. */
static inline bool take_numbers(struct slice rest, uint64_t *values, size_t count)
{
    for (size_t at = 0; at < count; at++)
        if (!take_number(&rest, &values[at]))
            return false;
    return rest.length == 0 || slice_trim(rest).length == 0;
}

/* Sets the error unless `index` is one of the `count` definitions so far. */
static inline bool check_defined(struct heaptrack_reader *reader, const char *what, uint64_t index,
                                 size_t count)
{
    if (index >= count)
        input_fail(reader->input, "%s %" PRIx64 " is used before it is defined", what, index);
    return index < count;
}

/* Each takes a line after its letter. It returns false if that is malformed, or sets the error. */

/* "s TEXT" */
bool heaptrack_take_string(struct heaptrack_reader *reader, struct slice rest);

/* "i ADDRESS MODULE [FUNCTION [FILE LINE]]...", with the innermost function first. */
bool heaptrack_take_code_address(struct heaptrack_reader *reader, struct slice rest);

/* "x PATH" */
bool heaptrack_take_program(struct heaptrack_reader *reader, struct slice rest);

/* "m PATH BIAS [ADDRESS SIZE]...", where the path "x" is the program; or "m -". */
bool heaptrack_take_module(struct heaptrack_reader *reader, struct slice rest);

/* "t ADDRESS CALLER": a stack, made of an earlier one and a frame inside it. */
bool heaptrack_take_stack(struct heaptrack_reader *reader, struct slice rest);

#endif
