/* Declares the memory outside any allocation: globals, stack memory and mapped pages. */
#include "base/file.h"
#include "base/number.h"
#include "import/frames/globals.h"
#include "import/instructions/state.h"

enum {
    /* Leaf frames lie below the deepest call, and the environment above the first. */
    STACK_BELOW_CALLS = 64 * 1024,
    STACK_ABOVE_CALLS = 16 * 1024
};

static void declare_globals(struct code *code, const struct module *module, space_id space)
{
    global_list globals = globals_of(code->sink, module->symbols, module->path, 1);
    vec_each (struct sink_region, global, &globals) {
        global->space = space;
        global->address += module->bias;
        sink_region(code->sink, global);
    }
    vec_free(&globals);
    sink_source(code->sink)->static_arrays = true;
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
