#include "base/vec.h"

#include <stdint.h>

#include <string.h>

#include "base/alloc.h"

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    *capacity = MAX(wanted, *capacity * 2);
    return alloc_resize(items, *capacity, item_size);
}

void vec_zero_fill(void *items, size_t *count, size_t wanted, size_t item_size)
{
    if (wanted <= *count)
        return;
    memset((char *)items + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
}

int first_order(const int *orders, size_t count)
{
    for (size_t at = 0; at < count; at++)
        if (orders[at])
            return orders[at];
    return 0;
}

int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}
