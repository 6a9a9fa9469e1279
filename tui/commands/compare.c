/* The commands that compare the cycle stacks of several runs: scale and cluster. */
#include "base/alloc.h"
#include "base/file.h"
#include "tui/commands/command.h"
#include "views/cycles/cluster.h"
#include "views/cycles/scale.h"

struct invocation {
    const struct arguments *arguments;
    struct import_request request; /* for all operands */
    struct latencies latencies;
    VEC(char *) labels; /* one for each operand, or none */
    enum table_style style;
    bool explores;
};

static bool read_labels(struct invocation *invocation, struct error *error)
{
    const word_list *given = &invocation->arguments->values[OPTION_LABEL];
    const size_t runs = invocation->arguments->operands.count;
    vec_each (const char *, text, given) {
        /* With one --label per run, a label may contain a comma. */
        for (struct slice rest = slice_of(*text); rest.length;) {
            struct bytes label = {0};
            bytes_assign(&label, slice_take_until(&rest, given->count == runs ? '\0' : ','));
            vec_push(&invocation->labels, bytes_release(&label));
        }
    }
    return given->count == 0 || invocation->labels.count == runs ||
           error_set(error, "give a label for each of the %zu runs, not %zu", runs,
                     invocation->labels.count);
}

static bool read_invocation(struct invocation *invocation, struct error *error)
{
    const struct arguments *arguments = invocation->arguments;
    const char *latencies = arguments_value(arguments, OPTION_LATENCY);
    if (!command_style(arguments, &invocation->style, error))
        return false;
    invocation->explores = invocation->style == STYLE_TEXT && explore_is_wanted(arguments);
    if (arguments->operands.count < 2)
        return error_set(error, "give two runs or more, each a trace or a store");
    vec_each (const char *, operand, &arguments->operands)
        if (strcmp(*operand, "-") == 0)
            return error_set(error, "a run cannot come from standard input; import it first");
    if (arguments_has(arguments, OPTION_STRONG) && arguments_has(arguments, OPTION_WEAK))
        return error_set(error, "give either --strong or --weak");
    if (invocation->style != STYLE_TEXT &&
        (arguments_has(arguments, OPTION_SCREEN) || arguments_has(arguments, OPTION_KEYS)))
        return error_set(error, "--screen and --keys are for the explorer, not for a report");
    return (!latencies || latencies_parse(latencies, &invocation->latencies, error)) &&
           read_labels(invocation, error) &&
           inputs_request(arguments, 0, &invocation->request, error);
}

static void free_invocation(struct invocation *invocation)
{
    vec_each (char *, label, &invocation->labels)
        free(*label);
    vec_free(&invocation->labels);
}

static struct store *open_run(const struct invocation *invocation, size_t run, struct error *error)
{
    struct import_request request = invocation->request;
    request.paths += run;
    request.path_count = 1;
    return inputs_open(&request, error);
}

/* A run's path, without the folders at its start that all runs share. */
static struct label name_of_run(const word_list *paths, size_t run)
{
    char *path = path_trimmed(paths->items[run]);
    size_t shared = (size_t)(path_base(path) - path);
    vec_each (const char *, other, paths)
        while (shared && (path[shared - 1] != '/' || strncmp(path, *other, shared) != 0))
            shared--;
    const size_t length = strlen(path + shared);
    const struct label name =
        label_printf("%s", path + shared + length - MIN(length, sizeof(struct label) - 1));
    free(path);
    return name;
}

/* One store is open at a time, so that any number of runs fit in memory. */
static bool read_runs(const struct invocation *invocation, bool for_scale, struct runs *runs,
                      struct error *error)
{
    const word_list *paths = &invocation->arguments->operands;
    const char *scope = arguments_value(invocation->arguments, OPTION_SCOPE);
    for (size_t run = 0; run < paths->count && !error->failed; run++) {
        struct store *store = open_run(invocation, run, error);
        if (!store)
            return false;
        inputs_print_warnings(store);
        struct query query = {.range = WHOLE_TRACE, .latencies = invocation->latencies};
        const struct label name = invocation->labels.count && !for_scale
                                      ? label_printf("%s", invocation->labels.items[run])
                                      : name_of_run(paths, run);
        if (cycle_stacks_check_latencies(store_model(store), &query.latencies, error) &&
            (!scope || query_set_scope(&query, store_model(store), scope, error)))
            runs_add(runs, store, &query, name.text, for_scale, error);
        query_free(&query);
        inputs_close(store, error);
    }
    return !error->failed && runs_unify(runs, error);
}

