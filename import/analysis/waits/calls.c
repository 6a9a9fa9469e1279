/* Walks each track's calls that may wait, in order of time, beside its messages and meetings. */
#include "base/alloc.h"
#include "base/hash.h"
#include "import/analysis/waits/state.h"
#include "store/series_writer.h"

enum {
    /* After this many other scopes in a row, the tiles are asked where the next call is. */
    LONGEST_STROLL = 512
};

/* The scopes of one depth, at the next call that may wait. */
struct row {
    struct series spans;
    uint64_t index;
    struct span_item call;
    bool has_call;
};

struct survey {
    struct wait_analysis *analysis;
    struct sink *sink;
    const struct model *model;
    bool *wanted;           /* by context */
    bool *wanted_depths;    /* by row */
    uint64_t ranks;         /* processes with a rank */
    struct map root_of_row; /* (track, row) to its series + 1 */
    struct map root_of_links;
    struct stated_sync_event stated; /* the next one */
    bool has_stated;
    uint64_t calls_done;
    uint64_t calls_total;

    /* Of the current track. */
    track_id track;
    VEC(struct row) rows;
    struct series links;
    uint64_t next_link;
    struct map rounds; /* so far, by name */
};

static void find_call(const struct survey *survey, struct row *row)
{
    union item item;
    for (size_t passed = 0;; passed++, row->index++) {
        row->has_call = (passed % LONGEST_STROLL != LONGEST_STROLL - 1 ||
                         series_find_wanted(&row->spans, survey->wanted, true, &row->index)) &&
                        series_get(&row->spans, row->index, &item);
        if (!row->has_call)
            return;
        /* Inside a fold, one visit stands for many whose times are not known. */
        if (survey->wanted[item.span.context] && item.span.weight == 1) {
            row->call = item.span;
            return;
        }
    }
}

static process_id process_of(const struct survey *survey, uint64_t track)
{
    return survey->model->tracks.items[track].process;
}

/* Messages */

static void await_senders(struct survey *survey, const struct span_item *call)
{
    struct wait_item wait = {
        .when = {call->when.start, call->when.start},
        .context = call->context,
        .call = call->context,
        .participants = MAX(survey->ranks, 2),
    };
    union item item;
    for (;
         series_get(&survey->links, survey->next_link, &item) && item.when.start <= call->when.end;
         survey->next_link++) {
        const struct link_item *link = &item.link;
        if (link->outgoing || !link->other_track || link->when.start < call->when.start ||
            link->other_at <= wait.when.end)
            continue;
        if (survey->model->overview.source.unaligned &&
            process_of(survey, link->other_track) != process_of(survey, survey->track))
            continue;
        wait.when.end = MIN(link->other_at, call->when.end);
        wait.late_track = link->other_track;
    }
    waits_add(survey->analysis, survey->track, wait);
}

/* Meetings */

static void next_stated(struct survey *survey)
{
    survey->has_stated = survey->sink->sync_events &&
                         spool_next(survey->sink->sync_events->spool, &survey->stated.key);
}

/* Takes what the format said of a call, if anything. */
static bool take_stated(struct survey *survey, const struct span_item *call,
                        struct stated_sync_event *stated)
{
    for (; survey->has_stated && survey->stated.key.group <= survey->track; next_stated(survey)) {
        *stated = survey->stated;
        if (stated->key.group < survey->track ||
            sink_position(survey->sink, survey->track, time_from_key(stated->key.time)) <
                call->when.start)
            continue;
        if (sink_position(survey->sink, survey->track, stated->departure) > call->when.end)
            return false;
        next_stated(survey);
        return true;
    }
    return false;
}

/* A thread that runs tasks in a barrier has arrived when it has done the last of them. */
static position arrival_at(struct survey *survey, const struct span_item *call)
{
    const uint32_t depth = survey->model->contexts.items[call->context].depth;
    if (!survey->analysis->context_activities[call->context].runs_own_code ||
        depth >= survey->rows.count)
        return call->when.start;
    struct series *inner = &survey->rows.items[depth].spans;
    union item last;
    for (uint64_t before = series_count_before(inner, call->when.end);
         before && series_get(inner, before - 1, &last) && last.when.start >= call->when.start;
         before--)
        if (survey->analysis->context_activities[last.span.context].activity == ACTIVITY_COMPUTE)
            return MIN(last.when.end, call->when.end);
    return call->when.start;
}

