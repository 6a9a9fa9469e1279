/* What a subcommand provides. Each exports one of these, and has a line in main.c. */
#ifndef TUI_COMMANDS_COMMAND_H
#define TUI_COMMANDS_COMMAND_H

#include "import/import.h"
#include "store/store.h"
#include "tui/commands/options.h"
#include "views/panes/pane.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_LIMIT_PASSED = 3
};

struct command {
    const char *name; /* NULL for the explorer, which needs none */
    const char *synopsis;
    const char *description;
    option_set options;

    /* The operands do not include the name. Unless it is done, it sets `error`, for main to print.
     */
    enum exit_status (*run)(const struct arguments *arguments, struct error *error);

    /* Optional: adds to the help. */
    void (*print_help)(FILE *out);
};

/* Sets `error` and returns EXIT_USAGE. */
enum exit_status usage_error(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Prints "catscope: MESSAGE" on standard error, made safe for a terminal. */
void tell(const char *format, ...) PRINTF_LIKE(1, 2);

/* explore.c */

/* Whether the command should show the explorer: its output is a terminal, or --screen was given. */
bool explore_is_wanted(const struct arguments *arguments);

/* Runs the explorer, or prints its screen for --screen. `baseline` is for a diff, or NULL. */
enum exit_status explore(struct store *store, struct store *baseline,
                         const struct arguments *arguments, struct error *error);

/* The same for scale or cluster. `store` is one of their runs. */
enum exit_status explore_comparison(struct store *store, struct comparison comparison,
                                    const struct arguments *arguments, struct error *error);

/* Draws the screen that --keys leads to, of the size of --screen or else 80x24. Set `canvas->utf8`.
 */
enum exit_status explore_offscreen(struct store *store, const struct arguments *arguments,
                                   struct canvas *canvas, struct error *error);

/* inputs.c */

/* Fills a request for the operands from `first` on. Fails on wrong usage. */
bool inputs_request(const struct arguments *arguments, size_t first, struct import_request *request,
                    struct error *error);

/* These stand round the writing of a store, and give it what inputs_import() describes. */
progress_function inputs_begin_writing(void);
void inputs_end_writing(void);

/* Imports with a progress bar. A signal to stop cleans up first, and then ends the program. */
bool inputs_import(struct import_request request, const char *store_path, bool replace,
                   struct error *error);

/* Opens a store, or the cached store of some traces, which it imports if need be. NULL on failure.
 */
struct store *inputs_open(const struct import_request *request, struct error *error);

/* Prints what the importer had to say about the traces. */
void inputs_print_warnings(const struct store *store);

#endif
