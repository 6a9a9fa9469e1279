/*
 * measure FILE COMMAND...: runs the command, and writes to FILE its processor time and wall time in
 * seconds, and its largest resident size in MiB. time(1) counts in steps of 10 ms, which is too
 * coarse for opening a store, and is not always installed.
 */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    CANNOT_RUN = 127,
    KILLED_BY_SIGNAL = 128
};

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static int fail(const char *what)
{
    perror(what);
    return CANNOT_RUN;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: measure FILE COMMAND...\n", stderr);
        return 2;
    }
    const double start = seconds_now();
    const pid_t child = fork();
    if (child == 0) {
        execvp(argv[2], argv + 2);
        _exit(fail(argv[2]));
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0)
        return fail(argv[2]);
    const double wall = seconds_now() - start;

    FILE *out = fopen(argv[1], "w");
    if (!out)
        return fail(argv[1]);
    fprintf(out, "%.4f %.4f %.1f\n", seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime), wall,
            (double)usage.ru_maxrss / 1024);
    if (fclose(out) != 0)
        return fail(argv[1]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : KILLED_BY_SIGNAL + WTERMSIG(status);
}
