/*
 * A run is watched whole until it has done the channel's `exact_work`. From then on, each visit to
 * a loop is watched until its iterations bring no new context, and the rest of it is a gap.
 *
 * A gap starts with all counters at 0, so each block stops here the first time that it runs. That
 * shows when the root is left, and when code runs that was never watched. Such code gets a burst
 * of its own, which returns into the gap.
 *
 * An interpreter has no end of new contexts. So a thread that has been watched for much more than
 * its share turns frugal: it tells functions apart but not their callers, and ignores cold code.
 */
#include "collect/x86/runtime/bursts.h"

#include "base/hash.h"
#include "base/vec.h"
#include "collect/formats/skeleton.h"
#include "collect/x86/runtime/streams.h"

enum {
    /* A burst has this many iterations; down to a quarter, as the visits to its context grow. */
    FEWEST_ITERATIONS = 4,
    FEWEST_INNERMOST_ITERATIONS = 16,
    VISITS_STEP = 32,
    /* On the first visits it has more, while they are cheap. */
    CHEAP_BURST = WORK_OF_ACCESS << 12,
    LONGER_IF_CHEAP = 4,
    MOST_ITERATIONS = 256,
    CALM_ITERATIONS = 2,
    /* Recursion and callbacks repeat without a loop. */
    MOST_CALLS = 1 << 12,
    RECURSION_SEARCH = 64,
    /* A gap ends at this many times the work of the last burst, and the next at twice that. */
    GAP_RATIO = 1 << 12,
    LAVISH_WORK = 60 * 1000 * 1000,
    WORK_OF_COUNT = 2 * WORK_OF_ACCESS,
    MOST_FRUGAL_CALLS = 16,
    COLD_RUNS = 1 << 12,
    LONGEST_COUNT = 1 << 30,
    RED_ZONE_AND_NUMBER = 136
};

/* OpenMP's workers have no loop around their regions, so they do as the first thread does. */
enum leader_state {
    LEADER_WATCHES = 1,
    LEADER_SKIPS,
    LEADER_IS_UNWANTED
};

/* The stack of bursts_checkpoint(). */
struct stop {
    uint64_t registers[MACHINE_REGISTERS];
    uint64_t flags;
    uint64_t goes_on_at;
    uint64_t number;
};

static struct channel *channel;
static struct module {
    const struct moved_code_head *head;
    const struct moved_block *blocks;
} modules[MOST_MODULES];
static _Atomic uint8_t leader = LEADER_WATCHES;

void bursts_open(struct channel *opened)
{
    channel = opened;
}

void bursts_add_module(const struct moved_code_head *head, uint64_t bias)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    modules[head->module] = (struct module){head, (const void *)(bias + head->blocks)};
}

static const struct module *module_of(uint32_t block)
{
    const struct module *module = modules;
    while (!module->head || block - module->head->first_block >= module->head->block_count)
        module++;
    return module;
}

static const struct moved_block *block_at(uint32_t block)
{
    const struct module *module = module_of(block);
    return &module->blocks[block - module->head->first_block];
}

static bool loop_holds(uint32_t header, uint32_t block)
{
    uint32_t loop = block_at(block)->loop;
    while (loop != header && loop != SKELETON_NONE)
        loop = block_at(loop)->outer;
    return loop == header;
}

/* Logging */

static int32_t depth_of(const struct stream *stream)
{
    return MAX(stream->calls_end, 0) / (int32_t)sizeof(struct open_call_site);
}

static const struct open_call_site *call_at(const struct stream *stream, int32_t depth)
{
    return &watch_of(stream)->calls[(uint32_t)depth % CALL_RING];
}

static void log_calls(struct stream *stream)
{
    const int32_t depth = depth_of(stream);
    for (int32_t at = MAX(depth - (int32_t)CALL_RING, 0); at < depth; at++)
        streams_append(stream, TAG_FRAME, &call_at(stream, at)->block, 2);
}

static void log_counts(struct stream *stream, uint64_t flags, record_writer write)
{
    struct watch *watch = watch_of(stream);
    if (!watch->counted && !flags)
        return;
    for (uint32_t next = watch->counted; next; next = watch->counters[next - 1].next) {
        struct block_counter *counter = &watch->counters[next - 1];
        const uint64_t values[] = {next - 1, block_count(counter)};
        counter->given = counter->left = 0;
        watch->skipped_work += values[1] * block_at(next - 1)->work;
        watch->work += WORK_OF_COUNT;
        write(stream, TAG_COUNT, values, 2);
    }
    watch->counted = 0;
    write(stream, TAG_GAP, (const uint64_t[]){flags | watch->flags}, 1);
    watch->flags &= GAP_UNWANTED;
}

void bursts_mark_unwatched(struct stream *stream)
{
    log_calls(stream);
    streams_append(stream, TAG_UNWATCHED, NULL, 0);
}

