/* Copies a function's instructions in their order, with probes between them. */
#include "collect/x86/checkpoints.h"
#include "collect/x86/imports.h"
#include "collect/x86/segment.h"

enum {
    ENTRY_ALIGNMENT = 16,
    LOOP_ALIGNMENT = 32,
    PREFIX_FS = 0x64,
    REX_WIDE = 0x48
};

/* An indirect jump maps its target to moved code by a table with 32 bits per byte of a part. */
struct lookup {
    uint64_t place;
    const struct part *part;
};

/* The jump by which a block reaches its counter's checkpoint, and where it goes on afterwards. */
struct counter_stop {
    uint64_t place;
    uint64_t back;
};

struct mover {
    struct segment *segment;
    struct assembler *code;
    struct function *function;
    VEC(struct reference) jumps; /* whose targets are blocks */
    VEC(struct lookup) lookups;
    enum copy copy;
    VEC(struct counter_stop) stops;
};

static void link_to_block(struct mover *mover, uint64_t place, uint32_t block)
{
    vec_push(&mover->jumps, (struct reference){place, block});
}

static void link_to_function(struct mover *mover, uint64_t place, uint64_t original)
{
    vec_push(&mover->segment->calls[mover->copy], (struct reference){place, original});
}

static struct slice bytes_of(const struct mover *mover, const struct instruction *instruction)
{
    return (struct slice){image_bytes(mover->function->image, instruction->address).data,
                          instruction->length};
}

/* Fixes up the %rip-relative displacement of the instruction that has just been written. */
static void fix_rip_displacement(struct mover *mover, const struct instruction *instruction)
{
    const uint64_t end = assembler_here(mover->code);
    if (instruction->relative_offset)
        assembler_set_distance(mover->code,
                               end - instruction->length + instruction->relative_offset, end,
                               instruction->referenced);
}

static void copy_instruction(struct mover *mover, const struct instruction *instruction)
{
    bytes_append(&mover->code->out, bytes_of(mover, instruction));
    fix_rip_displacement(mover, instruction);
}

/* Turns `jmp *OPERAND` into `mov OPERAND, %rax`. */
static void load_jump_target(struct mover *mover, const struct instruction *jump)
{
    enum {
        REX_ADDRESS_BITS = 3,
        MODRM_REGISTER_BITS = 0x38
    };
    struct slice rest = bytes_of(mover, jump);
    uint8_t rex = REX_WIDE;
    for (; (uint8_t)rest.data[0] != OPCODE_INDIRECT; rest = slice_after(rest, 1)) {
        if (rest.data[0] == PREFIX_FS)
            ASSEMBLE(mover->code, PREFIX_FS);
        if ((rest.data[0] & 0xf0) == 0x40)
            rex |= rest.data[0] & REX_ADDRESS_BITS;
    }
    ASSEMBLE(mover->code, rex, OPCODE_LOAD, (uint8_t)(rest.data[1] & ~MODRM_REGISTER_BITS));
    bytes_append(&mover->code->out, slice_after(rest, 2));
    fix_rip_displacement(mover, jump);
}

/* If the stream's `jump_target` lies in `part`, replaces it by its moved address. */
static void look_up_target(struct mover *mover, const struct part *part)
{
    struct assembler *code = mover->code;
    /* A jump to the entry is a tail call, which the diversion handles. */
    const uint64_t first = part->code.start + !part->is_cold;
    assemble_with_memory(code, OPCODE_LOAD, 8, REGISTER_RAX, IN_STREAM(jump_target));
    assembler_set_target(code, assemble_load_address(code, REGISTER_RCX), first);
    ASSEMBLE(code, 0x48, 0x29, 0xc8); /* sub %rcx, %rax */
    ASSEMBLE(code, 0x48, 0x3d);       /* cmp $size, %rax */
    assemble_number(code, part->code.end - first, sizeof(uint32_t));
    const size_t elsewhere = assemble_skip(code, CONDITION_BELOW + 1);
    vec_push(&mover->lookups, (struct lookup){assemble_load_address(code, REGISTER_RCX), part});
    ASSEMBLE(code, 0x48, 0x63, 0x04, 0x81); /* movslq (%rcx,%rax,4), %rax */
    ASSEMBLE(code, 0x48, 0x01, 0xc8);       /* add %rcx, %rax */
    ASSEMBLE(code, 0x48, 0x39, 0xc8);       /* cmp %rcx, %rax */
    const size_t unforeseen = assemble_skip(code, CONDITION_EQUAL);
    assemble_with_memory(code, OPCODE_STORE, 8, REGISTER_RAX, IN_STREAM(jump_target));
    assembler_end_skip(code, unforeseen);
    const size_t found = assemble_skip(code, CONDITION_EQUAL + 1);
    if (mover->copy == COPY_LOGGING)
        record_tag(code, TAG_UNKNOWN_JUMP, 0, 0);
    assembler_end_skip(code, found);
    assembler_end_skip(code, elsewhere);
}

