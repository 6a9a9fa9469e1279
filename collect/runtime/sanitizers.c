#include "collect/runtime/sanitizers.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/launcher.h"
#include "collect/runtime/linking/visibility.h"
#include "collect/runtime/runtime.h"
#include "collect/runtime/system.h"

#define OWN_NAME "libcatscope.so"

enum {
    LONGEST_COMMAND = 8 << 20 /* Linux allows less. */
};

void tsan_init(void) __asm__("__tsan_init") __attribute__((weak));
void msan_init(void) __asm__("__msan_init") __attribute__((weak));
void lsan_check(void) __asm__("__lsan_do_leak_check") __attribute__((weak));

/*
 * A shared AddressSanitizer refuses to start behind a preloaded library, although ours passes all
 * allocations on. `catscope record` sets this option too, but a script may replace ASAN_OPTIONS.
 */
EXPORTED const char *asan_options(void) __asm__("__asan_default_options");
const char *asan_options(void)
{
    return "verify_asan_link_order=0";
}

/* With gcc's static sanitizers, a program exports only what it takes over from the C library. */
static bool program_defines(uintptr_t function)
{
    return visibility_is_before_runtime(function);
}

bool sanitizers_check_leaks(void)
{
    return lsan_check || program_defines((uintptr_t)pthread_detach);
}

static bool remove_from_preloads(void)
{
    char *list = getenv("LD_PRELOAD");
    char *start = list ? strstr(list, OWN_NAME) : NULL;
    if (!start)
        return false;
    const char *rest = start + strlen(OWN_NAME);
    rest += *rest != '\0';
    while (start > list && !strchr(": ", start[-1]))
        start--;
    memmove(start, rest, strlen(rest) + 1);
    return true;
}

static void start_again(void)
{
    static char path[PATH_MAX];
    char *text = pages_reserve(LONGEST_COMMAND);
    char **words = pages_reserve(LONGEST_COMMAND);
    if (!text || !words || readlink("/proc/self/exe", path, sizeof path - 1) < 0)
        return;
    const size_t length = path_read_text("/proc/self/cmdline", text, LONGEST_COMMAND);
    for (size_t at = 0, count = 0; at < length; at += strlen(text + at) + 1)
        words[count++] = text + at;
    if (length && remove_from_preloads())
        execv(path, words);
}

void sanitizers_step_aside(void)
{
    static bool has_looked;
    if (has_looked || !environ)
        return;
    has_looked = true;
    if (!tsan_init && !msan_init && !program_defines((uintptr_t)pthread_spin_trylock))
        return;
    struct thread *thread = runtime_enter();
    if (thread) {
        struct launch launch;
        launcher_describe(&launch);
        runtime_warn(launch.rank == 0,
                     "%s is built with -fsanitize=%s, so it runs unrecorded, as do its children; "
                     "record a build without that",
                     program_invocation_name, msan_init ? "memory" : "thread");
        process_log((struct log_record){.kind = LOG_HEAP_UNSEEN});
        runtime_leave(thread);
    }
    start_again();
}
