/* A skeleton as bytes: its tables one after another, each a count and then rows of varints. */
#include "collect/formats/skeleton.h"

#include "base/varint.h"

/* One description of the layout serves for writing and for reading. */
struct codec {
    struct bytes *out; /* NULL while reading */
    struct slice rest;
    uint32_t version;
    bool damaged;
};

static uint64_t code_number(struct codec *codec, uint64_t value)
{
    if (codec->out)
        varint_append(codec->out, zigzag_encode(value));
    else if (varint_take(&codec->rest, &value))
        value = zigzag_decode(value);
    else
        codec->damaged = true;
    return value;
}

#define CODE(field) ((field) = (__typeof__(field))code_number(codec, field))

/* No row is shorter than a byte, which bounds what a damaged count can allocate. */
static size_t code_count(struct codec *codec, size_t count)
{
    CODE(count);
    codec->damaged = codec->damaged || (!codec->out && count > codec->rest.length);
    return codec->damaged ? 0 : count;
}

#define CODE_TABLE(table, code_row)                                \
    do {                                                           \
        const size_t count = code_count(codec, (table)->count);    \
        for (size_t at = 0; at < count && !codec->damaged; at++) { \
            vec_extend(table, at + 1);                             \
            code_row(codec, &(table)->items[at]);                  \
        }                                                          \
    } while (0)

static void code_strings(struct codec *codec, struct intern *strings)
{
    const size_t count = code_count(codec, strings->keys.count);
    for (uint32_t id = 1; id <= count && !codec->damaged; id++) {
        const size_t length = code_count(codec, intern_key(strings, id).length);
        if (codec->out) {
            bytes_append(codec->out, intern_key(strings, id));
        } else {
            codec->damaged |= intern_add(strings, (struct slice){codec->rest.data, length}) != id;
            codec->rest = slice_after(codec->rest, length);
        }
    }
}

static void code_module(struct codec *codec, struct skeleton_module *module)
{
    CODE(module->path);
    CODE(module->start);
    CODE(module->end);
    CODE(module->checksum);
}

static void code_function(struct codec *codec, struct skeleton_function *function)
{
    CODE(function->module);
    CODE(function->name);
    CODE(function->address);
    CODE(function->skipped);
}

static void code_loop(struct codec *codec, struct skeleton_loop *loop)
{
    CODE(loop->header);
    CODE(loop->parent);
}

static void code_block(struct codec *codec, struct skeleton_block *block)
{
    CODE(block->address);
    CODE(block->size);
    CODE(block->instructions);
    CODE(block->last_offset);
    CODE(block->function);
    CODE(block->loop);
    CODE(block->tag);
    CODE(block->operations.first);
    CODE(block->operations.count);
    CODE(block->ending);
    CODE(block->condition);
    CODE(block->compared_width);
    for (struct skeleton_edge *edge = block->edges; edge < block->edges + 2; edge++) {
        CODE(edge->block);
        CODE(edge->tag);
        CODE(edge->registers);
    }
    CODE(block->taken_tags.first);
    CODE(block->taken_tags.count);
    CODE(block->callee);
    if (codec->version >= 2) {
        CODE(block->flops);
        CODE(block->vector_bits);
        CODE(block->lane_width);
    }
}

static void code_operation(struct codec *codec, struct operation *operation)
{
    CODE(operation->code);
    CODE(operation->target);
    CODE(operation->left);
    CODE(operation->right);
    CODE(operation->width);
    CODE(operation->instruction);
    CODE(operation->offset);
    CODE(operation->scale);
    CODE(operation->constant);
    if (operation->code >= OPERATION_READ_LANES) {
        CODE(operation->lanes.count);
        CODE(operation->lanes.mask);
        CODE(operation->lanes.index_width);
    }
}

static void code_entry_point(struct codec *codec, struct skeleton_entry_point *entry_point)
{
    CODE(entry_point->kind);
    CODE(entry_point->block);
    CODE(entry_point->registers);
}

static void code_tag(struct codec *codec, uint32_t *tag)
{
    CODE(*tag);
}

static void code_skeleton(struct codec *codec, struct skeleton *skeleton)
{
    codec->version = skeleton->version;
    if (codec->version >= 2) {
        CODE(skeleton->has_gaps);
        CODE(skeleton->is_narrowed);
    }
    code_strings(codec, &skeleton->strings);
    CODE(skeleton->command);
    CODE_TABLE(&skeleton->modules, code_module);
    CODE_TABLE(&skeleton->functions, code_function);
    CODE_TABLE(&skeleton->loops, code_loop);
    CODE_TABLE(&skeleton->blocks, code_block);
    CODE_TABLE(&skeleton->operations, code_operation);
    CODE_TABLE(&skeleton->entry_points, code_entry_point);
    CODE_TABLE(&skeleton->taken_tags, code_tag);
}

