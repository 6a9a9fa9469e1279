/* Typed growable arrays. A zeroed one is empty. The macros evaluate `vec` more than once. */
#ifndef BASE_VEC_H
#define BASE_VEC_H

#include <stddef.h>
#include <stdlib.h>

#define VEC(type)        \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* Makes room for `wanted` items. Growing moves the items, so pointers to them go stale. */
#define vec_reserve(vec, wanted)                                                                 \
    ((wanted) > (vec)->capacity ? (void)((vec)->items = vec_grow((vec)->items, &(vec)->capacity, \
                                                                 wanted, sizeof *(vec)->items))  \
                                : (void)0)

/* Appends one item. It is variadic so that a compound literal may hold commas. */
#define vec_push(vec, ...)                                                           \
    (vec_reserve(vec, (vec)->count + 1), (vec)->items[(vec)->count] = (__VA_ARGS__), \
     (void)(vec)->count++)

/* Appends zeroed items until there are at least `wanted`. */
#define vec_extend(vec, wanted) \
    (vec_reserve(vec, wanted),  \
     vec_zero_fill((vec)->items, &(vec)->count, wanted, sizeof *(vec)->items))

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

/* Runs the next statement with `name` pointing at each item in turn. */
#define vec_each(type, name, vec) \
    for (type *name = (vec)->items; name && name < (vec)->items + (vec)->count; name++)

#define vec_sort(vec, compare) \
    ((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof *(vec)->items, compare) : (void)0)

/* The same, for a comparison that takes `context` as its third argument. */
#define vec_sort_with(vec, compare, context)                                           \
    ((vec)->count > 1                                                                  \
         ? qsort_r((vec)->items, (vec)->count, sizeof *(vec)->items, compare, context) \
         : (void)0)

#define vec_free(vec) \
    (free((vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->capacity = 0))

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* The first of several comparisons that is not 0, or else 0. All of them are evaluated. */
#define FIRST_ORDER(...) \
    first_order((const int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__}) / sizeof(int))

/* For vec_sort() and qsort(): orders uint64_t. */
int compare_numbers(const void *a, const void *b);

/* Binary search: sets `index` to the first in [first, end) at which `is_before` fails, or `end`. */
#define BISECT(index, first, end, is_before)                          \
    do {                                                              \
        size_t bisect_low = (first);                                  \
        for (size_t bisect_high = (end); bisect_low < bisect_high;) { \
            (index) = bisect_low + (bisect_high - bisect_low) / 2;    \
            if (is_before)                                            \
                bisect_low = (index) + 1;                             \
            else                                                      \
                bisect_high = (index);                                \
        }                                                             \
        (index) = bisect_low;                                         \
    } while (0)

/* The untyped halves of the macros above. */
void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));
void vec_zero_fill(void *items, size_t *count, size_t wanted, size_t item_size);
int first_order(const int *orders, size_t count);

#endif
