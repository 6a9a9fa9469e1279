/*
 * A virtual clock for the recorder, so that a recording is the same on a busy machine. Only the
 * program moves it; everything else takes no time. Link with -rdynamic.
 */
#define _GNU_SOURCE
#include <link.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MILLISECOND INT64_C(1000000)
#define WALL_CLOCK_START INT64_C(1800000000000000000)

/* The program defines these two, in nanoseconds. */
static int64_t virtual_time(void);
static int64_t wall_clock_error(void);

static uintptr_t recorder_start, recorder_size;

static int find_recorder(struct dl_phdr_info *module, size_t size, void *unused)
{
    for (int at = 0; at < module->dlpi_phnum; at++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[at];
        if (strstr(module->dlpi_name, "libcatscope.") && (segment->p_flags & PF_X)) {
            recorder_start = module->dlpi_addr + segment->p_vaddr;
            recorder_size = segment->p_memsz;
            return 1;
        }
    }
    return 0;
}

/* The loader is asked only once: the recorder reads the clock while it holds locks of its own. */
static int is_in_recorder(void *address)
{
    if (!recorder_size)
        dl_iterate_phdr(find_recorder, NULL);
    return (uintptr_t)address - recorder_start < recorder_size;
}

/* Libraries keep the real clock, for their time-outs. */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (!is_in_recorder(__builtin_return_address(0)))
        return (int)syscall(SYS_clock_gettime, clock, time);
    const int64_t now = 1000 * MILLISECOND + virtual_time() +
                        (clock == CLOCK_REALTIME ? WALL_CLOCK_START + wall_clock_error() : 0);
    *time = (struct timespec){now / (1000 * MILLISECOND), now % (1000 * MILLISECOND)};
    return 0;
}
