/* A buffer that is allocated and freed, or resized, in every iteration of a loop. */
#include "base/number.h"
#include "store/evidence.h"
#include "views/findings/statement.h"

enum {
    FEWEST_REPEATS = 3, /* to infer a loop that the source does not show */
    /* Of a malloc and its free: instructions, or nanoseconds including cache misses. */
    ALLOCATION_COST = 150,
    /* glibc unmaps larger blocks when freed, so each allocation pays for page faults. */
    MMAP_THRESHOLD = 128 << 10,
    FAULTED_BYTES_PER_NS = 4
};

/* The innermost loop in the user's code that may iterate more than once, or 0. */
static context_id repeating_loop(const struct model *model, context_id context)
{
    context_id loop = innermost_loop(model, context);
    while (loop && (model_context_site(model, loop)->runtime ||
                    model_context(model, loop)->iterations <= model_context(model, loop)->calls))
        loop = innermost_loop(model, model_context(model, loop)->parent);
    return loop;
}

static struct allocation_item block_at(struct store *store, buffer_id buffer, uint64_t index)
{
    struct series blocks = store_series(store, SERIES_ALLOCATIONS, buffer, 0);
    union item item = {0};
    series_get(&blocks, index, &item);
    return item.allocation;
}

/* The innermost repeating loop with one visit that holds all of `when`, or 0. */
static context_id loop_around(const struct rule_context *rule_context, buffer_id buffer,
                              struct interval when)
{
    const struct model *model = rule_context->model;
    const track_id track = model_pattern(model, rule_context->uses[buffer].first)->track;
    return repeating_loop(model,
                          statement_at(rule_context->store, track, when.start, when.end).scope);
}

static struct finding *add(struct rule_context *rule_context, buffer_id buffer, context_id loop,
                           uint64_t gain)
{
    const struct model *model = rule_context->model;
    struct finding *finding =
        rule_context_add_for_buffer(rule_context, FINDING_ALLOCATION_IN_LOOP, buffer);
    finding->caveat = caveat_about_allocations(model);
    finding->other_site = model_context(model, loop)->site;
    const struct series blocks = store_series(rule_context->store, SERIES_ALLOCATIONS, buffer, 0);
    const struct interval range = rule_context->query->range;
    const uint64_t in_range =
        series_count_before(&blocks, range.end) - series_count_before(&blocks, range.start);
    if (in_range < blocks.root.count && gain != UNKNOWN)
        gain = (uint64_t)((double)gain * (double)in_range / (double)blocks.root.count);
    rule_context_set_gain(rule_context, finding, GAIN_ALLOCATIONS, gain);
    return finding;
}

static bool is_fortran(const struct model *model, site_id site)
{
    const char *suffix = strrchr(model_string(model, model_site(model, site)->file), '.');
    return suffix && (suffix[1] == 'f' || suffix[1] == 'F');
}

/* What else it takes for a hoisted block to begin each iteration as a new one does. */
static const char *renewal_of(const struct model *model, buffer_id id)
{
    const struct buffer *buffer = model_buffer(model, id);
    const enum initial_content content =
        model_buffer_group(model, buffer->group)->all.initial_content;
    if (holder_kind_of(model, id) == HELD_BY_CONTAINER)
        return " Clear the container at the start of each iteration, and fill it as before.";
    if (is_fortran(model, buffer->place))
        return " For a compiler's temporary, use a work array.";
    if (content == CONTENT_READ)
        return " Zero it at the start of each iteration, since it is read before it is written.";
    if (content != CONTENT_UNREAD || context_is_aggregated(model, buffer->context) ||
        trace_has_unwatched_accesses(model))
        return " If it comes zeroed, as from calloc, zero it at the start of each iteration.";
    return "";
}

