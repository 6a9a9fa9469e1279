/* `catscope report`: prints a view as text, JSON or CSV. */
#include "views/reports/report.h"

#include "base/alloc.h"
#include "tui/commands/command.h"
#include "views/cycles/cycle_stacks.h"

struct invocation {
    const struct arguments *arguments;
    const struct report *report;
    struct import_request request;
    struct query query; /* the parts that do not depend on the store */
    uint64_t top;
    enum table_style style;
};

static bool check_options(const struct report *report, const struct arguments *arguments,
                          struct error *error)
{
    static const struct {
        enum option option;
        enum report_option needs;
    } narrowing[] = {
        {OPTION_FROM, ACCEPTS_RANGE},        {OPTION_TO, ACCEPTS_RANGE},
        {OPTION_TRACK, ACCEPTS_TRACKS},      {OPTION_EVENT, ACCEPTS_EVENT},
        {OPTION_AT, ACCEPTS_LIVE_AT},        {OPTION_SCOPE, ACCEPTS_SCOPE},
        {OPTION_LATENCY, ACCEPTS_LATENCIES}, {OPTION_LONGER, ACCEPTS_CALLS},
        {OPTION_SHORTER, ACCEPTS_CALLS},     {OPTION_ARG, ACCEPTS_CALLS},
        {OPTION_STEP, ACCEPTS_STEP},
    };
    for (size_t at = 0; at < COUNT_OF(narrowing); at++)
        if (arguments_value(arguments, narrowing[at].option) &&
            !(report->accepts & narrowing[at].needs))
            return error_set(error, "--%s does not apply to the %s report",
                             option_name(narrowing[at].option), report->name);
    return true;
}

static bool choose_grouping(const struct report *report, const char *name, struct query *query,
                            struct error *error)
{
    if (!name)
        return true;
    if (!report->groupings)
        return error_set(error, "--by does not apply to the %s report", report->name);
    struct label choices = {{0}};
    for (; report->groupings[query->grouping]; query->grouping++) {
        const char *grouping = report->groupings[query->grouping];
        const bool takes_key = slice_ends_with(slice_of(grouping), ".");
        if (takes_key && slice_starts_with(slice_of(name), grouping))
            query->calls.argument = name + strlen(grouping);
        if (query->calls.argument || strcmp(grouping, name) == 0)
            return true;
        choices = label_printf("%s%s%s, ", choices.text, grouping, takes_key ? "KEY" : "");
    }
    return error_set(error, "--by takes %snot \"%s\"", choices.text, name);
}

static bool build_query(const struct arguments *arguments, const struct model *model,
                        struct query *query, struct error *error)
{
    const char *at = arguments_value(arguments, OPTION_AT);
    const char *event = arguments_value(arguments, OPTION_EVENT);
    const char *scope = arguments_value(arguments, OPTION_SCOPE);
    const char *latencies = arguments_value(arguments, OPTION_LATENCY);
    query->all = arguments_has(arguments, OPTION_ALL);
    query->calls.pattern = arguments_value(arguments, OPTION_ARG);
    command_top(arguments, &query->calls.most_rows, error);
    for (enum option option = OPTION_LONGER; option <= OPTION_SHORTER; option++)
        if (arguments_has(arguments, option))
            query_limit_duration(query, model, arguments_value(arguments, option),
                                 option == OPTION_LONGER, error);
    query_set_range(query, model, arguments_value(arguments, OPTION_FROM),
                    arguments_value(arguments, OPTION_TO), error);
    vec_each (const char *, tracks, &arguments->values[OPTION_TRACK])
        query_add_tracks(query, model, *tracks, error);
    const char *step = arguments_value(arguments, OPTION_STEP);
    if (step && (!number_parse_unsigned(slice_of(step), &query->step) || ++query->step == 0))
        error_set(error, "--step takes the number of a step, not \"%s\"", step);
    if (step && query_is_ranged(query))
        error_set(error, "choose either a step or a range");
    if (at)
        query_set_live_at(query, model, at, error);
    if (event)
        query_set_event(query, model, event, error);
    if (scope)
        query_set_scope(query, model, scope, error);
    if (latencies && latencies_parse(latencies, &query->latencies, error))
        cycle_stacks_check_latencies(model, &query->latencies, error);
    return !error->failed;
}

