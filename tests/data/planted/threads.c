/*
 * threads BOTTLENECK THREADS: the same work, with one planted reason why it does not scale.
 * Work is a sleep on the virtual clock, which jumps to the next end of work once no thread can run.
 */
#include "clock.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>

enum { MILLISECONDS = 480, ROUNDS = 2, MOST_THREADS = 16 };

static int threads;
static pthread_barrier_t barrier;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static _Atomic int64_t now;
static _Atomic int worker_count;
static struct worker {
    _Atomic long id;
    _Atomic int64_t until; /* 0 unless it is at work */
} workers[MOST_THREADS + 1];

static int64_t virtual_time(void)
{
    return now;
}

static int64_t wall_clock_error(void)
{
    return 0;
}

/* The functions below make system calls themselves, so that the recorder does not see them. */

/* A number that grows whenever the thread blocks anew; 0 if it can run before `time`. */
static long blocked_state(long id, int64_t time)
{
    for (int at = 0; at < worker_count; at++) {
        const int64_t until = workers[at].id == id ? workers[at].until : 0;
        if (until)
            return until >= time;
    }
    char text[8192] = "";
    sprintf(text, "/proc/self/task/%ld/status", id);
    const long file = syscall(SYS_openat, AT_FDCWD, text, O_RDONLY);
    syscall(SYS_read, file, text, sizeof text - 1);
    syscall(SYS_close, file);
    const char *switches = strstr(text, "\nvoluntary_ctxt_switches:");
    return strstr(text, "State:\tS") ? id + (switches ? atol(strchr(switches, ':') + 1) : 0) : 0;
}

/* The same for all threads. */
static long blocked_states(int64_t time)
{
    _Alignas(struct dirent64) char entries[4096];
    const long folder = syscall(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY);
    const long length = syscall(SYS_getdents64, folder, entries, sizeof entries);
    syscall(SYS_close, folder);
    long sum = 0;
    for (long at = 0; at < length; at += ((struct dirent64 *)(entries + at))->d_reclen) {
        const long id = atol(((struct dirent64 *)(entries + at))->d_name);
        const long state = id ? blocked_state(id, time) : 1;
        if (!state)
            return 0;
        sum += state;
    }
    return sum;
}

static void work(int milliseconds)
{
    static _Thread_local struct worker *self;
    if (!self)
        (self = &workers[worker_count++])->id = syscall(SYS_gettid);
    self->until = now + milliseconds * MILLISECOND;
    for (int64_t before; (before = now) < self->until;) {
        /* If two looks agree, all threads were blocked at once between them. */
        const long state = blocked_states(self->until);
        if (state && state == blocked_states(self->until))
            atomic_compare_exchange_strong(&now, &before, self->until);
        else
            syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = MILLISECOND}, NULL);
    }
    self->until = 0;
}

static void *even(void *number)
{
    for (int round = 0; round < ROUNDS; round++) {
        work(MILLISECONDS / ROUNDS / threads);
        pthread_barrier_wait(&barrier);
    }
    return number;
}

static void *contended(void *number)
{
    for (int round = 0; round < ROUNDS; round++) {
        pthread_mutex_lock(&lock);
        work(MILLISECONDS / ROUNDS / threads);
        pthread_mutex_unlock(&lock);
    }
    return number;
}

/* The last thread has three quarters of the work beside its share of the rest. */
static void *uneven(void *number)
{
    const int each_round = MILLISECONDS / ROUNDS;
    for (int round = 0; round < ROUNDS; round++) {
        work(each_round / 4 / threads + ((long)number == threads - 1 ? each_round * 3 / 4 : 0));
        pthread_barrier_wait(&barrier);
    }
    return number;
}

static void run_threads(void *(*body)(void *))
{
    pthread_t ids[MOST_THREADS];
    pthread_barrier_init(&barrier, NULL, threads);
    for (long number = 0; number < threads; number++)
        pthread_create(&ids[number], NULL, body, (void *)number);
    for (int number = 0; number < threads; number++)
        pthread_join(ids[number], NULL);
}

static void serial(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        work(MILLISECONDS / ROUNDS * 3 / 4);
#pragma omp parallel num_threads(threads)
        work(MILLISECONDS / ROUNDS / 4 / threads);
    }
}

static void triangle(void)
{
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel for schedule(static) num_threads(threads)
        for (int row = 0; row < 4; row++)
            work(MILLISECONDS / ROUNDS * (row == 3 ? 13 : 1) / 16);
    }
}

int main(int argc, char **argv)
{
    threads = argc == 3 ? atoi(argv[2]) : 0;
    if (threads < 1 || threads > MOST_THREADS)
        return 2;
    if (strcmp(argv[1], "serial") == 0)
        serial();
    else if (strcmp(argv[1], "triangle") == 0)
        triangle();
    else
        run_threads(strcmp(argv[1], "contended") == 0 ? contended
                    : strcmp(argv[1], "uneven") == 0  ? uneven
                                                      : even);
    return 0;
}
