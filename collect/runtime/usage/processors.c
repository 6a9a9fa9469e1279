#include "collect/runtime/usage/processors.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/vec.h"
#include "collect/runtime/log/budget.h"
#include "collect/runtime/mode.h"
#include "collect/runtime/thread_start.h"

enum {
    /* Later threads are not measured, so that the totals of all fit in the tail. */
    SLOT_BYTES_A_THREAD = 256,
    MOST_THREADS_WITHOUT_LIMIT = 1 << 20,
    /* A thread that has been off the processor for less is not worth opening a file for. */
    SHORTEST_GAP_NS = 200 * 1000,
    MOST_CORES = 8192
};

struct account {
    pid_t tid;                   /* 0 if there is no such thread */
    const struct thread *thread; /* until its end */
    uint64_t start;
    uint64_t end;            /* or 0 */
    uint64_t running_before; /* a process keeps its times through exec */
    uint64_t ready_before;
    uint64_t running;
    uint64_t ready;
    uint64_t working;
    uint64_t gap; /* the time off the processor when `ready` was read */
    uint64_t cores_hash;
    struct tally tally;
};

static struct {
    lock held;
    struct account *accounts; /* by the thread's number */
    size_t count;
    size_t capacity;
    bool knows_ready; /* the kernel counts it */
} threads;

/* The writer opens no file in a process of one thread, which may rely on its next descriptor. */
static struct own_file first_schedstat = {.tag = SIGURG};

/* The kernel's name for a thread's clock, as pthread_getcpuclockid() makes it. */
static uint64_t running_time_of(pid_t tid)
{
    struct timespec used = {0};
    clock_gettime((clockid_t)(~(unsigned)tid << 3 | 6), &used);
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

/* The file has the time running, the time ready and the count of turns; or zeros. */
static bool read_ready_time(const struct account *account, uint64_t *ready)
{
    char text[80] = "";
    if (account != threads.accounts) {
        char path[sizeof "/proc/self/task/2147483647/schedstat"];
        snprintf(path, sizeof path, "/proc/self/task/%d/schedstat", (int)account->tid);
        path_read_text(path, text, sizeof text);
    } else if (own_file_is_open(&first_schedstat) ||
               own_file_open(&first_schedstat, "/proc/self/schedstat", O_RDONLY)) {
        descriptor_read_text(first_schedstat.descriptor, text, sizeof text);
    }
    char *rest = strchrnul(text, ' ');
    *ready = strtoull(rest, &rest, 10);
    return strtoull(rest, NULL, 10) > 0;
}

static size_t list_cores(const cpu_set_t *set, size_t size, char *text, size_t capacity)
{
    size_t length = 0;
    for (size_t core = 0; core < 8 * size && length + sizeof ",8190-8191" < capacity; core++) {
        if (!CPU_ISSET_S(core, size, set))
            continue;
        const size_t first = core;
        while (CPU_ISSET_S(core + 1, size, set))
            core++;
        length +=
            (size_t)snprintf(text + length, capacity - length, core > first ? "%s%zu-%zu" : "%s%zu",
                             length ? "," : "", first, core);
    }
    return length;
}

static void log_cores(struct account *account)
{
    static cpu_set_t set[MOST_CORES / CPU_SETSIZE];
    static char text[LOG_LONGEST_TEXT];
    const long size = syscall(SYS_sched_getaffinity, account->tid, sizeof set, set);
    const uint64_t hash = hash_slice(0, (struct slice){(const char *)set, (size_t)MAX(size, 0)});
    if (size <= 0 || hash == account->cores_hash ||
        (account->cores_hash && !budget_left(BUDGET_USAGE)))
        return;
    account->cores_hash = hash;
    budget_spend(BUDGET_USAGE,
                 process_log((struct log_record){
                     .kind = (enum log_kind)LOG_CORES,
                     LOG_FIELDS((uint64_t)(account - threads.accounts)),
                     .text = {text, list_cores(set, (size_t)size, text, sizeof text)}}));
}

/* The time ready grows only as a thread gets a processor, so one that has not run is skipped. */
static void measure(struct account *account)
{
    const uint64_t total = running_time_of(account->tid);
    if (total <= account->running_before + account->running)
        return;
    account->running = total - account->running_before;
    account->working = account->thread->working;
    const uint64_t life = runtime_now() - account->start;
    const uint64_t gap = life - MIN(life, account->running);
    uint64_t ready;
    if (gap > account->gap + SHORTEST_GAP_NS && threads.knows_ready &&
        read_ready_time(account, &ready)) {
        account->ready = ready - MIN(ready, account->ready_before);
        account->gap = gap;
    }
    log_cores(account);
}

void processors_begin_thread(struct thread *thread)
{
    const size_t number = threads_own_number();
    const size_t most =
        budget_limit ? budget_slot_size() / SLOT_BYTES_A_THREAD : MOST_THREADS_WITHOUT_LIMIT;
    if (runtime_mode->totals_only || threads_own_role() == LOG_THREAD_HELPER || number >= most)
        return;
    lock_take(&threads.held);
    if (pages_extend(&threads.accounts, &threads.capacity, number + 1)) {
        threads.count = MAX(threads.count, number + 1);
        struct account *account = &threads.accounts[number];
        *account = (struct account){.tid = (pid_t)syscall(SYS_gettid), .start = runtime_now()};
        account->thread = thread;
        thread->working = 0;
        account->running_before = running_time_of(account->tid);
        if (number == 0)
            threads.knows_ready = read_ready_time(account, &account->ready_before);
    }
    lock_release(&threads.held);
}

void processors_end_thread(void)
{
    const size_t number = threads_own_number();
    lock_take(&threads.held);
    if (number < threads.count && threads.accounts[number].tid == syscall(SYS_gettid)) {
        measure(&threads.accounts[number]);
        threads.accounts[number].end = runtime_now();
    }
    lock_release(&threads.held);
}

void processors_report(enum checkpoint kind)
{
    lock_take(&threads.held);
    for (size_t number = 0; number < threads.count; number++) {
        struct account *account = &threads.accounts[number];
        if (account->tid && !account->end && kind == CHECKPOINT_TICK)
            measure(account);
        const uint64_t fields[] = {number,           account->start, account->end,
                                   account->running, account->ready, account->working};
        if (tally_is_due(&account->tally, account->running + account->ready, kind))
            usage_put(LOG_PROCESSOR_TOTAL,
                      (struct log_record){.time = runtime_now(),
                                          COUNT_OF(fields) - (threads.knows_ready ? 0 : 2),
                                          .fields = fields});
    }
    lock_release(&threads.held);
}

void processors_forget(void)
{
    own_file_close(&first_schedstat);
    memset(&threads, 0, sizeof threads);
}
