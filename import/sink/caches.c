#include "import/sink/caches.h"

#include "import/sink/state.h"

uint32_t sink_cache_level(struct sink *sink, const struct cache_level *level)
{
    vec_push(&sink->model->cache_levels, *level);
    return (uint32_t)sink->model->cache_levels.count - 1;
}

void sink_cache_count(struct sink *sink, const struct sink_cache_owner *owner,
                      const struct cache_count *count)
{
    vec_push(&sink->model->cache_counts, *count);
    vec_push(&sink->cache_owners, *owner);
}

void sink_curve_point(struct sink *sink, const struct curve_point *point)
{
    vec_push(&sink->model->miss_curve, *point);
}

static uint32_t number_of(struct intern *keys, struct sink_cache_owner owner)
{
    const bool is_allocated = owner.kind == BUFFER_ALLOCATED;
    const bool is_global = owner.kind == BUFFER_GLOBAL;
    return intern_add(keys, INTERN_WORDS(map_key(owner.space, owner.kind),
                                         is_allocated ? map_key(owner.place, owner.context) : 0,
                                         is_global ? owner.name : 0, is_global ? owner.size : 0));
}

/*
 * A global or a thread's stack becomes a buffer at its first access, and there may have been none.
 */
static buffer_id add_buffer(struct sink *sink, const struct sink_cache_owner *owner)
{
    const bool is_stack = owner->kind == BUFFER_STACK;
    const string_id name = is_stack ? sink_string(sink, slice_of("[stack]")) : owner->name;
    return store_writer_add_buffer(sink->store, (struct buffer){.kind = owner->kind,
                                                                .space = owner->space,
                                                                .name = name,
                                                                .minor = is_stack,
                                                                .bytes = owner->size,
                                                                .largest = owner->size});
}

void caches_find_buffers(struct sink *sink)
{
    struct model *model = sink->model;
    struct intern keys = {0};
    struct map buffer_of_number = {0};
    for (buffer_id id = 1; id < model->buffers.count && sink->cache_owners.count; id++) {
        const struct buffer *buffer = model_buffer(model, id);
        const struct sink_cache_owner owner = {buffer->kind,    buffer->space, buffer->place,
                                               buffer->context, buffer->name,  buffer->bytes};
        if (buffer->kind != BUFFER_REGION)
            map_set(&buffer_of_number, number_of(&keys, owner), id);
    }
    for (size_t at = 0; at < sink->cache_owners.count; at++) {
        const struct sink_cache_owner *owner = &sink->cache_owners.items[at];
        const uint32_t number = number_of(&keys, *owner);
        if (!map_get(&buffer_of_number, number) &&
            (owner->kind == BUFFER_GLOBAL || owner->kind == BUFFER_STACK))
            map_set(&buffer_of_number, number, add_buffer(sink, owner));
        model->cache_counts.items[at].buffer = (buffer_id)map_get(&buffer_of_number, number);
    }
    intern_free(&keys);
    map_free(&buffer_of_number);
}
