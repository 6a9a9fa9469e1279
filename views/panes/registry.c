/* The list of panes, in the order of their tabs. */
#include "base/alloc.h"
#include "views/panes/pane.h"

#define PANES(X)     \
    X(timeline_pane) \
    X(dataflow_pane) \
    X(access_pane)   \
    X(findings_pane) \
    X(profile_pane)  \
    X(messages_pane) \
    X(diff_pane)     \
    X(buffers_pane)  \
    X(now_pane)      \
    X(memory_pane)   \
    X(stacks_pane)   \
    X(io_pane)       \
    X(steps_pane)    \
    X(gpu_pane)      \
    X(path_pane)     \
    X(calls_pane)    \
    X(query_pane)    \
    X(scale_pane)    \
    X(cluster_pane)

#define DECLARE(name) extern const struct pane_type name;
#define ADDRESS(name) &(name),

PANES(DECLARE)
static const struct pane_type *const panes[] = {PANES(ADDRESS)};

const struct pane_type *pane_type_at(size_t index)
{
    return index < COUNT_OF(panes) ? panes[index] : NULL;
}
