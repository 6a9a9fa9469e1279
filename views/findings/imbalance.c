/* Load imbalance: waits at a barrier, collective or receive, mostly for a few stragglers. */
#include "base/alloc.h"
#include "store/activity.h"
#include "store/quirks.h"
#include "store/uses.h"
#include "views/cycles/cycle_stacks.h"
#include "views/findings/rule.h"

/* The stragglers must cause this much of the wait. */
#define STRAGGLER_SHARE 0.8

enum {
    MOST_NAMED = 3
};

/* The waits at one call of one scope, whatever the stack above that. */
struct wait_site {
    VEC(struct delay) delays; /* one for each late track, the worst first */
    struct delay all;         /* its call is that of the longest wait */
};

static void merge(struct delay *into, const struct delay *delay)
{
    into->waits += delay->waits;
    into->time = count_add(into->time, delay->time);
    into->estimated = count_add(into->estimated, delay->estimated);
    into->participants = MAX(into->participants, delay->participants);
    into->inferred = into->inferred || delay->inferred;
    if (delay->longest >= into->longest) {
        into->call = delay->call;
        into->longest = delay->longest;
        into->longest_track = delay->longest_track;
        into->longest_at = delay->longest_at;
    }
}

static int compare_delays(const void *a, const void *b)
{
    const struct delay *left = a;
    const struct delay *right = b;
    return left->time != right->time ? COMPARE(right->time, left->time)
                                     : COMPARE(left->late_track, right->late_track);
}

/* How many late tracks cause most of the wait; 0 if they are unknown. `time` becomes what they
 * cause. */
static size_t count_stragglers(const struct wait_site *wait_site, uint64_t *time)
{
    size_t stragglers = 0;
    for (*time = 0; (double)*time < STRAGGLER_SHARE * (double)wait_site->all.time; stragglers++) {
        if (stragglers == wait_site->delays.count)
            return 0;
        *time = count_add(*time, wait_site->delays.items[stragglers].time);
    }
    return stragglers;
}

static uint64_t count_processes(const struct model *model, const struct wait_site *wait_site,
                                size_t stragglers)
{
    struct map seen = {0};
    for (size_t at = 0; at < stragglers; at++)
        map_set(&seen, model_track(model, wait_site->delays.items[at].late_track)->process, 1);
    const uint64_t count = seen.count;
    map_free(&seen);
    return count;
}

/* Where a late track spends its extra time. */
struct excess {
    context_id scope; /* 0 if no scope explains enough */
    site_id call;     /* 0 for the scope's own work */
    bool is_lock;
};

static uint64_t time_not_waiting(const struct cycle_stack_row *row)
{
    return row->stack.total - row->stack.parts[ACTIVITY_IMBALANCE];
}

/* The call or scope in which `late` most exceeds `waiting`'s time, if by more than `least`. */
static struct excess find_excess(const struct rule_context *rule_context, track_id late,
                                 track_id waiting, uint64_t least)
{
    const struct model *model = rule_context->model;
    struct cycle_stacks of[2];
    for (size_t side = 0; side < COUNT_OF(of); side++) {
        struct query query = {.range = rule_context->query->range,
                              .tracks = NEW_ARRAY(bool, model->tracks.count)};
        query.tracks[side ? waiting : late] = true;
        of[side] = cycle_stacks_compute(rule_context->store, &query, STACKS_BY_CALL);
        query_free(&query);
    }
    struct map others_time = {0};
    vec_each (const struct cycle_stack_row, row, &of[1].rows)
        map_set(&others_time, row->key, time_not_waiting(row));
    struct excess excess = {0};
    vec_each (const struct cycle_stack_row, row, &of[0].rows) {
        const uint64_t time = time_not_waiting(row);
        const uint64_t others = map_get(&others_time, row->key);
        struct library_call call = {.awaits = AWAITS_NOBODY};
        const char *name = model_string(model, model_site(model, row->call)->name);
        call_named(slice_of(name), &call);
        /* Neither starting MPI nor a wait for others is what makes a track late. */
        if (!row->context || call.awaits != AWAITS_NOBODY ||
            call_starts_or_ends_mpi(slice_of(name)) || time <= others || time - others <= least)
            continue;
        least = time - others;
        excess = (struct excess){row->context, row->call, row->stack.parts[ACTIVITY_SYNC] > 0};
    }
    map_free(&others_time);
    cycle_stacks_free(&of[0]);
    cycle_stacks_free(&of[1]);
    return excess;
}

/* "MPI_Wait in solve". The scope is left out where it is the call, or its name is a placeholder. */
static struct label label_call(const struct model *model, site_id call, site_id scope)
{
    if (call == scope || scope_is_placeholder(label_site(model, scope).text))
        return label_scope(model, call);
    return label_printf("%.40s in %.48s", label_site(model, call).text,
                        label_scope(model, scope).text);
}