static void advise_hoisting(const struct model *model, struct finding *finding, uint64_t blocks)
{
    const struct buffer *buffer = model_buffer(model, finding->buffer);
    const struct label loop = label_scope_with_location(model, finding->other_site);
    const bool varies = buffer->bytes != count_multiply(buffer->largest, buffer->allocations);
    const char *renewal = renewal_of(model, finding->buffer);
    /* The size is not given, since the largest block may be in aggregated iterations. */
    bytes_printf(&finding->advice, "Allocate %s once, before %s%s.%s",
                 blocks > 1 ? label_printf("its %.24s blocks", number_grouped(blocks).text).text
                            : "it",
                 loop.text, varies ? ", at its largest size" : "", renewal);
    bytes_printf(&finding->shared_advice,
                 "Allocate each of these once, before %s, at its largest size.%s", loop.text,
                 renewal);
}

/* A hoisted block is live throughout its loop, and so perhaps at a peak that it now misses. */
static uint64_t peak_cost_of(const struct buffer *buffer)
{
    return buffer->largest == UNKNOWN
               ? 0
               : buffer->largest - MIN(buffer->largest, buffer->live_at_peak);
}

static void examine_in_loop(struct rule_context *rule_context, buffer_id id, context_id loop)
{
    const struct model *model = rule_context->model;
    const struct buffer *buffer = model_buffer(model, id);
    const struct context *row = model_context(model, loop);
    const struct allocation_item first = block_at(rule_context->store, id, 0);
    const uint64_t intervals = lifetime_count_intervals(rule_context->store, id);
    /* Blocks in aggregated iterations are assumed to have lifetimes like the others. */
    const uint64_t shown = store_series(rule_context->store, SERIES_ALLOCATIONS, id, 0).root.count;
    const uint64_t repeats = first.weight == 1
                                 ? count_multiply(buffer->allocations, intervals) / shown
                                 : count_multiply(intervals, first.weight);
    const bool counted = row->iterations != UNKNOWN && repeats != UNKNOWN;
    const bool seen_once = !trace_has_every_scope(model) || first.weight != 1;
    if (!first.freed || (counted && repeats < row->iterations))
        return;
    if ((!counted || seen_once) && loop_around(rule_context, id, first.when) != loop)
        return;

    /* Blocks that are live together still need separate storage after hoisting. */
    const uint64_t live_together = counted ? (buffer->allocations + repeats - 1) / repeats : 0;
    const uint64_t remaining = MIN(count_multiply(row->calls, live_together), buffer->allocations);
    struct finding *finding =
        add(rule_context, id, loop, counted ? buffer->allocations - remaining : UNKNOWN);
    if (!counted) {
        finding->share = rule_context_share(rule_context, GAIN_ALLOCATIONS, intervals);
        if (!finding->caveat)
            finding->caveat = "the trace does not count the loop's iterations";
    }
    bytes_printf(&finding->message, "%s (%s) is allocated and freed in every iteration of %s.",
                 finding->subject.text, label_buffer_size(model, id, false).text,
                 label_scope_with_location(model, row->site).text);
    advise_hoisting(model, finding, live_together);
    finding->peak_cost = peak_cost_of(buffer);
}

/* A realloc continues its buffer, whose context is therefore not the loop's. */
static void examine_resized(struct rule_context *rule_context, buffer_id id)
{
    const struct model *model = rule_context->model;
    const uint64_t count = model_buffer(model, id)->allocations;
    if (count < FEWEST_REPEATS || lifetime_count_intervals(rule_context->store, id) != count)
        return;
    const struct allocation_item second = block_at(rule_context->store, id, 1);
    if (block_at(rule_context->store, id, 0).death_sequence != second.birth_sequence)
        return;
    const position last = block_at(rule_context->store, id, count - 1).when.start;
    const context_id loop =
        loop_around(rule_context, id, (struct interval){second.when.start, last});
    if (!loop || model_context(model, loop)->iterations > count)
        return;

    struct finding *finding = add(rule_context, id, loop, count - 1);
    bytes_printf(&finding->message, "%s is resized in every iteration of %s, up to %s.",
                 finding->subject.text, label_scope_with_location(model, finding->other_site).text,
                 number_size(model_buffer(model, id)->largest).text);
    bytes_append_string(&finding->advice, "Allocate its final size before the loop.");
}

