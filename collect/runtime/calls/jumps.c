/* Wrappers for longjmp() and C++ catch, which leave functions without their exit hooks. */

/* Otherwise <setjmp.h> would rename the functions that are defined here. */
#undef _FORTIFY_SOURCE

#include "collect/runtime/calls/machine.h"
#include "collect/runtime/calls/recorder.h"
#include "collect/runtime/next.h"

static void warn_of_jump(void)
{
    static atomic_bool warned;
    struct thread *thread = warned ? NULL : runtime_enter();
    if (!thread)
        return;
    warned = true;
    runtime_warn(false, "longjmp() cannot be followed on this system, so the calls after one may "
                        "appear under functions that it has left");
    runtime_leave(thread);
}

static void follow_jump(const struct __jmp_buf_tag *buffer)
{
    if (!hooks_are_open())
        return;
    const uintptr_t target = machine_jump_target(buffer);
    if (target)
        hooks_unwind_to(target, true);
    else
        warn_of_jump();
}

#define WRAP_JUMP(name)                           \
    EXPORTED void name(jmp_buf buffer, int value) \
    {                                             \
        follow_jump(buffer);                      \
        NEXT(name)(buffer, value);                \
        __builtin_unreachable();                  \
    }

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-*) */
_Noreturn void __longjmp_chk(jmp_buf buffer, int value);
void *__cxa_begin_catch(void *exception);

WRAP_JUMP(longjmp)
WRAP_JUMP(_longjmp)
WRAP_JUMP(siglongjmp)
WRAP_JUMP(__longjmp_chk)

/* gcc runs the exit hooks during unwinding, but clang does not. */
EXPORTED void *__cxa_begin_catch(void *exception)
{
    hooks_unwind_to((uintptr_t)__builtin_dwarf_cfa(), false);
    return NEXT(__cxa_begin_catch)(exception);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-*) */
