/* A buffer whose content is dead across the peak, because its next use overwrites it. */
#include "views/findings/statement.h"

struct bounds {
    struct statement before;
    struct statement after;
};

static struct bounds bounds_of(struct store *store, track_id track, const struct dead_gap *gap)
{
    return (struct bounds){statement_at(store, track, gap->start, gap->end),
                           statement_at(store, track, gap->end, gap->start)};
}

static struct interval time_between(const struct bounds *bounds)
{
    return (struct interval){bounds->before.when.end, bounds->after.when.start};
}

/* The gaps that lie between the same two statements as the one at the peak. */
static absence_list gaps_like(struct store *store, track_id track, const struct bounds *at_peak,
                              const struct dead_gap *first, const struct dead_gap *end)
{
    absence_list absences = {0};
    for (const struct dead_gap *gap = first; gap < end; gap++) {
        const struct bounds bounds = bounds_of(store, track, gap);
        if (bounds.before.scope == at_peak->before.scope &&
            bounds.before.context == at_peak->before.context &&
            bounds.after.context == at_peak->after.context)
            vec_push(&absences, (struct absence){.when = time_between(&bounds)});
    }
    return absences;
}

/* A free after a statement runs each time that it does, so the content must be dead each time. */
static bool is_always_dead(const struct model *model, const struct statement *before, size_t gaps)
{
    /* No gap follows the last iteration of a loop. */
    const uint64_t last_iterations = model_context_site(model, before->scope)->kind == SITE_LOOP
                                         ? model->contexts.items[before->scope].calls
                                         : 0;
    return figure_add(gaps, last_iterations) >= statement_runs(model, before);
}

static void add(struct inquiry *inquiry, buffer_id id, track_id track, const struct bounds *bounds,
                absence_list absences)
{
    const struct model *model = inquiry->model;
    struct finding *finding = inquiry_add_for_buffer(inquiry, FINDING_IDLE_GAP, id);
    finding->absences = absences;
    finding->doubt = doubt_about_order(inquiry, id);
    finding->other_site = statement_site(model, &bounds->before, 0);
    finding->track = track;
    finding->at = bounds->before.when.end;
    inquiry_weigh_absences(inquiry, finding);
    bytes_printf(&finding->message,
                 "%s is idle across the peak, from %s to %s of the run, and what it then holds is "
                 "never read.",
                 finding->subject.text, label_progress(model, bounds->before.when.end).text,
                 label_progress(model, bounds->after.when.start).text);
    bytes_printf(&finding->advice, "Free it after %s, and allocate it again before %s.",
                 bounds->before.context ? statement_label(model, &bounds->before, 0).text
                                        : "its last access before the peak",
                 bounds->after.context ? statement_label(model, &bounds->after, 0).text
                                       : "its next access");
    if (absences.count > 1)
        bytes_printf(&finding->advice, " That makes %s more allocations, one each time.",
                     number_grouped(absences.count).text);
}

static void examine_buffer(struct inquiry *inquiry, const struct dead_gap *first,
                           const struct dead_gap *end)
{
    const struct model *model = inquiry->model;
    const buffer_id id = first->buffer;
    const struct buffer *buffer = &model->buffers.items[id];
    /* Gaps are those of single blocks, and say nothing of the others that are live. */
    if (!inquiry_may_lower_peak(inquiry, id) || !buffer->reads || buffer->output ||
        inquiry->uses[id].several_tracks ||
        life_count_stays(inquiry->store, id) != buffer->allocations)
        return;
    const position peak = model->spaces.items[buffer->space].peak_at;
    const struct dead_gap *gap = first;
    while (gap < end && gap->end <= peak)
        gap++;
    if (gap == end || gap->start >= peak)
        return;

    const track_id track = model->patterns.items[inquiry->uses[id].first].track;
    const struct bounds bounds = bounds_of(inquiry->store, track, gap);
    if (!interval_overlaps(time_between(&bounds), (struct interval){peak, peak + 1}))
        return;
    absence_list absences = gaps_like(inquiry->store, track, &bounds, first, end);
    if (is_always_dead(model, &bounds.before, absences.count))
        add(inquiry, id, track, &bounds, absences);
    else
        vec_free(&absences);
}

static void examine(struct inquiry *inquiry)
{
    const struct dead_gap *gaps = inquiry->model->dead_gaps.items;
    const size_t count = inquiry->model->dead_gaps.count;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && gaps[end].buffer == gaps[first].buffer)
            end++;
        examine_buffer(inquiry, &gaps[first], &gaps[end]);
    }
}

const struct rule idle_gap_rule = {.name = "idle-gap", .examine = examine};
