/* Instrumented modules register with the runtime from their constructors. */
#include <dlfcn.h>
#include <stdio.h>

#include "base/hash.h"
#include "collect/runtime/log/queue.h"
#include "collect/runtime/mode.h"
#include "collect/runtime/trace/tracer.h"

enum {
    FEWEST_FUNCTION_SLOTS = 1 << 12
};

/* A hash set that is read without a lock, so an outgrown table is never freed. */
struct function_set {
    size_t capacity;
    size_t count;
    uint64_t slots[];
};

static const struct trace_hooks hooks = {
    hook_begin,        hook_enter,  hook_iterate, hook_leave, hook_end_nest, hook_access,
    hook_access_bytes, hook_escape, hook_declare, hook_fork,  hook_gap,      hook_end_gap,
};

/* The loader runs one constructor at a time. */
static struct trace_module *modules;
static struct function_set *_Atomic functions;

static uint64_t *slot_for(struct function_set *set, uint64_t address)
{
    size_t at = hash_word(0, address) & (set->capacity - 1);
    while (set->slots[at] && set->slots[at] != address)
        at = (at + 1) & (set->capacity - 1);
    return &set->slots[at];
}

bool attach_has_function(uint64_t address)
{
    struct function_set *set = functions;
    return set && address && *slot_for(set, address);
}

static void add_function(uint64_t address)
{
    struct function_set *set = functions;
    if (!set || set->count * 2 >= set->capacity) {
        const size_t capacity = set ? set->capacity * 4 : FEWEST_FUNCTION_SLOTS;
        struct function_set *larger = pages_take(sizeof *set + capacity * sizeof *set->slots);
        if (!larger)
            return;
        *larger = (struct function_set){capacity, set ? set->count : 0};
        for (size_t at = 0; set && at < set->capacity; at++)
            *slot_for(larger, set->slots[at]) = set->slots[at];
        functions = set = larger;
    }
    set->count++;
    *slot_for(set, address) = address;
}

static void log_module(struct thread *thread, const struct trace_module *module)
{
    uint64_t clock = 0;
    for (size_t at = 0; at < module->global_count; at++) {
        const struct trace_global *global = &module->globals[at];
        block_table_add(
            thread, &clock,
            &(struct new_block){TRACE_SPACE_GLOBAL, global->address, .size = global->size});
        process_log((struct log_record){
            .kind = (enum log_kind)TRACE_LOG_GLOBAL,
            LOG_FIELDS(point_number(global->variable), global->address, global->size)});
    }
    if (module->untraced_count) {
        char reason[ERROR_MESSAGE_SIZE];
        snprintf(reason, sizeof reason, "some code of %s could not be instrumented",
                 module->source);
        tracer_log_omission(module->untraced_count, reason);
    }
}

void attach_log_modules(struct thread *thread)
{
    for (const struct trace_module *module = modules; module; module = module->next)
        log_module(thread, module);
}

/* Nodes and totals point into a library's data, so dlclose() must not unload it. */
static void keep_loaded(const struct trace_module *module)
{
    Dl_info place;
    if (dladdr(module, &place) && !dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        dlerror(); /* It is the program itself. */
}

EXPORTED void catscope_trace_attach(struct trace_module *module)
{
    struct thread *thread = runtime_enter();
    if (!thread)
        return;
    if (runtime_mode == &trace_mode && module->version != TRACE_INTERFACE_VERSION) {
        runtime_warn(true, "some code was built by another version of catscope-cc; build it again");
        tracer_log_omission(1, "code of another version of catscope-cc is not traced");
    } else if (runtime_mode == &trace_mode) {
        keep_loaded(module);
        for (size_t at = 0; at < module->function_count; at++)
            add_function(module->functions[at]);
        log_module(thread, module);
        module->next = modules;
        modules = module;
        *module->hooks = hooks;
    }
    runtime_leave(thread);
}
