/* Gives each block one lifetime, though the interpreter frees it on every path that might. */
#include "base/alloc.h"
#include "collect/llvm/extract/trace.h"

enum {
    LARGE_INPUT = 1000
};

struct lifetime {
    struct event *allocation;
    struct event *release;
    bool freed_before_allocation; /* by the same loop, in a later iteration */
    bool replaces_itself;         /* as realloc in a loop does */
    bool spans_a_repeat;          /* it is live where a recursion is cut */
};

bool scope_encloses(const struct trace *trace, scope_id outer, scope_id inner)
{
    while (trace->scopes.items[inner].depth > trace->scopes.items[outer].depth)
        inner = trace->scopes.items[inner].parent;
    return inner == outer;
}

static void take_allocation(struct trace *trace, struct lifetime *lifetimes, struct event *event)
{
    const struct targets previous = set_objects(&trace->domain, event->previous);
    event->previous = 0;
    lifetimes[event->object].allocation = event;
    for (size_t at = 0; at < previous.count; at++) {
        struct lifetime *old = &lifetimes[previous.items[at]];
        if (previous.items[at] == event->object) {
            old->replaces_itself = true;
        } else if (old->allocation && !old->release && !event->previous) {
            old->release = event;
            event->previous = set_of(&trace->domain, previous.items[at]);
        }
    }
}

/* A free is withdrawn if a later event shows that the block is still live. */
static void take_use(struct lifetime *lifetime, struct event *event)
{
    lifetime->freed_before_allocation |= !lifetime->allocation && event->kind == EVENT_FREE;
    struct event *release = lifetime->release;
    const bool certain = !event->ambiguous && event->kind != EVENT_UNSEEN;
    if (!lifetime->allocation ||
        (release && (release->kind == EVENT_ALLOCATE || !(certain || release->ambiguous)))) {
        event->kind = EVENT_NONE;
        return;
    }
    if (release)
        release->kind = EVENT_NONE;
    lifetime->release = event->kind == EVENT_FREE ? event : NULL;
}

/* Blocks accumulate in the loops and recursions that hold the allocation but not the free. */
static expr_id count_copies(struct trace *trace, const struct lifetime *lifetime)
{
    expr_id copies = expr_of_number(&trace->domain, 1);
    if (lifetime->replaces_itself)
        return copies;
    bool outlives = true;
    for (scope_id id = lifetime->allocation->scope; id; id = trace->scopes.items[id].parent) {
        const struct scope *scope = &trace->scopes.items[id];
        outlives &= !lifetime->release || !scope_encloses(trace, id, lifetime->release->scope);
        if (scope->recursive && (outlives || lifetime->spans_a_repeat))
            return 0;
        if (scope->kind != SCOPE_LOOP || !outlives)
            continue;
        if (!scope->trips || lifetime->freed_before_allocation)
            return 0;
        copies = expr_multiply(&trace->domain, copies, scope->trips);
    }
    return copies;
}

void trace_resolve_lifetimes(struct trace *trace)
{
    struct lifetime *lifetimes = NEW_ARRAY(struct lifetime, trace->objects.count);
    const struct event *last_repeat = NULL;
    vec_each (struct event, event, &trace->events) {
        const enum storage storage = trace->objects.items[event->object].storage;
        struct lifetime *lifetime = &lifetimes[event->object];
        if (event->kind == EVENT_CAVEAT && event->caveat == CAVEAT_RECURSION)
            last_repeat = event;
        if (event->kind == EVENT_ALLOCATE)
            take_allocation(trace, lifetimes, event);
        else if (storage == STORAGE_HEAP || storage == STORAGE_MAPPING)
            take_use(lifetime, event);
        else if (event->kind == EVENT_FREE)
            event->kind = EVENT_NONE;
        lifetime->spans_a_repeat |=
            lifetime->allocation && last_repeat && last_repeat > lifetime->allocation;
    }
    for (size_t object = 0; object < trace->objects.count; object++)
        if (lifetimes[object].allocation)
            lifetimes[object].allocation->copies = count_copies(trace, &lifetimes[object]);
    free(lifetimes);
}

static struct affine bytes_of(const struct trace *trace, object_id object, const expr_id *copies)
{
    const struct affine size = expr_at(&trace->domain, trace->objects.items[object].size);
    const struct affine count = expr_at(&trace->domain, copies[object]);
    return affine_multiply(&size, &count);
}

/* What an allocation or a free adds to the footprint. `copies` is by object. */
static struct affine growth_by(const struct trace *trace, const struct event *event,
                               const expr_id *copies)
{
    const struct affine bytes = bytes_of(trace, event->object, copies);
    if (event->kind == EVENT_FREE)
        return affine_scale(&bytes, -1);
    const struct targets previous = set_objects(&trace->domain, event->previous);
    const struct affine replaced =
        previous.count ? bytes_of(trace, previous.items[0], copies) : affine_constant(0);
    return affine_subtract(&bytes, &replaced);
}

bool trace_append_peak(struct bytes *out, const struct trace *trace)
{
    const struct domain *domain = &trace->domain;
    expr_id *copies = NEW_ARRAY(expr_id, trace->objects.count);
    struct affine live = affine_constant(0);
    struct affine peak = live;
    int64_t highest = 0;
    bool known = true;
    vec_each (const struct event, event, &trace->events) {
        const bool allocates = event->kind == EVENT_ALLOCATE;
        if (trace->objects.items[event->object].storage != STORAGE_HEAP ||
            (!allocates && event->kind != EVENT_FREE))
            continue;
        if (allocates)
            copies[event->object] = event->copies;
        const struct affine growth = growth_by(trace, event, copies);
        live = affine_add(&live, &growth);
        int64_t now = 0;
        known &= formula_sample(domain, &live, LARGE_INPUT, &now);
        if (now > highest) {
            highest = now;
            peak = live;
        }
    }
    free(copies);
    return known && formula_append(out, domain, &peak);
}
