/*
 * Finds the node of a patched function that is being entered. Returns are not hooked, so the
 * context comes from unwinding the call stack, whether fully or only up to the caller. Therefore a
 * sampled tree has no node that the complete one lacks.
 */
#include "collect/runtime/calls/x86_64/patch.h"

#ifdef __x86_64__

#include "base/hash.h"
#include "collect/runtime/calls/guard.h"
#include "collect/runtime/calls/recorder.h"
#include "collect/runtime/calls/x86_64/frames.h"

/* A return address. Its rule's `function` is 0 unless that is patched. */
struct call_site {
    struct call_arena_key key;
    struct frame_rule rule;
};

/* The unwinder's registers for a frame, at the call that it is making. */
struct cursor {
    uintptr_t code;
    uintptr_t stack_pointer;
    uintptr_t frame_pointer;
    bool at_signal; /* unwinding stopped at a signal frame */
};

struct patched_frame {
    uintptr_t cfa;
    uintptr_t function;
    struct call_node *node;
};

struct unwinder {
    struct recorder *recorder;
    struct call_arena_table *sites;
    unsigned unloads;
    volatile bool is_busy;

    /* The call stack at the last call of this burst. Frames that have not returned are valid. */
    struct patched_frame *path;
    size_t depth;
    size_t capacity;
};

struct site_search {
    struct unwinder *unwinder;
    uintptr_t code;
    const struct call_site *found;
};

static void add_site(void *state)
{
    struct site_search *search = state;
    struct unwinder *unwinder = search->unwinder;
    struct call_site *site = (struct call_site *)call_arena_add(
        &unwinder->recorder->arena, &unwinder->sites, (struct call_arena_key){search->code, NULL},
        sizeof *site);
    if (!site)
        return;
    site->rule = frame_rule_at(search->code);
    if (site->rule.function && !patch_is_at(site->rule.function)) {
        const uintptr_t owner = frame_owner_of_cold_part(site->rule.function);
        site->rule.function = patch_is_at(owner) ? owner : 0;
    }
    search->found = site;
}

__attribute__((noinline)) static const struct call_site *learn_site(struct unwinder *unwinder,
                                                                    uintptr_t code)
{
    static const struct call_site unknown;
    struct site_search search = {unwinder, code, &unknown};
    guarded(add_site, &search);
    return search.found;
}

static inline uintptr_t word_at(uintptr_t base, int32_t offset)
{
    return *(const uintptr_t *)(base + (uintptr_t)offset); /* NOLINT(performance-no-int-to-ptr) */
}

/* Moves to the caller of the next patched function, and returns that function; or 0 at the end. */
static inline uintptr_t unwind_one(struct unwinder *unwinder, struct cursor *cursor)
{
    for (;;) {
        const struct call_site *site =
            (struct call_site *)call_arena_find(unwinder->sites, cursor->code, NULL);
        const struct frame_rule *rule = &(site ? site : learn_site(unwinder, cursor->code))->rule;
        uintptr_t cfa = 0;
        if (rule->cfa == CFA_FROM_SP)
            cfa = cursor->stack_pointer + (uintptr_t)rule->cfa_offset;
        else if (rule->cfa == CFA_FROM_BP)
            cfa = cursor->frame_pointer + (uintptr_t)rule->cfa_offset;
        else if (rule->cfa == CFA_SAVED)
            cfa = word_at(cursor->frame_pointer, rule->cfa_offset);
        if (cfa <= cursor->stack_pointer) {
            cursor->at_signal = rule->cfa == CFA_SIGNAL;
            return 0;
        }
        if (rule->bp != BP_KEPT)
            cursor->frame_pointer =
                word_at(rule->bp == BP_AT_BP ? cursor->frame_pointer : cfa, rule->bp_offset);
        cursor->code = word_at(cfa, -(int32_t)sizeof(uintptr_t));
        cursor->stack_pointer = cfa;
        if (rule->function)
            return rule->function;
    }
}

static inline struct cursor caller_of(const struct patched_entry *entry)
{
    return (struct cursor){entry->return_address, (uintptr_t)(entry + 1), entry->frame_pointer,
                           false};
}

static uint64_t signature_of(struct unwinder *unwinder, const struct patched_entry *entry)
{
    struct cursor cursor = caller_of(entry);
    uint64_t signature = 0;
    uint64_t depth = unwinder->recorder->schedule.settings->signature_depth;
    for (uintptr_t function = entry->stub->function; function;) {
        signature = hash_word(signature, function);
        function = --depth ? unwind_one(unwinder, &cursor) : 0;
    }
    return signature;
}

static void grow_path(void *state)
{
    struct unwinder *unwinder = state;
    struct patched_frame *larger = call_arena_grow(&unwinder->recorder->arena, unwinder->path,
                                                   sizeof *unwinder->path, &unwinder->capacity);
    if (larger)
        unwinder->path = larger;
}