static void move_indirect_jump(struct mover *mover, const struct instruction *jump)
{
    struct assembler *code = mover->code;
    assemble_with_memory(code, OPCODE_STORE, 8, REGISTER_RAX, IN_STREAM(spills[0]));
    assemble_with_memory(code, OPCODE_STORE, 8, REGISTER_RCX, IN_STREAM(spills[1]));
    load_jump_target(mover, jump);
    assemble_with_memory(code, OPCODE_STORE, 8, REGISTER_RAX, IN_STREAM(jump_target));
    for (const struct part *part = mover->function->parts; part; part = part->next)
        look_up_target(mover, part);
    assemble_with_memory(code, OPCODE_LOAD, 8, REGISTER_RAX, IN_STREAM(spills[0]));
    assemble_with_memory(code, OPCODE_LOAD, 8, REGISTER_RCX, IN_STREAM(spills[1]));
    assemble_with_memory(code, OPCODE_INDIRECT, 0, INDIRECT_JUMP, IN_STREAM(jump_target));
}

static void write_lookup_table(struct mover *mover, const struct part *part)
{
    const struct function *function = mover->function;
    assemble_alignment(mover->code, sizeof(int32_t));
    const uint64_t table = assembler_here(mover->code);
    vec_each (const struct lookup, lookup, &mover->lookups)
        if (lookup->part == part)
            assembler_set_target(mover->code, lookup->place, table);
    for (uint64_t at = part->code.start + !part->is_cold; at < part->code.end; at++) {
        const uint32_t number = function_step_at(function, at);
        const struct step *step = number == SKELETON_NONE ? NULL : &function->steps.items[number];
        const uint64_t target =
            step && step->entry_points & 1U << ENTRY_BY_JUMP
                ? function->blocks.items[step->block].moved_entry_points[ENTRY_BY_JUMP]
                : table;
        assemble_number(mover->code, target - table, sizeof(int32_t));
    }
}

static uint32_t number_in_skeleton(const struct mover *mover, const struct block *block)
{
    return mover->function->first_block + (uint32_t)(block - mover->function->blocks.items);
}

static void write_checkpoint(struct mover *mover, const struct block *block,
                             enum checkpoint_kind kind)
{
    if (mover->copy == COPY_COUNTING && kind == CHECKPOINT_CATCH)
        checkpoint_write(mover->code, number_in_skeleton(mover, block), CHECKPOINT_COUNTED_CATCH);
    else if (mover->copy == COPY_LOGGING && mover->function->has_gaps)
        checkpoint_write(mover->code, number_in_skeleton(mover, block), kind);
}

static void write_entry_point(struct mover *mover, struct block *block, enum entry_point_kind kind)
{
    block->moved_entry_points[kind] = assembler_here(mover->code);
    if (kind == ENTRY_BY_CALL || kind == ENTRY_BY_EXCEPTION)
        write_checkpoint(mover, block, kind == ENTRY_BY_CALL ? CHECKPOINT_ENTER : CHECKPOINT_CATCH);
    if (mover->copy == COPY_COUNTING)
        return;
    record_check_room(mover->code, block->live);
    record_entry_point(mover->code, block->entry_point_numbers[kind], entry_point_registers(block),
                       block->live);
}

/* Moved code calls moved code directly. Any other caller may be a new thread, or in a gap. */
static void write_entry(struct mover *mover, struct block *block, uint64_t original)
{
    struct segment *segment = mover->segment;
    if (mover->copy == COPY_LOGGING) {
        vec_push(&segment->diversions, (struct diversion){original, assembler_here(mover->code)});
        assemble_advance(mover->code, REGISTER_RSP, -RED_ZONE);
        assembler_set_target(mover->code, assemble_call(mover->code), segment->thread_check);
        assemble_advance(mover->code, REGISTER_RSP, RED_ZONE);
        if (mover->function->has_gaps)
            vec_push(&segment->calls[COPY_COUNTING],
                     (struct reference){checkpoint_test_gap(mover->code), original});
    }
    assemble_alignment(mover->code, ENTRY_ALIGNMENT);
    map_set(&segment->moved_entries[mover->copy], original, assembler_here(mover->code));
    write_entry_point(mover, block, ENTRY_BY_CALL);
}

/* ENTRY_BY_RETURN is logged after its call, and the other entry points before their block. */
static uint32_t entry_points_before(const struct block *block)
{
    return block->entry_points & ~(1U << ENTRY_BY_RETURN);
}