void bursts_end_thread(struct stream *stream, record_writer write)
{
    log_counts(stream, 0, write);
    watch_of(stream)->scope_count = 0;
    stream->calls_end = 0;
    stream->in_gap = false;
}

/* Scopes */

static struct watched_scope *top_scope(const struct stream *stream)
{
    struct watch *watch = watch_of(stream);
    return watch->scope_count ? &watch->scopes[watch->scope_count - 1] : NULL;
}

static void pop_scope(struct stream *stream)
{
    if (top_scope(stream)->is_root)
        log_counts(stream, GAP_ENDS_ROOT, streams_append);
    watch_of(stream)->scope_count--;
}

static void pop_frames_from(struct stream *stream, int32_t depth)
{
    while (top_scope(stream) && top_scope(stream)->depth >= depth)
        pop_scope(stream);
}

static bool is_still_exact(void)
{
    return atomic_load_explicit(&channel->exact_work, memory_order_relaxed) > 0;
}

static bool is_frugal(const struct watch *watch)
{
    return watch->work > LAVISH_WORK + watch->skipped_work / GAP_RATIO && !is_still_exact();
}

static uint32_t most_calls(const struct watch *watch)
{
    return is_frugal(watch) ? MOST_FRUGAL_CALLS : MOST_CALLS;
}

/* A recursion has one context for all its depths. */
static uint32_t context_of(const struct stream *stream, uint32_t block, bool is_loop)
{
    const struct watch *watch = watch_of(stream);
    const uint32_t count = watch->scope_count;
    if (is_frugal(watch))
        return (uint32_t)hash_word(is_loop, block);
    for (uint32_t back = 1; !is_loop && back <= MIN(count, RECURSION_SEARCH); back++)
        if (watch->scopes[count - back].block == block && !watch->scopes[count - back].is_loop)
            return watch->scopes[count - back].context;
    const int32_t depth = depth_of(stream);
    const uint64_t call = depth && !is_loop ? call_at(stream, depth - 1)->block : is_loop;
    return (uint32_t)hash_word(count ? top_scope(stream)->context : 0, call << 32 | block);
}

static uint16_t *visits_of(struct watch *watch, uint32_t context)
{
    return &watch->visits[context % (1U << CONTEXT_BITS)];
}

static struct watched_scope *push_scope(struct stream *stream, uint32_t block, bool is_loop)
{
    struct watch *watch = watch_of(stream);
    const struct watched_scope *outer = top_scope(stream);
    const uint32_t context = context_of(stream, block, is_loop);
    uint16_t *visits = visits_of(watch, context);
    if (!is_still_exact() && *visits < UINT16_MAX)
        watch->news += (*visits)++ == 0;
    const bool inherits = outer ? outer->is_wanted : stream->number && leader != LEADER_IS_UNWANTED;
    /* A stack that is too deep forgets its outer scopes, which then count as new visits. */
    watch->scope_count %= MOST_WATCHED_SCOPES;
    watch->scopes[watch->scope_count++] = (struct watched_scope){
        .block = block,
        .depth = depth_of(stream),
        .context = context,
        .visits = *visits,
        .news = watch->news,
        .calm = CALM_ITERATIONS,
        .work = watch->work,
        .is_loop = is_loop,
        .is_wanted = !channel->is_narrowed || inherits || (block_at(block)->flags & BLOCK_WANTED),
    };
    return top_scope(stream);
}

static void add_work(struct stream *stream, uint32_t block)
{
    watch_of(stream)->work += block_at(block)->work;
    if (is_still_exact())
        atomic_fetch_sub_explicit(&channel->exact_work, block_at(block)->work,
                                  memory_order_relaxed);
}

/* Changing copies */

/* `root` is NULL outside gaps. */
static void set_gap(struct stream *stream, const struct watched_scope *root)
{
    stream->in_gap = root != NULL;
    if (root)
        watch_of(stream)->flags = root->is_wanted ? 0 : watch_of(stream)->flags | GAP_UNWANTED;
    if (stream->number)
        return;
    const bool skips_calls =
        root && (!root->is_loop || block_at(root->block)->flags & BLOCK_HEADS_CALLS);
    leader = !skips_calls ? LEADER_WATCHES : root->is_wanted ? LEADER_SKIPS : LEADER_IS_UNWANTED;
}

static void go_counting(struct stream *stream, struct stop *stop, uint32_t block)
{
    top_scope(stream)->is_root = true;
    set_gap(stream, top_scope(stream));
    stop->goes_on_at = (uintptr_t)module_of(block)->head + block_at(block)->counting;
}

