/* The records of a thread: blocks, timed calls and messages. */
#include "base/number.h"
#include "import/recorded/log/reader.h"
#include "import/recorded/log/weave.h"
#include <inttypes.h>

uint64_t log_thread_address(struct log_thread *thread, uint64_t step)
{
    thread->last_address += zigzag_decode(step);
    return thread->last_address;
}

space_id log_space(struct log_process *process, enum log_space space)
{
    if (process->spaces[space])
        return process->spaces[space];
    if (!process->mode->own_scopes)
        sink_declare_plain_blocks(process->sink, process->id);
    process->spaces[space] = space == LOG_SPACE_HEAP
                                 ? sink_space(process->sink, process->id, SPACE_HEAP, "heap")
                                 : sink_space(process->sink, process->id, SPACE_MAPPED, "mappings");
    return process->spaces[space];
}

/* A helper has only blocks, each with its whole stack, so it shares the first thread's track. */
track_id log_track_of(struct log_process *process, uint32_t number)
{
    const struct label name = label_printf("thread %u", (unsigned)number);
    const track_id track =
        sink_track(process->sink, process->id, TRACK_THREAD, slice_of(name.text));
    sink_track_at(process->sink, track)->sort_index = number;
    return track;
}

static void begin(struct log_process *process, struct log_thread *thread,
                  const struct log_record *record)
{
    log_thread_close(process, thread, 0, record->time);
    thread->track = log_track_of(process, (uint32_t)record->fields[2]);
    log_usage_note_thread(process, record->fields[2], thread->track);
    if (!thread->nodes.count) {
        thread->role = (enum log_thread_role)MIN(record->fields[1], LOG_THREAD_HELPER);
        log_stacks_begin(process, thread);
    }
    log_thread_enter(process, thread, 0, record->time, 0);
}

struct code_location log_location_of(const struct log_thread *thread, const struct stack_node *node)
{
    return (struct code_location){thread->nodes.items[node->shown].stack.context, node->own_place};
}

/* The process's last stack is where one of the program's own threads was seen last. */
void log_note_activity(struct log_process *process, const struct log_thread *thread, uint32_t node,
                       uint64_t time)
{
    const struct stack_node *row = &thread->nodes.items[node];
    if (thread->role != LOG_THREAD_HELPER && row->depth && time >= process->last_event_time) {
        process->last_event_time = time;
        process->exit_info.last = log_location_of(thread, row);
    }
}

struct sink_block log_block_of(struct log_process *process, const struct log_thread *thread,
                               uint32_t node, enum log_space space, struct moment *moment)
{
    const struct call_stack *stack = &thread->nodes.items[node].stack;
    struct sink_block block = call_stack_block(stack, log_space(process, space));
    if (thread->role == LOG_THREAD_HELPER)
        block.flags |= BLOCK_BY_RUNTIME;
    if (!process->mode->own_scopes || thread->role == LOG_THREAD_HELPER)
        moment->stack = stack->context;
    return block;
}

static bool allocate(struct log_process *process, struct log_thread *thread,
                     const struct log_record *record)
{
    uint32_t node;
    if (!log_stacks_node(thread, record->fields[0], &node) || record->fields[1] >= LOG_SPACE_COUNT)
        return false;
    struct moment moment = log_moment(process, thread, record->time);
    struct sink_block block =
        log_block_of(process, thread, node, (enum log_space)record->fields[1], &moment);
    block.address = log_thread_address(thread, record->fields[2]);
    block.size = record->fields[3];
    if (record->kind == LOG_RESIZE) {
        block.flags |= BLOCK_RESIZED;
        block.previous = log_thread_address(thread, record->fields[4]);
    }
    process->job->has_blocks = true;
    sink_allocate(process->sink, moment, &block);
    log_note_activity(process, thread, node, record->time);
    return true;
}

static bool release(struct log_process *process, struct log_thread *thread,
                    const struct log_record *record)
{
    if (record->fields[0] >= LOG_SPACE_COUNT)
        return false;
    const struct sink_block block = {
        .space = log_space(process, (enum log_space)record->fields[0]),
        .address = log_thread_address(thread, record->fields[1]),
    };
    sink_free(process->sink, log_moment(process, thread, record->time), &block);
    return true;
}

static bool take_failed_allocation(struct log_process *process, struct log_thread *thread,
                                   const struct log_record *record)
{
    uint32_t id;
    if (!log_stacks_node(thread, record->fields[0], &id))
        return false;
    struct sink *sink = process->sink;
    const struct stack_node *node = &thread->nodes.items[id];
    struct site site = *sink_site_at(sink, node->stack.place);
    site.kind = SITE_MARKER;
    site.name = sink_string(sink, slice_of("allocation failed"));
    struct bytes args = {0};
    args_add_number(&args, "bytes", "%" PRIu64, record->fields[1]);
    sink_marker(sink, log_moment(process, thread, record->time),
                &(struct sink_scope){.site = sink_site(sink, &site, 0),
                                     .args = sink_args(sink, bytes_slice(&args))});
    bytes_free(&args);
    process->exit_info.failed_allocations =
        MAX(count_add(process->exit_info.failed_allocations, 1), record->fields[2]);
    process->exit_info.failed_size = record->fields[1];
    process->exit_info.failed_at = log_location_of(thread, node);
    log_note_activity(process, thread, id, record->time);
    return true;
}

