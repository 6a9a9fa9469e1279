/*
 * sent KEYS_BEFORE KEYS COMMAND...: runs the command on a terminal of 80x24, presses both rows of
 * keys, and prints the median and the most of the bytes that one of the second row makes it send.
 */
#include <poll.h>
#include <pty.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/vec.h"

enum {
    FIRST_SCREEN_MS = 20000,
    ANSWER_MS = 500,
    QUIET_MS = 40
};

/* The bytes that come within `patience`, and after them until there is a pause. */
static size_t read_answer(int terminal, int patience)
{
    size_t total = 0;
    char chunk[4096];
    struct pollfd output = {.fd = terminal, .events = POLLIN};
    while (poll(&output, 1, total ? QUIET_MS : patience) > 0) {
        const ssize_t got = read(terminal, chunk, sizeof chunk);
        if (got <= 0)
            fatal("the command has ended");
        total += (size_t)got;
    }
    return total;
}

static size_t press(int terminal, char key)
{
    if (write(terminal, &key, 1) != 1)
        fatal("cannot press a key");
    return read_answer(terminal, ANSWER_MS);
}

static int compare_sizes(const void *a, const void *b)
{
    return COMPARE(*(const size_t *)a, *(const size_t *)b);
}

int main(int argc, char **argv)
{
    if (argc < 4 || !*argv[2])
        fatal("usage: sent KEYS_BEFORE KEYS COMMAND...");
    int terminal;
    const pid_t child = forkpty(&terminal, NULL, NULL, &(struct winsize){24, 80, 0, 0});
    if (child == 0) {
        setenv("TERM", "xterm-256color", 1);
        execvp(argv[3], argv + 3);
    }
    if (child <= 0)
        fatal("cannot start the command");
    read_answer(terminal, FIRST_SCREEN_MS);
    while (read_answer(terminal, ANSWER_MS) > 0)
        continue;
    for (const char *key = argv[1]; *key; key++)
        press(terminal, *key);

    VEC(size_t) sizes = {0};
    for (const char *key = argv[2]; *key; key++)
        vec_push(&sizes, press(terminal, *key));
    close(terminal);
    waitpid(child, NULL, 0);
    vec_sort(&sizes, compare_sizes);
    printf("%zu %zu\n", sizes.items[sizes.count / 2], *vec_last(&sizes));
    vec_free(&sizes);
    return 0;
}
