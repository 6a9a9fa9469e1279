/* Two threads wait for each other in each way that OpenMP has. argv[1] chooses some. */
#define _GNU_SOURCE
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_int is_held;
static atomic_int waiter;
static clockid_t waiters_clock;

static double seconds_of_waiter(void)
{
    struct timespec used;
    clock_gettime(waiters_clock, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

static int waiter_sleeps(void)
{
    char text[256];
    sprintf(text, "/proc/self/task/%d/stat", waiter);
    FILE *file = fopen(text, "r");
    fgets(text, sizeof text, file);
    fclose(file);
    return strstr(text, ") S ") != NULL;
}

/* Returns once the other thread has been asleep or spinning in its wait. */
static void hold(void)
{
    is_held = 1;
    while (!waiter)
        usleep(100);
    for (double start = seconds_of_waiter(); !waiter_sleeps() && seconds_of_waiter() < start + 0.005;)
        usleep(100);
    usleep(5000);
    is_held = waiter = 0;
}

static void about_to_wait(void)
{
    while (!is_held)
        usleep(100);
    pthread_getcpuclockid(pthread_self(), &waiters_clock);
    waiter = (pid_t)syscall(SYS_gettid);
}

static int barriers(int never)
{
    int sum = 0;
#pragma omp parallel num_threads(2) reduction(task, + : sum)
    sum++;
#pragma omp parallel num_threads(2) reduction(+ : sum)
    {
        int copied = 0;
#pragma omp single copyprivate(copied)
        copied = 10;
        sum += copied;
    }
#pragma omp parallel num_threads(2)
    {
#pragma omp cancel parallel if (never)
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 2; i++)
            usleep(1);
#pragma omp barrier
        usleep(1);
    }
    return sum;
}

static int locks(void)
{
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
    int depth = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        omp_set_nest_lock(&lock);
        depth = omp_test_nest_lock(&lock);
        hold();
        omp_unset_nest_lock(&lock);
        omp_unset_nest_lock(&lock);
    } else {
        about_to_wait();
        omp_set_nest_lock(&lock);
        omp_unset_nest_lock(&lock);
    }
#pragma omp parallel for num_threads(2) ordered(2) schedule(static, 1)
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 1; j++) {
            i ? about_to_wait() : hold();
#pragma omp ordered depend(sink : i - 1, j)
#pragma omp ordered depend(source)
        }
    return depth;
}

static int fibonacci(int n)
{
    int first = n, second = 0;
    if (n < 2)
        return n;
#pragma omp task shared(first)
    first = fibonacci(n - 1);
#pragma omp task shared(second)
    second = fibonacci(n - 2);
#pragma omp taskwait
    return first + second;
}

static void await_other_thread(void)
{
#pragma omp task
    hold();
    about_to_wait();
#pragma omp taskwait
    usleep(1);
}

static int tasks(void)
{
    int sum = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        await_other_thread();
        sum = fibonacci(10);
#pragma omp taskloop reduction(+ : sum) grainsize(10)
        for (int i = 0; i < 100; i++)
            sum += i;
    }
    return sum;
}

int main(int count, char **words)
{
    const char which = words[1][0];
    printf("%d\n", which == 'b' ? barriers(count > 2) : which == 'l' ? locks() : tasks());
}
