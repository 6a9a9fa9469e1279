/* `catscope --complete WORD...`, which the completion scripts call, so that they need no lists. */
#ifndef TUI_COMPLETIONS_COMPLETE_H
#define TUI_COMPLETIONS_COMPLETE_H

#include "tui/commands/command.h"

/*
 * `words` are those after "catscope", up to the one under the cursor, which may be empty. Prints
 * what that word could be, a line each. The line "<files>" stands for the names of files, and
 * "<command> N" says that a program's own command line begins at word N, counted from 1.
 * The first of `commands` is the one that needs no name.
 */
void complete(const struct command *const *commands, size_t command_count, const char *const *words,
              size_t count);

#endif
