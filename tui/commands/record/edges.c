#include "collect/formats/edges.h"

#include "tui/commands/record/mode.h"

static bool is_built_for(const struct program *program)
{
    return program_mentions(program, EDGES_ENTRY_POINT);
}

/* The counters may all be in a shared library, so a program without any is not refused. */
static bool prepare(struct recording *recording, struct error *error)
{
    return recording_use_runtime(recording, "edges", error);
}

const struct record_mode edges_record_mode = {
    .name = "edges",
    .description = "how often each branch goes each way",
    .slowdown = "little slowdown, unless branches are most of the work",
    .is_built_for = is_built_for,
    .prepare = prepare,
};
