/* The second pass: opens and closes scopes as it reads the journal's instructions. */
#include "base/alloc.h"
#include "base/varint.h"
#include "import/instructions/state.h"

enum {
    INSTRUCTIONS_BETWEEN_REPORTS = 1 << 18
};

/* An open function or loop. A frame holds several functions where one has tail-called another. */
struct scope {
    uint64_t frame; /* its depth */
    node_id entry;  /* of the function, or of the one around the loop */
    node_id call;   /* the instruction that called the frame */
    loop_id loop;   /* 0 for a function */
    site_id site;
    site_id call_site;
    context_id context; /* 0 until an allocation needs it */
    uint64_t iterations;
};

struct thread_replay {
    track_id track;
    VEC(struct scope) scopes;
    uint64_t frame;
    node_id last; /* the latest instruction in that frame */
    node_id pending_call;
    bool in_stub; /* the frame has no function yet */
    bool in_allocator;
};

struct replay {
    struct code *code;
    space_id space;
    struct thread_replay *thread;
    int64_t time; /* instructions begun */
    uint64_t last_access;
    struct pages pages;
};

/* The instruction in progress takes the time from `time - 1` to `time`. */
static struct moment instruction_start(const struct replay *replay)
{
    return (struct moment){.track = replay->thread->track, .time = MAX(replay->time - 1, 0)};
}

static const struct node *node_of(const struct replay *replay, node_id id)
{
    return &replay->code->nodes.items[id];
}

static site_id current_function(const struct replay *replay)
{
    const struct thread_replay *thread = replay->thread;
    return thread->scopes.count ? node_of(replay, vec_last(&thread->scopes)->entry)->function_site
                                : 0;
}

static void open_scope(struct replay *replay, struct scope scope)
{
    scope.frame = replay->thread->frame;
    vec_push(&replay->thread->scopes, scope);
    sink_enter(replay->code->sink, instruction_start(replay),
               &(struct sink_scope){.site = scope.site, .call_site = scope.call_site});
}

static void close_scope(struct replay *replay)
{
    struct thread_replay *thread = replay->thread;
    const struct scope *scope = &thread->scopes.items[--thread->scopes.count];
    struct sink_scope exit = {0};
    if (scope->loop) {
        const bool only_tested = replay->code->loops.items[scope->loop].top_test == thread->last;
        exit = (struct sink_scope){.flags = SCOPE_COUNTED,
                                   .iterations = scope->iterations - only_tested};
    }
    sink_exit(replay->code->sink, instruction_start(replay), &exit);
}

/* Closes the scopes of frame `depth` and all deeper ones. */
static void close_frames_from(struct replay *replay, uint64_t depth)
{
    struct thread_replay *thread = replay->thread;
    while (thread->scopes.count && vec_last(&thread->scopes)->frame >= depth)
        close_scope(replay);
}

static void open_function(struct replay *replay, node_id entry, node_id call)
{
    struct code *code = replay->code;
    const site_id call_site = call ? sites_statement(code, call, current_function(replay)) : 0;
    open_scope(replay, (struct scope){.entry = entry,
                                      .call = call,
                                      .site = sites_function(code, entry),
                                      .call_site = call_site});
}

/* A PLT entry jumps through memory, perhaps after an endbr64; before lazy binding, to a push. */
static bool is_stub(const struct replay *replay, const struct node *node)
{
    enum {
        ENDBR_LENGTH = 4,
        JUMP_LENGTH = 6,
        PUSH_LENGTH = 5
    };
    if (node->function)
        return false;
    if (node->length == ENDBR_LENGTH && !node->loads)
        node = node_of(replay, node->latest_successor);
    const struct node *next = node_of(replay, node->latest_successor);
    return node->loads && node->length >= JUMP_LENGTH &&
           (node->jumps || (next->length == PUSH_LENGTH && next->stores && !next->callee));
}

static void take_call(struct replay *replay, node_id callee, uint64_t depth)
{
    struct thread_replay *thread = replay->thread;
    close_frames_from(replay, depth);
    if (depth == 0)
        thread->last = 0; /* Nothing that the trace shows has called the outermost function. */
    thread->frame = depth;
    thread->pending_call = thread->last;
    thread->in_stub = is_stub(replay, node_of(replay, callee));
    if (!thread->in_stub)
        open_function(replay, callee, thread->last);
    thread->last = 0;
}

static void take_return(struct replay *replay, uint64_t depth)
{
    struct thread_replay *thread = replay->thread;
    close_frames_from(replay, depth + 1);
    thread->frame = depth;
    thread->in_stub = false;
    thread->last = 0;
}

static void take_resumption(struct replay *replay, node_id interrupted)
{
    /* Scopes close at the start of the next instruction, and this entry is not an instruction. */
    replay->time++;
    take_return(replay, journal_read_number(&replay->code->journal));
    replay->time--;
    replay->thread->last = interrupted;
}

