#include "import/sink/memory.h"

uint64_t memory_weight(const struct memory *memory, track_id track)
{
    const loop_stack *loops = &memory->loops.items[track];
    return loops->count ? vec_last(loops)->weight : 1;
}

void loops_enter(struct memory *memory, const struct record *entry)
{
    const bool folded = entry->scope.flags & SCOPE_FOLDED;
    const uint64_t outer_weight = memory_weight(memory, entry->track);
    const struct open_loop loop = {
        .context = entry->context,
        .entry_sequence = memory->sequence,
        .iteration_sequence = memory->sequence,
        .weight = figure_multiply(outer_weight, folded ? entry->scope.iterations : 1),
        .recorded_once = folded || memory->model->overview.source.scopes != EVIDENCE_ALL,
        .folded_iterations = folded ? entry->scope.iterations : UNKNOWN,
    };
    vec_push(&memory->loops.items[entry->track], loop);
    neighbours_enter_loop(memory, entry->track);
}

void loops_iterate(struct memory *memory, track_id track)
{
    loop_stack *loops = &memory->loops.items[track];
    if (!loops->count)
        return;
    vec_last(loops)->iteration_sequence = memory->sequence;
    neighbours_iterate(memory, track);
}

void loops_leave(struct memory *memory, track_id track)
{
    loop_stack *loops = &memory->loops.items[track];
    if (!loops->count)
        return;
    neighbours_leave_loop(memory, track);
    dataflow_leave_loop(memory, track, &loops->items[--loops->count]);
}
