/* Adjacent loops with equal trip counts that share data, and whose fusion is legal. */
#include "base/alloc.h"
#include "base/map.h"
#include "views/findings/fusion_test.h"
#include "views/findings/temporaries.h"

/* For each context, whether it or a scope in it writes to a buffer. The caller frees the flags. */
static bool *find_writers(const struct model *model)
{
    bool *writes = NEW_ARRAY(bool, model->contexts.count);
    model_each (const struct pattern, pattern, &model->patterns)
        if (pattern->write && !model_buffer(model, pattern->buffer)->minor)
            writes[pattern->context] = true;
    flag_enclosing_scopes(model, writes);
    return writes;
}

/* Without addresses, several reads of one buffer in a loop are assumed to be a stencil. */
static bool reads_in_one_place(const struct model *model, const struct loop_pair *pair)
{
    size_t places = 0;
    model_each (const struct pattern, pattern, &model->patterns)
        places += pattern->buffer == pair->buffer && !pattern->write &&
                  model_is_within(model, pattern->context, pair->second);
    return places == 1;
}

static bool is_fusable(const struct rule_context *rule_context, const struct loop_pair *pair,
                       const bool *writes)
{
    const struct model *model = rule_context->model;
    const struct context *first = model_context(model, pair->first);
    const struct context *second = model_context(model, pair->second);
    if (pair->forbidden || pair->unequal || !pair->shared_bytes ||
        first->iterations <= first->calls)
        return false;
    /* Loops with an early exit may have had equal trip counts by chance. */
    if (model_site(model, first->site)->may_break || model_site(model, second->site)->may_break)
        return false;
    /* A loop that writes nothing leaves its result in a register, which is not traced. */
    if (!writes[pair->first] && !context_has_facts(model, pair->first))
        return false;
    if (pair->shared_bytes == UNKNOWN)
        return rule_context->all && reads_in_one_place(model, pair);
    return pair->occurrences == calls_in_detail(first) &&
           pair->occurrences == calls_in_detail(second) && first->calls == second->calls;
}

/* Aggregated calls are assumed to share as many bytes per iteration as those traced in detail. */
static uint64_t bytes_in_all_calls(const struct model *model, const struct loop_pair *pair)
{
    const struct context *loop = model_context(model, pair->second);
    if (pair->shared_bytes == UNKNOWN || !loop->aggregated_calls || !calls_in_detail(loop))
        return pair->shared_bytes;
    const bool counted =
        pair->iterations && pair->iterations != UNKNOWN && loop->iterations != UNKNOWN;
    const double scale = counted ? (double)loop->iterations / (double)pair->iterations
                                 : (double)loop->calls / (double)calls_in_detail(loop);
    const double bytes = (double)pair->shared_bytes * scale + 0.5;
    return bytes < (double)INT64_MAX ? (uint64_t)bytes : UNKNOWN;
}

static const char *caveat_for_pair(const struct model *model, const struct loop_pair *pair,
                                   bool has_threads)
{
    const char *caveat = caveat_about_accesses(model, pair->buffer);
    if (caveat)
        return caveat;
    if (pair->presumed || model_context(model, pair->first)->aggregated_calls)
        return CAVEAT_AGGREGATED;
    if (pair->approximate)
        return "its dependences are only approximate";
    if (has_threads)
        return "dependences between threads are not followed";
    return NULL;
}

static struct label name_of(const struct model *model, site_id first, site_id second)
{
    const string_id functions[] = {model_site(model, first)->function,
                                   model_site(model, second)->function};
    if (!functions[0] || !functions[1])
        return label_printf("%.44s, %.44s", label_site(model, first).text,
                            label_site(model, second).text);
    const struct label one = label_short_name(model_string(model, functions[0]), 44);
    if (functions[0] == functions[1])
        return label_printf("in %.44s", one.text);
    return label_printf("%.44s, %.44s", one.text,
                        label_short_name(model_string(model, functions[1]), 44).text);
}

/* The call or loop that leads to `loop`, in the innermost scope that holds `other` too. */
static const struct context *child_leading_to(const struct model *model, context_id loop,
                                              context_id other)
{
    while (!model_is_within(model, other, model_context(model, loop)->parent))
        loop = model_context(model, loop)->parent;
    return model_context(model, loop);
}

/* One function may hold the loops of many pairs, which only their calls tell apart. */
static void name_loop(const struct model *model, context_id loop, context_id other,
                      struct bytes *out)
{
    const site_id site = model_context(model, loop)->site;
    const struct label call =
        label_location(model, child_leading_to(model, loop, other)->call_site);
    if (call.text[0] && model_site(model, site)->line)
        bytes_printf(out, "%s (%s, called at %s)", label_scope(model, site).text,
                     label_location(model, site).text, call.text);
    else
        bytes_append_string(out, label_scope_with_location(model, site).text);
}

