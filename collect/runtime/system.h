/* What the runtime needs of the system, by routes that pass none of its own wrappers. */
#ifndef COLLECT_RUNTIME_SYSTEM_H
#define COLLECT_RUNTIME_SYSTEM_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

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

/* A function of any type, to be cast to its own. */
typedef void (*any_function)(void);

/* The definition of `name` that the runtime's own hides, or NULL. */
any_function next_function(const char *name);

/* The same, looked up once. It ends the process if there is none, as the loader would have. */
any_function next_function_kept(_Atomic(any_function) *kept, const char *name);

/* The function that a wrapper stands in for: NEXT(read)(descriptor, data, size). */
#define NEXT(name)                                             \
    __extension__({                                            \
        static _Atomic(any_function) kept;                     \
        (__typeof__(&(name)))next_function_kept(&kept, #name); \
    })

#endif
