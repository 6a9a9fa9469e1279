/* sweep KIBIBYTES: reads one byte of each line of an array, 4 MiB of lines in all. */
#include <stdlib.h>

enum { LINE = 64, READS = 65536 };

__attribute__((noinline)) static long sweep(const volatile char *data, long size)
{
    long sum = 0;
    for (long pass = 0; pass < READS / (size / LINE); pass++)
        for (long at = 0; at < size; at += LINE)
            sum += data[at];
    return sum;
}

int main(int argc, char **argv)
{
    const long size = 1024 * atol(argv[argc - 1]);
    return (int)sweep(calloc((size_t)size, 1), size);
}
