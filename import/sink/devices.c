#include "import/sink/devices.h"

#include <inttypes.h>

#include "base/number.h"
#include "import/sink/state.h"

void sink_set_capacity(struct sink *sink, uint64_t device, uint64_t bytes)
{
    const struct label name = label_printf("gpu:%" PRIu64, device);
    for (size_t id = sink->model->spaces.count - 1; id > 0; id--) {
        struct space *space = &sink->model->spaces.items[id];
        if (sink->processes.items[space->process].input + 1 != sink->inputs.count)
            break;
        if (strcmp(sink_text(sink, space->name), name.text) == 0)
            space->capacity = bytes;
    }
}

void sink_reserved(struct sink *sink, space_id space, int64_t time, uint64_t bytes)
{
    struct space *row = &sink->model->spaces.items[space];
    if (!row->reserved_track)
        row->reserved_track = sink_track(
            sink, row->process, TRACK_COUNTER,
            slice_of(label_printf("%.64s reserved bytes", sink_text(sink, row->name)).text));
    sink_counter(sink, (struct moment){.track = row->reserved_track, .time = time}, (double)bytes);
}

void sink_out_of_memory(struct sink *sink, track_id track, space_id space, uint64_t size)
{
    struct exit_info *info = &sink_process_at(sink, sink_track_at(sink, track)->process)->exit_info;
    info->failed_allocations++;
    info->failed_size = size;
    info->failed_space = space;
    info->failed_track = track;
}
