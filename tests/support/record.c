#include "tests/support/record.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

enum {
    PIPE_SIZE = 1 << 20,
    PAUSE_MICROSECONDS = 5000 /* in which Lackey fills about a quarter of the pipe */
};

/* It pauses between reads, since a reader that waits would be woken for every line. */
static bool copy_from_pipe(int reader, int file)
{
    static char buffer[PIPE_SIZE];
    for (ssize_t got; (got = read(reader, buffer, sizeof buffer)) != 0;) {
        if (got > 0 && !file_write_all(file, (struct slice){buffer, (size_t)got}))
            return false;
        usleep(PAUSE_MICROSECONDS);
    }
    return true;
}

struct run run_lackey(const char *const *words, const char *log)
{
    ck_assert(mkfifo(LACKEY_PIPE, 0666) == 0);
    const int reader = open(LACKEY_PIPE, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const int writer = open(LACKEY_PIPE, O_WRONLY | O_CLOEXEC); /* The copy ends when it closes. */
    fcntl(reader, F_SETPIPE_SZ, PIPE_SIZE);
    const pid_t copier = fork();
    ck_assert(reader >= 0 && writer >= 0 && copier >= 0);
    if (copier == 0) {
        close(writer);
        _exit(!copy_from_pipe(reader, creat(log, 0666)));
    }
    close(reader);
    const struct run run = run_program(words, slice_of(""));
    close(writer);
    int status;
    ck_assert(waitpid(copier, &status, 0) == copier && status == 0 && unlink(LACKEY_PIPE) == 0);
    return run;
}

const char *record_lackey(const char *name, const char *flags, const char *source)
{
    const char *log = formatted("%s.lackey", name);
    write_bytes("allocmark.so", read_file(built("lib/catscope/libcatscope-marks.so")));
    /* Valgrind 3.19 cannot read all of DWARF 5. */
    output_of(run_program(
        WORDS("cc", "-gdwarf-4", flags, "-o", name, write_file(formatted("%s.c", name), source)),
        slice_of("")));
    output_of(run_lackey(WORDS("env", "LD_PRELOAD=./allocmark.so", "valgrind", "--vgdb=no",
                               "--tool=lackey", "--trace-mem=yes", "--trace-syscalls=yes",
                               formatted("--log-file=%s", LACKEY_PIPE), formatted("./%s", name)),
                         log));
    return log;
}
