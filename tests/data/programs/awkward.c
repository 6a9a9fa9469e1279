/*
 * Programs that a sampler could harm; the first word chooses one. Each does some of its work in
 * spin(), and exits with 0 unless it has noticed something.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? 0 : (exit(__LINE__), 0))

static long used_ms(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

#define FOR_A_WHILE for (const long end = used_ms() + 50; used_ms() < end;)

static void spin(void)
{
    FOR_A_WHILE for (volatile int turn = 0; turn < 100000; turn++) {}
}

static volatile int handled[NSIG];

static void count(int number) { handled[number]++; }

static void blocks_and_waits_for_all(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    spin();
    CHECK(sigtimedwait(&all, NULL, &(struct timespec){0}) == -1 && errno == EAGAIN);
}

static void handles_all_and_profiles_itself(void)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, count);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 1000}, NULL);
    spin();
    for (int number = 1; number < NSIG; number++)
        CHECK(handled[number] == (number == SIGPROF));
}

static void only_computes_in_a_child(void)
{
    int status;
    if (fork() == 0)
        spin(), spin(), _exit(0);
    CHECK(wait(&status) > 0 && status == 0);
}

static void execs(void)
{
    spin();
    execl("/proc/self/exe", "app", "blocks", NULL);
}

static int linger(struct dl_phdr_info *module, size_t size, void *unused)
{
    spin();
    return 1;
}

static void *use_loader_and_heap(void *unused)
{
    FOR_A_WHILE {
        dlclose(dlopen("libm.so.6", RTLD_NOW));
        free(malloc(5000));
    }
    return NULL;
}

static void is_in_the_loader_and_malloc(void)
{
    pthread_t other;
    pthread_create(&other, NULL, use_loader_and_heap, NULL);
    use_loader_and_heap(NULL);
    dl_iterate_phdr(linger, NULL);
    pthread_join(other, NULL);
}

/* Stack memory with a page below it that cannot be written. */
static stack_t guarded(size_t size)
{
    char *pages = mmap(NULL, 65536 + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + 65536, size, PROT_READ | PROT_WRITE);
    return (stack_t){.ss_sp = pages + 65536, .ss_size = size};
}

static void has_a_tiny_coroutine(void)
{
    static ucontext_t back, coroutine;
    used_ms();
    getcontext(&coroutine);
    coroutine.uc_stack = guarded(1024);
    coroutine.uc_link = &back;
    makecontext(&coroutine, spin, 0);
    swapcontext(&back, &coroutine);
}

static stack_t own_stack;

static void fill_signal_stack(int number)
{
    char here;
    CHECK((size_t)(&here - (char *)own_stack.ss_sp) < own_stack.ss_size);
    volatile char rest[&here - (char *)own_stack.ss_sp - 1024];
    rest[0] = 1;
    spin();
}

static void fills_its_signal_stack(void)
{
    stack_t before;
    struct sigaction set;
    own_stack = guarded(32768);
    CHECK(sigaltstack(&own_stack, &before) == 0 && before.ss_flags == SS_DISABLE);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = fill_signal_stack, .sa_flags = SA_ONSTACK}, NULL);
    sigaction(SIGUSR1, NULL, &set);
    CHECK(set.sa_mask.__val[0] == 0);
    spin();
    raise(SIGUSR1);
}

static void leave_signal_stack_behind(void)
{
    char array[32768];
    sigaltstack(&(stack_t){.ss_sp = array, .ss_size = sizeof array}, NULL);
}

static void reuses_its_signal_stack_as_data(void)
{
    leave_signal_stack_behind();
    const size_t size = 65536;
    char *data = memset(alloca(size), 7, size);
    spin();
    CHECK(memcmp(data, data + 1, size - 1) == 0 && data[0] == 7);
}

static void *spin_on_thread(void *unused)
{
    spin();
    return NULL;
}

static void sets_its_user(void)
{
    pthread_t other;
    pthread_create(&other, NULL, spin_on_thread, NULL);
    while (pthread_tryjoin_np(other, NULL) != 0)
        CHECK(setuid(getuid()) == 0 && usleep(1000) == 0);
}

static void sleeps_often(void)
{
    spin();
    FOR_A_WHILE CHECK(nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL) == 0);
}

/* Has a child stop this process once it sleeps, and send it a sample as an old kernel would. */
static void sample_while_asleep(int other_signal, int descriptor_to_write)
{
    const pid_t parent = getpid();
    char path[40], state[200] = "";
    if (fork())
        return;
    sprintf(path, "/proc/%d/stat", (int)parent);
    for (const int file = open(path, O_RDONLY); !strstr(state, ") S ");)
        pread(file, state, sizeof state - 1, 0);
    if (other_signal)
        kill(parent, SIGSTOP);
    syscall(SYS_rt_tgsigqueueinfo, parent, parent, 33, &(siginfo_t){.si_signo = 33, .si_code = SI_TIMER});
    if (other_signal)
        kill(parent, other_signal), kill(parent, SIGCONT);
    usleep(20000);
    write(descriptor_to_write, "", 1);
    _exit(0);
}

static void is_sampled_in_system_calls(void)
{
    int ends[2];
    char byte;
    spin();
    pipe(ends);
    sample_while_asleep(0, ends[1]);
    CHECK(poll(&(struct pollfd){ends[0], POLLIN}, 1, -1) == 1 && read(ends[0], &byte, 1) == 1);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count}, NULL);
    sample_while_asleep(SIGALRM, -1);
    CHECK(read(ends[0], &byte, 1) == -1 && errno == EINTR && handled[SIGALRM]);
}

int main(int words, char **word)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } programs[] = {
        {"blocks", blocks_and_waits_for_all},  {"handles", handles_all_and_profiles_itself},
        {"forks", only_computes_in_a_child},   {"execs", execs},
        {"loads", is_in_the_loader_and_malloc}, {"coroutine", has_a_tiny_coroutine},
        {"altstack", fills_its_signal_stack},  {"stale", reuses_its_signal_stack_as_data},
        {"setuid", sets_its_user},             {"sleeps", sleeps_often},
        {"restart", is_sampled_in_system_calls},
    };
    for (size_t at = 0; at < sizeof programs / sizeof *programs; at++)
        if (strcmp(programs[at].name, word[1]) == 0)
            return programs[at].run(), 0;
    return 1;
}
