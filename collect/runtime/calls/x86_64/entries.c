/*
 * Finds the node of a patched function that is being entered. Returns are not seen, so a context is
 * what the machine's stack holds, whether a burst walks all of it or only up to the caller. That is
 * why a sampled tree has no node that the complete one lacks.
 */
#include "collect/runtime/calls/x86_64/patch.h"

#ifdef __x86_64__

#include "base/hash.h"
#include "collect/runtime/calls/guard.h"
#include "collect/runtime/calls/recorder.h"
#include "collect/runtime/calls/x86_64/frames.h"

/* A return address. Its rule's `function` is 0 unless that is patched. */
struct call_site {
    struct pool_key key;
    struct frame_rule rule;
};

/* A frame, as it is while it makes a call. */
struct cursor {
    uintptr_t code;
    uintptr_t stack_pointer;
    uintptr_t frame_pointer;
    bool at_signal; /* a walk has ended where the kernel called a handler */
};

struct patched_frame {
    uintptr_t top;
    uintptr_t function;
    struct call_node *node;
};

struct walker {
    struct recorder *recorder;
    struct pool_table *sites;
    unsigned unloads;
    volatile bool is_busy;

    /* The stack as of the last call of this burst. What has not returned since is still right. */
    struct patched_frame *path;
    size_t depth;
    size_t capacity;
};

struct site_search {
    struct walker *walker;
    uintptr_t code;
    const struct call_site *found;
};

static void add_site(void *state)
{
    struct site_search *search = state;
    struct walker *walker = search->walker;
    struct call_site *site =
        (struct call_site *)pool_add(&walker->recorder->pool, &walker->sites,
                                     (struct pool_key){search->code, NULL}, sizeof *site);
    if (!site)
        return;
    site->rule = frame_rule_at(search->code);
    if (site->rule.function && !patch_is_at(site->rule.function)) {
        const uintptr_t owner = frame_owner_of_cold_part(site->rule.function);
        site->rule.function = patch_is_at(owner) ? owner : 0;
    }
    search->found = site;
}

__attribute__((noinline)) static const struct call_site *learn_site(struct walker *walker,
                                                                    uintptr_t code)
{
    static const struct call_site unknown;
    struct site_search search = {walker, code, &unknown};
    guarded(add_site, &search);
    return search.found;
}

static inline uintptr_t word_at(uintptr_t base, int32_t offset)
{
    return *(const uintptr_t *)(base + (uintptr_t)offset); /* NOLINT(performance-no-int-to-ptr) */
}

/* Moves to the caller of the next patched function, and returns that function; or 0 at the end. */
static inline uintptr_t step_out(struct walker *walker, struct cursor *cursor)
{
    for (;;) {
        const struct call_site *site =
            (struct call_site *)pool_find(walker->sites, cursor->code, NULL);
        const struct frame_rule *rule = &(site ? site : learn_site(walker, cursor->code))->rule;
        uintptr_t top = 0;
        if (rule->top == TOP_FROM_SP)
            top = cursor->stack_pointer + (uintptr_t)rule->top_offset;
        else if (rule->top == TOP_FROM_BP)
            top = cursor->frame_pointer + (uintptr_t)rule->top_offset;
        else if (rule->top == TOP_SAVED)
            top = word_at(cursor->frame_pointer, rule->top_offset);
        if (top <= cursor->stack_pointer) {
            cursor->at_signal = rule->top == TOP_SIGNAL;
            return 0;
        }
        if (rule->bp != BP_KEPT)
            cursor->frame_pointer =
                word_at(rule->bp == BP_AT_BP ? cursor->frame_pointer : top, rule->bp_offset);
        cursor->code = word_at(top, -(int32_t)sizeof(uintptr_t));
        cursor->stack_pointer = top;
        if (rule->function)
            return rule->function;
    }
}

static inline struct cursor caller_of(const struct patched_entry *entry)
{
    return (struct cursor){entry->return_address, (uintptr_t)(entry + 1), entry->frame_pointer,
                           false};
}

static uint64_t signature_of(struct walker *walker, const struct patched_entry *entry)
{
    struct cursor cursor = caller_of(entry);
    uint64_t signature = 0;
    uint64_t depth = walker->recorder->schedule.settings->signature_depth;
    for (uintptr_t function = entry->stub->function; function;) {
        signature = hash_word(signature, function);
        function = --depth ? step_out(walker, &cursor) : 0;
    }
    return signature;
}

static void grow_path(void *state)
{
    struct walker *walker = state;
    struct patched_frame *larger =
        pool_grow(&walker->recorder->pool, walker->path, sizeof *walker->path, &walker->capacity);
    if (larger)
        walker->path = larger;
}

