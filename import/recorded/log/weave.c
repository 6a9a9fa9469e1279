#include "import/recorded/log/weave.h"

#include "base/alloc.h"
#include "import/recorded/log/reader.h"
#include "store/quirks.h"

enum {
    /* A gap is long if it has room for this many samples. */
    LONG_GAP = 8,
    /* Pools begin afresh after this many samples, so that they follow the phases of the run. */
    SAMPLES_IN_A_WINDOW = 1024,
    /* Samples come later than the calls of their time, so half as many steps are held back. */
    MOST_WAITING_STEPS = 1 << 18
};

#define OUTSIDE UINT32_MAX /* of the thread's life */

enum step_kind {
    STEP_ENTER,
    STEP_EXIT,
    STEP_END_LAYOUT
};

/* A call's start or end, and the gap that follows it. */
struct step {
    int64_t time;
    uint64_t visits;
    uint32_t node;
    uint32_t flags;
    track_id track;
    uint32_t within; /* the innermost open call in the gap */
    uint32_t pool;   /* of the gap; 0 if it is long */
    uint8_t kind;
    bool is_laid_out; /* the gap is */
};

struct held_sample {
    struct woven_sample taken;
    size_t next_in_pool; /* a row + 1, as are those of a pool */
};

struct gap_pool {
    uint64_t window; /* for which the next five hold */
    uint64_t time;   /* these two fall as its samples take their shares */
    uint64_t weight;
    size_t next;
    size_t last;
    uint64_t share; /* what is left of the present sample's */
    uint32_t node;  /* of that sample; it stays for a window that has none */
    bool has_sample;
};

struct woven_scope {
    context_id context;
    int64_t start;
    bool is_laid_out;
};

struct woven_call {
    uint32_t node;
    size_t depth; /* of the open scopes, with its own */
};

struct weaver {
    struct log_process *process;
    struct log_thread *thread;

    VEC(uint32_t) entered; /* the calls that are open after the last step */
    VEC(struct step) steps;
    VEC(struct held_sample) samples;
    size_t next_sample;
    int64_t last_period; /* 0 without samples */
    bool is_laying_out;

    uint64_t window;
    struct intern pool_keys;
    VEC(struct gap_pool) pools;
    VEC(struct woven_call) calls;
    VEC(struct woven_scope) scopes;
    VEC(uint32_t) path; /* scratch */
    struct moment now;
};

static const struct stack_node *node_at(const struct weaver *weaver, uint32_t node)
{
    return &weaver->thread->nodes.items[node];
}

/* Scopes */

static void open_scope(struct weaver *weaver, uint32_t id, uint32_t flags, uint64_t visits)
{
    const struct stack_node *node = node_at(weaver, id);
    sink_enter(weaver->process->sink, weaver->now,
               &(struct sink_scope){node->site, node->call_site, .flags = flags, .visits = visits});
    vec_push(&weaver->scopes,
             (struct woven_scope){node->stack.context, weaver->now.time, flags & SCOPE_LAID_OUT});
}

static void close_scopes(struct weaver *weaver, size_t kept)
{
    while (weaver->scopes.count > kept) {
        const struct woven_scope *scope = &weaver->scopes.items[--weaver->scopes.count];
        sink_exit(weaver->process->sink, weaver->now,
                  &(struct sink_scope){.flags = scope->is_laid_out ? SCOPE_TOTALLED : 0,
                                       .total = (uint64_t)(weaver->now.time - scope->start)});
    }
}

/* Changes the scopes within the innermost call to the stack of `node`. Shared ones stay open. */
static void show(struct weaver *weaver, uint32_t node, bool is_laid_out)
{
    const struct woven_call call =
        weaver->calls.count ? *vec_last(&weaver->calls) : (struct woven_call){0};
    weaver->path.count = 0;
    for (; node != call.node && node_at(weaver, node)->depth; node = node_at(weaver, node)->parent)
        if (node_at(weaver, node)->site)
            vec_push(&weaver->path, node);
    size_t kept = call.depth;
    for (; kept < weaver->scopes.count && weaver->path.count; kept++, weaver->path.count--) {
        const struct woven_scope *scope = &weaver->scopes.items[kept];
        if (scope->context != node_at(weaver, *vec_last(&weaver->path))->stack.context ||
            scope->is_laid_out != is_laid_out)
            break;
    }
    close_scopes(weaver, kept);
    while (weaver->path.count)
        open_scope(weaver, weaver->path.items[--weaver->path.count],
                   SCOPE_AGGREGATED | (is_laid_out ? SCOPE_LAID_OUT : 0), 1);
}

