#include "collect/x86/function.h"

#include "collect/x86/imports.h"

/* memset and memcpy are not instrumented, but their arguments give their accesses. */
static void add_library_effect(struct step *step)
{
    const bool copies = import_copies(step->import);
    if ((copies || import_fills(step->import)) && step->insn.transfer != TRANSFER_BRANCH)
        step->insn.operations[step->insn.operation_count++] = (struct operation){
            .code = copies ? OPERATION_LIBRARY_COPY : OPERATION_LIBRARY_FILL,
            .width = 1,
            .target = REGISTER_ZERO,
            .left = REGISTER_ZERO,
            .right = REGISTER_RDX,
            .scale = 1,
        };
}

static void decode_part(struct function *function, const struct part *part)
{
    struct decoded decoded;
    uint64_t at = part->code.start;
    for (; decode(function->image, at, part->code.end, &decoded); at += decoded.zydis.length) {
        struct step step = {.insn = instruction_of(&decoded), .part = part};
        lift(&decoded, &step.insn);
        step.import = instruction_import(function->image, &step.insn);
        add_library_effect(&step);
        step.starts_block = at == part->code.start;
        step.entry_points = step.starts_block && !part->is_cold ? 1U << ENTRY_BY_CALL : 0;
        if (step.insn.problem)
            function->problem = step.insn.problem;
        vec_push(&function->steps, step);
    }
    if (part->problem)
        function->problem = part->problem;
}

uint32_t function_step_at(const struct function *function, uint64_t address)
{
    size_t at;
    BISECT(at, 0, function->steps.count, function->steps.items[at].insn.address < address);
    return at < function->steps.count && function->steps.items[at].insn.address == address
               ? (uint32_t)at
               : SKELETON_NONE;
}

static bool holds(const struct function *function, uint64_t address)
{
    for (const struct part *part = function->parts; part; part = part->next)
        if (address >= part->code.start && address < part->code.end)
            return true;
    return false;
}

/* Starts a block at `address`, if that is within the function. */
static void mark_target(struct function *function, uint64_t address, uint32_t entry_points)
{
    const uint32_t at = function_step_at(function, address);
    if (at != SKELETON_NONE) {
        function->steps.items[at].starts_block = true;
        function->steps.items[at].entry_points |= entry_points;
    } else if (holds(function, address)) {
        function->problem = "a jump into the middle of an instruction";
    }
}

static bool is_boundary(const struct function *function, const struct part *part, uint64_t address)
{
    return address == part->code.end || function_step_at(function, address) != SKELETON_NONE;
}

static void mark_landing_pads(struct function *function, const struct part *part)
{
    vec_each (const struct call_site, site, &part->frame->call_sites) {
        if (!is_boundary(function, part, site->code.start) ||
            !is_boundary(function, part, site->code.end) ||
            (site->landing_pad && !holds(function, site->landing_pad)))
            function->problem = "an exception table that reaches outside it";
        else if (site->landing_pad)
            mark_target(function, site->landing_pad, 1U << ENTRY_BY_EXCEPTION);
    }
}

/* The step that follows in the same part, or NULL. */
static struct step *step_after(const struct function *function, const struct step *step)
{
    const size_t next = (size_t)(step - function->steps.items) + 1;
    return next < function->steps.count && function->steps.items[next].part == step->part
               ? &function->steps.items[next]
               : NULL;
}

static void mark_blocks(struct function *function)
{
    vec_each (const struct step, step, &function->steps) {
        struct step *next = step_after(function, step);
        if (next && step->insn.transfer != TRANSFER_NONE)
            next->starts_block = true;
        if (next && step->insn.transfer == TRANSFER_CALL)
            next->entry_points |= 1U << ENTRY_BY_RETURN;
        if (step->insn.target && step->insn.transfer != TRANSFER_CALL)
            mark_target(function, step->insn.target, 0);
    }
    for (const struct part *part = function->parts; part; part = part->next)
        if (part->frame)
            mark_landing_pads(function, part);
    tables_find(function);
}

static const struct skeleton_edge no_edge = {.block = SKELETON_NONE};

/* The block at `address`; if that is another function's, a new one that jumps there. */
static uint32_t block_for(struct function *function, uint64_t address)
{
    const uint32_t step = function_step_at(function, address);
    if (step != SKELETON_NONE)
        return function->steps.items[step].block;
    vec_push(&function->blocks,
             (struct block){.leaves_to = address, .ending = END_JUMP, .edges = {no_edge, no_edge}});
    return (uint32_t)function->blocks.count - 1;
}

static void link_block(struct function *function, uint32_t number)
{
    struct block block = function->blocks.items[number];
    const struct step *last = &function->steps.items[block.first + block.count - 1];
    const struct step *next = step_after(function, last);
    const uint64_t after = last->insn.address + last->insn.length;
    switch (last->insn.transfer) {
    case TRANSFER_NONE:
        block.edges[0].block = block_for(function, after);
        break;
    case TRANSFER_BRANCH:
        block.ending = END_LOGGED;
        block.edges[0].block = block_for(function, after);
        block.edges[1].block = block_for(function, last->insn.target);
        break;
    case TRANSFER_JUMP:
        if (holds(function, last->insn.target))
            block.edges[0].block = block_for(function, last->insn.target);
        else
            block.ending = END_JUMP;
        break;
    case TRANSFER_CALL:
        block.ending = END_CALL;
        block.edges[0].block = next ? next->block : SKELETON_NONE;
        break;
    case TRANSFER_RETURN:
        block.ending = END_RETURN;
        break;
    case TRANSFER_TRAP:
        block.ending = END_JUMP;
        break;
    }
    function->blocks.items[number] = block;
}

