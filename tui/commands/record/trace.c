#include "collect/formats/trace_log.h"
#include "tui/commands/record/mode.h"

static bool is_built_for(const struct program *program)
{
    return program_mentions(program, TRACE_ATTACH_SYMBOL);
}

static bool prepare(struct recording *recording, struct error *error)
{
    struct bytes only = {0};
    vec_each (const char *, name, &recording->arguments->values[OPTION_ONLY]) {
        const char *last_part = strrchr(*name, ':') ? strrchr(*name, ':') + 1 : *name;
        if (is_built_for(&recording->program) && !program_mentions(&recording->program, last_part))
            tell("warning: %s has no function \"%s\", unless in a library", recording->program.path,
                 *name);
        bytes_printf(&only, "%s\n", *name);
    }
    if (only.length)
        recording_set_variable(recording, TRACE_ONLY_VARIABLE, bytes_string(&only));
    if (recording->every_access)
        recording_set_variable(recording, TRACE_DETAIL_VARIABLE, "1");
    bytes_free(&only);
    return recording_use_runtime(recording, "trace", error);
}

const struct record_mode trace_record_mode = {
    .name = "trace",
    .description = "scopes, allocations and accesses of code built by catscope-cc",
    .slowdown = "little slowdown in simple loops, a few seconds and then 1 to 4 times in most "
                "programs, and up to 100 "
                "times where hot loops call tiny functions of other files",
    .is_built_for = is_built_for,
    .chooses_detail = true,
    .prepare = prepare,
};
