/*
 * threads BOTTLENECK THREADS: the same work, with one planted reason why it does not scale.
 * Work is a sleep that no collector sees, so it takes as long on a slow machine. It adds up to
 * MILLISECONDS, which the compiler is told.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 2 };

static int threads;
static pthread_barrier_t barrier;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void work(int milliseconds)
{
    struct timespec time = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    while (syscall(SYS_nanosleep, &time, &time) != 0)
        continue;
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
    pthread_t ids[16];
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
    if (threads < 1 || threads > 16)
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
