#include "collect/runtime/stacks/signal_stack.h"

#include <signal.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/vec.h"
#include "collect/runtime/next.h"
#include "collect/runtime/signals.h"
#include "collect/runtime/thread_start.h"

enum {
    AUXILIARY_SIGNAL_FRAME = 51, /* AT_MINSIGSTKSZ, which older kernels lack */
    USUAL_SIGNAL_FRAME = 5120,
    ROOM_FOR_A_SAMPLE = 3072,
    ROOM_FOR_A_HANDLER = 8192 /* SIGSTKSZ, as programs have long known it */
};

static THREAD_LOCAL stack_t programs; /* zeroed if it has none */
static THREAD_LOCAL char *provided;

/*
 * A sample comes on top of a handler that sets its mask, since glibc then unblocks that signal. And
 * an array in a function's frame stays installed after that function has returned.
 */
static bool is_safe(const stack_t *stack)
{
    const size_t frame = MAX(getauxval(AUXILIARY_SIGNAL_FRAME), USUAL_SIGNAL_FRAME);
    return stack->ss_size >= ROOM_FOR_A_HANDLER + frame + ROOM_FOR_A_SAMPLE &&
           !range_holds(threads_own_stack(), (uintptr_t)stack->ss_sp);
}

static bool install(void)
{
    stack_t stack = programs.ss_size ? programs : (stack_t){.ss_flags = SS_DISABLE};
    if (provided && !is_safe(&programs))
        stack = (stack_t){.ss_sp = provided, .ss_size = SIGNAL_STACK_SIZE};
    return syscall(SYS_sigaltstack, &stack, NULL) == 0;
}

bool signal_stack_provide(char *memory)
{
    /* Go and other runtimes make the system call themselves. */
    stack_t present;
    if (syscall(SYS_sigaltstack, NULL, &present) == 0 && present.ss_sp != provided)
        programs = present;
    provided = memory;
    return install();
}

bool signal_stack_holds(uintptr_t address)
{
    return address - (uintptr_t)programs.ss_sp < programs.ss_size;
}

EXPORTED int sigaltstack(const stack_t *restrict wanted, stack_t *restrict before)
{
    /* No sample may come while the thread is without a safe one. */
    const uint64_t mask = signals_mask(SIG_SETMASK, UINT64_MAX);
    const int result = NEXT(sigaltstack)(wanted, before);
    if (result == 0 && before && provided && before->ss_sp == provided)
        *before = (stack_t){.ss_sp = programs.ss_sp,
                            .ss_flags = programs.ss_size ? before->ss_flags : SS_DISABLE,
                            .ss_size = programs.ss_size};
    if (result == 0 && wanted) {
        programs = wanted->ss_flags & SS_DISABLE ? (stack_t){0} : *wanted;
        install();
    }
    signals_mask(SIG_SETMASK, mask);
    return result;
}
