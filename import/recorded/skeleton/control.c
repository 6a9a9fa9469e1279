/* Follows functions and loops through the replayed basic blocks. */
#include "base/alloc.h"
#include "base/number.h"
#include "import/recorded/skeleton/reader.h"

track_id control_track(struct skeleton_reader *reader)
{
    struct traced_thread *thread = reader->thread;
    if (!thread->folding.track) {
        const struct label name =
            label_printf("%s %u", thread->identity.handles_signals ? "signal handlers" : "thread",
                         (unsigned)thread->identity.number + 1);
        thread->folding.track =
            sink_track(reader->sink, reader->process, TRACK_THREAD, slice_of(name.text));
    }
    return thread->folding.track;
}

static struct call_frame *top_frame(const struct skeleton_reader *reader)
{
    return reader->thread->frames.count ? vec_last(&reader->thread->frames) : NULL;
}

static struct tally *innermost_scope(const struct skeleton_reader *reader)
{
    return top_frame(reader) ? top_frame(reader)->scope : tally_top(&reader->thread->tallies);
}

context_id control_context(struct skeleton_reader *reader)
{
    return tally_context(&reader->thread->tallies, innermost_scope(reader));
}

static const struct skeleton_block *header_of(const struct skeleton *skeleton, uint32_t loop)
{
    return &skeleton->blocks.items[skeleton->loops.items[loop].header];
}

bool control_tests_at_top(const struct skeleton *skeleton, uint32_t loop,
                          const struct skeleton_block *block)
{
    if (block != header_of(skeleton, loop) || ending_edge_count(block->ending) < 2)
        return false;
    const uint32_t header = skeleton->loops.items[loop].header;
    return block->edges[0].block != header && block->edges[1].block != header;
}

static void begin_visit(const struct skeleton_reader *reader, struct tally *scope)
{
    scope->visits++;
    scope->passes++;
    scope->visit++;
    scope->iteration = 0;
    scope->ended_loop = NULL;
    scope->settled = reader->time;
}

static void leave_loop(struct skeleton_reader *reader, struct call_frame *frame)
{
    if (reader->wants_events)
        loop_folder_leave_loop(
            &reader->loop_folder,
            control_tests_at_top(&reader->skeleton, frame->scope->loop, frame->block),
            reader->time);
    frame->scope->parent->ended_loop = frame->scope;
    frame->scope = frame->scope->parent;
}

static void enter_loops(struct skeleton_reader *reader, struct call_frame *frame, uint32_t loop)
{
    if (loop == frame->scope->loop)
        return;
    enter_loops(reader, frame, reader->skeleton.loops.items[loop].parent);
    frame->scope = tally_of_loop(&reader->thread->tallies, frame->scope, loop);
    const struct tally *ended = frame->scope->parent->ended_loop;
    const bool is_remainder = ended && ended != frame->scope && ended->site == frame->scope->site;
    begin_visit(reader, frame->scope);
    frame->scope->visits -= is_remainder;
    if (reader->wants_events)
        loop_folder_enter_loop(&reader->loop_folder, frame->scope->site, is_remainder,
                               reader->time);
}

static void iterate(struct skeleton_reader *reader, struct tally *loop)
{
    loop->passes++;
    loop->ended_loop = NULL;
    if (++loop->iteration == 1)
        loop->settled = reader->time;
    if (reader->wants_events)
        loop_folder_iterate(&reader->loop_folder, reader->time);
}

/* Leaves and enters loops, up to the innermost one of `block`. False if it enters any. */
static bool move_to(struct skeleton_reader *reader, struct call_frame *frame,
                    const struct skeleton_block *block)
{
    while (block->loop != frame->scope->loop &&
           !skeleton_loop_encloses(&reader->skeleton, frame->scope->loop, block->loop))
        leave_loop(reader, frame);
    const bool was_open = block->loop == frame->scope->loop;
    enter_loops(reader, frame, block->loop);
    return was_open;
}

