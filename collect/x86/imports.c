#include "collect/x86/imports.h"

#include <fnmatch.h>

#include "base/slice.h"

#define MATCHES(name, ...) matches(name, WORDS(__VA_ARGS__))

static bool matches(const char *name, const char *const *patterns)
{
    for (; name && *patterns; patterns++)
        if (fnmatch(*patterns, name, 0) == 0)
            return true;
    return false;
}

bool import_never_returns(const char *name)
{
    return MATCHES(name, "abort", "exit", "_exit", "*longjmp*", "pthread_exit", "__assert_fail",
                   "__stack_chk_fail", "__cxa_throw*", "__cxa_rethrow", "_Unwind_Resume",
                   "_ZSt9terminatev", "_ZSt*__throw_*", "_gfortran_*stop_*",
                   "_gfortran_runtime_error*", "_gfortran_os_error*");
}

bool import_synchronises(const char *name)
{
    return MATCHES(name, "GOMP_*", "__kmpc_*", "omp_*_lock", "pthread_*join*", "pthread_*wait",
                   "pthread_*lock", "pthread_once", "sem_*wait", "thrd_join", "mtx_*lock",
                   "cnd_*wait", "syscall", "_ZNSt6thread4join*", "_ZNSt*condition_variable*",
                   "_ZNSt*futex*");
}

bool import_calculates(const char *name)
{
    return MATCHES(name, "sqrt*", "cbrt*", "exp", "exp[2fm]*", "log", "log[12f]*", "pow", "powf",
                   "sin", "sin[cfh]*", "cos", "cos[fh]", "tan*", "a[cst][aio][ns]*",
                   "fm[aio][dnx]*", "rand");
}

bool import_returns_twice(const char *name)
{
    return MATCHES(name, "*setjmp", "getcontext", "swapcontext", "vfork");
}

bool import_may_use_arguments(const char *name)
{
    const bool allocates = MATCHES(name, "*alloc", "free", "*memalign", "_Zn*", "_Zd*");
    return name && !allocates && !import_calculates(name) && !import_synchronises(name) &&
           !import_fills(name) && !import_copies(name) &&
           !MATCHES(name, "omp_*", "__tls_get_addr", "__errno_location");
}

bool import_fills(const char *name)
{
    return MATCHES(name, "memset", "__memset_chk");
}

bool import_copies(const char *name)
{
    return MATCHES(name, "memcpy", "memmove", "mempcpy", "__memcpy_chk", "__memmove_chk");
}
