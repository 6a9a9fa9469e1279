/* The scopes of a trace log: those logged in detail, and the totals of aggregated iterations. */
#include "import/recorded/log/trace.h"

#include "base/alloc.h"

static const struct repair_kind untraced = {"functions_not_traced",
                                            "functions are not traced, so findings are hints"};

static void begin(struct log_process *process)
{
    struct source *source = sink_source(process->sink);
    if (source->accesses == EVIDENCE_NONE)
        source->kernel_accesses = true;
    source->accesses = EVIDENCE_ALL;
    source->addresses = true;

    struct trace_reader *reader = NEW(struct trace_reader);
    *reader = (struct trace_reader){.process = process, .sink = process->sink};
    vec_extend(&reader->points, 1);
    vec_extend(&reader->nodes, 1);
    process->of_mode = reader;
}

static bool take_definition(struct trace_reader *reader, const struct log_record *record)
{
    switch ((enum trace_kind)record->kind) {
    case TRACE_LOG_POINT:
        return trace_define_point(reader, record);
    case TRACE_LOG_NODE:
        return trace_define_node(reader, record);
    case TRACE_LOG_GLOBAL:
        return trace_define_global(reader, record);
    case TRACE_LOG_OMISSION:
        sink_source(reader->sink)->kernel_accesses = false;
        sink_source(reader->sink)->narrowed |= record->fields[1] != 0;
        sink_repair(reader->sink, &untraced, record->fields[0]);
        log_job_warn_once(reader->process->job, record->text);
        return true;
    default:
        return true;
    }
}

static struct trace_thread *state_of(struct log_thread *thread)
{
    if (!thread->of_mode)
        thread->of_mode = NEW(struct trace_thread);
    return thread->of_mode;
}

static bool is_loop(const struct trace_reader *reader, uint32_t node)
{
    return reader->points.items[reader->nodes.items[node].scope].kind == TRACE_LOOP;
}

/* In detail */

static bool enter(struct trace_reader *reader, struct trace_thread *state, struct moment moment,
                  const uint64_t *fields)
{
    const uint32_t node = trace_node_row(reader, fields[0]);
    if (!node || fields[1] >= TRACE_ENTRY_KIND_COUNT ||
        (fields[1] == TRACE_FOLDED && (fields[3] == 0 || !is_loop(reader, node))))
        return false;
    struct sink_scope scope = trace_scope_of(reader, node);
    scope.visits = fields[2];
    scope.iterations = fields[3];
    if (fields[1] == TRACE_FOLDED)
        scope.flags = SCOPE_FOLDED | SCOPE_AFFINE;
    else if (fields[1] == TRACE_AGGREGATED)
        scope.flags = SCOPE_AGGREGATED | (is_loop(reader, node) ? SCOPE_COUNTED : 0);
    sink_enter(reader->sink, moment, &scope);
    vec_push(&state->open, (struct entered_scope){node, moment.time, .iterations = UNKNOWN});
    state->unfinished_nest.node = 0;
    return true;
}

static void leave(struct trace_reader *reader, struct trace_thread *state, struct moment moment,
                  uint64_t iterations)
{
    const bool is_counted =
        iterations != UNKNOWN && is_loop(reader, state->open.items[state->open.count - 1].node);
    state->open.count--;
    sink_exit(
        reader->sink, moment,
        &(struct sink_scope){.flags = is_counted ? SCOPE_COUNTED : 0, .iterations = iterations});
}

static bool take_in_scope(struct trace_reader *reader, struct trace_thread *state,
                          struct moment moment, const struct log_record *record)
{
    if (state->open.count == 0)
        return false;
    struct entered_scope *scope = vec_last(&state->open);
    if ((enum trace_kind)record->kind == TRACE_LOG_ITERATE) {
        /* The log marks the first iteration too, which for the sink begins with the entry. */
        if (scope->has_iterated)
            sink_iterate(reader->sink, moment);
        scope->has_iterated = true;
    } else if ((enum trace_kind)record->kind == TRACE_LOG_SYNC_EVENT) {
        scope->sync_event = log_sync_event_of(record->fields);
    } else {
        log_sync_event_state(reader->process, trace_scope_of(reader, scope->node).site,
                             scope->sync_event, scope->start, moment);
        leave(reader, state, moment, record->fields[1] ? record->fields[0] : UNKNOWN);
    }
    return true;
}

/* Aggregations. Their scopes are placed end to end, each as long as all its visits took. */

static void end_scope_total(struct trace_reader *reader, struct trace_thread *state)
{
    const int64_t end = state->placed.items[--state->placed.count].end;
    vec_last(&state->placed)->next = end;
    sink_exit(reader->sink, (struct moment){.track = state->aggregation_track, .time = end},
              &(struct sink_scope){0});
}

static bool begin_aggregation(struct trace_reader *reader, struct trace_thread *state,
                              const struct log_record *record)
{
    struct moment start;
    if (state->placed.count > 1 || !trace_moment_of(reader, record, &start))
        return false;
    const int64_t end = log_moment(reader->process, NULL, record->fields[2]).time;
    sink_source(reader->sink)->bursts |= record->fields[3] != 0;
    state->aggregation_track = start.track;
    state->placed.count = 0;
    vec_push(&state->placed, (struct placed_scope){start.time, MAX(start.time, end - 1)});
    return true;
}

