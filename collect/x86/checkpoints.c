#include "collect/x86/checkpoints.h"

#include <string.h>

#include "collect/x86/imports.h"
#include "collect/x86/records.h"

enum {
    OPCODE_BYTE_WITH_NUMBER = 0x80,
    OPCODE_WITH_SMALL_NUMBER = 0x83,
    OPCODE_STORE_BYTE_NUMBER = 0xc6,
    /* With the first two, these go in the reg field. */
    NUMBER_ADD = 0,
    NUMBER_SUBTRACT = 5,
    NUMBER_COMPARE = 7,
    /* What importing a call or an iteration costs beside its accesses. */
    WORK_OF_SCOPE = 4 * WORK_OF_ACCESS
};

/* Choosing the loops */

static register_set written_in(const struct function *function, const struct block *block)
{
    register_set written = 0;
    for (uint32_t at = block->first; at < block->first + block->count; at++)
        for (size_t index = 0; index < function->steps.items[at].insn.operation_count; index++)
            written |= REGISTER_BIT(function->steps.items[at].insn.operations[index].target);
    return written & ~REGISTER_BIT(REGISTER_ZERO);
}

/* Whether the replay solves a loop at once: it is one block that only steps by invariants. */
static bool has_closed_form(const struct function *function, const struct cfg_loop *loop)
{
    const struct block *block = &function->blocks.items[loop->header - 1];
    if (loop->nodes.count > 1 || block->ending != END_COMPUTED || block->record_size)
        return false;
    const register_set written = written_in(function, block);
    for (uint32_t at = block->first; at < block->first + block->count; at++) {
        const struct step *step = &function->steps.items[at];
        for (uint32_t index = 0; index < step->insn.operation_count; index++) {
            const struct operation *operation = &step->insn.operations[index];
            const enum operation_code code = operation->code;
            if (!(step->kept >> index & 1) || code == OPERATION_COMPARE ||
                (code >= OPERATION_READ && code <= OPERATION_MODIFY))
                continue;
            const bool is_fixed = !(written & REGISTER_BIT(operation->right));
            const bool steps =
                code == OPERATION_ADD && operation->left == operation->target && is_fixed;
            const bool is_linear =
                code == OPERATION_ADD || code == OPERATION_EXTEND ||
                ((code == OPERATION_SHIFT_LEFT || code == OPERATION_MULTIPLY) && is_fixed);
            if (block->needed & REGISTER_BIT(operation->target) ? !steps : !is_linear)
                return false;
        }
    }
    return true;
}

void checkpoints_choose(struct function *function)
{
    vec_each (const struct cfg_loop, loop, &function->nest.loops)
        function->blocks.items[loop->header - 1].has_checkpoint =
            function->has_gaps && !has_closed_form(function, loop);
}

/* Code */

static struct memory_operand in_watch(uint8_t base, size_t offset)
{
    return (struct memory_operand){base, (int32_t)(CHUNKS_SIZE + offset), true};
}

static struct memory_operand in_counter(uint32_t block, size_t offset)
{
    return in_watch(REGISTER_ZERO, offsetof(struct watch, counters) +
                                       block * sizeof(struct block_counter) + offset);
}

void checkpoint_write(struct assembler *code, uint32_t block, enum checkpoint_kind kind)
{
    assemble_advance(code, REGISTER_RSP, -RED_ZONE);
    ASSEMBLE(code, 0x68); /* push */
    assemble_number(code, (uint64_t)block * CHECKPOINT_KINDS + kind, sizeof(uint32_t));
    assemble_with_memory(code, OPCODE_INDIRECT, 0, INDIRECT_CALL, IN_STREAM(checkpoint));
}

void checkpoint_mark_watched(struct assembler *code, uint32_t block)
{
    assemble_with_memory(code, OPCODE_STORE_BYTE_NUMBER, 1, 0,
                         in_counter(block, offsetof(struct block_counter, watched)));
    ASSEMBLE(code, 1);
}

