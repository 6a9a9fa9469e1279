/* A command's output file, which is published atomically. One may be open at a time. */
#ifndef TUI_COMMANDS_OUTPUT_H
#define TUI_COMMANDS_OUTPUT_H

#include <stdio.h>

#include "base/error.h"

struct output {
    const char *path; /* NULL for standard output */
    bool replace;
    FILE *file;
    char *draft; /* the hidden file beside `path`; NULL when writing to a stream */
};

/* Fails, saying why, unless `path` is free, a pipe or device, or a file that may be replaced. */
bool output_check(const struct output *output, struct error *error);

/* Sets `file`. Until output_close(), a signal that ends the program removes the draft first. */
bool output_open(struct output *output, struct error *error);

/* Puts the draft in its place or, if `error` is set, removes it. Returns whether all went well. */
bool output_close(struct output *output, struct error *error);

#endif