static void go_logging(struct stream *stream, struct stop *stop, uint32_t block)
{
    set_gap(stream, NULL);
    streams_order();
    log_calls(stream);
    streams_append(stream, TAG_FRAME, (const uint64_t[]){block, stop->registers[REGISTER_RSP]}, 2);
    streams_append(stream, TAG_RESUME, stop->registers, MACHINE_REGISTERS);
    stop->goes_on_at = (uintptr_t)module_of(block)->head + block_at(block)->logging;
}

bool bursts_stay_in_gap(struct stream *stream)
{
    const struct watched_scope *root = top_scope(stream);
    stream->in_gap = depth_of(stream) || !root || !root->leader || root->leader == leader;
    return stream->in_gap;
}

/* Checkpoints of the logging copy */

static void enter(struct stream *stream, struct stop *stop, uint32_t block)
{
    pop_frames_from(stream, depth_of(stream));
    /* A library that was called in a gap may call back after a burst. */
    if (top_scope(stream) && top_scope(stream)->is_root) {
        go_counting(stream, stop, block);
        return;
    }
    const uint8_t follows = stream->number && !depth_of(stream) ? leader : 0;
    struct watched_scope *call = push_scope(stream, block, false);
    if (call->is_wanted && call->visits <= most_calls(watch_of(stream)) &&
        follows != LEADER_SKIPS) {
        set_gap(stream, NULL);
        add_work(stream, block);
        return;
    }
    call->leader = follows;
    streams_append(stream, TAG_SKIP_CALL, &stop->registers[REGISTER_RSP], 1);
    go_counting(stream, stop, block);
}

static bool has_seen_enough(const struct watch *watch, const struct watched_scope *loop)
{
    uint32_t fewest = block_at(loop->block)->flags & BLOCK_HEADS_INNERMOST
                          ? FEWEST_INNERMOST_ITERATIONS
                          : FEWEST_ITERATIONS;
    const uint32_t least = fewest / 4;
    fewest >>= loop->bursts > 0;
    for (uint32_t step = VISITS_STEP; step < loop->visits && fewest > least; step *= 4)
        fewest /= 2;
    const bool is_cheap = !loop->bursts && loop->iterations < LONGER_IF_CHEAP * fewest &&
                          (watch->work - loop->work + 1) * MAX(loop->visits, 1) < CHEAP_BURST;
    return loop->iterations >= (is_frugal(watch) ? fewest : MOST_ITERATIONS) ||
           (loop->iterations >= fewest && loop->calm >= CALM_ITERATIONS && !is_cheap);
}

static void iterate(struct stream *stream, struct stop *stop, uint32_t header)
{
    struct watch *watch = watch_of(stream);
    const int32_t depth = depth_of(stream);
    struct watched_scope *loop;
    /* No record may be written here, so this does not end roots. The checkpoints before it have. */
    while ((loop = top_scope(stream)) &&
           (loop->depth > depth ||
            (loop->depth == depth && loop->is_loop && !loop_holds(loop->block, header))))
        watch->scope_count--;
    if (!loop || !loop->is_loop || loop->depth != depth || loop->block != header)
        loop = push_scope(stream, header, true);
    if (is_still_exact() && loop->is_wanted) {
        loop->work = watch->work;
        add_work(stream, header);
        return;
    }
    loop->calm = loop->news == watch->news ? loop->calm + 1 : 0;
    loop->news = watch->news;
    if (loop->is_wanted && !has_seen_enough(watch, loop)) {
        loop->iterations++;
        add_work(stream, header);
        return;
    }
    loop->work = watch->work - loop->work;
    /* The import's work for a gap is about that for an iteration. */
    add_work(stream, header);
    streams_append(stream, TAG_SKIP_LOOP, (const uint64_t[]){header}, 1);
    go_counting(stream, stop, header);
}

static void drop_unwound_calls(struct stream *stream, uint64_t stack_pointer)
{
    int32_t depth = depth_of(stream);
    while (depth && call_at(stream, depth - 1)->stack_pointer <= stack_pointer)
        depth--;
    stream->calls_end = depth * (int32_t)sizeof(struct open_call_site);
}

/* Checkpoints of the counting copy */

static bool is_time_to_look(const struct watch *watch, const struct watched_scope *root)
{
    uint64_t skipped = 0;
    for (uint32_t next = watch->counted; next; next = watch->counters[next - 1].next)
        skipped += (uint64_t)block_count(&watch->counters[next - 1]) * block_at(next - 1)->work;
    return skipped >> MIN(root->bursts, 32) >= MAX(root->work, CHEAP_BURST) * GAP_RATIO;
}

/* Counts the block that has stopped, and lets it run `more` times before it stops again. */
static void count_on(struct stream *stream, uint32_t block, uint32_t more)
{
    struct watch *watch = watch_of(stream);
    struct block_counter *counter = &watch->counters[block];
    if (counter->given >= LONGEST_COUNT)
        log_counts(stream, 0, streams_append);
    if (!counter->given) {
        counter->next = watch->counted;
        watch->counted = block + 1;
    }
    counter->given += 1 + more;
    counter->left = more;
}

