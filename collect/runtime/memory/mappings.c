/*
 * Memory that the program takes from the kernel itself: anonymous and shared memory while it is
 * writable, and what it adds to the break. Any part can be unmapped or protected, so this file
 * keeps the live ranges, and logs what remains of each.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/vec.h"
#include "collect/runtime/memory/blocks.h"
#include "collect/runtime/next.h"
#include "collect/runtime/stacks/modules.h"
#include "collect/runtime/system.h"

#define CALLER ((uintptr_t)__builtin_return_address(0))

struct range_set {
    struct address_range *ranges; /* in order */
    size_t count;
    size_t capacity;
};

static lock held; /* over the system call too, so that the log has the kernel's order */
static struct range_set live;
static struct range_set reserved; /* not logged, until mprotect() makes it writable */

static struct address_range pages_at(const void *pages, size_t size)
{
    const uintptr_t page = (uintptr_t)getpagesize();
    return (struct address_range){(uintptr_t)pages,
                                  (uintptr_t)pages + (size + page - 1) / page * page};
}

static size_t first_ending_after(const struct range_set *set, uintptr_t address)
{
    size_t at;
    BISECT(at, 0, set->count, set->ranges[at].end <= address);
    return at;
}

static void log_range(struct thread *thread, enum log_kind kind, struct address_range range,
                      uintptr_t former)
{
    blocks_log(thread, &(struct block_event){kind, LOG_SPACE_MAPPED, range.start,
                                             range.end - range.start, .former = former});
}

/* Adds a range, which continues the block at `former` unless that is 0. */
static void add(struct thread *thread, struct range_set *set, struct address_range range,
                uintptr_t former)
{
    if (!pages_extend(&set->ranges, &set->capacity, set->count + 1))
        return;
    const size_t at = first_ending_after(set, range.start);
    memmove(&set->ranges[at + 1], &set->ranges[at], (set->count++ - at) * sizeof range);
    set->ranges[at] = range;
    if (set == &live)
        log_range(thread, former ? LOG_RESIZE : LOG_ALLOCATE, range, former);
}

static struct address_range take(struct range_set *set, size_t at)
{
    const struct address_range range = set->ranges[at];
    memmove(&set->ranges[at], &set->ranges[at + 1], (--set->count - at) * sizeof range);
    return range;
}

/* Removes what lies in the hole, and adds it to `receiver` if there is one. False if nothing did.
 */
static bool cut_out(struct thread *thread, struct range_set *set, struct address_range hole,
                    struct range_set *receiver)
{
    bool was_ours = false;
    for (size_t at; hole.start < hole.end &&
                    (at = first_ending_after(set, hole.start)) < set->count &&
                    set->ranges[at].start < hole.end;) {
        const struct address_range old = take(set, at);
        const bool keeps_head = old.start < hole.start;
        const bool keeps_tail = old.end > hole.end;
        if (keeps_head)
            add(thread, set, (struct address_range){old.start, hole.start}, old.start);
        if (keeps_tail)
            add(thread, set, (struct address_range){hole.end, old.end}, keeps_head ? 0 : old.start);
        if (!keeps_head && !keeps_tail && set == &live)
            log_range(thread, LOG_FREE, old, 0);
        if (receiver)
            add(thread, receiver,
                (struct address_range){MAX(old.start, hole.start), MIN(old.end, hole.end)}, 0);
        was_ours = true;
    }
    return was_ours;
}

/* Ends all that was in a range, which then belongs to `set` unless that is NULL. */
static void replace(struct thread *thread, struct address_range range, struct range_set *set)
{
    cut_out(thread, &live, range, NULL);
    cut_out(thread, &reserved, range, NULL);
    if (set && range.start < range.end)
        add(thread, set, range, 0);
}

/* What the allocator maps is counted as the blocks that it hands out. */
static bool is_allocator(uintptr_t code)
{
    static _Atomic uintptr_t start;
    static _Atomic uintptr_t end;
    if (!end) {
        const struct address_range found = modules_range_of((uintptr_t)NEXT(malloc));
        start = found.start;
        end = found.end;
    }
    return range_holds((struct address_range){start, end}, code);
}

/* NULL if the call is not to be logged. */
static struct thread *begin(uintptr_t caller)
{
    struct thread *thread = runtime_enter();
    if (thread && is_allocator(caller)) {
        runtime_leave(thread);
        return NULL;
    }
    if (thread)
        lock_take(&held);
    return thread;
}

static void end(struct thread *thread)
{
    lock_release(&held);
    runtime_leave(thread);
}

static void note_failure(struct thread *thread, bool wanted_memory, size_t size)
{
    thread->program_errno = errno;
    if (wanted_memory && errno == ENOMEM)
        blocks_log_failure(thread, size);
}

/* Each rank maps the segments of all others on its host, which would count them many times. */
static bool is_in_mpi(const struct thread *thread)
{
    return thread->role == LOG_THREAD_HELPER ||
           (thread->call_count &&
            thread->calls[thread->call_count - 1].content == HOLDS_LIBRARY_CODE);
}

/* Only files in memory have seals: those of memfd_create(), /dev/shm and hugetlbfs. */
static bool maps_memory(const struct thread *thread, int flags, int descriptor)
{
    if (flags & (MAP_STACK | MAP_GROWSDOWN))
        return false;
    return (flags & MAP_ANONYMOUS) || ((flags & MAP_SHARED) && !is_in_mpi(thread) &&
                                       syscall(SYS_fcntl, descriptor, F_GET_SEALS) >= 0);
}

