/* What `catscope --version` says. */
#ifndef TUI_COMMANDS_VERSION_H
#define TUI_COMMANDS_VERSION_H

#include <stdio.h>

/* The version, the formats, and which optional parts were built and which were not. */
void version_print(FILE *out);

#endif
