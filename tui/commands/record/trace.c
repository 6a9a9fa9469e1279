#include "collect/formats/trace_log.h"
#include "tui/commands/record/mode.h"

static bool is_built_for(const struct program *program)
{
    return program_mentions(program, TRACE_ATTACH_SYMBOL);
}

static bool prepare(struct recording *recording, struct error *error)
{
    return recording_use_runtime(recording, "trace", error);
}

const struct record_mode trace_record_mode = {
    .name = "trace",
    .description = "scopes, allocations and accesses of code built by catscope-cc",
    .slowdown = "little slowdown in simple loops, 5 to 25 times in most programs, and up to 100 "
                "times in code of tiny functions",
    .is_built_for = is_built_for,
    .prepare = prepare,
};
