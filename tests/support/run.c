#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/support/test.h"

static void redirect(int descriptor, const char *path)
{
    dup2(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), descriptor);
}

struct run run_program(const char *const *words, struct slice input)
{
    const char *out = formatted("%s/.out", getenv("HOME"));
    const char *err = formatted("%s/.err", getenv("HOME"));
    int feed[2];
    ck_assert(pipe2(feed, O_CLOEXEC) == 0);
    const pid_t child = fork();
    ck_assert(child >= 0);
    if (child == 0) {
        signal(SIGPIPE, SIG_DFL);
        dup2(feed[0], STDIN_FILENO);
        redirect(STDOUT_FILENO, out);
        redirect(STDERR_FILENO, err);
        execvp(words[0], (char *const *)words);
        _exit(127);
    }
    close(feed[0]);
    signal(SIGPIPE, SIG_IGN); /* It may refuse its input before it has read it all. */
    file_write_all(feed[1], input);
    close(feed[1]);

    int status;
    ck_assert(waitpid(child, &status, 0) == child);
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
