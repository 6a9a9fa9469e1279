/* Turns a thread's logged frames into contexts, leaving out the runtime's internal frames. */
#include "base/alloc.h"
#include "base/symbols/frames.h"
#include "import/recorded/log/reader.h"
#include "store/activity.h"
#include "store/quirks.h"

static site_id placeholder_site(struct sink *sink, const char *name, bool is_runtime)
{
    const struct site site = {.kind = SITE_REGION,
                              .name = sink_string(sink, slice_of(name)),
                              .runtime = is_runtime,
                              .collector_total = strcmp(name, RECORDER_SCOPE) == 0,
                              .caller = true};
    return sink_site(sink, &site, 0);
}

void log_stacks_begin(struct log_process *process, struct log_thread *thread)
{
    struct stack_node root = {.is_sampled = true};
    if (thread->role == LOG_THREAD_HELPER) {
        root.site = placeholder_site(process->sink, "(threads of MPI)", true);
        root.stack.context = sink_context(process->sink, 0, root.site, 0);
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
static uint32_t add_start_up_frame(struct sink *sink, struct log_thread *thread, uint32_t parent,
                                   const struct call *call)
{
    struct stack_node node = thread->nodes.items[parent];
    /* Without a context, a block would take that of whichever sample is near it. */
    if (!node.stack.context)
        node.stack.context = sink_context(sink, 0, placeholder_site(sink, "(runtime)", true), 0);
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
    node.is_timed = false;
    node.shown = (uint32_t)thread->nodes.count;
    node.own_place = node.stack.innermost = node.stack.place = call->statement;
    node.stack.named = namer_push(NULL, call->named);
    return add_node(thread, node);
}

static uint32_t add_frame(struct sink *sink, struct log_thread *thread, uint32_t parent,
                          const struct call *call)
{
    const char *name = sink_text(sink, sink_site_at(sink, call->function)->name);
    if (thread->nodes.items[parent].depth == 0) {
        if (call->in_runtime && !thread->nodes.items[parent].shows_runtime)
            return add_start_up_frame(sink, thread, parent, call);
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
        struct slice source_name = {function, (size_t)(suffix - function)};
        if (slice_ends_with(source_name, " [clone "))
            source_name.length -= strlen(" [clone ");
        site.function = sink_string(process->sink, source_name);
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
                                                .stack = stack,
                                                .is_timed = true,
                                                .is_sampled = is_region});
}

static uint32_t add_frames(struct log_process *process, struct log_thread *thread, uint32_t node,
                           struct log_sampled_frame frame)
{
    const struct call_chain chain =
        logged_code_call(process->job->code, log_module(process, frame.module), frame.address);
    for (size_t at = 0; at < chain.count; at++)
        node = add_frame(process->sink, thread, node, &chain.calls[at]);
    return node;
}

bool log_stacks_define(struct log_process *process, struct log_thread *thread,
                       const struct log_record *record)
{
    uint32_t node;
    if (!log_stacks_node(thread, record->fields[0], &node))
        return false;
    const struct log_sampled_frame frame = {record->fields[1], record->fields[2]};
    node = record->kind == LOG_NAMED_FRAME ? add_timed_call(process, thread, node, record)
                                           : add_frames(process, thread, node, frame);
    vec_push(&thread->node_of_frame, node);
    return true;
}

/* Samples */

/* Where the node for a key is kept; 0 until there is one. It moves with the next call. */
static uint32_t *sampled_node(struct log_thread *thread, struct slice key)
{
    const uint32_t id = intern_add(&thread->sampled_keys, key);
    vec_extend(&thread->node_of_sampled_key, id + 1);
    return &thread->node_of_sampled_key.items[id];
}

/*
 * A library's frames without symbols all bear its name, and one stands for them. Under a line of
 * Python none does, since that line says more.
 */
static bool adds_nothing(struct sink *sink, site_id caller, site_id callee)
{
    const struct site *site = sink_site_at(sink, callee);
    const struct slice file = slice_of(sink_text(sink, sink_site_at(sink, caller)->file));
    return callee && site->runtime &&
           (callee == caller || (site->name == site->module && slice_ends_with(file, ".py")));
}

static uint32_t add_sampled_frames(struct log_process *process, struct log_thread *thread,
                                   uint32_t node)
{
    for (size_t at = 0; at < thread->sampled->depth; at++) {
        const struct log_sampled_frame *frame = &thread->sampled->frames[at];
        uint32_t *child = sampled_node(thread, INTERN_WORDS(node, frame->module, frame->address));
        if (!*child) {
            *child = add_frames(process, thread, node, *frame);
            if (adds_nothing(process->sink, thread->nodes.items[node].site,
                             thread->nodes.items[*child].site))
                *child = node;
        }
        node = *child;
    }
    return node;
}

uint32_t log_stacks_of_sample(struct log_process *process, struct log_thread *thread,
                              uint32_t within)
{
    const uint32_t node = add_sampled_frames(process, thread, within);
    if (thread->nodes.items[node].depth || !thread->sampled->depth)
        return node;
    /* The thread is a library's own, or is outside main(). */
    uint32_t *root = sampled_node(thread, INTERN_WORDS(0));
    if (!*root)
        *root = add_node(thread, (struct stack_node){.shows_runtime = true});
    return add_sampled_frames(process, thread, *root);
}

uint32_t log_stacks_placeholder(struct log_process *process, struct log_thread *thread,
                                uint32_t within, uint32_t near, const char *name)
{
    const struct stack_node *nodes = thread->nodes.items;
    while (nodes[near].depth > 1)
        near = nodes[near].parent;
    const uint32_t parent = within || nodes[near].is_timed || !nodes[near].depth ? within : near;
    uint32_t *node = sampled_node(thread, INTERN_WORDS(parent, (uintptr_t)name));
    if (!*node) {
        const site_id site = placeholder_site(process->sink, name, false);
        const context_id context =
            sink_context(process->sink, nodes[parent].stack.context, site, 0);
        *node = add_node(thread, (struct stack_node){parent, nodes[parent].depth + 1, .site = site,
                                                     .stack.context = context});
    }
    return *node;
}
