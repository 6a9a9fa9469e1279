#include "store/buffer_groups.h"

#include "store/rows.h"

static uint32_t number_of(struct intern *keys, const struct space *space,
                          const struct buffer *buffer)
{
    const struct schema *schema = &table_schemas[TABLE_BUFFERS];
    uint32_t key[sizeof *buffer / sizeof(uint32_t)] = {space->kind, space->name};
    size_t length = 2;
    for (size_t at = 0; at < schema->field_count; at++)
        if (schema->fields[at].is_common)
            key[length++] = (uint32_t)field_get(&schema->fields[at], buffer);
    return intern_add(keys, (struct slice){(const char *)key, length * sizeof *key});
}

static buffer_group_id choose_group(struct buffer_grouping *grouping, const struct model *model,
                                    const struct buffer *buffer)
{
    const struct space *space = model_space(model, buffer->space);
    const buffer_group_id unused = (buffer_group_id)model->buffer_groups.count;
    const uint32_t number = number_of(&grouping->keys, space, buffer);
    if (number > grouping->group_of_key.count)
        vec_push(&grouping->group_of_key, unused);
    vec_extend(&grouping->chains, unused + 1U);

    const buffer_group_id first = grouping->group_of_key.items[number - 1];
    struct group_chain *chain = &grouping->chains.items[first];
    if (chain->latest && chain->process == space->process) {
        buffer_group_id *next = &grouping->chains.items[chain->latest].next;
        chain->latest = *next = *next ? *next : unused;
    } else {
        chain->process = space->process;
        chain->latest = first;
    }
    return chain->latest;
}

void buffer_groups_add(struct buffer_grouping *grouping, struct model *model, buffer_id id,
                       struct buffer *buffer)
{
    struct space *space = &model->spaces.items[buffer->space];
    space->first_buffer = space->end_buffer ? space->first_buffer : id;
    space->end_buffer = id + 1;

    buffer->group = choose_group(grouping, model, buffer);
    const uint64_t size = buffer_size(buffer);
    if (buffer->group == model->buffer_groups.count) {
        vec_push(&model->buffer_groups, (struct buffer_group){*buffer, 1, id, size, size, size});
        return;
    }
    struct buffer_group *group = &model->buffer_groups.items[buffer->group];
    row_merge(&table_schemas[TABLE_BUFFERS], &group->all, buffer);
    group->members++;
    group->largest = size > group->most_size ? id : group->largest;
    group->least_size = MIN(group->least_size, size);
    group->most_size = MAX(group->most_size, size);
    group->total_size = count_add(group->total_size, size);
}

void buffer_grouping_free(struct buffer_grouping *grouping)
{
    intern_free(&grouping->keys);
    vec_free(&grouping->group_of_key);
    vec_free(&grouping->chains);
}
