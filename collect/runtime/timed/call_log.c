#include "collect/runtime/timed/call_log.h"

#include "base/vec.h"
#include "collect/runtime/log/budget.h"
#include "collect/runtime/log/writer.h"

struct total {
    enum log_kind kind; /* LOG_CALL_TOTAL or LOG_SEND_TOTAL */
    uint32_t id;        /* a frame, or a peer's rank */
    uint64_t count;
    uint64_t amount;          /* time, or bytes */
    uint32_t next_unreported; /* see call_log.unreported */
    bool is_unreported;
    bool has_changed; /* past the head, since the last periodic checkpoint */
};

/* For each id, its row in `totals` or 0. */
struct total_index {
    uint32_t *rows;
    size_t capacity;
};

struct timed_scope {
    uint32_t row;
    uint64_t since; /* its time until then is in its total */
};

struct call_log {
    struct total *totals; /* row 0 takes what there is no memory for */
    size_t count;
    size_t capacity;
    struct total_index of_frame;
    struct total_index of_peer;
    uint32_t unreported; /* the first of the totals that have more than the log shows, or 0 */

    struct timed_scope open[1 + MAX_OPEN_CALLS]; /* the first is the thread's life */
    size_t depth;
    uint64_t suspended_at; /* 0 unless the innermost is a failed poll */
    bool writer_ended_poll;
    bool is_counting; /* events have been left out since the last checkpoint */
    bool is_polling;  /* the innermost call is only counted */
    uint64_t latest;  /* no record is earlier than the one before it */
    struct batch batch;
};

static bool is_past_head(const struct call_log *log)
{
    return log->batch.queue != QUEUE_MAIN;
}

static uint32_t row_of(struct call_log *log, enum log_kind kind, uint32_t id)
{
    struct total_index *index = kind == LOG_CALL_TOTAL ? &log->of_frame : &log->of_peer;
    if (!pages_extend(&index->rows, &index->capacity, (size_t)id + 1))
        return 0;
    if (!index->rows[id] && pages_extend(&log->totals, &log->capacity, log->count + 1)) {
        log->totals[log->count] = (struct total){kind, .id = id};
        index->rows[id] = (uint32_t)log->count++;
    }
    return index->rows[id];
}

static void add(struct call_log *log, uint32_t row, uint64_t count, uint64_t amount)
{
    struct total *total = &log->totals[row];
    total->count += count;
    total->amount += amount;
    total->has_changed |= is_past_head(log);
    if (row && log->is_counting && !total->is_unreported) {
        total->is_unreported = true;
        total->next_unreported = log->unreported;
        log->unreported = row;
    }
}

static void add_time(struct call_log *log, struct timed_scope *scope, uint64_t time)
{
    add(log, scope->row, 0, time - MIN(time, scope->since));
    scope->since = MAX(time, scope->since);
}

/* Records */

/* The thread's own buffer goes first, since it defines the frames. */
static void queue_batch(struct thread *thread, struct batch *batch)
{
    if (!batch->length)
        return;
    thread_queue_buffer(thread);
    batch_queue(batch);
}

static void put(struct thread *thread, struct batch *batch, struct log_record record)
{
    struct call_log *log = thread->call_log;
    if (batch == &log->batch)
        log->latest = record.time = MAX(record.time, log->latest);
    const size_t size = batch_add(batch, &record);
    if (batch->queue != QUEUE_PERIODIC)
        budget_spend(is_past_head(log) ? BUDGET_TAIL_CALLS : BUDGET_CALLS, size);
    if (batch_is_full(batch))
        queue_batch(thread, batch);
}

static void put_total(struct thread *thread, struct batch *batch, uint32_t row, uint64_t time)
{
    const struct total *total = &thread->call_log->totals[row];
    put(thread, batch,
        (struct log_record){total->kind, time, LOG_FIELDS(total->id, total->count, total->amount)});
}

/* Reports the totals that are unreported, or else all since the last periodic checkpoint. */
static void put_checkpoint(struct thread *thread, struct batch *batch, uint64_t time, bool all)
{
    struct call_log *log = thread->call_log;
    uint64_t frames[1 + MAX_OPEN_CALLS];
    for (size_t at = 0; at < log->depth; at++) {
        add_time(log, &log->open[at], time);
        frames[at] = log->totals[log->open[at].row].id;
    }
    for (uint32_t row = 1; all && row < log->count; row++)
        if (log->totals[row].has_changed)
            put_total(thread, batch, row, time);
    for (; log->unreported; log->unreported = log->totals[log->unreported].next_unreported) {
        log->totals[log->unreported].is_unreported = false;
        if (!all)
            put_total(thread, batch, log->unreported, time);
    }
    put(thread, batch,
        (struct log_record){LOG_CALL_CHECKPOINT, time, log->depth, .fields = frames});
    log->is_counting = false;
}

/* Whether the next event is to be logged. If so, a checkpoint has covered all before it. */
static bool admits_event(struct thread *thread, uint64_t time)
{
    struct call_log *log = thread->call_log;
    if (!is_past_head(log) && !budget_left(BUDGET_CALLS)) {
        if (log->is_counting)
            put_checkpoint(thread, &log->batch, time, false);
        queue_batch(thread, &log->batch);
        log->batch.queue = queue_of_tail;
    }
    if (log->is_polling || (is_past_head(log) && !budget_left(BUDGET_TAIL_CALLS)))
        log->is_counting = true;
    else if (log->is_counting)
        put_checkpoint(thread, &log->batch, time, false);
    return !log->is_counting;
}

/* Calls */

