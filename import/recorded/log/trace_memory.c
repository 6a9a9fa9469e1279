/* Translates the accesses, allocations and frees of a trace-mode log. */
#include "base/alloc.h"
#include "base/number.h"
#include "base/stride.h"
#include "import/recorded/log/trace.h"

enum {
    WORD_BYTES = 8
};

struct group {
    const struct logged_point *members;
    size_t count;
    uint32_t node;
    space_id space;
    uint64_t address;
};

/* Globals are regions beside the heap, as they are for the formats of other collectors. */
static bool find_space(const struct trace_reader *reader, uint64_t logged, space_id *space)
{
    if (logged >= TRACE_SPACE_COUNT)
        return false;
    *space = logged == TRACE_SPACE_STACK
                 ? sink_space(reader->sink, reader->process->id, SPACE_STACK, "stack arrays")
                 : log_space(reader->process,
                             logged == TRACE_SPACE_MAPPED ? LOG_SPACE_MAPPED : LOG_SPACE_HEAP);
    return true;
}

bool trace_define_global(struct trace_reader *reader, const struct log_record *record)
{
    const struct logged_point *point =
        &reader->points.items[trace_point_row(reader, record->fields[0])];
    if (point->kind != TRACE_VARIABLE)
        return false;
    sink_region(reader->sink,
                &(struct sink_region){.space = log_space(reader->process, LOG_SPACE_HEAP),
                                      .kind = BUFFER_GLOBAL,
                                      .name = point->name,
                                      .place = point->site,
                                      .address = record->fields[1],
                                      .size = record->fields[2]});
    return true;
}

/* `fields` are the point and the space. */
static bool find_group(const struct trace_reader *reader, const uint64_t *fields,
                       struct group *group)
{
    const uint32_t row = trace_point_row(reader, fields[0]);
    group->members = &reader->points.items[row];
    group->count = group->members->length;
    return group->members->kind == TRACE_ACCESS && group->count <= reader->points.count - row &&
           find_space(reader, fields[1], &group->space);
}

static uint32_t access_flags_of(const struct logged_point *point)
{
    return (point->flags & TRACE_WRITE ? ACCESS_WRITE : 0) |
           (point->flags & TRACE_BY_KERNEL ? ACCESS_BY_KERNEL : 0) |
           (point->flags & TRACE_POSTED ? ACCESS_POSTED : 0);
}

static void take_access(struct trace_reader *reader, struct moment moment,
                        const struct group *group)
{
    for (const struct logged_point *member = group->members; member < group->members + group->count;
         member++)
        sink_access(reader->sink, moment,
                    &(struct sink_access){.space = group->space,
                                          .site = trace_site_of_access(reader, member, group->node),
                                          .flags = access_flags_of(member),
                                          .width = member->width,
                                          .address = group->address + member->offset});
}

static void take_run(struct trace_reader *reader, struct moment moment, const struct group *group,
                     const uint64_t *strides)
{
    for (const struct logged_point *member = group->members; member < group->members + group->count;
         member++) {
        struct sink_run run = {.space = group->space,
                               .site = trace_site_of_access(reader, member, group->node),
                               .flags = access_flags_of(member),
                               .width = member->width,
                               .address = group->address + member->offset};
        for (size_t at = 0; at < TRACE_NEST_DEPTH; at++)
            run.strides[at] = (int64_t)zigzag_decode(strides[at]);
        sink_run(reader->sink, moment, &run);
    }
}

/* The class of all members, if the group's address moves by a steady `step`. */
static enum access_class class_of_step(const struct group *group, uint64_t step)
{
    if (step == 0)
        return CLASS_CONSTANT;
    struct stride_access *accesses = NEW_ARRAY(struct stride_access, group->count);
    for (size_t at = 0; at < group->count; at++)
        accesses[at] =
            (struct stride_access){(int64_t)group->members[at].offset, group->members[at].width};
    const uint64_t covered = stride_covered_bytes(accesses, group->count, step);
    free(accesses);
    return covered == step ? CLASS_LINEAR : CLASS_STRIDED;
}

/* `fields` are an enum trace_steps, the stride and the percentage of jumps. */
static void classify(struct sink_range *range, const struct group *group,
                     const struct logged_point *member, const uint64_t *fields)
{
    const int64_t stride = (int64_t)zigzag_decode(fields[1]);
    if ((member->flags & TRACE_GATHERED) || fields[0] == TRACE_STEPS_ERRATIC) {
        range->access_class = CLASS_INDIRECT;
        range->jump_percent = (uint32_t)MIN(fields[2], 100);
    } else if (fields[0] == TRACE_STEPS_STEADY) {
        const uint64_t step = number_magnitude(stride);
        range->access_class = class_of_step(group, step);
        range->stride = step <= INT32_MAX ? (int32_t)stride : 0;
    }
}

/* A single memcpy or message touches every byte. For aggregated ones, only the total is known. */
static void describe_bytes(struct sink_range *range, const struct logged_point *point, bool is_one)
{
    if (is_one) {
        range->flags |=
            ACCESS_EVERY_BYTE | (point->flags & TRACE_BY_MESSAGE ? ACCESS_BY_MESSAGE : 0);
        return;
    }
    range->width = range->count % WORD_BYTES ? 1 : WORD_BYTES;
    range->count /= range->width;
    range->access_class = CLASS_LINEAR;
    range->stride = (int32_t)range->width;
}

