#include "tui/commands/options.h"

#include "base/number.h"

struct option_entry {
    const char *name;
    char letter;
    const char *value; /* what it takes, or NULL for a switch */
    const char *help;
};

static const struct option_entry entries[OPTION_COUNT] = {
    [OPTION_OUTPUT] = {"output", 'o', "PATH", "the store or file to write"},
    [OPTION_FORCE] = {"force", 0, NULL, "replace it if it exists"},
    [OPTION_FORMAT] = {"format", 0, "NAME", "the trace's format, if it is not recognised"},
    [OPTION_EXE] = {"exe", 0, "FILE", "the traced program, for names and lines"},
    [OPTION_IO_MAP] = {"io-map", 0, "FILE", "JSON that names the input and output buffers"},
    [OPTION_ALIGN] = {"align", 0, "start", "align the starts of traces whose clocks are unrelated"},
    [OPTION_RUN] = {"run", 0, "N", "which run in a folder of logs; by default the latest"},
    [OPTION_JOBS] = {"jobs", 'j', "N", "threads to import with; by default at most 4"},
    [OPTION_JSON] = {"json", 0, NULL, "print JSON"},
    [OPTION_CSV] = {"csv", 0, NULL, "print CSV"},
    [OPTION_TOP] = {"top", 0, "N", "only the first N rows"},
    [OPTION_FROM] = {"from", 0, "T", "from this time on: 1.5s, 40% or a clock value"},
    [OPTION_TO] = {"to", 0, "T", "up to this time"},
    [OPTION_TRACK] = {"track", 0, "WHICH", "only rank:0-15, host:NAME, gpu:0 or thread:NAME"},
    [OPTION_EVENT] = {"event", 0, "NAME", "the sampled event to profile"},
    [OPTION_AT] = {"at", 0, "WHEN", "only the buffers that are live at peak, end or a time"},
    [OPTION_BY] = {"by", 0, "WHAT", "what a row stands for, such as track, rank or scope"},
    [OPTION_SCOPE] = {"scope", 0, "NAME", "only this scope and what it calls"},
    [OPTION_LONGER] = {"longer", 0, "T", "only the calls that take longer than this"},
    [OPTION_STEP] = {"step", 0, "N", "the critical path of this step, not of the longest"},
    [OPTION_SHORTER] = {"shorter", 0, "T", "only the calls that take less than this"},
    [OPTION_ARG] = {"arg", 0, "PATTERN", "only the calls with such an argument: 'bytes>1e6'"},
    [OPTION_LATENCY] = {"latency", 0, "LIST", "cycles per cache level, then memory: 4,14,40,200"},
    [OPTION_LABEL] = {"label", 0, "LIST", "a name, cores=N or size=N for each run"},
    [OPTION_STRONG] = {"strong", 0, NULL, "strong scaling: all runs do the same total work"},
    [OPTION_WEAK] = {"weak", 0, NULL, "weak scaling: each core does the same work"},
    [OPTION_ALL] = {"all", 0, NULL, "also stack memory, runtime memory and async spans"},
    [OPTION_WEIGHT] = {"weight", 0, "WHAT", "what folded stacks count: self or calls"},
    [OPTION_FAIL_IF] = {"fail-if", 0, "LIMIT",
                        "exit with 3 if exceeded: peak=+5%, time=+10%, findings=+0"},
    [OPTION_HOT] = {"hot", 0, "SHARE", "hot-edge threshold, as a share of the heaviest edge: 0.1"},
    [OPTION_MODE] = {"mode", 0, "NAME", "how to record; the modes are listed below"},
    [OPTION_LOGS] = {"logs", 0, "DIR",
                     "only write logs, one for each process: for mpirun and srun"},
    [OPTION_KEEP] = {"keep", 0, "DIR", "keep the logs there after the import"},
    [OPTION_LOG_LIMIT] = {"log-limit", 0, "SIZE", "the most that a process logs: 32M, or none"},
    [OPTION_SAMPLE_RATE] = {"sample-rate", 0, "HZ", "stack samples a second, at first: 1000, or 0"},
    [OPTION_RANKS] = {"ranks", 0, "LIST", "record only these ranks, such as 0,64-71"},
    [OPTION_BURST] = {"burst", 0, "LIST",
                      "settings of --mode burst, such as interval=1ms,length=32"},
    [OPTION_DETAIL] = {"detail", 0, "auto|all", "skip accesses that repeat, or keep every one"},
    [OPTION_ONLY] = {"only", 0, "FUNCTION", "trace accesses only beneath this function"},
    [OPTION_LIBRARY] = {"library", 0, "FILE", "in skeleton mode, trace this shared library too"},
    [OPTION_CACHE] = {"cache", 0, "LEVELS", "simulate SIZE:WAYS:LINE[,...], such as 32K:8:64"},
    [OPTION_SET] = {"set", 0, "NAME=N", "assume this value for a source variable"},
    [OPTION_ENTRY] = {"entry", 0, "NAME", "start at this function instead of main"},
    [OPTION_SOURCE_DIR] = {"source-dir", 0, "DIR", "look for source files here too"},
    [OPTION_SOURCE_MAP] = {"source-map", 0, "A=B",
                           "find source files under B that the trace has under A"},
    [OPTION_KEYMAP] = {"keymap", 0, "NAME", "default, emacs, wasd or a keymap file"},
    [OPTION_KEYS] = {"keys", 0, "KEYS", "press these keys first, such as '2jj<Enter>'"},
    [OPTION_SCREEN] = {"screen", 0, "WxH", "print a screen of this size as text, and exit"},
    [OPTION_FOLLOW] = {"follow", 0, NULL, "show what the job of a folder of logs is doing now"},
    [OPTION_HELP] = {"help", 'h', NULL, "print this help"},
    [OPTION_VERSION] = {"version", 'V', NULL, "print the version, and what was built in"},
};

