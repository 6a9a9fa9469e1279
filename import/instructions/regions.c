/* Declares the memory outside any allocation: globals, stack memory and mapped pages. */
#include "base/file.h"
#include "base/number.h"
#include "import/frames/demangle.h"
#include "import/instructions/state.h"

enum {
    /* A global up to this size is a scalar, not a buffer that anyone would tune. */
    LARGEST_SCALAR = 16,
    /* Leaf frames lie below the deepest call, and the environment above the first. */
    STACK_BELOW_CALLS = 64 * 1024,
    STACK_ABOVE_CALLS = 16 * 1024
};

static void declare_globals(struct code *code, const struct module *module, space_id space)
{
    size_t count;
    const struct symbol *symbols = symbols_all(module->symbols, &count);
    struct bytes name = {0};
    for (size_t at = 0; at < count; at++) {
        const struct symbol *symbol = &symbols[at];
        if (symbol->is_function)
            continue;
        demangle(slice_of(symbol->name), &name);
        /* A versioned name is a library's variable, placed here by a copy relocation. */
        const bool of_library = strchr(symbol->name, '@') != NULL;
        sink_region(code->sink, &(struct sink_region){
                                    .space = space,
                                    .kind = BUFFER_GLOBAL,
                                    .name = sink_string(code->sink, bytes_slice(&name)),
                                    .minor = of_library || symbol->size <= LARGEST_SCALAR,
                                    .address = symbol->address + module->bias,
                                    .size = symbol->size,
                                });
    }
    bytes_free(&name);
}

void regions_declare(struct code *code, struct pages *pages, space_id space)
{
    VEC(struct known_region) known_regions = {0};
    vec_each (const struct thread, thread, &code->threads)
        if (thread->highest_slot &&
            thread->highest_slot - thread->lowest_slot < STACK_SWITCH_DISTANCE)
            vec_push(&known_regions,
                     (struct known_region){
                         thread->lowest_slot - MIN(thread->lowest_slot, STACK_BELOW_CALLS),
                         count_add(thread->highest_slot, STACK_ABOVE_CALLS),
                         BUFFER_STACK,
                         sink_string(code->sink, slice_of("[stack]")),
                     });

    vec_each (const struct module, module, &code->modules) {
        if (!module->path || !module->end || module->bias == UNKNOWN)
            continue;
        const struct label name = label_printf("[%.64s]", path_base(module->path));
        vec_push(&known_regions,
                 (struct known_region){module->start, module->end, BUFFER_REGION,
                                       sink_string(code->sink, slice_of(name.text))});
        if (module->symbols && !module->is_runtime)
            declare_globals(code, module, space);
    }
    pages_declare(pages, code->sink, space, known_regions.items, known_regions.count);
    vec_free(&known_regions);
}
