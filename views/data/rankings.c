#include "views/data/rankings.h"

#include "views/cycles/cycle_stacks.h"
#include "views/gpu/gpu.h"
#include "views/memory/usage.h"
#include "views/panes/profile/profile.h"

/* Below all of these, a first screen takes a few milliseconds without rankings. */
enum {
    WIDE_CONTEXTS = 4096,
    WIDE_TRACKS = 128
};

void rankings_write(struct store_writer *writer)
{
    struct model *model = store_writer_model(writer);
    gpu_write_rankings(writer);
    if (model->contexts.count < WIDE_CONTEXTS && model->tracks.count < WIDE_TRACKS)
        return;
    struct rankings rankings = {.version = RANKINGS_VERSION};
    call_tree_write_rankings(writer, &rankings);
    cycle_stacks_write_rankings(writer, &rankings);
    usage_write_rankings(writer, &rankings);
    model->overview.rankings = rankings;
}