static void begin(struct thread *thread, frame_id frame, const struct log_record *event)
{
    struct call_log *log = thread->call_log;
    if (admits_event(thread, event->time))
        put(thread, &log->batch, *event);
    const uint32_t row = row_of(log, LOG_CALL_TOTAL, frame);
    log->open[log->depth++] = (struct timed_scope){row, event->time};
    add(log, row, 1, 0);
}

static void end(struct thread *thread, enum log_kind kind, uint64_t time)
{
    struct call_log *log = thread->call_log;
    if (admits_event(thread, time))
        put(thread, &log->batch, (struct log_record){.kind = kind, .time = time});
    add_time(log, &log->open[--log->depth], time);
    log->is_polling = false;
    log->suspended_at = 0;
}

bool call_log_create(struct thread *thread)
{
    struct call_log *log = thread->call_log = pages_take(sizeof *log);
    if (!log)
        return false;
    log->batch.stream = thread->stream;
    log->count = 1;
    return pages_extend(&log->totals, &log->capacity, log->count);
}

void call_log_begin_thread(struct thread *thread, const struct log_record *start, bool is_logged)
{
    thread_lock(thread);
    struct call_log *log = thread->call_log;
    if (is_logged) {
        log->latest = start->time;
        log->open[log->depth++] = (struct timed_scope){row_of(log, LOG_CALL_TOTAL, 0), start->time};
        add(log, log->open[0].row, 1, 0);
    } else {
        log->depth = thread->call_count = 0;
        begin(thread, 0, start);
        /* The blocks that follow belong to the new thread. */
        queue_batch(thread, &log->batch);
    }
    thread_unlock(thread);
}

void call_log_end_thread(struct thread *thread)
{
    const uint64_t time = thread_time(thread);
    thread_lock(thread);
    if (thread->call_log->depth)
        end(thread, LOG_THREAD_END, time);
    thread_unlock(thread);
}

void call_log_begin(struct thread *thread, frame_id frame, uint64_t time, bool only_count)
{
    thread_lock(thread);
    thread->call_log->is_polling = only_count;
    begin(thread, frame, &(struct log_record){LOG_CALL, time, LOG_FIELDS(frame)});
    thread_unlock(thread);
    if (!budget_limit && !thread->call_log->batch.length)
        writer_note_backlog();
}

void call_log_end(struct thread *thread, uint64_t time)
{
    thread_lock(thread);
    if (!thread->call_log->writer_ended_poll)
        end(thread, LOG_RETURN, time);
    thread->call_log->writer_ended_poll = false;
    thread_unlock(thread);
}

void call_log_suspend(struct thread *thread, uint64_t time)
{
    thread_lock(thread);
    thread->call_log->suspended_at = time;
    thread_unlock(thread);
}

bool call_log_resume(struct thread *thread)
{
    thread_lock(thread);
    const bool is_open = thread->call_log->suspended_at;
    thread->call_log->suspended_at = 0;
    thread_unlock(thread);
    return is_open;
}

void call_log_detail(struct thread *thread, struct log_record record)
{
    thread_lock(thread);
    struct call_log *log = thread->call_log;
    log->is_polling = false;
    if (!record.time && log->depth)
        record.time = log->open[log->depth - 1].since;
    /* Sync events are matched by counting them, which works only while none is left out. */
    if (admits_event(thread, record.time) && (record.kind != LOG_SYNC_EVENT || !is_past_head(log)))
        put(thread, &log->batch, record);
    if (record.kind == LOG_SEND)
        add(log, row_of(log, LOG_SEND_TOTAL, (uint32_t)record.fields[0]), 1, record.fields[2]);
    thread_unlock(thread);
}

/* Checkpoints */

static bool has_changes(const struct call_log *log)
{
    bool changed = log->depth > 0;
    for (size_t row = 1; !changed && row < log->count; row++)
        changed = log->totals[row].has_changed;
    return is_past_head(log) && changed;
}

void call_log_checkpoint(struct thread *thread, enum checkpoint kind)
{
    static struct batch periodic = {.queue = QUEUE_PERIODIC};
    struct call_log *log = thread->call_log;
    if (log->suspended_at) {
        end(thread, LOG_RETURN, log->suspended_at);
        log->writer_ended_poll = true;
    }
    const uint64_t now = runtime_now();
    if (log->is_counting &&
        (kind != CHECKPOINT_TICK || !is_past_head(log) || budget_left(BUDGET_TAIL_CALLS)))
        put_checkpoint(thread, &log->batch, now, false);
    queue_batch(thread, &log->batch);

    if (kind == CHECKPOINT_PERIODIC && has_changes(log)) {
        periodic.length = periodic.clock = 0; /* A fork may have come while it was being filled. */
        periodic.stream = thread->stream;
        put_checkpoint(thread, &periodic, now, true);
        queue_batch(thread, &periodic);
        for (size_t row = 1; row < log->count; row++)
            log->totals[row].has_changed = false;
    } else if (kind == CHECKPOINT_NEW_SLOT && is_past_head(log)) {
        log->batch.queue = queue_of_tail;
        if (has_changes(log))
            put_checkpoint(thread, &log->batch, now, true);
        queue_batch(thread, &log->batch);
    }
}

bool call_log_release(struct thread *thread)
{
    struct call_log *log = thread->call_log;
    queue_batch(thread, &log->batch);
    if (log->is_counting || has_changes(log))
        return false;
    pages_release(log->totals, log->capacity * sizeof *log->totals);
    pages_release(log->of_frame.rows, log->of_frame.capacity * sizeof *log->of_frame.rows);
    pages_release(log->of_peer.rows, log->of_peer.capacity * sizeof *log->of_peer.rows);
    pages_release(log, sizeof *log);
    return true;
}
