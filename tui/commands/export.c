/* `catscope export`: writes a trace in another format, or a store slice. */
#include "views/export/export.h"

#include <locale.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/number.h"
#include "base/text.h"
#include "import/copy/slice/store_slice.h"
#include "store/folder.h"
#include "tui/commands/command.h"
#include "tui/commands/output.h"
#include "tui/commands/replay.h"
#include "views/data/rankings.h"

/* A store is not a text stream, so it is not in the registry, and has no write(). */
static const struct export_format store_export = {
    .name = "store",
    .description = "a range of time as a smaller store",
    .accepts = EXPORT_ACCEPTS_RANGE,
};

struct invocation {
    const struct arguments *arguments;
    const struct export_format *format;
    const char *end_time; /* or NULL */
    bool count_calls;
    struct output output;
};

/* --to gives both the format and the end of the range. Only a time starts with no letter. */
static bool read_targets(struct invocation *invocation, struct error *error)
{
    vec_each (const char *, value, &invocation->arguments->values[OPTION_TO]) {
        const struct export_format *format =
            strcmp(*value, store_export.name) == 0 ? &store_export : export_format_named(*value);
        if (format && invocation->format)
            error_set(error, "give one format, not %s and %s", invocation->format->name, *value);
        else if (format)
            invocation->format = format;
        else if (strspn(*value, "0123456789.+- ") > 0)
            invocation->end_time = *value;
        else
            error_set(error, "there is no export format \"%s\"", *value);
    }
    if (!invocation->format)
        error_set(error, "name a format, such as --to chrome");
    return invocation->format && !error->failed;
}

static bool check_options(const struct invocation *invocation, struct error *error)
{
    static const struct {
        enum option option;
        enum export_option needs;
    } narrowing[] = {
        {OPTION_FROM, EXPORT_ACCEPTS_RANGE},        {OPTION_TRACK, EXPORT_ACCEPTS_TRACKS},
        {OPTION_WEIGHT, EXPORT_ACCEPTS_WEIGHT},     {OPTION_EVENT, EXPORT_ACCEPTS_WEIGHT},
        {OPTION_ALL, EXPORT_ACCEPTS_ALL},           {OPTION_KEYS, EXPORT_ACCEPTS_SCREEN},
        {OPTION_SCREEN, EXPORT_ACCEPTS_SCREEN},     {OPTION_KEYMAP, EXPORT_ACCEPTS_SCREEN},
        {OPTION_SOURCE_DIR, EXPORT_ACCEPTS_SCREEN}, {OPTION_SOURCE_MAP, EXPORT_ACCEPTS_SCREEN},
    };
    const struct export_format *format = invocation->format;
    for (size_t at = 0; at < COUNT_OF(narrowing); at++)
        if (arguments_value(invocation->arguments, narrowing[at].option) &&
            !(format->accepts & narrowing[at].needs))
            return error_set(error, "--%s does not apply to the format %s",
                             option_name(narrowing[at].option), format->name);
    if (invocation->end_time && !(format->accepts & EXPORT_ACCEPTS_RANGE))
        return error_set(error, "an end time does not apply to the format %s", format->name);
    return true;
}

static bool read_invocation(struct invocation *invocation, struct error *error)
{
    const char *weight = arguments_value(invocation->arguments, OPTION_WEIGHT);
    const char *path = arguments_value(invocation->arguments, OPTION_OUTPUT);
    invocation->count_calls = weight && strcmp(weight, "calls") == 0;
    invocation->output.path = path && strcmp(path, "-") != 0 ? path : NULL;
    invocation->output.replace = arguments_has(invocation->arguments, OPTION_FORCE);
    if (!read_targets(invocation, error) || !check_options(invocation, error))
        return false;
    if (weight && !invocation->count_calls && strcmp(weight, "self") != 0)
        return error_set(error, "--weight takes self or calls, not \"%s\"", weight);
    if (path && !*path)
        return error_set(error, "-o needs a name");
    if (invocation->format == &store_export && !invocation->output.path)
        return error_set(error, "name the store to make with -o, such as -o part.catsdb");
    return true;
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat left;
    struct stat right;
    return stat(path, &left) == 0 && stat(other, &right) == 0 && left.st_dev == right.st_dev &&
           left.st_ino == right.st_ino;
}

/* Done before the import, which may take long. */
static bool check_destination(const struct invocation *invocation, struct error *error)
{
    const char *path = invocation->output.path;
    vec_each (const char *, input, &invocation->arguments->operands)
        if (path && is_same_file(path, *input))
            return error_set(error, "%s is the input; choose another name", path);
    return invocation->format == &store_export
               ? folder_may_publish(path, invocation->output.replace, error)
               : output_check(&invocation->output, error);
}