/* With 64-bit offsets the header names this function mmap64, so both names are spelled out. */
EXPORTED void *map_memory(void *hint, size_t size, int protection, int flags, int descriptor,
                          off_t offset) __asm__("mmap");
EXPORTED __typeof__(map_memory) map_memory64 __asm__("mmap64") __attribute__((alias("mmap")));

void *map_memory(void *hint, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    __typeof__(&map_memory) real = NEXT(mmap);
    struct thread *thread = begin(CALLER);
    if (!thread)
        return real(hint, size, protection, flags, descriptor, offset);
    struct range_set *set = protection & PROT_WRITE ? &live : &reserved;
    if (!maps_memory(thread, flags, descriptor))
        set = NULL;
    void *pages = real(hint, size, protection, flags, descriptor, offset);
    if (pages == MAP_FAILED)
        note_failure(thread, set == &live && !(flags & MAP_HUGETLB), size);
    else
        replace(thread, pages_at(pages, size), set);
    end(thread);
    return pages;
}

EXPORTED int munmap(void *pages, size_t size)
{
    __typeof__(&munmap) real = NEXT(munmap);
    struct thread *thread = begin(CALLER);
    const int result = real(pages, size);
    if (!thread)
        return result;
    if (result == 0)
        replace(thread, pages_at(pages, size), NULL);
    else
        note_failure(thread, false, size);
    end(thread);
    return result;
}

/* Memory that becomes read-only, as a JIT's code does, is still held. */
EXPORTED int mprotect(void *pages, size_t size, int protection)
{
    __typeof__(&mprotect) real = NEXT(mprotect);
    struct thread *thread = begin(CALLER);
    const int result = real(pages, size, protection);
    if (!thread)
        return result;
    if (result != 0)
        note_failure(thread, false, size);
    else if (protection & PROT_WRITE)
        cut_out(thread, &reserved, pages_at(pages, size), &live);
    else if (protection == PROT_NONE)
        cut_out(thread, &live, pages_at(pages, size), &reserved);
    end(thread);
    return result;
}

static void log_move(struct thread *thread, struct address_range from, struct address_range to)
{
    const size_t at = first_ending_after(&live, from.start);
    if (at < live.count && live.ranges[at].start == from.start && live.ranges[at].end == from.end) {
        take(&live, at);
        replace(thread, to, NULL);
        add(thread, &live, to, from.start);
    } else if (cut_out(thread, &live, from, NULL)) {
        replace(thread, to, &live);
    } else {
        replace(thread, to, cut_out(thread, &reserved, from, NULL) ? &reserved : NULL);
    }
}

EXPORTED void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *wanted = flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL;
    va_end(rest);

    __typeof__(&mremap) real = NEXT(mremap);
    struct thread *thread = begin(CALLER);
    void *pages = real(old, old_size, size, flags, wanted);
    if (!thread)
        return pages;
    if (pages == MAP_FAILED)
        note_failure(thread, flags & MREMAP_MAYMOVE, size);
    else
        log_move(thread, pages_at(old, old_size), pages_at(pages, size));
    end(thread);
    return pages;
}

/* The break */

static void move_break(struct thread *thread, uintptr_t from, uintptr_t to)
{
    replace(thread, (struct address_range){MIN(from, to), MAX(from, to)}, to > from ? &live : NULL);
}

EXPORTED void *sbrk(intptr_t step)
{
    __typeof__(&sbrk) real = NEXT(sbrk);
    struct thread *thread = step ? begin(CALLER) : NULL;
    void *old = real(step);
    if (!thread)
        return old;
    if (old == MAP_FAILED)
        note_failure(thread, step > 0, (size_t)step);
    else
        move_break(thread, (uintptr_t)old, (uintptr_t)old + (uintptr_t)step);
    end(thread);
    return old;
}

EXPORTED int brk(void *wanted)
{
    __typeof__(&brk) real = NEXT(brk);
    __typeof__(&sbrk) find_break = NEXT(sbrk);
    struct thread *thread = begin(CALLER);
    if (!thread)
        return real(wanted);
    const uintptr_t old = (uintptr_t)find_break(0);
    const int result = real(wanted);
    if (result == 0)
        move_break(thread, old, (uintptr_t)find_break(0));
    else
        note_failure(thread, (uintptr_t)wanted > old, (uintptr_t)wanted - old);
    end(thread);
    return result;
}

/* System V shared memory */

EXPORTED void *shmat(int id, const void *hint, int flags)
{
    __typeof__(&shmat) real = NEXT(shmat);
    struct thread *thread = begin(CALLER);
    void *pages = real(id, hint, flags);
    if (!thread)
        return pages;
    struct shmid_ds segment;
    if (pages == MAP_FAILED)
        note_failure(thread, false, 0);
    else if (shmctl(id, IPC_STAT, &segment) == 0)
        replace(thread, pages_at(pages, segment.shm_segsz),
                (flags & SHM_RDONLY) || is_in_mpi(thread) ? NULL : &live);
    end(thread);
    return pages;
}

EXPORTED int shmdt(const void *pages)
{
    __typeof__(&shmdt) real = NEXT(shmdt);
    struct thread *thread = begin(CALLER);
    const int result = real(pages);
    if (!thread)
        return result;
    const size_t at = first_ending_after(&live, (uintptr_t)pages);
    if (result != 0)
        note_failure(thread, false, 0);
    else if (at < live.count && live.ranges[at].start == (uintptr_t)pages)
        replace(thread, live.ranges[at], NULL);
    end(thread);
    return result;
}

void mappings_forget(void)
{
    held = 0;
    live.count = 0;
}