/* The open function that a jump goes back to, as its index + 1, or 0. */
static size_t resumed_function(const struct replay *replay, node_id target)
{
    const struct thread_replay *thread = replay->thread;
    const struct node *node = node_of(replay, target);
    /* Only longjmp, an exception or the end of a signal handler enters a function in the middle. */
    const bool midway = node->function && node->function != node->address;
    for (size_t at = thread->scopes.count; at > 0; at--) {
        const struct scope *scope = &thread->scopes.items[at - 1];
        if (scope->frame < thread->frame && !midway)
            break;
        if (scope->entry == target ||
            (node->function && node_of(replay, scope->entry)->function == node->function))
            return at;
    }
    return 0;
}

static void take_tail_call(struct replay *replay, node_id target)
{
    struct thread_replay *thread = replay->thread;
    const size_t resumed = resumed_function(replay, target);
    if (resumed) {
        while (thread->scopes.count > resumed)
            close_scope(replay);
        thread->frame = vec_last(&thread->scopes)->frame;
        thread->in_stub = false;
        return;
    }

    /* The dynamic linker's resolver jumps to the resolved function, which replaces its scope. */
    const module_id from = node_of(replay, thread->last)->module;
    const bool from_resolver =
        replay->code->modules.items[from].is_runtime && !thread->in_stub &&
        modules_jump_leaves(node_of(replay, thread->last), node_of(replay, target)) &&
        (!from || from != node_of(replay, target)->module);
    if (!thread->in_stub) {
        while (vec_last(&thread->scopes)->loop)
            close_scope(replay);
        thread->pending_call = from_resolver ? vec_last(&thread->scopes)->call : thread->last;
    }
    if (from_resolver)
        close_scope(replay);
    thread->in_stub = is_stub(replay, node_of(replay, target));
    if (!thread->in_stub)
        open_function(replay, target, thread->pending_call);
}

static void take_step(struct replay *replay, node_id id)
{
    const struct thread_replay *thread = replay->thread;
    const struct node *node = node_of(replay, id);
    const struct node *last = node_of(replay, thread->last);
    if (thread->scopes.count == 0 && !thread->in_stub) {
        open_function(replay, id, 0);
        return;
    }
    const bool reaches_entry = node->is_entry && !node->function && last->jumps &&
                               (thread->in_stub || vec_last(&thread->scopes)->entry != id);
    if (reaches_entry || modules_jump_leaves(last, node))
        take_tail_call(replay, id);
}

static void open_loops(struct replay *replay, loop_id loop)
{
    const struct scope around = *vec_last(&replay->thread->scopes);
    if (loop == around.loop)
        return;
    open_loops(replay, replay->code->loops.items[loop].parent);
    open_scope(replay, (struct scope){
                           .entry = around.entry,
                           .loop = loop,
                           .site = sites_loop(replay->code, loop, current_function(replay)),
                           .iterations = 1,
                       });
}

/* Makes the open loops those of the instruction. */
static void follow_loops(struct replay *replay, node_id id)
{
    struct thread_replay *thread = replay->thread;
    const loop_id loop = node_of(replay, id)->loop;
    if (thread->in_stub || thread->scopes.count == 0)
        return;
    while (!loops_contain(replay->code, vec_last(&thread->scopes)->loop, loop))
        close_scope(replay);

    struct scope *innermost = vec_last(&thread->scopes);
    if (innermost->loop != loop) {
        open_loops(replay, loop);
    } else if (replay->code->loops.items[loop].header == id && id != thread->last) {
        innermost->iterations++;
        sink_iterate(replay->code->sink, instruction_start(replay));
    }
}

static void take_instruction(struct replay *replay, enum journal_entry entry, node_id id)
{
    struct code *code = replay->code;
    const progress_function progress = code->options.progress;
    if (replay->time++ % INSTRUCTIONS_BETWEEN_REPORTS == 0 && progress &&
        !progress("replaying", (uint64_t)replay->time, code->instructions))
        error_set(code->options.error, "interrupted");

    if (entry == JOURNAL_CALL)
        take_call(replay, id, journal_read_number(&code->journal));
    else if (entry == JOURNAL_RETURN)
        take_return(replay, journal_read_number(&code->journal));
    else
        take_step(replay, id);
    follow_loops(replay, id);
    replay->thread->last = id;
}

static void take_access(struct replay *replay, uint64_t operand)
{
    struct code *code = replay->code;
    const struct thread_replay *thread = replay->thread;
    replay->last_access += zigzag_decode(journal_read_number(&code->journal));
    const struct sink_access access = {
        .space = replay->space,
        .site = sites_statement(code, thread->last, current_function(replay)),
        .flags = (operand & ((1U << JOURNAL_FLAG_BITS) - 1)) |
                 (thread->in_allocator ? ACCESS_BY_ALLOCATOR : 0),
        .width = (uint32_t)(operand >> JOURNAL_FLAG_BITS),
        .address = replay->last_access,
    };
    if (!thread->in_allocator)
        pages_touch(&replay->pages, access.address);
    sink_access(code->sink, instruction_start(replay), &access);
}