static inline bool push(struct walker *walker, uintptr_t top, uintptr_t function,
                        struct call_node *node)
{
    if (walker->depth == walker->capacity)
        guarded(grow_path, walker);
    if (walker->depth == walker->capacity)
        return false;
    walker->path[walker->depth++] = (struct patched_frame){top, function, node};
    return true;
}

/* Makes the path from the whole stack, and returns the caller's node. */
__attribute__((noinline)) static struct call_node *walk_stack(struct walker *walker,
                                                              const struct patched_entry *entry)
{
    struct call_tree *tree = &walker->recorder->tree;
    struct cursor cursor = caller_of(entry);
    walker->depth = 0;
    for (uintptr_t function; (function = step_out(walker, &cursor));) {
        if (!push(walker, cursor.stack_pointer, function, NULL)) {
            walker->depth = 0;
            return &tree->outside;
        }
    }
    struct call_node *node = &tree->root;
    for (size_t at = walker->depth; at-- > 0;)
        node = walker->path[at].node = call_tree_child(tree, node, walker->path[at].function);
    for (size_t inner = 0, outer = walker->depth; inner + 1 < outer--; inner++) {
        const struct patched_frame swapped = walker->path[inner];
        walker->path[inner] = walker->path[outer];
        walker->path[outer] = swapped;
    }
    schedule_note_walk(&walker->recorder->schedule, walker->depth);
    return node;
}

static inline struct call_node *node_of_caller(struct walker *walker,
                                               const struct patched_entry *entry)
{
    struct cursor cursor = caller_of(entry);
    const uintptr_t caller = step_out(walker, &cursor);
    for (; walker->depth; walker->depth--) {
        const struct patched_frame *last = &walker->path[walker->depth - 1];
        if (last->top == cursor.stack_pointer && last->function == caller)
            return last->node;
    }
    return walk_stack(walker, entry);
}

static inline void see(struct walker *walker, const struct patched_entry *entry)
{
    struct schedule *schedule = &walker->recorder->schedule;
    if (!schedule_is_bursting(schedule)) {
        if (!schedule_is_due(schedule) ||
            !schedule_take_sample(schedule, signature_of(walker, entry)))
            return;
        walker->depth = 0;
    }
    const uintptr_t function = entry->stub->function;
    struct call_node *node =
        call_tree_child(&walker->recorder->tree, node_of_caller(walker, entry), function);
    push(walker, (uintptr_t)(entry + 1), function, node);
    call_node_count(node, schedule_take_call(schedule));
}

static struct call_node *node_in_handler(struct walker *walker, struct cursor *cursor,
                                         uintptr_t function)
{
    struct call_tree *tree = &walker->recorder->tree;
    if (!function)
        return &tree->root;
    return call_tree_child(tree, node_in_handler(walker, cursor, step_out(walker, cursor)),
                           function);
}

/*
 * A handler that has interrupted see() must leave the path alone, so it walks its own few frames at
 * every call. Returns false if this is no handler: one has jumped out, and see() will never end.
 */
__attribute__((noinline)) static bool see_in_handler(struct walker *walker,
                                                     const struct patched_entry *entry)
{
    struct cursor cursor = caller_of(entry);
    while (step_out(walker, &cursor))
        continue;
    if (!cursor.at_signal)
        return runtime_is_inside();
    const struct schedule *schedule = &walker->recorder->schedule;
    cursor = caller_of(entry);
    if (schedule_is_bursting(schedule))
        call_node_count(node_in_handler(walker, &cursor, entry->stub->function), schedule->weight);
    return true;
}

static void prepare_walker(void *state)
{
    struct recorder *recorder = state;
    if (!recorder->walker)
        recorder->walker = pool_take(&recorder->pool, sizeof *recorder->walker);
    if (!recorder->walker)
        return;
    recorder->walker->recorder = recorder;
    recorder->walker->unloads = recorder->unloads;
    pool_clear(recorder->walker->sites);
}

void entries_see(const struct patched_entry *entry)
{
    struct recorder *recorder = recorder_own();
    if (recorder && (!recorder->walker || recorder->walker->unloads != recorder->unloads))
        guarded(prepare_walker, recorder);
    struct walker *walker = recorder ? recorder->walker : NULL;
    if (!walker)
        return;
    if (walker->is_busy) {
        if (see_in_handler(walker, entry))
            return;
        walker->depth = 0;
    }
    walker->is_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    see(walker, entry);
    atomic_signal_fence(memory_order_seq_cst);
    walker->is_busy = false;
}

#endif
