/* The records of a thread: blocks, timed calls and messages. */
#include "base/number.h"
#include "import/recorded/log/reader.h"

uint64_t log_thread_address(struct log_thread *thread, uint64_t step)
{
    thread->last_address += zigzag_decode(step);
    return thread->last_address;
}

space_id log_space(struct log_process *process, enum log_space space)
{
    return space == LOG_SPACE_HEAP
               ? sink_space(process->sink, process->id, SPACE_HEAP, "heap")
               : sink_space(process->sink, process->id, SPACE_MAPPED, "mappings");
}

/* A helper has only blocks, each with its whole stack, so it shares the first thread's track. */
static track_id track_of(struct log_process *process, uint32_t number)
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
    thread->role = record->fields[1] <= LOG_THREAD_HELPER ? (enum log_thread_role)record->fields[1]
                                                          : LOG_THREAD_HELPER;
    thread->track = track_of(process, (uint32_t)record->fields[2]);
    log_stacks_begin(process, thread);

    const site_id root = thread->nodes.items[0].site;
    thread->has_root = root && thread->role == LOG_THREAD_OWN;
    if (thread->has_root)
        sink_enter(process->sink, log_moment(process, thread, record->time),
                   &(struct sink_scope){.site = root});
}

static struct code_location code_location_of(const struct log_thread *thread,
                                             const struct stack_node *node)
{
    return (struct code_location){thread->nodes.items[node->shown].stack.context, node->own_place};
}

/* The process's last stack is where one of the program's own threads was seen last. */
static void note_activity(struct log_process *process, const struct log_thread *thread,
                          const struct stack_node *node, uint64_t time)
{
    if (thread->role != LOG_THREAD_HELPER && node->depth && time >= process->last_event_time) {
        process->last_event_time = time;
        process->exit_info.last = code_location_of(thread, node);
    }
}

static struct moment moment_under(const struct log_process *process,
                                  const struct log_thread *thread, const struct stack_node *node,
                                  uint64_t time)
{
    struct moment moment = log_moment(process, thread, time);
    if (!process->mode->own_scopes || thread->role == LOG_THREAD_HELPER)
        moment.stack = node->stack.context;
    return moment;
}

