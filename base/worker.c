#include "base/worker.h"

#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/alloc.h"

enum {
    /* The default of 8 MiB would count against `ulimit -v`. */
    STACK_SIZE = 2 << 20,
    LEAST_MAPPED_BLOCK = 1 << 20
};

struct worker {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    worker_task task; /* NULL while it is idle */
    void *subject;
    bool dismissed;
};

static atomic_uint vacancies;

unsigned workers_processor_count(void)
{
    cpu_set_t allowed;
    /* The call fails only where there are more processors than the set holds. */
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return (unsigned)sysconf(_SC_NPROCESSORS_ONLN);
    return (unsigned)CPU_COUNT(&allowed);
}

void workers_allow(unsigned count)
{
#ifdef M_ARENA_MAX
    /*
     * Under `ulimit -v`: glibc reserves 64 MiB for each thread that has an arena of its own, and
     * tables that have grown would leave holes in its heap.
     */
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) != 0 || space.rlim_cur != RLIM_INFINITY) {
        mallopt(M_ARENA_MAX, 1);
        mallopt(M_MMAP_THRESHOLD, LEAST_MAPPED_BLOCK);
    }
#endif
    vacancies = count;
}

static void *serve(void *subject)
{
    struct worker *worker = subject;
    pthread_mutex_lock(&worker->lock);
    while (!worker->dismissed) {
        if (!worker->task) {
            pthread_cond_wait(&worker->changed, &worker->lock);
            continue;
        }
        pthread_mutex_unlock(&worker->lock);
        worker->task(worker->subject);
        pthread_mutex_lock(&worker->lock);
        worker->task = NULL;
        pthread_cond_signal(&worker->changed);
    }
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

static bool fill_vacancy(void)
{
    unsigned open = vacancies;
    while (open > 0 && !atomic_compare_exchange_weak(&vacancies, &open, open - 1))
        continue;
    return open > 0;
}

static bool start_thread(struct worker *worker)
{
    sigset_t all;
    sigset_t before;
    pthread_attr_t attributes;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(&worker->thread, &attributes, serve, worker) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

static void release(struct worker *worker)
{
    pthread_cond_destroy(&worker->changed);
    pthread_mutex_destroy(&worker->lock);
    free(worker);
    vacancies++;
}

struct worker *worker_hire(void)
{
    if (!fill_vacancy())
        return NULL;
    struct worker *worker = NEW(struct worker);
    pthread_mutex_init(&worker->lock, NULL);
    pthread_cond_init(&worker->changed, NULL);
    if (start_thread(worker))
        return worker;
    release(worker); /* `ulimit -u` is tight on login nodes. */
    return NULL;
}

void worker_wait(struct worker *worker)
{
    if (!worker)
        return;
    pthread_mutex_lock(&worker->lock);
    while (worker->task)
        pthread_cond_wait(&worker->changed, &worker->lock);
    pthread_mutex_unlock(&worker->lock);
}

/* Without a task, the worker is dismissed. */
static void instruct(struct worker *worker, worker_task task, void *subject)
{
    worker_wait(worker);
    pthread_mutex_lock(&worker->lock);
    worker->task = task;
    worker->subject = subject;
    worker->dismissed = !task;
    pthread_cond_signal(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
}

void worker_give(struct worker *worker, worker_task task, void *subject)
{
    if (worker)
        instruct(worker, task, subject);
    else
        task(subject);
}

void worker_dismiss(struct worker *worker)
{
    if (!worker)
        return;
    instruct(worker, NULL, NULL);
    pthread_join(worker->thread, NULL);
    release(worker);
}
