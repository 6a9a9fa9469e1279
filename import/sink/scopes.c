#include "import/sink/scopes.h"

#include "base/number.h"
#include "import/sink/limits.h"
#include "store/activity.h"

static const struct repair_kind unentered = {"exit_without_open_entry",
                                             "exits match no open scope; dropped"};
static const struct repair_kind not_innermost = {
    "exit_not_innermost", "exits came while inner scopes were open; those end there too"};
static const struct repair_kind unended = {"scopes_open_at_end",
                                           "scopes never end; they last to the end of the trace"};
static const struct repair_kind overlapping = {
    "overlapping_scopes", "scopes overlap another without nesting; they get a lane of their own"};
static const struct repair_kind overrunning = {
    "kernel_overruns",
    "kernels run over later kernels of their stream; they end where those start"};

static const struct repair_kind laneless = {
    "too_many_lanes", "scopes overlap more than 50,000 others; only their starts are marked"};

enum {
    /* In nanoseconds: collectors round both ends to microseconds. */
    ROUNDING_OF_TIMES = 2000,
    /* The exit of a scope that was cut off follows soon, or never. */
    MAX_CUT_OFF = 64
};

static context_id current_context(const struct scopes *scopes)
{
    return scopes->open.count ? vec_last(&scopes->open)->context : 0;
}

/* Records at one position keep their order of arrival, across tracks too. */
static void send_to_memory(struct scopes *scopes, struct record *record, position at,
                           uint64_t arrival)
{
    struct spool_key *last = &scopes->last_forwarded;
    const struct spool_key key = {
        .group = scopes->sink->model->tracks.items[scopes->track].process,
        .time = MAX(at, last->time),
        .tiebreak = at > last->time ? arrival : MAX(arrival, last->tiebreak),
    };
    record->track = scopes->track;
    record->key = *last = key;
    spool_add(scopes->sink->memory, &record->key);
}

/* The memory stage needs loops for weights, access classes and loop-carried dependences. */
static inline void forward_loop(struct scopes *scopes, const struct open_scope *open,
                                enum record_kind kind, position at)
{
    const struct model *model = scopes->sink->model;
    const bool has_accesses = model->overview.source.accesses != EVIDENCE_NONE;
    const bool matters = has_accesses && model->sites.items[open->scope.site].kind == SITE_LOOP &&
                         !(open->scope.flags & SCOPE_LAID_OUT);
    if (matters || (open->scope.flags & SCOPE_FOLDED))
        send_to_memory(
            scopes, &(struct record){.kind = kind, .context = open->context, .scope = open->scope},
            at, 0);
}

static void push(struct scopes *scopes, const struct record *record, struct interval when)
{
    const struct sink_scope *scope = &record->scope;
    const context_id context =
        scopes_need_pairing(scopes)
            ? 0
            : sink_context(scopes->sink, current_context(scopes), scope->site, scope->call_site);
    uint64_t weight = 1;
    if (scopes->open.count) {
        const struct open_scope *parent = vec_last(&scopes->open);
        const bool folded = parent->scope.flags & SCOPE_FOLDED;
        weight = count_multiply(parent->weight, folded ? parent->scope.iterations : 1);
    }
    vec_push(&scopes->open,
             (struct open_scope){*scope, record->key, context, when,
                                 scope->flags & SCOPE_AGGREGATED ? scope->visits : weight});
    if (!scopes_need_pairing(scopes))
        forward_loop(scopes, vec_last(&scopes->open), RECORD_ENTER, when.start);
    sink_check_limit(scopes->sink, scopes->open.count, LIMIT_DEPTH, "scopes inside each other");
}

static struct span_item item_of(const struct open_scope *open)
{
    const struct sink_scope *scope = &open->scope;
    struct span_item item = {
        .when = open->when,
        .context = open->context,
        .weight = open->weight,
        .iterations = UNKNOWN,
        .folded = (scope->flags & SCOPE_FOLDED) != 0,
        .args = scope->args,
        .flags = (scope->flags & SCOPE_LAID_OUT ? SPAN_LAID_OUT : 0) |
                 (scope->flags & SCOPE_CONTINUED ? SPAN_CONTINUED : 0),
    };
    if (scope->flags & (SCOPE_COUNTED | SCOPE_FOLDED))
        item.iterations =
            count_multiply(scope->iterations, scope->flags & SCOPE_AGGREGATED ? 1 : open->weight);
    if (open->weight > 1 || (scope->flags & SCOPE_LAID_OUT))
        item.total = scope->flags & SCOPE_TOTALLED ? scope->total : UNKNOWN;
    return item;
}

static void add_to_totals(struct scopes *scopes, const struct span_item *item, uint64_t calls)
{
    struct model *model = scopes->sink->model;
    const uint64_t length = model_time(model, item->when.end) - model_time(model, item->when.start);
    struct context *context = &model->contexts.items[item->context];
    context->first = MIN(context->first, item->when.start);
    context->calls = count_add(context->calls, calls);
    context->time = count_add(context->time, item->weight > 1 ? item->total : length);
    context->iterations = count_add(context->iterations, item->iterations);

    struct track *track = &model->tracks.items[scopes->track];
    track->scopes = count_add(track->scopes, calls);
    if (context_makes_busy(model, track, (context_id)item->context))
        track->busy += length;
    scopes->has_work = scopes->has_work || !model->sites.items[context->site].collector_total;
}

