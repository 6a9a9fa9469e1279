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

context_id control_context(struct skeleton_reader *reader, size_t count)
{
    struct open_scope *scopes = reader->thread->scopes.items;
    size_t known = count;
    while (known > 0 && !scopes[known - 1].context)
        known--;
    for (; known < count; known++)
        scopes[known].context = sink_context(reader->sink, known ? scopes[known - 1].context : 0,
                                             scopes[known].site, scopes[known].call_site);
    return count ? scopes[count - 1].context : 0;
}

static struct call_frame *top_frame(const struct skeleton_reader *reader)
{
    return reader->thread->frames.count ? vec_last(&reader->thread->frames) : NULL;
}

static const struct skeleton_block *header_of(const struct skeleton *skeleton, uint32_t loop)
{
    return &skeleton->blocks.items[skeleton->loops.items[loop].header];
}

/* Whether a loop that is left from `block` only evaluated its exit test at the top. */
static bool is_top_test(const struct skeleton *skeleton, uint32_t loop,
                        const struct skeleton_block *block)
{
    if (block != header_of(skeleton, loop) || ending_edge_count(block->ending) < 2)
        return false;
    const uint32_t header = skeleton->loops.items[loop].header;
    return block->edges[0].block != header && block->edges[1].block != header;
}

static void leave_loop(struct skeleton_reader *reader, struct call_frame *frame)
{
    if (reader->wants_events)
        loop_folder_leave_loop(&reader->loop_folder,
                               is_top_test(&reader->skeleton, frame->loop, frame->block),
                               reader->time);
    frame->loop = reader->skeleton.loops.items[frame->loop].parent;
    reader->thread->scopes.count--;
}

static void enter_loops(struct skeleton_reader *reader, struct call_frame *frame, uint32_t loop)
{
    if (loop == frame->loop)
        return;
    enter_loops(reader, frame, reader->skeleton.loops.items[loop].parent);
    frame->loop = loop;
    const site_id site = names_loop(&reader->names, loop);
    vec_push(&reader->thread->scopes, (struct open_scope){.site = site});
    if (reader->wants_events)
        loop_folder_enter_loop(&reader->loop_folder, site, reader->time);
}

static void leave_function(struct skeleton_reader *reader)
{
    struct call_frame *frame = top_frame(reader);
    while (frame->loop != SKELETON_NONE)
        leave_loop(reader, frame);
    if (reader->wants_events)
        loop_folder_return(&reader->loop_folder, reader->time);
    reader->thread->scopes.count--;
    reader->thread->frames.count--;
}

static void enter_function(struct skeleton_reader *reader, uint32_t function,
                           const struct skeleton_block *call, uint64_t stack_pointer)
{
    struct traced_thread *thread = reader->thread;
    const struct open_scope scope = {.site = names_function(&reader->names, function),
                                     .call_site = call ? names_ending(&reader->names, call) : 0};
    control_track(reader);
    vec_push(&thread->frames, (struct call_frame){.function = function,
                                                  .loop = SKELETON_NONE,
                                                  .stack_pointer = stack_pointer,
                                                  .scopes_below = thread->scopes.count});
    vec_push(&thread->scopes, scope);
    if (reader->wants_events)
        loop_folder_call(&reader->loop_folder, scope.site, scope.call_site, reader->time);
}

void control_end_returned(struct skeleton_reader *reader)
{
    const struct call_frame *frame = top_frame(reader);
    if (frame && frame->block && frame->block->ending == END_RETURN)
        leave_function(reader);
}

/*
 * The stack pointer shows which frames are gone, whether by a tail call, a longjmp or an exception.
 * A function that is not on the stack when control comes back to it is a coroutine.
 */
void control_take_entry_point(void *context, const struct skeleton_entry_point *entry_point,
                              uint64_t stack_pointer)
{
    struct skeleton_reader *reader = context;
    struct traced_thread *thread = reader->thread;
    const uint32_t function = reader->skeleton.blocks.items[entry_point->block].function;
    const bool is_entry = entry_point->kind == ENTRY_BY_CALL;
    thread->lowest_stack = MIN(thread->lowest_stack, stack_pointer);
    thread->highest_stack = MAX(thread->highest_stack, stack_pointer);

    control_end_returned(reader);
    while (thread->frames.count &&
           vec_last(&thread->frames)->stack_pointer < stack_pointer + is_entry)
        leave_function(reader);
    size_t depth = is_entry ? 0 : thread->frames.count;
    while (depth > 0 && thread->frames.items[depth - 1].function != function)
        depth--;
    while (depth > 0 && thread->frames.count > depth)
        leave_function(reader);
    if (depth == 0)
        enter_function(reader, function,
                       thread->frames.count ? vec_last(&thread->frames)->block : NULL,
                       stack_pointer);
}

void control_take_block(void *context, const struct skeleton_block *block)
{
    struct skeleton_reader *reader = context;
    const struct skeleton *skeleton = &reader->skeleton;
    struct call_frame *frame = top_frame(reader);
    while (block->loop != frame->loop &&
           !skeleton_loop_encloses(skeleton, frame->loop, block->loop))
        leave_loop(reader, frame);
    if (block->loop != frame->loop)
        enter_loops(reader, frame, block->loop);
    else if (block->loop != SKELETON_NONE && block == header_of(skeleton, block->loop) &&
             reader->wants_events)
        loop_folder_iterate(&reader->loop_folder, reader->time);
    if (block->instructions)
        frame->block = block;
    reader->block = block;
    reader->block_time = reader->time;
    reader->time += block->instructions;
}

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
        *thread = (struct traced_thread){.identity = identity, .lowest_stack = UINT64_MAX};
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
        vec_free(&thread->scopes);
        free(thread);
    }
    vec_free(&reader->threads);
}
