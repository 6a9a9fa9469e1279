/* Processors other than x86-64 have only the hooks of -finstrument-functions. */
#include "collect/runtime/calls/machine.h"

#ifndef __x86_64__

/* A hook is an ordinary call, for which the compiler saves what it needs. */
void machine_preserve(void (*task)(void *state), void *state)
{
    task(state);
}

/* `catscope record` has warned the user, if the program has no hooks. */
void machine_patch(uintptr_t code)
{
    (void)code;
}

uintptr_t machine_jump_target(const struct __jmp_buf_tag *buffer)
{
    (void)buffer;
    return 0;
}

#endif
