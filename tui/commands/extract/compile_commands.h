/* compile_commands.json, as CMake, Meson and Bear write it. */
#ifndef TUI_COMMANDS_EXTRACT_COMPILE_COMMANDS_H
#define TUI_COMMANDS_EXTRACT_COMPILE_COMMANDS_H

#include "base/error.h"
#include "base/vec.h"

typedef VEC(char *) flag_list;

struct compilation {
    char *folder;
    char *file;      /* absolute, and without links if it exists */
    flag_list flags; /* only those that change what the code means */
};

typedef VEC(struct compilation) compilation_list;

/* Adds the first command for each file. Free the list even if this fails. */
bool compilations_read(const char *path, compilation_list *list, struct error *error);

void compilations_free(compilation_list *list);

#endif
