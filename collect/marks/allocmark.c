/*
 * Marks allocations in a Valgrind log, in order with Lackey's accesses. It needs glibc and a
 * dynamically linked program, but no rebuild of that. catscope-formats(7) lists the marks.
 *
 *   cc -O2 -shared -fPIC -fno-builtin -Wl,-z,now -o allocmark.so allocmark.c
 *   LD_PRELOAD=./allocmark.so valgrind --tool=lackey --trace-mem=yes --log-file=LOG PROGRAM
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <valgrind/valgrind.h>

/* glibc's allocator under its own names, which need no dlsym(): that would allocate. */
void *glibc_malloc(size_t size) __asm__("__libc_malloc");
void *glibc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *glibc_realloc(void *block, size_t size) __asm__("__libc_realloc");
void *glibc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");
void glibc_free(void *block) __asm__("__libc_free");

#define CALLER ((uintptr_t)__builtin_return_address(0))

/* The accesses from here to the next mark are the allocator's, not the program's. */
static void mark_entry(void)
{
    VALGRIND_PRINTF("@enter\n");
}

static void *mark_block(void *block, size_t size, uintptr_t caller)
{
    VALGRIND_PRINTF("@alloc %lx %lx %lx\n", (uintptr_t)block, size, caller);
    return block;
}

void *malloc(size_t size)
{
    mark_entry();
    return mark_block(glibc_malloc(size), size, CALLER);
}

void *calloc(size_t count, size_t size)
{
    mark_entry();
    return mark_block(glibc_calloc(count, size), count * size, CALLER);
}

void *memalign(size_t alignment, size_t size)
{
    mark_entry();
    return mark_block(glibc_memalign(alignment, size), size, CALLER);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    mark_entry();
    return mark_block(glibc_memalign(alignment, size), size, CALLER);
}

int posix_memalign(void **result, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)) != 0)
        return EINVAL;
    mark_entry();
    void *block = mark_block(glibc_memalign(alignment, size), size, CALLER);
    if (!block)
        return ENOMEM;
    *result = block;
    return 0;
}

void *realloc(void *old, size_t size)
{
    mark_entry();
    void *block = glibc_realloc(old, size);
    VALGRIND_PRINTF("@realloc %lx %lx %lx %lx\n", (uintptr_t)old, (uintptr_t)block, size, CALLER);
    return block;
}

void free(void *block)
{
    if (!block)
        return;
    mark_entry();
    glibc_free(block);
    VALGRIND_PRINTF("@free %lx %lx\n", (uintptr_t)block, CALLER);
}

static int mark_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int index = 0; index < module->dlpi_phnum; index++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[index];
        const uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD)
            VALGRIND_PRINTF("@module %lx %lx %lx %x %s\n", module->dlpi_addr, start,
                            start + segment->p_memsz, segment->p_flags,
                            *module->dlpi_name ? module->dlpi_name : "[exe]");
    }
    return 0;
}

__attribute__((constructor)) static void mark_modules(void)
{
    dl_iterate_phdr(mark_module, NULL);
}
