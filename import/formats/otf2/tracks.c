/* Location groups become processes, and locations become tracks. */
#include "import/formats/otf2/reader.h"

#ifdef CAN_READ_OTF2

#include <inttypes.h>

#include "base/number.h"

enum {
    /* It also ends a walk up a tree that has a cycle. */
    DEEPEST_SYSTEM_TREE = 64
};

/* Empty for EZTrace, whose only node is named after the program. */
static struct slice host_of(const struct otf_reader *reader, OTF2_SystemTreeNodeRef id)
{
    const struct otf_definition *node = otf_find(reader, OTF_NODE, id);
    for (int depth = 0; node && depth < DEEPEST_SYSTEM_TREE; depth++) {
        if (node->node.shares_memory || slice_is(otf_text(reader, node->node.class_name), "node"))
            return otf_text(reader, node->name);
        node = otf_find(reader, OTF_NODE, node->node.parent);
    }
    return slice_of("");
}

/* A GPU context belongs to the process that created it. */
static process_id process_of(struct otf_reader *reader, OTF2_LocationGroupRef id)
{
    const struct otf_definition *group = otf_find(reader, OTF_LOCATION_GROUP, id);
    if (group && group->location_group.type == OTF2_LOCATION_GROUP_TYPE_ACCELERATOR &&
        otf_find(reader, OTF_LOCATION_GROUP, group->location_group.creator)) {
        id = group->location_group.creator;
        group = otf_find(reader, OTF_LOCATION_GROUP, id);
    }
    const process_id process =
        sink_process(reader->sink, slice_of(label_printf("process %" PRIu32, id).text));
    if (!group)
        return process;

    const string_id name = sink_string(reader->sink, otf_text(reader, group->name));
    struct process *row = sink_process_at(reader->sink, process);
    row->name = name ? name : row->name;
    row->host = sink_string(reader->sink, host_of(reader, group->location_group.node));
    row->sort_index = id;
    return process;
}

/* A rank is an index into the list of the locations that take part in MPI. */
static void assign_ranks(struct otf_reader *reader)
{
    const struct otf_definition *world = otf_find(reader, OTF_COMM_LOCATIONS, OTF2_PARADIGM_MPI);
    if (!world)
        world = otf_find(reader, OTF_COMM_LOCATIONS, OTF2_PARADIGM_SHMEM);
    reader->rank_count = world ? world->members.count : 0;
    for (size_t rank = 0; rank < reader->rank_count; rank++) {
        const struct otf_definition *member =
            otf_find(reader, OTF_LOCATION, world->members.items[rank]);
        if (member)
            sink_process_at(reader->sink, member->location.process)->rank = rank;
    }
}

void otf_define_processes(struct otf_reader *reader)
{
    vec_each (struct otf_definition, definition, &reader->definitions.all)
        if (definition->kind == OTF_LOCATION)
            definition->location.process = process_of(reader, definition->location.group);
    assign_ranks(reader);
}

uint64_t otf_device_of(const struct otf_reader *reader, uint64_t location_group)
{
    const struct otf_definition *group = otf_find(reader, OTF_LOCATION_GROUP, location_group);
    uint64_t device;
    /* Score-P names the node of a device by its number. */
    if (group && group->location_group.type == OTF2_LOCATION_GROUP_TYPE_ACCELERATOR &&
        number_parse_unsigned(otf_name(reader, OTF_NODE, group->location_group.node), &device))
        return device;
    return UNKNOWN;
}

static uint32_t device_of_stream(const struct otf_reader *reader,
                                 const struct otf_definition *location)
{
    uint64_t device = otf_device_of(reader, location->location.group);
    if (device == UNKNOWN) {
        /* Older archives have no contexts, but their streams have names such as CUDA[1:7]. */
        struct slice name = otf_text(reader, location->name);
        slice_take_until(&name, '[');
        slice_take_decimal(&name, &device);
    }
    return device <= UINT32_MAX ? (uint32_t)device : 0;
}

track_id otf_track_of(struct otf_reader *reader, const struct otf_definition *location)
{
    const bool is_stream = location->location.type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM;
    const track_id id = sink_track(reader->sink, location->location.process,
                                   is_stream ? TRACK_STREAM : TRACK_THREAD,
                                   slice_of(label_printf("location %" PRIu64, location->id).text));
    const string_id name = sink_string(reader->sink, otf_text(reader, location->name));
    struct track *track = sink_track_at(reader->sink, id);
    track->name = name ? name : track->name;
    track->device = is_stream ? device_of_stream(reader, location) : 0;
    return id;
}

#endif
