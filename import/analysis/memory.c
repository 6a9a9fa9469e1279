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

static void take_record(struct memory *memory, const struct record *record)
{
    memory->at = record->key.time;
    memory->sequence++;
    if (nests_collect(memory, record))
        return;
    switch (record->kind) {
    case RECORD_ACCESS:
        accesses_take(memory, record);
        break;
    case RECORD_RANGE:
        ranges_take(memory, record);
        break;
    case RECORD_ALLOCATE:
        allocations_begin(memory, record);
        break;
    case RECORD_FREE:
        allocations_end(memory, record);
        break;
    case RECORD_PEAK:
        allocations_note_peak(memory, record->block.space, record->block.level);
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

void memory_analyse(struct sink *sink)
{
    struct memory memory = {
        .sink = sink,
        .model = sink->model,
        .patterns = patterns_create(),
        .dataflow = dataflow_create(),
        .loop_pairs = loop_pairs_create(sink->model->tracks.count),
        .nests = nests_create(sink->model->tracks.count),
        .gaps = dead_gaps_create(),
        .overlap_windows = overlap_windows_create(),
        .lifetimes = lifetimes_create(sink->error),
    };
    vec_extend(&memory.loops, sink->model->tracks.count);
    vec_extend(&memory.buffers, 1);
    for (space_id space = 0; space < sink->model->spaces.count; space++)
        vec_push(&memory.spaces,
                 (struct space_state){.live.series.key = {SERIES_SPACE_LIVE, space, 0}});
    accesses_add_regions(&memory);

    struct record record;
    while (spool_next(sink->memory, &record.key)) {
        sink_progress(sink, "analysing", memory.sequence, spool_count(sink->memory));
        take_record(&memory, &record);
    }
    spool_close(sink->memory);
    sink->memory = NULL;
    nests_free(memory.nests);

    /* Loops are still open only if the import has failed. */
    for (track_id track = 0; track < memory.loops.count; track++)
        while (memory.loops.items[track].count)
            loops_leave(&memory, track);
    memory.at = sink->model->overview.end;
    sink->memory_events = memory.sequence++;
    accesses_drop_regions(&memory);
    heap_profile_finish(&memory);
    allocations_finish(&memory);
    buffers_finish(&memory);
    patterns_finish(&memory);
    loop_pairs_finish(&memory);
    dead_gaps_finish(&memory);
    overlap_windows_finish(&memory);
    dataflow_finish(&memory);
    lifetimes_finish(&memory);

    vec_each (loop_stack, loops, &memory.loops)
        vec_free(loops);
    vec_free(&memory.loops);
    vec_free(&memory.spaces);
}
