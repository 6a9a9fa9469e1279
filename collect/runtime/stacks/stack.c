#include "collect/runtime/stacks/stack.h"

#include <dlfcn.h>
#include <unistd.h>
#include <unwind.h>

#include "base/hash.h"
#include "base/vec.h"
#include "collect/runtime/log/budget.h"
#include "collect/runtime/mode.h"
#include "collect/runtime/next.h"
#include "collect/runtime/sanitizers.h"
#include "collect/runtime/stacks/modules.h"
#include "collect/runtime/stacks/python.h"
#include "collect/runtime/stacks/side_stack.h"
#include "collect/runtime/stacks/stack_cache.h"
#include "collect/runtime/timed/io.h"

enum {
    FIRST_SLOT_COUNT = 256
};

struct frame_slot {
    uintptr_t key; /* a return address, a region's body or a call_type */
    frame_id parent;
    frame_id id; /* 0 if the slot is empty */
};

struct frame_table {
    void *walked[MAX_DEPTH];           /* scratch: the program's stacks may be small */
    struct frame_slot path[MAX_DEPTH]; /* the last stack, most of which the next will share */
    unsigned unloads;
    frame_id last_id;
    size_t used;
    size_t slot_count;
    struct frame_slot *slots;
};

typedef int (*backtrace_function)(void **addresses, int capacity);

static _Atomic(backtrace_function) fast_backtrace;
static atomic_int suspensions;
static lock moving_frames; /* held to move any thread's `frames`, or to read another's */

struct walk {
    void **addresses;
    int count;
};

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *context, void *state)
{
    struct walk *walk = state;
    const uintptr_t address = _Unwind_GetIP(context);
    if (address)
        walk->addresses[walk->count++] = memory_at(address);
    return walk->count < MAX_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static size_t walk_stack(void **addresses)
{
    const backtrace_function fast = atomic_load_explicit(&fast_backtrace, memory_order_relaxed);
    struct walk walk = {addresses, 0};
    if (fast)
        walk.count = fast(addresses, MAX_DEPTH);
    else
        _Unwind_Backtrace(take_frame, &walk);
    return walk.count > 0 ? (size_t)walk.count : 0;
}

void stack_load_unwinder(void)
{
    if (!runtime_mode->own_stacks)
        python_prepare();
    if (fast_backtrace || runtime_mode->own_stacks || sanitizers_check_leaks())
        return;
    /* Privately, or its _Unwind functions would take over the program's exceptions. */
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    fast_backtrace = (backtrace_function)next_function_in(library, "unw_backtrace");
}

/* libunwind probes addresses through a pipe, at numbers that a shell would soon reuse. */
EXPORTED int pipe2(int ends[2], int flags)
{
    const int result = NEXT(pipe2)(ends, flags);
    if (result == 0 && runtime_is_inside()) {
        ends[0] = descriptor_move_aside(ends[0]);
        ends[1] = descriptor_move_aside(ends[1]);
    }
    return result;
}

static struct frame_slot *slot_of(const struct frame_table *table, frame_id parent, uintptr_t key)
{
    for (size_t at = hash_word(parent, key);; at++) {
        struct frame_slot *slot = &table->slots[at & (table->slot_count - 1)];
        if (!slot->id || (slot->key == key && slot->parent == parent))
            return slot;
    }
}

static bool make_room(struct frame_table *table)
{
    if (table->used < table->slot_count / 2)
        return true;
    struct frame_slot *old = table->slots;
    const size_t old_count = table->slot_count;
    const size_t count = old_count ? 2 * old_count : FIRST_SLOT_COUNT;
    struct frame_slot *slots = pages_take(count * sizeof *slots);
    if (!slots)
        return false;
    table->slots = slots;
    table->slot_count = count;
    for (size_t at = 0; at < old_count; at++)
        if (old[at].id)
            *slot_of(table, old[at].parent, old[at].key) = old[at];
    pages_release(old, old_count * sizeof *old);
    return true;
}

/* NULL if there is no memory for it. */
static struct frame_table *table_of(struct thread *thread)
{
    if (!thread->frame_table)
        thread->frame_table = pages_take(sizeof *thread->frame_table);
    struct frame_table *table = thread->frame_table;
    const unsigned unloads_now = modules_unloads();
    if (table && table->unloads != unloads_now) {
        pages_release(table->slots, table->slot_count * sizeof *table->slots);
        table->slots = NULL;
        table->used = table->slot_count = 0;
        memset(table->path, 0, sizeof table->path);
        table->unloads = unloads_now;
    }
    return table;
}

static bool make_room_for_frame(struct thread *thread)
{
    const size_t wanted = thread->frame_table->last_id + 2U;
    if (wanted <= thread->frame_capacity)
        return true;
    lock_take(&moving_frames);
    const bool has_room = pages_extend(&thread->frames, &thread->frame_capacity, wanted);
    lock_release(&moving_frames);
    return has_room;
}

/* The slot of a key, which the caller fills if it is empty. NULL if there is no memory for that. */
static struct frame_slot *find_slot(struct thread *thread, frame_id parent, uintptr_t key)
{
    struct frame_table *table = thread->frame_table;
    return make_room(table) && make_room_for_frame(thread) ? slot_of(table, parent, key) : NULL;
}

static frame_id add_frame(struct thread *thread, struct frame frame)
{
    struct frame_table *table = thread->frame_table;
    thread->frames[++table->last_id] = frame;
    return table->last_id;
}

size_t stack_copy_frames(const struct thread *thread, frame_id frame, struct frame *frames,
                         size_t capacity)
{
    size_t count = 0;
    lock_take(&moving_frames);
    for (; frame && frame < thread->frame_capacity && count < capacity; count++) {
        frames[count] = thread->frames[frame];
        frame = frames[count].parent;
    }
    lock_release(&moving_frames);
    return count;
}

/* The frame of an earlier call from `address` that has not returned, or 0. */
static frame_id recursion_of(const struct thread *thread, frame_id frame, uintptr_t address)
{
    while (thread->frames[frame].address && thread->frames[frame].address != address)
        frame = thread->frames[frame].parent;
    return thread->frames[frame].address ? frame : 0;
}

static bool may_add_frame(void)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (budget_left(BUDGET_FRAMES))
        return true;
    if (!atomic_flag_test_and_set(&warned))
        runtime_warn(false, "there are more distinct stacks than the log has room for, so the "
                            "later ones lack their inner frames; raise --log-limit");
    return false;
}

