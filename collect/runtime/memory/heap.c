/* The malloc family. Fortran's `allocate` comes here, and usually C++'s `new` too. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <stdalign.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/vec.h"
#include "collect/runtime/memory/blocks.h"
#include "collect/runtime/mode.h"
#include "collect/runtime/next.h"
#include "collect/runtime/stacks/modules.h"

/* The allocator behind ours: the C library's, or one that the user preloads or links. */
static struct {
    void *(*malloc)(size_t size);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *block, size_t size);
    void (*free)(void *block);
} next;

/* dlsym() may allocate while it looks for the allocator. It gets this, which is never freed. */
static alignas(max_align_t) char first_memory[8192];
static size_t first_memory_used;

static void *take_first_memory(size_t size)
{
    if (size >= sizeof first_memory - first_memory_used)
        return NULL;
    char *block = first_memory + first_memory_used;
    first_memory_used += (size | (alignof(max_align_t) - 1)) + 1;
    return block;
}

static bool is_first_memory(const void *block)
{
    return (uintptr_t)block - (uintptr_t)first_memory < sizeof first_memory;
}

/* The first call comes before the program has threads. False while the search is under way. */
static inline bool find_allocator(void)
{
    static bool sought;
    if (!sought) {
        sought = true;
        next.malloc = NEXT(malloc);
        next.calloc = NEXT(calloc);
        next.realloc = NEXT(realloc);
        next.free = NEXT(free);
    }
    return next.free != NULL;
}

/*
 * Blocks that libraries allocate on our behalf are not logged, and nor are their frees, which may
 * come much later, as a thread is joined. This set of them has linear probing. Should all a block's
 * probes fail, its free is unmatched.
 */
enum {
    OWN_BLOCK_BITS = 12,
    OWN_PROBES = 8,
    TOMBSTONE = 1
};
static atomic_uintptr_t own_blocks[(1 << OWN_BLOCK_BITS) + OWN_PROBES];

static atomic_uintptr_t *own_slots(const void *block)
{
    return &own_blocks[hash_index((uintptr_t)block, 64 - OWN_BLOCK_BITS)];
}

__attribute__((noinline)) static void own(const void *block)
{
    atomic_uintptr_t *slots = own_slots(block);
    for (size_t at = 0; at < OWN_PROBES; at++) {
        uintptr_t held = slots[at];
        if (held <= TOMBSTONE &&
            atomic_compare_exchange_strong(&slots[at], &held, (uintptr_t)block))
            return;
    }
}

static inline bool disown(const void *block)
{
    atomic_uintptr_t *slots = own_slots(block);
    for (size_t at = 0; at < OWN_PROBES; at++) {
        const uintptr_t held = atomic_load_explicit(&slots[at], memory_order_relaxed);
        if (held == (uintptr_t)block)
            slots[at] = slots[at + 1] ? TOMBSTONE : 0;
        if (!held || held == (uintptr_t)block)
            return held != 0;
    }
    return false;
}

/* Logs what the allocator gave, and leaves the runtime. `thread` may be NULL. */
static inline void *finish(struct thread *thread, void *block, size_t size)
{
    if (!thread) {
        if (block && runtime_is_inside())
            own(block);
        return block;
    }
    if (block) {
        blocks_log_malloc(thread, (uintptr_t)block, size);
    } else if (size) {
        thread->program_errno = errno;
        blocks_log_failure(thread, size);
    }
    runtime_leave(thread);
    return block;
}

static size_t product(size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

EXPORTED void *malloc(size_t size)
{
    if (!find_allocator())
        return take_first_memory(size);
    if (runtime_mode->totals_only)
        return next.malloc(size);
    struct thread *thread = runtime_enter();
    return finish(thread, next.malloc(size), size);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    if (!find_allocator())
        return take_first_memory(product(count, size));
    struct thread *thread = runtime_enter();
    return finish(thread, next.calloc(count, size), product(count, size));
}

THREAD_LOCAL bool heap_is_loading;

struct thread *heap_enter_loader(void)
{
    struct thread *thread = runtime_enter();
    heap_is_loading |= thread != NULL;
    return thread;
}

void heap_leave_loader(struct thread *thread)
{
    if (thread) {
        heap_is_loading = false;
        runtime_leave(thread);
    }
}

EXPORTED void free(void *block)
{
    if (!block || is_first_memory(block) || !find_allocator())
        return;
    if (runtime_mode->totals_only) {
        next.free(block);
        return;
    }
    const bool is_own = disown(block);
    struct thread *thread = is_own ? NULL : runtime_enter();
    if (thread || (heap_is_loading && !is_own))
        blocks_log_free(runtime_thread, (uintptr_t)block);
    next.free(block);
    if (thread)
        runtime_leave(thread);
}

static void *resize_logged(struct thread *thread, void *old, size_t size)
{
    const uintptr_t former = (uintptr_t)old;
    blocks_begin_resize(former);
    void *block = next.realloc(old, size);
    if (block) {
        blocks_log(thread, &(struct block_event){.kind = LOG_RESIZE,
                                                 .address = (uintptr_t)block,
                                                 .size = size,
                                                 .former = former});
    } else if (size == 0) {
        blocks_log(thread,
                   &(struct block_event){.kind = LOG_FREE, .address = former, .former = former});
    } else {
        thread->program_errno = errno;
        blocks_log_failure(thread, size);
    }
    blocks_end_resize(former);
    runtime_leave(thread);
    return block;
}

EXPORTED void *realloc(void *old, size_t size)
{
    if (!old || is_first_memory(old)) {
        void *block = malloc(size);
        if (block && old)
            memcpy(block, old, MIN(size, (size_t)(first_memory + first_memory_used - (char *)old)));
        return block;
    }
    find_allocator();
    if (runtime_mode->totals_only)
        return next.realloc(old, size);
    const bool was_own = disown(old);
    struct thread *thread = runtime_enter();
    if (thread && !was_own)
        return resize_logged(thread, old, size);
    return finish(thread, next.realloc(old, size), size);
}

EXPORTED void *reallocarray(void *old, size_t count, size_t size)
{
    return realloc(old, product(count, size));
}

EXPORTED int posix_memalign(void **result, size_t alignment, size_t size)
{
    struct thread *thread = runtime_enter();
    const int failure = NEXT(posix_memalign)(result, alignment, size);
    finish(thread, failure ? NULL : *result, failure == EINVAL ? 0 : size);
    return failure;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    struct thread *thread = runtime_enter();
    return finish(thread, NEXT(aligned_alloc)(alignment, size), size);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    struct thread *thread = runtime_enter();
    return finish(thread, NEXT(memalign)(alignment, size), size);
}

EXPORTED void *valloc(size_t size)
{
    struct thread *thread = runtime_enter();
    return finish(thread, NEXT(valloc)(size), size);
}

EXPORTED void *pvalloc(size_t size)
{
    struct thread *thread = runtime_enter();
    return finish(thread, NEXT(pvalloc)(size), size);
}

void heap_check_interposed(void)
{
    void *in_use = dlsym(RTLD_DEFAULT, "malloc");
    /* A program without PIE that takes malloc's address has a stub, whose symbol is undefined. */
    Dl_info place;
    const ElfW(Sym) *symbol = NULL;
    if (dladdr1(in_use, &place, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
        symbol->st_shndx != SHN_UNDEF && !range_holds(modules_own_range(), (uintptr_t)in_use)) {
        runtime_warn(true, "%s has a malloc of its own, whose blocks cannot be seen",
                     place.dli_fname);
        process_log((struct log_record){.kind = LOG_HEAP_UNSEEN});
    }
}
