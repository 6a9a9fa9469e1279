#include "views/gpu/words.h"

#include "views/gpu/hosts.h"
#include "views/text/labels.h"

enum {
    NEGLIGIBLE_PART = 100 /* of a whole, for a share to be named */
};

static const char *const cause_words[IDLE_CAUSE_COUNT] = {
    [IDLE_LAUNCH] = "late launches",
    [IDLE_SYNC] = "synchronisations",
    [IDLE_COPY] = "blocking copies",
    [IDLE_RANK] = "waits for other ranks",
    [IDLE_QUEUED] = "queued work yet to start",
    [IDLE_UNKNOWN] = "launches not in the trace",
};

const char *idle_cause_name(enum idle_cause cause)
{
    static const char *const names[IDLE_CAUSE_COUNT] = {
        [IDLE_LAUNCH] = "launch", [IDLE_SYNC] = "sync",     [IDLE_COPY] = "copy",
        [IDLE_RANK] = "rank",     [IDLE_QUEUED] = "queued", [IDLE_UNKNOWN] = "unknown"};
    return names[cause];
}

struct gpu_use gpu_total(const struct gpu_figures *figures)
{
    struct gpu_use all = {0};
    vec_each (const struct gpu_use, use, &figures->uses) {
        all.end += gpu_span(use);
        all.busy += use->busy;
        all.compute += use->compute;
        all.communication += use->communication;
        all.copy += use->copy;
        all.overlapped += use->overlapped;
        all.waiting += use->waiting == UNKNOWN ? 0 : use->waiting;
        all.kernels += use->kernels;
        for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
            all.idle[cause] += use->idle[cause];
        for (enum copy_route route = 0; route < ROUTE_COUNT; route++) {
            all.copied[route] = count_add(all.copied[route], use->copied[route]);
            all.copy_time[route] += use->copy_time[route];
        }
    }
    return all;
}

uint64_t gpu_bandwidth(const struct gpu_use *use, enum copy_route route)
{
    if (!use->copy_time[route] || use->copied[route] == UNKNOWN)
        return UNKNOWN;
    return (uint64_t)MIN(1e9 * (double)use->copied[route] / (double)use->copy_time[route] + 0.5,
                         1e18);
}

struct label label_share(uint64_t part, uint64_t whole)
{
    return number_percent(100 * (double)part / (double)MAX(whole, UINT64_C(1)));
}

struct label gpu_label(const struct model *model, const struct gpu_figures *figures,
                       const struct gpu_use *use)
{
    const struct label name = label_device(model, use->stream);
    /* Those of one name are neighbours. */
    const size_t row = (size_t)(use - figures->uses.items);
    if ((row > 0 && strcmp(name.text, label_device(model, use[-1].stream).text) == 0) ||
        (row + 1 < figures->uses.count &&
         strcmp(name.text, label_device(model, use[1].stream).text) == 0))
        return label_printf(
            "%.40s of %.48s", name.text,
            model_string(model,
                         model_process(model, model_track(model, use->stream)->process)->name));
    return name;
}

struct label gpu_idle_label(const struct model *model, const struct gpu_charge *idle)
{
    if (!idle->thread)
        return label_printf("(%s)", cause_words[idle->cause]);
    const struct host_place place = host_place_of(model, idle->context);
    return host_place_label(model, &place);
}

static void append_busy(const struct model *model, const struct gpu_figures *figures,
                        const struct gpu_use *all, struct bytes *out)
{
    const struct gpu_use *least = figures->uses.items;
    vec_each (const struct gpu_use, use, &figures->uses)
        if ((double)use->busy * (double)gpu_span(least) <
            (double)least->busy * (double)gpu_span(use))
            least = use;
    const struct label name = gpu_label(model, figures, least);
    if (figures->uses.count == 1)
        bytes_printf(out, "%s is busy for %s of %s.\n", name.text,
                     label_share(all->busy, all->end).text, number_duration(all->end).text);
    else
        bytes_printf(out, "%s devices are busy for %s of their %s; %s for %s.\n",
                     number_grouped(figures->uses.count).text,
                     label_share(all->busy, all->end).text, number_duration(all->end).text,
                     name.text, label_share(least->busy, gpu_span(least)).text);
}

void append_shares(const uint64_t *parts, const char *const *names, size_t count, struct bytes *out)
{
    uint64_t whole = 0;
    for (size_t at = 0; at < count; at++)
        whole += parts[at];
    bytes_append_string(out, number_duration(whole).text);
    for (uint64_t named = 0;;) {
        size_t most = count;
        for (size_t at = 0; at < count; at++)
            if (!(named >> at & 1) &&
                parts[at] > (most < count ? parts[most] : whole / NEGLIGIBLE_PART))
                most = at;
        if (most == count)
            return;
        bytes_printf(out, "%c %s %s", named ? ',' : ':', names[most],
                     label_share(parts[most], whole).text);
        named |= UINT64_C(1) << most;
    }
}

static void append_idle(const struct gpu_use *all, struct bytes *out)
{
    if (all->busy == all->end)
        return;
    bytes_append_string(out, "Idle for ");
    append_shares(all->idle, cause_words, IDLE_CAUSE_COUNT, out);
    bytes_append_string(out, ".\n");
}

static void append_copies(const struct gpu_use *all, struct bytes *out)
{
    static const char *const routes[ROUTE_COUNT] = {"to the device", "to the host", "on devices"};
    const size_t start = out->length;
    for (enum copy_route route = 0; route < ROUTE_COUNT; route++)
        if (gpu_bandwidth(all, route) != UNKNOWN)
            bytes_printf(out, "%s%s %s at %s/s", out->length == start ? "Copies: " : ", ",
                         number_size(all->copied[route]).text, routes[route],
                         number_size(gpu_bandwidth(all, route)).text);
    if (out->length > start)
        bytes_append_string(out, ".\n");
}

void gpu_append_sentences(const struct model *model, const struct gpu_figures *figures,
                          struct bytes *out)
{
    if (!figures->uses.count)
        return;
    const struct gpu_use all = gpu_total(figures);
    append_busy(model, figures, &all, out);
    append_idle(&all, out);
    if (all.communication) {
        bytes_printf(out, "Compute hides %s of %s of communication",
                     label_share(all.overlapped, all.communication).text,
                     number_duration(all.communication).text);
        if (all.waiting)
            bytes_printf(out, "; another %s is waiting for late ranks",
                         label_share(all.waiting, all.communication).text);
        bytes_append_string(out, ".\n");
    }
    append_copies(&all, out);
}

const char *gpu_missing_rows(const struct model *model, bool of_launches,
                             const struct gpu_figures *figures)
{
    if (!trace_has_gpu_work(model))
        return "This trace has no work on a GPU. PyTorch's profiler, Nsight Systems, rocprofv3 and "
               "Score-P record it.";
    if (of_launches)
        return "No work here is linked to its launch. That needs the calls of CUDA or HIP in the "
               "trace.";
    return figures->uses.count ? "No device is idle between its first work and its last."
                               : "No chosen stream has work in this range.";
}
