#include "base/alloc.h"
#include "tui/commands/record/mode.h"

/* Without --mode, the last that the program is built for is chosen. */
#define MODES(X)            \
    X(light_record_mode)    \
    X(lackey_record_mode)   \
    X(calls_record_mode)    \
    X(burst_record_mode)    \
    X(trace_record_mode)    \
    X(skeleton_record_mode) \
    X(edges_record_mode)    \
    /* A new mode goes above. */

#define DECLARE(name) extern const struct record_mode name;
#define ADDRESS(name) &(name),

MODES(DECLARE)
static const struct record_mode *const modes[] = {MODES(ADDRESS)};

const struct record_mode *record_mode_at(size_t index)
{
    return index < COUNT_OF(modes) ? modes[index] : NULL;
}
