/* What the runtime needs of the system, through direct system calls that bypass its wrappers. */
#ifndef COLLECT_RUNTIME_SYSTEM_H
#define COLLECT_RUNTIME_SYSTEM_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

static inline char *memory_at(uintptr_t address)
{
    return (char *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* Zeroed, resident pages, or NULL. */
void *pages_take(size_t size);

/* Moves the content to pages of another size; takes NULL. On failure it gives NULL, and they stay.
 */
void *pages_resize(void *pages, size_t size, size_t new_size);

/* Takes NULL. */
void pages_release(void *pages, size_t size);

/* The bytes of all those pages, which are the runtime's share of the RSS; and the most so far. */
extern atomic_size_t pages_resident;
extern atomic_size_t pages_most_resident;

/* Address space of which little will be touched. It is in no count. */
void *pages_reserve(size_t size);

/* A lock that needs no set-up and is no cancellation point. Hold it only inside the runtime. */
typedef atomic_int lock;
void lock_take(lock *held);
void lock_release(lock *held);

/* Whether a thread of this process has fully exited. It still runs after its TLS destructors. */
bool task_is_gone(pid_t tid);

/* A descriptor of the runtime's. The program may close it, and put another file at its number. */
struct own_file {
    int descriptor;
    int tag; /* a signal number of its own, for F_SETSIG; unlike fstat(), that never waits for NFS
              */
};

/* Opens a file at a number above those that programs and shells choose for themselves. */
bool own_file_open(struct own_file *file, const char *path, int flags);
bool own_file_is_open(const struct own_file *file);
void own_file_close(struct own_file *file);

/* Moves a descriptor to such a number, if there is one, and returns where it is. */
int descriptor_move_aside(int descriptor);

/* Reads the start of a file as a string. It is empty if the file cannot be read. */
size_t descriptor_read_text(int descriptor, char *text, size_t size);
size_t path_read_text(const char *path, char *text, size_t size);

/* Typed arrays in such pages. Makes room for `wanted` items, or gives false. They may move. */
#define pages_extend(items, capacity, wanted) \
    ((wanted) <= *(capacity) || pages_grow((void **)(items), capacity, wanted, sizeof **(items)))
bool pages_grow(void **items, size_t *capacity, size_t wanted, size_t item_size);

#endif
