#include "tui/completions/complete.h"

#include "import/formats/format.h"
#include "keymaps/shipped.h"
#include "tui/commands/record/mode.h"
#include "views/export/export.h"
#include "views/reports/report.h"

#define FILES "<files>"

/* The state after parsing the words before the cursor. */
struct line {
    const struct command *command;
    const char *first_operand;
    enum option awaited; /* whose value comes next, or OPTION_COUNT */
    size_t after_dashes; /* the number of the word after "--", or 0 */
};

static bool is_named(const struct command *command, const char *name)
{
    return command->name && strcmp(command->name, name) == 0;
}

static void take_operand(struct line *line, const struct command *const *commands, size_t count,
                         const char *word)
{
    if (line->first_operand)
        return;
    for (size_t at = 0; at < count && !line->command->name; at++) {
        if (is_named(commands[at], word)) {
            line->command = commands[at];
            return;
        }
    }
    line->first_operand = word;
}

static void offer_words(const char *words)
{
    for (struct slice rest = slice_of(words); rest.length;) {
        const struct slice word = slice_take_until(&rest, ' ');
        printf("%.*s\n", SLICE_ARGS(word));
    }
}

static void offer_groupings(const struct line *line)
{
    const struct report *report = line->first_operand ? report_named(line->first_operand) : NULL;
    for (size_t at = 0; report && report->groupings && report->groupings[at]; at++)
        puts(report->groupings[at]);
}

static void offer_exports(void)
{
    for (size_t at = 0; export_format_at(at); at++)
        puts(export_format_at(at)->name);
    puts("store");
}

static void offer_values(const struct line *line)
{
    switch (line->awaited) {
    case OPTION_FORMAT:
        for (size_t at = 0; format_at(at); at++)
            puts(format_at(at)->name);
        break;
    case OPTION_MODE:
        for (size_t at = 0; record_mode_at(at); at++)
            puts(record_mode_at(at)->name);
        break;
    case OPTION_KEYMAP:
        for (const struct shipped_keymap *keymap = shipped_keymaps; keymap->name; keymap++)
            puts(keymap->name);
        puts(FILES);
        break;
    case OPTION_TO:
        if (is_named(line->command, "export"))
            offer_exports();
        break;
    case OPTION_BY:
        offer_groupings(line);
        break;
    case OPTION_ALIGN:
        offer_words("start");
        break;
    case OPTION_AT:
        offer_words("peak end");
        break;
    case OPTION_WEIGHT:
        offer_words("self calls");
        break;
    default:
        puts(FILES);
    }
}

static void offer_options(const struct command *command)
{
    const option_set taken =
        command->options | OPTION_BIT(OPTION_HELP) | OPTION_BIT(OPTION_VERSION);
    for (enum option option = 0; option < OPTION_COUNT; option++)
        if (taken & OPTION_BIT(option))
            printf("--%s\n", option_name(option));
}

static void offer_operands(const struct line *line, const struct command *const *commands,
                           size_t count)
{
    if (is_named(line->command, "cache")) {
        offer_words(line->first_operand ? "" : "list clear");
    } else if (is_named(line->command, "report") && !line->first_operand) {
        for (size_t at = 0; report_at(at); at++)
            puts(report_at(at)->name);
    } else {
        for (size_t at = 1; at < count && !line->command->name && !line->first_operand; at++)
            puts(commands[at]->name);
        puts(FILES);
    }
}

void complete(const struct command *const *commands, size_t command_count, const char *const *words,
              size_t count)
{
    struct line line = {.command = commands[0], .awaited = OPTION_COUNT};
    for (size_t at = 0; at + 1 < count && !line.after_dashes; at++) {
        const enum option option = option_of_word(words[at]);
        if (strcmp(words[at], "=") == 0)
            continue; /* bash cuts "--format=chrome" in three */
        if (line.awaited != OPTION_COUNT)
            line.awaited = OPTION_COUNT;
        else if (strcmp(words[at], "--") == 0)
            line.after_dashes = at + 2;
        else if (option != OPTION_COUNT && option_takes_value(option))
            line.awaited = option;
        else if (words[at][0] != '-' || words[at][1] == '\0')
            take_operand(&line, commands, command_count, words[at]);
    }

    if (line.after_dashes && is_named(line.command, "record"))
        printf("<command> %zu\n", line.after_dashes);
    else if (line.after_dashes)
        puts(FILES);
    else if (line.awaited != OPTION_COUNT)
        offer_values(&line);
    else if (words[count - 1][0] == '-')
        offer_options(line.command);
    else
        offer_operands(&line, commands, command_count);
}
