#include "collect/runtime/system.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* Far above the program's own descriptors, yet below the usual limit of 1024. */
    FIRST_OWN_DESCRIPTOR = 1000
};

enum lock_state {
    LOCK_FREE,
    LOCK_HELD,
    LOCK_AWAITED
};

atomic_size_t pages_resident;
atomic_size_t pages_most_resident;

static void *map_pages(size_t size, int flags)
{
    const long result = syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0L);
    return result == -1 ? NULL : memory_at((uintptr_t)result);
}

void *pages_reserve(size_t size)
{
    return map_pages(size, 0);
}

/* The count rises first and falls last, so that these pages never pass for the program's. */
void *pages_take(size_t size)
{
    const size_t resident = atomic_fetch_add(&pages_resident, size) + size;
    void *pages = map_pages(size, MAP_POPULATE);
    if (!pages)
        pages_resident -= size;
    else if (resident > pages_most_resident)
        pages_most_resident = resident;
    return pages;
}

void *pages_resize(void *pages, size_t size, size_t new_size)
{
    void *moved = pages_take(new_size);
    if (moved && pages) {
        memcpy(moved, pages, size < new_size ? size : new_size);
        pages_release(pages, size);
    }
    return moved;
}

void pages_release(void *pages, size_t size)
{
    if (pages && syscall(SYS_munmap, pages, size) == 0)
        pages_resident -= size;
}

bool pages_grow(void **items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t larger = *capacity ? *capacity : (size_t)getpagesize() / item_size;
    while (larger < wanted)
        larger *= 2;
    void *moved = pages_resize(*items, *capacity * item_size, larger * item_size);
    if (moved) {
        *items = moved;
        *capacity = larger;
    }
    return moved != NULL;
}

void lock_take(lock *held)
{
    int expected = LOCK_FREE;
    if (atomic_compare_exchange_strong(held, &expected, LOCK_HELD))
        return;
    while (atomic_exchange(held, LOCK_AWAITED) != LOCK_FREE)
        syscall(SYS_futex, held, FUTEX_WAIT_PRIVATE, LOCK_AWAITED, NULL);
}

void lock_release(lock *held)
{
    if (atomic_exchange(held, LOCK_FREE) == LOCK_AWAITED)
        syscall(SYS_futex, held, FUTEX_WAKE_PRIVATE, 1);
}

bool task_is_gone(pid_t tid)
{
    return syscall(SYS_tgkill, getpid(), tid, 0) != 0 && errno == ESRCH;
}

int descriptor_move_aside(int descriptor)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    const int first = limit.rlim_cur > FIRST_OWN_DESCRIPTOR + 16 ? FIRST_OWN_DESCRIPTOR
                                                                 : (int)(limit.rlim_cur * 3 / 4);
    const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, first);
    if (moved < 0)
        return descriptor;
    syscall(SYS_close, descriptor);
    return moved;
}

bool own_file_open(struct own_file *file, const char *path, int flags)
{
    /* Logs name the user's code and data, so they are private. */
    const int opened =
        (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (opened < 0)
        return false;
    file->descriptor = descriptor_move_aside(opened);
    return fcntl(file->descriptor, F_SETSIG, file->tag) == 0;
}

bool own_file_is_open(const struct own_file *file)
{
    return file->descriptor && fcntl(file->descriptor, F_GETSIG) == file->tag;
}

void own_file_close(struct own_file *file)
{
    if (own_file_is_open(file))
        syscall(SYS_close, file->descriptor);
    file->descriptor = 0;
}

size_t descriptor_read_text(int descriptor, char *text, size_t size)
{
    const long got = syscall(SYS_pread64, descriptor, text, size - 1, 0L);
    const size_t length = got > 0 ? (size_t)got : 0;
    text[length] = '\0';
    return length;
}

size_t path_read_text(const char *path, char *text, size_t size)
{
    const int descriptor = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    const size_t length = descriptor_read_text(descriptor, text, size);
    if (descriptor >= 0)
        syscall(SYS_close, descriptor);
    return length;
}
