#include "collect/x86/launch.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "collect/formats/log.h"
#include "collect/x86/drain.h"

enum {
    EXIT_CANNOT_RUN = 126,
    SIDE_LOG_LIMIT = 8 << 20,
    /* In nanoseconds. A busy thread fills its ring in about half a millisecond. */
    SHORTEST_PAUSE = 50000,
    LONGEST_PAUSE = 5000000
};

static void prepend_to_variable(const char *name, struct bytes *list)
{
    const char *present = getenv(name);
    if (!list->length)
        return;
    if (present && *present)
        bytes_printf(list, ":%s", present);
    setenv(name, bytes_string(list), 1);
}

static _Noreturn void exec_program(struct launch_plan *plan, const char *channel,
                                   const char *side_logs)
{
    prepend_to_variable("LD_PRELOAD", &plan->preloads);
    prepend_to_variable("LD_LIBRARY_PATH", &plan->libraries);
    setenv(CHANNEL_VARIABLE, channel, 1);
    setenv(LOG_MODE_VARIABLE, "skeleton", 1);
    setenv(LOG_FOLDER_VARIABLE, side_logs, 1);
    setenv(LOG_LIMIT_VARIABLE, label_printf("%d", SIDE_LOG_LIMIT).text, 1);
    execvp(plan->file, (char *const *)plan->words.items);
    fprintf(stderr, "catscope: cannot run %s: %m\n", plan->file);
    _exit(EXIT_CANNOT_RUN);
}

static int follow(pid_t child, const sigset_t *awaited, struct drain *drain, struct output *output)
{
    int status = 0;
    long pause = SHORTEST_PAUSE;
    while (waitpid(child, &status, WNOHANG) == 0) {
        const bool busy = drain_announced(drain, output);
        pause = busy ? SHORTEST_PAUSE : MIN(2 * pause, LONGEST_PAUSE);
        siginfo_t signal;
        /* Forward signals, except the terminal's, which the program gets anyway. */
        if (sigtimedwait(awaited, &signal, &(struct timespec){.tv_nsec = busy ? 0 : pause}) > 0 &&
            signal.si_signo != SIGCHLD && signal.si_code != SI_KERNEL && signal.si_pid != child)
            kill(child, signal.si_signo);
    }
    drain_rest(drain, output);
    return status;
}

/* A child's highest RSS starts at the rewriter's, so it tells nothing unless it is above that. */
static uint64_t resident_peak(uint64_t own_kibibytes)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return (uint64_t)usage.ru_maxrss > own_kibibytes ? (uint64_t)usage.ru_maxrss * 1024 : 0;
}

static int run(struct launch_plan *plan, struct drain *drain, const char *side_logs,
               struct output *output)
{
    static const int signals[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                                  SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t awaited;
    sigemptyset(&awaited);
    for (size_t at = 0; at < COUNT_OF(signals); at++)
        sigaddset(&awaited, signals[at]);
    /* A reader that has gone, or a limit on file sizes, must not end the run. */
    sigset_t blocked = awaited;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    sigset_t mask_before;
    sigprocmask(SIG_BLOCK, &blocked, &mask_before);
    if (!drain_open(drain, plan->counters, output->error))
        return 0;
    drain->channel->leave_original = plan->leave_original;
    drain->channel->is_narrowed = plan->is_narrowed;
    drain->channel->exact_work = plan->exact_work;

    const struct label channel = drain_path(drain);
    const sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    struct rusage own = {0};
    getrusage(RUSAGE_SELF, &own);
    const pid_t child = fork();
    if (child == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &mask_before, NULL);
        exec_program(plan, channel.text, side_logs);
    }
    if (child < 0)
        return error_set_errno(output->error, "cannot start %s", plan->file);

    const int status = follow(child, &awaited, drain, output);
    const struct recording_end end = {WIFSIGNALED(status) ? (uint32_t)WTERMSIG(status) : 0,
                                      drain->channel->lost_threads,
                                      resident_peak((uint64_t)own.ru_maxrss)};
    output_piece(output, PIECE_END, 0, (struct slice){(const char *)&end, sizeof end});
    samples_write(&plan->moved, side_logs, output);
    if (!drain->channel->diverted)
        error_set(output->error, "%s",
                  drain->channel->claimed
                      ? "the system did not let the program's code be changed in memory"
                      : "the program did not start with catscope's runtime");
    return status;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

int launch_and_record(struct launch_plan *plan, struct output *output)
{
    /* The runtime always writes its usual log, of which this mode keeps only the samples. */
    char *side_logs = path_join(path_scratch_folder(), "catscope-skeleton-XXXXXX");
    int status = 0;
    if (mkdtemp(side_logs)) {
        static struct drain drain;
        status = run(plan, &drain, side_logs, output);
        nftw(side_logs, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    } else {
        error_set_errno(output->error, "cannot create a folder in %s", path_scratch_folder());
    }
    free(side_logs);
    return status;
}
