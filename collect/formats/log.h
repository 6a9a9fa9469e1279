/*
 * The log that a recorded process writes. catscope-store(5) describes it for other readers.
 *
 *   log    = magic, version byte, state byte, chunk...
 *   chunk  = stream, length, CRC-32 of the records, CRC-32 of these three (4 bytes each), record...
 *   record = kind byte, shape byte, time step, field..., [length, text]
 *
 * Stream 0 is the process's, and each thread has one of its own. A chunk holds whole records, and
 * continues its stream. The shape gives the number of fields, so that a reader can skip kinds and
 * fields that it does not know. Kinds, fields and the values of these enums are only ever added.
 * Version 1 has no CRCs, chunk flags or checkpoints.
 *
 * A log has a size limit, so a long run has three parts:
 *
 *   head                  every event, until its kind has used up its share of the limit
 *   periodic checkpoints  running totals by stack, at intervals that grow with the run
 *   tail                  the last seconds: events, up to a rate, and checkpoints for the rest
 *
 * The tail is an area within the file. Its two slots are overwritten in turn, and each begins with
 * a checkpoint. Totals count from the start of the run, and a reader shows what they have beyond
 * the events that it has seen. So they stay exact, whichever events are left out.
 *
 * Samples of stacks are in none of these parts. They span the run, at a rate that falls.
 */
#ifndef COLLECT_FORMATS_LOG_H
#define COLLECT_FORMATS_LOG_H

#include "base/varint.h"

#define LOG_MAGIC "\211catscope log\n"
#define LOG_SUFFIX ".catslog"

/* What `catscope record` tells the runtime. Without the first, the runtime records nothing. */
#define LOG_FOLDER_VARIABLE "CATSCOPE_LOGS"
#define LOG_MODE_VARIABLE "CATSCOPE_MODE"
#define LOG_LIMIT_VARIABLE "CATSCOPE_LOG_LIMIT"         /* in bytes; 0 for none */
#define LOG_SAMPLE_RATE_VARIABLE "CATSCOPE_SAMPLE_RATE" /* in hertz; 0 for none */
#define LOG_RANKS_VARIABLE "CATSCOPE_RANKS"             /* the list of --ranks */

/*
 * A task is a process that `record` or a launcher starts, with its descendants. The first process
 * of a task overwrites this value with the task's number and a hash of its job and rank, in hex.
 */
#define LOG_TASK_VARIABLE "CATSCOPE_TASK"
#define LOG_NO_TASK "0000000000000000.0000000000000000"

enum {
    LOG_VERSION = 2,
    LOG_VERSION_OFFSET = sizeof LOG_MAGIC - 1,
    LOG_STATE_OFFSET,
    LOG_HEADER_SIZE,

    LOG_DEFAULT_LIMIT = 32 << 20,
    LOG_SMALLEST_LIMIT = 256 << 10,
    LOG_LARGEST_TAIL = 8 << 20,

    LOG_DEFAULT_SAMPLE_RATE = 1000,
    LOG_DEEPEST_SAMPLE = 128,

    LOG_CHUNK_HEADER_SIZE = 16,
    LOG_CHUNK_HEADER_SIZE_1 = 8, /* in version 1 */
    LOG_LONGEST_CHUNK = 1 << 16,
    LOG_PROCESS_STREAM = 0,

    LOG_MAX_FIELDS = 24,
    LOG_HAS_TEXT = 0x80, /* in the shape */
    LOG_LONGEST_TEXT = 4096,
    LOG_LONGEST_RECORD = 2 + (LOG_MAX_FIELDS + 2) * VARINT_MAX_SIZE + LOG_LONGEST_TEXT
};

/* The highest bits of a chunk's stream number. */
enum log_chunk_flag {
    LOG_CHUNK_TAIL = 1 << 28,      /* no records, but the tail's area; no CRC of that either */
    LOG_CHUNK_PERIODIC = 1 << 29,  /* skip it if the tail begins before its first record */
    LOG_CHUNK_OWN_CLOCK = 1 << 30, /* its times count from 0, and not from the stream's last */
    LOG_STREAM_MASK = LOG_CHUNK_TAIL - 1
};

/* The state byte is overwritten in place, which a full disk still allows. */
enum log_state {
    LOG_STATE_OPEN,
    LOG_STATE_STOPPED_1,     /* in version 1 */
    LOG_STATE_STOPPED = 0xff /* logging has stopped, and the program ran on unrecorded */
};

enum log_module_kind {
    LOG_MODULE_LIBRARY,
    LOG_MODULE_PROGRAM,
    LOG_MODULE_PYTHON /* one function: its name stands for the build id, and an address is a line
                         plus 1 */
};

/* Each comment lists the fields. An address is a zigzag step from the stream's previous one. */
enum log_kind {
    /* Of the process */
    LOG_PROCESS = 1,  /* pid, parent's pid, wall clock less this clock, forked; then the pid space
                         and start of base/liveness.h; text: host */
    LOG_COMMAND = 2,  /* text: the words, each ended by a NUL */
    LOG_MODE = 3,     /* text: the mode's name */
    LOG_JOB = 4,      /* task, the task that launched it or 0, the time limit in Unix time or 0;
                         text: what the launcher calls this run[, a NUL, and what Slurm calls it] */
    LOG_RANK = 5,     /* rank, whether MPI said so and not just the launcher, the number of ranks or
                         0; text: the list of --ranks */
    LOG_LIMIT = 6,    /* the limit of its group or 0, the job's on this host; text: that group */
    LOG_MODULE = 7,   /* id, enum log_module_kind, length of the build id, without one the file's
                         fingerprint; text: build id, path */
    LOG_RESIDENT = 8, /* RSS, and its high-water mark, without the runtime's memory */
    LOG_WARNING = 9,  /* text */
    LOG_END = 10,     /* enum log_ending, exit status[, stream and frame of the thread, if known] */

