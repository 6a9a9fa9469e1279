#include "tui/commands/record/live.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "collect/formats/bounded_file.h"
#include "store/writer.h"

enum {
    PIPE_SIZE = 1 << 20,
    COPY_SIZE = 1 << 18
};

/* It lies in memory that the importing process shares. */
struct live_import {
    int ends[2];
    pid_t importer;
    bool done;
    struct error error;
};

static pid_t parent;

struct live_import *live_import_create(struct error *error)
{
    struct live_import *live =
        mmap(NULL, sizeof *live, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (live == MAP_FAILED || pipe2(live->ends, O_CLOEXEC) != 0) {
        error_set_errno(error, "cannot make a pipe for the trace");
        return NULL;
    }
    fcntl(live->ends[1], F_SETPIPE_SZ, PIPE_SIZE);
    return live;
}

struct label live_import_path(const struct live_import *live)
{
    return label_printf("/proc/%d/fd/%d", (int)getpid(), live->ends[1]);
}

/* A progress bar would mix with the program's output. The work stops if catscope itself is gone. */
static bool is_still_wanted(const char *stage, uint64_t done, uint64_t total)
{
    (void)stage;
    (void)done;
    (void)total;
    return getppid() == parent;
}

/* Reads until a buffer is full or the pipe ends, so that writes are few and large. */
static struct slice read_pipe(void)
{
    static char buffer[COPY_SIZE];
    const size_t size = sizeof buffer;
    size_t length = 0;
    for (ssize_t more = 1; more > 0 && length < size; length += (size_t)MAX(more, 0))
        more = read(STDIN_FILENO, buffer + length, size - length);
    return (struct slice){buffer, length};
}

static bool copy_to_file(const struct recording *recording, struct error *error)
{
    struct bounded_file file;
    if (!bounded_file_create(&file, recording->trace, recording->log_limit, error))
        return false;
    bool is_cut = false;
    for (struct slice text; !is_cut && !error->failed && (text = read_pipe()).length;) {
        const size_t room = bounded_file_room(&file, text.length);
        is_cut = room < text.length;
        text.length = room;
        while (is_cut && text.length && text.data[text.length - 1] != '\n')
            text.length--;
        bounded_file_append(&file, text, error);
    }
    bounded_file_close(&file, is_cut, error);
    return !error->failed;
}

static _Noreturn void import_pipe(const struct recording *recording, const char *store)
{
    struct live_import *live = recording->live;
    /* A signal that ends the program must leave its trace whole. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    fatal_set_cleanup(store_writer_abandon);
    close(live->ends[1]);
    dup2(live->ends[0], STDIN_FILENO);

    const struct import_request request = {
        .paths = (const char *const[]){"-"},
        .path_count = 1,
        .title = path_base(recording->program.path),
        .executable = recording->trace_needs_program ? recording->program.path : NULL,
        .io_map = arguments_value(recording->arguments, OPTION_IO_MAP),
        .progress = is_still_wanted,
    };
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    if (poll(&input, 1, -1) > 0 && !(input.revents & POLLIN))
        error_set(&live->error, "%s was not recorded", recording->program.path);
    else if (recording->trace)
        live->done = copy_to_file(recording, &live->error);
    else
        live->done = import_traces(&request, store,
                                   arguments_has(recording->arguments, OPTION_FORCE), &live->error);
    /* Valgrind would end the program at a broken pipe. */
    while (read_pipe().length)
        continue;
    _exit(0);
}

bool live_import_start(const struct recording *recording, const char *store, struct error *error)
{
    parent = getpid();
    const pid_t importer = fork();
    if (importer == 0)
        import_pipe(recording, store);
    recording->live->importer = importer;
    close(recording->live->ends[0]);
    return importer > 0 || error_set_errno(error, "cannot start the import");
}

bool live_import_finish(const struct recording *recording, struct error *error)
{
    const struct live_import *live = recording->live;
    close(live->ends[1]);
    waitpid(live->importer, NULL, 0);
    return live->done ||
           error_set(error, "%s", live->error.failed ? live->error.message : "the import has died");
}

void live_import_free(struct live_import *live)
{
    if (live)
        munmap(live, sizeof *live);
}
