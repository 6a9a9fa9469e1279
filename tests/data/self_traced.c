/*
 * Prints the trace that heaptrack 1.4 would record of it, raw or (with an argument) interpreted.
 * Tests depend on the line numbers of the two allocations.
 */
#define _GNU_SOURCE
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

static unsigned long calls[2];
static int count;

__attribute__((noinline)) static void *allocate(size_t size)
{
    calls[count++] = (unsigned long)__builtin_return_address(0) - 1;
    return malloc(size);
}

static int print_program(struct dl_phdr_info *info, size_t size, void *data)
{
    printf("m 1 x %lx", (unsigned long)info->dlpi_addr);
    for (const ElfW(Phdr) *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++)
        if (at->p_type == PT_LOAD)
            printf(" %lx %lx", (unsigned long)at->p_vaddr, (unsigned long)at->p_memsz);
    puts("");
    return 1;
}

int main(int argc, char **argv)
{
    double *grid = allocate(0x100);
    double *halo = allocate(0x20);
#ifdef ANOTHER_BUILD
    printf("# %p %p\n", (void *)grid, (void *)halo);
#endif
    puts("v 10400 3");
    if (argc > 1) {
        puts("s 9 /gone/app\ns 4 main\ns d self_traced.c");
        printf("i %lx 1 2 3 1f\ni %lx 1 2 3 20\n", calls[0], calls[1]);
        puts("t 1 0\nt 2 0\na 100 1\na 20 2\n+ 0\n+ 1\nc 1\n# strings: 3");
    } else {
        puts("x 9 /gone/app");
        dl_iterate_phdr(print_program, NULL);
        printf("t %lx 0\nt %lx 0\n+ 100 1 1000\n+ 20 2 2000\nc 1\n", calls[0], calls[1]);
    }
    free(grid);
    free(halo);
    return 0;
}
