#include "tests/support/programs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

const char *program_source(const char *name)
{
    return project_file(formatted("tests/data/programs/%s", name));
}

const char *with_headers(const char *source)
{
    static const char *const headers[] = {"errno",  "fcntl",    "pthread",  "setjmp",
                                          "signal", "stdint",   "stdio",    "stdlib",
                                          "string", "sys/mman", "sys/wait", "unistd"};
    const char *text = "#define _GNU_SOURCE\n";
    for (size_t at = 0; at < COUNT_OF(headers); at++)
        text = formatted("%s#include <%s.h>\n", text, headers[at]);
    return write_file("app.c", formatted("%s#line 1\n%s", text, source));
}

void build_c_app(const char *source)
{
    build_app("cc", "-O0", "-pthread", with_headers(source));
}

pid_t start_in_background(const char *const *words)
{
    const pid_t child = fork();
    ck_assert(child >= 0);
    if (child == 0) {
        setpgid(0, 0);
        const int output = open("background.out", O_WRONLY | O_CREAT | O_APPEND, 0666);
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
        execvp(words[0], (char *const *)words);
        _exit(127);
    }
    return child;
}

int await_number_in(const char *path)
{
    while (access(path, R_OK) != 0 || !strchr(read_file(path).data, '\n'))
        usleep(20 * 1000);
    return (int)strtol(read_file(path).data, NULL, 10);
}
