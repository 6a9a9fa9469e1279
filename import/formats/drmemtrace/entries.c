#include "import/formats/drmemtrace/entries.h"

#include <inttypes.h>

#include "base/number.h"

enum marker_kind {
    MARKER_KERNEL_EVENT = 0,
    MARKER_KERNEL_RETURN = 1,
    MARKER_TIMESTAMP = 2,
    MARKER_FILE_FLAGS = 9,
    MARKER_SEQUENCE_ABORT = 13,
    MARKER_WINDOW = 14
};

enum file_flag {
    FILE_FILTERED = 0x1,
    FILE_INSTRUCTIONS_ONLY = 0x4,
    FILE_INSTRUCTIONS_FILTERED = 0x80,
    FILE_DATA_FILTERED = 0x100
};

enum {
    LONGEST_BUNDLE = sizeof(uint64_t)
};

/* Function ids from here on stand for system calls. */
#define FIRST_SYSTEM_CALL_ID (UINT64_C(1) << 32)

#define FILTERED_MESSAGE                                                                    \
    "a cache has filtered its instructions, so it shows no calls or loops; record without " \
    "-L0I_filter"

static void choose_thread(struct traced_process *process, struct trace_file *file, uint64_t id)
{
    if (!map_get(&process->thread_of_id, id)) {
        const struct label name = label_printf("thread %" PRIu64, id);
        const track_id track =
            sink_track(process->sink, process->process, TRACK_THREAD, slice_of(name.text));
        vec_push(&process->threads, (struct traced_thread){.track = track});
        map_set(&process->thread_of_id, id, process->threads.count);
    }
    file->thread = map_get(&process->thread_of_id, id);
}

/* Switches only for a record that needs it, since a switch extends the thread's lifetime. */
static struct traced_thread *running_thread(struct traced_process *process, struct trace_file *file)
{
    if (!file->thread)
        choose_thread(process, file, 0);
    struct traced_thread *thread = &process->threads.items[file->thread - 1];
    if (process->current != file->thread)
        code_switch_thread(process->code, thread->track);
    process->current = file->thread;
    return thread;
}

static void take_instruction(struct traced_process *process, struct trace_file *file,
                             struct entry entry, enum instruction_kind kind)
{
    struct traced_thread *thread = running_thread(process, file);
    if (entry.size == 0) {
        stream_fail(&file->stream, FILTERED_MESSAGE);
        return;
    }
    if (entry.type == ENTRY_MAYBE_REPEAT && entry.value == thread->instruction)
        return;
    code_typed_instruction(process->code, entry.value, entry.size, kind);
    if (thread->heap_call.entering)
        code_enter_allocator(process->code);
    thread->heap_call.entering = false;
    thread->instruction = entry.value;
    thread->next_instruction = entry.value + entry.size;
    if (process->instructions++ == 0 || entry.value < process->lowest_instruction)
        process->lowest_instruction = entry.value;
}

/* Instructions that follow the last one in memory, with a length in each byte of the value. */
static void take_bundle(struct traced_process *process, struct trace_file *file,
                        struct entry bundle)
{
    if (bundle.size > LONGEST_BUNDLE) {
        stream_fail(&file->stream, "a bundle has more than 8 instructions; the file is damaged");
        return;
    }
    for (unsigned at = 0; at < bundle.size; at++) {
        const struct entry entry = {ENTRY_INSTRUCTION, (uint8_t)(bundle.value >> at * 8),
                                    running_thread(process, file)->next_instruction};
        take_instruction(process, file, entry, INSTRUCTION_PLAIN);
    }
}

static void take_file_flags(struct traced_process *process, struct trace_file *file, uint64_t flags)
{
    struct source *source = sink_source(process->sink);
    if (flags & (FILE_FILTERED | FILE_INSTRUCTIONS_FILTERED)) {
        stream_fail(&file->stream, FILTERED_MESSAGE);
    } else if (flags & FILE_INSTRUCTIONS_ONLY) {
        source->accesses = EVIDENCE_NONE;
        source->addresses = false;
    } else if (flags & FILE_DATA_FILTERED) {
        source->accesses = EVIDENCE_SAMPLED;
    }
}

