/* The records of a process: its identity, modules, RSS and ending. */
#include <inttypes.h>

#include "base/number.h"
#include "import/recorded/log/reader.h"
#include "import/recorded/log/weave.h"

/* Times and clock offsets each stay below this, so that their sum is within the sink's limit. */
#define LATEST_TIME (UINT64_C(1) << 61)

struct moment log_moment(const struct log_process *process, const struct log_thread *thread,
                         uint64_t time)
{
    return (struct moment){.track = thread ? thread->track : 0,
                           .time = (int64_t)MIN(time, LATEST_TIME - 1) + process->clock_offset};
}

module_id log_module(const struct log_process *process, uint64_t number)
{
    return number < process->modules.count ? process->modules.items[number] : 0;
}

static bool begin(struct log_process *process, const struct log_record *record)
{
    if (record->fields[2] >= LATEST_TIME)
        return false;
    struct sink *sink = process->sink;
    const string_id host = sink_string(sink, record->text);
    process->pid = record->fields[0];
    process->exit_info.forked = record->fields[3] != 0;
    process->clock_offset = (int64_t)log_job_clock_offset(process->job, host, record->fields[2]);
    process->started = record->time;
    process->built = log_moment(process, NULL, record->time).time;

    struct log_job *job = process->job;
    process->id = sink_process(sink, slice_of(label_printf("process %zu", job->claims.count).text));
    sink_process_at(sink, process->id)->host = host;
    vec_push(&job->claims, (struct rank_claim){
                               .process = process->id,
                               .rank = UNKNOWN,
                               .started = (uint64_t)log_moment(process, NULL, record->time).time,
                           });
    return true;
}

static void take_command(struct log_process *process, struct slice words)
{
    struct bytes command = {0};
    for (struct slice rest = words; rest.length;) {
        bytes_append_string(&command, command.length ? " " : "");
        bytes_append(&command, slice_take_until(&rest, '\0'));
    }
    struct rank_claim *claim = vec_last(&process->job->claims);
    free(claim->command);
    claim->command = bytes_release(&command);

    const struct slice program = slice_after_last(slice_take_until(&words, '\0'), '/');
    const struct label name =
        label_printf("%.*s %" PRIu64, (int)MIN(program.length, 60), program.data, process->pid);
    const string_id name_id = sink_string(process->sink, slice_of(name.text));
    sink_process_at(process->sink, process->id)->name = name_id;
}

static void take_mode(struct log_process *process, struct slice name)
{
    const struct log_mode *mode = log_mode_named(name);
    if (!mode)
        sink_warn(process->sink,
                  "this catscope does not know the mode \"%.*s\", so it shows only part of the log",
                  SLICE_ARGS(name));
    else
        process->mode = mode;
    if (process->mode->begin)
        process->mode->begin(process);
}

module_id log_module_of(const struct log_process *process, const struct log_record *record)
{
    const uint64_t id_length = record->fields[2];
    return logged_code_add_module(process->job->code, slice_after(record->text, id_length),
                                  (struct slice){record->text.data, id_length}, record->fields[3],
                                  (enum log_module_kind)MIN(record->fields[1], LOG_MODULE_PYTHON));
}

static bool take_module(struct log_process *process, const struct log_record *record)
{
    if (record->fields[0] != MAX(process->modules.count, 1) ||
        record->fields[2] > record->text.length)
        return false;
    vec_extend(&process->modules, 1);
    const module_id module = log_module_of(process, record);
    vec_push(&process->modules, module);
    const int64_t modified = logged_code_program_modified(process->job->code, module);
    if (modified)
        process->built = MIN(process->built, modified);
    return true;
}

static void take_resident(struct log_process *process, const struct log_record *record)
{
    struct exit_info *exit_info = &process->exit_info;
    if (!exit_info->resident_track)
        exit_info->resident_track =
            sink_track(process->sink, process->id, TRACK_COUNTER, slice_of("resident bytes"));
    struct moment moment = log_moment(process, NULL, record->time);
    moment.track = exit_info->resident_track;
    sink_counter(process->sink, moment, (double)record->fields[0]);
    exit_info->resident_last = record->fields[0];
    exit_info->resident_peak =
        MAX(exit_info->resident_peak, MAX(record->fields[0], record->fields[1]));
}

static bool take_own_record(struct log_process *process, const struct log_record *record)
{
    switch (record->kind) {
    case LOG_PROCESS:
        return begin(process, record);
    case LOG_COMMAND:
        take_command(process, record->text);
        return true;
    case LOG_MODE:
        if (process->threads.count || process->of_mode || process->pools)
            return false;
        take_mode(process, record->text);
        return true;
    case LOG_JOB:
        process->time_limit = record->fields[2];
        return true;
    case LOG_RANK:
        process->rank = record->fields[0];
        process->rank_from_mpi = record->fields[1] != 0;
        return process->rank < UINT32_MAX;
    case LOG_LIMIT:
        process->exit_info.limit = record->fields[0];
        process->exit_info.host_memory = record->fields[1];
        process->exit_info.limit_group = sink_string(process->sink, record->text);
        return true;
    case LOG_MODULE:
        return take_module(process, record);
    case LOG_RESIDENT:
        /* A clock that counts instructions has no place for a sample in time. */
        if (sink_source(process->sink)->clock != CLOCK_INSTRUCTIONS)
            take_resident(process, record);
        return true;
    case LOG_WARNING:
        log_job_warn_once(process->job, record->text);
        return true;
    case LOG_HEAP_UNSEEN:
        process->job->misses_a_heap = true;
        return true;
    case LOG_POOL:
    case LOG_POOL_CHECKPOINT:
        return log_pools_take(process, record);
    case LOG_END:
        log_ending_take(process, record);
        return true;
    default:
        return true;
    }
}

