/*
 * The first pass. Without opcodes, calls and returns are inferred from their stack accesses. A call
 * stores eight bytes and jumps. A return loads from such a slot and goes on after that call.
 */
#include "base/alloc.h"
#include "base/varint.h"
#include "import/instructions/state.h"

static const struct repair_kind unwound = {
    "frames_unwound", "calls ended without a return (longjmp or an exception)"};
static const struct repair_kind early_call = {
    "returns_without_call", "returns end calls from before the recording; a new stack begins"};

struct code *code_create(struct sink *sink, process_id process, const struct code_options *options)
{
    struct code *code = NEW(struct code);
    code->sink = sink;
    code->process = process;
    code->options = *options;
    journal_open(&code->journal, options->error);
    vec_extend(&code->nodes, 1);
    vec_extend(&code->loops, 1);
    vec_extend(&code->modules, 1);
    return code;
}

void code_close(struct code *code)
{
    vec_each (struct thread, thread, &code->threads)
        vec_free(&thread->frames);
    vec_each (struct loop, loop, &code->loops)
        vec_free(&loop->branches);
    vec_each (struct module, module, &code->modules) {
        symbols_close(module->symbols);
        free(module->path);
    }
    vec_free(&code->threads);
    vec_free(&code->loops);
    vec_free(&code->modules);
    vec_free(&code->nodes);
    vec_free(&code->edges);
    map_free(&code->node_of_address);
    map_free(&code->known_edges);
    map_free(&code->thread_of_track);
    journal_close(&code->journal);
    free(code->program_path);
    free(code);
}

void code_switch_thread(struct code *code, track_id track)
{
    if (!map_get(&code->thread_of_track, track)) {
        vec_push(&code->threads, (struct thread){.track = track});
        map_set(&code->thread_of_track, track, code->threads.count);
    }
    const uint64_t index = map_get(&code->thread_of_track, track) - 1;
    code->thread = &code->threads.items[index];
    journal_write(&code->journal, JOURNAL_THREAD, index);
}

static node_id node_at(struct code *code, node_id likely, uint64_t address, uint32_t length)
{
    if (likely && code->nodes.items[likely].address == address)
        return likely;
    node_id id = (node_id)map_get(&code->node_of_address, address);
    if (!id) {
        id = (node_id)code->nodes.count;
        vec_push(&code->nodes, (struct node){.address = address, .length = length});
        map_set(&code->node_of_address, address, id);
    }
    return id;
}

static void add_edge(struct code *code, node_id from, node_id to)
{
    /* A `rep` instruction repeats itself, but is no loop of the program's. */
    if (code->nodes.items[from].latest_successor == to || from == to)
        return;
    code->nodes.items[from].latest_successor = to;
    if (!map_get(&code->known_edges, map_key(from, to))) {
        map_set(&code->known_edges, map_key(from, to), 1);
        vec_push(&code->edges, (struct cfg_edge){from, to});
    }
}

static void enter_frame(struct code *code, node_id entry)
{
    code->nodes.items[entry].is_entry = true;
    journal_write(&code->journal, JOURNAL_CALL, entry);
    journal_write_number(&code->journal, code->thread->frames.count);
}

static void note_slot(struct code *code, uint64_t slot)
{
    struct thread *thread = code->thread;
    thread->lowest_slot = thread->highest_slot ? MIN(thread->lowest_slot, slot) : slot;
    thread->highest_slot = MAX(thread->highest_slot, slot);

    /* The stack grows down, so a frame whose slot is not above this one is gone. */
    for (; thread->frames.count; thread->frames.count--) {
        const uint64_t innermost = vec_last(&thread->frames)->slot;
        if (!innermost || innermost > slot)
            break;
        sink_repair(code->sink, &unwound, 1);
    }
}

static void record_call(struct code *code, node_id callee)
{
    struct thread *thread = code->thread;
    const uint64_t slot = thread->last_word_stored ? thread->last_word : 0;
    if (slot)
        note_slot(code, slot);
    vec_push(&thread->frames, (struct frame){.call = thread->last, .slot = slot});

    struct node *call = &code->nodes.items[thread->last];
    if (!call->callee)
        call->callee = callee;
    enter_frame(code, callee);
}

/* Returns false if the last instruction did not return to any open call. */
static bool record_return(struct code *code, node_id target)
{
    struct thread *thread = code->thread;
    for (size_t depth = thread->frames.count; depth-- > 0;) {
        const struct frame frame = thread->frames.items[depth];
        const struct node *call = &code->nodes.items[frame.call];
        const bool has_slots = frame.slot && thread->last_word;
        if (has_slots && frame.slot > thread->last_word)
            break;
        if ((has_slots && frame.slot < thread->last_word) || frame.is_handler ||
            call->address + call->length != code->nodes.items[target].address)
            continue;
        sink_repair(code->sink, &unwound, thread->frames.count - depth - 1);
        thread->frames.count = depth;
        add_edge(code, frame.call, target);
        journal_write(&code->journal, JOURNAL_RETURN, target);
        journal_write_number(&code->journal, depth);
        return true;
    }
    return false;
}