static void write_scope(struct scopes *scopes, const struct open_scope *open, size_t depth)
{
    while (scopes->rows.count <= depth) {
        const struct series_key key = {SERIES_SPANS, scopes->track, (uint32_t)scopes->rows.count};
        vec_push(&scopes->rows, (struct series_writer){.key = key});
    }
    struct span_item *item = &series_add(scopes->sink->store, &scopes->rows.items[depth])->span;
    *item = item_of(open);
    add_to_totals(scopes, item, open->scope.flags & SCOPE_CONTINUED ? 0 : open->weight);
    if ((open->scope.flags & (SCOPE_LAID_OUT | SCOPE_CONTINUED)) == SCOPE_LAID_OUT) {
        uint64_t *aggregated = &scopes->sink->model->contexts.items[open->context].aggregated_calls;
        *aggregated = count_add(*aggregated, open->weight);
    }
    forward_loop(scopes, open, RECORD_EXIT, open->when.end);
}

static void respool_as_span(struct scopes *scopes, const struct open_scope *open)
{
    const struct model *model = scopes->sink->model;
    struct record span = {
        .key = open->key, .kind = RECORD_SPAN, .track = scopes->track, .scope = open->scope};
    span.key.tiebreak =
        tiebreak_of_span(model_time(model, open->when.end) - model_time(model, open->when.start));
    spool_add(scopes->later, &span.key);
}

static void pop(struct scopes *scopes, position end)
{
    struct open_scope *open = &scopes->open.items[--scopes->open.count];
    open->when.end = MAX(MIN(end, scopes->sink->model->overview.end), open->when.start);
    if (scopes_need_pairing(scopes))
        respool_as_span(scopes, open);
    else
        write_scope(scopes, open, scopes->open.count);
}

static void end_spans_before(struct scopes *scopes, position limit)
{
    while (scopes->open.count && vec_last(&scopes->open)->when.end < limit)
        pop(scopes, vec_last(&scopes->open)->when.end);
}

void scopes_enter(struct scopes *scopes, const struct record *record, position at)
{
    push(scopes, record, (struct interval){at, UNKNOWN});
}

/* The latest of `count` scopes that an exit with `match` could end, or NULL. */
static struct open_scope *latest_match(struct open_scope *candidates, size_t count, uint32_t match)
{
    while (count-- > 0)
        if (match == 0 || candidates[count].scope.match == match)
            return &candidates[count];
    return NULL;
}

static void cut_off_innermost(struct scopes *scopes, position at)
{
    if (scopes->cut_off.count == MAX_CUT_OFF)
        scopes->cut_off.count = 0;
    vec_push(&scopes->cut_off, *vec_last(&scopes->open));
    pop(scopes, at);
}

/* Whether this is the late exit of a scope that was cut off, rather than that of `open`. */
static bool absorb_late_exit(struct scopes *scopes, uint32_t match, const struct open_scope *open)
{
    struct open_scope *late = latest_match(scopes->cut_off.items, scopes->cut_off.count, match);
    if (!match || !late || (open && open->key.sequence > late->key.sequence))
        return false;
    *late = scopes->cut_off.items[--scopes->cut_off.count];
    return true;
}

static void learn_from_exit(struct sink_scope *scope, const struct sink_scope *exit)
{
    if ((exit->flags & SCOPE_COUNTED) && !(scope->flags & SCOPE_FOLDED))
        scope->iterations = exit->iterations;
    if (exit->flags & SCOPE_TOTALLED)
        scope->total = exit->total;
    if (!scope->args)
        scope->args = exit->args;
    scope->flags |= exit->flags & (SCOPE_COUNTED | SCOPE_TOTALLED);
}

void scopes_exit(struct scopes *scopes, const struct record *record, position at)
{
    const uint32_t match = record->scope.match;
    struct open_scope *open = latest_match(scopes->open.items, scopes->open.count, match);
    if (absorb_late_exit(scopes, match, open))
        return;
    if (!open) {
        sink_repair(scopes->sink, &unentered, 1);
        return;
    }
    if (open != vec_last(&scopes->open))
        sink_repair(scopes->sink, &not_innermost, 1);
    while (open != vec_last(&scopes->open))
        cut_off_innermost(scopes, at);
    learn_from_exit(&open->scope, &record->scope);
    pop(scopes, at);
}

static struct lane *add_lane(struct scopes *scopes)
{
    struct sink *sink = scopes->sink;
    const struct track owner = *sink_track_at(sink, scopes->track);
    /* No source's own key starts with a control character. */
    const struct label key = label_printf("\1%u.%zu", (unsigned)scopes->track, scopes->lanes.count);
    const track_id id = sink_track(sink, owner.process, owner.kind, slice_of(key.text));
    struct track *lane = sink_track_at(sink, id);
    lane->name = owner.name;
    lane->device = owner.device;
    lane->sort_index = owner.sort_index;
    lane->lane_of = owner.lane_of ? owner.lane_of : scopes->track;
    sink->tracks.items[id].has_spans = true;
    vec_push(&scopes->lanes, (struct lane){.track = id});
    return vec_last(&scopes->lanes);
}

