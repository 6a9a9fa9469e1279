#include "tui/commands/record/child.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"

enum {
    EXIT_CANNOT_RUN = 126, /* as a shell has it */
    EXIT_BY_SIGNAL = 128
};

/* Those that users and batch systems send to a job. */
static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

void child_exec(struct recording *recording, struct error *error)
{
    vec_each (char *, setting, &recording->environment)
        putenv(*setting);
    vec_push(&recording->command, NULL);
    const char *file = recording->executable ? recording->executable : recording->command.items[0];
    execvp(file, recording->command.items);
    error_set_errno(error, "cannot run %s", file);
}

static int await(pid_t child, const sigset_t *awaited)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t signal;
        /* What the terminal sends has reached the child already, which is in our group. */
        if (sigwaitinfo(awaited, &signal) > 0 && signal.si_signo != SIGCHLD &&
            signal.si_code != SI_KERNEL && signal.si_pid != child)
            kill(child, signal.si_signo);
    }
    /* A signal that ended the child must not end the import too. */
    while (sigtimedwait(awaited, NULL, &(struct timespec){0}) > 0)
        continue;
    return status;
}

bool child_run(struct recording *recording, int *status, struct error *error)
{
    sigset_t awaited;
    sigset_t mask_before;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t at = 0; at < COUNT_OF(passed_on); at++)
        sigaddset(&awaited, passed_on[at]);
    sigprocmask(SIG_BLOCK, &awaited, &mask_before);
    /* With SIGCHLD ignored, the kernel would discard the status. */
    struct sigaction before;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &before);

    const pid_t child = fork();
    if (child == 0) {
        sigaction(SIGCHLD, &before, NULL);
        sigprocmask(SIG_SETMASK, &mask_before, NULL);
        child_exec(recording, error);
        tell("%s", error->message);
        _exit(EXIT_CANNOT_RUN);
    }
    if (child < 0)
        error_set_errno(error, "cannot start %s", recording->program.path);
    else
        *status = await(child, &awaited);
    sigprocmask(SIG_SETMASK, &mask_before, NULL);
    return child > 0;
}

void child_exit_with(int status)
{
    fflush(NULL);
    if (WIFEXITED(status))
        _exit(WEXITSTATUS(status));
    /* A core file of ours would replace the program's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    _exit(EXIT_BY_SIGNAL + WTERMSIG(status));
}
