#include "import/formats/perf/tasks.h"

static const struct repair_kind lost_record = {
    "records_lost", "records were lost while perf recorded; give it a larger --mmap-pages"};

struct mappings *perf_tasks_process(struct perf_tasks *tasks, struct slice pid)
{
    const uint32_t id = intern_add(&tasks->pids, pid);
    if (id > tasks->processes.count)
        vec_push(&tasks->processes,
                 (struct mappings){.sink = tasks->sink, .process = sink_process(tasks->sink, pid)});
    return &tasks->processes.items[id - 1];
}

track_id perf_tasks_track(struct perf_tasks *tasks, const struct perf_heading *heading)
{
    struct sink *sink = tasks->sink;
    const process_id process = perf_tasks_process(tasks, heading->pid)->process;
    const track_id track =
        sink_track(sink, process, TRACK_THREAD, heading->tid.length ? heading->tid : heading->comm);

    /* Threads inherit their comm, so only the tid tells them apart. */
    bytes_assign(&tasks->name, heading->comm);
    bytes_append_byte(&tasks->name, ' ');
    bytes_append(&tasks->name, heading->tid);
    const struct slice text = slice_trim(bytes_slice(&tasks->name));
    const string_id name = sink_string(sink, text.length ? text : slice_of("all threads"));
    sink_track_at(sink, track)->name = name;
    if (heading->pid.length && slice_equals(heading->pid, heading->tid))
        sink_process_at(sink, process)->name = name;
    return track;
}

/* "PID/TID: [0xSTART(0xLENGTH) @ OFFSET ...]: PERMISSIONS NAME" */
static void take_mapping(struct perf_tasks *tasks, const struct perf_heading *heading,
                         struct slice rest)
{
    const struct slice pid = slice_take_until(&rest, '/');
    struct slice digits = pid;
    uint64_t number;
    uint64_t start;
    uint64_t length;
    slice_take_until(&rest, '[');
    /* The kernel's own mappings have the pid -1. */
    if (!slice_take_decimal(&digits, &number) || !slice_take_hex(&rest, &start) ||
        !slice_take_prefix(&rest, "(") || !slice_take_hex(&rest, &length) || length == 0)
        return;
    slice_take_until(&rest, ']');
    perf_take_word(&rest); /* the colon */
    perf_take_word(&rest); /* the permissions */

    if (!tasks->first_mapping_pid)
        tasks->first_mapping_pid = number;
    if (!heading->pid.length && number != tasks->first_mapping_pid)
        tasks->processes_mixed = true;
    /* The heading of a record that perf synthesized for a running process has the pid 0. */
    if (start < UINT64_MAX)
        mappings_add(perf_tasks_process(tasks, heading->pid.length ? pid : heading->pid), start,
                     count_add(start, length), slice_trim(rest));
}

/* "PID:TID):(PARENT_PID:PARENT_TID)" */
static void take_fork(struct perf_tasks *tasks, const struct perf_heading *heading,
                      struct slice rest)
{
    const struct slice child_pid = slice_take_until(&rest, ':');
    slice_take_until(&rest, '(');
    const struct slice parent_pid = slice_take_until(&rest, ':');
    if (slice_equals(child_pid, parent_pid) || !intern_find(&tasks->pids, parent_pid)) {
        tasks->processes_mixed |= !heading->pid.length && !slice_equals(child_pid, parent_pid);
        return;
    }
    struct mappings *child = perf_tasks_process(tasks, child_pid);
    mappings_inherit(child, perf_tasks_process(tasks, parent_pid));
}

void perf_tasks_take_record(struct perf_tasks *tasks, const struct perf_heading *heading)
{
    struct slice rest = heading->record;
    uint64_t lost;
    if (slice_take_prefix(&rest, "MMAP2 ") || slice_take_prefix(&rest, "MMAP "))
        take_mapping(tasks, heading, rest);
    else if (slice_take_prefix(&rest, "FORK("))
        take_fork(tasks, heading, rest);
    else if (slice_starts_with(rest, "COMM exec:") && heading->pid.length)
        mappings_clear(perf_tasks_process(tasks, heading->pid));
    else if (slice_take_prefix(&rest, "LOST lost ") && slice_take_decimal(&rest, &lost))
        sink_repair(tasks->sink, &lost_record, lost);
}

void perf_tasks_finish(struct perf_tasks *tasks)
{
    vec_each (struct mappings, mappings, &tasks->processes)
        mappings_finish(mappings);
    vec_free(&tasks->processes);
    intern_free(&tasks->pids);
    bytes_free(&tasks->name);
}
