/*
 * The counters of the mode `edges`. Each function is one scope, as long as the instructions that it
 * ran, and holds a conditional scope for each branch arm that was taken.
 */
#include "collect/formats/edges.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/number.h"
#include "collect/formats/edge_counters.h"
#include "import/recorded/log/reader.h"

#define MOST_INSTRUCTIONS (UINT64_C(1) << 56)

static const struct repair_kind unbalanced = {
    "unbalanced_count", "counts come out below zero, as when a thread runs during exit; left out"};

struct edges_state {
    struct bytes pieces;
    uint64_t instructions;
    bool has_counts;
};

static void begin(struct log_process *process)
{
    struct source *source = sink_source(process->sink);
    source->clock = CLOCK_INSTRUCTIONS;
    source->scopes = EVIDENCE_TOTALS;
    source->allocations = EVIDENCE_NONE;
    process->of_mode = NEW(struct edges_state);
}

static bool was_reached(struct sink *sink, uint64_t count)
{
    sink_repair(sink, &unbalanced, count > INT64_MAX);
    return count > 0 && count <= INT64_MAX;
}

static struct label name_of_arm(const struct counted_edge *edge)
{
    static const char *const names[ARM_COUNT] = {"", "if true", "if false", "default"};
    return edge->arm == ARM_CASE ? label_printf("case %" PRId64, edge->label)
                                 : label_printf("%s", names[edge->arm]);
}

static void add_arms(struct sink *sink, struct moment now, const struct counted_function *function,
                     struct site site)
{
    for (size_t at = 0; at < function->edges.count; at++) {
        const struct counted_edge *edge = &function->edges.items[at];
        const uint32_t from = function->graph.edges.items[at].from;
        if (edge->arm == ARM_NONE || !was_reached(sink, edge->count))
            continue;
        site.kind = SITE_STATEMENT;
        site.name = 0;
        site.branch = 0;
        site.line = (uint32_t)function->nodes.items[from].line;
        site.branch = sink_site(sink, &site, from);
        site.kind = SITE_CONDITIONAL;
        site.name = sink_string(sink, slice_of(name_of_arm(edge).text));
        sink_enter(sink, now,
                   &(struct sink_scope){.site = sink_site(sink, &site, from),
                                        .flags = SCOPE_AGGREGATED | SCOPE_TOTALLED,
                                        .visits = edge->count});
        sink_exit(sink, now, &(struct sink_scope){0});
    }
}

static void add_function(struct log_process *process, const struct counted_function *function)
{
    struct sink *sink = process->sink;
    struct edges_state *state = process->of_mode;
    uint64_t instructions = 0;
    vec_each (const struct counted_node, node, &function->nodes)
        if (node->count <= INT64_MAX)
            instructions = count_add(instructions, count_multiply(node->count, node->instructions));
    /* The child of a fork continues in functions that it has not called. */
    const uint64_t entries = function->nodes.items[0].count;
    const uint64_t calls = was_reached(sink, entries) ? entries : 0;
    if ((calls == 0 && instructions == 0) ||
        count_add(state->instructions, instructions) > MOST_INSTRUCTIONS)
        return;
    const string_id name = sink_string(sink, function->name);
    const struct site site = {.kind = SITE_FUNCTION,
                              .name = name,
                              .function = name,
                              .file = sink_string(sink, function->file),
                              .line = (uint32_t)function->line};
    struct moment now = {
        .track = sink_track(sink, process->id, TRACK_THREAD, slice_of("all threads")),
        .time = (int64_t)state->instructions,
    };
    sink_enter(sink, now,
               &(struct sink_scope){.site = sink_site(sink, &site, 0),
                                    .flags = SCOPE_AGGREGATED | SCOPE_TOTALLED,
                                    .visits = calls,
                                    .total = instructions});
    add_arms(sink, now, function, site);
    now.time += (int64_t)instructions;
    sink_exit(sink, now, &(struct sink_scope){0});
    state->instructions += instructions;
}

static bool take(struct log_process *process, struct log_thread *thread,
                 const struct log_record *record)
{
    struct edges_state *state = process->of_mode;
    const enum edges_kind kind = (enum edges_kind)record->kind;
    if (!thread && kind == LOG_EDGES_PIECE)
        bytes_append(&state->pieces, record->text);
    if (thread || kind != LOG_EDGES_UNIT_END)
        return true;
    struct counted_unit unit = {0};
    const bool whole = counted_unit_read(&unit, bytes_slice(&state->pieces));
    for (size_t at = 0; whole && at < unit.functions.count; at++)
        add_function(process, &unit.functions.items[at]);
    sink_count_records(process->sink, whole ? MIN(unit.increments, MOST_INSTRUCTIONS) : 0);
    counted_unit_free(&unit);
    state->pieces.length = 0;
    state->has_counts = true;
    return whole;
}

static void end(struct log_process *process)
{
    struct edges_state *state = process->of_mode;
    if (!state->has_counts && !process->exit_info.forked) {
        process->job->why_empty = "a process left no counts: it crashed or was killed, or ran no "
                                  "code from `catscope-cc --catscope=edges`";
        log_job_warn_once(process->job, slice_of(process->job->why_empty));
    }
    bytes_free(&state->pieces);
    free(state);
}

const struct log_mode edges_log_mode = {.name = "edges",
                                        .counts_events = true,
                                        .own_scopes = true,
                                        .begin = begin,
                                        .take = take,
                                        .end = end};
