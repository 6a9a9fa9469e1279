/*
 * The threads do not stop for this. What it reads of one may be torn only while that is changing,
 * and then the thread has just begun or ended a call, which its status shows.
 */
#include "collect/runtime/log/status.h"

#include "base/alloc.h"
#include "base/settling.h"
#include "base/vec.h"
#include "collect/runtime/mpi/loader.h"
#include "collect/runtime/samples/sample_log.h"

enum {
    INTERVAL_NS = 900 * 1000 * 1000,
    /* After a longer one the process was suspended, and its messages may have waited with it. */
    LONGEST_INTERVAL_NS = 2000 * 1000 * 1000,
    /* A thread that has not polled again for this long is at work. */
    LONGEST_PAUSE_IN_POLLING_NS = 1000 * 1000,
    MOST_FRAMES = 2 * MAX_DEPTH,
    KEPT_FIELDS = 4,
    ROOM = LOG_STATUS_SLOT_SIZE - LOG_CHUNK_HEADER_SIZE
};

/* A record without its time. Its kind is 0 until there is one. */
struct kept_record {
    enum log_kind kind;
    uint64_t fields[KEPT_FIELDS];
    size_t text_start;
    size_t text_length;
    uint64_t repeated_at; /* the time of the last status that has it */
};

/* The rows of `kept`. Modules follow by their ids, from 1. */
enum {
    KEPT_RANK,
    KEPT_RESIDENT,
    KEPT_END
};

enum priority {
    FIRST_OR_IN_MPI,
    ACTIVE,
    PASSIVE
};

static struct {
    lock held;
    struct kept_record *records;
    size_t capacity;
    char *texts;
    size_t text_length;
    size_t text_capacity;
} kept;

static struct {
    char chunk[LOG_STATUS_SLOT_SIZE + LOG_LONGEST_RECORD];
    size_t length; /* of its records */
    uint64_t time;
    uint64_t clock;
    uint64_t resumed;
    bool is_full;
    enum priority wanted; /* of the threads that are being added */
    struct mpi_state mpi;
    struct frame frames[MOST_FRAMES];
    struct latest_sample sample;
    struct mpi_wait wait;
} status;

void status_keep(const struct log_record *record)
{
    const enum log_kind kind = record->kind;
    if (kind != LOG_RANK && kind != LOG_RESIDENT && kind != LOG_END && kind != LOG_MODULE)
        return;
    const size_t row = kind == LOG_RANK       ? KEPT_RANK
                       : kind == LOG_RESIDENT ? KEPT_RESIDENT
                       : kind == LOG_END      ? KEPT_END
                                              : KEPT_END + record->fields[0];
    const size_t length = kind == LOG_MODULE ? MIN(record->text.length, LOG_LONGEST_TEXT) : 0;
    lock_take(&kept.held);
    if (pages_extend(&kept.records, &kept.capacity, row + 1) &&
        pages_extend(&kept.texts, &kept.text_capacity, kept.text_length + length + 1) &&
        /* As in the log, the first failure counts. */
        !(kind == LOG_END && kept.records[row].fields[0] >= LOG_ENDING_SIGNAL)) {
        kept.records[row] = (struct kept_record){kind, .text_start = kept.text_length, length};
        memcpy(kept.records[row].fields, record->fields,
               MIN(record->field_count, (size_t)KEPT_FIELDS) * sizeof(uint64_t));
        if (length)
            memcpy(kept.texts + kept.text_length, record->text.data, length);
        kept.text_length += length;
    }
    lock_release(&kept.held);
}

static void put(unsigned kind, struct log_record record)
{
    record.kind = (enum log_kind)kind;
    record.time = status.time;
    char *start = status.chunk + LOG_CHUNK_HEADER_SIZE + status.length;
    const size_t size = (size_t)(log_put_record(start, &record, &status.clock) - start);
    status.is_full |= status.length + size > ROOM;
    status.length += status.is_full ? 0 : size;
}

static void put_kept(size_t row)
{
    lock_take(&kept.held);
    struct kept_record *record = row < kept.capacity ? &kept.records[row] : NULL;
    if (record && record->kind && record->repeated_at != status.time) {
        record->repeated_at = status.time;
        put(record->kind,
            (struct log_record){.field_count = KEPT_FIELDS,
                                .fields = record->fields,
                                .text = {kept.texts + record->text_start, record->text_length}});
    }
    lock_release(&kept.held);
}

static void put_frame(size_t parent, const struct call_type *type, struct code_place place)
{
    if (place.module)
        put_kept(KEPT_END + place.module);
    if (type)
        put(LOG_NAMED_FRAME,
            (struct log_record){LOG_FIELDS(parent, type->kind, place.module, place.address),
                                .text = slice_of(type->name)});
    else
        put(LOG_FRAME, (struct log_record){LOG_FIELDS(parent, place.module, place.address)});
}

static void put_peers(const struct mpi_wait *wait)
{
    for (size_t at = 0; at < MIN(wait->count, COUNT_OF(wait->peers)); at++) {
        const struct mpi_peer *peer = &wait->peers[at];
        put(LOG_STATUS_PEER,
            (struct log_record){LOG_FIELDS(peer->kind, (uint64_t)MAX(peer->rank, -1) + 1,
                                           (uint64_t)MAX(peer->tag, -1) + 1, peer->communicator)});
    }
}

/* The innermost call, or a zeroed one. Between two polls, the thread runs the code that makes them.
 */
