/* What the traced program's own files add to a heaptrack trace: names, lines and variables. */
#ifndef IMPORT_FORMATS_HEAP_HEAPTRACK_CODE_H
#define IMPORT_FORMATS_HEAP_HEAPTRACK_CODE_H

#include "import/formats/format.h"
#include "import/frames/call_stack.h"

typedef VEC(struct call) call_list;

struct loaded_segment {
    uint64_t address; /* before the bias is added */
    uint64_t size;
};

struct loaded_module {
    struct slice path;
    bool is_program;
    uint64_t bias;
    const struct loaded_segment *segments;
    size_t segment_count;
};

/* Adding `to_return` to a code address in the trace gives the return address of its call. */
struct traced_code *traced_code_create(const struct reading *reading, uint64_t to_return);

/* Warns if --exe was of no use, and frees `code`. Takes NULL. */
void traced_code_close(struct traced_code *code);

/* For raw files, which list their modules anew whenever one comes or goes. */
void traced_code_unload_all(struct traced_code *code);
void traced_code_load(struct traced_code *code, const struct loaded_module *loaded);

/*
 * Appends the frames at an address of a raw file, outermost first; there is at least one.
 * Sets the input's error if --exe is not the traced program.
 */
void traced_code_describe(struct traced_code *code, uint64_t address, call_list *calls);

/*
 * For interpreted files: calls_name_by_code() for an address in the program, if --exe gives that.
 * `place` is the innermost statement of the user's among the calls.
 */
void traced_code_name(struct traced_code *code, uint64_t address, site_id place, struct call *calls,
                      size_t count);

#endif
