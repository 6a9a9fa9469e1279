/* What a subcommand provides. Each exports one of these, and has a line in main.c. */
#ifndef TUI_COMMANDS_COMMAND_H
#define TUI_COMMANDS_COMMAND_H

#include "base/number.h"
#include "import/import.h"
#include "store/store.h"
#include "tui/commands/options.h"
#include "views/panes/pane.h"
#include "views/table/table.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_LIMIT_EXCEEDED = 3
};

struct command {
    const char *name; /* NULL for the explorer, which needs none */
    const char *synopsis;
    const char *description;
    option_set options;

    /* The operands exclude the name. Unless it returns EXIT_DONE, it sets `error` for main(). */
    enum exit_status (*run)(const struct arguments *arguments, struct error *error);

    /* Optional: adds to the help. */
    void (*print_help)(FILE *out);
};

/* Sets `error` and returns EXIT_USAGE. */
enum exit_status usage_error(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Prints "catscope: MESSAGE" on standard error, made safe for a terminal. */
void tell(const char *format, ...) PRINTF_LIKE(1, 2);

/* tell()s each line as a warning. */
void tell_warnings(struct slice lines);

/* Reads --json and --csv. Fails on wrong usage. */
bool command_style(const struct arguments *arguments, enum table_style *style, struct error *error);

/* Reads --top, and leaves `*rows` alone without it. Fails on wrong usage. */
bool command_top(const struct arguments *arguments, uint64_t *rows, struct error *error);

/* explore.c */

/* Whether the command should show the explorer: its output is a terminal, or --screen was given. */
bool explore_is_wanted(const struct arguments *arguments);

/* Runs the explorer, or prints its screen for --screen. `baseline` is for a diff, or NULL. */
enum exit_status explore(struct store *store, struct store *baseline,
                         const struct arguments *arguments, struct error *error);

/* The same for scale or cluster. `store` is one of their runs. */
enum exit_status explore_comparison(struct store *store, struct comparison comparison,
                                    const struct arguments *arguments, struct error *error);

/* Draws the screen after --keys, of the size of --screen or else 80x24. Set `canvas->utf8`. */
enum exit_status explore_offscreen(struct store *store, const struct arguments *arguments,
                                   struct canvas *canvas, struct error *error);

/* report.c */

/* Prints a view of the operands as text. */
enum exit_status report_plainly(const char *name, const struct arguments *arguments,
                                struct error *error);

/* inputs.c */

/* Fills a request for the operands from `first` on. Fails on wrong usage. */
bool inputs_request(const struct arguments *arguments, size_t first, struct import_request *request,
                    struct error *error);

/* Bracket the writing of a store, for a progress bar and signal handling as in inputs_import(). */
progress_function inputs_begin_writing(void);
void inputs_end_writing(void);

/* Imports with a progress bar. SIGINT, SIGTERM or SIGHUP cleans up, and then ends the program. */
bool inputs_import(struct import_request request, const char *store_path, bool replace,
                   struct error *error);

/* Opens a store, or the cached one of some traces, which it imports if need be; or gives NULL. */
struct store *inputs_open(const struct import_request *request, struct error *error);

/* Imports into a store that is gone once it is closed. A request may bring its own progress. */
struct store *inputs_import_temporarily(struct import_request request, struct error *error);

/*
 * Closes such a store; accepts NULL. If the command failed and the store is damaged, `error` names
 * the damage. A cached store is then removed and the result is true, so the caller may retry.
 */
bool inputs_close(struct store *store, struct error *error);

/* Prints the importer's warnings. */
void inputs_print_warnings(const struct store *store);

/* The same for a store that was just made, and gives its size as "25 events". */
bool inputs_review(const char *store_path, struct label *events, struct error *error);

#endif