static struct log_thread *thread_of(struct log_process *process, uint32_t stream)
{
    if (stream == LOG_PROCESS_STREAM)
        return NULL;
    if (!map_get(&process->thread_of_stream, stream)) {
        vec_push(&process->threads, (struct log_thread){0});
        map_set(&process->thread_of_stream, stream, process->threads.count);
    }
    return &process->threads.items[map_get(&process->thread_of_stream, stream) - 1];
}

bool log_process_take_record(struct log_process *process, struct log_thread *thread,
                             const struct log_record *record)
{
    const bool begins = !thread && record->kind == LOG_PROCESS;
    if (begins != (process->id == 0) || record->time >= LATEST_TIME)
        return false;
    process->last_time = MAX(process->last_time, record->time);
    if (record->kind < LOG_FIRST_OF_TRACE)
        return thread ? log_thread_take(process, thread, record) : take_own_record(process, record);
    if (!thread && (unsigned)record->kind >= LOG_FIRST_OF_USAGE)
        return log_usage_take(process, record);
    if (thread && !thread->track)
        return false;
    return !process->mode->take || process->mode->take(process, thread, record);
}

bool log_process_take_chunk(struct log_process *process, const struct log_chunk *chunk)
{
    struct log_thread *thread = thread_of(process, chunk->stream & LOG_STREAM_MASK);
    if (thread && process->in_tail)
        sink_source(process->sink)->past_detail = true;
    uint64_t own_clock = 0;
    uint64_t *clock = thread ? &thread->clock : &process->clock;
    if (chunk->stream & LOG_CHUNK_OWN_CLOCK)
        clock = &own_clock;
    uint64_t fields[LOG_MAX_FIELDS];
    struct log_record record;
    for (struct slice records = chunk->content; records.length;) {
        if (!log_take_record(&records, clock, fields, &record) ||
            !log_process_take_record(process, thread, &record))
            return false;
        /* Until the mode is known, the records are the same in every run. */
        sink_count_records(process->sink,
                           !process->mode->counts_events && record.kind != LOG_SAMPLE);
    }
    return true;
}

/* A rank's wrapper script and children inherit its number, but only one process is the rank. */
static void claim_rank(const struct log_process *process)
{
    struct rank_claim *claim = vec_last(&process->job->claims);
    claim->rank = process->only_launches && !process->rank_from_mpi ? UNKNOWN : process->rank;
    if (process->rank_from_mpi)
        claim->strength = UINT64_MAX;
    else if (!process->exit_info.forked && process->exit_info.ending != ENDING_EXEC)
        claim->strength = process->exit_info.resident_peak + 1;
}

static void store_exit_info(struct log_process *process)
{
    struct exit_info *exit_info = &process->exit_info;
    /* Its blocks stay live, as they were at its end; but it has given back its pages. */
    if (exit_info->resident_track &&
        (exit_info->ending == ENDING_EXIT || exit_info->ending == ENDING_EXEC ||
         exit_info->ending == ENDING_UNCLEAN)) {
        struct moment moment = log_moment(process, NULL, process->last_time + 1);
        moment.track = exit_info->resident_track;
        sink_counter(process->sink, moment, 0);
    }
    sink_process_at(process->sink, process->id)->exit_info = *exit_info;
    claim_rank(process);
}

void log_process_finish(struct log_process *process, enum ending unended)
{
    log_ending_settle(process, unended);
    log_usage_finish(process);
    log_declare_static_arrays(process);
    log_status_finish(process);
    vec_each (struct log_thread, thread, &process->threads) {
        if (thread->track)
            log_thread_close(process, thread, 0, process->last_time);
        weave_finish(process, thread);
        if (thread->track && process->mode->end_thread)
            process->mode->end_thread(process, thread);
        vec_free(&thread->node_of_frame);
        vec_free(&thread->nodes);
        vec_free(&thread->calls);
        vec_free(&thread->totals);
        vec_free(&thread->pending);
        map_free(&thread->messages_to);
        map_free(&thread->bytes_to);
        free(thread->sampled);
        intern_free(&thread->sampled_keys);
        vec_free(&thread->node_of_sampled_key);
    }
    if (process->id && process->mode->end)
        process->mode->end(process);
    if (process->id)
        store_exit_info(process);
    log_pools_free(process->pools);
    vec_free(&process->threads);
    vec_free(&process->modules);
    map_free(&process->thread_of_stream);
}