static struct open_call present_call(const struct thread *thread)
{
    size_t count = MIN(thread->call_count, MAX_OPEN_CALLS);
    const uint64_t polled_until = thread->polled_until;
    count -= count && polled_until && polled_until + LONGEST_PAUSE_IN_POLLING_NS < status.time;
    return count ? thread->calls[count - 1] : (struct open_call){.content = HOLDS_PROGRAM_CODE};
}

static bool is_mpi(const struct call_type *call)
{
    return call && slice_starts_with(slice_of(call->name), "MPI_");
}

/* `call` is the library call that the thread is in, or NULL. */
static enum log_outlook outlook_of(const struct call_type *call)
{
    if (is_mpi(call))
        return status.wait.count && !status.wait.is_vague ? LOG_OUTLOOK_BLOCKED : LOG_OUTLOOK_FREE;
    if (status.mpi.has_one_caller)
        return LOG_OUTLOOK_PASSIVE;
    const bool awaits_thread = call && call->kind == LOG_CALL_SYNC &&
                               !strstr(call->name, "timed") && !strstr(call->name, "clock");
    return awaits_thread ? LOG_OUTLOOK_BLOCKED : LOG_OUTLOOK_FREE;
}

static void put_thread(struct thread *thread, enum checkpoint unused)
{
    (void)unused;
    const struct open_call call = present_call(thread);
    const bool is_idle = thread->role == LOG_THREAD_POOLED && !call.frame;
    if (thread->ended || thread->role == LOG_THREAD_HELPER || is_idle)
        return;
    size_t depth = stack_copy_frames(thread, call.frame, status.frames, MOST_FRAMES);
    const struct call_type *type =
        depth && call.content != HOLDS_PROGRAM_CODE ? status.frames[0].type : NULL;
    const uint64_t since =
        type ? call.since : MAX(call.since, MAX(thread->last_return, thread->polled_until));

    status.wait = thread->wait;
    atomic_thread_fence(memory_order_acquire);
    if (!type || status.wait.since != since || thread->wait.since != since)
        status.wait.count = status.wait.bytes = 0;
    const enum log_outlook outlook = outlook_of(type);
    const enum priority priority = is_mpi(type) || !thread->number  ? FIRST_OR_IN_MPI
                                   : outlook == LOG_OUTLOOK_PASSIVE ? PASSIVE
                                                                    : ACTIVE;
    if (priority != status.wanted)
        return;

    const size_t start = status.length;
    status.mpi.in_flight += status.wait.bytes;
    put(LOG_STATUS_THREAD, (struct log_record){LOG_FIELDS(thread->number, type != NULL, outlook,
                                                          status.time - MIN(status.time, since))});
    /* A thread that makes many calls was seldom sampled since the last, and is near it anyway. */
    const bool is_sampled = !type && sample_log_latest(thread->stream, &status.sample) &&
                            (status.sample.time > since || status.time < since + INTERVAL_NS);
    if (is_sampled)
        depth = stack_copy_frames(thread, status.sample.call, status.frames, MOST_FRAMES);
    for (size_t at = 0; at < depth; at++)
        put_frame(at, status.frames[depth - 1 - at].type, status.frames[depth - 1 - at].place);
    for (size_t at = 0; is_sampled && at < status.sample.depth; at++)
        put_frame(depth + at, NULL, status.sample.places[at]);
    put_peers(&status.wait);
    status.length = status.is_full ? start : status.length;
}

static void put_threads(enum priority priority)
{
    status.wanted = priority;
    threads_visit(put_thread, CHECKPOINT_TICK);
}

static void put_activity(void)
{
    mpi_describe(&status.mpi);
    put_threads(FIRST_OR_IN_MPI);
    for (size_t at = 0; at < status.mpi.count; at++) {
        const struct mpi_communicator *own = &status.mpi.communicators[at];
        put(LOG_STATUS_COMMUNICATOR,
            (struct log_record){LOG_FIELDS(own->id, own->size, own->collectives)});
    }
    put_threads(ACTIVE);
    if (!status.resumed ||
        messages_have_settled(status.time - status.resumed, status.mpi.in_flight))
        put(LOG_STATUS_IN_FLIGHT, (struct log_record){LOG_FIELDS(status.mpi.in_flight)});
    put_threads(PASSIVE);
}

static bool has_exited(void)
{
    lock_take(&kept.held);
    const uint64_t ending = kept.records ? kept.records[KEPT_END].fields[0] : LOG_ENDING_NONE;
    lock_release(&kept.held);
    return ending == LOG_ENDING_EXIT || ending == LOG_ENDING_EXEC;
}

struct slice status_take(bool always)
{
    const uint64_t now = runtime_now();
    if (!always && status.time && now - status.time < INTERVAL_NS)
        return (struct slice){0};
    if (status.time && now - status.time > LONGEST_INTERVAL_NS)
        status.resumed = now;
    status.time = now;
    status.length = status.clock = 0;
    status.is_full = false;
    for (size_t row = 0; row <= KEPT_END; row++)
        put_kept(row);
    if (!has_exited())
        put_activity();
    log_seal_chunk(status.chunk, LOG_PROCESS_STREAM | LOG_CHUNK_OWN_CLOCK, (uint32_t)status.length);
    return (struct slice){status.chunk, status.length ? LOG_CHUNK_HEADER_SIZE + status.length : 0};
}

/* Another thread may have been moving the pages, so they are abandoned and not released. */
void status_forget(void)
{
    memset(&kept, 0, sizeof kept);
    status.time = status.resumed = 0;
}