static void write_entry_points(struct mover *mover, uint32_t number)
{
    struct block *block = &mover->function->blocks.items[number];
    for (uint32_t rest = entry_points_before(block); rest;) {
        const enum entry_point_kind kind = (enum entry_point_kind)__builtin_ctz(rest);
        if (kind == ENTRY_BY_CALL)
            write_entry(mover, block, mover->function->steps.items[block->first].insn.address);
        else
            write_entry_point(mover, block, kind);
        rest &= rest - 1;
        if (rest)
            link_to_block(mover, assemble_jump(mover->code), number);
    }
}

static void record_edge(struct mover *mover, const struct skeleton_edge *edge)
{
    if (edge->tag && mover->copy == COPY_LOGGING)
        record_tag(mover->code, edge->tag, edge->registers,
                   mover->function->blocks.items[edge->block].live);
}

/* Follows a block's first edge, by falling through where possible. */
static void follow_first_edge(struct mover *mover, uint32_t number)
{
    const struct function *function = mover->function;
    const struct block *block = &function->blocks.items[number];
    const struct skeleton_edge *edge = &block->edges[0];
    record_edge(mover, edge);
    if (edge->block != number + 1 || entry_points_before(block + 1))
        link_to_block(mover, assemble_jump(mover->code), edge->block);
}

static void move_branch(struct mover *mover, uint32_t number, const struct instruction *branch)
{
    const struct skeleton_edge *taken = &mover->function->blocks.items[number].edges[1];
    if (taken->tag && mover->copy == COPY_LOGGING) {
        const uint64_t not_taken = assemble_branch(mover->code, branch->condition ^ 1);
        record_edge(mover, taken);
        link_to_block(mover, assemble_jump(mover->code), taken->block);
        assembler_set_target(mover->code, not_taken, assembler_here(mover->code));
    } else {
        link_to_block(mover, assemble_branch(mover->code, branch->condition), taken->block);
    }
    follow_first_edge(mover, number);
}

static void move_call(struct mover *mover, uint32_t number, const struct step *call)
{
    struct block *block = &mover->function->blocks.items[number];
    const bool is_listed = mover->function->has_gaps && !import_calculates(call->import);
    if (is_listed)
        checkpoint_open_call(mover->code, number_in_skeleton(mover, block));
    if (call->insn.target)
        link_to_function(mover, assemble_call(mover->code), call->insn.target);
    else
        copy_instruction(mover, &call->insn);
    if (is_listed) {
        checkpoint_close_call(mover->code);
        write_checkpoint(mover, block,
                         import_returns_twice(call->import) ? CHECKPOINT_CATCH : CHECKPOINT_RETURN);
    }
    if (block->edges[0].block == SKELETON_NONE) {
        assembler_set_target(mover->code, assemble_jump(mover->code),
                             call->insn.address + call->insn.length);
        return;
    }
    const struct part *callee = parts_at(mover->segment->parts, call->insn.target);
    if (mover->copy == COPY_LOGGING &&
        (import_synchronises(call->import) || (callee && callee->synchronises)))
        assemble_with_memory(mover->code, OPCODE_INDIRECT, 0, INDIRECT_CALL,
                             IN_STREAM(synchronise));
    write_entry_point(mover, block + 1, ENTRY_BY_RETURN);
    follow_first_edge(mover, number);
}

static void move_step(struct mover *mover, uint32_t number, const struct step *step)
{
    const struct instruction *instruction = &step->insn;
    const bool stays = mover->function->blocks.items[number].ending == END_PLAIN;
    if (instruction->transfer == TRANSFER_BRANCH)
        move_branch(mover, number, instruction);
    else if (instruction->transfer == TRANSFER_CALL)
        move_call(mover, number, step);
    else if (instruction->transfer == TRANSFER_JUMP && stays)
        follow_first_edge(mover, number);
    else if (instruction->transfer == TRANSFER_JUMP && instruction->target)
        link_to_function(mover, assemble_jump(mover->code), instruction->target);
    else if (instruction->transfer == TRANSFER_JUMP && !step->import)
        move_indirect_jump(mover, instruction);
    else if (!instruction->is_padding || instruction->length == 1)
        copy_instruction(mover, instruction);
}

/* Lanes are logged before their instruction, which may clear its mask, and results after it. */
static void move_with_probes(struct mover *mover, uint32_t number, struct step *step,
                             struct record *record)
{
    const struct instruction *instruction = &step->insn;
    const register_set live_before = step->live | instruction->reads;
    const uint32_t logged = mover->copy == COPY_LOGGING ? instruction->operation_count : 0;
    for (uint32_t at = 0; at < logged; at++)
        if (instruction->operations[at].code >= OPERATION_READ_LANES)
            record_lanes(mover->code, record, instruction, &instruction->operations[at],
                         live_before);
    step->copy.start = assembler_here(mover->code);
    move_step(mover, number, step);
    step->copy.end = assembler_here(mover->code);
    for (uint32_t at = 0; at < logged; at++) {
        const struct operation *operation = &instruction->operations[at];
        if (operation->code == OPERATION_LOGGED && step->kept >> at & 1)
            record_value(mover->code, record, operation->target, operation->width, step->live);
    }
}

