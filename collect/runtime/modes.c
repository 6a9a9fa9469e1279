#include "base/alloc.h"
#include "collect/runtime/mode.h"

#define MODES(X)     \
    X(light_mode)    \
    X(calls_mode)    \
    X(burst_mode)    \
    X(trace_mode)    \
    X(skeleton_mode) \
    X(edges_mode)    \
    /* A new mode goes above. */

#define DECLARE(name) extern const struct mode name;
#define ADDRESS(name) &(name),

MODES(DECLARE)
static const struct mode *const modes[] = {MODES(ADDRESS)};

const struct mode light_mode = {.name = "light"};
const struct mode *runtime_mode = &light_mode;

void mode_choose(const char *name)
{
    for (size_t at = 0; name && at < COUNT_OF(modes); at++)
        if (strcmp(modes[at]->name, name) == 0)
            runtime_mode = modes[at];
}
