/* The worst case for counting calls: nothing but functions of a few instructions. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

APART static uint64_t add(uint64_t value)
{
    return value + 0x9e3779b9;
}

APART static uint64_t rotate(uint64_t value)
{
    return value << 7 | value >> 57;
}

APART static uint64_t fold(uint64_t value)
{
    return value ^ value >> 29;
}

APART static uint64_t mix(uint64_t value)
{
    return fold(rotate(add(value))) + 1;
}

/* Makes Fibonacci's calls, and some more at each of them. */
APART static uint64_t branch(int depth, uint64_t value)
{
    if (depth < 2)
        return mix(value) + 1;
    return branch(depth - 1, add(value)) ^ branch(depth - 2, rotate(value));
}

int main(int argc, char **argv)
{
    const int depth = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 20;
    printf("%llx\n", (unsigned long long)branch(depth, 1));
    return 0;
}