static bool build_query(const struct invocation *invocation, const struct model *model,
                        struct query *query, struct error *error)
{
    const struct arguments *arguments = invocation->arguments;
    const char *event = arguments_value(arguments, OPTION_EVENT);
    query->all = arguments_has(arguments, OPTION_ALL);
    query_set_range(query, model, arguments_value(arguments, OPTION_FROM), invocation->end_time,
                    error);
    vec_each (const char *, tracks, &arguments->values[OPTION_TRACK])
        query_add_tracks(query, model, *tracks, error);
    if (event)
        query_set_event(query, model, event, error);
    return !error->failed;
}

static bool write_store(const struct invocation *invocation, struct store *store,
                        const struct query *query, struct error *error)
{
    const char *path = invocation->output.path;
    const progress_function progress = inputs_begin_writing();
    const bool written = store_slice_write(
        store, query->range, path, invocation->output.replace,
        &(struct import_request){.progress = progress, .rank = rankings_write}, error);
    inputs_end_writing();
    if (written)
        tell("wrote %s (%s)", path, number_size(folder_size(path)).text);
    return written;
}

/* A picture is always UTF-8, but the widths of characters come from the locale. */
static enum exit_status draw_screen(const struct invocation *invocation, struct store *store,
                                    struct canvas *screen, struct error *error)
{
    screen->utf8 = text_locale_is_utf8() || setlocale(LC_CTYPE, "C.UTF-8");
    const enum exit_status status = explore_offscreen(store, invocation->arguments, screen, error);
    setlocale(LC_CTYPE, "");
    return status;
}

static enum exit_status write_text(struct invocation *invocation, struct store *store,
                                   const struct query *query, struct error *error)
{
    struct canvas screen = {0};
    struct export_job job = {
        .store = store,
        .model = store_model(store),
        .query = query,
        .count_calls = invocation->count_calls,
        .screen = &screen,
        .error = error,
    };
    enum exit_status status = EXIT_DONE;
    if (invocation->format->accepts & EXPORT_ACCEPTS_SCREEN)
        status = draw_screen(invocation, store, &screen, error);
    if (status == EXIT_DONE && output_open(&invocation->output, error)) {
        job.out = invocation->output.file;
        export_run(invocation->format, &job);
        output_close(&invocation->output, error);
    }
    if (!error->failed)
        tell_warnings(bytes_slice(&job.notices));
    bytes_free(&job.text);
    bytes_free(&job.notices);
    canvas_free(&screen);
    return status == EXIT_DONE && error->failed ? EXIT_FAILED : status;
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    struct invocation invocation = {.arguments = arguments};
    struct import_request request;
    if (!read_invocation(&invocation, error) || !inputs_request(arguments, 0, &request, error))
        return EXIT_USAGE;
    if (!check_destination(&invocation, error))
        return EXIT_FAILED;
    if (invocation.format == export_format_named("din") && replay_is_skeleton(request.paths[0]))
        return replay_export_din(arguments, &invocation.output, error);
    struct store *store = inputs_open(&request, error);
    if (!store)
        return EXIT_FAILED;
    inputs_print_warnings(store);

    struct query query = QUERY_EVERYTHING;
    enum exit_status status;
    if (!build_query(&invocation, store_model(store), &query, error))
        status = EXIT_USAGE;
    else if (invocation.format == &store_export)
        status = write_store(&invocation, store, &query, error) ? EXIT_DONE : EXIT_FAILED;
    else
        status = write_text(&invocation, store, &query, error);
    query_free(&query);
    inputs_close(store, error);
    return status;
}

static void print_help(FILE *out)
{
    fputs("\nformats (give --to again for the end of a range):\n", out);
    for (size_t at = 0; export_format_at(at); at++)
        fprintf(out, "  %-7s %s\n", export_format_at(at)->name, export_format_at(at)->description);
    fprintf(out, "  %-7s %s\n", store_export.name, store_export.description);
}

const struct command export_command = {
    .name = "export",
    .synopsis = "export --to FORMAT INPUT",
    .description = "write a trace for another tool, or a part of it",
    .options = OPTION_BIT(OPTION_OUTPUT) | OPTION_BIT(OPTION_FORCE) | OPTION_BIT(OPTION_FROM) |
               OPTION_BIT(OPTION_TO) | OPTION_BIT(OPTION_TRACK) | OPTION_BIT(OPTION_EVENT) |
               OPTION_BIT(OPTION_ALL) | OPTION_BIT(OPTION_WEIGHT) | EXPLORER_OPTIONS |
               IMPORT_OPTIONS,
    .run = run,
    .print_help = print_help,
};