static void take_step(struct weaver *weaver, const struct step *step)
{
    weaver->now = (struct moment){.track = step->track, .time = step->time};
    if (step->kind == STEP_ENTER) {
        if (step->node) {
            show(weaver, node_at(weaver, step->node)->parent, step->is_laid_out);
            open_scope(weaver, step->node, step->flags, step->visits);
        }
        vec_push(&weaver->calls, (struct woven_call){step->node, weaver->scopes.count});
    } else if (step->kind == STEP_EXIT) {
        const struct woven_call call = weaver->calls.items[--weaver->calls.count];
        close_scopes(weaver, call.depth - (call.node != 0));
    }
}

/* Gaps. Each lies between a step and the next. */

/* Fills the gap, from now until `end`, with the stack of `node`. */
static void fill(struct weaver *weaver, const struct step *step, uint32_t node, int64_t end)
{
    if (end <= weaver->now.time)
        return;
    show(weaver, node, step->is_laid_out);
    weaver->now.time = end;
}

/* A call that borders on the gap, from before or after; or else the one that holds it. */
static uint32_t call_before(const struct step *step)
{
    return step->kind == STEP_EXIT ? step->node : step->within;
}

static uint32_t call_after(const struct step *step)
{
    return step[1].kind == STEP_ENTER ? step[1].node : step->within;
}

/* The innermost frame within the gap's call that two stacks share. */
static uint32_t shared_frame(const struct weaver *weaver, const struct step *step, uint32_t one,
                             uint32_t other)
{
    while (one != step->within && other != step->within && node_at(weaver, one)->depth) {
        const struct stack_node *first = node_at(weaver, one);
        const struct stack_node *second = node_at(weaver, other);
        if (first->stack.context == second->stack.context && !first->is_timed)
            return one;
        if (first->depth >= second->depth)
            one = first->parent;
        else
            other = second->parent;
    }
    return step->within;
}

/* A pooled thread has no work outside its regions. */
static bool needs_filling(const struct weaver *weaver, const struct step *step)
{
    return step->within != OUTSIDE && (step->within || weaver->thread->role == LOG_THREAD_OWN) &&
           step[1].time > step->time;
}

/* The next sample that was taken in the gap, or NULL. */
static const struct woven_sample *take_sample(struct weaver *weaver, const struct step *step)
{
    while (weaver->next_sample < weaver->samples.count &&
           weaver->samples.items[weaver->next_sample].taken.time < step[1].time) {
        const struct woven_sample *sample = &weaver->samples.items[weaver->next_sample++].taken;
        if (sample->time >= step->time && (step->is_laid_out || sample->within == step->within))
            return sample;
    }
    return NULL;
}

/* The processor time between two samples, at about this point of the run. */
static int64_t present_period(const struct weaver *weaver)
{
    return weaver->next_sample < weaver->samples.count
               ? (int64_t)weaver->samples.items[weaver->next_sample].taken.weight
               : weaver->last_period;
}

/* Time in which the thread must have stood still, since no sample came. */
static void fill_with_pause(struct weaver *weaver, const struct step *step, uint32_t before,
                            uint32_t after, int64_t end)
{
    const uint32_t shared = shared_frame(weaver, step, before, after);
    const bool has_resumed = weaver->next_sample < weaver->samples.count || after != step->within;
    fill(weaver, step,
         log_stacks_placeholder(weaver->process, weaver->thread, step->within, shared,
                                has_resumed ? OFF_PROCESSOR_SCOPE : UNSAMPLED_SCOPE),
         end);
}

/* Gives the line of a sample's stack the time that it stands for from now on. */
static void time_line(const struct weaver *weaver, uint32_t node, uint64_t time)
{
    const struct call_stack *stack = &node_at(weaver, node)->stack;
    log_samples_time_line(weaver->process->sink,
                          (struct moment){weaver->now.track, stack->context, weaver->now.time},
                          stack->innermost, time);
}

static void fill_with_sample(struct weaver *weaver, const struct step *step,
                             const struct woven_sample *sample, int64_t end)
{
    time_line(weaver, sample->node, (uint64_t)MAX(end - weaver->now.time, 0));
    fill(weaver, step, sample->node, end);
}

