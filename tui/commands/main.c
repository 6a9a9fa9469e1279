/* The list of commands, and the entry point that dispatches to them. */
#include <locale.h>
#include <signal.h>

#include "base/alloc.h"
#include "tui/commands/command.h"
#include "tui/commands/version.h"
#include "tui/completions/complete.h"

/* The explorer comes first: it takes the operands that name no other command. */
#define COMMANDS(X)    \
    X(explore_command) \
    X(record_command)  \
    X(replay_command)  \
    X(extract_command) \
    X(import_command)  \
    X(report_command)  \
    X(query_command)   \
    X(export_command)  \
    X(diff_command)    \
    X(scale_command)   \
    X(cluster_command) \
    X(verify_command)  \
    X(cache_command)

#define DECLARE(name) extern const struct command name;
#define ADDRESS(name) &(name),

COMMANDS(DECLARE)
static const struct command *const commands[] = {COMMANDS(ADDRESS)};

/* Removes the command's name from the operands. */
static const struct command *take_command(word_list *operands)
{
    for (size_t at = 1; operands->count && at < COUNT_OF(commands); at++) {
        if (strcmp(operands->items[0], commands[at]->name) == 0) {
            memmove(operands->items, operands->items + 1,
                    --operands->count * sizeof *operands->items);
            return commands[at];
        }
    }
    return commands[0];
}

static void print_help(const struct command *command)
{
    for (size_t at = 0; at < COUNT_OF(commands); at++)
        if (!command->name || commands[at] == command)
            printf("catscope %-25s %s\n", commands[at]->synopsis, commands[at]->description);
    if (!command->name)
        puts("\nAn INPUT is a store or a trace: a file (plain, gzip or zstd), a folder, or - for\n"
             "standard input. `catscope COMMAND --help` and `man catscope` say more.");
    puts("\noptions:");
    options_print_help(command->options | OPTION_BIT(OPTION_HELP) | OPTION_BIT(OPTION_VERSION),
                       stdout);
    if (command->print_help)
        command->print_help(stdout);
}

static enum exit_status run(const struct command *command, const struct arguments *arguments,
                            struct error *error)
{
    if (arguments_has(arguments, OPTION_HELP)) {
        print_help(command);
        return EXIT_DONE;
    }
    if (arguments_has(arguments, OPTION_VERSION)) {
        version_print(stdout);
        return EXIT_DONE;
    }
    for (enum option option = 0; option < OPTION_COUNT; option++)
        if (arguments_value(arguments, option) && !(command->options & OPTION_BIT(option)))
            return usage_error(error, "--%s does not apply to `catscope %s`", option_name(option),
                               command->synopsis);
    return command->run(arguments, error);
}

static void ignore_signal(int number)
{
    (void)number;
}

/*
 * A write past `ulimit -f` then fails like any other, and is cleaned up. Unlike SIG_IGN, a handler
 * is not passed on to a recorded program.
 */
static void survive_file_size_limit(void)
{
    struct sigaction before;
    sigaction(SIGXFSZ, NULL, &before);
    if (before.sa_handler != SIG_IGN)
        sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = ignore_signal}, NULL);
}

int main(int argc, char **argv)
{
    /* Only the character set: numbers are read and written the same way in every locale. */
    setlocale(LC_CTYPE, "");
    survive_file_size_limit();

    if (argc > 2 && strcmp(argv[1], "--complete") == 0) {
        complete(commands, COUNT_OF(commands), (const char *const *)argv + 2, (size_t)argc - 2);
        return EXIT_DONE;
    }

    struct error error = {0};
    struct arguments arguments;
    const bool parsed = arguments_parse(&arguments, argc, argv, &error);
    const struct command *command = take_command(&arguments.operands);
    enum exit_status status = parsed ? run(command, &arguments, &error) : EXIT_USAGE;
    arguments_free(&arguments);

    if (status == EXIT_DONE && (fflush(stdout) != 0 || ferror(stdout))) {
        error_set_errno(&error, "cannot write the output");
        status = EXIT_FAILED;
    }
    if (status == EXIT_USAGE)
        tell("%s (see `catscope %s%s--help`)", error.message, command->name ? command->name : "",
             command->name ? " " : "");
    else if (status != EXIT_DONE)
        tell("%s", error.message);
    return (int)status;
}
