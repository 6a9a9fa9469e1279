/* Turns a thread's logged frames into contexts, leaving out the runtime's internal frames. */
#include "base/alloc.h"
#include "base/number.h"
#include "base/symbols/frames.h"
#include "import/recorded/log/reader.h"
#include "store/activity.h"

void log_stacks_begin(struct log_process *process, struct log_thread *thread)
{
    struct sink *sink = process->sink;
    struct stack_node root = {0};
    const bool is_helper = thread->role == LOG_THREAD_HELPER;
    if (is_helper || (thread->role == LOG_THREAD_OWN && !process->mode->own_scopes)) {
        const char *name = is_helper ? "(threads of MPI)" : "(own code)";
        const struct site site = {
            .kind = SITE_REGION, .name = sink_string(sink, slice_of(name)), .runtime = is_helper};
        root.site = sink_site(sink, &site, 0);
        root.stack.context = sink_context(sink, 0, root.site, 0);
    }
    vec_push(&thread->nodes, root);
    vec_push(&thread->node_of_frame, 0);
}

bool log_stacks_node(const struct log_thread *thread, uint64_t frame, uint32_t *node)
{
    if (frame >= thread->node_of_frame.count)
        return false;
    *node = thread->node_of_frame.items[frame];
    return true;
}

static uint32_t add_node(struct log_thread *thread, struct stack_node node)
{
    vec_push(&thread->nodes, node);
    return (uint32_t)thread->nodes.count - 1;
}

/* The callers of main(), or of a thread's start routine, are always the same and get no scope. */
static uint32_t add_start_up_frame(struct log_thread *thread, uint32_t parent,
                                   const struct call *call)
{
    struct stack_node node = thread->nodes.items[parent];
    node.stack.innermost = call->statement;
    node.stack.by_runtime = true;
    return add_node(thread, node);
}

/* An outlined OpenMP body gets no scope, since its parallel region has one. */
static uint32_t add_outlined_frame(struct log_thread *thread, uint32_t parent,
                                   const struct call *call)
{
    struct stack_node node = thread->nodes.items[parent];
    node.parent = parent;
    node.site = 0;
    node.shown = (uint32_t)thread->nodes.count;
    node.own_place = node.stack.innermost = node.stack.place = call->statement;
    node.stack.receiver = call->receiver;
    return add_node(thread, node);
}

static uint32_t add_frame(struct sink *sink, struct log_thread *thread, uint32_t parent,
                          const struct call *call)
{
    const char *name = sink_text(sink, sink_site_at(sink, call->function)->name);
    if (thread->nodes.items[parent].depth == 0) {
        if (call->in_runtime)
            return add_start_up_frame(thread, parent, call);
        parent = 0;
    } else if (function_outlined_suffix(name)) {
        return add_outlined_frame(thread, parent, call);
    }
    const struct stack_node above = thread->nodes.items[parent];
    /* Of a library's frames, show only the one that the program called, such as H5Dwrite. */
    const bool enters_library = above.shown == parent && !sink_site_at(sink, above.site)->runtime &&
                                !call_is_binding(slice_of(name));
    return add_node(thread,
                    (struct stack_node){
                        .parent = parent,
                        .depth = above.depth + 1,
                        .shown = !call->in_runtime || enters_library ? (uint32_t)thread->nodes.count
                                                                     : above.shown,
                        .site = call->function,
                        .call_site = above.stack.innermost,
                        .own_place = call->in_runtime ? above.own_place : call->statement,
                        .stack = call_stack_push(sink, above.stack, call),
                    });
}

static site_id site_of_call(struct log_process *process, const struct log_record *record)
{
    static const enum site_kind kinds[LOG_CALL_KIND_COUNT] = {
        [LOG_CALL_PLAIN] = SITE_FUNCTION,    [LOG_CALL_COMMUNICATION] = SITE_COMMUNICATION,
        [LOG_CALL_SYNC] = SITE_SYNC,         [LOG_CALL_IO] = SITE_FUNCTION,
        [LOG_CALL_PARALLEL] = SITE_PARALLEL,
    };
    const uint64_t kind = record->fields[1];
    const uint64_t body = record->fields[3];
    struct site site = {.runtime = true};
    if (body)
        site =
            logged_code_function(process->job->code, log_module(process, record->fields[2]), body);
    const char *function = sink_text(process->sink, site.function);
    const char *suffix = function_outlined_suffix(function);
    if (suffix) {
        const struct label source_name = label_printf("%.*s", (int)(suffix - function), function);
        site.function = sink_string(process->sink, slice_of(source_name.text));
    }
    site.kind = kind < LOG_CALL_KIND_COUNT ? kinds[kind] : SITE_FUNCTION;
    site.name = sink_string(process->sink, record->text);
    return sink_site(process->sink, &site, 0);
}

static uint32_t add_timed_call(struct log_process *process, struct log_thread *thread,
                               uint32_t caller, const struct log_record *record)
{
    const uint32_t parent = thread->nodes.items[caller].shown;
    const struct stack_node above = thread->nodes.items[parent];
    const site_id site = site_of_call(process, record);
    const bool is_region = record->fields[1] == LOG_CALL_PARALLEL;
    /* Blocks allocated inside a timed library call belong to the runtime. */
    const struct call_stack stack = {
        .context = sink_context(process->sink, above.stack.context, site, above.stack.innermost),
        .place = is_region ? above.stack.place : site,
        .by_runtime = !is_region,
    };
    return add_node(thread, (struct stack_node){.parent = parent,
                                                .depth = above.depth + 1,
                                                .shown = (uint32_t)thread->nodes.count,
                                                .site = site,
                                                .call_site = above.stack.innermost,
                                                .own_place = above.own_place,
                                                .stack = stack});
}

bool log_stacks_define(struct log_process *process, struct log_thread *thread,
                       const struct log_record *record)
{
    uint32_t node;
    if (!log_stacks_node(thread, record->fields[0], &node))
        return false;
    if (record->kind == LOG_NAMED_FRAME) {
        node = add_timed_call(process, thread, node, record);
    } else {
        const struct call_pair pair = logged_code_call(
            process->job->code, log_module(process, record->fields[1]), record->fields[2]);
        for (size_t at = 0; at < pair.count; at++)
            node = add_frame(process->sink, thread, node, &pair.calls[at]);
    }
    vec_push(&thread->node_of_frame, node);
    return true;
}
