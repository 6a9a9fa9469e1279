/* Output made directly from a kept skeleton, without a store. */
#ifndef TUI_COMMANDS_REPLAY_H
#define TUI_COMMANDS_REPLAY_H

#include "tui/commands/command.h"
#include "tui/commands/output.h"

/* Whether `path` is a kept folder, or the recording in one. */
bool replay_is_skeleton(const char *path);

/* Prints the recording's static and dynamic counts, and the functions that were not traced. */
enum exit_status replay_print_counts(const struct arguments *arguments, struct error *error);

/* Writes its accesses in Dinero's din format, at their true addresses. */
enum exit_status replay_export_din(const struct arguments *arguments, struct output *output,
                                   struct error *error);

#endif
