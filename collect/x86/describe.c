/* Adds a function's basic blocks, loops and entry points to the skeleton. */
#include "collect/x86/function.h"

static uint32_t add_text(struct skeleton *skeleton, const char *text)
{
    return text ? intern_add(&skeleton->strings, slice_of(text)) : 0;
}

/* Where this function's rows start in the skeleton's tables. */
struct origins {
    uint32_t function;
    uint32_t block;
    uint32_t loop;
};

static uint32_t shifted(uint32_t number, uint32_t origin)
{
    return number == SKELETON_NONE ? number : number + origin;
}

static void describe_steps(const struct step *first, struct skeleton_block *out,
                           struct skeleton *skeleton)
{
    const struct step *last = first + out->instructions - 1;
    out->address = first->insn.address;
    out->last_offset = (uint32_t)(last->insn.address - out->address);
    out->size = out->last_offset + last->insn.length;
    out->condition = last->insn.condition;
    out->callee = add_text(skeleton, last->import);
    for (const struct step *step = first; step <= last; step++) {
        for (uint32_t index = 0; index < step->insn.operation_count; index++) {
            if (!(step->kept >> index & 1))
                continue;
            struct operation operation = step->insn.operations[index];
            operation.instruction = (uint32_t)(step - first);
            operation.offset = (uint32_t)(step->insn.address - out->address);
            vec_push(&skeleton->operations, operation);
            out->operations.count++;
        }
    }
}

/* Vectors of arithmetic count before those that are only moved. */
static void describe_vectors(const struct step *first, struct skeleton_block *out)
{
    for (const struct step *step = first; step < first + out->instructions; step++)
        out->flops += step->insn.flops;
    for (const struct step *step = first; step < first + out->instructions; step++) {
        if ((step->insn.flops || !out->flops) && step->insn.vector_bits > out->vector_bits) {
            out->vector_bits = step->insn.vector_bits;
            out->lane_width = step->insn.lane_width;
        }
    }
}

static void describe_block(const struct function *function, struct block *block,
                           struct origins origins, struct skeleton *skeleton)
{
    struct skeleton_block out = {
        .address = block->leaves_to,
        .instructions = block->count,
        .function = origins.function,
        .loop = shifted(block->loop, origins.loop),
        .tag = block->tag,
        .operations.first = (uint32_t)skeleton->operations.count,
        .ending = block->ending,
        .compared_width = block->compared_width,
        .taken_tags = {(uint32_t)skeleton->taken_tags.count, (uint32_t)block->taken_tags.count},
    };
    for (size_t arm = 0; arm < 2; arm++) {
        out.edges[arm] = block->edges[arm];
        out.edges[arm].block = shifted(block->edges[arm].block, origins.block);
    }
    vec_each (const uint32_t, tag, &block->taken_tags)
        vec_push(&skeleton->taken_tags, *tag);
    if (block->count) {
        describe_steps(&function->steps.items[block->first], &out, skeleton);
        describe_vectors(&function->steps.items[block->first], &out);
    }

    for (enum entry_point_kind kind = 0; kind < ENTRY_POINT_KIND_COUNT; kind++) {
        if (!(block->entry_points >> kind & 1))
            continue;
        block->entry_point_numbers[kind] = (uint32_t)skeleton->entry_points.count;
        vec_push(&skeleton->entry_points,
                 (struct skeleton_entry_point){kind, (uint32_t)skeleton->blocks.count,
                                               entry_point_registers(block)});
    }
    vec_push(&skeleton->blocks, out);

    uint64_t *checksum = &vec_last(&skeleton->modules)->checksum;
    *checksum = skeleton_checksum(
        *checksum, (struct slice){image_bytes(function->image, out.address).data, out.size});
}

static uint64_t size_of(const struct part *part)
{
    return part->code.end - part->code.start;
}

/* The part that gives the function its name. */
static const struct part *main_part(const struct function *function)
{
    const struct part *best = function->parts;
    for (const struct part *part = best->next; part; part = part->next)
        if (part->is_cold != best->is_cold ? best->is_cold : size_of(part) > size_of(best))
            best = part;
    return best;
}

void describe_function(struct function *function, uint32_t module, struct skeleton *skeleton)
{
    const struct origins origins = {(uint32_t)skeleton->functions.count,
                                    (uint32_t)skeleton->blocks.count,
                                    (uint32_t)skeleton->loops.count};
    const struct part *part = main_part(function);
    function->first_block = origins.block;
    vec_push(&skeleton->functions, (struct skeleton_function){
                                       .module = module,
                                       .name = add_text(skeleton, part->name),
                                       .address = part->code.start,
                                       .skipped = add_text(skeleton, function->problem),
                                   });
    if (function->problem)
        return;
    vec_each (const struct cfg_loop, loop, &function->nest.loops)
        vec_push(&skeleton->loops, (struct skeleton_loop){origins.block + loop->header - 1,
                                                          shifted(loop->parent, origins.loop)});
    vec_each (struct block, block, &function->blocks)
        describe_block(function, block, origins, skeleton);
}
