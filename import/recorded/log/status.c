/* The status of a process: where its threads were last, and whom they waited for. */
#include "base/signal_name.h"
#include "collect/formats/status_log.h"
#include "import/recorded/log/reader.h"
#include "import/sink/usage.h"

enum {
    MOST_MODULES = 1 << 16
};

/* The status numbers its frames afresh and has only some modules, so it is read beside the log. */
struct status_reader {
    struct log_process *process;
    struct log_process stand_in;
    struct log_thread thread;
    VEC(struct thread_state) states; /* the last is of `thread` */
    uint64_t in_flight;
};

static uint64_t time_of(const struct log_chunk *chunk)
{
    return chunk->length ? log_chunk_first_time(chunk) : 0;
}

void log_status_load(struct log_process *process, struct slice area)
{
    struct log_chunk newest = {0};
    for (size_t start = 0; start < area.length; start += LOG_STATUS_SLOT_SIZE) {
        struct slice slot = slice_after(area, start);
        struct log_chunk chunk;
        if (log_take_chunk(&slot, LOG_VERSION, &chunk) == LOG_CHUNK_WHOLE &&
            !(chunk.stream & LOG_CHUNK_TAIL) && time_of(&chunk) >= time_of(&newest))
            newest = chunk;
    }
    if (newest.length)
        bytes_assign(&process->status, newest.content);
}

static void forget_thread(struct log_thread *thread)
{
    vec_free(&thread->nodes);
    vec_free(&thread->node_of_frame);
}

static void take_thread(struct status_reader *reader, const struct log_record *record)
{
    const uint64_t *fields = record->fields;
    const struct thread_state state = {
        .track = log_track_of(reader->process, (uint32_t)fields[0]),
        .in_call = fields[1] != 0,
        .outlook = fields[2] < OUTLOOK_COUNT ? (enum thread_outlook)fields[2] : OUTLOOK_FREE,
        .lasted = MIN(fields[3], (uint64_t)SINK_TIME_LIMIT),
        .seen = (uint64_t)log_moment(reader->process, NULL, record->time).time,
    };
    vec_push(&reader->states, state);
    forget_thread(&reader->thread);
    log_stacks_begin(&reader->stand_in, &reader->thread);
}

static void take_frame(struct status_reader *reader, const struct log_record *record)
{
    struct log_thread *thread = &reader->thread;
    if (log_stacks_define(&reader->stand_in, thread, record))
        vec_last(&reader->states)->where =
            log_location_of(thread, &thread->nodes.items[*vec_last(&thread->node_of_frame)]);
}

static void take_record(struct status_reader *reader, const struct log_record *record)
{
    struct log_process *process = reader->process;
    const uint64_t *fields = record->fields;
    const unsigned kind = record->kind;
    if (kind == LOG_MODULE && fields[0] < MOST_MODULES && fields[2] <= record->text.length) {
        vec_extend(&reader->stand_in.modules, fields[0] + 1);
        reader->stand_in.modules.items[fields[0]] = log_module_of(process, record);
    } else if (kind == LOG_STATUS_THREAD) {
        take_thread(reader, record);
    } else if (kind == LOG_STATUS_IN_FLIGHT) {
        reader->in_flight = fields[0];
    } else if (kind == LOG_STATUS_COMMUNICATOR) {
        sink_communicator_use(
            process->sink, (struct communicator_use){process->id, fields[0], fields[1], fields[2]});
    } else if ((kind == LOG_FRAME || kind == LOG_NAMED_FRAME) && reader->states.count) {
        take_frame(reader, record);
    } else if (kind == LOG_STATUS_PEER && fields[0] < PEER_KIND_COUNT && reader->states.count) {
        sink_awaited_peer(process->sink,
                          (struct awaited_peer){vec_last(&reader->states)->track,
                                                (enum peer_kind)fields[0], fields[1] - 1,
                                                fields[2] - 1, fields[3]});
    }
}

void log_status_stand_for_log(struct log_process *process)
{
    uint64_t clock = 0;
    uint64_t fields[LOG_MAX_FIELDS];
    struct log_record record;
    for (struct slice rest = bytes_slice(&process->status);
         log_take_record(&rest, &clock, fields, &record);)
        if (record.kind == LOG_RANK || record.kind == LOG_RESIDENT || record.kind == LOG_END)
            log_process_take_record(process, NULL, &record);
}

/* Where the log shows only a past event, the first thread's sample may show where it was since. */
static void locate_ending(struct log_process *process, const struct thread_state *state)
{
    struct exit_info *exit_info = &process->exit_info;
    const bool has_crashed = exit_info->signal && !signal_is_request(exit_info->signal);
    if (exit_info->still_there || has_crashed || state->in_call || !state->where.place ||
        state->track != log_track_of(process, 0) ||
        state->seen < (uint64_t)log_moment(process, NULL, process->last_event_time).time)
        return;
    exit_info->last = state->where;
    exit_info->still_there = true;
}

void log_status_finish(struct log_process *process)
{
    const enum ending ending = process->exit_info.ending;
    struct slice rest = bytes_slice(&process->status);
    if (!process->id || ending == ENDING_EXIT || ending == ENDING_EXEC ||
        sink_source(process->sink)->clock != CLOCK_NS)
        rest.length = 0;
    struct status_reader reader = {
        process,
        {.job = process->job, .sink = process->sink, .mode = process->mode},
        .in_flight = UNKNOWN};
    uint64_t clock = 0;
    uint64_t fields[LOG_MAX_FIELDS];
    for (struct log_record record; log_take_record(&rest, &clock, fields, &record);)
        take_record(&reader, &record);
    vec_each (struct thread_state, state, &reader.states) {
        state->in_flight = reader.in_flight;
        sink_thread_state(process->sink, *state);
        locate_ending(process, state);
    }
    forget_thread(&reader.thread);
    vec_free(&reader.states);
    vec_free(&reader.stand_in.modules);
    bytes_free(&process->status);
}