/* Gives `parent` if there is no room for another frame. */
static frame_id frame_of(struct thread *thread, size_t depth, frame_id parent, uintptr_t address)
{
    struct frame_table *table = thread->frame_table;
    struct frame_slot *last = &table->path[depth];
    if (last->key == address && last->parent == parent)
        return last->id;
    struct frame_slot *slot = find_slot(thread, parent, address);
    if (!slot || (!slot->id && !may_add_frame()))
        return parent;
    if (!slot->id) {
        budget_spend(BUDGET_FRAMES, 1);
        table->used++;
        *slot = (struct frame_slot){address, parent, recursion_of(thread, parent, address)};
    }
    if (!slot->id) {
        const struct code_place place = modules_locate(address);
        slot->id = add_frame(thread, (struct frame){address, parent, .place = place});
        thread_log(thread, &(struct log_record){.kind = LOG_FRAME,
                                                LOG_FIELDS(parent, place.module, place.address)});
    }
    *last = *slot;
    return slot->id;
}

static bool is_own_or_via(const struct open_call *call, const void *code)
{
    return range_holds(modules_own_range(), (uintptr_t)code) ||
           range_holds(call->via, (uintptr_t)code);
}

/* How many frames, from the inside, lie within an open call. Its own caller is logged already. */
static size_t frames_within(const struct open_call *call, void *const *walked, size_t count)
{
    size_t at = 0;
    while (at < count && is_own_or_via(call, walked[at]))
        at++;
    while (at < count && !is_own_or_via(call, walked[at]))
        at++;
    /* A whole stack without the call on it is that of the library's own end of the region. */
    return at < count || count == MAX_DEPTH ? at : 0;
}