static bool begin_scope_total(struct trace_reader *reader, struct trace_thread *state,
                              const uint64_t *fields)
{
    const uint32_t node = trace_node_row(reader, fields[0]);
    if (!node || state->placed.count == 0)
        return false;
    struct sink_scope scope = trace_scope_of(reader, node);
    scope.flags = SCOPE_AGGREGATED | SCOPE_LAID_OUT | (is_loop(reader, node) ? SCOPE_COUNTED : 0) |
                  (fields[4] ? SCOPE_TOTALLED : 0);
    log_meet_in_aggregate(reader->process, scope.site);
    scope.visits = fields[1];
    scope.iterations = fields[2];
    scope.total = fields[3];
    const struct placed_scope around = *vec_last(&state->placed);
    const int64_t length = (int64_t)MIN(scope.total, (uint64_t)(around.end - around.next));
    sink_enter(reader->sink,
               (struct moment){.track = state->aggregation_track, .time = around.next}, &scope);
    vec_push(&state->placed, (struct placed_scope){around.next, around.next + length});
    return true;
}

/* The end of the process */

static bool take_open_scope(struct trace_reader *reader, const struct log_record *record)
{
    struct moment start;
    const uint32_t node = trace_node_row(reader, record->fields[2]);
    if (!node || !trace_moment_of(reader, record, &start))
        return false;
    struct log_process *process = reader->process;
    struct trace_thread *state = state_of(
        &process->threads.items[map_get(&process->thread_of_stream, record->fields[0]) - 1]);
    const uint64_t row = record->fields[3] - 1;
    if (row < state->open.count && state->open.items[row].node == node)
        state->open.items[row].iterations = record->fields[5];
    else if (row == state->open.count && !record->fields[4])
        state->unfinished_nest = (struct entered_scope){node, start.time, .iterations = UNKNOWN};
    return true;
}

static bool take(struct log_process *process, struct log_thread *thread,
                 const struct log_record *record)
{
    struct trace_reader *reader = process->of_mode;
    if (!thread)
        return take_definition(reader, record);
    struct trace_thread *state = state_of(thread);
    const struct moment moment = log_moment(process, thread, record->time);
    switch ((enum trace_kind)record->kind) {
    case TRACE_LOG_ENTER:
        return enter(reader, state, moment, record->fields);
    case TRACE_LOG_EXIT:
    case TRACE_LOG_ITERATE:
    case TRACE_LOG_SYNC_EVENT:
        return take_in_scope(reader, state, moment, record);
    case TRACE_LOG_AGGREGATION:
        return begin_aggregation(reader, state, record);
    case TRACE_LOG_SCOPE_TOTAL:
        return begin_scope_total(reader, state, record->fields);
    case TRACE_LOG_SCOPE_TOTAL_END:
        if (state->placed.count < 2)
            return false;
        end_scope_total(reader, state);
        return true;
    case TRACE_LOG_OPEN:
        return take_open_scope(reader, record);
    default:
        return trace_take_memory(reader, thread,
                                 state->open.count ? vec_last(&state->open)->node : 0, record);
    }
}

static void end_thread(struct log_process *process, struct log_thread *thread)
{
    struct trace_reader *reader = process->of_mode;
    struct trace_thread *state = state_of(thread);
    while (state->placed.count > 1)
        end_scope_total(reader, state);
    const struct entered_scope *nest = &state->unfinished_nest;
    if (nest->node) {
        const struct sink_scope scope = trace_scope_of(reader, nest->node);
        sink_enter(reader->sink, (struct moment){.track = thread->track, .time = nest->start},
                   &scope);
        vec_push(&state->open, *nest);
    }
    if (state->open.count && thread->role == LOG_THREAD_OWN && !process->exit_info.last.context) {
        const uint32_t node = vec_last(&state->open)->node;
        process->exit_info.last = (struct code_location){reader->nodes.items[node].context,
                                                         trace_scope_of(reader, node).site};
    }
    while (state->open.count)
        leave(reader, state, log_moment(process, thread, process->last_time),
              vec_last(&state->open)->iterations);
    vec_free(&state->open);
    vec_free(&state->placed);
    free(state);
}

static void end(struct log_process *process)
{
    struct trace_reader *reader = process->of_mode;
    vec_free(&reader->points);
    vec_free(&reader->nodes);
    map_free(&reader->point_of_number);
    map_free(&reader->node_of_number);
    free(reader);
}

static context_id sampled_context(const struct log_process *process,
                                  const struct log_thread *thread, uint64_t number, uint32_t frame)
{
    const struct trace_reader *reader = process->of_mode;
    const uint32_t node =
        trace_node_of_sample(reader, thread, trace_node_row(reader, number), frame);
    return reader->nodes.items[node].context;
}

const struct log_mode trace_log_mode = {
    .name = "trace",
    .own_scopes = true,
    .begin = begin,
    .take = take,
    .sampled_context = sampled_context,
    .end_thread = end_thread,
    .end = end,
};
