#include "views/memory/resident.h"

#include "base/alloc.h"

enum {
    /* A gap below either of these is ordinary: code, stacks, and the allocator's overhead. */
    ORDINARY_BYTES = 16 << 20,
    ORDINARY_DIVISOR = 4
};

uint64_t resident_highest(const struct model *model)
{
    uint64_t highest = 0;
    model_each (const struct process, process, &model->processes)
        highest = MAX(highest, process->exit_info.resident_peak);
    return highest ? highest : UNKNOWN;
}

struct resident_gap resident_widest_gap(const struct model *model)
{
    uint64_t *recorded = NEW_ARRAY(uint64_t, model->processes.count);
    model_each (const struct space, space, &model->spaces)
        if (space->peak != UNKNOWN && space->kind != SPACE_DEVICE)
            recorded[space->process] = count_add(recorded[space->process], space->peak);

    /* A child of fork() also has its parent's blocks, which are at most the most of any process. */
    uint64_t most = 0;
    for (process_id id = 1; id < model->processes.count; id++)
        most = MAX(most, recorded[id]);

    struct resident_gap widest = {.bytes = ORDINARY_BYTES};
    for (process_id id = 1; id < model->processes.count; id++) {
        const struct exit_info *exit_info = &model_process(model, id)->exit_info;
        const uint64_t resident = exit_info->resident_peak;
        recorded[id] = count_add(recorded[id], exit_info->forked ? most : 0);
        const uint64_t gap = resident - MIN(resident, recorded[id]);
        if (gap > widest.bytes && gap > recorded[id] / ORDINARY_DIVISOR)
            widest = (struct resident_gap){id, resident, gap};
    }
    free(recorded);
    return widest.process ? widest : (struct resident_gap){0};
}