/* Fills up to where `next` takes over from `last`: halfway. Either is NULL at the gap's border. */
static void fill_between(struct weaver *weaver, const struct step *step,
                         const struct woven_sample *last, const struct woven_sample *next)
{
    const int64_t from = last ? last->time : step->time;
    const int64_t to = next ? next->time : step[1].time;
    const int64_t period = next ? (int64_t)next->weight : present_period(weaver);
    const bool has_paused =
        next ? next->has_slept && to - from > 2 * period : !last || to - from >= LONG_GAP * period;
    if (has_paused) {
        if (last)
            fill_with_sample(weaver, step, last, from + period / 2);
        fill_with_pause(weaver, step, last ? last->node : call_before(step),
                        next ? next->node : call_after(step), next ? to - period / 2 : to);
    } else if (last) {
        fill_with_sample(weaver, step, last, next ? from + (to - from) / 2 : to);
    }
}

static void fill_long_gap(struct weaver *weaver, const struct step *step)
{
    const struct woven_sample *last = NULL;
    do {
        const struct woven_sample *next = take_sample(weaver, step);
        fill_between(weaver, step, last, next);
        last = next;
    } while (last);
}

static void fill_from_pool(struct weaver *weaver, const struct step *step)
{
    struct gap_pool *pool = &weaver->pools.items[step->pool];
    while (weaver->now.time < step[1].time && pool->has_sample) {
        if (!pool->share && pool->next) {
            const struct held_sample *sample = &weaver->samples.items[pool->next - 1];
            const double part = (double)sample->taken.weight / (double)pool->weight;
            pool->next = sample->next_in_pool;
            pool->node = sample->taken.node;
            pool->share = pool->next ? (uint64_t)((double)pool->time * part) : pool->time;
            pool->weight -= sample->taken.weight;
        } else if (!pool->share) {
            pool->share = pool->time;
        } else {
            const uint64_t time = MIN(pool->share, (uint64_t)(step[1].time - weaver->now.time));
            pool->share -= time;
            fill(weaver, step, pool->node, weaver->now.time + (int64_t)time);
            continue;
        }
        pool->time -= pool->share;
        time_line(weaver, pool->node, pool->share);
    }
}

/* Too little time for a sample is most likely spent where the calls on both sides are made. */
static void fill_without_sample(struct weaver *weaver, const struct step *step)
{
    uint32_t node = step->within;
    if (weaver->process->has_samples)
        node = shared_frame(weaver, step, call_before(step), call_after(step));
    if (!node)
        node = log_stacks_placeholder(weaver->process, weaver->thread, 0, 0, UNSAMPLED_SCOPE);
    fill(weaver, step, node, step[1].time);
}

static void fill_gap(struct weaver *weaver, const struct step *step)
{
    if (!needs_filling(weaver, step)) {
        if (step[1].time > step->time && weaver->calls.count)
            close_scopes(weaver, vec_last(&weaver->calls)->depth);
    } else if (!step->pool) {
        fill_long_gap(weaver, step);
    } else if (weaver->pools.items[step->pool].has_sample) {
        fill_from_pool(weaver, step);
    } else {
        fill_without_sample(weaver, step);
    }
    while (take_sample(weaver, step))
        continue;
}

/* Pools */

/* Where calls are laid out, a gap has no true place, and all within one call are a pool. */
static uint32_t pool_of(struct weaver *weaver, const struct step *step, uint32_t within)
{
    const uint64_t borders =
        step->is_laid_out ? UINT64_MAX : map_key(call_before(step), call_after(step));
    const uint32_t id = intern_add(&weaver->pool_keys, INTERN_WORDS(within, borders));
    vec_extend(&weaver->pools, id + 1);
    struct gap_pool *pool = &weaver->pools.items[id];
    if (pool->window != weaver->window)
        *pool = (struct gap_pool){
            .window = weaver->window, .node = pool->node, .has_sample = pool->node != 0};
    return id;
}

static void add_to_pool(struct weaver *weaver, uint32_t id, size_t row_after)
{
    struct gap_pool *pool = &weaver->pools.items[id];
    *(pool->last ? &weaver->samples.items[pool->last - 1].next_in_pool : &pool->next) = row_after;
    pool->last = row_after;
    pool->weight += weaver->samples.items[row_after - 1].taken.weight;
    pool->has_sample = true;
}

/* Returns how many samples the gap adds to pools. */
static size_t sort_gap(struct weaver *weaver, struct step *step)
{
    const int64_t length = step[1].time - step->time;
    const int64_t period = present_period(weaver);
    const bool is_long = period && length >= LONG_GAP * period && !step->is_laid_out &&
                         node_at(weaver, step->within == OUTSIDE ? 0 : step->within)->is_sampled;
    if (needs_filling(weaver, step) && !is_long) {
        step->pool = pool_of(weaver, step, step->within);
        weaver->pools.items[step->pool].time += (uint64_t)length;
    }
    size_t count = 0;
    for (const struct woven_sample *sample; (sample = take_sample(weaver, step));) {
        if (step->pool || step->is_laid_out) {
            add_to_pool(weaver, pool_of(weaver, step, sample->within), weaver->next_sample);
            count++;
        }
    }
    return count;
}

