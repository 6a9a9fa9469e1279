#include "store/model.h"

#include "base/error.h"
#include <math.h>

void model_init(struct model *model)
{
    *model = (struct model){
        .overview = {.median_use_ratio = NAN, .median_reuse_distance = NAN},
    };
    vec_push(&model->sites, (struct site){0});
    vec_push(&model->contexts, (struct context){0});
    vec_push(&model->processes, (struct process){.rank = UNKNOWN});
    vec_push(&model->tracks, (struct track){0});
    vec_push(&model->spaces, (struct space){.peak = UNKNOWN, .lowest_peak = UNKNOWN});
    vec_push(&model->buffers, (struct buffer){0});
    vec_push(&model->patterns, (struct pattern){0});
}

const char *model_string(const struct model *model, string_id id)
{
    return intern_key(&model->strings, id).data;
}

const void *pages_row(struct pages *pages, size_t row)
{
    (void)pages, (void)row;
    fatal("no store has pages yet");
}

size_t model_string_count(const struct model *model)
{
    return model->strings.keys.count + 1;
}

string_id model_find_string(const struct model *model, struct slice text)
{
    return intern_find(&model->strings, text);
}

const char *model_command(const struct model *model)
{
    return model->private_command ? model->private_command
                                  : model_string(model, model->overview.command);
}

const struct site *model_context_site(const struct model *model, context_id context)
{
    return model_site(model, model_context(model, context)->site);
}

context_id model_ancestor(const struct model *model, context_id context, uint32_t depth)
{
    while (model_context(model, context)->depth > depth)
        context = model_context(model, context)->parent;
    return context;
}

bool model_is_within(const struct model *model, context_id inner, context_id outer)
{
    return model_ancestor(model, inner, model_context(model, outer)->depth) == outer;
}

const char *clock_name(enum clock clock)
{
    static const char *const names[CLOCK_COUNT] = {
        [CLOCK_NONE] = "none",         [CLOCK_NS] = "ns",
        [CLOCK_ACCESSES] = "accesses", [CLOCK_INSTRUCTIONS] = "instructions",
        [CLOCK_EVENTS] = "events",
    };
    return names[clock];
}

const char *evidence_name(enum evidence evidence)
{
    static const char *const names[EVIDENCE_COUNT] = {
        [EVIDENCE_NONE] = "none",
        [EVIDENCE_TOTALS] = "totals",
        [EVIDENCE_STATIC] = "static",
        [EVIDENCE_SAMPLED] = "sampled",
        [EVIDENCE_FIRST_VISIT] = "first-visit",
        [EVIDENCE_ALL] = "all",
    };
    return names[evidence];
}

const char *site_kind_name(enum site_kind kind)
{
    static const char *const names[SITE_KIND_COUNT] = {
        [SITE_FUNCTION] = "function",
        [SITE_LOOP] = "loop",
        [SITE_CONDITIONAL] = "conditional",
        [SITE_PARALLEL] = "parallel",
        [SITE_COMMUNICATION] = "communication",
        [SITE_SYNC] = "sync",
        [SITE_KERNEL] = "kernel",
        [SITE_REGION] = "region",
        [SITE_ASYNC] = "async",
        [SITE_MARKER] = "marker",
        [SITE_STATEMENT] = "statement",
    };
    return names[kind];
}

const char *buffer_kind_name(enum buffer_kind kind)
{
    static const char *const names[BUFFER_KIND_COUNT] = {
        [BUFFER_ALLOCATED] = "allocated", [BUFFER_HELD_BEFORE] = "held-before",
        [BUFFER_GLOBAL] = "global",       [BUFFER_STACK] = "stack",
        [BUFFER_REGION] = "region",
    };
    return names[kind];
}

const char *access_class_name(enum access_class access_class)
{
    static const char *const names[CLASS_COUNT] = {
        [CLASS_UNKNOWN] = "unknown", [CLASS_CONSTANT] = "constant", [CLASS_LINEAR] = "linear",
        [CLASS_STRIDED] = "strided", [CLASS_INDIRECT] = "indirect",
    };
    return names[access_class];
}