/* The other panes show one of the runs. */
static enum exit_status explore_with_run(const struct invocation *invocation, size_t run,
                                         struct comparison comparison, struct error *error)
{
    struct store *store = open_run(invocation, run, error);
    const enum exit_status status =
        store ? explore_comparison(store, comparison, invocation->arguments, error) : EXIT_FAILED;
    inputs_close(store, error);
    return status;
}

static enum exit_status show_scale(const struct invocation *invocation, struct runs *runs,
                                   struct error *error)
{
    const struct arguments *arguments = invocation->arguments;
    const enum scale_mode mode = arguments_has(arguments, OPTION_WEAK)     ? SCALE_WEAK
                                 : arguments_has(arguments, OPTION_STRONG) ? SCALE_STRONG
                                                                           : SCALE_UNSTATED;
    struct scaling scaling;
    enum exit_status status = EXIT_FAILED;
    if (scale_compute(&scaling, runs, mode, (const char *const *)invocation->labels.items, error)) {
        tell_warnings(bytes_slice(&scaling.warnings));
        status = EXIT_DONE;
        if (invocation->explores)
            status = explore_with_run(invocation, vec_last(&scaling.steps)->number,
                                      (struct comparison){.scaling = &scaling}, error);
        else
            scale_print(&scaling, invocation->style, stdout);
    }
    scale_free(&scaling);
    return status;
}

static enum exit_status show_cluster(const struct invocation *invocation, const struct runs *runs,
                                     struct error *error)
{
    struct clustering clustering = cluster_compute(runs);
    tell_warnings(bytes_slice(&clustering.warnings));
    enum exit_status status = EXIT_DONE;
    if (invocation->explores)
        status =
            explore_with_run(invocation, 0, (struct comparison){.clustering = &clustering}, error);
    else
        cluster_print(&clustering, invocation->style, stdout);
    cluster_free(&clustering);
    return status;
}

static enum exit_status compare(const struct arguments *arguments, bool for_scale,
                                struct error *error)
{
    struct invocation invocation = {.arguments = arguments};
    struct runs runs = {0};
    enum exit_status status = EXIT_USAGE;
    if (read_invocation(&invocation, error)) {
        status = EXIT_FAILED;
        if (read_runs(&invocation, for_scale, &runs, error))
            status = for_scale ? show_scale(&invocation, &runs, error)
                               : show_cluster(&invocation, &runs, error);
    }
    runs_free(&runs);
    free_invocation(&invocation);
    return status;
}

static enum exit_status run_scale(const struct arguments *arguments, struct error *error)
{
    return compare(arguments, true, error);
}

static enum exit_status run_cluster(const struct arguments *arguments, struct error *error)
{
    return compare(arguments, false, error);
}

static void print_scale_help(FILE *out)
{
    fputs(
        "\nCores are counted in each run, and the size is the one numeric argument that differs.\n"
        "Where that fails, state them: --label cores=1,cores=8 or --label size=1k,size=4k.\n",
        out);
}

#define COMPARE_OPTIONS                                                            \
    (OPTION_BIT(OPTION_JSON) | OPTION_BIT(OPTION_CSV) | OPTION_BIT(OPTION_LABEL) | \
     OPTION_BIT(OPTION_SCOPE) | OPTION_BIT(OPTION_LATENCY) | EXPLORER_OPTIONS | IMPORT_OPTIONS)

const struct command scale_command = {
    .name = "scale",
    .synopsis = "scale RUN...",
    .description = "show why a program stops scaling with cores or size",
    .options = COMPARE_OPTIONS | OPTION_BIT(OPTION_STRONG) | OPTION_BIT(OPTION_WEAK),
    .run = run_scale,
    .print_help = print_scale_help,
};

const struct command cluster_command = {
    .name = "cluster",
    .synopsis = "cluster RUN...",
    .description = "show which workloads behave alike",
    .options = COMPARE_OPTIONS,
    .run = run_cluster,
};
