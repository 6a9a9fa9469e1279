/* Turns the replayed accesses, allocations and frees into events. */
#include "import/recorded/skeleton/courses.h"
#include "import/recorded/skeleton/reader.h"

static struct course_key course_of(const struct skeleton_reader *reader, struct block_tally *block,
                                   const struct operation *operation, bool is_source)
{
    const uint32_t number = (uint32_t)(operation - reader->skeleton.operations.items);
    return (struct course_key){&reader->skeleton, block, number - block->block->operations.first,
                               is_source};
}

static void follow(const struct skeleton_reader *reader, const struct operation *operation,
                   bool is_source, uint64_t address, uint64_t size)
{
    if (reader->gaps && (operation->left != REGISTER_RSP || operation->code > OPERATION_MODIFY))
        courses_follow(course_of(reader, reader->block_tally, operation, is_source), address, size);
}

static void add_access(struct skeleton_reader *reader, const struct operation *operation,
                       uint64_t address, int64_t stride)
{
    struct folder_event access = {
        .kind = FOLDER_ACCESS,
        .site = names_operation(&reader->names, reader->block, operation),
        .width = operation->width,
        .time = reader->block_time + operation->instruction,
        .address = address,
        .strides = {stride},
    };
    follow(reader, operation, false, address, operation->width);
    if (operation_reads(operation))
        loop_folder_access(&reader->loop_folder, &access);
    access.flags = ACCESS_WRITE;
    if (operation_writes(operation))
        loop_folder_access(&reader->loop_folder, &access);
}

void data_take_access(void *context, const struct operation *operation, uint64_t address)
{
    struct skeleton_reader *reader = context;
    if (reader->misses)
        misses_take_access(reader, operation, address);
    if (reader->wants_events)
        add_access(reader, operation, address, 0);
}

void data_take_string(void *context, const struct replay_string *string)
{
    struct skeleton_reader *reader = context;
    const struct operation *operation = string->operation;
    if (reader->misses)
        misses_take_string(reader, string);
    if (!reader->wants_events)
        return;
    /* A library call counts as a use with dataflow, but its accesses cannot be counted. */
    const bool by_library = string_is_by_library(string);
    struct folder_event range = {
        .kind = FOLDER_BYTES,
        .site = names_operation(&reader->names, reader->block, operation),
        .flags = by_library ? ACCESS_BY_KERNEL : 0,
        .width = by_library ? 0 : operation->width,
        .time = reader->block_time + operation->instruction,
        .size = string->count * operation->width,
        .address = string->source,
    };
    if (operation_has_source(operation)) {
        follow(reader, operation, true, string->source, range.size);
        loop_folder_access(&reader->loop_folder, &range);
    }
    follow(reader, operation, false, string->destination, range.size);
    range.flags |= operation_writes(operation) ? ACCESS_WRITE : 0;
    range.address = string->destination;
    loop_folder_access(&reader->loop_folder, &range);
}

void data_take_run(void *context, const struct linear_run *run)
{
    struct skeleton_reader *reader = context;
    const struct linear_access *access = run->accesses.items;
    const uint64_t more = run->trips - 1;
    vec_each (const struct linear_step, step, &run->path) {
        control_take_block(reader, step->block);
        struct block_tally *block = reader->block_tally;
        block->runs += more;
        block->watched_runs += more;
        for (uint32_t at = 0; at < step->accesses && reader->wants_events; at++, access++) {
            add_access(reader, access->operation, access->address, access->stride);
            courses_repeat(course_of(reader, block, access->operation, false), access->stride,
                           more);
        }
    }
    reader->block_tally->owner->passes += more;
    reader->block_tally->owner->iteration += more;
    if (reader->wants_events)
        loop_folder_repeat(&reader->loop_folder, run->trips, (int64_t)run->instructions);
    reader->time += (int64_t)(more * run->instructions);
    if (reader->misses)
        misses_take_run(reader, run);
}

void data_take_pointer_escape(void *context, uint64_t value)
{
    struct skeleton_reader *reader = context;
    const struct block *block = blocks_overlapping(&reader->memory_map.blocks, value, 1);
    if (block && reader->wants_events)
        loop_folder_access(
            &reader->loop_folder,
            &(struct folder_event){.kind = FOLDER_POINTER_ESCAPE,
                                   .site = names_ending(&reader->names, reader->block),
                                   .flags = ACCESS_UNSEEN,
                                   .time = reader->time - 1,
                                   .address = block->address});
}

/* Whether this library function returns the block to its caller, as malloc() does. */
static bool is_allocator(const char *name)
{
    return !*name || strstr(name, "alloc") || strstr(name, "memalign") || strstr(name, "dup") ||
           slice_starts_with(slice_of(name), "_Zn");
}

