/* The memory stage's main loop: passes each spooled record to the analysis that handles it. */
#include "import/analysis/memory.h"

#include "import/analysis/access/access.h"
#include "import/analysis/dataflow/dataflow.h"
#include "import/analysis/footprint/footprint.h"
#include "import/analysis/open_loops.h"

const struct input_state *memory_input_of(const struct memory *memory, space_id space)
{
    const process_id process = memory->model->spaces.items[space].process;
    return &memory->sink->inputs.items[memory->sink->processes.items[process].input];
}

static void open_space(struct memory *memory, space_id space)
{
    if (memory->spaces.items[space].is_open)
        return;
    vec_push(&memory->open_spaces, space);
    memory->spaces.items[space].is_open = true;
    allocations_add_static_arrays(memory, space);
}

static void take_record(struct memory *memory, const struct record *record)
{
    memory->at = record->key.time;
    memory->sequence++;
    /* All the payloads of these begin with their space. */
    if (record->kind >= RECORD_ALLOCATE)
        open_space(memory, record->block.space);
    memory->changes += record->kind >= RECORD_ALLOCATE && record->kind < RECORD_ACCESS;
    memory->has_uses |= record->kind >= RECORD_ACCESS;
    if (nests_collect(memory, record))
        return;
    switch (record->kind) {
    case RECORD_ACCESS:
        accesses_take(memory, record);
        break;
    case RECORD_RANGE:
        ranges_take(memory, record);
        break;
    case RECORD_ESTIMATE:
        unwatched_take_estimate(memory, record);
        break;
    case RECORD_EXTENT:
        unwatched_take_extent(memory, record);
        break;
    case RECORD_ALLOCATE:
        allocations_begin(memory, record);
        break;
    case RECORD_FREE:
        allocations_end(memory, record);
        break;
    case RECORD_PEAK:
        allocations_note_peak(
            memory, record->block.space,
            count_add(record->block.level,
                      memory->model->spaces.items[record->block.space].static_bytes));
        break;
    case RECORD_TOTAL:
        heap_profile_add_total(memory, record);
        break;
    case RECORD_SNAPSHOT_PART:
        heap_profile_add_part(memory, record);
        break;
    case RECORD_SNAPSHOT:
        heap_profile_add_snapshot(memory, record);
        break;
    case RECORD_ENTER:
        loops_enter(memory, record);
        break;
    case RECORD_ITERATE:
        loops_iterate(memory, record->track);
        break;
    case RECORD_EXIT:
        loops_take_exit(memory, record);
        break;
    default:
        break;
    }
}

static void finish_process(struct memory *memory)
{
    memory->at = memory->model->overview.end;
    memory->sequence++;
    vec_each (const space_id, space, &memory->open_spaces) {
        accesses_drop_regions(memory, *space);
        heap_profile_finish(memory, *space);
        allocations_finish(memory, *space);
        memory->spaces.items[*space].is_open = false;
    }
    /* The end is no event, so the numbers are the same however the processes are divided. */
    memory->sequence--;
    buffers_mark_minor(memory);
    loop_pairs_finish_process(memory);
    dead_gaps_finish_process(memory);
    lifetimes_finish_process(memory);
    buffers_finish_process(memory);
    memory->open_spaces.count = 0;
}

void memory_analyse(struct sink *sink)
{
    struct memory memory = {
        .sink = sink,
        .model = sink->model,
        .patterns = patterns_create(),
        .unwatched = sink->model->overview.source.bursts ? unwatched_create() : NULL,
        .dataflow = dataflow_create(),
        .loop_pairs = loop_pairs_create(sink->model->tracks.count),
        .nests = nests_create(sink->model->tracks.count),
        .gaps = dead_gaps_create(),
        .overlap_windows = overlap_windows_create(),
        .first_buffer = (buffer_id)sink->model->buffers.count,
    };
    vec_extend(&memory.loops, sink->model->tracks.count);
    vec_extend(&memory.ended_loops, sink->model->tracks.count);
    vec_extend(&memory.buffers, 1);
    for (space_id space = 0; space < sink->model->spaces.count; space++)
        vec_push(&memory.spaces,
                 (struct space_state){.live.series.key = {SERIES_SPACE_LIVE, space, 0},
                                      .needed.series.key = {SERIES_SPACE_NEEDED, space, 0}});
    accesses_add_regions(&memory);

    const uint64_t count = spool_count(sink->memory);
    uint64_t process = 0;
    for (const struct record *record; (record = tracks_next_in_memory(sink));) {
        if (process && process != record->key.group)
            finish_process(&memory);
        process = record->key.group;
        sink_progress(sink, "analysing", memory.sequence, count);
        take_record(&memory, record);
    }
    spool_close(sink->memory);
    sink->memory = NULL;
    nests_free(memory.nests);

    /* Loops are still open only if the import has failed. */
    for (track_id track = 0; track < memory.loops.count; track++)
        while (memory.loops.items[track].count)
            loops_leave(&memory, track);
    for (space_id space = 0; space < memory.spaces.count; space++)
        accesses_drop_regions(&memory, space);
    finish_process(&memory);
    sink->model->overview.memory_events = memory.sequence;
    if (memory.unwatched)
        unwatched_free(memory.unwatched);
    patterns_finish(&memory);
    loop_pairs_finish(&memory);
    free(memory.gaps);
    overlap_windows_finish(&memory);
    dataflow_finish(&memory);

    vec_each (loop_stack, loops, &memory.loops)
        vec_free(loops);
    vec_free(&memory.loops);
    vec_free(&memory.ended_loops);
    vec_free(&memory.spaces);
    vec_free(&memory.open_spaces);
    vec_free(&memory.buffers);
    vec_free(&memory.latest_buffers);
}
