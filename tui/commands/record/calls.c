#include "tui/commands/record/calls.h"

#include <link.h>

#include "collect/formats/call_trees.h"

#ifdef __x86_64__
#define CAN_PATCH true
#define HOW_TO_BUILD \
    "-fpatchable-function-entry=14, -finstrument-functions or catscope-cc --catscope=calls"
#else
#define CAN_PATCH false
#define HOW_TO_BUILD "-finstrument-functions or catscope-cc --catscope=calls"
#endif

/* The part of a file that a header points to, or nothing if that lies outside it. */
static struct slice part_of(struct slice file, uint64_t offset, uint64_t size)
{
    const bool fits = offset <= file.length && size <= file.length - offset;
    return fits ? (struct slice){file.data + offset, size} : slice_of("");
}

static ElfW(Shdr) section_at(struct slice file, const ElfW(Ehdr) * header, size_t index)
{
    ElfW(Shdr) section = {0};
    const struct slice bytes =
        part_of(file, header->e_shoff + index * sizeof section, sizeof section);
    memcpy(&section, bytes.data, bytes.length);
    return section;
}

/* Compilers and debuggers hold these names as mere text, so where a name stands matters. */
static struct slice section_named(const struct program *program, const char *name)
{
    const struct slice file = program->content;
    ElfW(Ehdr) header;
    if (!program->is_elf || !program->is_native || file.length < sizeof header)
        return slice_of("");
    memcpy(&header, file.data, sizeof header);
    const ElfW(Shdr) of_names = section_at(file, &header, header.e_shstrndx);
    const struct slice names = part_of(file, of_names.sh_offset, of_names.sh_size);
    for (size_t at = 0; at < header.e_shnum; at++) {
        const ElfW(Shdr) section = section_at(file, &header, at);
        const struct slice own = part_of(names, section.sh_name, strlen(name) + 1);
        if (own.length && memcmp(own.data, name, own.length) == 0)
            return part_of(file, section.sh_offset, section.sh_size);
    }
    return slice_of("");
}

static bool has_hooks(const struct program *program)
{
    return slice_find(section_named(program, ".dynstr"), "__cyg_profile_func_enter") != NULL;
}

static bool has_room_to_patch(const struct program *program)
{
    return section_named(program, "__patchable_function_entries").length > 0;
}

static bool is_built_for(const struct program *program)
{
    return has_hooks(program) || (CAN_PATCH && has_room_to_patch(program));
}

/* A program that is not built for it may still start one that is, or load such a library. */
static bool check_program(const struct program *program, struct error *error)
{
    if (CAN_PATCH && has_hooks(program) && has_room_to_patch(program))
        return error_set(
            error,
            "%s is built with both -finstrument-functions and -fpatchable-function-entry, so its "
            "calls would count twice; use one of them",
            program->path);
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
    .slowdown = "a slowdown of 1.2 to 5 times, and over 10 times in code of tiny functions",
    .prepare = prepare_calls,
};

const struct record_mode burst_record_mode = {
    .name = "burst",
    .description = "estimated calls, by calling context",
    .slowdown = "up to 40% of slowdown, or up to 6 times with -finstrument-functions",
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
