/* A stack keeps only its Python frames. Autograd's threads have none, and keep those of C++. */
#include "import/formats/torch_snapshot/stacks.h"

uint32_t stacks_add_frame(struct snapshot_stacks *stacks, struct slice function, struct slice file,
                          uint64_t line)
{
    const uint32_t id = intern_add(
        &stacks->frame_keys, INTERN_WORDS((uintptr_t)function.data, (uintptr_t)file.data, line));
    if (id < stacks->frames.count)
        return id;
    const bool is_python = slice_ends_with(file, ".py") || slice_starts_with(file, "<");
    const bool is_gradient = !is_python && slice_find(function, "Backward");
    const struct call_frame frame = {
        .function = function,
        .file = slice_is(file, "??") ? slice_of("") : file,
        .line = line,
        .in_runtime = is_python ? slice_find(file, "/torch/") != NULL : !is_gradient,
    };
    vec_extend(&stacks->frames, id + 1U);
    stacks->frames.items[id] =
        (struct snapshot_frame){call_of_frame(stacks->sink, &frame), is_python};
    return id;
}

uint32_t stacks_extend(struct snapshot_stacks *stacks, uint32_t list,
                       const struct pickle_value *items, size_t count)
{
    bool has_python = false;
    for (size_t at = 0; at < count; at++)
        if (items[at].kind == PICKLE_DICTIONARY && items[at].id)
            has_python = has_python || stacks->frames.items[items[at].id].is_python;
    bytes_assign(&stacks->list, intern_key(&stacks->lists, list));
    for (const struct pickle_value *item = items; item < items + count; item++)
        if (item->kind == PICKLE_DICTIONARY && item->id &&
            stacks->frames.items[item->id].is_python == has_python)
            bytes_append(&stacks->list, (struct slice){(const char *)&item->id, sizeof item->id});
    return stacks->list.length ? intern_add(&stacks->lists, bytes_slice(&stacks->list)) : 0;
}

struct call_stack stacks_get(struct snapshot_stacks *stacks, uint32_t list)
{
    vec_extend(&stacks->stacks, list + 1U);
    struct call_stack *stack = &stacks->stacks.items[list];
    struct slice ids = stack->context ? slice_of("") : intern_key(&stacks->lists, list);
    for (uint32_t id; ids.length; ids.length -= sizeof id) {
        memcpy(&id, ids.data + ids.length - sizeof id, sizeof id);
        *stack = call_stack_push(stacks->sink, *stack, &stacks->frames.items[id].call);
    }
    return *stack;
}

void stacks_free(struct snapshot_stacks *stacks)
{
    intern_free(&stacks->frame_keys);
    intern_free(&stacks->lists);
    vec_free(&stacks->frames);
    vec_free(&stacks->stacks);
    bytes_free(&stacks->list);
}