/* Two loops of the source code, in all the contexts in which they are adjacent. */
struct candidate {
    pair_list pairs;              /* the fusable ones */
    const struct loop_pair *pair; /* the representative; NULL if there is no finding */
    uint64_t bytes;
    const char *caveat;
    struct verdict verdict; /* the worst of any context, since the code is the same for all */
};

typedef VEC(struct candidate) candidate_list;

/* A worker's stack starts at the parallel region, without the calls that distinguish pairs. */
static bool is_in_worker_thread(const struct model *model, const struct loop_pair *pair)
{
    return model_context_site(model, model_ancestor(model, pair->first, 1))->kind == SITE_PARALLEL;
}

/* Numbers the candidates from 1, and gives that of each pair. The caller frees the numbers. */
static uint32_t *number_candidates(const struct model *model)
{
    uint32_t *numbers = NEW_ARRAY(uint32_t, model->loop_pairs.count);
    struct intern keys = {0};
    struct map number_of_sites = {0};
    for (int of_workers = 0; of_workers < 2; of_workers++) {
        for (size_t at = 0; at < model->loop_pairs.count; at++) {
            const struct loop_pair *pair = model_loop_pair(model, at);
            const uint64_t sites = map_key(model_context(model, pair->first)->site,
                                           model_context(model, pair->second)->site);
            if (is_in_worker_thread(model, pair) != of_workers)
                continue;
            numbers[at] = of_workers ? (uint32_t)map_get(&number_of_sites, sites) : 0;
            if (!numbers[at])
                numbers[at] = intern_add(
                    &keys, INTERN_WORDS(
                               sites, child_leading_to(model, pair->first, pair->second)->call_site,
                               child_leading_to(model, pair->second, pair->first)->call_site));
            map_set(&number_of_sites, sites, numbers[at]);
        }
    }
    map_free(&number_of_sites);
    intern_free(&keys);
    return numbers;
}

static void add_pair(const struct model *model, struct candidate *candidate,
                     const struct loop_pair *pair)
{
    vec_push(&candidate->pairs, pair);
    if (!candidate->pair || is_in_worker_thread(model, candidate->pair))
        candidate->pair = pair;
    candidate->bytes = count_add(candidate->bytes, bytes_in_all_calls(model, pair));
}

/* Whether several threads of one process access memory. */
static bool has_threads(const struct model *model)
{
    track_id *first_of = NEW_ARRAY(track_id, model->processes.count);
    bool several = false;
    for (pattern_id id = 1; !several && id < model->patterns.count; id++) {
        const track_id track = model_pattern(model, id)->track;
        track_id *first = &first_of[model_track(model, track)->process];
        several = *first && *first != track;
        *first = track;
    }
    free(first_of);
    return several;
}

static candidate_list find_candidates(struct rule_context *rule_context)
{
    const bool threads = has_threads(rule_context->model);
    const struct model *model = rule_context->model;
    bool *writes = find_writers(model);
    uint32_t *numbers = number_candidates(model);
    candidate_list candidates = {0};
    for (size_t at = 0; at < model->loop_pairs.count; at++) {
        const struct loop_pair *pair = model_loop_pair(model, at);
        vec_extend(&candidates, numbers[at]);
        struct candidate *candidate = &candidates.items[numbers[at] - 1];
        if (pair->forbidden || pair->unequal)
            candidate->verdict.independence = DEPENDENT;
        if (candidate->verdict.independence == DEPENDENT || !is_fusable(rule_context, pair, writes))
            continue;
        add_pair(model, candidate, pair);
        verdict_raise(&candidate->verdict, fusion_test(rule_context, pair));
        if (!candidate->caveat)
            candidate->caveat = caveat_for_pair(model, pair, threads);
    }
    free(numbers);
    free(writes);
    return candidates;
}

/* Relies on the lifetime rules having run before this one. */
static bool beats_lifetime_fixes(const struct rule_context *rule_context, uint64_t peak_saved)
{
    vec_each (const struct finding, other, &rule_context->findings)
        if (other->freed_intervals.count && other->unit == GAIN_PEAK_BYTES &&
            other->gain >= peak_saved)
            return false;
    return true;
}

static bool accesses_buffer(const stream_list *streams, uint32_t twins)
{
    vec_each (const struct stream, stream, streams)
        if (stream->twins == twins)
            return true;
    return false;
}

