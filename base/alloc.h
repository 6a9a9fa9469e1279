/* Allocation that cannot fail: out of memory, these functions end the program through fatal(). */
#ifndef BASE_ALLOC_H
#define BASE_ALLOC_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Zeroed memory for `count` objects of `type`. Never NULL, even for none. Release with free(). */
#define NEW_ARRAY(type, count) ((type *)alloc_zeroed(count, sizeof(type)))
#define NEW(type) NEW_ARRAY(type, 1)

void *alloc_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));

/* realloc() with a checked multiplication. The added part is not zeroed. */
void *alloc_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));

/* A copy of `text` that the caller frees. */
char *alloc_string(const char *text) __attribute__((returns_nonnull));

#endif
