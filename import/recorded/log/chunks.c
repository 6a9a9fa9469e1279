#include "import/recorded/log/chunks.h"

#include "collect/formats/status_log.h"

struct slot {
    struct slice chunks;
    uint64_t start; /* the time from which on it has the run; UNKNOWN if it is unused */
};

struct tail {
    struct bytes area;
    struct slot slots[2]; /* the older first */
    bool is_damaged;
};

static bool ends_slot(struct slice rest)
{
    static const char zeros[LOG_CHUNK_HEADER_SIZE];
    return memcmp(rest.data, zeros, MIN(rest.length, sizeof zeros)) == 0;
}

/* The file may end within an area, whose unused end is then missing. */
static void read_area(struct input *input, size_t size, struct bytes *area)
{
    input->unread = slice_after(input->unread, LOG_CHUNK_HEADER_SIZE);
    while (area->length < size && input_need(input, 1)) {
        const size_t length = MIN(input->unread.length, size - area->length);
        bytes_append(area, (struct slice){input->unread.data, length});
        input->unread = slice_after(input->unread, length);
    }
}

static void load_status(struct log_process *process, struct input *input, size_t size)
{
    struct bytes area = {0};
    read_area(input, size, &area);
    log_status_load(process, bytes_slice(&area));
    bytes_free(&area);
}

static void load_tail(struct tail *tail, struct input *input, size_t size)
{
    read_area(input, size, &tail->area);
    const struct slice area = bytes_slice(&tail->area);
    const size_t half = MIN(size / 2, area.length);
    const struct slice halves[] = {{area.data, half}, slice_after(area, half)};
    for (size_t at = 0; at < 2; at++) {
        struct slot *slot = &tail->slots[at];
        struct log_chunk first;
        slot->chunks = halves[at];
        if (log_take_chunk(&slot->chunks, LOG_VERSION, &first) == LOG_CHUNK_WHOLE)
            slot->start = log_chunk_first_time(&first);
        else
            tail->is_damaged |= !ends_slot(halves[at]);
    }
    if (tail->slots[0].start > tail->slots[1].start) {
        const struct slot newer = tail->slots[0];
        tail->slots[0] = tail->slots[1];
        tail->slots[1] = newer;
    }
}

static bool take_slot(struct log_process *process, struct slot slot)
{
    while (slot.start != UNKNOWN && !ends_slot(slot.chunks)) {
        struct log_chunk chunk;
        const enum log_chunk_status status = log_take_chunk(&slot.chunks, LOG_VERSION, &chunk);
        if (status != LOG_CHUNK_WHOLE)
            return status == LOG_CHUNK_SHORT;
        if (!log_process_take_chunk(process, &chunk))
            return false;
    }
    return true;
}

static bool take_chunks(struct log_process *process, struct input *input, unsigned version,
                        struct tail *tail)
{
    for (;;) {
        struct slice rest = input->unread;
        struct log_chunk chunk;
        const enum log_chunk_status status = log_take_chunk(&rest, version, &chunk);
        const bool is_tail = chunk.stream & LOG_CHUNK_TAIL;
        if (status == LOG_CHUNK_DAMAGED || (is_tail && (tail->area.length || version == 1)))
            return false;
        if (chunk.stream == LOG_STATUS_AREA) {
            load_status(process, input, chunk.length);
            if (process->job->reading->only_status) {
                log_status_stand_for_log(process);
                return true;
            }
        } else if (is_tail) {
            load_tail(tail, input, chunk.length);
        } else if (status == LOG_CHUNK_SHORT) {
            if (!input_need(input, input->unread.length + 1))
                return true;
        } else {
            const bool is_repeated = (chunk.stream & LOG_CHUNK_PERIODIC) &&
                                     log_chunk_first_time(&chunk) > tail->slots[0].start;
            if (!is_repeated && !log_process_take_chunk(process, &chunk))
                return false;
            input->unread = rest;
        }
    }
}

enum log_outcome log_read_chunks(struct log_process *process, struct input *input, unsigned version)
{
    struct tail tail = {.slots = {{.start = UNKNOWN}, {.start = UNKNOWN}}};
    const bool is_whole = take_chunks(process, input, version, &tail);
    process->in_tail = true;
    /* After damage it may use frames that were not read; then it ends there too. */
    const bool has_tail = take_slot(process, tail.slots[0]) && take_slot(process, tail.slots[1]);
    bytes_free(&tail.area);
    if (!is_whole)
        return LOG_DAMAGED;
    return has_tail && !tail.is_damaged ? LOG_WHOLE : LOG_TAIL_DAMAGED;
}
