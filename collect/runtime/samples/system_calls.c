#include "collect/runtime/samples/system_calls.h"

#ifdef __x86_64__

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "collect/runtime/next.h"
#include "collect/runtime/samples/code_map.h"

enum {
    SYSCALL_SIZE = 2,
    MOVE_TO_EAX = 0xb8
};

/* Whether a handler of the program's is about to run, and has none of `unless` among its flags. */
static bool handler_is_due(const ucontext_t *context, int unless)
{
    sigset_t pending;
    sigpending(&pending);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigismember(&pending, number) == 1 && sigismember(&context->uc_sigmask, number) == 0 &&
            NEXT(sigaction)(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
            action.sa_handler != SIG_IGN && !(action.sa_flags & unless))
            return true;
    }
    return false;
}

/* The result has replaced the call's number, but the C library loads that right before the call. */
static bool find_number(uintptr_t after, uint32_t *number)
{
    struct __attribute__((packed)) {
        uint8_t earlier;
        uint8_t opcode;
        uint32_t number;
        uint8_t call[SYSCALL_SIZE];
    } code;
    if (!memory_is_readable(after - sizeof code))
        return false;
    memcpy(&code, memory_at(after - sizeof code), sizeof code);
    *number = code.number;
    return code.opcode == MOVE_TO_EAX && code.number <= UINT16_MAX;
}

static bool may_wait_for_ever(greg_t number)
{
    static const greg_t waits[] = {SYS_read,    SYS_readv,  SYS_write,   SYS_writev, SYS_recvfrom,
                                   SYS_recvmsg, SYS_sendto, SYS_sendmsg, SYS_accept, SYS_accept4,
                                   SYS_connect, SYS_wait4,  SYS_waitid,  SYS_flock,  SYS_fcntl,
                                   SYS_openat,  SYS_futex};
    bool found = false;
    for (size_t at = 0; at < COUNT_OF(waits); at++)
        found |= waits[at] == number;
    return found;
}

/* The processor leaves the address after a system call in rcx. A restart moves rip back to it. */
void system_call_repair(ucontext_t *context)
{
    greg_t *saved = context->uc_mcontext.gregs;
    uint32_t number;
    if (saved[REG_RCX] == saved[REG_RIP] && saved[REG_RAX] == -EINTR &&
        find_number((uintptr_t)saved[REG_RIP], &number) && number != SYS_close &&
        !handler_is_due(context, 0)) {
        saved[REG_RAX] = number;
        saved[REG_RIP] -= SYSCALL_SIZE;
    } else if (saved[REG_RCX] == saved[REG_RIP] + SYSCALL_SIZE &&
               may_wait_for_ever(saved[REG_RAX]) && handler_is_due(context, SA_RESTART)) {
        saved[REG_RAX] = -EINTR;
        saved[REG_RIP] += SYSCALL_SIZE;
    }
}

#else

void system_call_repair(ucontext_t *context)
{
    (void)context;
}

#endif