const char *option_name(enum option option)
{
    return entries[option].name;
}

bool option_takes_value(enum option option)
{
    return entries[option].value != NULL;
}

/* Finds the option that `word` names, and the value that is joined to it, if any. */
static enum option find_option(const char *word, const char **joined)
{
    const bool is_long = word[1] == '-';
    const struct slice name = {word + 2, strcspn(word + 2, "=")};
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        if (is_long ? !slice_is(name, entries[option].name) : word[1] != entries[option].letter)
            continue;
        const char *rest = is_long ? name.data + name.length : word + 2;
        *joined = *rest ? rest + is_long : NULL;
        return option;
    }
    return OPTION_COUNT;
}

enum option option_of_word(const char *word)
{
    const char *joined = NULL;
    const enum option option =
        word[0] == '-' && word[1] ? find_option(word, &joined) : OPTION_COUNT;
    return joined ? OPTION_COUNT : option;
}

bool arguments_parse(struct arguments *arguments, int argc, char *const *argv, struct error *error)
{
    *arguments = (struct arguments){0};
    bool only_operands = false;
    for (int at = 1; at < argc; at++) {
        const char *word = argv[at];
        if (only_operands || word[0] != '-' || word[1] == '\0') {
            vec_push(&arguments->operands, word);
            continue;
        }
        only_operands = strcmp(word, "--") == 0;
        if (only_operands)
            continue;

        const char *value = NULL;
        const enum option option = find_option(word, &value);
        if (option == OPTION_COUNT)
            return error_set(error, "there is no option %s", word);
        const struct option_entry *entry = &entries[option];
        if (!entry->value && value)
            return error_set(error, "--%s takes no value", entry->name);
        if (entry->value && !value && at + 1 == argc)
            return error_set(error, "%s needs a value: %s", word, entry->help);
        if (!value)
            value = entry->value ? argv[++at] : "";
        vec_push(&arguments->values[option], value);
    }
    return true;
}

void arguments_free(struct arguments *arguments)
{
    vec_free(&arguments->operands);
    for (enum option option = 0; option < OPTION_COUNT; option++)
        vec_free(&arguments->values[option]);
}

const char *arguments_value(const struct arguments *arguments, enum option option)
{
    return arguments->values[option].count ? *vec_last(&arguments->values[option]) : NULL;
}

bool arguments_has(const struct arguments *arguments, enum option option)
{
    return arguments->values[option].count > 0;
}

void options_print_help(option_set options, FILE *out)
{
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        const struct option_entry *entry = &entries[option];
        if (!(options & OPTION_BIT(option)))
            continue;
        const struct label letter =
            entry->letter ? label_printf("-%c,", entry->letter) : (struct label){{0}};
        const struct label usage =
            label_printf("--%s %s", entry->name, entry->value ? entry->value : "");
        fprintf(out, "  %3s %-16s %s\n", letter.text, usage.text, entry->help);
    }
}
