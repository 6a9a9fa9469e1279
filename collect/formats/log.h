/*
 * The log that a recorded process writes. catscope-store(5) describes it for other readers.
 *
 *   log    = magic, version byte, state byte, chunk...
 *   chunk  = stream (4 bytes), length (4 bytes), record...
 *   record = kind byte, shape byte, time step, field..., [length, text]
 *
 * Stream 0 is the process's, and each thread has one of its own. A chunk holds whole records, and
 * continues its stream. The shape gives the number of fields, so that a reader can pass over kinds
 * and fields that it does not know. Kinds, fields and the values of these enums are only ever
 * added.
 */
#ifndef COLLECT_FORMATS_LOG_H
#define COLLECT_FORMATS_LOG_H

#include "base/varint.h"

#define LOG_MAGIC "\211catscope log\n"
#define LOG_SUFFIX ".catslog"

/* What `catscope record` tells the runtime. Without the first, the runtime records nothing. */
#define LOG_FOLDER_VARIABLE "CATSCOPE_LOGS"
#define LOG_MODE_VARIABLE "CATSCOPE_MODE"

enum {
    LOG_VERSION = 1,
    LOG_VERSION_OFFSET = sizeof LOG_MAGIC - 1,
    LOG_STATE_OFFSET,
    LOG_HEADER_SIZE,

    LOG_CHUNK_HEADER_SIZE = 8,
    LOG_LONGEST_CHUNK = 1 << 16,
    LOG_PROCESS_STREAM = 0,

    LOG_MAX_FIELDS = 24,
    LOG_HAS_TEXT = 0x80, /* in the shape */
    LOG_LONGEST_TEXT = 4096,
    LOG_LONGEST_RECORD = 2 + (LOG_MAX_FIELDS + 2) * VARINT_MAX_SIZE + LOG_LONGEST_TEXT
};

/* The state byte is overwritten in place, which a full disk still allows. */
enum log_state {
    LOG_STATE_OPEN,
    LOG_STATE_STOPPED /* a write failed, and the program ran on unrecorded */
};

/* Each comment lists the fields. An address is a zigzag step from the stream's previous one. */
enum log_kind {
    /* Of the process */
    LOG_PROCESS = 1,  /* pid, parent's pid, wall clock less this clock, forked; text: host */
    LOG_COMMAND = 2,  /* text: the words, each ended by a NUL */
    LOG_MODE = 3,     /* text: the mode's name */
    LOG_JOB = 4,      /* text: what the launcher calls this run */
    LOG_RANK = 5,     /* rank, whether MPI said so and not just the launcher */
    LOG_LIMIT = 6,    /* the cgroup's limit or 0, the host's memory; text: that cgroup */
    LOG_MODULE = 7,   /* id, is the program, length of the build id; text: build id, path */
    LOG_RESIDENT = 8, /* bytes now, most bytes so far */
    LOG_WARNING = 9,  /* text */
    LOG_END = 10,     /* enum log_ending, exit status */

    /* Of a thread. Frames are numbered from 1 in each stream, and 0 is the empty stack. */
    LOG_THREAD = 16,      /* tid, enum log_thread_role, its number in order of creation */
    LOG_THREAD_END = 17,  /* */
    LOG_FRAME = 18,       /* parent, module or 0, return address in the module */
    LOG_NAMED_FRAME = 19, /* parent, enum log_call_kind, module, code address in it; text: name */
    LOG_ALLOCATE = 20,    /* frame, enum log_space, address, size */
    LOG_RESIZE = 21,      /* frame, enum log_space, address, size, former address */
    LOG_FREE = 22,        /* enum log_space, address */
    LOG_FAILED_ALLOCATION = 23, /* frame, size */
    LOG_CALL = 24,              /* a named frame */
    LOG_RETURN = 25,            /* */
    LOG_SEND = 26,              /* peer's rank, channel, bytes */
    LOG_RECEIVE = 27,           /* peer's rank, channel, bytes */
    LOG_SYNC_EVENT = 28, /* enum log_sync_event, group: the open call is a barrier or collective */