    /*
     * Blocks past the head form a pool for each stack and space. A pool's totals are of those
     * blocks alone. They take effect together, at the checkpoint that follows them.
     */
    LOG_POOL = 11, /* stream, frame, enum log_space, live bytes[, count, bytes, largest] */
    LOG_POOL_CHECKPOINT = 12, /* enum log_space[, the earlier time of a peak that it shows] */
    LOG_TAIL_SLOT = 13,       /* the first record of a slot. A chunk header of zeros ends one. */
    LOG_HEAP_UNSEEN = 14,     /* the program's calls of malloc() do not pass the wrappers */

    /*
     * Of a thread: where it was running, unless that was in a library's timed call. The fields are
     * the frame of the innermost open call or 0, the processor time that the sample stands for,
     * enum log_sample_flag, and how many outer frames it shares with the stream's last sample. The
     * text has the other frames within that call, from the outside, each as two varints: module or
     * 0, and return address in it. The innermost has the address of its instruction plus 1. In
     * trace mode the first field is the innermost node, and the stack is whole. Samples reach the
     * log later than the stream's other records of their time, in chunks of their own.
     */
    LOG_SAMPLE = 15,

    /* Of a thread. Frames are numbered from 1 in each stream, and 0 is the empty stack. */
    LOG_THREAD = 16,      /* tid, enum log_thread_role, number; a later one may reuse the stream */
    LOG_THREAD_END = 17,  /* */
    LOG_FRAME = 18,       /* parent, module or 0, return address in the module */
    LOG_NAMED_FRAME = 19, /* parent, enum log_call_kind, module, code address in it; text: name */
    LOG_ALLOCATE = 20,    /* frame, enum log_space, address, size */
    LOG_RESIZE = 21,      /* frame, enum log_space, address, size, former address */
    LOG_FREE = 22,        /* enum log_space, address */
    LOG_FAILED_ALLOCATION = 23, /* frame, size, how many so far */
    LOG_CALL = 24,              /* a named frame */
    LOG_RETURN = 25,            /* */
    LOG_SEND = 26,              /* peer's rank, channel, bytes */
    LOG_RECEIVE = 27,           /* peer's rank, channel, bytes */
    LOG_SYNC_EVENT = 28, /* enum log_sync_event, group: the open call is a barrier or collective */

    /* Totals of all calls and sends, those of the head too. Frame 0 stands for the thread's life.
     */
    LOG_CALL_TOTAL = 29,      /* a named frame or 0, calls, time */
    LOG_SEND_TOTAL = 30,      /* peer's rank, messages, bytes */
    LOG_CALL_CHECKPOINT = 31, /* the frame of each open call, from the outermost */

    /* Each further mode has a range of kinds, and defines them in a header of its own. */
    LOG_FIRST_OF_TRACE = 32,
    LOG_FIRST_OF_EDGES = 64,
    LOG_FIRST_OF_CALLS = 80,

    /* These are in the logs of any mode: see usage_log.h and status_log.h. */
    LOG_FIRST_OF_USAGE = 112,
    LOG_FIRST_OF_STATUS = 120
};

enum log_ending {
    LOG_ENDING_NONE, /* cancels an earlier ending, as when exec fails */
    LOG_ENDING_EXIT,
    LOG_ENDING_EXEC,
    LOG_ENDING_SIGNAL, /* the status is its number */
    LOG_ENDING_ABORT   /* the status is the code of MPI_Abort(); any later ending follows from it */
};

enum log_thread_role {
    LOG_THREAD_OWN,    /* the program's */
    LOG_THREAD_POOLED, /* an OpenMP worker, which is idle between regions */
    LOG_THREAD_HELPER  /* started by MPI for itself; only its memory is logged */
};

enum log_sample_flag {
    LOG_SAMPLE_SLEPT = 1,     /* the thread has blocked within that processor time */
    LOG_SAMPLE_IN_RUNTIME = 2 /* it was doing the recorder's work; the sample has no stack */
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
    LOG_SYNC_EVENT_OF_THREADS, /* the group identifies a barrier within the process */
    LOG_SYNC_EVENT_OF_RANKS, /* the group is a communicator, and the same number on all its ranks */
    LOG_SYNC_EVENT_ROOTED,   /* likewise, but some ranks may leave before all have arrived */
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

struct log_sampled_stack {
    size_t depth;
    struct log_sampled_frame {
        uint64_t module;
        uint64_t address;
    } frames[LOG_DEEPEST_SAMPLE]; /* from the outside */
};

/* Changes the stack of a stream's last LOG_SAMPLE to that of this one. False if it is damaged. */
bool log_take_sampled_stack(const struct log_record *record, struct log_sampled_stack *stack);

struct log_chunk {
    uint32_t stream; /* with its flags */
    uint32_t length;
    struct slice content;
};

/* Writes the header before `length` bytes of records. Its numbers are little-endian. */
void log_seal_chunk(char *header, uint32_t stream, uint32_t length);

enum log_chunk_status {
    LOG_CHUNK_WHOLE,
    LOG_CHUNK_SHORT, /* `rest` ends within it; `length` is 0 if even its header is cut */
    LOG_CHUNK_DAMAGED
};

/* Consumes a chunk, if it is whole. */
enum log_chunk_status log_take_chunk(struct slice *rest, unsigned version, struct log_chunk *chunk);

/* The time of the first record of a whole chunk that has LOG_CHUNK_OWN_CLOCK. */
uint64_t log_chunk_first_time(const struct log_chunk *chunk);

#endif
