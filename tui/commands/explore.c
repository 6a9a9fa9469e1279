#include "tui/commands/command.h"
#include "views/reports/report.h"

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    struct import_request request;
    if (!inputs_request(arguments, 0, &request, error))
        return EXIT_USAGE;
    struct store *store = inputs_open(&request, error);
    if (!store)
        return EXIT_FAILED;
    inputs_print_warnings(store);
    report_print(report_named("summary"), store, &QUERY_EVERYTHING, 1, STYLE_TEXT, stdout);
    store_close(store);
    return EXIT_DONE;
}

const struct command explore_command = {
    .synopsis = "INPUT...",
    .description = "print the summary of a trace or a store",
    .options = IMPORT_OPTIONS,
    .run = run,
};
