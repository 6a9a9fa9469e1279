#include "collect/runtime/stacks/stack.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>
#include <unwind.h>

#include "base/hash.h"
#include "base/vec.h"
#include "collect/runtime/mode.h"
#include "collect/runtime/next.h"
#include "collect/runtime/stacks/modules.h"
#include "collect/runtime/system.h"

enum {
    /* A deeper stack keeps its inner frames. */
    MAX_DEPTH = 128,
    FIRST_SLOT_COUNT = 256,
    /* libunwind takes about half of this, and naming a new module some more. */
    ROOM_FOR_A_WALK = 16 * 1024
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

/* The ends of the thread's small stacks, where a walk would overflow them. */
static THREAD_LOCAL struct address_range end_of_own_stack;
static THREAD_LOCAL struct address_range end_of_signal_stack;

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
    if (fast_backtrace || runtime_mode->own_stacks)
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

static struct address_range end_of_stack(const void *lowest, size_t size)
{
    return (struct address_range){(uintptr_t)lowest,
                                  (uintptr_t)lowest + MIN(size, ROOM_FOR_A_WALK)};
}

void stack_note_own_end(void)
{
    pthread_attr_t attributes;
    void *lowest;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    if (pthread_attr_getstack(&attributes, &lowest, &size) == 0)
        end_of_own_stack = end_of_stack(lowest, size);
    pthread_attr_destroy(&attributes);
}

EXPORTED int sigaltstack(const stack_t *restrict wanted, stack_t *restrict before)
{
    const int result = NEXT(sigaltstack)(wanted, before);
    if (result == 0 && wanted)
        end_of_signal_stack =
            end_of_stack(wanted->ss_sp, wanted->ss_flags & SS_DISABLE ? 0 : wanted->ss_size);
    return result;
}

static bool has_room_for_walk(void)
{
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return !range_holds(end_of_own_stack, here) && !range_holds(end_of_signal_stack, here);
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
    if (!thread->frames)
        thread->frames = pages_take(sizeof *thread->frames);
    struct frame_table *table = thread->frames;
    const unsigned unloads_now = modules_unloads();
    if (table && table->unloads != unloads_now) {
        pages_release(table->slots, table->slot_count * sizeof *table->slots);
        *table = (struct frame_table){.unloads = unloads_now, .last_id = table->last_id};
    }
    return table;
}

/* Finds a frame, or numbers it; the caller must then log it. Without memory it gives `parent`. */
static frame_id find_frame(struct frame_table *table, frame_id parent, uintptr_t key, bool *is_new)
{
    *is_new = false;
    if (!make_room(table))
        return parent;
    struct frame_slot *slot = slot_of(table, parent, key);
    if (!slot->id) {
        *slot = (struct frame_slot){key, parent, ++table->last_id};
        table->used++;
        *is_new = true;
    }
    return slot->id;
}

static frame_id frame_of(struct thread *thread, size_t depth, frame_id parent, uintptr_t address)
{
    struct frame_slot *last = &thread->frames->path[depth];
    if (last->key == address && last->parent == parent)
        return last->id;
    bool is_new;
    const frame_id id = find_frame(thread->frames, parent, address, &is_new);
    if (is_new) {
        const struct code_place place = modules_locate(address);
        thread_log(thread, &(struct log_record){.kind = LOG_FRAME,
                                                LOG_FIELDS(parent, place.module, place.address)});
    }
    *last = (struct frame_slot){address, parent, id};
    return id;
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

static frame_id log_stack(struct thread *thread, const struct open_call *call)
{
    const struct address_range own_code = modules_own_range();
    void **walked = thread->frames->walked;
    size_t count = walk_stack(walked);
    if (call)
        count = frames_within(call, walked, count);

    frame_id frame = call ? call->frame : 0;
    for (size_t depth = 0; depth < count; depth++) {
        const uintptr_t code = (uintptr_t)walked[count - 1 - depth];
        if (!range_holds(own_code, code))
            frame = frame_of(thread, depth, frame, code);
    }
    return frame;
}

frame_id stack_capture(struct thread *thread)
{
    const struct open_call *call =
        thread->call_count ? &thread->calls[thread->call_count - 1] : NULL;
    frame_id frame = call ? call->frame : 0;
    if (runtime_mode->own_stacks)
        return 0;
    /* What MPI does inside its calls, or on its own threads, is of no use to its user. */
    if ((call && call->content != HOLDS_PROGRAM_CODE) || thread->role == LOG_THREAD_HELPER)
        return frame;

    thread->unwinding = true;
    if (suspensions == 0 && has_room_for_walk() && table_of(thread))
        frame = log_stack(thread, call);
    atomic_store_explicit(&thread->unwinding, false, memory_order_release);
    return frame;
}

frame_id stack_name(struct thread *thread, frame_id parent, const struct call_type *type,
                    uintptr_t code)
{
    struct frame_table *table = table_of(thread);
    bool is_new = false;
    const frame_id id =
        table ? find_frame(table, parent, code ? code : (uintptr_t)type, &is_new) : parent;
    if (is_new) {
        const struct code_place place = code ? modules_locate(code) : (struct code_place){0};
        thread_log(thread,
                   &(struct log_record){.kind = LOG_NAMED_FRAME,
                                        LOG_FIELDS(parent, type->kind, place.module, place.address),
                                        .text = slice_of(type->name)});
    }
    return id;
}

void stack_release(struct thread *thread)
{
    struct frame_table *table = thread->frames;
    if (table)
        pages_release(table->slots, table->slot_count * sizeof *table->slots);
    pages_release(table, sizeof *table);
}

void stack_suspend_unwinding(bool suspend)
{
    suspensions += suspend ? 1 : -1;
}

void stack_forget(void)
{
    suspensions = 0;
    modules_forget();
}
