/*
 * The hooks of -finstrument-functions. They run for inlined functions too, which unwinding would
 * not find, so they keep a shadow stack even between bursts.
 */
#include "base/hash.h"
#include "collect/runtime/calls/guard.h"
#include "collect/runtime/calls/recorder.h"

struct open_function {
    uintptr_t function; /* 0 above the top, and briefly at the top during a push or pop */
    uintptr_t stack_pointer;
    struct call_node *node; /* NULL until a burst needs it */
};

static THREAD_LOCAL struct {
    struct open_function *items;
    size_t count;
    size_t capacity;
} open;

static void grow(void *state)
{
    struct recorder *recorder = state;
    if (!open.capacity && recorder->shadow_stack) {
        open.items =
            memset(recorder->shadow_stack, 0, recorder->shadow_capacity * sizeof *open.items);
        open.capacity = recorder->shadow_capacity;
        return;
    }
    struct open_function *larger =
        call_arena_grow(&recorder->arena, open.items, sizeof *open.items, &open.capacity);
    if (larger)
        recorder->shadow_stack = open.items = larger;
    recorder->shadow_capacity = open.capacity;
}

static bool make_room(void)
{
    struct recorder *recorder = recorder_is_wanted ? recorder_own() : NULL;
    if (recorder)
        guarded(grow, recorder);
    return open.count < open.capacity;
}

static uint64_t signature_of_stack(uint64_t depth)
{
    uint64_t signature = 0;
    for (size_t at = open.count; at-- > 0 && depth-- > 0;)
        signature = hash_word(signature, open.items[at].function);
    return signature;
}

static struct call_node *node_of_stack(struct call_tree *tree)
{
    size_t at = open.count - 1;
    while (at > 0 && !(open.items[at - 1].function && open.items[at - 1].node))
        at--;
    struct call_node *node = at ? open.items[at - 1].node : &tree->root;
    for (; at < open.count; at++)
        if (open.items[at].function)
            node = open.items[at].node = call_tree_child(tree, node, open.items[at].function);
    return node;
}

__attribute__((noinline)) static void count_call(void)
{
    struct recorder *recorder = recorder_own();
    if (!recorder)
        return;
    struct schedule *schedule = &recorder->schedule;
    if (schedule_is_bursting(schedule) ||
        (schedule_is_due(schedule) &&
         schedule_take_sample(schedule, signature_of_stack(schedule->settings->signature_depth))))
        call_node_count(node_of_stack(&recorder->tree), schedule_take_call(schedule));
}

/* The fences keep the stack consistent for a signal handler at every step. */
static inline void push(uintptr_t function, uintptr_t stack_pointer)
{
    const size_t top = open.count++;
    atomic_signal_fence(memory_order_seq_cst);
    struct open_function *item = &open.items[top];
    item->stack_pointer = stack_pointer;
    item->node = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    item->function = function;
    if (--calls_to_skip < 0)
        count_call();
}

static inline void pop(void)
{
    open.items[open.count - 1].function = 0;
    atomic_signal_fence(memory_order_seq_cst);
    open.count--;
}

/* These two are not inlined, so that the hooks themselves need no stack frame. */
__attribute__((noinline)) static void push_on_full_stack(uintptr_t function,
                                                         uintptr_t stack_pointer)
{
    if (make_room())
        push(function, stack_pointer);
}

__attribute__((noinline)) static void pop_through(uintptr_t function)
{
    size_t depth = open.count;
    while (depth > 0 && open.items[depth - 1].function != function)
        depth--;
    while (depth > 0 && open.count >= depth)
        pop();
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-*) */
EXPORTED void __cyg_profile_func_enter(void *function, void *caller);
EXPORTED void __cyg_profile_func_exit(void *function, void *caller);

void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)caller;
    const uintptr_t stack_pointer = (uintptr_t)__builtin_dwarf_cfa();
    if (open.count < open.capacity)
        push((uintptr_t)function, stack_pointer);
    else if (atomic_load_explicit(&recorder_is_wanted, memory_order_relaxed))
        push_on_full_stack((uintptr_t)function, stack_pointer);
}

void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)caller;
    if (open.count == 0)
        return;
    if (open.items[open.count - 1].function == (uintptr_t)function)
        pop();
    else
        pop_through((uintptr_t)function);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-*) */

void hooks_forget_tree(void)
{
    for (size_t at = 0; at < open.count; at++)
        open.items[at].node = NULL;
}

bool hooks_are_open(void)
{
    return open.count > 0;
}

/* A signal handler's frames on a sigaltstack may lie above all of the thread's own. */
static bool is_unwound(const struct open_function *item, uintptr_t stack_pointer)
{
    return !item->function || item->stack_pointer < stack_pointer ||
           item->stack_pointer > open.items[0].stack_pointer;
}

void hooks_unwind_to(uintptr_t stack_pointer, bool by_jump)
{
    while (open.count && is_unwound(&open.items[open.count - 1], stack_pointer))
        pop();
    /* A caller of setjmp() is never inlined, so whatever shares its frame was inlined into it. */
    while (by_jump && open.count > 1 &&
           open.items[open.count - 1].stack_pointer == open.items[open.count - 2].stack_pointer)
        pop();
}
