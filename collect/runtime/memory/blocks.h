/* Allocations and frees, from heap.c and mappings.c. Each is logged, or else added to its pool. */
#ifndef COLLECT_RUNTIME_MEMORY_BLOCKS_H
#define COLLECT_RUNTIME_MEMORY_BLOCKS_H

#include "collect/runtime/mode.h"

/*
 * Log an allocation after the allocator has made it, and a free before: then the times of all
 * threads put the lives of one address in their true order.
 */
void blocks_log(struct thread *thread, const struct block_event *event);

/* The same for the heap, and quicker. */
void blocks_log_malloc(struct thread *thread, uintptr_t address, size_t size);
void blocks_log_free(struct thread *thread, uintptr_t address);

/* How many allocations the calling thread has logged. */
uint64_t blocks_allocation_count(void);

/* Logs an allocation that failed, and hurries the writer, since the program may well end. */
void blocks_log_failure(struct thread *thread, size_t size);

/*
 * A resize frees one address and takes another, so no moment is right for logging it. Between
 * these two calls, a thread that is given the former address waits before it logs its block.
 */
void blocks_begin_resize(uintptr_t former);
void blocks_end_resize(uintptr_t former);

/* In the child of a fork. */
void blocks_forget(void);

/* heap.c: warns if the program has an allocator of its own, which no preloaded one replaces. */
void heap_check_interposed(void);

/*
 * heap.c: set this while the runtime loads a library. The loader then frees blocks of the
 * program's, such as its last dlerror(), and those frees are logged.
 */
extern THREAD_LOCAL bool heap_is_loading;

/* runtime_enter() and runtime_leave(), with `heap_is_loading` set in between. `thread` may be NULL.
 */
struct thread *heap_enter_loader(void);
void heap_leave_loader(struct thread *thread);

/* mappings.c: in the child of a fork. */
void mappings_forget(void);

#endif
