/* The trees of the modes `calls` and `burst`. Each node becomes a sample weighted by its calls. */
#include "base/alloc.h"
#include "base/number.h"
#include "collect/formats/call_trees.h"
#include "import/recorded/log/reader.h"

struct counted_node {
    context_id context;
    uint64_t seen;
    uint64_t calls;
};

/* Row 0 has the calls that did not fit in the tree. */
struct counted_tree {
    VEC(struct counted_node) nodes;
};

/* What a process's trees share. */
struct counted_code {
    struct intern places;
    VEC(site_id) sites;
};

extern const struct log_mode burst_log_mode;

static void begin(struct log_process *process)
{
    struct source *source = sink_source(process->sink);
    const bool is_estimated =
        process->mode == &burst_log_mode || source->scopes == EVIDENCE_SAMPLED;
    source->clock = CLOCK_NONE;
    source->scopes = is_estimated ? EVIDENCE_SAMPLED : EVIDENCE_TOTALS;
    source->allocations = EVIDENCE_NONE;
    source->counts_calls = true;
    process->of_mode = NEW(struct counted_code);
}

static site_id site_of(struct log_process *process, uint64_t module, uint64_t address)
{
    struct counted_code *code = process->of_mode;
    const uint32_t id = intern_add(&code->places, INTERN_WORDS(module, address));
    vec_extend(&code->sites, (size_t)id + 1);
    if (!code->sites.items[id]) {
        const struct site site =
            logged_code_function(process->job->code, log_module(process, module), address);
        code->sites.items[id] = sink_site(process->sink, &site, 0);
    }
    return code->sites.items[id];
}

static bool take_item(struct slice *rest, uint64_t *first, uint64_t *second, uint64_t *third)
{
    return varint_take(rest, first) && varint_take(rest, second) && varint_take(rest, third);
}

static bool take_nodes(struct log_process *process, struct counted_tree *tree, struct slice rest)
{
    while (rest.length) {
        uint64_t distance;
        uint64_t module;
        uint64_t address;
        if (!take_item(&rest, &distance, &module, &address) || distance == 0 ||
            distance > tree->nodes.count)
            return false;
        const context_id parent = tree->nodes.items[tree->nodes.count - distance].context;
        const site_id site = site_of(process, module, address);
        vec_push(&tree->nodes,
                 (struct counted_node){.context = sink_context(process->sink, parent, site, 0)});
    }
    return true;
}

static bool take_counts(struct counted_tree *tree, struct slice rest)
{
    for (uint64_t number = 0; rest.length;) {
        uint64_t step;
        uint64_t seen;
        uint64_t unseen;
        if (!take_item(&rest, &step, &seen, &unseen) || step >= tree->nodes.count - number ||
            count_add(seen, unseen) == UNKNOWN)
            return false;
        number += step;
        tree->nodes.items[number].seen = seen;
        tree->nodes.items[number].calls = seen + unseen;
    }
    return true;
}

static struct counted_tree *tree_of_stream(struct log_process *process, uint64_t stream)
{
    const uint64_t number = stream ? map_get(&process->thread_of_stream, stream) : 0;
    struct log_thread *thread = number ? &process->threads.items[number - 1] : NULL;
    if (!thread || !thread->track)
        return NULL;
    if (!thread->of_mode) {
        struct counted_tree *tree = NEW(struct counted_tree);
        vec_extend(&tree->nodes, 1);
        thread->of_mode = tree;
    }
    return thread->of_mode;
}

static bool take(struct log_process *process, struct log_thread *thread,
                 const struct log_record *record)
{
    const enum call_tree_kind kind = (enum call_tree_kind)record->kind;
    if (thread || (kind != LOG_TREE_NODES && kind != LOG_TREE_COUNTS))
        return true;
    struct counted_tree *tree = tree_of_stream(process, record->fields[0]);
    if (!tree)
        return false;
    return kind == LOG_TREE_NODES ? take_nodes(process, tree, record->text)
                                  : take_counts(tree, record->text);
}

static context_id context_without_room(struct log_process *process)
{
    struct sink *sink = process->sink;
    log_job_warn_once(process->job,
                      slice_of("a tree ran out of nodes, memory or log, so some calls stand under "
                               "\"(no room)\"; --burst nodes=N allows more nodes"));
    const struct site site = {.kind = SITE_REGION,
                              .name = sink_string(sink, slice_of("(no room)"))};
    return sink_context(sink, 0, sink_site(sink, &site, 0), 0);
}

static void end_thread(struct log_process *process, struct log_thread *thread)
{
    struct counted_tree *tree = thread->of_mode;
    if (!tree)
        return;
    const bool is_estimated = process->mode == &burst_log_mode;
    const string_id event = sink_string(process->sink, slice_of("calls"));
    struct moment moment = log_moment(process, thread, process->last_time);
    if (tree->nodes.items[0].calls)
        tree->nodes.items[0].context = context_without_room(process);
    vec_each (const struct counted_node, node, &tree->nodes) {
        /*
         * A function that a burst found on the stack was called at least once, even if unsampled.
         */
        const uint64_t calls =
            MAX(node->calls, (uint64_t)(is_estimated && !process->exit_info.forked));
        moment.stack = node->context;
        if (node->context && calls)
            sink_sample(process->sink, moment, event, node->seen, calls);
    }
    vec_free(&tree->nodes);
    free(tree);
}

static void end(struct log_process *process)
{
    struct counted_code *code = process->of_mode;
    intern_free(&code->places);
    vec_free(&code->sites);
    free(code);
}

#define COUNTING_MODE(mode_name)                                               \
    {                                                                          \
        .name = (mode_name), .own_scopes = true, .begin = begin, .take = take, \
        .end_thread = end_thread, .end = end,                                  \
    }

const struct log_mode calls_log_mode = COUNTING_MODE("calls");
const struct log_mode burst_log_mode = COUNTING_MODE("burst");
