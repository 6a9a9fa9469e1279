/* Processes, threads and streams. Those without events are left out: they are unrelated. */
#include "import/formats/nsys/reader.h"

#ifdef HAVE_SQLITE3

#include <inttypes.h>

#include "base/file.h"
#include "base/number.h"

enum {
    /* A global id has the tid in its lowest bits, the pid above it, and then the machine. */
    ID_BITS = 24,
    ID_MASK = (1 << ID_BITS) - 1
};

static uint64_t process_key(int64_t global_id)
{
    return (uint64_t)global_id >> ID_BITS;
}

process_id nsys_process(struct nsys_reader *reader, int64_t global_id)
{
    const uint64_t key = process_key(global_id);
    process_id id = (process_id)map_get(&reader->process_of_id, key);
    if (id)
        return id;
    id = sink_process(reader->sink, slice_of(label_printf("%" PRIx64, key).text));
    map_set(&reader->process_of_id, key, id);
    struct process *process = sink_process_at(reader->sink, id);
    process->name =
        sink_string(reader->sink, slice_of(label_printf("process %" PRIu64, key & ID_MASK).text));
    process->sort_index = (int64_t)key;
    return id;
}

track_id nsys_thread(struct nsys_reader *reader, int64_t global_id)
{
    track_id id = (track_id)map_get(&reader->track_of_thread, (uint64_t)global_id);
    if (id)
        return id;
    const int64_t tid = global_id & ID_MASK;
    id = sink_track(reader->sink, nsys_process(reader, global_id), TRACK_THREAD,
                    slice_of(label_printf("thread %" PRId64, tid).text));
    map_set(&reader->track_of_thread, (uint64_t)global_id, id);
    sink_track_at(reader->sink, id)->sort_index = tid;
    return id;
}

track_id nsys_stream(struct nsys_reader *reader, int64_t global_id, int64_t device, int64_t stream)
{
    const struct label name = label_printf("gpu:%" PRId64 " stream %" PRId64, device, stream);
    const track_id id = sink_track(reader->sink, nsys_process(reader, global_id), TRACK_STREAM,
                                   slice_of(name.text));
    struct track *track = sink_track_at(reader->sink, id);
    track->device = (uint32_t)device;
    /* After the threads. */
    track->sort_index = (int64_t)map_key((uint16_t)device + 1U, (uint32_t)stream);
    return id;
}

/* NULL if the process has no events. */
static struct process *known_process(struct nsys_reader *reader, int64_t global_id)
{
    const process_id id = (process_id)map_get(&reader->process_of_id, process_key(global_id));
    return id ? sink_process_at(reader->sink, id) : NULL;
}

/* The id stays in the name, since a job's processes and threads mostly share their names. */
static string_id name_with_id(struct nsys_reader *reader, const char *name, uint64_t id)
{
    reader->name.length = 0;
    bytes_printf(&reader->name, "%s %" PRIu64, name, id & ID_MASK);
    return sink_string(reader->sink, bytes_slice(&reader->name));
}

static struct nsys_rows select_columns(struct nsys_reader *reader, const char *table,
                                       const char *const *columns)
{
    return nsys_select(reader, &(struct nsys_query){.table = table, .columns = columns});
}

static void name_processes(struct nsys_reader *reader)
{
    struct nsys_rows rows = select_columns(reader, "PROCESSES", WORDS("globalPid", "name"));
    while (nsys_next(&rows)) {
        const int64_t global_id = nsys_integer(&rows, 0);
        struct process *process = known_process(reader, global_id);
        const char *program = path_base(nsys_text(&rows, 1).data);
        if (process && *program)
            process->name = name_with_id(reader, program, process_key(global_id));
    }
}

static void name_threads(struct nsys_reader *reader)
{
    struct nsys_rows rows = select_columns(reader, "ThreadNames", WORDS("globalTid", "nameId"));
    while (nsys_next(&rows)) {
        const uint64_t global_id = (uint64_t)nsys_integer(&rows, 0);
        const track_id id = (track_id)map_get(&reader->track_of_thread, global_id);
        const char *name = id ? nsys_string(&rows, 1).data : "";
        if (*name && !map_get(&reader->named_by_program, id))
            sink_track_at(reader->sink, id)->name = name_with_id(reader, name, global_id);
    }
}

static void assign_ranks(struct nsys_reader *reader)
{
    struct nsys_rows rows = select_columns(reader, "MPI_RANKS", WORDS("globalTid", "rank"));
    while (nsys_next(&rows)) {
        struct process *process = known_process(reader, nsys_integer(&rows, 0));
        const uint64_t rank = (uint64_t)nsys_integer(&rows, 1);
        if (process && !nsys_is_null(&rows, 1) && rank < UINT32_MAX)
            process->rank = rank;
    }
}

/* Times count from the start of the session, so this is what relates the exports of one job. */
static void move_to_wall_clock(struct nsys_reader *reader)
{
    struct nsys_rows rows =
        select_columns(reader, "TARGET_INFO_SESSION_START_TIME", WORDS("utcEpochNs"));
    /* An export made with --ts-normalize is on the wall clock already. */
    if (nsys_next(&rows) && reader->latest_time < nsys_integer(&rows, 0) / 2)
        sink_shift_input(reader->sink, nsys_integer(&rows, 0));
    nsys_stop(&rows);
}

void nsys_label_tracks(struct nsys_reader *reader)
{
    name_processes(reader);
    name_threads(reader);
    assign_ranks(reader);
    move_to_wall_clock(reader);
}

#endif