static void leave_function(struct skeleton_reader *reader)
{
    struct call_frame *frame = top_frame(reader);
    while (frame->scope->loop != SKELETON_NONE)
        leave_loop(reader, frame);
    if (reader->wants_events)
        loop_folder_return(&reader->loop_folder, reader->time);
    reader->thread->frames.count--;
}

static site_id call_site_of(struct skeleton_reader *reader, const struct call_frame *caller)
{
    return caller && caller->block ? names_ending(&reader->names, caller->block) : 0;
}

static void enter_function(struct skeleton_reader *reader, uint32_t function,
                           uint64_t stack_pointer)
{
    struct traced_thread *thread = reader->thread;
    names_function(&reader->names, function);
    struct tally *scope = tally_of_call(&thread->tallies, innermost_scope(reader), function,
                                        call_site_of(reader, top_frame(reader)));
    begin_visit(reader, scope);
    control_track(reader);
    vec_push(
        &thread->frames,
        (struct call_frame){.function = function, .stack_pointer = stack_pointer, .scope = scope});
    if (reader->wants_events)
        loop_folder_call(&reader->loop_folder, scope->site, scope->call_site, reader->time);
}

void control_end_returned(struct skeleton_reader *reader)
{
    const struct call_frame *frame = top_frame(reader);
    if (frame && frame->block && frame->block->ending == END_RETURN)
        leave_function(reader);
}

/* The stack pointer shows which frames are gone, whether by a tail call, a longjmp or an exception.
 */
static void leave_frames_below(struct skeleton_reader *reader, uint64_t stack_pointer)
{
    control_end_returned(reader);
    while (top_frame(reader) && top_frame(reader)->stack_pointer < stack_pointer)
        leave_function(reader);
}

static void note_stack(struct traced_thread *thread, uint64_t stack_pointer)
{
    thread->lowest_stack = MIN(thread->lowest_stack, stack_pointer);
    thread->highest_stack = MAX(thread->highest_stack, stack_pointer);
}

/* A function that is not on the stack when control comes back to it is a coroutine. */
void control_take_entry_point(void *context, const struct skeleton_entry_point *entry_point,
                              uint64_t stack_pointer)
{
    struct skeleton_reader *reader = context;
    struct traced_thread *thread = reader->thread;
    const uint32_t function = reader->skeleton.blocks.items[entry_point->block].function;
    const bool is_entry = entry_point->kind == ENTRY_BY_CALL;
    note_stack(thread, stack_pointer);
    leave_frames_below(reader, stack_pointer + is_entry);
    size_t depth = is_entry ? 0 : thread->frames.count;
    while (depth > 0 && thread->frames.items[depth - 1].function != function)
        depth--;
    while (depth > 0 && thread->frames.count > depth)
        leave_function(reader);
    if (depth == 0)
        enter_function(reader, function, stack_pointer);
}

static struct call_frame *begin_block(struct skeleton_reader *reader,
                                      const struct skeleton_block *block)
{
    struct call_frame *frame = top_frame(reader);
    if (move_to(reader, frame, block) && block->loop != SKELETON_NONE &&
        block == header_of(&reader->skeleton, block->loop))
        iterate(reader, frame->scope);
    if (block->instructions)
        frame->block = block;
    return frame;
}

void control_take_block(void *context, const struct skeleton_block *block)
{
    struct skeleton_reader *reader = context;
    struct tally *scope = begin_block(reader, block)->scope;
    if (reader->block != block || reader->block_tally->owner != scope)
        reader->block_tally = tally_of_block(&reader->thread->tallies, scope, block);
    reader->block_tally->runs++;
    reader->block_tally->watched_runs++;
    reader->block = block;
    reader->block_time = reader->time;
    reader->time += block->instructions;
}

/* Gaps */

struct gap_root control_skip_loop(struct skeleton_reader *reader,
                                  const struct skeleton_block *header)
{
    return (struct gap_root){.scope = begin_block(reader, header)->scope,
                             .frames = reader->thread->frames.count,
                             .is_loop = header->loop != SKELETON_NONE,
                             .is_fresh = true};
}

