/* What the runtime needs of the system, by routes that pass none of its own wrappers. */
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

/* Zeroed pages, or NULL. */
void *pages_take(size_t size);

/* Moves the pages if need be; takes NULL. On failure it returns NULL, and they stay. */
void *pages_resize(void *pages, size_t size, size_t new_size);

/* Takes NULL. */
void pages_release(void *pages, size_t size);

/* A lock that needs no set-up and is no cancellation point. Hold it only inside the runtime. */
typedef atomic_int lock;
void lock_take(lock *held);
void lock_release(lock *held);

/* Whether the kernel is done with a thread of this process, which runs on after its destructors. */
bool task_is_gone(pid_t tid);

/* An open file, and what tells it from another that the program may put at its number. */
struct own_file {
    int descriptor;
    dev_t device;
    ino_t inode;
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

#endif
