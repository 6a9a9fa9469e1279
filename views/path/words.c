#include "views/gpu/words.h"
#include "store/evidence.h"
#include "views/cycles/cycle_stacks.h"
#include "views/gpu/hosts.h"
#include "views/path/path.h"
#include "views/text/labels.h"

const char *path_kind_name(enum path_kind kind)
{
    static const char *const names[PATH_KIND_COUNT] = {[PATH_COMPUTE] = "compute",
                                                       [PATH_KERNEL] = "kernel",
                                                       [PATH_COMMUNICATION] = "communication",
                                                       [PATH_COPY] = "copy",
                                                       [PATH_LAUNCH] = "launch",
                                                       [PATH_SYNC] = "sync",
                                                       [PATH_IO] = "io",
                                                       [PATH_IDLE] = "idle",
                                                       [PATH_UNKNOWN] = "unknown"};
    return names[kind];
}

struct label path_part_label(const struct model *model, const struct path_part *part)
{
    if (part->kind == PATH_LAUNCH)
        return label_printf("(work is ready, and has not started)");
    if (model_track(model, part->track)->kind == TRACK_STREAM)
        return part->context ? label_site(model, model_context(model, part->context)->site)
                             : label_printf("(idle, and its launch is not in the trace)");
    const struct host_place place = host_place_of(model, part->context);
    return host_place_label(model, &place);
}

struct label path_track_label(const struct model *model, track_id id)
{
    const struct track *track = model_track(model, id);
    struct slice name = slice_of(model_string(model, track->name));
    if (track->kind == TRACK_STREAM) {
        if (slice_starts_with(name, "gpu:"))
            slice_take_until(&name, ' ');
        return label_printf("%.32s %.*s", label_device(model, id).text, SLICE_ARGS(name));
    }
    /* PyTorch's "thread 4711 (python)" follows the long name of a process. */
    if (!slice_ends_with(name, ")") || !slice_take_prefix(&name, "thread "))
        return cycle_stacks_track_label(model, id);
    if (model_process(model, track->process)->rank == UNKNOWN)
        return label_printf("%.*s", SLICE_ARGS(name));
    return label_printf("%.32s %.*s", label_process(model, track->process).text, SLICE_ARGS(name));
}

void path_append_kinds(const struct path *path, struct bytes *out)
{
    const char *names[PATH_KIND_COUNT];
    for (enum path_kind kind = 0; kind < PATH_KIND_COUNT; kind++)
        names[kind] = path_kind_name(kind);
    append_shares(path->kinds, names, PATH_KIND_COUNT, out);
}

const char *path_missing(const struct model *model)
{
    return trace_has_real_time(model) && model->overview.scopes
               ? NULL
               : "A critical path needs scopes with their real times.";
}

const char *path_caveat(const struct model *model)
{
    if (!trace_has_common_clock(model))
        return "The clocks of the processes cannot be compared, so the path stays in one.";
    return NULL;
}
