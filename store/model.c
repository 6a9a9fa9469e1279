#include "store/model.h"

#include "base/alloc.h"
#include "store/pages.h"

const char *model_string(const struct model *model, string_id id)
{
    return model->string_pages ? ((const struct slice *)pages_row(model->string_pages, id))->data
                               : intern_key(&model->strings, id).data;
}

size_t model_string_count(const struct model *model)
{
    return model->string_pages ? pages_count(model->string_pages) : model->strings.keys.count + 1;
}

string_id model_find_event(const struct model *model, struct slice name)
{
    string_id checked = 0;
    model_each (const struct sample_total, total, &model->sample_totals) {
        if (total->event != checked && slice_is(name, model_string(model, total->event)))
            return total->event;
        checked = total->event;
    }
    return 0;
}

struct buffer_range model_buffers_of(const struct model *model, space_id space)
{
    const struct space *row = model_space(model, space);
    return (struct buffer_range){row->first_buffer,
                                 (buffer_id)MIN(row->end_buffer, model->buffers.count)};
}

space_id model_highest_space(const struct model *model)
{
    uint64_t *heaps = NEW_ARRAY(uint64_t, model->processes.count + 1);
    model_each (const struct space, space, &model->spaces)
        if (space->kind == SPACE_HEAP && space->peak != UNKNOWN)
            heaps[space->process] = space->peak;
    space_id best = 0;
    uint64_t highest = 0;
    model_each (const struct space, space, &model->spaces) {
        /* OpenBLAS maps 128 MiB for each thread, and touches little of it. */
        const uint64_t resident = model_process(model, space->process)->exit_info.resident_peak;
        const uint64_t heap = heaps[space->process];
        const bool is_reserve = space->kind == SPACE_MAPPED && resident && heap >= 1 << 20 &&
                                space->peak > resident && space->peak / 4 + heap > resident;
        if (space->peak != UNKNOWN && !is_reserve && (!best || space->peak > highest)) {
            best = (space_id)space_row;
            highest = space->peak;
        }
    }
    free(heaps);
    return best;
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
