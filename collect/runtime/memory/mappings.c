/*
 * Anonymous, writable mappings that the program makes itself. Any part of one can be unmapped, so
 * this file keeps the live ones, and logs what remains of each.
 */
#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collect/runtime/memory/blocks.h"
#include "collect/runtime/next.h"
#include "collect/runtime/system.h"

enum {
    FIRST_CAPACITY = 256
};

static struct {
    lock held; /* over the system call too, so that the log has the kernel's order */
    struct address_range *ranges; /* in order */
    size_t count;
    size_t capacity;
} live;

static uintptr_t end_of(uintptr_t start, size_t size)
{
    const uintptr_t page = (uintptr_t)getpagesize();
    return start + (size + page - 1) / page * page;
}

static size_t first_ending_after(uintptr_t address)
{
    size_t low = 0;
    for (size_t high = live.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (live.ranges[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void log_range(struct thread *thread, enum log_kind kind, struct address_range range,
                      uintptr_t former)
{
    blocks_log(thread, &(struct block_event){kind, LOG_SPACE_MAPPED, range.start,
                                             range.end - range.start, .former = former});
}

/* Adds a range, which continues the block at `former` unless that is 0. */
static void add(struct thread *thread, struct address_range range, uintptr_t former)
{
    if (live.count == live.capacity) {
        const size_t capacity = live.capacity ? 2 * live.capacity : FIRST_CAPACITY;
        struct address_range *ranges =
            pages_resize(live.ranges, live.capacity * sizeof range, capacity * sizeof range);
        if (!ranges)
            return;
        live.ranges = ranges;
        live.capacity = capacity;
    }
    const size_t at = first_ending_after(range.start);
    memmove(&live.ranges[at + 1], &live.ranges[at], (live.count++ - at) * sizeof range);
    live.ranges[at] = range;
    log_range(thread, former ? LOG_RESIZE : LOG_ALLOCATE, range, former);
}

static struct address_range take(size_t at)
{
    const struct address_range range = live.ranges[at];
    memmove(&live.ranges[at], &live.ranges[at + 1], (--live.count - at) * sizeof range);
    return range;
}

/* Returns whether the hole was in any of our mappings. */
static bool cut_out(struct thread *thread, struct address_range hole)
{
    bool was_ours = false;
    for (size_t at;
         (at = first_ending_after(hole.start)) < live.count && live.ranges[at].start < hole.end;) {
        const struct address_range old = take(at);
        const bool keeps_head = old.start < hole.start;
        const bool keeps_tail = old.end > hole.end;
        if (keeps_head)
            add(thread, (struct address_range){old.start, hole.start}, old.start);
        if (keeps_tail)
            add(thread, (struct address_range){hole.end, old.end}, keeps_head ? 0 : old.start);
        if (!keeps_head && !keeps_tail)
            log_range(thread, LOG_FREE, old, 0);
        was_ours = true;
    }
    return was_ours;
}

static struct thread *begin(void)
{
    struct thread *thread = runtime_enter();
    if (thread)
        lock_take(&live.held);
    return thread;
}

static void end(struct thread *thread)
{
    lock_release(&live.held);
    runtime_leave(thread);
}

static void note_failure(struct thread *thread, bool wanted_memory, size_t size)
{
    thread->program_errno = errno;
    if (wanted_memory && errno == ENOMEM)
        blocks_log_failure(thread, size);
}

/* With 64-bit offsets the header names this function mmap64, so both names are spelled out. */
EXPORTED void *map_memory(void *hint, size_t size, int protection, int flags, int descriptor,
                          off_t offset) __asm__("mmap");
EXPORTED __typeof__(map_memory) map_memory64 __asm__("mmap64") __attribute__((alias("mmap")));

void *map_memory(void *hint, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    __typeof__(&map_memory) real = NEXT(mmap);
    struct thread *thread = begin();
    void *pages = real(hint, size, protection, flags, descriptor, offset);
    if (!thread)
        return pages;
    /* Address space that is only reserved, or is for a stack, costs nothing until it is used. */
    const bool is_memory = (flags & MAP_ANONYMOUS) && (protection & PROT_WRITE) &&
                           !(flags & (MAP_STACK | MAP_GROWSDOWN));
    if (pages == MAP_FAILED) {
        note_failure(thread, is_memory && !(flags & MAP_HUGETLB), size);
    } else {
        const struct address_range range = {(uintptr_t)pages, end_of((uintptr_t)pages, size)};
        cut_out(thread, range);
        if (is_memory)
            add(thread, range, 0);
    }
    end(thread);
    return pages;
}

EXPORTED int munmap(void *pages, size_t size)
{
    __typeof__(&munmap) real = NEXT(munmap);
    struct thread *thread = begin();
    const int result = real(pages, size);
    if (!thread)
        return result;
    if (result == 0)
        cut_out(thread, (struct address_range){(uintptr_t)pages, end_of((uintptr_t)pages, size)});
    else
        note_failure(thread, false, size);
    end(thread);
    return result;
}

static void log_move(struct thread *thread, struct address_range from, struct address_range to)
{
    const size_t at = first_ending_after(from.start);
    const bool is_whole =
        at < live.count && live.ranges[at].start == from.start && live.ranges[at].end == from.end;
    if (is_whole)
        take(at);
    const bool was_ours = is_whole || cut_out(thread, from);
    cut_out(thread, to);
    if (was_ours)
        add(thread, to, is_whole ? from.start : 0);
}

EXPORTED void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *wanted = flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL;
    va_end(rest);

    __typeof__(&mremap) real = NEXT(mremap);
    struct thread *thread = begin();
    void *pages = real(old, old_size, size, flags, wanted);
    if (!thread)
        return pages;
    if (pages == MAP_FAILED)
        note_failure(thread, flags & MREMAP_MAYMOVE, size);
    else
        log_move(thread, (struct address_range){(uintptr_t)old, end_of((uintptr_t)old, old_size)},
                 (struct address_range){(uintptr_t)pages, end_of((uintptr_t)pages, size)});
    end(thread);
    return pages;
}

void mappings_forget(void)
{
    live.held = 0;
    live.count = 0;
}
