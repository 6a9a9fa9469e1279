/* What a way of recording provides. Each exports one of these, and has a line in modes.c. */
#ifndef TUI_COMMANDS_RECORD_MODE_H
#define TUI_COMMANDS_RECORD_MODE_H

#include "tui/commands/command.h"
#include "tui/commands/record/program.h"

typedef VEC(char *) owned_words;

/* One run of a program. */
struct recording {
    const struct arguments *arguments;
    struct program program;
    char *logs;               /* the absolute path of a folder that exists */
    bool logs_only;           /* --logs: catscope becomes the program, and imports nothing */
    bool logs_kept;           /* they outlast the import */
    uint64_t log_limit;       /* in bytes, for each process; 0 for none */
    uint64_t sample_rate;     /* in hertz; 0 for none */
    bool every_access;        /* --detail all */
    owned_words command;      /* what to run: at first the program and its arguments */
    char *executable;         /* the file for `command`, if it is not found by its first word */
    owned_words environment;  /* NAME=VALUE, for the program alone */
    char *trace;              /* what to import, if not the folder of logs */
    bool trace_needs_program; /* as --exe */
    struct live_import *live; /* a pipe into the import; or into `trace`, if that is set */
};

struct record_mode {
    const char *name; /* for --mode, so never renamed */
    const char *description;
    const char *slowdown; /* reads well after "expect" */
    bool chooses_detail;  /* it takes --detail and --only */

    /* Optional: whether this is the mode for a program when the user names none. */
    bool (*is_built_for)(const struct program *program);

    /* Changes the command and its environment. The program is not run if this fails. */
    bool (*prepare)(struct recording *recording, struct error *error);
};

/* The modes in order, then NULL. */
const struct record_mode *record_mode_at(size_t index);

/* Puts words in front of the command. They end with NULL, and are copied. */
void recording_prefix_command(struct recording *recording, const char *const *words);

void recording_set_variable(struct recording *recording, const char *name, const char *value);

/* Preloads a companion library, before any that the user preloads. See installed_find(). */
bool recording_preload(struct recording *recording, const char *library, const char *needs,
                       struct error *error);

/* Preloads the runtime, in the mode that it knows by `name`. */
bool recording_use_runtime(struct recording *recording, const char *name, struct error *error);

#endif
