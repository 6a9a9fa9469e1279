#include "collect/runtime/log/writer.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/runtime/log/file.h"
#include "collect/runtime/mode.h"

enum {
    TICK_NS = 100 * 1000 * 1000,
    /* An unchanged size is logged this often, which dates the death of an idle process. */
    HEARTBEAT_NS = 1000 * 1000 * 1000,
    EARLY_FLUSHES_A_TICK = 32,
    /* By default it would take `ulimit -s`, often gigabytes, out of the job's `ulimit -v`. */
    STACK_SIZE = 8 * 1024 * 1024
};

struct status {
    uint64_t resident;
    uint64_t most_resident;
    bool sampler_is_last; /* the program's threads have all left through pthread_exit() */
};

static struct {
    pthread_t thread;
    pid_t tid;
    _Atomic pid_t process; /* in which it runs, or 0 */
    atomic_int stopping;
    atomic_int early_flushes;
    lock status_lock;
    struct own_file status_file;
} sampler;

static uint64_t number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

static struct status read_status(void)
{
    static char text[8192];
    lock_take(&sampler.status_lock);
    text[0] = '\0';
    if (own_file_is_open(&sampler.status_file) ||
        own_file_open(&sampler.status_file, "/proc/self/status", O_RDONLY))
        descriptor_read_text(sampler.status_file.descriptor, text, sizeof text);
    const struct status status = {
        .resident = number_after(text, "\nVmRSS:") * 1024,
        .most_resident = number_after(text, "\nVmHWM:") * 1024,
        .sampler_is_last = strstr(text, "\nState:\tZ") && number_after(text, "\nThreads:") == 2,
    };
    lock_release(&sampler.status_lock);
    return status;
}

static void log_status(struct status status)
{
    if (status.resident)
        process_log((struct log_record){.kind = LOG_RESIDENT,
                                        LOG_FIELDS(status.resident, status.most_resident)});
}

void sampler_measure(void)
{
    log_status(read_status());
}

static void *run(void *unused)
{
    (void)unused;
    runtime_ignore_thread();
    sampler.tid = (pid_t)syscall(SYS_gettid);
    uint64_t logged_size = 0;
    uint64_t logged_at = 0;
    while (!sampler.stopping && file_is_writing()) {
        const struct status status = read_status();
        if (status.sampler_is_last) {
            runtime_end_on_own_thread();
            break;
        }
        if (status.resident != logged_size || runtime_now() - logged_at >= HEARTBEAT_NS) {
            log_status(status);
            logged_size = status.resident;
            logged_at = runtime_now();
        }
        if (runtime_mode->tick)
            runtime_mode->tick();
        threads_flush();
        sampler.early_flushes = 0;
        syscall(SYS_futex, &sampler.stopping, FUTEX_WAIT_PRIVATE, 0,
                &(struct timespec){.tv_nsec = TICK_NS});
    }
    return NULL;
}

static bool create_thread(void)
{
    pthread_attr_t modest;
    pthread_attr_init(&modest);
    pthread_attr_setstacksize(&modest, STACK_SIZE);
    /* The program's thread-local variables come out of that, and may not fit. */
    const bool created = pthread_create(&sampler.thread, &modest, run, NULL) == 0 ||
                         pthread_create(&sampler.thread, NULL, run, NULL) == 0;
    pthread_attr_destroy(&modest);
    return created;
}

void writer_start(void)
{
    /* The thread inherits this mask, and so takes none of the program's signals. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    sampler.stopping = 0;
    sampler.process = create_thread() ? getpid() : 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (sampler.process)
        pthread_setname_np(sampler.thread, "catscope");
    else
        runtime_warn(false, "no thread could be started, so the resident size is not followed, "
                            "and a kill loses more of the log");
}

bool writer_stop(void)
{
    /* The child of vfork() shares this memory, but not the thread. */
    pid_t own = getpid();
    if (!atomic_compare_exchange_strong(&sampler.process, &own, 0))
        return false;
    sampler.stopping = 1;
    syscall(SYS_futex, &sampler.stopping, FUTEX_WAKE_PRIVATE, 1);
    pthread_join(sampler.thread, NULL);
    while (!task_is_gone(sampler.tid))
        sched_yield();
    return true;
}

bool sampler_allows_early_flush(void)
{
    return sampler.early_flushes < EARLY_FLUSHES_A_TICK &&
           sampler.early_flushes++ < EARLY_FLUSHES_A_TICK;
}

void sampler_forget(void)
{
    own_file_close(&sampler.status_file);
    sampler.process = 0;
    sampler.status_lock = 0;
}
