/*
 * Over-approximates the targets of a function's indirect jumps. Jump tables are not changed: the
 * moved jump translates its target at run time (move.c). So a false target costs some bytes, and a
 * missed one lets the call finish in the original code, which the log then reports.
 */
#include "collect/x86/function.h"

enum {
    /* How many instructions before its jump a table is read. */
    LOOK_BACK = 12
};

static bool is_indirect_jump(const struct step *step)
{
    return step->insn.transfer == TRANSFER_JUMP && !step->insn.target && !step->import;
}

/* The target step of entry `index` of a jump table, whose entries are offsets or addresses. */
static uint32_t entry_of(const struct function *function, uint64_t table, size_t index, size_t size)
{
    const uint64_t place = table + index * size;
    const struct slice bytes = image_bytes(function->image, place);
    uint64_t value = 0;
    if (bytes.length < size)
        return SKELETON_NONE;
    memcpy(&value, bytes.data, size);
    const uint64_t relocated = map_get(&function->image->pointer_at, place);
    if (size == sizeof(int32_t))
        return function_step_at(function, table + (uint64_t)(int32_t)value);
    return function_step_at(function, relocated ? relocated : value);
}

static void add_entry(struct function *function, uint32_t from, uint32_t to)
{
    function->steps.items[to].starts_block = true;
    function->steps.items[to].entry_points |= 1U << ENTRY_BY_JUMP;
    vec_push(&function->table_entries, (struct table_entry){from, to});
}

/* A table ends where the next begins, or with the first entry that leads to no instruction. */
static bool read_table(struct function *function, const struct map *referenced, uint64_t table,
                       uint32_t jump)
{
    for (size_t size = sizeof(int32_t); size <= sizeof(uint64_t); size *= 2) {
        size_t index = 0;
        for (; index == 0 || !map_get(referenced, table + index * size); index++) {
            const uint32_t target = entry_of(function, table, index, size);
            if (target == SKELETON_NONE)
                break;
            add_entry(function, jump, target);
        }
        if (index > 0)
            return true;
    }
    return false;
}

/* The indexed load before `jump` that may read its jump table; or NULL. */
static const struct step *table_read(const struct function *function, uint32_t jump, uint8_t *base)
{
    for (uint32_t at = jump + 1; at > 0 && at + LOOK_BACK > jump; at--) {
        const struct step *step = &function->steps.items[at - 1];
        const struct operation *read = step->insn.operations;
        if (at <= jump && step->insn.transfer != TRANSFER_NONE)
            break;
        if (step->insn.operation_count && read->code == OPERATION_READ &&
            read->right != REGISTER_ZERO && read->width >= sizeof(int32_t)) {
            *base = read->scale == 1 ? read->right : read->left;
            return step;
        }
    }
    return NULL;
}

static void find_table_of(struct function *function, const struct map *referenced, uint32_t jump)
{
    uint8_t base;
    const struct step *read = table_read(function, jump, &base);
    if (!read)
        return;
    if (base == REGISTER_ZERO) {
        read_table(function, referenced, read->insn.referenced, jump);
        return;
    }
    /* The table's address may have been taken long before, even further down in the code. */
    const size_t count = function->steps.count;
    for (size_t back = 1; back < count; back++) {
        const struct instruction *load = &function->steps.items[(jump + count - back) % count].insn;
        if (load->referenced && load->overwrites & REGISTER_BIT(base) &&
            read_table(function, referenced, load->referenced, jump))
            return;
    }
}

/* Otherwise unreachable code must be the target of an indirect jump. */
static void add_unreached_code(struct function *function)
{
    struct map targets = {0};
    vec_each (const struct step, step, &function->steps)
        map_set(&targets, step->insn.target, 1);
    bool reached = false;
    for (uint32_t at = 0; at < function->steps.count; at++) {
        const struct step *step = &function->steps.items[at];
        reached = (reached && step->insn.address != step->part->code.start) || step->entry_points ||
                  map_get(&targets, step->insn.address);
        if (!reached && step->insn.is_padding)
            continue;
        if (!reached)
            add_entry(function, SKELETON_NONE, at);
        reached = step->insn.transfer == TRANSFER_NONE || step->insn.transfer == TRANSFER_BRANCH;
    }
    map_free(&targets);
}

/* After a missed target the original code runs, and must not branch into the entry's patch. */
static void check_entries(struct function *function)
{
    vec_each (const struct step, step, &function->steps) {
        const uint32_t target = function_step_at(function, step->insn.target);
        const struct part *part =
            target == SKELETON_NONE ? NULL : function->steps.items[target].part;
        if (part && !part->is_cold && step->insn.target - part->code.start - 1 < PATCH_SIZE - 1)
            function->problem = "an indirect jump, and a loop in its first bytes";
    }
}

void tables_find(struct function *function)
{
    bool jumps = false;
    vec_each (const struct step, step, &function->steps)
        jumps = jumps || is_indirect_jump(step);
    if (!jumps)
        return;

    struct map referenced = {0};
    vec_each (const struct step, step, &function->steps)
        map_set(&referenced, step->insn.referenced, 1);
    for (uint32_t at = 0; at < function->steps.count; at++) {
        const struct step *step = &function->steps.items[at];
        const uint32_t label = function_step_at(function, step->insn.referenced);
        if (is_indirect_jump(step))
            find_table_of(function, &referenced, at);
        if (label != SKELETON_NONE && step->insn.referenced != step->part->code.start)
            add_entry(function, SKELETON_NONE, label);
        else if (step->insn.referenced)
            read_table(function, &referenced, step->insn.referenced, SKELETON_NONE);
    }
    map_free(&referenced);
    add_unreached_code(function);
    if (function->table_entries.count)
        check_entries(function);
}
