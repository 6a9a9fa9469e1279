/* What can be told of a program before it runs. */
#ifndef TUI_COMMANDS_RECORD_PROGRAM_H
#define TUI_COMMANDS_RECORD_PROGRAM_H

#include "base/error.h"
#include "base/slice.h"

struct program {
    char *path;
    struct slice content; /* the whole file; empty if it may be run but not read */
    bool is_elf;
    bool is_native; /* for the same processor and word size as catscope */
    bool is_static;
    bool is_privileged; /* setuid, setgid or with capabilities, so that the loader ignores us */
};

/* Finds `name` as a shell would. Close the program even if this fails. */
bool program_open(struct program *program, const char *name, struct error *error);
void program_close(struct program *program);

/* Whether the file holds `text`, such as the name of a symbol or a section. */
bool program_mentions(const struct program *program, const char *text);

/* Whether it is mpirun, srun or the like. */
bool program_is_launcher(const char *name);

/* Fails, saying why and what to do, if no library can be preloaded into it. */
bool program_check_preloadable(const struct program *program, struct error *error);

#endif