static string_id name_of_block(struct skeleton_reader *reader, const call_frames *calls)
{
    const struct call_frame *frames = calls->items;
    const size_t count = calls->count;
    struct named_stack *stack = NULL;
    for (size_t at = count - MIN(count, NAMER_DEPTH); at < count; at++)
        if (frames[at].block)
            stack = names_push_call(&reader->names, stack, frames[at].block);
    return namer_name(stack);
}

/* Finds the user's call that led to the allocator, and returns its context. */
static context_id place_block(struct skeleton_reader *reader, struct sink_block *block,
                              bool *may_be_kept)
{
    struct traced_thread *thread = reader->thread;
    const call_frames *frames = thread->is_unwatched ? &thread->logged_frames : &thread->frames;
    control_complete_logged_frames(reader);
    const struct skeleton_block *last = frames->count ? vec_last(frames)->block : NULL;
    if (!last || !is_allocator(skeleton_text(&reader->skeleton, last->callee)))
        block->flags |= BLOCK_BY_RUNTIME;
    /* A call through a pointer may lead to malloc(), or into a library that keeps the block. */
    *may_be_kept = !last || block->flags & BLOCK_BY_RUNTIME ||
                   !*skeleton_text(&reader->skeleton, last->callee);
    if (!last)
        block->name = sink_string(reader->sink, slice_of("(libraries)"));

    for (size_t depth = frames->count; depth > 0; depth--) {
        const struct call_frame *frame = &frames->items[depth - 1];
        const site_id call = frame->block ? names_allocation(&reader->names, frame->block) : 0;
        if (call && !sink_site_at(reader->sink, call)->runtime) {
            block->place = call;
            if (!(block->flags & BLOCK_BY_RUNTIME))
                block->name = name_of_block(reader, frames);
            return tally_context(&thread->tallies, frame->scope);
        }
    }
    return frames->count ? tally_context(&thread->tallies, vec_last(frames)->scope) : 0;
}

static struct moment flush_for_allocation(struct skeleton_reader *reader)
{
    control_end_returned(reader);
    loop_folder_flush(&reader->loop_folder);
    return (struct moment){.track = control_track(reader), .time = reader->time};
}

/* An untraced library may use its own block at any time, so mark it used for its whole life. */
static void note_unseen_use(const struct skeleton_reader *reader, struct moment moment,
                            uint64_t address)
{
    if (reader->wants_events && map_get(&reader->blocks_of_libraries, address))
        sink_access(reader->sink, moment,
                    &(struct sink_access){.space = reader->memory_map.space,
                                          .flags = ACCESS_UNSEEN,
                                          .address = address});
}

/* Whether there was such a block. */
static bool release(struct skeleton_reader *reader, struct moment moment, uint64_t address)
{
    note_unseen_use(reader, moment, address);
    map_set(&reader->blocks_of_libraries, address, 0);
    return memory_map_release(&reader->memory_map, address);
}

void data_take_allocation(void *context, const struct replay_allocation *allocation)
{
    struct skeleton_reader *reader = context;
    struct moment moment = flush_for_allocation(reader);
    const bool resized = allocation->previous && release(reader, moment, allocation->previous);
    struct sink_block block = {
        .space = reader->memory_map.space,
        .flags = resized ? BLOCK_RESIZED : 0,
        .address = allocation->address,
        .size = allocation->size,
        .previous = resized ? allocation->previous : 0,
    };
    bool may_be_kept;
    moment.stack = place_block(reader, &block, &may_be_kept);
    reader->thread->logged_frames.count = 0;
    reader->thread->is_unwatched = false;
    sink_allocate(reader->sink, moment, &block);
    memory_map_allocate(&reader->memory_map, block.address, block.size,
                        &(struct sink_cache_owner){.place = block.place, .context = moment.stack});
    map_set(&reader->blocks_of_libraries, block.address, may_be_kept);
    note_unseen_use(reader, moment, block.address);
}

void data_take_release(void *context, uint64_t address)
{
    struct skeleton_reader *reader = context;
    const struct moment moment = flush_for_allocation(reader);
    if (release(reader, moment, address))
        sink_free(reader->sink, moment,
                  &(struct sink_block){.space = reader->memory_map.space, .address = address});
}

void data_finish(struct skeleton_reader *reader)
{
    const struct map *blocks = &reader->blocks_of_libraries;
    for (size_t at = 0; at < blocks->capacity; at++)
        if (blocks->slots[at].value)
            note_unseen_use(reader, flush_for_allocation(reader), blocks->slots[at].key);
    map_free(&reader->blocks_of_libraries);
}
