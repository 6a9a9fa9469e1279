#include "tui/commands/record/calls.h"

#include "collect/log/call_trees.h"

#ifdef __x86_64__
#define CAN_PATCH true
#define HOW_TO_BUILD \
    "-fpatchable-function-entry=14, -finstrument-functions or catscope-cc --catscope=calls"
#else
#define CAN_PATCH false
#define HOW_TO_BUILD "-finstrument-functions or catscope-cc --catscope=calls"
#endif

static bool has_hooks(const struct program *program)
{
    return program_mentions(program, "__cyg_profile_func_enter");
}

static bool has_room_to_patch(const struct program *program)
{
    return program_mentions(program, "__patchable_function_entries");
}

static bool is_built_for(const struct program *program)
{
    return program->is_elf && (has_hooks(program) || (CAN_PATCH && has_room_to_patch(program)));
}

/* A program that is not built for it may still start one that is, or load such a library. */
static bool check_program(const struct program *program, struct error *error)
{
    if (!program->is_elf || is_built_for(program))
        return true;
    if (has_room_to_patch(program))
        return error_set(error, "functions can be patched only on x86-64; build %s with %s",
                         program->path, HOW_TO_BUILD);
    tell("warning: the calls of %s itself cannot be counted unless it is built with %s",
         program->path, HOW_TO_BUILD);
    return true;
}

static bool prepare_calls(struct recording *recording, struct error *error)
{
    return check_program(&recording->program, error) &&
           recording_use_runtime(recording, "calls", error);
}

/* --burst may be given several times. The caller frees the result. */
static char *joined_settings(const struct arguments *arguments)
{
    struct bytes list = {0};
    vec_each (const char *, part, &arguments->values[OPTION_BURST])
        bytes_printf(&list, "%s%s", list.length ? "," : "", *part);
    return bytes_release(&list);
}

static bool prepare_burst(struct recording *recording, struct error *error)
{
    char *list = joined_settings(recording->arguments);
    recording_set_variable(recording, BURST_SETTINGS_VARIABLE, list);
    free(list);
    return check_program(&recording->program, error) &&
           recording_use_runtime(recording, "burst", error);
}

const struct record_mode calls_record_mode = {
    .name = "calls",
    .description = "every call, by calling context",
    .slowdown = "about 10 ns more for each call",
    .prepare = prepare_calls,
};

const struct record_mode burst_record_mode = {
    .name = "burst",
    .description = "estimated calls, by calling context",
    .slowdown = "a few percent of slowdown, beyond that of the build",
    .is_built_for = is_built_for,
    .prepare = prepare_burst,
};

bool burst_record_check(const struct arguments *arguments, const struct record_mode **mode,
                        struct error *error)
{
    if (*mode && *mode != &burst_record_mode)
        return error_set(error, "--burst sets --mode burst, and not --mode %s", (*mode)->name);
    *mode = &burst_record_mode;
    struct burst_settings settings = default_burst_settings;
    char problem[ERROR_MESSAGE_SIZE];
    char *list = joined_settings(arguments);
    const bool is_valid = burst_settings_parse(list, &settings, problem);
    free(list);
    return is_valid || error_set(error, "--burst: %s", problem);
}