/* A heap profiler shows no loops, but blocks that follow each other from one stack suggest one. */
static void examine_without_loops(struct rule_context *rule_context, buffer_id id)
{
    const struct model *model = rule_context->model;
    const struct buffer *buffer = model_buffer(model, id);
    if (buffer->allocations < FEWEST_REPEATS || !model_site(model, buffer->place)->line ||
        buffer->live_at_end)
        return;
    /* Of blocks that were only counted, the footprint is all that is known. */
    if (trace_has_totals_by_interval(model)
            ? lifetime_most_bytes(rule_context->store, SERIES_BUFFER_LIVE, id) > buffer->largest
            : lifetime_count_intervals(rule_context->store, id) != buffer->allocations)
        return;
    struct finding *finding = add(rule_context, id, 0, buffer->allocations - 1);
    finding->caveat = "the trace does not show loops";
    bytes_printf(&finding->message, "%s (%s) is allocated again and again, one block at a time.",
                 finding->subject.text, label_buffer_size(model, id, false).text);
    bytes_append_string(&finding->advice, "Allocate it once, before the loop, and reuse it.");
    bytes_append_string(&finding->advice, renewal_of(model, id));
    bytes_append_string(&finding->shared_advice,
                        "These are allocated again and again, one block at a time. Allocate each "
                        "once, before its loop, and reuse it.");
    bytes_append_string(&finding->shared_advice, renewal_of(model, id));
}

static bool shows_loops(const struct model *model)
{
    model_each (const struct site, site, &model->sites)
        if (site->kind == SITE_LOOP)
            return true;
    return false;
}

static uint64_t time_saved(const struct model *model, const struct finding *finding)
{
    const struct buffer *buffer = model_buffer(model, finding->buffer);
    const uint64_t size = buffer->bytes / MAX(buffer->allocations, 1U);
    const bool faults = trace_has_real_time(model) && size > MMAP_THRESHOLD;
    const uint64_t touched =
        buffer->access_evidence == EVIDENCE_ALL && !buffer->unseen && !trace_is_narrowed(model)
            ? MIN(size, count_add(buffer->read_bytes, buffer->written_bytes) /
                            MAX(buffer->allocations, 1U))
            : size;
    return count_multiply(finding->gain,
                          ALLOCATION_COST + (faults ? touched / FAULTED_BYTES_PER_NS : 0));
}

static void estimate_times(struct rule_context *rule_context, size_t first)
{
    const struct model *model = rule_context->model;
    const bool is_real = trace_has_real_time(model);
    if (!is_real && !(trace_has_every_access(model) && trace_clock_counts_instructions(model)))
        return;
    for (size_t at = first; at < rule_context->findings.count; at++) {
        struct finding *finding = &rule_context->findings.items[at];
        /* The allocator may keep its pages, and the program must have used the blocks too. */
        const uint64_t time = MIN(time_saved(model, finding), rule_context->totals[GAIN_TIME] / 2);
        if (finding->gain != UNKNOWN)
            finding->time = (struct time_gain){true, is_real ? (double)time : 0,
                                               rule_context_share(rule_context, GAIN_TIME, time)};
    }
}

static void examine(struct rule_context *rule_context)
{
    const size_t first = rule_context->findings.count;
    const struct model *model = rule_context->model;
    const bool loops = rule_context->buffers.count && shows_loops(model);
    for (size_t at = 0; at < rule_context->buffers.count; at++) {
        const buffer_id id = rule_context->buffers.items[at];
        const struct buffer *buffer = model_buffer(model, id);
        if (buffer->kind != BUFFER_ALLOCATED || (buffer->minor && !rule_context->all) ||
            model_space(model, buffer->space)->kind == SPACE_STACK ||
            !lifetime_count_intervals(rule_context->store, id))
            continue;
        const context_id loop = repeating_loop(model, buffer->context);
        if (!loops)
            examine_without_loops(rule_context, id);
        else if (loop)
            examine_in_loop(rule_context, id, loop);
        else
            examine_resized(rule_context, id);
    }
    estimate_times(rule_context, first);
}

const struct rule allocation_in_loop_rule = {.name = "allocation-in-loop", .examine = examine};
