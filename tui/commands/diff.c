/* `catscope diff`: compares two traces, and checks --fail-if limits. */
#include "views/diff/diff.h"

#include "tui/commands/command.h"
#include "views/diff/limit.h"
#include "views/diff/print.h"

struct invocation {
    const struct arguments *arguments;
    struct import_request request; /* for both operands */
    enum table_style style;
    struct diff_choice choice;
    uint64_t hot_threshold;
    VEC(struct limit) limits;
};

/* A CI gate must never wait for a key, so --fail-if also selects the report. */
static bool asks_for_report(const struct invocation *invocation)
{
    const struct arguments *arguments = invocation->arguments;
    return invocation->style != STYLE_TEXT || arguments_has(arguments, OPTION_TOP) ||
           arguments_has(arguments, OPTION_ALL) || arguments_has(arguments, OPTION_FAIL_IF) ||
           arguments_has(arguments, OPTION_HOT);
}

static bool read_threshold(const char *text, uint64_t *threshold, struct error *error)
{
    enum {
        MILLIONTHS_SCALE = 6
    };
    int64_t share = DEFAULT_HOT_THRESHOLD;
    if (text && (!number_parse_scaled(slice_of(text), MILLIONTHS_SCALE, &share) || share < 0 ||
                 share > WHOLE_SHARE))
        return error_set(error, "--hot takes a share from 0 to 1, such as 0.1, not \"%s\"", text);
    *threshold = (uint64_t)share;
    return true;
}

static bool read_invocation(struct invocation *invocation, struct error *error)
{
    const struct arguments *arguments = invocation->arguments;
    const word_list *operands = &arguments->operands;
    invocation->choice =
        (struct diff_choice){.all = arguments_has(arguments, OPTION_ALL), .top = UINT64_MAX};
    if (operands->count != 2)
        return error_set(error, "give two traces or stores, the earlier one first");
    if (strcmp(operands->items[0], "-") == 0 && strcmp(operands->items[1], "-") == 0)
        return error_set(error, "only one of the traces can come from standard input");
    if (!command_top(arguments, &invocation->choice.top, error) ||
        !command_style(arguments, &invocation->style, error) ||
        !read_threshold(arguments_value(arguments, OPTION_HOT), &invocation->hot_threshold, error))
        return false;
    if (asks_for_report(invocation) &&
        (arguments_has(arguments, OPTION_SCREEN) || arguments_has(arguments, OPTION_KEYS)))
        return error_set(error, "--screen and --keys are for the explorer, not for a report");
    vec_each (const char *, text, &arguments->values[OPTION_FAIL_IF]) {
        struct limit limit;
        if (!limit_parse(*text, &limit, error))
            return false;
        vec_push(&invocation->limits, limit);
    }
    /* Called for each operand, since it checks only the first for being a terminal. */
    return inputs_request(arguments, 1, &invocation->request, error) &&
           inputs_request(arguments, 0, &invocation->request, error);
}

/* Two builds are two programs, so --exe may be given for each. */
static struct store *open_side(const struct invocation *invocation, enum diff_side side,
                               struct error *error)
{
    const word_list *executables = &invocation->arguments->values[OPTION_EXE];
    struct import_request request = invocation->request;
    request.paths += side;
    request.path_count = 1;
    if (executables->count == SIDE_COUNT)
        request.executable = executables->items[side];
    struct store *store = inputs_open(&request, error);
    if (store)
        inputs_print_warnings(store);
    return store;
}

static enum exit_status check_limits(const struct invocation *invocation, const struct diff *diff,
                                     struct error *error)
{
    struct bytes verdicts = {0};
    vec_each (const struct limit, limit, &invocation->limits) {
        if (!limit_is_exceeded(limit, diff))
            continue;
        bytes_append_string(&verdicts, verdicts.length ? "; " : "");
        limit_append_verdict(limit, diff, &verdicts);
    }
    if (verdicts.length)
        error_set(error, "%s", bytes_string(&verdicts));
    bytes_free(&verdicts);
    return error->failed ? EXIT_LIMIT_EXCEEDED : EXIT_DONE;
}

static enum exit_status report(const struct invocation *invocation, const struct diff *diff,
                               struct error *error)
{
    for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++)
        if (store_error(diff->stores[side]))
            error_set(error, "%s", store_error(diff->stores[side]));
    vec_each (const struct limit, limit, &invocation->limits)
        limit_applies(limit, diff, error);
    if (error->failed)
        return EXIT_FAILED;

    if (invocation->style == STYLE_JSON)
        diff_print_json(diff, invocation->choice, stdout);
    else if (invocation->style == STYLE_CSV)
        diff_print_csv(diff, invocation->choice, stdout);
    else
        diff_print_text(diff, invocation->choice, stdout);
    /* Flush, so that the verdict follows the report in a log of both streams. */
    if (fflush(stdout) != 0) {
        error_set_errno(error, "cannot write the output");
        return EXIT_FAILED;
    }
    return check_limits(invocation, diff, error);
}

static enum exit_status compare(const struct invocation *invocation, struct error *error)
{
    struct store *before = open_side(invocation, BEFORE, error);
    struct store *after = before ? open_side(invocation, AFTER, error) : NULL;
    enum exit_status status = EXIT_FAILED;
    if (after && !asks_for_report(invocation) && explore_is_wanted(invocation->arguments)) {
        status = explore(after, before, invocation->arguments, error);
    } else if (after) {
        struct diff diff = diff_compute(before, after, invocation->hot_threshold);
        status = report(invocation, &diff, error);
        diff_free(&diff);
    }
    inputs_close(before, error);
    inputs_close(after, error);
    return status;
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    struct invocation invocation = {.arguments = arguments};
    const enum exit_status status =
        read_invocation(&invocation, error) ? compare(&invocation, error) : EXIT_USAGE;
    vec_free(&invocation.limits);
    return status;
}

static void print_help(FILE *out)
{
    fputs("\nlimits, on peak, time, findings, traffic, allocations, allocated or samples:\n"
          "  peak=+5%     B may exceed A by this percentage\n"
          "  peak=+64MiB  or by this amount; also time=+20ms, findings=+0\n"
          "  peak=2GiB    B may be at most this\n"
          "\n--all also lists what has not changed. Give --exe twice for two programs.\n",
          out);
}

const struct command diff_command = {
    .name = "diff",
    .synopsis = "diff A B",
    .description = "show what changed from A to B",
    .options = OPTION_BIT(OPTION_JSON) | OPTION_BIT(OPTION_CSV) | OPTION_BIT(OPTION_TOP) |
               OPTION_BIT(OPTION_ALL) | OPTION_BIT(OPTION_FAIL_IF) | OPTION_BIT(OPTION_HOT) |
               EXPLORER_OPTIONS | IMPORT_OPTIONS,
    .run = run,
    .print_help = print_help,
};