/* The second loop no longer misses the caches that hold an iteration of both, but not the first. */
static double cycles_saved(const struct costs *costs, const struct loop_pair *pair, uint64_t shared)
{
    const stream_list firsts = costs_streams_within(costs, pair->first);
    const stream_list seconds = costs_streams_within(costs, pair->second);
    const double reach = costs_reach(costs, pair->first) + costs_reach(costs, pair->second);
    const double footprint = costs_footprint(costs, pair->first);
    double cycles = 0;
    double bytes = 0;
    vec_each (const struct stream, stream, &seconds) {
        if (!accesses_buffer(&firsts, stream->twins))
            continue;
        const struct stream_cost cost = stream_cost(stream);
        bytes += stream->passes * stream->element;
        cycles += stream->scope == pair->second ? cost.accesses / 2 : 0;
        for (size_t level = 0; level < CACHE_LEVELS; level++)
            if (reach <= cache_sizes[level] && footprint > cache_sizes[level])
                cycles += cost.misses[level];
    }
    return cycles * MIN((double)shared / MAX(bytes, 1), 1);
}

/* The part of a loop's accesses that the chosen tracks make. */
static double chosen_part(const struct rule_context *rule_context, context_id loop)
{
    const struct row_list patterns = index_patterns_within(&rule_context->index, loop);
    double counts[2] = {0};
    for (size_t at = 0; rule_context->query->tracks && at < patterns.count; at++) {
        const struct pattern *pattern = model_pattern(rule_context->model, patterns.items[at]);
        counts[query_has_track(rule_context->query, pattern->track)] += (double)pattern->count;
    }
    return counts[0] > 0 ? counts[1] / (counts[0] + counts[1]) : 1;
}

static void add(struct rule_context *rule_context, const struct candidate *candidate)
{
    const double part = chosen_part(rule_context, candidate->pair->second);
    if (part == 0)
        return;
    const struct model *model = rule_context->model;
    const struct loop_pair *pair = candidate->pair;
    const struct context *first = model_context(model, pair->first);
    const struct context *second = model_context(model, pair->second);
    struct finding *finding = rule_context_add(rule_context, FINDING_FUSABLE_LOOPS, first->site);
    finding->other_site = second->site;
    finding->buffer = pair->buffer;
    finding->subject = name_of(model, first->site, second->site);
    finding->caveat = candidate->caveat;
    finding->minor = finding->minor || pair->shared_bytes == UNKNOWN;
    finding->context = pair->second;
    finding->at = second->first;
    rule_context_set_gain(rule_context, finding, GAIN_TRAFFIC_BYTES,
                          part < 1 && candidate->bytes != UNKNOWN
                              ? (uint64_t)((double)candidate->bytes * part)
                              : candidate->bytes);
    finding->loops[0] = pair->first;
    finding->loops[1] = pair->second;
    vec_each (const struct loop_pair *, each, &candidate->pairs) {
        const struct time_gain before = finding->time;
        rule_context_set_time_gain(
            rule_context, finding, (*each)->second,
            cycles_saved(&rule_context->costs, *each, bytes_in_all_calls(model, *each)));
        time_gain_add(&finding->time, before);
    }

    name_loop(model, pair->second, pair->first, &finding->message);
    bytes_printf(&finding->message, " reads %s right after ",
                 label_buffer(model, pair->buffer).text);
    name_loop(model, pair->first, pair->second, &finding->message);
    bytes_append_string(&finding->message, " has accessed it.");
    bytes_append_string(
        &finding->advice,
        "Fuse the two loops. Code between them goes before both, but a free after.");
    const size_t plain_length = finding->advice.length;
    const uint64_t peak_saved =
        temporaries_describe(rule_context, &candidate->pairs, &finding->advice);
    const double peak_share = rule_context_share(rule_context, GAIN_PEAK_BYTES, peak_saved);
    if (peak_share > MAX(finding->time.share, SMALLEST_SHARE) &&
        beats_lifetime_fixes(rule_context, peak_saved))
        finding->peak_gain = peak_saved;

    const context_id around = child_leading_to(model, pair->first, pair->second)->parent;
    bytes_printf(
        &finding->shared_advice,
        "Fuse these pairs of loops in %s. Code between two goes before both, but a free after.",
        around ? label_scope_with_location(model, model_context(model, around)->site).text
               : "the program");
    bytes_printf(&finding->brief, "%s%s", bytes_string(&finding->message),
                 bytes_string(&finding->advice) + plain_length);
    if (candidate->verdict.independence)
        finding_ask_to_check(finding, candidate->verdict.reason, "%s",
                             candidate->verdict.check.text);
}

static void examine(struct rule_context *rule_context)
{
    if (rule_context->model->patterns.count <= 1)
        return;
    candidate_list candidates = find_candidates(rule_context);
    vec_each (struct candidate, candidate, &candidates) {
        if (candidate->pair && candidate->verdict.independence != DEPENDENT)
            add(rule_context, candidate);
        vec_free(&candidate->pairs);
    }
    vec_free(&candidates);
}

const struct rule fusable_loops_rule = {
    .name = "fusable-loops", .examine = examine, .sums_whole_run = true};
