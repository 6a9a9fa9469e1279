#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/support/test.h"

/* Returns -1 if it cannot be started. fork() is slow under AddressSanitizer. */
static pid_t spawn(const char *const *words, int input, const char *out, const char *err)
{
    const int create = O_WRONLY | O_CREAT | O_TRUNC;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, out, create, 0666);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, err, create, 0666);
    signal(SIGPIPE, SIG_DFL);
    pid_t child;
    const int failure = posix_spawnp(&child, words[0], &files, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&files);
    return failure ? -1 : child;
}

struct run run_program(const char *const *words, struct slice input)
{
    const char *out = formatted("%s/.out", getenv("HOME"));
    const char *err = formatted("%s/.err", getenv("HOME"));
    int feed[2];
    ck_assert(pipe2(feed, O_CLOEXEC) == 0);
    const pid_t child = spawn(words, feed[0], out, err);
    close(feed[0]);
    signal(SIGPIPE, SIG_IGN); /* It may refuse its input before it has read it all. */
    file_write_all(feed[1], input);
    close(feed[1]);

    int status = W_EXITCODE(127, 0); /* as a shell gives for a missing program */
    ck_assert(child < 0 || waitpid(child, &status, 0) == child);
    const struct run run = {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                            read_file(out).data, read_file(err).data};
    assert_lacks(run.err, "Sanitizer");
    assert_lacks(run.err, "runtime error");
    return run;
}

const char *output_of(struct run run)
{
    ck_assert_msg(run.status == 0, "status %d: %s", run.status, run.err);
    return run.out;
}

const char *line_with(const char *text, const char *part)
{
    assert_contains(text, part);
    const char *start = strstr(text, part);
    while (start > text && start[-1] != '\n')
        start--;
    return formatted("%.*s", (int)strcspn(start, "\n"), start);
}

void assert_refused(const char *trace, const char *message)
{
    const struct run run = catscope("import", "-o", "refused.catsdb", trace);
    ck_assert_msg(run.status == 1, "%s gave status %d: %s", trace, run.status, run.err);
    assert_contains(run.err, message);
    ck_assert_msg(strchr(run.err, '\n') == run.err + strlen(run.err) - 1, "not one line: %s",
                  run.err);
    glob_t left;
    ck_assert_int_eq(glob("*refused.catsdb*", GLOB_PERIOD, NULL, &left), GLOB_NOMATCH);
}