static bool is_unseen(const struct watch *watch, uint32_t block)
{
    return !watch->counters[block].watched && (block_at(block)->flags & BLOCK_MATTERS);
}

/* Whether a block has never been watched; or, outside what was asked for, is a way into that. */
static bool starts_burst(struct stream *stream, const struct watched_scope *root, uint32_t block)
{
    struct watch *watch = watch_of(stream);
    const uint16_t flags = block_at(block)->flags;
    if (root->is_wanted)
        return is_unseen(watch, block) &&
               (!is_frugal(watch) || watch->counters[block].given >= COLD_RUNS);
    if (!(flags & BLOCK_WANTED))
        return false;
    const bool is_too_frequent = *visits_of(watch, context_of(stream, block, false)) > MOST_CALLS;
    watch->flags |= is_too_frequent ? GAP_HAS_WANTED : 0;
    return !is_too_frequent;
}

static void counter_ran_out(struct stream *stream, struct stop *stop, uint32_t block)
{
    struct watch *watch = watch_of(stream);
    struct block_counter *counter = &watch->counters[block];
    const int32_t depth = depth_of(stream);
    counter->left = 0;
    struct watched_scope *root;
    while ((root = top_scope(stream)) && (!root->is_root || root->depth > depth))
        pop_scope(stream);
    if (!root) {
        go_logging(stream, stop, block);
        return;
    }
    set_gap(stream, root);

    const bool is_new = starts_burst(stream, root, block);
    const bool in_root = root->is_loop && root->depth == depth;
    const bool iterates = in_root && root->block == block;
    const bool looks = iterates && root->is_wanted && is_time_to_look(watch, root);
    if (!is_new && !looks && (!in_root || loop_holds(root->block, block))) {
        const bool is_cold = root->is_wanted && is_unseen(watch, block);
        count_on(stream, block,
                 iterates  ? MIN(counter->given / 3, LONGEST_COUNT)
                 : is_cold ? COLD_RUNS
                           : LONGEST_COUNT);
        return;
    }
    log_counts(stream, in_root ? GAP_ENDS_ROOT : 0, streams_append);
    if (in_root && !loop_holds(root->block, block)) {
        watch->scope_count--;
    } else if (in_root) {
        root->is_root = false;
        root->work = watch->work - (looks ? 0 : root->work);
        root->iterations = looks ? 1 : root->iterations;
        root->bursts += looks;
    } else {
        push_scope(stream, block, false);
        add_work(stream, block);
    }
    go_logging(stream, stop, block);
}

static __attribute__((used)) void take_checkpoint(struct stop *stop)
{
    struct stream *stream = streams_own();
    const uint32_t block = (uint32_t)(stop->number / CHECKPOINT_KINDS);
    const enum checkpoint_kind kind = (enum checkpoint_kind)(stop->number % CHECKPOINT_KINDS);
    stop->registers[REGISTER_RSP] = (uintptr_t)&stop->number + RED_ZONE_AND_NUMBER;
    if (kind == CHECKPOINT_CATCH || kind == CHECKPOINT_COUNTED_CATCH)
        drop_unwound_calls(stream, stop->registers[REGISTER_RSP]);

    if (kind == CHECKPOINT_ENTER) {
        enter(stream, stop, block);
    } else if (kind == CHECKPOINT_ITERATE) {
        iterate(stream, stop, block);
    } else if (kind == CHECKPOINT_COUNTER) {
        counter_ran_out(stream, stop, block);
    } else if (kind != CHECKPOINT_COUNTED_CATCH) {
        pop_frames_from(stream, depth_of(stream) + 1);
        set_gap(stream, NULL);
    }
}

/* It pushes the registers in the order of their encodings, with a spare word for %rsp. */
__asm__(
    ".pushsection .text\n"
    ".globl bursts_checkpoint\n"
    ".hidden bursts_checkpoint\n"
    ".type bursts_checkpoint, @function\n"
    "bursts_checkpoint:\n"
    "    pushfq\n"
    "    .irp name, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rax, rbx, rdx, rcx, rax\n"
    "    push %\\name\n"
    "    .endr\n"
    "    mov %rsp, %rdi\n"
    "    mov %rsp, %rbx\n"
    "    and $-16, %rsp\n"
    "    call take_checkpoint\n"
    "    mov %rbx, %rsp\n"
    "    .irp name, rax, rcx, rdx, rbx, rbp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15\n"
    "    pop %\\name\n"
    "    .endr\n"
    "    popfq\n"
    "    ret $136\n"
    ".size bursts_checkpoint, . - bursts_checkpoint\n"
    ".popsection\n");
