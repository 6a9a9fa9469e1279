/* Gives each block one life, though the walk frees it on every path and pointer that might. */
#include "base/alloc.h"
#include "collect/llvm/extract/trace.h"

enum {
    LARGE_INPUT = 1000
};

struct life {
    struct event *birth;
    struct event *death;
    bool freed_before_birth; /* by the same loop, in a later iteration */
    bool replaces_itself;    /* as realloc in a loop does */
    bool spans_a_repeat;     /* it is live where a recursion is cut */
};

bool scope_encloses(const struct trace *trace, scope_id outer, scope_id inner)
{
    while (trace->scopes.items[inner].depth > trace->scopes.items[outer].depth)
        inner = trace->scopes.items[inner].parent;
    return inner == outer;
}

static void take_allocation(struct trace *trace, struct life *lives, struct event *event)
{
    const struct targets previous = set_objects(&trace->terms, event->previous);
    event->previous = 0;
    lives[event->object].birth = event;
    for (size_t at = 0; at < previous.count; at++) {
        struct life *old = &lives[previous.items[at]];
        if (previous.items[at] == event->object) {
            old->replaces_itself = true;
        } else if (old->birth && !old->death && !event->previous) {
            old->death = event;
            event->previous = set_of(&trace->terms, previous.items[at]);
        }
    }
}

/* A free that some later event proves too early is withdrawn. */
static void take_use(struct life *life, struct event *event)
{
    life->freed_before_birth |= !life->birth && event->kind == EVENT_FREE;
    struct event *death = life->death;
    const bool certain = !event->ambiguous && event->kind != EVENT_UNSEEN;
    if (!life->birth ||
        (death && (death->kind == EVENT_ALLOCATE || !(certain || death->ambiguous)))) {
        event->kind = EVENT_NONE;
        return;
    }
    if (death)
        death->kind = EVENT_NONE;
    life->death = event->kind == EVENT_FREE ? event : NULL;
}

/* Blocks pile up in the loops and recursions that hold the allocation but not the free. */
static form_id count_copies(struct trace *trace, const struct life *life)
{
    form_id copies = form_of_number(&trace->terms, 1);
    if (life->replaces_itself)
        return copies;
    bool outlives = true;
    for (scope_id id = life->birth->scope; id; id = trace->scopes.items[id].parent) {
        const struct scope *scope = &trace->scopes.items[id];
        outlives &= !life->death || !scope_encloses(trace, id, life->death->scope);
        if (scope->recursive && (outlives || life->spans_a_repeat))
            return 0;
        if (scope->kind != SCOPE_LOOP || !outlives)
            continue;
        if (!scope->trips || life->freed_before_birth)
            return 0;
        copies = form_multiply(&trace->terms, copies, scope->trips);
    }
    return copies;
}

void trace_settle_lives(struct trace *trace)
{
    struct life *lives = NEW_ARRAY(struct life, trace->objects.count);
    const struct event *last_repeat = NULL;
    vec_each (struct event, event, &trace->events) {
        const enum storage storage = trace->objects.items[event->object].storage;
        struct life *life = &lives[event->object];
        if (event->kind == EVENT_DOUBT && event->doubt == DOUBT_RECURSION)
            last_repeat = event;
        if (event->kind == EVENT_ALLOCATE)
            take_allocation(trace, lives, event);
        else if (storage == STORAGE_HEAP || storage == STORAGE_MAPPING)
            take_use(life, event);
        else if (event->kind == EVENT_FREE)
            event->kind = EVENT_NONE;
        life->spans_a_repeat |= life->birth && last_repeat && last_repeat > life->birth;
    }
    for (size_t object = 0; object < trace->objects.count; object++)
        if (lives[object].birth)
            lives[object].birth->copies = count_copies(trace, &lives[object]);
    free(lives);
}

static struct affine bytes_of(const struct trace *trace, object_id object, const form_id *copies)
{
    const struct affine size = form_at(&trace->terms, trace->objects.items[object].size);
    const struct affine count = form_at(&trace->terms, copies[object]);
    return affine_multiply(&size, &count);
}

/* What an allocation or a free adds to the footprint. `copies` is by object. */
static struct affine growth_by(const struct trace *trace, const struct event *event,
                               const form_id *copies)
{
    const struct affine bytes = bytes_of(trace, event->object, copies);
    if (event->kind == EVENT_FREE)
        return affine_scale(&bytes, -1);
    const struct targets previous = set_objects(&trace->terms, event->previous);
    const struct affine replaced =
        previous.count ? bytes_of(trace, previous.items[0], copies) : affine_constant(0);
    return affine_subtract(&bytes, &replaced);
}

bool trace_append_peak(struct bytes *out, const struct trace *trace)
{
    const struct terms *terms = &trace->terms;
    form_id *copies = NEW_ARRAY(form_id, trace->objects.count);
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
        known &= formula_sample(terms, &live, LARGE_INPUT, &now);
        if (now > highest) {
            highest = now;
            peak = live;
        }
    }
    free(copies);
    return known && formula_append(out, terms, &peak);
}
