#include "base/worker.h"

#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/vec.h"

enum {
    /* The default of 8 MiB would count against `ulimit -v`. */
    STACK_SIZE = 2 << 20,
    LEAST_MAPPED_BLOCK = 1 << 20
};

struct worker {
    worker_task task; /* NULL while it is idle */
    void *subject;
    bool is_queued;
    TAILQ_ENTRY(worker) link;
};

/* The lock guards all of it, and the workers. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    TAILQ_HEAD(, worker) queue;
    unsigned allowed;
    unsigned idle;
    VEC(pthread_t) threads;
} pool = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
          .queue = TAILQ_HEAD_INITIALIZER(pool.queue)};

static _Thread_local unsigned tasks_on_stack;

unsigned workers_processor_count(void)
{
    cpu_set_t allowed;
    /* The call fails only where there are more processors than the set holds. */
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return (unsigned)sysconf(_SC_NPROCESSORS_ONLN);
    return (unsigned)CPU_COUNT(&allowed);
}

/* Does the task of a queued worker, or for NULL waits for a change. The caller holds the lock. */
static void run_or_sleep(struct worker *worker)
{
    if (!worker) {
        pthread_cond_wait(&pool.changed, &pool.lock);
        return;
    }
    TAILQ_REMOVE(&pool.queue, worker, link);
    worker->is_queued = false;
    pthread_mutex_unlock(&pool.lock);
    tasks_on_stack++;
    worker->task(worker->subject);
    tasks_on_stack--;
    pthread_mutex_lock(&pool.lock);
    worker->task = NULL;
    pthread_cond_broadcast(&pool.changed);
}

static void *serve(void *unused)
{
    pthread_mutex_lock(&pool.lock);
    while (pool.allowed) {
        const bool is_idle = TAILQ_EMPTY(&pool.queue);
        pool.idle += is_idle;
        run_or_sleep(TAILQ_FIRST(&pool.queue));
        pool.idle -= is_idle;
    }
    pthread_mutex_unlock(&pool.lock);
    return unused;
}

/* `ulimit -u` is tight on login nodes. Without the thread, owners do their own tasks. */
static void start_thread(void)
{
    sigset_t all;
    sigset_t before;
    pthread_attr_t attributes;
    pthread_t thread;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&thread, &attributes, serve, NULL) == 0)
        vec_push(&pool.threads, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

void workers_allow(unsigned threads)
{
    pthread_mutex_lock(&pool.lock);
    pool.allowed = 0;
    pthread_cond_broadcast(&pool.changed);
    pthread_mutex_unlock(&pool.lock);
    vec_each (const pthread_t, thread, &pool.threads)
        pthread_join(*thread, NULL);
    vec_free(&pool.threads);
    pool.allowed = threads;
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
}

struct worker *worker_hire(void)
{
    return pool.allowed ? NEW(struct worker) : NULL;
}

void worker_wait(struct worker *worker)
{
    if (!worker)
        return;
    pthread_mutex_lock(&pool.lock);
    while (worker->task) {
        /* Another task might in turn wait for the one that this thread is in. */
        struct worker *other = tasks_on_stack ? NULL : TAILQ_FIRST(&pool.queue);
        run_or_sleep(worker->is_queued ? worker : other);
    }
    pthread_mutex_unlock(&pool.lock);
}

void worker_give(struct worker *worker, worker_task task, void *subject)
{
    if (!worker) {
        task(subject);
        return;
    }
    worker_wait(worker);
    pthread_mutex_lock(&pool.lock);
    *worker = (struct worker){task, subject, .is_queued = true};
    TAILQ_INSERT_TAIL(&pool.queue, worker, link);
    if (pool.idle == 0 && pool.threads.count < pool.allowed)
        start_thread();
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_broadcast(&pool.changed);
}

void worker_dismiss(struct worker *worker)
{
    worker_wait(worker);
    free(worker);
}
