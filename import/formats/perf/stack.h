/* Gathers the frames of one sample, leaf first, and turns them into a context. */
#ifndef IMPORT_FORMATS_PERF_STACK_H
#define IMPORT_FORMATS_PERF_STACK_H

#include "base/bytes.h"
#include "base/map.h"
#include "import/formats/perf/line.h"
#include "import/sink/sink.h"

struct stack_frame {
    uint64_t address;
    uint32_t symbol; /* id in `symbols` */
    bool in_runtime_module;
    string_id module;
    string_id file;
    uint32_t line;
};

/* What a module's path tells, which is slow to work out. */
struct perf_module {
    string_id name;
    bool is_runtime;
};

/* Set `sink`, and zero the rest. */
struct perf_stack {
    struct sink *sink;
    VEC(struct stack_frame) frames; /* empty it to begin a sample */
    struct intern symbols;
    VEC(site_id) functions; /* by id in `symbols` */
    struct intern module_paths;
    VEC(struct perf_module) modules; /* by id in `module_paths`, - 1 */
    struct map system_files;         /* by string: 1 if it is none, 2 if it is one */
    struct bytes name;
};

/* Adds the caller of the frames so far. */
void perf_stack_add(struct perf_stack *stack, const struct perf_frame *frame);

/* Gives the latest frame, which must exist, its place in the source. */
void perf_stack_locate(struct perf_stack *stack, struct slice file, uint32_t line);

/* The context of the frames. If there are none, it adds an unknown one. */
context_id perf_stack_context(struct perf_stack *stack);

/* The sampled instruction, as the site of an access. Call perf_stack_context() first. */
site_id perf_stack_instruction(struct perf_stack *stack);

void perf_stack_free(struct perf_stack *stack);

#endif