/* The lane whose latest scope is a closer parent for `when` than any that is open here. */
static struct lane *lane_of_parent(struct scopes *scopes, struct interval when)
{
    struct lane *closest = NULL;
    position latest_start = scopes->open.count ? vec_last(&scopes->open)->when.start : 0;
    vec_each (struct lane, lane, &scopes->lanes) {
        const struct interval root = lane->last_root;
        if (when.start < root.end && when.end <= root.end && root.start >= latest_start) {
            closest = lane;
            latest_start = root.start;
        }
    }
    return closest;
}

static struct lane *claim_free_lane(struct scopes *scopes, struct interval when)
{
    size_t at = 0;
    while (at < scopes->lanes.count && scopes->lanes.items[at].last_root.end > when.start)
        at++;
    if (at == LIMIT_LANES)
        return &scopes->no_lane;
    struct lane *lane = at < scopes->lanes.count ? &scopes->lanes.items[at] : add_lane(scopes);
    lane->last_root = when;
    return lane;
}

/* The lane that a span must go to, or NULL if it nests here. */
static struct lane *choose_lane(struct scopes *scopes, struct interval when, uint32_t flags)
{
    if (sink_track_at(scopes->sink, scopes->track)->kind == TRACK_ASYNC)
        return scopes->open.count ? claim_free_lane(scopes, when) : NULL;
    struct lane *parent = lane_of_parent(scopes, when);
    if (parent || scopes->open.count == 0 || when.end <= vec_last(&scopes->open)->when.end)
        return parent;
    sink_repair(scopes->sink, &overlapping, !(flags & SCOPE_MAY_OVERLAP));
    return claim_free_lane(scopes, when);
}

/* A kernel may start before the one ahead of it in its stream has ended, but cannot end first. */
static void end_overrunning_kernel(struct scopes *scopes, site_id next, struct interval when)
{
    struct sink *sink = scopes->sink;
    const struct open_scope *open = vec_last(&scopes->open);
    if (!sink_is_kernel_on_stream(sink, scopes->track, open->scope.site) ||
        open->when.start == when.start || open->when.end <= when.end + ROUNDING_OF_TIMES)
        return;
    const enum site_kind kind = sink_site_at(sink, next)->kind;
    if (kind == SITE_KERNEL || kind == SITE_REGION) {
        sink_repair(sink, &overrunning, 1);
        pop(scopes, when.start);
    }
}

static track_id overflow_track(const struct scopes *scopes)
{
    const struct track owner = *sink_track_at(scopes->sink, scopes->track);
    return sink_track(scopes->sink, owner.process, TRACK_ASYNC, slice_of("(further scopes)"));
}

void scopes_span(struct scopes *scopes, const struct record *record, position at)
{
    const struct model *model = scopes->sink->model;
    const uint64_t end_time = model_time(model, at) + duration_of_span(record);
    const struct interval when = {at, MAX(at, end_time << model->overview.subtick_bits)};
    end_spans_before(scopes, at + 1);
    if (scopes->open.count)
        end_overrunning_kernel(scopes, record->scope.site, when);

    const struct lane *lane = choose_lane(scopes, when, record->scope.flags);
    if (!lane) {
        push(scopes, record, when);
        return;
    }
    struct record moved = *record;
    moved.key.group = moved.track = lane->track;
    if (lane == &scopes->no_lane) {
        sink_repair(scopes->sink, &laneless, 1);
        moved.key.group = moved.track = overflow_track(scopes);
        moved.kind = RECORD_MARKER;
    }
    spool_add(scopes->later, &moved.key);
}

void scopes_forward(struct scopes *scopes, const struct record *record, position at)
{
    /* On a coarse clock, an event at the very end of a span most likely happened inside it. */
    end_spans_before(scopes, at);
    struct record placed = *record;
    if (!placed.context)
        placed.context = current_context(scopes);
    struct context *context = &scopes->sink->model->contexts.items[placed.context];
    context->first = MIN(context->first, at);
    scopes->sink->has_accesses |= record->kind >= RECORD_ACCESS;
    send_to_memory(scopes, &placed, at, record->key.sequence);
}

void scopes_finish(struct scopes *scopes)
{
    struct sink *sink = scopes->sink;
    end_spans_before(scopes, UNKNOWN);
    sink_repair(sink, &unended, scopes->open.count);
    while (scopes->open.count)
        pop(scopes, sink->model->overview.end);

    struct track *track = sink_track_at(sink, scopes->track);
    track->depth = (uint32_t)scopes->rows.count;
    track->collector_total = track->depth > 0 && !scopes->has_work;
    vec_each (struct series_writer, row, &scopes->rows)
        series_finish(sink->store, row);
    vec_free(&scopes->rows);
    vec_free(&scopes->open);
    vec_free(&scopes->cut_off);
    vec_free(&scopes->lanes);
}
