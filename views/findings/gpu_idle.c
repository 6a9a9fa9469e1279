/* GPU idle: a device waits for its host. views/gpu/idle.c finds the causes. */
#include "base/alloc.h"
#include "views/findings/rule.h"
#include "views/gpu/hosts.h"
#include "views/gpu/words.h"

enum {
    MOST_OF_ONE_CAUSE = 3,
    /* In nanoseconds. A launch costs the host some tens of microseconds, so more is other work. */
    LONGEST_LAUNCH = 200000,
    LONGEST_OPERATOR = 1000000, /* one of PyTorch, with all its launches */
    LONGEST_START = 20000       /* of work that is queued */
};

static bool stack_mentions(const struct model *model, context_id context, const char *word)
{
    for (; context; context = model_context(model, context)->parent)
        if (strstr(model_string(model, model_context_site(model, context)->name), word))
            return true;
    return false;
}

static const char *advice_for(const struct model *model, const struct gpu_charge *idle,
                              const struct host_place *place)
{
    if (idle->cause == IDLE_RANK)
        return "Launch work that does not need the other ranks before this call, or start it "
               "without blocking. If one rank is late, see `report path`.";
    if (stack_mentions(model, idle->context, "DataLoader"))
        return "Load the next batch meanwhile: raise the DataLoader's num_workers, and set "
               "pin_memory=True and persistent_workers=True.";
    if (idle->cause != IDLE_LAUNCH && stack_mentions(model, idle->context, "aten::item"))
        return "Keep the value on the device, and read it less often: .item(), printing a tensor "
               "or branching on one waits for all queued work.";
    if (place->gpu_call == GPU_CALL_ALLOCATE || place->frees)
        return "Allocate once and reuse the memory, or take it from a pool, as cudaMallocAsync "
               "does. In PyTorch, do not call empty_cache().";
    if (idle->cause != IDLE_LAUNCH && stack_mentions(model, idle->context, "aten::copy_"))
        return "Copy to the device from pinned memory with non_blocking=True, or make the tensor "
               "there. Copy to the host less often, and later.";
    if (idle->cause == IDLE_COPY)
        return "Keep the data on the device, or copy asynchronously with pinned memory, and launch "
               "more work before you wait for it.";
    if (idle->cause == IDLE_SYNC)
        return "Wait only where the host needs a result: work on one stream is in order anyway, "
               "and events order that of several.";
    if (place->activity == ACTIVITY_IO)
        return "Read ahead or write behind on another thread, or launch the next work first.";
    return "Launch the next work before this, move this to the device or to another thread, or "
           "make it faster.";
}

static struct finding *add(struct rule_context *rule_context, const struct gpu_figures *figures,
                           const struct gpu_charge *idle)
{
    const struct model *model = rule_context->model;
    const site_id line =
        gpu_line_behind(rule_context->store, idle->context, idle->thread, idle->at);
    struct finding *finding = rule_context_add(
        rule_context, FINDING_GPU_IDLE, line ? line : model_context(model, idle->context)->site);
    finding->minor = false; /* The call is the runtime's, but the user makes it. */
    finding->context = idle->context;
    finding->track = idle->thread ? idle->thread : idle->stream;
    finding->at = idle->at;
    finding->caveat =
        "the trace does not show which work needs which result, and tracing slows the host";
    rule_context_set_gain(rule_context, finding, GAIN_TIME, idle->time / figures->uses.count);
    bytes_printf(
        &finding->message, "%s idle for %s, in %s, ",
        figures->uses.count > 1 ? "On average, a device is" : "The device is",
        number_duration(idle->time / figures->uses.count).text,
        number_counted((idle->count + figures->uses.count - 1) / figures->uses.count, "gap", "gaps")
            .text);
    return finding;
}

static void add_place(struct rule_context *rule_context, const struct gpu_figures *figures,
                      const struct gpu_charge *idle)
{
    const struct host_place place = host_place_of(rule_context->model, idle->context);
    struct finding *finding = add(rule_context, figures, idle);
    finding->subject = host_place_label(rule_context->model, &place);
    if (idle->cause == IDLE_LAUNCH || idle->cause == IDLE_RANK)
        bytes_printf(&finding->message, "while the host %s in %s.",
                     idle->cause == IDLE_RANK ? "waits for other ranks" : "is",
                     finding->subject.text);
    else
        bytes_printf(&finding->message,
                     "after %s has waited for its work to end, so that none is queued.",
                     finding->subject.text);
    bytes_append_string(&finding->advice, advice_for(rule_context->model, idle, &place));
}

static void add_launch_bound(struct rule_context *rule_context, const struct gpu_figures *figures,
                             const struct gpu_charge *idle)
{
    const struct gpu_use all = gpu_total(figures);
    struct finding *finding = add(rule_context, figures, idle);
    finding->subject = label_printf("%s", "many short launches");
    bytes_printf(&finding->message,
                 "since it runs kernels faster than they are launched. They take %s on average.",
                 number_duration((all.compute + all.communication) / all.kernels).text);
    bytes_append_string(&finding->advice,
                        "Launch fewer and larger kernels: fuse them (torch.compile), replay them "
                        "as a CUDA or HIP graph, or enlarge the batch or the domain.");
}

/* Whether idle time is the usual cost of launching, and no place is to blame. */
static bool is_launch_cost(const struct model *model, const struct gpu_charge *idle)
{
    const uint64_t mean = idle->time / MAX(idle->count, UINT64_C(1));
    const context_id scope = host_place_of(model, idle->context).scope;
    if (idle->cause == IDLE_QUEUED)
        return mean < LONGEST_START;
    return idle->cause == IDLE_LAUNCH &&
           mean < (stack_mentions(model, scope, "aten::") ? LONGEST_OPERATOR : LONGEST_LAUNCH);
}

static void examine(struct rule_context *rule_context)
{
    struct gpu_figures figures = gpu_compute(rule_context->store, rule_context->query);
    const struct gpu_use all = gpu_total(&figures);
    struct gpu_charge short_ones = {0};
    size_t listed[IDLE_CAUSE_COUNT] = {0};
    vec_each (const struct gpu_charge, idle, &figures.idles) {
        if (is_launch_cost(rule_context->model, idle)) {
            /* One gap may have several of these. */
            const uint64_t gaps = MAX(short_ones.count, idle->count);
            gpu_charge_add(&short_ones, idle);
            short_ones.count = gaps;
        } else if (idle->thread && listed[idle->cause]++ < MOST_OF_ONE_CAUSE) {
            add_place(rule_context, &figures, idle);
        }
    }
    if (short_ones.time && all.kernels)
        add_launch_bound(rule_context, &figures, &short_ones);
    gpu_figures_free(&figures);
}

const struct rule gpu_idle_rule = {.name = "gpu-idle", .examine = examine};
