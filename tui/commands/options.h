/* The command line: one table of options, of which each command takes some. */
#ifndef TUI_COMMANDS_OPTIONS_H
#define TUI_COMMANDS_OPTIONS_H

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "base/vec.h"

enum option {
    OPTION_OUTPUT,
    OPTION_FORCE,
    OPTION_FORMAT,
    OPTION_EXE,
    OPTION_IO_MAP,
    OPTION_ALIGN,
    OPTION_RUN,
    OPTION_JOBS,
    OPTION_JSON,
    OPTION_CSV,
    OPTION_TOP,
    OPTION_FROM,
    OPTION_TO,
    OPTION_TRACK,
    OPTION_EVENT,
    OPTION_AT,
    OPTION_BY,
    OPTION_SCOPE,
    OPTION_LONGER,
    OPTION_SHORTER,
    OPTION_ARG,
    OPTION_STEP,
    OPTION_LATENCY,
    OPTION_LABEL,
    OPTION_STRONG,
    OPTION_WEAK,
    OPTION_ALL,
    OPTION_WEIGHT,
    OPTION_FAIL_IF,
    OPTION_HOT,
    OPTION_MODE,
    OPTION_LOGS,
    OPTION_KEEP,
    OPTION_LOG_LIMIT,
    OPTION_SAMPLE_RATE,
    OPTION_RANKS,
    OPTION_BURST,
    OPTION_DETAIL,
    OPTION_ONLY,
    OPTION_LIBRARY,
    OPTION_CACHE,
    OPTION_SET,
    OPTION_ENTRY,
    OPTION_SOURCE_DIR,
    OPTION_SOURCE_MAP,
    OPTION_KEYMAP,
    OPTION_KEYS,
    OPTION_SCREEN,
    OPTION_FOLLOW,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT
};

typedef uint64_t option_set;
#define OPTION_BIT(option) ((option_set)1 << (option))

/* Every command that takes a trace takes these. */
#define IMPORT_OPTIONS                                                                \
    (OPTION_BIT(OPTION_FORMAT) | OPTION_BIT(OPTION_EXE) | OPTION_BIT(OPTION_IO_MAP) | \
     OPTION_BIT(OPTION_ALIGN) | OPTION_BIT(OPTION_RUN) | OPTION_BIT(OPTION_JOBS))

/* And every command that shows the explorer takes these. */
#define EXPLORER_OPTIONS                                                               \
    (OPTION_BIT(OPTION_KEYMAP) | OPTION_BIT(OPTION_KEYS) | OPTION_BIT(OPTION_SCREEN) | \
     OPTION_BIT(OPTION_SOURCE_DIR) | OPTION_BIT(OPTION_SOURCE_MAP))

typedef VEC(const char *) word_list;

/* The words point into argv. */
struct arguments {
    word_list operands;
    word_list values[OPTION_COUNT]; /* each time that an option was given; "" for a switch */
};

/*
 * Options may stand anywhere before "--". They are never abbreviated, since an abbreviation in a
 * script would break when a later version adds an option. Free the result even if this fails.
 */
bool arguments_parse(struct arguments *arguments, int argc, char *const *argv, struct error *error);
void arguments_free(struct arguments *arguments);

/* The last value of an option, or NULL if it was not given. */
const char *arguments_value(const struct arguments *arguments, enum option option);

bool arguments_has(const struct arguments *arguments, enum option option);

/* Without its dashes. */
const char *option_name(enum option option);

bool option_takes_value(enum option option);

/* The option that "--name" or "-x" stands for. OPTION_COUNT for any other word, or with a value. */
enum option option_of_word(const char *word);

void options_print_help(option_set options, FILE *out);

#endif