/* The time after a region, up to whatever the track does next. */
static struct interval gap_after(struct survey *survey, size_t depth)
{
    struct row *row = &survey->rows.items[depth];
    struct interval gap = {row->call.when.end, survey->model->overview.end};
    union item item;
    if (series_get(&row->spans, row->index + 1, &item))
        gap.end = item.when.start;
    if (depth > 0) {
        struct series *outer = &survey->rows.items[depth - 1].spans;
        const uint64_t started = series_count_before(outer, row->call.when.start + 1);
        if (started && series_get(outer, started - 1, &item))
            gap.end = MIN(gap.end, item.when.end);
    }
    return gap;
}

/* Groups of different families never meet. Those that are inferred have their enum awaited. */
enum {
    FAMILY_OF_STATED = 0
};

static uint64_t group_key(uint32_t family, process_id process, uint64_t name)
{
    return hash_word(hash_word(0, map_key(family, process)), name);
}

/* Each completes an attendance, or fails if the meeting cannot be judged. */

static bool attend_as_stated(const struct survey *survey, const struct stated_sync_event *stated,
                             struct attendance *attendance)
{
    if (stated->kind == SYNC_EVENT_OF_THREADS) {
        attendance->key.group =
            group_key(FAMILY_OF_STATED, process_of(survey, survey->track), stated->group);
        return true;
    }
    attendance->gathering =
        stated->kind == SYNC_EVENT_OF_RANKS ? GATHER_BY_ROUND : GATHER_BY_ROUND_SOME;
    attendance->key.group = group_key(FAMILY_OF_STATED, 0, stated->group);
    attendance->key.time = stated->round;
    return !survey->model->overview.source.unaligned;
}

static bool attend_by_name(struct survey *survey, size_t depth, struct attendance *attendance)
{
    const enum awaited awaits = survey->analysis->context_activities[attendance->call].awaits;
    const struct context *call = &survey->model->contexts.items[attendance->call];
    const string_id name = survey->model->sites.items[call->site].name;
    const process_id process = process_of(survey, survey->track);
    attendance->inferred = true;
    if (awaits == AWAITS_THREADS) {
        attendance->key.group = group_key(awaits, process, 0);
        return true;
    }
    if (awaits == AWAITS_TEAM_AFTER) {
        attendance->gathering = GATHER_UNTIL_REPEAT;
        attendance->key.group = group_key(awaits, process, call->site);
        attendance->context = call->parent;
        attendance->when = gap_after(survey, depth);
        return true;
    }
    attendance->key.group = group_key(awaits, 0, name);
    if (awaits == AWAITS_SOME_RANKS) {
        attendance->gathering = GATHER_BY_ROUND_SOME;
        attendance->key.time = map_get(&survey->rounds, name) + 1;
        map_set(&survey->rounds, name, attendance->key.time);
    }
    return awaits != AWAITS_NOBODY && !survey->model->overview.source.unaligned;
}

static void attend(struct survey *survey, size_t depth)
{
    const struct span_item *call = &survey->rows.items[depth].call;
    const struct interval when = {arrival_at(survey, call), call->when.end};
    struct attendance attendance = {
        .key = {.time = when.start,
                .rank = when.end,
                .sequence = spool_count(survey->analysis->attendances)},
        .when = when,
        .track = survey->track,
        .context = (context_id)call->context,
        .call = (context_id)call->context,
        .gathering = GATHER_BY_TIME,
    };
    const bool is_region =
        survey->analysis->context_activities[call->context].awaits == AWAITS_TEAM_AFTER;
    struct stated_sync_event stated;
    const bool judged = !is_region && take_stated(survey, call, &stated)
                            ? attend_as_stated(survey, &stated, &attendance)
                            : attend_by_name(survey, depth, &attendance);
    if (judged)
        spool_add(survey->analysis->attendances, &attendance.key);
}