static enum exit_status print_store(const struct invocation *invocation, struct store *store,
                                    struct error *error)
{
    inputs_print_warnings(store);
    struct query query = invocation->query;
    enum exit_status status = EXIT_DONE;
    if (!build_query(invocation->arguments, store_model(store), &query, error)) {
        status = EXIT_USAGE;
    } else if (!report_print(invocation->report, store, &query, invocation->top, invocation->style,
                             stdout)) {
        error_set(error, "%s", store_error(store));
        status = EXIT_FAILED;
    }
    query_free(&query);
    return status;
}

/* A damaged store prints nothing, so a cached one can be imported again and retried once. */
static enum exit_status print_input(const struct invocation *invocation, struct error *error)
{
    struct import_request request = invocation->request;
    request.only_status = invocation->report->needs_only_status;
    for (bool may_repeat = true;; may_repeat = false) {
        struct store *store = inputs_open(&request, error);
        const enum exit_status status = store ? print_store(invocation, store, error) : EXIT_FAILED;
        if (!inputs_close(store, error) || !may_repeat)
            return status;
        *error = (struct error){0};
    }
}

enum exit_status report_plainly(const char *name, const struct arguments *arguments,
                                struct error *error)
{
    struct invocation invocation = {.arguments = arguments,
                                    .report = report_named(name),
                                    .query = QUERY_EVERYTHING,
                                    .top = UINT64_MAX,
                                    .style = STYLE_TEXT};
    return inputs_request(arguments, 0, &invocation.request, error)
               ? print_input(&invocation, error)
               : EXIT_USAGE;
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    if (arguments->operands.count == 0)
        return usage_error(error, "name a view, such as summary, and a trace");
    const struct report *report = report_named(arguments->operands.items[0]);
    if (!report)
        return usage_error(error, "there is no view \"%s\"", arguments->operands.items[0]);
    struct invocation invocation = {
        .arguments = arguments, .report = report, .query = QUERY_EVERYTHING, .top = UINT64_MAX};
    if (!command_top(arguments, &invocation.top, error) ||
        !command_style(arguments, &invocation.style, error) ||
        !check_options(report, arguments, error) ||
        !choose_grouping(report, arguments_value(arguments, OPTION_BY), &invocation.query, error) ||
        !inputs_request(arguments, 1, &invocation.request, error))
        return EXIT_USAGE;
    return print_input(&invocation, error);
}

static void print_help(FILE *out)
{
    fputs("\nviews:\n", out);
    for (size_t at = 0; report_at(at); at++)
        fprintf(out, "  %-9s %s\n", report_at(at)->name, report_at(at)->description);
}

const struct command report_command = {
    .name = "report",
    .synopsis = "report VIEW INPUT...",
    .description = "print a view as text, JSON or CSV",
    .options = OPTION_BIT(OPTION_JSON) | OPTION_BIT(OPTION_CSV) | OPTION_BIT(OPTION_TOP) |
               OPTION_BIT(OPTION_FROM) | OPTION_BIT(OPTION_TO) | OPTION_BIT(OPTION_TRACK) |
               OPTION_BIT(OPTION_EVENT) | OPTION_BIT(OPTION_AT) | OPTION_BIT(OPTION_ALL) |
               OPTION_BIT(OPTION_BY) | OPTION_BIT(OPTION_SCOPE) | OPTION_BIT(OPTION_LATENCY) |
               OPTION_BIT(OPTION_LONGER) | OPTION_BIT(OPTION_SHORTER) | OPTION_BIT(OPTION_ARG) |
               OPTION_BIT(OPTION_STEP) | IMPORT_OPTIONS,
    .run = run,
    .print_help = print_help,
};