/* The context of the first `count` open scopes. */
static context_id context_of(struct replay *replay, size_t count)
{
    context_id context = 0;
    for (size_t at = 0; at < count; at++) {
        struct scope *scope = &replay->thread->scopes.items[at];
        if (!scope->context)
            scope->context =
                sink_context(replay->code->sink, context, scope->site, scope->call_site);
        context = scope->context;
    }
    return context;
}

static bool returns_to(const struct replay *replay, const struct scope *scope, uint64_t address)
{
    const struct node *call = node_of(replay, scope->call);
    return scope->call && call->address + call->length == address;
}

/* A tail call shares its frame with the call before it, which is the one that gets the result. */
static bool is_tail_call(const struct scope *scopes, size_t at)
{
    return at > 0 && scopes[at - 1].frame == scopes[at].frame && scopes[at - 1].call;
}

/* `count` scopes lead to the allocator. */
static string_id name_of_block(struct replay *replay, size_t count)
{
    const struct scope *scopes = replay->thread->scopes.items;
    struct named_stack *stack = NULL;
    for (size_t at = count - MIN(count, NAMER_DEPTH); at < count; at++)
        if (scopes[at].call && !is_tail_call(scopes, at))
            stack = namer_push(
                stack, sites_named_call(replay->code, scopes[at].call, scopes[at].call_site));
    return namer_name(stack);
}

/* Finds the user's call that led to the allocator, and names the block after it. */
static context_id place_block(struct replay *replay, uint64_t caller, struct sink_block *block)
{
    const struct thread_replay *thread = replay->thread;
    size_t allocator = thread->scopes.count;
    while (allocator > 0 && !returns_to(replay, &thread->scopes.items[allocator - 1], caller))
        allocator--;

    /* One library frame in between is a wrapper, such as strdup, or new[] with its jump to new. */
    size_t library_frames = 0;
    for (size_t at = allocator; at > 0; at--) {
        const struct scope *scope = &thread->scopes.items[at - 1];
        if (!scope->call)
            continue;
        const module_id module = node_of(replay, scope->call)->module;
        if (sink_site_at(replay->code->sink, scope->call_site)->runtime) {
            library_frames += replay->code->modules.items[module].is_runtime &&
                              !is_tail_call(thread->scopes.items, at - 1);
            continue;
        }
        block->place = sites_allocation(replay->code, scope->call, scope->call_site);
        if (!block->place)
            continue;
        if (library_frames > 1)
            block->flags |= BLOCK_BY_RUNTIME;
        else
            block->name = name_of_block(replay, allocator);
        return context_of(replay, at - 1);
    }
    if (allocator > 0)
        block->flags |= BLOCK_BY_RUNTIME;
    return context_of(replay, allocator ? allocator - 1 : 0);
}

static void take_allocation(struct replay *replay, bool is_free)
{
    struct journal *journal = &replay->code->journal;
    struct moment moment = {.track = replay->thread->track, .time = replay->time};
    struct sink_block block = {.space = replay->space};
    replay->thread->in_allocator = false;
    if (is_free) {
        block.address = journal_read_number(journal);
        sink_free(replay->code->sink, moment, &block);
        return;
    }
    block.previous = journal_read_number(journal);
    block.address = journal_read_number(journal);
    block.size = journal_read_number(journal);
    block.flags = block.previous ? BLOCK_RESIZED : 0;
    moment.stack = place_block(replay, journal_read_number(journal), &block);
    if (block.address)
        sink_allocate(replay->code->sink, moment, &block);
}

void replay_journal(struct code *code)
{
    struct thread_replay *threads = NEW_ARRAY(struct thread_replay, code->threads.count);
    int64_t *last_times = NEW_ARRAY(int64_t, code->threads.count);
    for (size_t at = 0; at < code->threads.count; at++)
        threads[at].track = code->threads.items[at].track;
    struct replay replay = {
        .code = code,
        .space = sink_space(code->sink, code->process, SPACE_HEAP, "heap"),
        .thread = threads,
    };

    enum journal_entry entry;
    uint64_t operand;
    while (journal_read(&code->journal, &entry, &operand)) {
        if (entry == JOURNAL_ACCESS)
            take_access(&replay, operand);
        else if (entry == JOURNAL_THREAD)
            replay.thread = &threads[operand];
        else if (entry == JOURNAL_ALLOCATOR)
            replay.thread->in_allocator = true;
        else if (entry == JOURNAL_ALLOCATE || entry == JOURNAL_FREE)
            take_allocation(&replay, entry == JOURNAL_FREE);
        else if (entry == JOURNAL_RESUME)
            take_resumption(&replay, (node_id)operand);
        else
            take_instruction(&replay, entry, (node_id)operand);
        last_times[replay.thread - threads] = replay.time;
    }

    /* A program ends in exit(), so its outer scopes are expected to be open: not a repair. */
    for (size_t at = 0; at < code->threads.count; at++) {
        replay.thread = &threads[at];
        replay.time = last_times[at] + 1;
        close_frames_from(&replay, 0);
        vec_free(&threads[at].scopes);
    }
    regions_declare(code, &replay.pages, replay.space);
    free(last_times);
    free(threads);
}