void skeleton_encode(const struct skeleton *skeleton, struct bytes *out)
{
    /* CODE() assigns to each field even when encoding, so it needs a mutable copy. */
    struct skeleton unchanged = *skeleton;
    code_skeleton(&(struct codec){.out = out}, &unchanged);
}

static bool is_integer_width(uint32_t width)
{
    return width == 1 || width == 2 || width == 4 || width == 8;
}

static bool is_valid_operation(const struct operation *operation)
{
    const struct lanes *lanes = &operation->lanes;
    if (operation->code >= OPERATION_COUNT || operation->target >= REGISTER_COUNT ||
        operation->left >= REGISTER_COUNT || operation->right >= REGISTER_COUNT)
        return false;
    if (operation->code >= OPERATION_READ_LANES)
        return is_integer_width(operation->width) && lanes->count <= 64 &&
               lanes->mask < MASK_COUNT &&
               (!lanes->index_width || is_integer_width(lanes->index_width));
    return operation_is_access(operation) ? operation->width > 0
                                          : is_integer_width(operation->width);
}

static bool lies_within(struct index_range span, size_t count)
{
    return (uint64_t)span.first + span.count <= count;
}

static bool is_valid_block(const struct skeleton *skeleton, const struct skeleton_block *block)
{
    if (block->function >= skeleton->functions.count || (unsigned)block->ending >= END_KIND_COUNT ||
        (block->loop != SKELETON_NONE && block->loop >= skeleton->loops.count) ||
        !lies_within(block->operations, skeleton->operations.count) ||
        !lies_within(block->taken_tags, skeleton->taken_tags.count))
        return false;
    if (block->ending == END_COMPUTED &&
        (block->condition >= CONDITION_COUNT || !is_integer_width(block->compared_width)))
        return false;
    for (uint32_t at = 0; at < block->operations.count && !block->tag; at++)
        if (operation_logged_size(&skeleton->operations.items[block->operations.first + at]))
            return false;
    const size_t edges = ending_edge_count(block->ending);
    for (const struct skeleton_edge *edge = block->edges; edge < block->edges + edges; edge++)
        if (edge->block >= skeleton->blocks.count || edge->registers >> MACHINE_REGISTERS)
            return false;
    return true;
}

static bool is_valid(const struct skeleton *skeleton)
{
    bool sound = skeleton->modules.count > 0;
    vec_each (const struct skeleton_function, function, &skeleton->functions)
        sound = sound && function->module < skeleton->modules.count;
    vec_each (const struct skeleton_loop, loop, &skeleton->loops)
        sound = sound && loop->header < skeleton->blocks.count &&
                (loop->parent == SKELETON_NONE || loop->parent < loop - skeleton->loops.items);
    vec_each (const struct operation, operation, &skeleton->operations)
        sound = sound && is_valid_operation(operation);
    vec_each (const struct skeleton_block, block, &skeleton->blocks)
        sound = sound && is_valid_block(skeleton, block);
    vec_each (const struct skeleton_entry_point, entry_point, &skeleton->entry_points)
        sound = sound && (unsigned)entry_point->kind < ENTRY_POINT_KIND_COUNT &&
                entry_point->block < skeleton->blocks.count &&
                !(entry_point->registers >> MACHINE_REGISTERS);
    return sound;
}

bool skeleton_decode(struct slice data, struct skeleton *skeleton)
{
    struct codec codec = {.rest = data};
    code_skeleton(&codec, skeleton);
    return !codec.damaged && is_valid(skeleton);
}

void skeleton_free(struct skeleton *skeleton)
{
    intern_free(&skeleton->strings);
    vec_free(&skeleton->modules);
    vec_free(&skeleton->functions);
    vec_free(&skeleton->loops);
    vec_free(&skeleton->blocks);
    vec_free(&skeleton->operations);
    vec_free(&skeleton->entry_points);
    vec_free(&skeleton->taken_tags);
}

/* FNV-1a. It is part of the format, so it does not follow base/hash.h. */
uint64_t skeleton_checksum(uint64_t checksum, struct slice code)
{
    for (size_t at = 0; at < code.length; at++)
        checksum = (checksum ^ (uint8_t)code.data[at]) * UINT64_C(0x100000001b3);
    return checksum;
}

bool skeleton_loop_encloses(const struct skeleton *skeleton, uint32_t outer, uint32_t inner)
{
    while (inner != outer && inner != SKELETON_NONE)
        inner = skeleton->loops.items[inner].parent;
    return inner == outer;
}

uint32_t operation_logged_size(const struct operation *operation)
{
    if (operation->code >= OPERATION_READ_LANES)
        return lanes_mask_size(operation) +
               (uint32_t)operation->lanes.count * operation->lanes.index_width;
    return operation->code == OPERATION_LOGGED ? operation->width : 0;
}
