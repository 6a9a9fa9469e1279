#include "import/frames/call_stack.h"

#include <inttypes.h>

#include "base/hash.h"
#include "base/map.h"
#include "base/number.h"
#include "base/symbols/frames.h"
#include "base/symbols/paths.h"

enum {
    /* Loading moves code by whole pages, so these bits of an address are the same on all ranks. */
    PAGE_OFFSET_MASK = 0xfff
};

/*
 * Most of what a library allocates is for its caller: strings, containers, the results of Fortran
 * intrinsics. So only these count as the runtime's own: loading, threads, files, locales and MPI.
 */
static bool owns_blocks(const struct call_frame *frame)
{
    static const char *const functions[] = {
        "_dl_",           "dlopen",        "call_init",      "pthread_create", "__pthread_create",
        "start_thread",   "GOMP_parallel", "__kmp_",         "__kmpc_fork",    "_IO_file_",
        "__GI__IO_file_", "_IO_new_fopen", "__fopen",        "fopen",          "_gfortran_st_",
        "setlocale",      "_nl_",          "__tz",           "__cxa_atexit",   "MPI_Init",
        "PMPI_Init",      "mpi_init",      "_find_and_load", "Py_Initialize",  NULL};
    return slice_find(frame->module, "/ld-linux") ||
           slice_starts_with_any(frame->function, functions);
}

/* Unnamed runtime code is named after its module, since addresses differ from rank to rank. */
static string_id function_name(struct sink *sink, const struct call_frame *frame, bool in_runtime)
{
    if (frame->function.length)
        return sink_string(sink, frame->function);
    const struct slice module = slice_after_last(frame->module, '/');
    if (in_runtime && module.length)
        return sink_string(sink, module);
    const struct label name = label_printf("0x%" PRIx64 "%s%.*s", frame->address,
                                           module.length ? " in " : "", SLICE_ARGS(module));
    return sink_string(sink, slice_of(name.text));
}

struct call call_of_frame(struct sink *sink, const struct call_frame *frame)
{
    static const char *const forwarders[] = {"operator new", "strdup", "__strdup", "__GI___strdup",
                                             NULL};
    const bool in_runtime =
        frame->in_runtime || frame_is_runtime(frame->function, frame->file, frame->module);
    const string_id name = function_name(sink, frame, in_runtime);
    const struct slice module = slice_after_last(frame->module, '/');
    const string_id file = sink_string(sink, path_without_dots(frame->file));

    const struct site function = {.kind = SITE_FUNCTION,
                                  .name = name,
                                  .file = file,
                                  .runtime = in_runtime,
                                  .caller = frame->is_caller,
                                  .module = sink_string(sink, module)};
    const struct site statement = {
        .kind = SITE_STATEMENT,
        .function = name,
        .file = file,
        .line = frame->line <= UINT32_MAX ? (uint32_t)frame->line : 0,
        .runtime = in_runtime,
        .inlines = frame->inlines,
        .module = function.module,
    };
    struct call call = {
        .in_runtime = in_runtime,
        .owns_blocks = in_runtime && owns_blocks(frame),
        .forwards_result = slice_starts_with_any(frame->function, forwarders),
    };
    call.function = sink_site(sink, &function, frame->is_caller ? hash_slice(1, module) | 1 : 0);
    /* One line may allocate several arrays, as Fortran's ALLOCATE does. */
    call.statement =
        sink_site(sink, &statement, map_key(frame->inlines, frame->address & PAGE_OFFSET_MASK));
    call.named = namer_statement(sink, call.statement, (struct naming_frame){0});
    return call;
}

void calls_name_by_code(struct sink *sink, struct call *calls, size_t count,
                        struct symbols *symbols, uint64_t address)
{
    for (size_t at = 0; at < count; at++)
        calls[at].named = NULL;
    calls[count - 1].named = namer_code(sink, calls->statement, symbols, address);
}

struct call_stack call_stack_push(struct sink *sink, struct call_stack stack,
                                  const struct call *call)
{
    stack.context = sink_context(sink, stack.context, call->function, stack.innermost);
    stack.innermost = call->statement;
    stack.by_runtime = call->in_runtime && (stack.by_runtime || call->owns_blocks);
    if (!call->in_runtime && !(call->forwards_result && stack.place))
        stack.place = call->statement;
    stack.named = namer_push(stack.named, call->named);
    return stack;
}

struct sink_block call_stack_block(const struct call_stack *stack, space_id space)
{
    return (struct sink_block){
        .space = space,
        .place = stack->place ? stack->place : stack->innermost,
        .name = stack->by_runtime ? 0 : namer_name(stack->named),
        .flags = stack->by_runtime ? BLOCK_BY_RUNTIME : 0,
    };
}
