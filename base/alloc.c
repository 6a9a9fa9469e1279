#include "base/alloc.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

static void *checked(void *memory)
{
    if (!memory)
        fatal("out of memory (see `ulimit -v`)");
    return memory;
}

void *alloc_zeroed(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *alloc_resize(void *memory, size_t count, size_t size)
{
    if (count > SIZE_MAX / size)
        return checked(NULL);
    return checked(realloc(memory, (count ? count : 1) * size));
}

char *alloc_string(const char *text)
{
    return checked(strdup(text));
}