static void form_blocks(struct function *function)
{
    vec_each (struct step, step, &function->steps) {
        if (step->starts_block || !function->blocks.count)
            vec_push(&function->blocks, (struct block){
                                            .first = (uint32_t)(step - function->steps.items),
                                            .edges = {no_edge, no_edge},
                                            .entry_points = step->entry_points,
                                        });
        vec_last(&function->blocks)->count++;
        step->block = (uint32_t)function->blocks.count - 1;
    }
    const size_t count = function->blocks.count;
    for (uint32_t number = 0; number < count; number++)
        link_block(function, number);
}

static void add_escape(struct step *step, uint8_t name)
{
    step->insn.operations[step->insn.operation_count++] = (struct operation){
        .code = OPERATION_POINTER_ESCAPE,
        .width = 1,
        .target = REGISTER_ZERO,
        .left = name,
        .right = REGISTER_ZERO,
    };
}

/* A library function may use any buffer whose address is pushed or put in an argument register. */
static void note_arguments(struct function *function)
{
    enum {
        ARGUMENT_REGISTERS = 0x3c6 /* %rdi, %rsi, %rdx, %rcx, %r8 and %r9 */
    };
    vec_each (const struct block, block, &function->blocks) {
        struct step *first = &function->steps.items[block->first];
        struct step *call = block->count ? first + block->count - 1 : first;
        if (block->ending < END_CALL || !block->count || !import_may_use_arguments(call->import))
            continue;
        register_set written = 0;
        for (struct step *step = first; step < call; step++) {
            written |= step->insn.overwrites;
            /* A prologue's pushes only save callee-saved registers. */
            if (step->insn.pushed != REGISTER_ZERO &&
                (!(block->entry_points & 1U << ENTRY_BY_CALL) ||
                 written & REGISTER_BIT(step->insn.pushed)))
                add_escape(step, step->insn.pushed);
        }
        for (written &= ARGUMENT_REGISTERS; written; written &= written - 1)
            add_escape(call, (uint8_t)__builtin_ctz(written));
    }
}

static void add_step_edge(struct function *function, uint32_t from, uint32_t to)
{
    cfg_add_edge(&function->graph, node_of_block(function->steps.items[from].block),
                 node_of_block(function->steps.items[to].block));
}

static void add_exception_edges(struct function *function, const struct call_site *site)
{
    if (!site->landing_pad)
        return;
    for (uint32_t at = function_step_at(function, site->code.start);
         at < function->steps.count && function->steps.items[at].insn.address < site->code.end;
         at++)
        if (function->steps.items[at].insn.transfer == TRANSFER_CALL)
            add_step_edge(function, at, function_step_at(function, site->landing_pad));
}

static void add_block_edges(struct function *function, uint32_t number)
{
    const struct block *block = &function->blocks.items[number];
    if (block->entry_points & 1U << ENTRY_BY_CALL)
        cfg_add_edge(&function->graph, 0, node_of_block(number));
    if (block->ending == END_CALL &&
        import_never_returns(function->steps.items[block->first + block->count - 1].import))
        return;
    for (const struct skeleton_edge *edge = block->edges; edge < block->edges + 2; edge++)
        if (edge->block != SKELETON_NONE)
            cfg_add_edge(&function->graph, node_of_block(number), node_of_block(edge->block));
}

/* The CFG is only used to find loops. A wrong or missing edge does not change the accesses. */
static void find_loops(struct function *function)
{
    for (size_t node = 0; node <= function->blocks.count; node++)
        cfg_add_node(&function->graph);
    for (uint32_t number = 0; number < function->blocks.count; number++)
        add_block_edges(function, number);
    vec_each (const struct table_entry, entry, &function->table_entries)
        if (entry->from != SKELETON_NONE)
            add_step_edge(function, entry->from, entry->to);
    for (const struct part *part = function->parts; part; part = part->next)
        for (size_t at = 0; part->frame && at < part->frame->call_sites.count; at++)
            add_exception_edges(function, &part->frame->call_sites.items[at]);

    function->dominators = cfg_dominators_of(&function->graph);
    function->nest = cfg_nest_of(&function->graph, &function->dominators);
    for (uint32_t number = 0; number < function->blocks.count; number++) {
        struct block *block = &function->blocks.items[number];
        block->loop = function->nest.loop_of[node_of_block(number)];
        block->depth = block->loop == CFG_NONE ? 0 : function->nest.loops.items[block->loop].depth;
    }
}

bool function_analyse(struct function *function, const struct image *image,
                      const struct part *parts, bool has_gaps)
{
    static void (*const stages[])(struct function *) = {
        mark_blocks,        form_blocks,       note_arguments, find_loops, slice_function,
        checkpoints_choose, branch_tags_place, probes_plan,    NULL};
    *function = (struct function){.image = image, .parts = parts, .has_gaps = has_gaps};
    for (const struct part *part = parts; part; part = part->next)
        decode_part(function, part);
    for (size_t at = 0; stages[at] && !function->problem; at++)
        stages[at](function);
    return !function->problem;
}

void function_free(struct function *function)
{
    vec_each (struct block, block, &function->blocks)
        vec_free(&block->taken_tags);
    vec_free(&function->steps);
    vec_free(&function->table_entries);
    vec_free(&function->blocks);
    cfg_nest_free(&function->nest);
    cfg_dominators_free(&function->dominators);
    cfg_free(&function->graph);
}