uint64_t checkpoint_count(struct assembler *code, uint32_t block, register_set live)
{
    const struct memory_operand left = in_counter(block, offsetof(struct block_counter, left));
    if (!(live & LIVE_FLAGS)) {
        assemble_with_memory(code, OPCODE_WITH_SMALL_NUMBER, 4, NUMBER_SUBTRACT, left);
        ASSEMBLE(code, 1);
        return assemble_branch(code, CONDITION_BELOW);
    }
    assemble_with_memory(code, OPCODE_STORE, 8, REGISTER_RCX, IN_STREAM(spills[0]));
    assemble_with_memory(code, OPCODE_LOAD, 4, REGISTER_RCX, left);
    ASSEMBLE(code, 0xe3, 2, 0xeb, 0); /* jrcxz over a short jump */
    const size_t has_more = code->out.length;
    assemble_with_memory(code, OPCODE_LOAD, 8, REGISTER_RCX, IN_STREAM(spills[0]));
    const uint64_t ran_out = assemble_jump(code);
    assembler_end_skip(code, has_more);
    assemble_advance(code, REGISTER_RCX, -1);
    assemble_with_memory(code, OPCODE_STORE, 4, REGISTER_RCX, left);
    assemble_with_memory(code, OPCODE_LOAD, 8, REGISTER_RCX, IN_STREAM(spills[0]));
    return ran_out;
}

static void move_calls_end(struct assembler *code, uint8_t operation)
{
    assemble_with_memory(code, OPCODE_WITH_SMALL_NUMBER, 4, operation, IN_STREAM(calls_end));
    ASSEMBLE(code, sizeof(struct open_call_site));
}

void checkpoint_open_call(struct assembler *code, uint32_t block)
{
    assemble_with_memory(code, OPCODE_STORE, 8, REGISTER_RAX, IN_STREAM(spills[0]));
    assemble_with_memory(code, OPCODE_LOAD, 4, REGISTER_RAX, IN_STREAM(calls_end));
    ASSEMBLE(code, 0x0f, 0xb7, 0xc0); /* movzwl %ax, %eax */
    assemble_with_memory(code, OPCODE_STORE_NUMBER, 8, 0,
                         in_watch(REGISTER_RAX, offsetof(struct watch, calls[0].block)));
    assemble_number(code, block, sizeof(uint32_t));
    assemble_with_memory(code, OPCODE_STORE, 8, REGISTER_RSP,
                         in_watch(REGISTER_RAX, offsetof(struct watch, calls[0].stack_pointer)));
    move_calls_end(code, NUMBER_ADD);
    assemble_with_memory(code, OPCODE_LOAD, 8, REGISTER_RAX, IN_STREAM(spills[0]));
}

void checkpoint_close_call(struct assembler *code)
{
    move_calls_end(code, NUMBER_SUBTRACT);
}

uint64_t checkpoint_test_gap(struct assembler *code)
{
    assemble_with_memory(code, OPCODE_BYTE_WITH_NUMBER, 1, NUMBER_COMPARE, IN_STREAM(in_gap));
    ASSEMBLE(code, 0);
    return assemble_branch(code, CONDITION_EQUAL + 1);
}

/* The table of blocks */

static bool is_wanted(const struct segment *segment, const struct part *part)
{
    vec_each (const char *, symbol, &segment->choice->only)
        vec_each (const struct image_symbol, defined, &segment->image->functions)
            if (defined->address == part->code.start && strcmp(defined->name, *symbol) == 0)
                return true;
    return false;
}

static uint32_t header_of(const struct function *function, uint32_t loop)
{
    return loop == CFG_NONE ? SKELETON_NONE
                            : function->first_block + function->nest.loops.items[loop].header - 1;
}

static void add_work(struct moved_block *row, uint32_t work)
{
    row->work = (uint16_t)MIN(row->work + work, UINT16_MAX);
}