/* The kind of the last instruction. record_return() may still reject an inferred return. */
static enum instruction_kind last_kind(const struct thread *thread, bool jumped)
{
    if (thread->last_kind != INSTRUCTION_UNTYPED)
        return thread->last_kind;
    if (!jumped || !thread->last_word)
        return INSTRUCTION_PLAIN;
    return thread->last_word_stored ? INSTRUCTION_CALL : INSTRUCTION_RETURN;
}

/* Records how control came from the last instruction to `id`. */
static void record_transfer(struct code *code, node_id id)
{
    struct thread *thread = code->thread;
    struct node *last = &code->nodes.items[thread->last];
    const bool jumped =
        code->nodes.items[id].address != last->address + last->length && id != thread->last;
    last->jumps = last->jumps || jumped;

    /* A call to the next instruction only reads the program counter, and never returns. */
    const enum instruction_kind kind = last_kind(thread, jumped);
    if (kind == INSTRUCTION_CALL && (jumped || id == thread->last)) {
        record_call(code, id);
    } else if (thread->last_kind == INSTRUCTION_RETURN && thread->frames.count == 0) {
        sink_repair(code->sink, &early_call, 1);
        enter_frame(code, id);
    } else if (kind != INSTRUCTION_RETURN || !record_return(code, id)) {
        add_edge(code, thread->last, id);
        journal_write(&code->journal, JOURNAL_STEP, id);
    }
}

void code_typed_instruction(struct code *code, uint64_t address, uint32_t length,
                            enum instruction_kind kind)
{
    struct thread *thread = code->thread;
    const node_id id =
        node_at(code, code->nodes.items[thread->last].latest_successor, address, length);
    if (!thread->last || thread->interrupted)
        enter_frame(code, id);
    else
        record_transfer(code, id);
    thread->last = id;
    thread->last_kind = kind;
    thread->last_word = 0;
    thread->interrupted = false;
    code->instructions++;
}

void code_instruction(struct code *code, uint64_t address, uint32_t length)
{
    code_typed_instruction(code, address, length, INSTRUCTION_UNTYPED);
}

void code_interrupt(struct code *code)
{
    struct thread *thread = code->thread;
    if (!thread->last)
        return;
    /* The last instruction's successor is only seen after the handler. */
    vec_push(&thread->frames, (struct frame){.call = thread->last,
                                             .is_handler = true,
                                             .interrupted_kind = thread->last_kind,
                                             .interrupted_word = thread->last_word});
    thread->interrupted = true;
}

void code_resume(struct code *code)
{
    struct thread *thread = code->thread;
    for (size_t depth = thread->frames.count; depth-- > 0;) {
        const struct frame frame = thread->frames.items[depth];
        if (!frame.is_handler)
            continue;
        thread->frames.count = depth;
        thread->last = frame.call;
        thread->last_kind = frame.interrupted_kind;
        thread->last_word = frame.interrupted_word;
        thread->last_word_stored = frame.interrupted_kind == INSTRUCTION_CALL;
        thread->interrupted = false;
        journal_write(&code->journal, JOURNAL_RESUME, frame.call);
        journal_write_number(&code->journal, depth);
        return;
    }
}

void code_skip(struct code *code)
{
    code->thread->last = 0;
    code->thread->frames.count = 0;
}

void code_access(struct code *code, uint64_t address, uint32_t width, uint32_t flags)
{
    struct thread *thread = code->thread;
    if (!(flags & ACCESS_BY_KERNEL)) {
        struct node *node = &code->nodes.items[thread->last];
        thread->last_word = width == sizeof(uint64_t) ? address : 0;
        thread->last_word_stored = flags & ACCESS_WRITE;
        if (flags & ACCESS_WRITE)
            node->stores = true;
        else
            node->loads = true;
    }
    journal_write(&code->journal, JOURNAL_ACCESS, (uint64_t)width << JOURNAL_FLAG_BITS | flags);
    journal_write_number(&code->journal, zigzag_encode(address - code->last_access));
    code->last_access = address;
}

void code_enter_allocator(struct code *code)
{
    code->allocator_node = code->thread->last;
    journal_write(&code->journal, JOURNAL_ALLOCATOR, 0);
}

void code_allocate(struct code *code, uint64_t address, uint64_t size, uint64_t caller)
{
    code_reallocate(code, 0, address, size, caller);
}

void code_reallocate(struct code *code, uint64_t previous, uint64_t address, uint64_t size,
                     uint64_t caller)
{
    if (previous && !address && size == 0) {
        code_free(code, previous);
        return;
    }
    journal_write(&code->journal, JOURNAL_ALLOCATE, 0);
    journal_write_number(&code->journal, previous);
    journal_write_number(&code->journal, address);
    journal_write_number(&code->journal, size);
    journal_write_number(&code->journal, caller);
}

void code_free(struct code *code, uint64_t address)
{
    journal_write(&code->journal, JOURNAL_FREE, 0);
    journal_write_number(&code->journal, address);
}

bool code_saw_stack_switch(const struct code *code)
{
    vec_each (const struct thread, thread, &code->threads)
        if (thread->highest_slot - thread->lowest_slot >= STACK_SWITCH_DISTANCE)
            return true;
    return false;
}

bool code_finish(struct code *code)
{
    if (code->options.error->failed || !modules_resolve(code))
        return false;
    loops_find(code);
    replay_journal(code);
    return !code->options.error->failed;
}
