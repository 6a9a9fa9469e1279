/* Imports a trace from a pipe as the program writes it, so that no log has to fit on the disk. */
#ifndef TUI_COMMANDS_RECORD_LIVE_H
#define TUI_COMMANDS_RECORD_LIVE_H

#include "base/number.h"
#include "tui/commands/record/mode.h"

/* For a mode to put into `live`. NULL on failure. */
struct live_import *live_import_create(struct error *error);

/* What a child of catscope opens to write the trace. */
struct label live_import_path(const struct live_import *live);

/* Starts a process that imports what comes, or copies its lines to the recording's `trace`. */
bool live_import_start(const struct recording *recording, const char *store, struct error *error);

/* Waits for that process, once the writer has ended. */
bool live_import_finish(const struct recording *recording, struct error *error);

/* Takes NULL. */
void live_import_free(struct live_import *live);

#endif
