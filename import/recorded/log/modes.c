#include "base/alloc.h"
#include "import/recorded/log/reader.h"

#define MODES(X)      \
    X(light_log_mode) \
    X(calls_log_mode) \
    X(burst_log_mode) \
    X(trace_log_mode) \
    X(edges_log_mode) \
    /* A new mode goes above. */

#define DECLARE(name) extern const struct log_mode name;
#define ADDRESS(name) &(name),

MODES(DECLARE)
static const struct log_mode *const modes[] = {MODES(ADDRESS)};

static void begin_light(struct log_process *process)
{
    sink_source(process->sink)->callers_only = true;
}

const struct log_mode light_log_mode = {.name = "light", .begin = begin_light};

const struct log_mode *log_mode_named(struct slice name)
{
    for (size_t at = 0; at < COUNT_OF(modes); at++)
        if (slice_is(name, modes[at]->name))
            return modes[at];
    return NULL;
}
