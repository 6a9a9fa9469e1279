/*
 * A function is identified by its name alone: an inlined frame has no module, and a frame's line is
 * the sampled line, not the declaration. Lines therefore go into call sites.
 */
#include "import/formats/perf/stack.h"

#include "base/symbols/frames.h"
#include "base/symbols/paths.h"
#include "import/frames/demangle.h"

#define UNKNOWN_SYMBOL "[unknown]"

/* Code without a symbol is called "[libblas.so.3]", as in flame graphs. */
static struct slice name_of_module(struct perf_stack *stack, struct slice module)
{
    if (module.length == 0 || module.data[0] == '[')
        return module.length ? module : slice_of(UNKNOWN_SYMBOL);
    stack->name.length = 0;
    bytes_printf(&stack->name, "[%.*s]", SLICE_ARGS(slice_after_last(module, '/')));
    return bytes_slice(&stack->name);
}

static struct perf_module module_at(struct perf_stack *stack, struct slice path)
{
    const uint32_t id = intern_add(&stack->module_paths, path);
    if (id > stack->modules.count)
        vec_push(&stack->modules,
                 (struct perf_module){sink_string(stack->sink, slice_after_last(path, '/')),
                                      module_is_runtime(path)});
    return stack->modules.items[id - 1];
}

static void add_symbol(struct perf_stack *stack, const struct perf_frame *frame,
                       struct slice symbol)
{
    if (symbol.length == 0 || slice_is(symbol, UNKNOWN_SYMBOL))
        symbol = name_of_module(stack, frame->module);
    const uint32_t id = intern_add(&stack->symbols, symbol);
    const struct perf_module module = module_at(stack, frame->module);
    vec_push(&stack->frames, (struct stack_frame){.address = frame->address,
                                                  .symbol = id,
                                                  .module = module.name,
                                                  .in_runtime_module = module.is_runtime});
}

void perf_stack_add(struct perf_stack *stack, const struct perf_frame *frame)
{
    /* A Java map joins inlined methods by arrows, the outermost first. */
    struct slice rest = frame->symbol;
    const bool may_join = slice_ends_with(frame->module, ".map");
    for (size_t at = may_join ? rest.length : 0; at-- > 1;) {
        const struct slice inner = slice_after(rest, at);
        if (inner.length > strlen("->") && slice_starts_with(inner, "->") &&
            !slice_ends_with((struct slice){rest.data, at}, "operator")) {
            add_symbol(stack, frame, slice_after(inner, strlen("->")));
            rest.length = at;
        }
    }
    add_symbol(stack, frame, rest);
}

void perf_stack_locate(struct perf_stack *stack, struct slice file, uint32_t line)
{
    vec_last(&stack->frames)->file = sink_string(stack->sink, file);
    vec_last(&stack->frames)->line = line;
}

static site_id function_of(struct perf_stack *stack, const struct stack_frame *frame)
{
    vec_extend(&stack->functions, (size_t)frame->symbol + 1);
    site_id *function = &stack->functions.items[frame->symbol];
    if (*function)
        return *function;
    const struct slice symbol = intern_key(&stack->symbols, frame->symbol);
    const bool known = !slice_is(symbol, UNKNOWN_SYMBOL);
    demangle(symbol, &stack->name);
    const struct site site = {
        .kind = SITE_FUNCTION,
        .name = sink_string(stack->sink, bytes_slice(&stack->name)),
        .file = known ? frame->file : 0,
        .module = frame->module,
        .runtime =
            known && (frame->in_runtime_module || function_is_runtime(bytes_slice(&stack->name))),
    };
    *function = sink_site(stack->sink, &site, 0);
    return *function;
}

static site_id statement_of(struct perf_stack *stack, const struct stack_frame *frame, bool runtime,
                            uint64_t variant)
{
    const site_id function = function_of(stack, frame);
    const struct site site = {
        .kind = SITE_STATEMENT,
        .function = sink_site_at(stack->sink, function)->name,
        .file = frame->file,
        .line = frame->line,
        .runtime = runtime,
    };
    return sink_site(stack->sink, &site, variant);
}

static bool is_system_file(struct perf_stack *stack, string_id file)
{
    if (!map_get(&stack->system_files, file))
        map_set(&stack->system_files, file,
                1U + path_is_system(slice_of(sink_text(stack->sink, file))));
    return map_get(&stack->system_files, file) > 1;
}

static site_id call_site_of(struct perf_stack *stack, const struct stack_frame *frame)
{
    const struct site *function = sink_site_at(stack->sink, function_of(stack, frame));
    const bool runtime =
        frame->in_runtime_module || function->runtime || is_system_file(stack, frame->file);
    return statement_of(stack, frame, runtime, 0);
}

context_id perf_stack_context(struct perf_stack *stack)
{
    if (stack->frames.count == 0)
        perf_stack_add(stack, &(struct perf_frame){0, slice_of(""), slice_of("")});
    context_id context = 0;
    site_id call_site = 0;
    for (size_t at = stack->frames.count; at-- > 0;) {
        const struct stack_frame *frame = &stack->frames.items[at];
        context = sink_context(stack->sink, context, function_of(stack, frame), call_site);
        call_site = at > 0 && frame->line ? call_site_of(stack, frame) : 0;
    }
    return context;
}

/* Only the module counts: an array that std::sort() alone touches is still the user's. */
site_id perf_stack_instruction(struct perf_stack *stack)
{
    const struct stack_frame *leaf = stack->frames.items;
    return statement_of(stack, leaf, leaf->in_runtime_module, leaf->address);
}

void perf_stack_free(struct perf_stack *stack)
{
    vec_free(&stack->frames);
    vec_free(&stack->functions);
    intern_free(&stack->symbols);
    intern_free(&stack->module_paths);
    vec_free(&stack->modules);
    map_free(&stack->system_files);
    bytes_free(&stack->name);
}
