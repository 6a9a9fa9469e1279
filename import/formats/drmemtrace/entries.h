/* Translates drmemtrace records, from any number of files, into one traced process. */
#ifndef IMPORT_FORMATS_DRMEMTRACE_ENTRIES_H
#define IMPORT_FORMATS_DRMEMTRACE_ENTRIES_H

#include "import/formats/drmemtrace/heap.h"
#include "import/formats/drmemtrace/stream.h"

struct traced_thread {
    track_id track;
    uint64_t instruction; /* the address of the latest */
    uint64_t next_instruction;
    uint64_t window;
    bool aborting; /* a restartable sequence, so the coming kernel event is a jump */
    struct heap_call heap_call;
};

/* Set the first four members, and zero the rest. */
struct traced_process {
    struct sink *sink;
    process_id process;
    struct code *code;
    struct map allocators;

    uint64_t pid;
    VEC(struct traced_thread) threads;
    struct map thread_of_id; /* index + 1 */
    size_t current;          /* the current thread of `code`: index + 1 */
    uint64_t instructions;
    uint64_t lowest_instruction;
    bool has_function_markers; /* other than those of system calls */
};

/* The read position in one file. Set `stream`, and zero the rest. */
struct trace_file {
    struct stream stream;
    size_t thread;      /* index + 1 */
    uint64_t timestamp; /* of the records that come next */
};

/* Translates records up to the next timestamp. Returns false at the end, and on failure. */
bool entries_take_until_timestamp(struct traced_process *process, struct trace_file *file);

/* Releases the threads and the allocators. */
void entries_free(struct traced_process *process);

#endif