static bool allocate(struct log_process *process, struct log_thread *thread,
                     const struct log_record *record)
{
    uint32_t id;
    if (!log_stacks_node(thread, record->fields[0], &id) || record->fields[1] >= LOG_SPACE_COUNT)
        return false;
    const struct stack_node *node = &thread->nodes.items[id];
    struct sink_block block =
        call_stack_block(&node->stack, log_space(process, (enum log_space)record->fields[1]));
    block.address = log_thread_address(thread, record->fields[2]);
    block.size = record->fields[3];
    if (thread->role == LOG_THREAD_HELPER)
        block.flags |= BLOCK_BY_RUNTIME;
    if (record->kind == LOG_RESIZE) {
        block.flags |= BLOCK_RESIZED;
        block.previous = log_thread_address(thread, record->fields[4]);
    }
    sink_allocate(process->sink, moment_under(process, thread, node, record->time), &block);
    note_activity(process, thread, node, record->time);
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

static bool refuse(struct log_process *process, struct log_thread *thread,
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
    const struct label size = label_printf("%s bytes", number_grouped(record->fields[1]).text);
    sink_marker(sink, log_moment(process, thread, record->time),
                &(struct sink_scope){.site = sink_site(sink, &site, 0),
                                     .note = sink_note(sink, slice_of(size.text))});
    process->exit_info.failed_allocations++;
    process->exit_info.failed_size = record->fields[1];
    process->exit_info.failed_at = code_location_of(thread, node);
    note_activity(process, thread, node, record->time);
    return true;
}

/* Enters the scopes below `outer` down to `inner`, outermost first, and returns their number. */
static uint32_t enter_scopes(struct sink *sink, const struct log_thread *thread,
                             struct moment moment, uint32_t outer, uint32_t inner)
{
    enum {
        MAX_SCOPES = 512
    };
    uint32_t path[MAX_SCOPES];
    uint32_t count = 0;
    for (uint32_t at = inner; at != outer && thread->nodes.items[at].depth && count < MAX_SCOPES;
         at = thread->nodes.items[at].parent)
        if (thread->nodes.items[at].site)
            path[count++] = at;
    for (uint32_t at = count; at-- > 0;) {
        const struct stack_node *node = &thread->nodes.items[path[at]];
        sink_enter(sink, moment,
                   &(struct sink_scope){.site = node->site, .call_site = node->call_site});
    }
    return count;
}

static bool enter_call(struct log_process *process, struct log_thread *thread,
                       const struct log_record *record)
{
    const struct moment moment = log_moment(process, thread, record->time);
    struct entered_call call = {.start = moment.time};
    if (!log_stacks_node(thread, record->fields[0], &call.node))
        return false;
    const uint32_t outer = thread->calls.count ? vec_last(&thread->calls)->node : 0;
    call.scopes = enter_scopes(process->sink, thread, moment, outer, call.node);
    vec_push(&thread->calls, call);
    note_activity(process, thread, &thread->nodes.items[call.node], record->time);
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

void log_sync_event_state(struct sink *sink, struct logged_sync_event sync_event, int64_t start,
                          struct moment end)
{
    if (sync_event.is_stated)
        sink_sync_event(sink, (struct moment){.track = end.track, .time = start}, end.time,
                        sync_event.kind, sync_event.group);
}

static void leave_call(struct log_process *process, struct log_thread *thread, uint64_t time,
                       bool returned)
{
    const struct entered_call call = thread->calls.items[--thread->calls.count];
    const struct moment moment = log_moment(process, thread, time);
    for (uint32_t left = 0; left < call.scopes; left++)
        sink_exit(process->sink, moment, &(struct sink_scope){0});
    if (returned)
        log_sync_event_state(process->sink, call.sync_event, call.start, moment);
}

static bool take_sync_event(struct log_thread *thread, const struct log_record *record)
{
    if (thread->calls.count == 0)
        return false;
    vec_last(&thread->calls)->sync_event = log_sync_event_of(record->fields);
    return true;
}

static bool take_message(struct log_process *process, const struct log_thread *thread,
                         const struct log_record *record)
{
    if (process->rank >= UINT32_MAX || record->fields[0] >= UINT32_MAX)
        return false;
    const bool sent = record->kind == LOG_SEND;
    const uint32_t own = (uint32_t)process->rank;
    const uint32_t peer = (uint32_t)record->fields[0];
    const struct sink_message message = {sent ? own : peer, sent ? peer : own, record->fields[1],
                                         record->fields[2]};
    (sent ? sink_send : sink_receive)(process->sink, log_moment(process, thread, record->time),
                                      &message);
    return true;
}

void log_thread_end(struct log_process *process, struct log_thread *thread, uint64_t time)
{
    while (thread->calls.count)
        leave_call(process, thread, time, false);
    if (thread->has_root)
        sink_exit(process->sink, log_moment(process, thread, time), &(struct sink_scope){0});
    thread->has_root = false;
}

bool log_thread_take(struct log_process *process, struct log_thread *thread,
                     const struct log_record *record)
{
    if ((record->kind == LOG_THREAD) != (thread->track == 0))
        return false;
    switch (record->kind) {
    case LOG_THREAD:
        begin(process, thread, record);
        return true;
    case LOG_THREAD_END:
        log_thread_end(process, thread, record->time);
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
        return refuse(process, thread, record);
    case LOG_CALL:
        return enter_call(process, thread, record);
    case LOG_RETURN:
        if (thread->calls.count == 0)
            return false;
        leave_call(process, thread, record->time, true);
        return true;
    case LOG_SYNC_EVENT:
        return take_sync_event(thread, record);
    case LOG_SEND:
    case LOG_RECEIVE:
        return take_message(process, thread, record);
    default:
        return true;
    }
}