    /* Each further mode has a range of kinds, and defines them in a header of its own. */
    LOG_FIRST_OF_TRACE = 32,
    LOG_FIRST_OF_EDGES = 64,
    LOG_FIRST_OF_CALLS = 80
};

enum log_ending {
    LOG_ENDING_NONE, /* takes back an earlier ending, as when exec fails */
    LOG_ENDING_EXIT,
    LOG_ENDING_EXEC
};

enum log_thread_role {
    LOG_THREAD_OWN,    /* the program's */
    LOG_THREAD_POOLED, /* an OpenMP worker, which is idle between regions */
    LOG_THREAD_HELPER  /* started by MPI for itself; only its memory is logged */
};

enum log_space {
    LOG_SPACE_HEAP,
    LOG_SPACE_MAPPED,
    LOG_SPACE_COUNT
};

enum log_call_kind {
    LOG_CALL_PLAIN,
    LOG_CALL_COMMUNICATION,
    LOG_CALL_SYNC,
    LOG_CALL_IO,
    LOG_CALL_PARALLEL,
    LOG_CALL_KIND_COUNT
};

enum log_sync_event {
    LOG_SYNC_EVENT_OF_THREADS, /* the group is the process's own name for a barrier */
    LOG_SYNC_EVENT_OF_RANKS, /* the group is a communicator, and the same number on all its ranks */
    LOG_SYNC_EVENT_ROOTED,   /* likewise, but some may leave before all have come */
    LOG_SYNC_EVENT_COUNT
};

struct log_record {
    enum log_kind kind;
    uint64_t time; /* CLOCK_MONOTONIC in nanoseconds; in the file, a step from the record before */
    size_t field_count;
    const uint64_t *fields;
    struct slice text;
};

/* For an initialiser: (struct log_record){.kind = LOG_RANK, LOG_FIELDS(rank, true)}. */
#define LOG_FIELDS(...)                                                      \
    .field_count = sizeof(const uint64_t[]){__VA_ARGS__} / sizeof(uint64_t), \
    .fields = (const uint64_t[])                                             \
    {                                                                        \
        __VA_ARGS__                                                          \
    }

/*
 * Writes at most LOG_LONGEST_RECORD bytes, cutting a longer text, and returns their end. `*clock`
 * is the stream's time. It never goes back, so a record without a time takes that of the last.
 */
static inline char *log_put_record(char *out, const struct log_record *record, uint64_t *clock)
{
    const uint64_t step = record->time > *clock ? record->time - *clock : 0;
    *clock += step;
    *out++ = (char)record->kind;
    *out++ = (char)(record->field_count | (record->text.length ? LOG_HAS_TEXT : 0));
    out = varint_put(out, step);
    for (size_t at = 0; at < record->field_count; at++)
        out = varint_put(out, record->fields[at]);
    if (record->text.length == 0)
        return out;
    const size_t length =
        record->text.length < LOG_LONGEST_TEXT ? record->text.length : LOG_LONGEST_TEXT;
    return mempcpy(varint_put(out, length), record->text.data, length);
}

/*
 * Consumes one record of a chunk, or fails if it is damaged. The record points into `rest` and at
 * `fields`, where those that it lacks are 0.
 */
bool log_take_record(struct slice *rest, uint64_t *clock, uint64_t fields[LOG_MAX_FIELDS],
                     struct log_record *record);

struct log_chunk {
    uint32_t stream;
    uint32_t length;
};

/* Both numbers are little-endian. */
void log_put_chunk_header(char out[LOG_CHUNK_HEADER_SIZE], struct log_chunk chunk);
struct log_chunk log_chunk_header(const char in[LOG_CHUNK_HEADER_SIZE]);

#endif