static inline bool push(struct unwinder *unwinder, uintptr_t cfa, uintptr_t function,
                        struct call_node *node)
{
    if (unwinder->depth == unwinder->capacity)
        guarded(grow_path, unwinder);
    if (unwinder->depth == unwinder->capacity)
        return false;
    unwinder->path[unwinder->depth++] = (struct patched_frame){cfa, function, node};
    return true;
}

/* Rebuilds `path` by unwinding the whole stack, and returns the caller's node. */
__attribute__((noinline)) static struct call_node *walk_stack(struct unwinder *unwinder,
                                                              const struct patched_entry *entry)
{
    struct call_tree *tree = &unwinder->recorder->tree;
    struct cursor cursor = caller_of(entry);
    unwinder->depth = 0;
    for (uintptr_t function; (function = unwind_one(unwinder, &cursor));) {
        if (!push(unwinder, cursor.stack_pointer, function, NULL)) {
            unwinder->depth = 0;
            return &tree->outside;
        }
    }
    struct call_node *node = &tree->root;
    for (size_t at = unwinder->depth; at-- > 0;)
        node = unwinder->path[at].node = call_tree_child(tree, node, unwinder->path[at].function);
    for (size_t inner = 0, outer = unwinder->depth; inner + 1 < outer--; inner++) {
        const struct patched_frame swapped = unwinder->path[inner];
        unwinder->path[inner] = unwinder->path[outer];
        unwinder->path[outer] = swapped;
    }
    schedule_note_walk(&unwinder->recorder->schedule, unwinder->depth);
    return node;
}

static inline struct call_node *node_of_caller(struct unwinder *unwinder,
                                               const struct patched_entry *entry)
{
    struct cursor cursor = caller_of(entry);
    const uintptr_t caller = unwind_one(unwinder, &cursor);
    for (; unwinder->depth; unwinder->depth--) {
        const struct patched_frame *last = &unwinder->path[unwinder->depth - 1];
        if (last->cfa == cursor.stack_pointer && last->function == caller)
            return last->node;
    }
    return walk_stack(unwinder, entry);
}

static inline void count_call(struct unwinder *unwinder, const struct patched_entry *entry)
{
    struct schedule *schedule = &unwinder->recorder->schedule;
    if (!schedule_is_bursting(schedule)) {
        if (!schedule_is_due(schedule) ||
            !schedule_take_sample(schedule, signature_of(unwinder, entry)))
            return;
        unwinder->depth = 0;
    }
    const uintptr_t function = entry->stub->function;
    struct call_node *node =
        call_tree_child(&unwinder->recorder->tree, node_of_caller(unwinder, entry), function);
    push(unwinder, (uintptr_t)(entry + 1), function, node);
    call_node_count(node, schedule_take_call(schedule));
}

static struct call_node *node_in_handler(struct unwinder *unwinder, struct cursor *cursor,
                                         uintptr_t function)
{
    struct call_tree *tree = &unwinder->recorder->tree;
    if (!function)
        return &tree->root;
    return call_tree_child(tree, node_in_handler(unwinder, cursor, unwind_one(unwinder, cursor)),
                           function);
}

/*
 * A signal handler that interrupted count_call() must not change `path`, so it unwinds its own few
 * frames at every call. Returns false outside a handler: then one has longjmped out, and the
 * interrupted count_call() will never resume.
 */
__attribute__((noinline)) static bool count_call_in_handler(struct unwinder *unwinder,
                                                            const struct patched_entry *entry)
{
    struct cursor cursor = caller_of(entry);
    while (unwind_one(unwinder, &cursor))
        continue;
    if (!cursor.at_signal)
        return runtime_is_inside();
    const struct schedule *schedule = &unwinder->recorder->schedule;
    cursor = caller_of(entry);
    if (schedule_is_bursting(schedule))
        call_node_count(node_in_handler(unwinder, &cursor, entry->stub->function),
                        schedule->weight);
    return true;
}

static void prepare_unwinder(void *state)
{
    struct recorder *recorder = state;
    if (!recorder->unwinder)
        recorder->unwinder = call_arena_take(&recorder->arena, sizeof *recorder->unwinder);
    if (!recorder->unwinder)
        return;
    recorder->unwinder->recorder = recorder;
    recorder->unwinder->unloads = recorder->unloads;
    call_arena_clear(recorder->unwinder->sites);
}

void entries_count_call(const struct patched_entry *entry)
{
    struct recorder *recorder = recorder_own();
    if (recorder && (!recorder->unwinder || recorder->unwinder->unloads != recorder->unloads))
        guarded(prepare_unwinder, recorder);
    struct unwinder *unwinder = recorder ? recorder->unwinder : NULL;
    if (!unwinder)
        return;
    if (unwinder->is_busy) {
        if (count_call_in_handler(unwinder, entry))
            return;
        unwinder->depth = 0;
    }
    unwinder->is_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    count_call(unwinder, entry);
    atomic_signal_fence(memory_order_seq_cst);
    unwinder->is_busy = false;
}

#endif
