/* Two buffers that are live together but never in use together. */
#include "store/evidence.h"
#include "views/findings/statement.h"
#include "views/findings/turns.h"

enum {
    MOST_CANDIDATES = 4096 /* the largest of a space; every pair of them is tried */
};

struct candidate {
    buffer_id buffer;
    uint64_t size;
    struct interval live;
    struct interval needed; /* widened to whole statements */
    bool is_scratch;
    bool taken;
    struct candidate *next_guest; /* in the same storage */
};

typedef VEC(struct candidate) candidate_list;

static bool may_share(const struct rule_context *rule_context, buffer_id id)
{
    const struct buffer *buffer = model_buffer(rule_context->model, id);
    return rule_context_may_lower_peak(rule_context, id) && !buffer->minor &&
           buffer->allocations == 1 && buffer->reads &&
           (buffer->live_at_peak || query_is_ranged(rule_context->query)) &&
           !rule_context->uses[id].several_tracks && rule_context->uses[id].first;
}

static void add_candidate(struct rule_context *rule_context, buffer_id id,
                          candidate_list *candidates)
{
    const struct buffer *buffer = model_buffer(rule_context->model, id);
    const struct pattern *first = model_pattern(rule_context->model, rule_context->uses[id].first);
    struct lifetime lifetime = lifetime_read(rule_context->store, id);
    /* A buffer that is read where it was not written may rely on being zeroed. */
    if (lifetime.intervals.count == 1 && (first->write || buffer->input) &&
        buffer->initial_content != CONTENT_READ) {
        const struct live_interval *live = lifetime.intervals.items;
        const position birth = live->when.start;
        struct interval needed = {
            statement_at(rule_context->store, first->track, live->first_use, birth).when.start,
            statement_at(rule_context->store, first->track, live->last_use, birth).when.end};
        if (buffer->input)
            needed.start = birth;
        if (buffer->output)
            needed.end = live->when.end;
        vec_push(candidates, (struct candidate){id, buffer->largest, live->when, needed,
                                                .is_scratch = turns_is_scratch(rule_context, id)});
    }
    lifetime_free(&lifetime);
}

/* Larger first; among equals, the one that is needed first, whose storage the other reuses. */
static int compare_candidates(const void *a, const void *b)
{
    const struct candidate *left = a;
    const struct candidate *right = b;
    return FIRST_ORDER(COMPARE(right->size, left->size),
                       COMPARE(left->needed.start, right->needed.start),
                       COMPARE(left->buffer, right->buffer));
}

static bool fits_into(const struct rule_context *rule_context, const struct candidate *moved,
                      const struct candidate *target)
{
    if (moved->taken || moved == target || moved->size > target->size ||
        moved->needed.start < target->live.start || target->live.end < moved->needed.end)
        return false;
    for (const struct candidate *other = target; other; other = other->next_guest)
        if (interval_overlaps(moved->needed, other->needed) &&
            !(moved->is_scratch && other->is_scratch &&
              turns_are_taken(rule_context, moved->buffer, other->buffer)))
            return false;
    return true;
}

static void add_pair(struct rule_context *rule_context, const struct candidate *moved,
                     const struct candidate *target)
{
    const struct model *model = rule_context->model;
    const struct label guest_name = label_buffer(model, moved->buffer);
    const struct label host_name = label_buffer(model, target->buffer);
    struct finding *finding =
        rule_context_add_for_buffer(rule_context, FINDING_REUSABLE, moved->buffer);
    finding->other_buffer = target->buffer;
    finding->other_site = model_buffer(model, target->buffer)->place;
    finding->subject = label_printf("%.44s, %.44s", guest_name.text, host_name.text);
    finding->caveat = caveat_about_order(rule_context, moved->buffer);
    if (!finding->caveat)
        finding->caveat = caveat_about_order(rule_context, target->buffer);
    for (const struct candidate *other = target; other && !finding->caveat;
         other = other->next_guest) {
        if (!interval_overlaps(moved->needed, other->needed))
            continue;
        finding->caveat = turns_caveat(rule_context, moved->buffer);
        finding->caveat =
            finding->caveat ? finding->caveat : turns_caveat(rule_context, other->buffer);
    }
    finding->minor = finding->minor || trace_has_first_visits_only(model);
    vec_push(&finding->freed_intervals, (struct freed_interval){.when = WHOLE_TRACE});
    rule_context_set_peak_gain(rule_context, finding);
    if (finding->is_repeat)
        return;
    if (interval_overlaps(moved->needed, target->needed))
        bytes_printf(&finding->message,
                     "%s and %s take turns: neither is written while the other holds a value that "
                     "is read later.",
                     host_name.text, guest_name.text);
    else
        bytes_printf(
            &finding->message,
            "%s is in use from %s to %s of the run and %s from %s to %s, yet both are live.",
            host_name.text, label_progress(model, target->needed.start).text,
            label_progress(model, target->needed.end).text, guest_name.text,
            label_progress(model, moved->needed.start).text,
            label_progress(model, moved->needed.end).text);
    bytes_printf(&finding->advice, "Keep %s in the storage of %s.", guest_name.text,
                 host_name.text);
    bytes_append_string(
        &finding->shared_advice,
        "These are live together, but never in use together. Let them share storage.");
    if (model_buffer(model, moved->buffer)->initial_content != CONTENT_UNREAD ||
        model_buffer(model, target->buffer)->initial_content != CONTENT_UNREAD)
        finding_ask_to_check(finding, "the trace does not show which bytes are read",
                             "neither relies on starting as zeroes");
    bytes_printf(&finding->brief, "Keep %s (%s) in %s.", guest_name.text,
                 label_location(model, finding->site).text, host_name.text);
}

static void share_storage(struct rule_context *rule_context, candidate_list *candidates)
{
    vec_sort(candidates, compare_candidates);
    candidates->count = MIN(candidates->count, (size_t)MOST_CANDIDATES);
    vec_each (struct candidate, target, candidates) {
        if (target->taken)
            continue;
        vec_each (struct candidate, moved, candidates) {
            if (moved->next_guest || !fits_into(rule_context, moved, target))
                continue;
            add_pair(rule_context, moved, target);
            moved->taken = true;
            moved->next_guest = target->next_guest;
            target->next_guest = moved;
        }
    }
    candidates->count = 0;
}

static void examine(struct rule_context *rule_context)
{
    candidate_list candidates = {0};
    struct map holders = {0}; /* by twins, + 1 */
    space_id space = 0;
    vec_each (const buffer_id, id, &rule_context->buffers) {
        if (model_buffer(rule_context->model, *id)->space != space)
            share_storage(rule_context, &candidates);
        space = model_buffer(rule_context->model, *id)->space;
        if (!may_share(rule_context, *id))
            continue;
        const uint32_t twins = rule_context->uses[*id].twins;
        if (!map_get(&holders, twins))
            map_set(&holders, twins, 1 + holder_kind_of(rule_context->model, *id));
        /* A container cannot live in the storage of another. */
        if (map_get(&holders, twins) == 1 + HELD_BY_POINTER)
            add_candidate(rule_context, *id, &candidates);
    }
    share_storage(rule_context, &candidates);
    map_free(&holders);
    vec_free(&candidates);
}

const struct rule reusable_rule = {.name = "reusable", .examine = examine};