/* The walk */

static struct series series_at(const struct survey *survey, const struct map *roots, uint64_t key)
{
    const uint64_t found = map_get(roots, key);
    return found ? series_written(survey->sink->store, &survey->model->series.items[found - 1])
                 : (struct series){0};
}

static struct row *earliest_row(const struct survey *survey)
{
    struct row *earliest = NULL;
    vec_each (struct row, row, &survey->rows)
        if (row->has_call && (!earliest || row->call.when.start < earliest->call.when.start))
            earliest = row;
    return earliest;
}

static void survey_track(struct survey *survey)
{
    survey->rows.count = 0;
    survey->links = series_at(survey, &survey->root_of_links, survey->track);
    survey->next_link = 0;
    for (uint32_t depth = 0; depth < survey->model->tracks.items[survey->track].depth; depth++) {
        struct row row = {
            .spans = series_at(survey, &survey->root_of_row, map_key(survey->track, depth))};
        if (survey->wanted_depths[depth])
            find_call(survey, &row);
        vec_push(&survey->rows, row);
    }
    for (struct row *row; !survey->sink->error->failed && (row = earliest_row(survey));) {
        sink_progress(survey->sink, "calls", survey->calls_done++, survey->calls_total);
        if (survey->analysis->context_activities[row->call.context].awaits == AWAITS_SENDER)
            await_senders(survey, &row->call);
        else
            attend(survey, (size_t)(row - survey->rows.items));
        row->index++;
        find_call(survey, row);
    }
    map_free(&survey->rounds);
}

static bool may_wait(const struct survey *survey, context_id id)
{
    const struct context_activity *context_activity = &survey->analysis->context_activities[id];
    if (context_activity->awaits == AWAITS_SENDER)
        return survey->root_of_links.count > 0;
    if (context_activity->awaits != AWAITS_NOBODY)
        return context_activity->awaits != AWAITS_THREAD_END;
    /* A format may state a meeting in a call whose name says nothing. */
    struct library_call call;
    const struct site *site = model_context_site(survey->model, id);
    return survey->has_stated && context_activity->call == id && !context_activity->runs_own_code &&
           site_is_communication_or_sync(site) &&
           !call_named(slice_of(model_string(survey->model, site->name)), &call);
}

static void prepare(struct survey *survey)
{
    const struct model *model = survey->model;
    for (size_t at = 0; at < model->series.count; at++) {
        const struct series_key key = model->series.items[at].key;
        if (key.kind == SERIES_SPANS)
            map_set(&survey->root_of_row, map_key(key.owner, key.row), at + 1);
        else if (key.kind == SERIES_LINKS)
            map_set(&survey->root_of_links, key.owner, at + 1);
    }
    vec_each (const struct process, process, &model->processes)
        survey->ranks += process->rank != UNKNOWN;
    next_stated(survey);
    for (context_id id = 1; id < model->contexts.count; id++) {
        const struct context *context = &model->contexts.items[id];
        survey->wanted[id] = context->calls && may_wait(survey, id);
        if (survey->wanted[id]) {
            survey->wanted_depths[context->depth - 1] = true;
            survey->calls_total = count_add(survey->calls_total, context->calls);
        }
    }
}

void waits_survey_calls(struct wait_analysis *analysis)
{
    const struct model *model = analysis->sink->model;
    struct survey survey = {
        .analysis = analysis,
        .sink = analysis->sink,
        .model = model,
        .wanted = NEW_ARRAY(bool, model->contexts.count),
        .wanted_depths = NEW_ARRAY(bool, model->contexts.count),
    };
    prepare(&survey);
    for (survey.track = 1; survey.calls_total && survey.track < model->tracks.count; survey.track++)
        if (model->tracks.items[survey.track].kind != TRACK_ASYNC)
            survey_track(&survey);
    vec_free(&survey.rows);
    map_free(&survey.root_of_row);
    map_free(&survey.root_of_links);
    free(survey.wanted);
    free(survey.wanted_depths);
}