/* Passes on the steps before the one at `end`, with their gaps, a window at a time. */
static void weave_steps(struct weaver *weaver, size_t end)
{
    struct step *steps = weaver->steps.items;
    for (size_t first = 0, last = 0; first < end; first = last) {
        const size_t first_sample = weaver->next_sample;
        weaver->window++;
        for (size_t pooled = 0;
             last < end && (pooled < SAMPLES_IN_A_WINDOW || steps[last - 1].is_laid_out); last++)
            pooled += sort_gap(weaver, &steps[last]);
        weaver->next_sample = first_sample;
        for (size_t at = first; at < last; at++) {
            take_step(weaver, &steps[at]);
            fill_gap(weaver, &steps[at]);
        }
    }
    memmove(steps, steps + end, (weaver->steps.count -= end) * sizeof *steps);
    if (weaver->next_sample)
        memmove(weaver->samples.items, weaver->samples.items + weaver->next_sample,
                (weaver->samples.count -= weaver->next_sample) * sizeof *weaver->samples.items);
    weaver->next_sample = 0;
}

/* Input */

static struct weaver *weaver_of(struct log_process *process, struct log_thread *thread)
{
    if (!thread->weaver)
        thread->weaver = NEW(struct weaver);
    thread->weaver->process = process;
    thread->weaver->thread = thread;
    return thread->weaver;
}

static void add_step(struct weaver *weaver, struct step step)
{
    step.time = weaver->steps.count ? MAX(step.time, vec_last(&weaver->steps)->time) : step.time;
    step.track = weaver->thread->track;
    step.within = weaver->entered.count ? *vec_last(&weaver->entered) : OUTSIDE;
    step.is_laid_out = weaver->is_laying_out;
    vec_push(&weaver->steps, step);
    if (weaver->steps.count == MOST_WAITING_STEPS)
        weave_steps(weaver, MOST_WAITING_STEPS / 2);
}

void weave_enter(struct log_process *process, struct log_thread *thread, int64_t time,
                 uint32_t node, struct sink_scope scope)
{
    struct weaver *weaver = weaver_of(process, thread);
    weaver->is_laying_out = scope.flags & SCOPE_LAID_OUT;
    vec_push(&weaver->entered, node);
    add_step(weaver, (struct step){time, scope.visits, node, scope.flags, .kind = STEP_ENTER});
}

void weave_exit(struct log_process *process, struct log_thread *thread, int64_t time)
{
    struct weaver *weaver = weaver_of(process, thread);
    const uint32_t node = weaver->entered.items[--weaver->entered.count];
    add_step(weaver, (struct step){time, .node = node, .kind = STEP_EXIT});
}

void weave_end_layout(struct log_process *process, struct log_thread *thread, int64_t time)
{
    struct weaver *weaver = weaver_of(process, thread);
    if (!weaver->is_laying_out)
        return;
    weaver->is_laying_out = false;
    add_step(weaver, (struct step){time, .kind = STEP_END_LAYOUT});
}

void weave_sample(struct log_process *process, struct log_thread *thread,
                  struct woven_sample sample)
{
    struct weaver *weaver = weaver_of(process, thread);
    /* The child of a fork is sampled before it has a log. */
    if (!weaver->window && weaver->steps.count && sample.time < weaver->steps.items[0].time)
        weaver->steps.items[0].time = sample.time - (int64_t)sample.weight;
    if (weaver->samples.count)
        sample.time = MAX(sample.time, vec_last(&weaver->samples)->taken.time);
    weaver->last_period = (int64_t)sample.weight;
    vec_push(&weaver->samples, (struct held_sample){.taken = sample});
}

void weave_finish(struct log_process *process, struct log_thread *thread)
{
    struct weaver *weaver = weaver_of(process, thread);
    if (weaver->steps.count) {
        weave_steps(weaver, weaver->steps.count - 1);
        take_step(weaver, &weaver->steps.items[0]);
        close_scopes(weaver, 0);
    }
    vec_free(&weaver->entered);
    vec_free(&weaver->steps);
    vec_free(&weaver->samples);
    intern_free(&weaver->pool_keys);
    vec_free(&weaver->pools);
    vec_free(&weaver->calls);
    vec_free(&weaver->scopes);
    vec_free(&weaver->path);
    free(weaver);
}