static void append_names(const struct model *model, const struct wait_site *wait_site,
                         size_t stragglers, struct bytes *out)
{
    const size_t named = MIN(stragglers, (size_t)MOST_NAMED);
    for (size_t at = 0; at < named; at++)
        bytes_printf(out, "%s%s",
                     at == 0                ? ""
                     : at + 1 == stragglers ? " and "
                                            : ", ",
                     cycle_stacks_track_label(model, wait_site->delays.items[at].late_track).text);
    if (stragglers > named)
        bytes_printf(out, " and %s more", number_grouped(stragglers - named).text);
}

/* The line of the call where that is known, else the scope that makes it. */
static site_id site_of(const struct model *model, context_id call)
{
    const site_id call_site = model_context(model, call)->call_site;
    return call_site && !model_site(model, call_site)->runtime
               ? call_site
               : model_context(model, cycle_stacks_own_scope(model, call))->site;
}

static void describe(const struct rule_context *rule_context, const struct wait_site *wait_site,
                     size_t stragglers, uint64_t time, enum awaited awaits, struct finding *finding)
{
    const struct model *model = rule_context->model;
    const struct delay *worst = wait_site->delays.items;
    bytes_printf(&finding->message, "Tracks wait %s %s %s, %s of it for ",
                 label_time(model, wait_site->all.time).text,
                 awaits == AWAITS_TEAM_AFTER ? "at the end of" : "in", finding->subject.text,
                 number_percent(100 * (double)time / (double)wait_site->all.time).text);
    append_names(model, wait_site, stragglers, &finding->message);
    bytes_append_string(&finding->message, awaits == AWAITS_SENDER ? " to send." : ".");

    /* The excess must explain half of one track's wait. The search is slow: skip small findings. */
    const struct excess excess =
        finding->share >= SMALLEST_SHARE
            ? find_excess(rule_context, worst->late_track, worst->longest_track,
                          worst->time / MAX(worst->participants - 1, 1) / 2)
            : (struct excess){0};
    const site_id scope = model_context(model, excess.scope)->site;
    if (excess.call) {
        finding->other_site = scope;
        bytes_printf(&finding->message, " The late track is held up in %s.",
                     label_call(model, excess.call, scope).text);
    } else if (scope && !scope_is_placeholder(label_site(model, scope).text)) {
        finding->other_site = scope;
        bytes_printf(&finding->message, " The extra work is in %s.",
                     label_scope_with_location(model, scope).text);
    }
    const char *advice = "Spread the work before it more evenly, or hand it out dynamically.";
    if (excess.is_lock)
        advice = "Reduce the contention: take the lock less often, or hold it for less time.";
    else if (awaits == AWAITS_SENDER)
        advice = "Send earlier, or give the receivers work to do meanwhile.";
    bytes_append_string(&finding->advice, advice);
}

static uint64_t chosen_tracks(const struct rule_context *rule_context)
{
    uint64_t count = 0;
    for (track_id id = 1; rule_context->query->tracks && id < rule_context->model->tracks.count;
         id++)
        count += query_has_track(rule_context->query, id) &&
                 model_track(rule_context->model, id)->kind == TRACK_THREAD;
    return count ? count : UNKNOWN;
}

/* How long a thread was ready to run but had no processor, within the range. */
static uint64_t time_descheduled(const struct rule_context *rule_context, track_id track)
{
    uint64_t ready = 0;
    model_each (const struct processor_use, use, &rule_context->model->processor_uses) {
        struct processor_use part = *use;
        if (use->track == track && use->ready != UNKNOWN &&
            processor_use_clip(&part, rule_context->query->range))
            ready = count_add(ready, part.ready);
    }
    return ready;
}

static void examine_wait_site(struct rule_context *rule_context,
                              const struct context_activity *context_activities,
                              struct wait_site *wait_site)
{
    const struct model *model = rule_context->model;
    const struct delay *all = &wait_site->all;
    if (!all->time || all->participants < 2)
        return;
    vec_sort(&wait_site->delays, compare_delays);
    uint64_t time;
    const size_t stragglers = count_stragglers(wait_site, &time);
    /* Each process's threads synchronise separately, and all processes wait at the same time. */
    const enum awaited awaits = context_activities[all->call].awaits;
    const bool within_process = awaits == AWAITS_THREADS || awaits == AWAITS_TEAM_AFTER;
    const uint64_t processes = within_process ? count_processes(model, wait_site, stragglers) : 1;
    const uint64_t teams = MAX(processes, 1);
    const uint64_t occurrences = all->waits / (awaits == AWAITS_SENDER ? 1 : all->participants - 1);
    /* Among many tracks, a few are last by chance if each is last only once. */
    if (!stragglers || stragglers * 2 > all->participants * teams ||
        (stragglers > teams && stragglers * 2 > occurrences))
        return;

