#include "import/formats/perf/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"

enum {
    LONGEST_ERROR_TEXT = 400
};

/* Returns 0 or an error number. */
static int spawn(struct perf_child *child, const char *const *words, int input, int output)
{
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure)
        return failure;
    failure = input < 0 ? posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null",
                                                           O_RDONLY, 0)
                        : posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (!failure)
        failure = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!failure)
        failure = posix_spawn_file_actions_adddup2(&actions, child->error_text_file, STDERR_FILENO);
    if (!failure)
        failure =
            posix_spawnp(&child->pid, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

bool perf_child_start(struct perf_child *child, const struct reading *reading,
                      const char *const *words, int standard_input)
{
    const char *name = reading->input->name;
    struct error *error = reading->input->error;
    /* A second pipe could fill up and stall perf while we wait on the first. */
    *child = (struct perf_child){.error_text_file = file_open_scratch(error)};
    if (child->error_text_file < 0)
        return false;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_set_errno(error, "%s: cannot start perf", name);
        close(child->error_text_file);
        return false;
    }
    const int failure = spawn(child, words, standard_input, ends[1]);
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        close(child->error_text_file);
        return error_set(error,
                         "%s: reading it takes perf, which cannot be started (%s); install "
                         "linux-perf, or import what `perf script` prints where it was recorded",
                         name, strerror(failure));
    }
    input_start(&child->output, ends[0], name, reading->progress, &child->output_error);
    return true;
}

/* Keeps the start of perf's standard error, joined into one line. */
static void read_error_text(struct perf_child *child)
{
    char text[LONGEST_ERROR_TEXT];
    const ssize_t length = pread(child->error_text_file, text, sizeof text, 0);
    close(child->error_text_file);
    struct slice rest = {text, length > 0 ? (size_t)length : 0};
    while (rest.length) {
        const struct slice line = slice_trim(slice_take_until(&rest, '\n'));
        if (line.length && child->error_text.length)
            bytes_append_byte(&child->error_text, ' ');
        bytes_append(&child->error_text, line);
    }
}

bool perf_child_finish(struct perf_child *child, const struct reading *reading)
{
    /* Once the reader has given up, perf might go on for minutes before it writes again. */
    const bool abandoned = !child->output.ended;
    if (abandoned)
        kill(child->pid, SIGKILL);
    input_close(&child->output);
    int status = 0;
    pid_t waited;
    do
        waited = waitpid(child->pid, &status, 0);
    while (waited < 0 && errno == EINTR);
    read_error_text(child);

    const char *name = reading->input->name;
    struct error *error = reading->input->error;
    if (waited < 0)
        return error_set_errno(error, "%s: cannot tell whether perf read it all", name);
    if (status != 0 && !abandoned) {
        const struct label ending = WIFSIGNALED(status)
                                        ? label_printf("signal %d", WTERMSIG(status))
                                        : label_printf("status %d", WEXITSTATUS(status));
        return error_set(error, "%s: perf cannot read it, and ended with %s%s%s", name, ending.text,
                         child->error_text.length ? ": " : "", bytes_string(&child->error_text));
    }
    return !child->output_error.failed || error_set(error, "%s", child->output_error.message);
}
