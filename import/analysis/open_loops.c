/*
 * Tracks the loops that each track is in. A folded loop shows only its first iteration, but an
 * older block that this iteration uses is used by all others too. It is therefore needed from the
 * loop's entry to its exit.
 */
#include "import/analysis/open_loops.h"
#include "import/analysis/access/access.h"
#include "import/analysis/dataflow/dataflow.h"

uint64_t memory_weight(const struct memory *memory, track_id track)
{
    const loop_stack *loops = &memory->loops.items[track];
    return loops->count ? vec_last(loops)->weight : 1;
}

static struct open_loop loop_of(const struct memory *memory, const struct record *entry)
{
    const bool folded = entry->scope.flags & SCOPE_FOLDED;
    const uint64_t visits = memory_weight(memory, entry->track);
    const struct ended_loop *ended = &memory->ended_loops.items[entry->track];
    const bool continues =
        (entry->scope.flags & SCOPE_CONTINUED) && ended->context == entry->context;
    return (struct open_loop){
        .context = entry->context,
        .entry = memory->at,
        .entry_sequence = memory->sequence,
        .visit_sequence = continues ? ended->visit_sequence : memory->sequence,
        .iteration = continues ? ended->iterations : 0,
        .iteration_sequence = memory->sequence,
        .visits = visits,
        .repetitions = visits,
        .weight = count_multiply(visits, folded ? entry->scope.iterations : 1),
        .folded_iterations = folded ? entry->scope.iterations : UNKNOWN,
        .counted_iterations = UNKNOWN,
        .recorded_once = folded || memory->model->overview.source.scopes != EVIDENCE_ALL,
        .affine = folded && (entry->scope.flags & SCOPE_AFFINE),
    };
}

void loops_enter(struct memory *memory, const struct record *entry)
{
    vec_push(&memory->loops.items[entry->track], loop_of(memory, entry));
    loop_pairs_enter_loop(memory, entry->track);
}

void loops_enter_in_nest(struct memory *memory, const struct record *entry, uint64_t visits)
{
    struct open_loop loop = loop_of(memory, entry);
    loop.visits = visits;
    loop.recorded_once = false;
    loop.in_nest = true;
    vec_push(&memory->loops.items[entry->track], loop);
    loop_pairs_enter_loop(memory, entry->track);
}

void loops_iterate(struct memory *memory, track_id track)
{
    loop_stack *loops = &memory->loops.items[track];
    if (!loops->count)
        return;
    vec_last(loops)->iteration_sequence = memory->sequence;
    vec_last(loops)->iteration += !vec_last(loops)->in_nest;
    loop_pairs_iterate(memory, track);
}

static bool hides_iterations(const struct open_loop *loop)
{
    return loop->recorded_once && loop->folded_iterations != UNKNOWN && loop->folded_iterations > 1;
}

void loops_keep_block(struct memory *memory, const struct block_use *use)
{
    struct block *block = use->block;
    vec_each (struct open_loop, loop, &memory->loops.items[use->track]) {
        if (block->region || !hides_iterations(loop) ||
            loop->entry_sequence < block->life.birth_sequence)
            continue;
        if (block->needed_from_sequence > loop->entry_sequence) {
            block->needed_from_sequence = loop->entry_sequence;
            block->needed_from = loop->entry;
        }
        if (block->latest_keeping_loop != loop->entry_sequence) {
            block->latest_keeping_loop = loop->entry_sequence;
            block->keeping_loops++;
            vec_push(&loop->kept, block);
        }
        return;
    }
}

void loops_release_block(struct memory *memory, struct block *block)
{
    for (size_t track = 0; block->keeping_loops && track < memory->loops.count; track++) {
        vec_each (struct open_loop, loop, &memory->loops.items[track]) {
            for (size_t at = loop->kept.count; at-- > 0;) {
                if (loop->kept.items[at] != block)
                    continue;
                loop->kept.items[at] = loop->kept.items[--loop->kept.count];
                block->keeping_loops--;
            }
        }
    }
}

static void use_kept_blocks(struct memory *memory, struct open_loop *loop)
{
    const position last = memory->at - (memory->at > loop->entry);
    vec_each (struct block *, kept, &loop->kept) {
        struct block *block = *kept;
        if (!block->last_use_is_exact) {
            dead_gaps_note_use(memory, block, last);
            block->life.last_use = MAX(block->life.last_use, last);
        }
        block->life.last_sequence = memory->sequence;
        block->keeping_loops--;
    }
    vec_free(&loop->kept);
}

void loops_leave(struct memory *memory, track_id track)
{
    loop_stack *loops = &memory->loops.items[track];
    if (!loops->count)
        return;
    loop_pairs_leave_loop(memory, track);
    struct open_loop *loop = &loops->items[--loops->count];
    memory->ended_loops.items[track] = (struct ended_loop){
        loop->context, loop->visit_sequence,
        loop->iteration + (loop->folded_iterations == UNKNOWN ? 1 : loop->folded_iterations)};
    use_kept_blocks(memory, loop);
    dataflow_leave_loop(memory, track, loop);
}

void loops_take_exit(struct memory *memory, const struct record *exit)
{
    loop_stack *loops = &memory->loops.items[exit->track];
    if (loops->count && (exit->scope.flags & SCOPE_COUNTED))
        vec_last(loops)->counted_iterations = exit->scope.iterations;
    loops_leave(memory, exit->track);
}