static void write_block_start(struct mover *mover, struct block *block)
{
    if (block->has_checkpoint)
        write_checkpoint(mover, block, CHECKPOINT_ITERATE);
    block->resumed[mover->copy] = assembler_here(mover->code);
    if (mover->copy == COPY_COUNTING) {
        const uint64_t place =
            checkpoint_count(mover->code, number_in_skeleton(mover, block), block->live);
        vec_push(&mover->stops, (struct counter_stop){place, assembler_here(mover->code)});
        return;
    }
    if (mover->function->has_gaps)
        checkpoint_mark_watched(mover->code, number_in_skeleton(mover, block));
    if (block->checks_buffer)
        record_check_room(mover->code, block->live);
    if (block->tag && !block->record_size)
        record_tag(mover->code, block->tag, 0, block->live);
}

static void move_block(struct mover *mover, uint32_t number)
{
    struct function *function = mover->function;
    struct block *block = &function->blocks.items[number];
    const uint64_t start = assembler_here(mover->code);
    write_entry_points(mover, number);
    if (cfg_loop_headed_by(&function->nest, node_of_block(number)) != CFG_NONE)
        assemble_alignment(mover->code, LOOP_ALIGNMENT);
    block->moved = assembler_here(mover->code);
    write_block_start(mover, block);
    if (!block->count)
        link_to_function(mover, assemble_jump(mover->code), block->leaves_to);

    struct record record = record_with_tag(block->tag, block->record_size);
    for (uint32_t at = 0; at < block->count; at++) {
        struct step *step = &function->steps.items[block->first + at];
        step->moved = at ? assembler_here(mover->code) : start;
        move_with_probes(mover, number, step, &record);
        if (at + 1 == block->count && step->insn.transfer == TRANSFER_NONE)
            follow_first_edge(mover, number);
        step->moved_end = assembler_here(mover->code);
    }
}

void move_function(struct segment *segment, struct function *function, enum copy copy)
{
    struct mover mover = {
        .segment = segment, .code = &segment->code, .function = function, .copy = copy};
    for (uint32_t number = 0; number < function->blocks.count; number++)
        move_block(&mover, number);
    for (uint32_t number = 0; number < mover.stops.count; number++) {
        const struct counter_stop *stop = &mover.stops.items[number];
        assembler_set_target(mover.code, stop->place, assembler_here(mover.code));
        checkpoint_write(mover.code, function->first_block + number, CHECKPOINT_COUNTER);
        assembler_set_target(mover.code, assemble_jump(mover.code), stop->back);
    }
    vec_each (const struct reference, jump, &mover.jumps)
        assembler_set_target(mover.code, jump->place, function->blocks.items[jump->target].moved);
    for (const struct part *part = function->parts; part && mover.lookups.count; part = part->next)
        write_lookup_table(&mover, part);
    vec_free(&mover.jumps);
    vec_free(&mover.stops);
    vec_free(&mover.lookups);
}

/* Synchronises for a new thread, or for a call from another module such as libgomp. */
void move_thread_check(struct segment *segment)
{
    struct assembler *code = &segment->code;
    const struct memory_operand return_address = {REGISTER_RSP, RED_ZONE + 2 * sizeof(uint64_t),
                                                  false};
    segment->thread_check = assembler_here(code);
    ASSEMBLE(code, 0x50, PREFIX_FS); /* push %rax */
    assemble_with_memory(code, OPCODE_LOAD, 8, REGISTER_RAX,
                         (struct memory_operand){.base = REGISTER_ZERO});
    assemble_with_memory(code, OPCODE_COMPARE, 8, REGISTER_RAX, IN_STREAM(owner));
    const size_t is_new = assemble_skip(code, CONDITION_EQUAL + 1);
    assembler_set_target(code, assemble_load_address(code, REGISTER_RAX),
                         segment->image->loaded.start);
    ASSEMBLE(code, 0x48, 0xf7, 0xd8); /* neg %rax */
    assemble_with_memory(code, OPCODE_ADD, 8, REGISTER_RAX, return_address);
    ASSEMBLE(code, 0x48, 0x3d); /* cmp $size, %rax */
    segment->module_size_place = assembler_here(code);
    assemble_number(code, 0, sizeof(uint32_t));
    const size_t is_from_within = assemble_skip(code, CONDITION_BELOW);
    assembler_end_skip(code, is_new);
    assemble_with_memory(code, OPCODE_INDIRECT, 0, INDIRECT_CALL, IN_STREAM(synchronise));
    assembler_end_skip(code, is_from_within);
    ASSEMBLE(code, 0x58, 0xc3); /* pop %rax; ret */
}