struct capture {
    struct thread *thread;
    const struct open_call *call; /* the innermost, or NULL */
    uintptr_t here;               /* the frame address of stack_capture() */
    uintptr_t setting;            /* for the cache */
    frame_id frame;
};

static void unwind(void *state)
{
    struct capture *capture = state;
    const struct address_range own_code = modules_own_range();
    void **walked = capture->thread->frame_table->walked;
    size_t count = walk_stack(walked);
    if (capture->call)
        count = frames_within(capture->call, walked, count);
    count = python_splice((uintptr_t *)walked, io_name_formatting((uintptr_t *)walked, count));
    for (size_t depth = 0; depth < count; depth++) {
        const uintptr_t code = (uintptr_t)walked[count - 1 - depth];
        if (!range_holds(own_code, code))
            capture->frame = frame_of(capture->thread, depth, capture->frame, code);
    }
    stack_cache_note(capture->thread, capture->here, capture->setting, capture->frame);
}

__attribute__((noinline)) static frame_id capture_slowly(struct capture capture)
{
    struct thread *thread = capture.thread;
    thread->unwinding = true;
    if (suspensions == 0 && table_of(thread)) {
        if (side_stack_is_needed(thread, capture.here))
            side_stack_run(unwind, &capture);
        else
            unwind(&capture);
    }
    atomic_store_explicit(&thread->unwinding, false, memory_order_release);
    return capture.frame;
}

static uintptr_t lines_of_python(struct thread *thread)
{
    thread->unwinding = true;
    const uintptr_t digest = python_digest();
    atomic_store_explicit(&thread->unwinding, false, memory_order_release);
    return digest;
}

__attribute__((noinline)) frame_id stack_capture(struct thread *thread)
{
    const struct open_call *call =
        thread->call_count ? &thread->calls[thread->call_count - 1] : NULL;
    frame_id frame = call ? call->frame : 0;
    if (runtime_mode->own_stacks)
        return 0;
    /* What MPI does inside its calls, or on its own threads, is of no use to its user. */
    if ((call && call->content != HOLDS_PROGRAM_CODE) || thread->role == LOG_THREAD_HELPER)
        return frame;

    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    const uintptr_t setting =
        (uintptr_t)frame << 42 ^ (python_is_present ? lines_of_python(thread) : 0);
    const frame_id known = stack_cache_find(thread, here, setting);
    return known ? known : capture_slowly((struct capture){thread, call, here, setting, frame});
}

frame_id stack_name(struct thread *thread, frame_id parent, const struct call_type *type,
                    uintptr_t code)
{
    struct frame_table *table = table_of(thread);
    const uintptr_t key = code ? code : (uintptr_t)type;
    struct frame_slot *slot = table ? find_slot(thread, parent, key) : NULL;
    if (slot && !slot->id) {
        budget_spend(BUDGET_FRAMES, 2);
        table->used++;
        const struct code_place place = code ? modules_locate(code) : (struct code_place){0};
        *slot = (struct frame_slot){
            key, parent, add_frame(thread, (struct frame){0, parent, .place = place, type})};
        thread_log(thread,
                   &(struct log_record){.kind = LOG_NAMED_FRAME,
                                        LOG_FIELDS(parent, type->kind, place.module, place.address),
                                        .text = slice_of(type->name)});
    }
    return slot ? slot->id : parent;
}

void stack_release(struct thread *thread)
{
    struct frame_table *table = thread->frame_table;
    if (table)
        pages_release(table->slots, table->slot_count * sizeof *table->slots);
    pages_release(thread->frames, thread->frame_capacity * sizeof *thread->frames);
    pages_release(table, sizeof *table);
    stack_cache_release(thread);
}

void stack_suspend_unwinding(bool suspend)
{
    suspensions += suspend ? 1 : -1;
}

bool stack_unwinding_is_suspended(void)
{
    return suspensions > 0;
}

void stack_forget(void)
{
    suspensions = 0;
    moving_frames = 0;
    side_stack_forget();
    modules_forget();
}