static void take_function_marker(struct traced_process *process, struct trace_file *file,
                                 struct entry marker)
{
    if (marker.size == MARKER_FUNCTION && marker.value < FIRST_SYSTEM_CALL_ID)
        process->has_function_markers = true;
    if (heap_take_marker(&running_thread(process, file)->heap_call, &process->allocators,
                         process->code, (enum function_marker)marker.size, marker.value))
        sink_source(process->sink)->allocations = EVIDENCE_ALL;
}

static void take_marker(struct traced_process *process, struct trace_file *file,
                        struct entry marker)
{
    struct traced_thread *thread;
    switch (marker.size) {
    case MARKER_FILE_FLAGS:
        take_file_flags(process, file, marker.value);
        break;
    case MARKER_SEQUENCE_ABORT:
        running_thread(process, file)->aborting = true;
        break;
    case MARKER_KERNEL_EVENT:
        thread = running_thread(process, file);
        if (!thread->aborting)
            code_interrupt(process->code);
        thread->aborting = false;
        break;
    case MARKER_KERNEL_RETURN:
        running_thread(process, file);
        code_resume(process->code);
        break;
    case MARKER_WINDOW:
        thread = running_thread(process, file);
        if (marker.value != thread->window)
            code_skip(process->code);
        thread->window = marker.value;
        break;
    case MARKER_FUNCTION:
    case MARKER_RETURN_ADDRESS:
    case MARKER_ARGUMENT:
    case MARKER_RESULT:
        take_function_marker(process, file, marker);
        break;
    default:
        break;
    }
}

static void take_process_id(struct traced_process *process, struct trace_file *file, uint64_t pid)
{
    if (process->pid && pid != process->pid)
        stream_fail(&file->stream, label_printf("process %" PRIu64 " follows process %" PRIu64
                                                "; import one process at a time",
                                                pid, process->pid)
                                       .text);
    process->pid = pid;
}

static void take_entry(struct traced_process *process, struct trace_file *file, struct entry entry)
{
    switch (entry.type) {
    case ENTRY_READ:
    case ENTRY_WRITE:
        running_thread(process, file);
        code_access(process->code, entry.value, entry.size,
                    entry.type == ENTRY_WRITE ? ACCESS_WRITE : 0);
        break;
    case ENTRY_INSTRUCTION:
    case ENTRY_DIRECT_JUMP:
    case ENTRY_INDIRECT_JUMP:
    case ENTRY_CONDITIONAL_JUMP:
    case ENTRY_TAKEN_JUMP:
    case ENTRY_UNTAKEN_JUMP:
    case ENTRY_SYSENTER:
    case ENTRY_MAYBE_REPEAT:
        take_instruction(process, file, entry, INSTRUCTION_PLAIN);
        break;
    case ENTRY_DIRECT_CALL:
    case ENTRY_INDIRECT_CALL:
        take_instruction(process, file, entry, INSTRUCTION_CALL);
        break;
    case ENTRY_RETURN:
        take_instruction(process, file, entry, INSTRUCTION_RETURN);
        break;
    case ENTRY_BUNDLE:
        take_bundle(process, file, entry);
        break;
    case ENTRY_THREAD:
        choose_thread(process, file, entry.value);
        break;
    case ENTRY_PROCESS:
        take_process_id(process, file, entry.value);
        break;
    case ENTRY_MARKER:
        take_marker(process, file, entry);
        break;
    default:
        /* Prefetches, flushes, encodings, and `rep` repeats, whose accesses go to the first. */
        if (entry.type >= ENTRY_TYPE_COUNT)
            stream_fail(&file->stream,
                        label_printf("its type %u is unknown; the file is damaged or too new",
                                     (unsigned)entry.type)
                            .text);
        break;
    }
}

bool entries_take_until_timestamp(struct traced_process *process, struct trace_file *file)
{
    for (struct entry entry; stream_next(&file->stream, &entry);) {
        if (entry.type == ENTRY_MARKER && entry.size == MARKER_TIMESTAMP) {
            file->timestamp = entry.value;
            return true;
        }
        take_entry(process, file, entry);
    }
    return false;
}

void entries_free(struct traced_process *process)
{
    vec_free(&process->threads);
    map_free(&process->thread_of_id);
    map_free(&process->allocators);
}
