/* What a trace lacks, and the cheapest collector that would supply it for a program of its kind. */
#include "store/evidence.h"
#include "views/text/labels.h"

#define TO_TRACE_ACCESSES                                                                 \
    " `catscope record --mode skeleton -- ./app` traces them with no rebuild, and `make " \
    "CC=catscope-cc` for any processor."

static bool runs_on_devices(const struct model *model)
{
    model_each (const struct track, track, &model->tracks)
        if (track->kind == TRACK_STREAM)
            return true;
    model_each (const struct space, space, &model->spaces)
        if (space->kind == SPACE_DEVICE)
            return true;
    return false;
}

const char *label_missing_allocations(const struct model *model)
{
    if (model->overview.peak_space)
        return NULL;
    if (trace_has_first_visits_only(model))
        return "The tracer saw no allocation. It misses posix_memalign, stack and global arrays.";
    if (trace_is_static(model) && model->overview.allocations)
        return "Some sizes depend on the input, so there is no peak. `extract --set` gives them "
               "values.";
    if (trace_has_allocations(model))
        return "This run made no allocation.";
    if (trace_has_every_access(model))
        return "This trace has no allocations, so address regions stand in for buffers. "
               "`catscope record --mode skeleton` has both.";
    if (runs_on_devices(model))
        return "This trace has no allocations. A GPU's come from PyTorch's profile_memory=True or "
               "nsys's --cuda-memory-usage=true, and the host's from `catscope record`.";
    return "This trace has no allocations. `catscope record -- ./app` adds them, with no rebuild.";
}

const char *label_missing_accesses(const struct model *model)
{
    const bool has_none = !trace_has_accesses(model) && !trace_measures_traffic(model);
    if (has_none && runs_on_devices(model))
        return "This trace has no memory accesses, and catscope cannot trace those of a GPU.";
    if (has_none)
        return "This trace has no memory accesses." TO_TRACE_ACCESSES;
    if (!trace_has_accesses(model))
        return "This trace has bytes read and written, but no single accesses." TO_TRACE_ACCESSES;
    if (model->patterns.count <= 1)
        return "The tracer saw no accesses to buffers that it knew." TO_TRACE_ACCESSES;
    return NULL;
}

const char *label_missing_dataflow(const struct model *model)
{
    if (trace_samples_accesses(model))
        return "Dataflow needs all accesses, and these are sampled." TO_TRACE_ACCESSES;
    return label_missing_accesses(model);
}

const char *label_missing_classes(const struct model *model)
{
    if (trace_samples_accesses(model))
        return "No classes: they need successive addresses, and these are sampled.";
    if (trace_is_static(model) || trace_has_addresses(model))
        return NULL;
    return "No classes: this trace has no addresses. `make CC=catscope-cc` traces them.";
}