bool log_thread_enter(struct log_process *process, struct log_thread *thread, uint64_t frame,
                      uint64_t time, uint32_t flags)
{
    const struct moment moment = log_moment(process, thread, time);
    struct entered_call call = {.frame = frame, .start = moment.time};
    if (!log_stacks_node(thread, frame, &call.node) ||
        (frame && !thread->nodes.items[call.node].is_timed))
        return false;
    if (!process->mode->own_scopes)
        weave_enter(process, thread, moment.time, call.node, (struct sink_scope){.flags = flags});
    vec_push(&thread->calls, call);
    log_total_of(thread, frame)->shown.count += !flags;
    log_note_activity(process, thread, call.node, time);
    thread->shown_until = time;
    return true;
}

struct logged_sync_event log_sync_event_of(const uint64_t *fields)
{
    static const enum sync_event_kind kinds[LOG_SYNC_EVENT_COUNT] = {
        [LOG_SYNC_EVENT_OF_THREADS] = SYNC_EVENT_OF_THREADS,
        [LOG_SYNC_EVENT_OF_RANKS] = SYNC_EVENT_OF_RANKS,
        [LOG_SYNC_EVENT_ROOTED] = SYNC_EVENT_ROOTED,
    };
    if (fields[0] >= LOG_SYNC_EVENT_COUNT)
        return (struct logged_sync_event){0};
    return (struct logged_sync_event){true, kinds[fields[0]], fields[1]};
}

void log_sync_event_state(struct log_process *process, site_id call,
                          struct logged_sync_event sync_event, int64_t start, struct moment end)
{
    if (sync_event.is_stated)
        sink_sync_event(process->sink, (struct moment){.track = end.track, .time = start}, end.time,
                        sync_event.kind, sync_event.group);
    if (sync_event.kind == SYNC_EVENT_OF_RANKS)
        log_meet_in_collective(process, call, sync_event.group, start, end);
}

static void leave_call(struct log_process *process, struct log_thread *thread, uint64_t time,
                       bool returned)
{
    const struct entered_call call = thread->calls.items[--thread->calls.count];
    const struct moment moment = log_moment(process, thread, time);
    if (!process->mode->own_scopes)
        weave_exit(process, thread, moment.time);
    struct log_total *shown = &log_total_of(thread, call.frame)->shown;
    shown->amount += (uint64_t)MAX(moment.time - call.start, 0);
    thread->shown_until = time;
    if (returned)
        log_sync_event_state(process, thread->nodes.items[call.node].site, call.sync_event,
                             call.start, moment);
}

static bool take_sync_event(struct log_thread *thread, const struct log_record *record)
{
    if (thread->calls.count == 0)
        return false;
    vec_last(&thread->calls)->sync_event = log_sync_event_of(record->fields);
    return true;
}

static void add_to(struct map *map, uint64_t key, uint64_t amount)
{
    map_set(map, key, count_add(map_get(map, key), amount));
}

static bool take_message(struct log_process *process, struct log_thread *thread,
                         const struct log_record *record)
{
    if (process->rank >= UINT32_MAX || record->fields[0] >= UINT32_MAX)
        return false;
    const bool sent = record->kind != LOG_RECEIVE;
    const uint32_t own = (uint32_t)process->rank;
    const uint32_t peer = (uint32_t)record->fields[0];
    /* Messages match by their order, which is lost once any has been left out. */
    struct sink_message message = {sent ? own : peer, sent ? peer : own, record->fields[1],
                                   record->fields[2], .unpaired = process->in_tail};
    if (record->kind == LOG_SEND_TOTAL) {
        const uint64_t shown = map_get(&thread->messages_to, peer);
        if (record->fields[1] <= shown)
            return true;
        message.unpaired = record->fields[1] - shown;
        message.bytes -= MIN(message.bytes, map_get(&thread->bytes_to, peer));
    } else {
        thread->shown_until = MAX(thread->shown_until, record->time);
    }
    if (sent) {
        add_to(&thread->messages_to, peer, MAX(message.unpaired, 1));
        add_to(&thread->bytes_to, peer, message.bytes);
    }
    log_meet_by_message(process, thread, &message, sent, record->time);
    (sent ? sink_send : sink_receive)(process->sink, log_moment(process, thread, record->time),
                                      &message);
    return true;
}

void log_thread_close(struct log_process *process, struct log_thread *thread, size_t count,
                      uint64_t time)
{
    while (thread->calls.count > count)
        leave_call(process, thread, time, false);
}

bool log_thread_take(struct log_process *process, struct log_thread *thread,
                     const struct log_record *record)
{
    if (record->kind != LOG_THREAD && !thread->track)
        return false;
    switch (record->kind) {
    case LOG_THREAD:
        begin(process, thread, record);
        return true;
    case LOG_THREAD_END:
        log_thread_close(process, thread, 0, record->time);
        return true;
    case LOG_FRAME:
    case LOG_NAMED_FRAME:
        return log_stacks_define(process, thread, record);
    case LOG_ALLOCATE:
    case LOG_RESIZE:
        return allocate(process, thread, record);
    case LOG_FREE:
        return release(process, thread, record);
    case LOG_FAILED_ALLOCATION:
        return take_failed_allocation(process, thread, record);
    case LOG_CALL:
        return log_thread_enter(process, thread, record->fields[0], record->time, 0);
    case LOG_RETURN:
        if (thread->calls.count == 0)
            return false;
        leave_call(process, thread, record->time, true);
        return true;
    case LOG_SAMPLE:
        return log_samples_take(process, thread, record);
    case LOG_SYNC_EVENT:
        return take_sync_event(thread, record);
    case LOG_SEND:
    case LOG_RECEIVE:
    case LOG_SEND_TOTAL:
        return take_message(process, thread, record);
    case LOG_CALL_TOTAL:
    case LOG_CALL_CHECKPOINT:
        return log_totals_take(process, thread, record);
    default:
        return true;
    }
}
