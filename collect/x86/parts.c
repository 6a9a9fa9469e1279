#include "collect/x86/parts.h"

#include "collect/x86/imports.h"
#include "collect/x86/instruction.h"

/* At one address, the part with an FDE comes first, and then the one with a name. */
static int compare_parts(const void *left, const void *right)
{
    const struct part *a = left;
    const struct part *b = right;
    if (a->code.start != b->code.start)
        return COMPARE(a->code.start, b->code.start);
    if (!a->frame != !b->frame)
        return a->frame ? -1 : 1;
    return a->name && b->name ? strcmp(a->name, b->name) : 0;
}

static bool is_program_code(const struct image *image, struct address_range code)
{
    vec_each (const struct address_range, stubs, &image->stubs)
        if (code.start >= stubs->start && code.start < stubs->end)
            return false;
    /* The ELF entry point has no caller and no return address. */
    return code.start != image->header.e_entry && image_is_code(image, code.start) &&
           code.end - code.start <= image_bytes(image, code.start).length;
}

static part_list list_candidates(const struct image *image, const frame_list *frames)
{
    part_list candidates = {0};
    vec_each (const struct frame, frame, frames)
        vec_push(&candidates, (struct part){.code = frame->code, .frame = frame});
    vec_each (const struct image_symbol, symbol, &image->functions)
        vec_push(&candidates, (struct part){
                                  .code = {symbol->address, symbol->address + symbol->size},
                                  .name = symbol->name,
                              });
    vec_sort(&candidates, compare_parts);
    return candidates;
}

static part_list list_parts(const struct image *image, const frame_list *frames)
{
    part_list candidates = list_candidates(image, frames);
    part_list parts = {0};
    vec_each (const struct part, candidate, &candidates) {
        struct part *last = parts.count ? vec_last(&parts) : NULL;
        if (last && candidate->code.start == last->code.start)
            last->name = last->name ? last->name : candidate->name;
        else if (last && candidate->code.start < last->code.end)
            last->problem = "a second entry";
        else if (candidate->code.end > candidate->code.start &&
                 is_program_code(image, candidate->code))
            vec_push(&parts, *candidate);
    }
    vec_free(&candidates);
    return parts;
}

static struct part *leader_of(struct part *part)
{
    while (part->leader != part)
        part = part->leader;
    return part;
}

static void join(struct part *one, struct part *other)
{
    struct part *a = leader_of(one);
    struct part *b = leader_of(other);
    MAX(a, b)->leader = MIN(a, b);
}

static void follow_transfers(const struct image *image, const part_list *parts, struct part *part)
{
    struct decoded decoded;
    for (uint64_t at = part->code.start; at < part->code.end; at += decoded.zydis.length) {
        if (!decode(image, at, part->code.end, &decoded)) {
            part->problem = "bytes that are not instructions";
            return;
        }
        if (decoded.zydis.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE)
            continue;
        const struct instruction instruction = instruction_of(&decoded);
        struct part *other = parts_at(parts, instruction.target);
        const bool midway = other && instruction.target != other->code.start;
        if (instruction.transfer == TRANSFER_CALL && midway)
            other->problem = "a second entry";
        else if (instruction.transfer != TRANSFER_CALL && other && (midway || other->is_cold))
            join(part, other);
        else if (instruction.transfer == TRANSFER_JUMP && !other)
            part->synchronises |= import_synchronises(instruction_import(image, &instruction));
    }
}

/* The jump at an entry may reach into the padding after a short function. */
static bool has_room_for_patch(const struct image *image, const part_list *parts,
                               const struct part *part)
{
    struct decoded decoded;
    for (uint64_t at = part->code.end; at < part->code.start + PATCH_SIZE;
         at += decoded.zydis.length)
        if (parts_at(parts, at) || !decode(image, at, UINT64_MAX, &decoded) ||
            !instruction_of(&decoded).is_padding)
            return false;
    return true;
}

part_list parts_find(const struct image *image, const frame_list *frames)
{
    part_list parts = list_parts(image, frames);
    vec_each (struct part, part, &parts) {
        part->leader = part;
        part->is_cold =
            part->name ? strstr(part->name, ".cold") != NULL : !frame_starts_function(part->frame);
        if (part->frame && !part->frame->is_supported)
            part->problem = "unwind tables of an unknown kind";
        if (!part->is_cold && !has_room_for_patch(image, &parts, part))
            part->problem = "too short to divert";
    }
    vec_each (struct part, part, &parts)
        follow_transfers(image, &parts, part);

    /* Inserting each part right after its leader, in reverse, leaves the lists sorted. */
    for (size_t at = parts.count; at > 0; at--) {
        struct part *part = &parts.items[at - 1];
        part->leader = leader_of(part);
        if (part->leader != part) {
            part->next = part->leader->next;
            part->leader->next = part;
        }
    }
    return parts;
}

struct part *parts_at(const part_list *parts, uint64_t address)
{
    size_t at;
    BISECT(at, 0, parts->count, parts->items[at].code.end <= address);
    return at < parts->count && parts->items[at].code.start <= address ? &parts->items[at] : NULL;
}