/* Gives a block's work to the header of its loop, and to the checkpoint that it runs under. */
static void weigh_block(const struct function *function, uint32_t number, uint32_t entry,
                        struct moved_block *rows)
{
    const struct block *block = &function->blocks.items[number];
    const struct cfg_loop *loops = function->nest.loops.items;
    uint32_t work = 0;
    bool calls = false;
    for (uint32_t at = block->first; at < block->first + block->count; at++) {
        const struct step *step = &function->steps.items[at];
        calls = step->insn.transfer == TRANSFER_CALL && !import_calculates(step->import);
        for (size_t index = 0; index < step->insn.operation_count; index++) {
            const struct operation *operation = &step->insn.operations[index];
            work +=
                operation_is_access(operation) * MAX(operation->lanes.count, 1U) * WORK_OF_ACCESS;
            if (calls || (operation_is_access(operation) && operation->left != REGISTER_RSP))
                rows[number].flags |= BLOCK_MATTERS;
        }
    }
    for (uint32_t loop = block->loop; calls && loop != CFG_NONE; loop = loops[loop].parent)
        rows[loops[loop].header - 1].flags |= BLOCK_HEADS_CALLS;
    uint32_t loop = block->loop;
    if (loop != CFG_NONE && !function->blocks.items[loops[loop].header - 1].has_checkpoint) {
        add_work(&rows[number], work);
        loop = loops[loop].parent;
    }
    add_work(&rows[loop == CFG_NONE ? entry : loops[loop].header - 1], work);
}

/* Whether the import is likely to fold a loop: it makes no calls, and has closed forms inside. */
static bool is_plain_nest(const struct function *function, const struct cfg_loop *loop,
                          const struct moved_block *rows)
{
    vec_each (const uint32_t, node, &loop->nodes)
        if ((rows[*node - 1].flags & BLOCK_HEADS_INNERMOST) &&
            function->blocks.items[*node - 1].has_checkpoint)
            return false;
    return function->blocks.items[loop->header - 1].has_checkpoint &&
           !(rows[loop->header - 1].flags & BLOCK_HEADS_CALLS);
}

void checkpoints_list_blocks(struct segment *segment, const struct function *function)
{
    const struct cfg_nest *nest = &function->nest;
    uint32_t entry = 0;
    vec_each (const struct block, block, &function->blocks) {
        const uint32_t node = node_of_block((uint32_t)(block - function->blocks.items));
        const bool is_header = cfg_loop_headed_by(nest, node) != CFG_NONE;
        const bool is_entry = block->entry_points & 1U << ENTRY_BY_CALL;
        entry = is_entry ? node - 1 : entry;
        const bool is_asked_for =
            is_entry && is_wanted(segment, function->steps.items[block->first].part);
        vec_push(&segment->blocks,
                 (struct moved_block){
                     .logging = (uint32_t)(block->resumed[COPY_LOGGING] - segment->code.origin),
                     .counting = (uint32_t)(block->resumed[COPY_COUNTING] - segment->code.origin),
                     .loop = header_of(function, block->loop),
                     .outer = header_of(function, is_header ? nest->loops.items[block->loop].parent
                                                            : CFG_NONE),
                     .work = is_header || is_entry ? WORK_OF_SCOPE : 0,
                     .flags = (uint16_t)((is_header ? BLOCK_HEADS_INNERMOST : 0) |
                                         (is_asked_for ? BLOCK_WANTED : 0)),
                 });
    }
    struct moved_block *rows =
        &segment->blocks.items[segment->blocks.count - function->blocks.count];
    vec_each (const struct cfg_loop, loop, &nest->loops)
        if (loop->parent != CFG_NONE)
            rows[nest->loops.items[loop->parent].header - 1].flags &=
                (uint16_t)~BLOCK_HEADS_INNERMOST;
    for (uint32_t number = 0; number < function->blocks.count; number++)
        weigh_block(function, number, entry, rows);
    vec_each (const struct cfg_loop, loop, &nest->loops)
        if (is_plain_nest(function, loop, rows))
            rows[loop->header - 1].work /= WORK_OF_ACCESS / WORK_IN_NEST;
}
