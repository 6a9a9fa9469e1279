#include "store/activity.h"

#include "base/alloc.h"
#include "base/symbols/frames.h"

const char *activity_name(enum activity activity)
{
    static const char *const names[ACTIVITY_COUNT] = {
        "compute", "communication", "sync", "imbalance", "io", "idle", "descheduled",
    };
    return names[activity];
}

static struct context_activity context_activity_of_site(const struct model *model,
                                                        const struct site *site)
{
    const char *name = model_string(model, site->name);
    struct library_call call;
    if (call_named(slice_of(name), &call) && call.activity != ACTIVITY_COMPUTE) {
        /* OpenMP's constructs hold the program's own code: tasks, or a critical section. */
        const bool of_openmp = call_of_openmp(slice_of(name), &call);
        /* A function that was only sampled is no whole call, and cannot be matched with others. */
        return (struct context_activity){call.activity, site->caller ? AWAITS_NOBODY : call.awaits,
                                         .in_library = !of_openmp};
    }
    if (site->kind == SITE_COMMUNICATION)
        return (struct context_activity){.activity = ACTIVITY_COMMUNICATION, .in_library = true};
    if (site->kind == SITE_SYNC)
        return (struct context_activity){.activity = ACTIVITY_SYNC};
    const bool is_region = site->kind == SITE_PARALLEL || function_outlined_suffix(name);
    return (struct context_activity){.awaits = is_region ? AWAITS_TEAM_AFTER : AWAITS_NOBODY};
}

/* uftrace records off-CPU time as a scope, which inherits the activity of its parent. */
static bool is_off_processor(const struct model *model, const struct site *site)
{
    return slice_starts_with(slice_of(model_string(model, site->name)), "linux:schedule");
}

static bool inherits(const struct model *model, context_id id, bool parent_in_library)
{
    return parent_in_library || is_off_processor(model, model_context_site(model, id));
}

struct known_activity activity_find(activity_cache *cache, const struct model *model,
                                    context_id context)
{
    vec_extend(cache, (size_t)context + 1);
    VEC(context_id) path = {0};
    for (context_id id = context; id && !cache->items[id].is_known;
         id = model_context(model, id)->parent)
        vec_push(&path, id);
    while (path.count) {
        const context_id id = path.items[--path.count];
        const struct known_activity parent = cache->items[model_context(model, id)->parent];
        const struct context_activity own =
            inherits(model, id, parent.in_library)
                ? (struct context_activity){parent.own, .in_library = parent.in_library}
                : context_activity_of_site(model, model_context_site(model, id));
        cache->items[id] =
            (struct known_activity){(uint8_t)own.activity, parent.own, own.in_library, true};
    }
    vec_free(&path);
    return cache->items[context];
}

static void update_parent(const struct model *model, context_id id,
                          struct context_activity *context_activities)
{
    const struct context_activity *child = &context_activities[id];
    struct context_activity *parent = &context_activities[model_context(model, id)->parent];
    const char *name = model_string(model, model_context_site(model, id)->name);
    const bool closes_region =
        child->awaits == AWAITS_THREADS && (strstr(name, "implicit") || strstr(name, "ibarrier"));
    /* Prefer a recorded closing barrier, or the outlined body, for when each thread finished. */
    if (parent->awaits == AWAITS_TEAM_AFTER && (closes_region || child->awaits == parent->awaits))
        parent->awaits = AWAITS_NOBODY;
    if (parent->activity != ACTIVITY_COMPUTE && child->activity == ACTIVITY_COMPUTE)
        parent->runs_own_code = true;
}

struct context_activity *context_activities_of(const struct model *model)
{
    struct context_activity *of_site = NEW_ARRAY(struct context_activity, model->sites.count);
    for (site_id id = 1; id < model->sites.count; id++)
        if (model_site(model, id)->kind != SITE_STATEMENT)
            of_site[id] = context_activity_of_site(model, model_site(model, id));

    struct context_activity *context_activities =
        NEW_ARRAY(struct context_activity, model->contexts.count);
    for (context_id id = 1; id < model->contexts.count; id++) {
        const struct context *context = model_context(model, id);
        const struct context_activity *parent = &context_activities[context->parent];
        if (inherits(model, id, parent->in_library)) {
            context_activities[id] = (struct context_activity){
                parent->activity, .call = parent->call, .in_library = parent->in_library};
        } else {
            context_activities[id] = of_site[context->site];
            context_activities[id].call = id;
            update_parent(model, id, context_activities);
        }
    }
    free(of_site);
    return context_activities;
}

bool context_makes_busy(const struct model *model, const struct track *track, context_id context)
{
    const context_id parent = model_context(model, context)->parent;
    if (track->kind != TRACK_STREAM)
        return !parent;
    return site_is_gpu_work(model_context_site(model, context)) &&
           !site_is_gpu_work(model_context_site(model, parent));
}