/* `fields` are those of TRACE_LOG_RANGE after the address. `moment.stack` is set if aggregated. */
static void take_range(struct trace_reader *reader, struct moment moment, const struct group *group,
                       const uint64_t *fields)
{
    for (const struct logged_point *member = group->members; member < group->members + group->count;
         member++) {
        struct sink_range range = {.space = group->space,
                                   .site = trace_site_of_access(reader, member, group->node),
                                   .flags = access_flags_of(member) |
                                            (moment.stack ? ACCESS_AGGREGATED : 0) |
                                            (fields[5] ? ACCESS_ESTIMATED : 0),
                                   .width = member->width,
                                   .address = group->address + member->offset,
                                   .size = count_add(fields[0], member->width),
                                   .count = fields[1]};
        if (member->flags & TRACE_UNSEEN) {
            sink_access(reader->sink, moment,
                        &(struct sink_access){range.space, range.site, ACCESS_UNSEEN,
                                              .address = group->address});
            continue;
        }
        if (member->flags & TRACE_EVERY_BYTE) {
            range.size = count_add(fields[0], 1);
            describe_bytes(&range, member, moment.stack == 0);
        } else {
            classify(&range, group, member, fields + 2);
        }
        sink_range(reader->sink, moment, &range);
    }
}

static bool take_in_detail(struct trace_reader *reader, struct log_thread *thread, uint32_t node,
                           const struct log_record *record)
{
    struct group group = {.node = node, .address = log_thread_address(thread, record->fields[2])};
    if (!find_group(reader, record->fields, &group))
        return false;
    const struct moment moment = log_moment(reader->process, thread, record->time);
    if ((enum trace_kind)record->kind == TRACE_LOG_ACCESS)
        take_access(reader, moment, &group);
    else if ((enum trace_kind)record->kind == TRACE_LOG_RUN)
        take_run(reader, moment, &group, record->fields + 3);
    else
        take_range(reader, moment, &group, record->fields + 3);
    return true;
}

/* Deferred records. `fields` are those after the stream and the time. */

static bool take_access_total(struct trace_reader *reader, struct moment moment,
                              const uint64_t *fields)
{
    struct group group = {.node = trace_node_row(reader, fields[0]), .address = fields[4]};
    if (!group.node || !find_group(reader, fields + 2, &group))
        return false;
    moment.stack = reader->nodes.items[group.node].context;
    take_range(reader, moment, &group, fields + 5);
    moment.time = MAX(moment.time, log_moment(reader->process, NULL, fields[1]).time);
    sink_access(
        reader->sink, moment,
        &(struct sink_access){group.space, .flags = ACCESS_USE_ONLY, .address = group.address});
    return true;
}

static bool take_use(struct trace_reader *reader, struct moment moment, const uint64_t *fields)
{
    struct sink_range range = {
        .flags = ACCESS_USE_ONLY, .address = fields[1], .size = fields[2], .count = 1};
    if (!find_space(reader, fields[0], &range.space))
        return false;
    if (fields[3])
        sink_access(
            reader->sink, moment,
            &(struct sink_access){range.space, .flags = ACCESS_UNSEEN, .address = fields[1]});
    else
        sink_range(reader->sink, moment, &range);
    return true;
}

static bool take_allocation(struct trace_reader *reader, struct moment moment,
                            const uint64_t *fields, enum trace_kind kind)
{
    const uint32_t node = trace_node_row(reader, fields[0]);
    struct sink_block block = trace_block_of(reader, node, trace_point_row(reader, fields[1]));
    if ((fields[0] && !node) || !find_space(reader, fields[2], &block.space))
        return false;
    moment.stack = reader->nodes.items[node].context;
    block.size = fields[3];
    if (kind == TRACE_LOG_POOL) {
        sink_source(reader->sink)->past_detail = true;
        block.flags |= BLOCK_POOL | BLOCK_SHARED_KEY;
        block.address = ~fields[5]; /* No address in a process has the highest bit. */
        if (fields[4])
            sink_free(reader->sink, moment, &block);
        if (!block.size)
            return true;
    } else if (kind == TRACE_LOG_SHORT_LIVED) {
        block.flags |= BLOCK_ONLY_COUNTED;
        block.level = fields[4];
    } else {
        block.flags |= (fields[5] ? BLOCK_RESIZED : 0) | (fields[6] ? BLOCK_POOL : 0);
        block.address = fields[4];
        block.previous = fields[5];
    }
    sink_allocate(reader->sink, moment, &block);
    return true;
}

static bool take_deferred(struct trace_reader *reader, const struct log_record *record)
{
    const enum trace_kind kind = (enum trace_kind)record->kind;
    const uint64_t *fields = record->fields + 2;
    struct moment moment;
    space_id space;
    if (!trace_moment_of(reader, record, &moment))
        return false;
    if (kind == TRACE_LOG_ACCESS_TOTAL)
        return take_access_total(reader, moment, fields);
    if (kind == TRACE_LOG_USE)
        return take_use(reader, moment, fields);
    if (kind == TRACE_LOG_ALLOCATE || kind == TRACE_LOG_SHORT_LIVED || kind == TRACE_LOG_POOL)
        return take_allocation(reader, moment, fields, kind);
    if (!find_space(reader, fields[0], &space))
        return false;
    if (kind == TRACE_LOG_FREE)
        sink_free(reader->sink, moment, &(struct sink_block){space, .address = fields[1]});
    else
        sink_peak(reader->sink, moment, space, fields[1]);
    return true;
}

bool trace_take_memory(struct trace_reader *reader, struct log_thread *thread, uint32_t node,
                       const struct log_record *record)
{
    const enum trace_kind kind = (enum trace_kind)record->kind;
    if (kind >= TRACE_LOG_ACCESS && kind <= TRACE_LOG_RANGE)
        return take_in_detail(reader, thread, node, record);
    return kind < TRACE_LOG_ACCESS_TOTAL || kind > TRACE_LOG_POOL || take_deferred(reader, record);
}