struct gap_root control_skip_call(struct skeleton_reader *reader, uint64_t stack_pointer)
{
    leave_frames_below(reader, stack_pointer + 1);
    return (struct gap_root){.scope = innermost_scope(reader),
                             .frames = reader->thread->frames.count,
                             .call_site = call_site_of(reader, top_frame(reader))};
}

bool control_return_to(struct skeleton_reader *reader, const struct gap_root *root)
{
    while (reader->thread->frames.count > root->frames)
        leave_function(reader);
    return reader->thread->frames.count == root->frames && innermost_scope(reader) == root->scope;
}

void control_resume(struct skeleton_reader *reader)
{
    struct traced_thread *thread = reader->thread;
    const call_frames *logged = &thread->logged_frames;
    const struct call_frame *open = thread->frames.items;
    size_t kept = 0;
    control_end_returned(reader);
    while (kept < MIN(logged->count, thread->frames.count) &&
           open[kept].function == logged->items[kept].block->function &&
           (!kept || open[kept - 1].block == logged->items[kept - 1].block))
        kept++;
    while (thread->frames.count > kept)
        leave_function(reader);
    for (size_t at = kept - (kept > 0); at < logged->count; at++) {
        const struct call_frame *frame = &logged->items[at];
        note_stack(thread, frame->stack_pointer);
        if (at >= kept)
            enter_function(reader, frame->block->function,
                           at ? frame[-1].stack_pointer - sizeof(uint64_t) : UINT64_MAX);
        if (at + 1 == logged->count)
            break;
        move_to(reader, top_frame(reader), frame->block);
        top_frame(reader)->block = frame->block;
    }
    thread->logged_frames.count = 0;
}

void control_complete_logged_frames(struct skeleton_reader *reader)
{
    struct tallies *tallies = &reader->thread->tallies;
    const struct call_frame *caller = NULL;
    vec_each (struct call_frame, frame, &reader->thread->logged_frames) {
        frame->function = frame->block->function;
        frame->scope =
            tally_around_block(tallies,
                               tally_of_call(tallies, caller ? caller->scope : tally_top(tallies),
                                             frame->function, call_site_of(reader, caller)),
                               frame->block);
        caller = frame;
    }
}

/* Threads */

static void switch_to(struct skeleton_reader *reader, struct traced_thread *thread)
{
    if (reader->thread) {
        control_end_returned(reader);
        loop_folder_flush(&reader->loop_folder);
        reader->thread->last_time = reader->time;
    }
    reader->thread = thread;
    reader->loop_folder.track = thread ? &thread->folding : NULL;
}

void control_take_thread(void *context, struct replay_thread identity)
{
    struct skeleton_reader *reader = context;
    if (identity.number == reader->threads.count) {
        struct traced_thread *thread = NEW(struct traced_thread);
        *thread = (struct traced_thread){
            .identity = identity, .tallies.names = &reader->names, .lowest_stack = UINT64_MAX};
        vec_push(&reader->threads, thread);
    }
    switch_to(reader, reader->threads.items[identity.number]);
}

void control_finish(struct skeleton_reader *reader)
{
    /* No stack is this large, but those of two coroutines may be this far apart. */
    const uint64_t largest_stack = UINT64_C(1) << 32;
    switch_to(reader, NULL);
    vec_each (struct traced_thread *, entry, &reader->threads) {
        struct traced_thread *thread = *entry;
        switch_to(reader, thread);
        reader->time = thread->last_time;
        while (thread->frames.count)
            leave_function(reader);
        switch_to(reader, NULL);
        if (thread->highest_stack)
            memory_map_add_stack(
                &reader->memory_map,
                MAX(thread->lowest_stack,
                    thread->highest_stack - MIN(thread->highest_stack, largest_stack)),
                thread->highest_stack);
        folder_track_free(&thread->folding);
        vec_free(&thread->frames);
        vec_free(&thread->logged_frames);
        vec_free(&thread->roots);
        if (reader->wants_events)
            tallies_report_arithmetic(&thread->tallies);
        tallies_free(&thread->tallies);
        free(thread);
    }
    vec_free(&reader->threads);
}
