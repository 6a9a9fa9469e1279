#include "collect/runtime/stacks/side_stack.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "collect/runtime/signals.h"
#include "collect/runtime/stacks/signal_stack.h"

enum {
    ROOM_TO_UNWIND = 32 * 1024,
    SIDE_STACK_SIZE = 128 * 1024
};

/* Threads share these, by their ids. */
static struct {
    lock held;
    char *memory;
} side_stacks[64];

bool side_stack_is_needed(const struct thread *thread, uintptr_t frame_address)
{
    return frame_address < thread->stack_end + ROOM_TO_UNWIND ||
           frame_address > thread->stack_top || signal_stack_holds(frame_address);
}

/* The frame pointer leads back to the caller's stack memory, so an unwinder passes through. */
void call_on_stack(void *state, void (*work)(void *state), char *top);

#if defined(__x86_64__)
#define SWITCH                                                                                  \
    "push %rbp\n .cfi_def_cfa_offset 16\n .cfi_offset %rbp, -16\n mov %rsp, %rbp\n"             \
    ".cfi_def_cfa_register %rbp\n mov %rdx, %rsp\n call *%rsi\n leave\n .cfi_def_cfa %rsp, 8\n" \
    "ret\n"
#elif defined(__aarch64__)
#define SWITCH                                                                            \
    "stp x29, x30, [sp, -16]!\n .cfi_def_cfa_offset 16\n .cfi_offset 29, -16\n"           \
    ".cfi_offset 30, -8\n mov x29, sp\n .cfi_def_cfa_register 29\n mov sp, x2\n blr x1\n" \
    "mov sp, x29\n ldp x29, x30, [sp], 16\n .cfi_def_cfa 31, 0\n ret\n"
#endif

#ifdef SWITCH
__asm__(".pushsection .text\n .p2align 4\n .hidden call_on_stack\n .globl call_on_stack\n"
        ".type call_on_stack, %function\n call_on_stack:\n .cfi_startproc\n" SWITCH
        ".cfi_endproc\n .size call_on_stack, . - call_on_stack\n .popsection");
#else
void call_on_stack(void *state, void (*work)(void *state), char *top)
{
    (void)state, (void)work, (void)top;
}
#endif

struct side_work {
    void (*work)(void *state);
    void *state;
};

/*
 * The caller may be a handler on the signal stack. The kernel takes that for empty once the thread
 * has left it, and would put a sample on top of the handler's frames. Blocking samples is not
 * enough, since glibc unblocks their signal whenever the unwinder sets a mask.
 */
static void work_without_signal_stack(void *state)
{
    const struct side_work *side = state;
    stack_t signal_stack = {.ss_flags = SS_DISABLE};
    syscall(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, &signal_stack);
    side->work(side->state);
    signals_mask(SIG_SETMASK, UINT64_MAX);
    syscall(SYS_sigaltstack, &signal_stack, NULL);
}

/* A handler of the program's would find itself on strange stack memory, and too little of it. */
void side_stack_run(void (*work)(void *state), void *state)
{
    const uint64_t before = signals_mask(SIG_SETMASK, UINT64_MAX);
    const size_t index = (size_t)syscall(SYS_gettid) % COUNT_OF(side_stacks);
    lock_take(&side_stacks[index].held);
    if (!side_stacks[index].memory)
        side_stacks[index].memory = pages_reserve(SIDE_STACK_SIZE);
    if (side_stacks[index].memory)
        call_on_stack(&(struct side_work){work, state}, work_without_signal_stack,
                      side_stacks[index].memory + SIDE_STACK_SIZE);
    lock_release(&side_stacks[index].held);
    signals_mask(SIG_SETMASK, before);
}

void side_stack_forget(void)
{
    for (size_t at = 0; at < COUNT_OF(side_stacks); at++)
        side_stacks[at].held = 0;
}
