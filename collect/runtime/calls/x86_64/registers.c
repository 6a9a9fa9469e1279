/* The parts that need assembly, or knowledge of glibc's jmp_buf layout. */
#include "collect/runtime/calls/machine.h"

#ifdef __x86_64__

#include <cpuid.h>

#include "collect/runtime/calls/x86_64/patch.h"
#include "collect/runtime/runtime.h"

enum {
    /* x87, SSE, AVX and AVX-512. AMX tiles are far larger, and the C library never touches them. */
    SAVED_COMPONENTS = 0xe7,
    SAVED_SIZE = 2688,
    HEADER_START = 512,
    HEADER_END = 576,

    JUMP_BUFFER_SP = 6,
    MANGLING_ROTATION = 17,
    LARGEST_OWN_FRAME = 4096
};

/*
 * With -fipa-ra, gcc may keep values in caller-saved registers across a call, so this saves more
 * than the arguments. It realigns the stack for the same reason.
 */
__asm__(".pushsection .text\n"
        ".globl patch_trampoline\n"
        ".hidden patch_trampoline\n"
        ".type patch_trampoline, @function\n"
        ".p2align 4\n"
        "patch_trampoline:\n"
        "    .cfi_startproc\n"
        /* The CFI skips the stub, which has no FDE, and unwinds to the function's caller. */
        "    .cfi_def_cfa_offset 16\n"
        "    .byte 0xf3, 0x0f, 0x1e, 0xfa\n" /* endbr64 */
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 24\n"
        "    .cfi_offset %rbp, -24\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    .irp name, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n"
        "    push %\\name\n"
        "    .endr\n"
        "    and $-16, %rsp\n"
        "    mov %rbp, %rdi\n"
        "    call entries_count_call\n"
        "    lea -72(%rbp), %rsp\n"
        "    .irp name, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax\n"
        "    pop %\\name\n"
        "    .endr\n"
        "    pop %rbp\n"
        "    .cfi_def_cfa %rsp, 16\n"
        "    .cfi_restore %rbp\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size patch_trampoline, . - patch_trampoline\n"
        ".popsection\n");

/* Cached, since CPUID takes microseconds in a virtual machine. */
static bool has_xsave(void)
{
    static atomic_uint features;
    unsigned found = atomic_load_explicit(&features, memory_order_relaxed);
    if (!found) {
        unsigned others[3];
        __cpuid(1, others[0], others[1], found, others[2]);
        features = found;
    }
    return found & bit_OSXSAVE;
}

void machine_preserve(void (*task)(void *state), void *state)
{
    _Alignas(64) uint64_t saved[SAVED_SIZE / sizeof(uint64_t)];
    if (!has_xsave()) {
        __asm__ volatile("fxsave64 %0" : "=m"(saved));
        task(state);
        __asm__ volatile("fxrstor64 %0" : : "m"(saved));
        return;
    }
    for (size_t at = HEADER_START / sizeof *saved; at < HEADER_END / sizeof *saved; at++)
        saved[at] = 0;
    __asm__ volatile("xsave64 %0" : "+m"(saved) : "a"(SAVED_COMPONENTS), "d"(0));
    task(state);
    __asm__ volatile("xrstor64 %0" : : "m"(saved), "a"(SAVED_COMPONENTS), "d"(0));
}

/* glibc mangles the pointers in a jmp_buf with the pointer guard at %fs:0x30. */
static uintptr_t stack_pointer_in(const struct __jmp_buf_tag *buffer)
{
    uintptr_t pointer_guard;
    __asm__("mov %%fs:0x30, %0" : "=r"(pointer_guard));
    const uintptr_t word = (uintptr_t)buffer->__jmpbuf[JUMP_BUFFER_SP];
    return (word >> MANGLING_ROTATION | word << (64 - MANGLING_ROTATION)) ^ pointer_guard;
}

uintptr_t machine_jump_target(const struct __jmp_buf_tag *buffer)
{
    /* That layout is not a public ABI, so check it on a buffer whose stack pointer is known. */
    jmp_buf own;
    _setjmp(own);
    const bool is_understood = (uintptr_t)own - stack_pointer_in(own) < LARGEST_OWN_FRAME;
    return is_understood ? stack_pointer_in(buffer) : 0;
}

#endif
