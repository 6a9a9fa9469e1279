#include "tui/commands/record/mode.h"

static bool prepare(struct recording *recording, struct error *error)
{
    return recording_use_runtime(recording, "light", error);
}

const struct record_mode light_record_mode = {
    .name = "light",
    .description = "time, allocations, MPI, waits and I/O",
    .slowdown = "a few percent of slowdown, or about 5 times in code that only allocates or polls",
    .prepare = prepare,
};
