/*
 * Small blocks that the table of live blocks has no room for. At its free, only the allocator's
 * rounded size is known of such a block. So the first stack and size to come with a rounded size
 * own it, and stay exact. Other blocks of that rounded size have no stack.
 */
#ifndef COLLECT_RUNTIME_MEMORY_SIZE_CLASSES_H
#define COLLECT_RUNTIME_MEMORY_SIZE_CLASSES_H

#include "collect/runtime/memory/live_blocks.h"

extern atomic_bool size_classes_are_used;

/* Gives the block as it is to be counted: with the pool `stackless`, if it does not own its class.
 */
struct live_block size_classes_add(size_t rounded, struct live_block block, uint32_t stackless);

/* Gives a block of that class as it was counted, or a zeroed one if there is none. */
struct live_block size_classes_take(size_t rounded);

/* In the child of a fork. */
void size_classes_forget(void);

#endif
