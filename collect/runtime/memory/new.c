/*
 * C++'s allocation functions. libstdc++'s call malloc(), which logs the block. Those of jemalloc,
 * tcmalloc and their kin do not, so a block that has not been logged on return is logged here.
 */
#include "collect/runtime/memory/blocks.h"
#include "collect/runtime/next.h"

/* Any further arguments are an alignment, a size or a tag, and are passed on as words. */
typedef void *(*new_function)(size_t size, uintptr_t second, uintptr_t third);
typedef void (*delete_function)(void *block, uintptr_t second, uintptr_t third);

static atomic_bool bypasses_malloc;

/* It holds nothing while `real` runs, which may throw. */
static void *allocate(new_function real, size_t size, uintptr_t second, uintptr_t third)
{
    const uint64_t before = blocks_allocation_count();
    void *block = real(size, second, third);
    struct thread *thread = block && blocks_allocation_count() == before ? runtime_enter() : NULL;
    if (thread) {
        if (!bypasses_malloc)
            bypasses_malloc = true;
        blocks_log_malloc(thread, (uintptr_t)block, size);
        runtime_leave(thread);
    }
    return block;
}

static void release(delete_function real, void *block, uintptr_t second, uintptr_t third)
{
    struct thread *thread = block && bypasses_malloc ? runtime_enter() : NULL;
    if (thread)
        blocks_log_free(thread, (uintptr_t)block);
    real(block, second, third);
    if (thread)
        runtime_leave(thread);
}

#define DEFINE_NEW(name, symbol)                                                         \
    EXPORTED void *name(size_t size, uintptr_t second, uintptr_t third) __asm__(symbol); \
    void *name(size_t size, uintptr_t second, uintptr_t third)                           \
    {                                                                                    \
        return allocate((new_function)NEXT_NAMED(symbol), size, second, third);          \
    }

#define DEFINE_DELETE(name, symbol)                                                     \
    EXPORTED void name(void *block, uintptr_t second, uintptr_t third) __asm__(symbol); \
    void name(void *block, uintptr_t second, uintptr_t third)                           \
    {                                                                                   \
        release((delete_function)NEXT_NAMED(symbol), block, second, third);             \
    }

/* Each comes for one object and for an array. In these names, size_t is an unsigned long. */
#define DEFINE_NEWS(name, suffix) \
    DEFINE_NEW(name, "_Znwm" suffix) DEFINE_NEW(name##_array, "_Znam" suffix)
#define DEFINE_DELETES(name, suffix) \
    DEFINE_DELETE(name, "_ZdlPv" suffix) DEFINE_DELETE(name##_array, "_ZdaPv" suffix)

DEFINE_NEWS(new_plain, "")
DEFINE_NEWS(new_nothrow, "RKSt9nothrow_t")
DEFINE_NEWS(new_aligned, "St11align_val_t")
DEFINE_NEWS(new_aligned_nothrow, "St11align_val_tRKSt9nothrow_t")
DEFINE_DELETES(delete_plain, "")
DEFINE_DELETES(delete_sized, "m")
DEFINE_DELETES(delete_nothrow, "RKSt9nothrow_t")
DEFINE_DELETES(delete_aligned, "St11align_val_t")
DEFINE_DELETES(delete_sized_aligned, "mSt11align_val_t")
DEFINE_DELETES(delete_aligned_nothrow, "St11align_val_tRKSt9nothrow_t")