    struct finding *finding =
        rule_context_add(rule_context, FINDING_IMBALANCE, site_of(model, all->call));
    finding->minor = false; /* The call is the runtime's, but the user makes it. */
    finding->subject =
        label_call(model, model_context(model, all->call)->site,
                   model_context(model, cycle_stacks_own_scope(model, all->call))->site);
    finding->context = all->call;
    finding->track = all->longest_track;
    finding->at = all->longest_at - (awaits == AWAITS_TEAM_AFTER && all->longest_at);
    finding->caveat = all->inferred ? "the participants are inferred from names and times"
                                    : caveat_about_scopes(model);
    if (all->estimated > all->time / 10)
        finding->caveat = "the waits in calls that were not recorded in detail are estimated";
    /* With the work spread evenly, all would arrive earlier by the mean wait. */
    rule_context_set_gain(rule_context, finding, GAIN_TIME,
                          time / MIN(all->participants, chosen_tracks(rule_context)) / teams);
    describe(rule_context, wait_site, stragglers, time, awaits, finding);
    const uint64_t ready = time_descheduled(rule_context, wait_site->delays.items->late_track);
    if (ready > wait_site->delays.items->time / MAX(all->participants - 1, 1U))
        finding_ask_to_check(finding, "the late track may only have lacked a processor",
                             "it is late on an idle host too: here it was descheduled for %s",
                             label_time(model, ready).text);
}

typedef VEC(struct delay) delay_list;

/* Adds the waits of one track in a range, merged by call and late track. */
static void read_waits(const struct rule_context *rule_context, track_id track, enum wait_row row,
                       struct map *row_of_key, delay_list *delays)
{
    const struct model *model = rule_context->model;
    const struct interval range = rule_context->query->range;
    struct series waits = store_series(rule_context->store, SERIES_WAITS, track, row);
    union item item;
    for (uint64_t at = series_first_from(&waits, range.start);
         series_get(&waits, at, &item) && item.when.start < range.end; at++) {
        const position start = MAX(item.when.start, range.start);
        const uint64_t time =
            model_time(model, MAX(MIN(item.when.end, range.end), start)) - model_time(model, start);
        const uint64_t key = map_key((context_id)item.wait.call, (track_id)item.wait.late_track);
        if (!map_get(row_of_key, key))
            map_set(row_of_key, key, delays->count + 1);
        const size_t number = map_get(row_of_key, key);
        vec_extend(delays, number);
        delays->items[number - 1].late_track = (track_id)item.wait.late_track;
        merge(&delays->items[number - 1],
              &(struct delay){.call = (context_id)item.wait.call,
                              .inferred = item.wait.inferred,
                              .participants = item.wait.participants,
                              .waits = 1,
                              .time = time,
                              .longest = time,
                              .longest_track = track,
                              .longest_at = start,
                              .estimated = row == WAITS_ESTIMATED ? time : 0});
    }
}

/* The import has added up those of the whole run. Free the result. */
static delay_list delays_of(const struct rule_context *rule_context)
{
    const struct model *model = rule_context->model;
    delay_list delays = {0};
    if (!rule_context->query->tracks && !query_is_ranged(rule_context->query)) {
        model_each (const struct delay, delay, &model->delays)
            vec_push(&delays, *delay);
        return delays;
    }
    struct map row_of_key = {0};
    for (track_id track = 1; track < model->tracks.count; track++)
        for (enum wait_row row = WAITS_MEASURED;
             row <= WAITS_ESTIMATED && query_has_track(rule_context->query, track); row++)
            read_waits(rule_context, track, row, &row_of_key, &delays);
    map_free(&row_of_key);
    return delays;
}

static void examine(struct rule_context *rule_context)
{
    const struct model *model = rule_context->model;
    if (!model->delays.count)
        return;
    VEC(struct wait_site) wait_sites = {0};
    struct intern keys = {0};
    struct map row_of_late = {0}; /* (place, track) to its row + 1 */
    delay_list delays = delays_of(rule_context);
    vec_each (const struct delay, delay, &delays) {
        const uint32_t number =
            intern_add(&keys, INTERN_WORDS(model_context(model, delay->call)->site,
                                           site_of(model, delay->call)));
        vec_extend(&wait_sites, number);
        struct wait_site *wait_site = &wait_sites.items[number - 1];
        merge(&wait_site->all, delay);
        if (!delay->late_track)
            continue;
        const uint64_t key = map_key(number, delay->late_track);
        if (!map_get(&row_of_late, key)) {
            vec_push(&wait_site->delays, (struct delay){.late_track = delay->late_track});
            map_set(&row_of_late, key, wait_site->delays.count);
        }
        merge(&wait_site->delays.items[map_get(&row_of_late, key) - 1], delay);
    }
    struct context_activity *context_activities =
        model->delays.count ? context_activities_of(model) : NULL;
    vec_each (struct wait_site, wait_site, &wait_sites) {
        examine_wait_site(rule_context, context_activities, wait_site);
        vec_free(&wait_site->delays);
    }
    free(context_activities);
    vec_free(&delays);
    vec_free(&wait_sites);
    map_free(&row_of_late);
    intern_free(&keys);
}

const struct rule imbalance_rule = {.name = "imbalance", .examine = examine};
