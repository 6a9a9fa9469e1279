/* A blocking message or an early wait, followed by work that does not touch its buffer. */
#include "base/alloc.h"
#include "base/map.h"
#include "store/activity.h"
#include "views/findings/statement.h"

enum {
    MOST_VISITS = 1 << 12, /* examined after one call */
    NEGLIGIBLE_RATIO = 4   /* The wait is not moved past work this much shorter than the longest. */
};

/* The whole calls and loops in an overlap window that do not communicate themselves. */
struct work {
    struct store *store;
    const struct model *model;
    const struct overlap_window *window;
    const bool *communicates; /* by context */
    struct map seen;
    size_t visits;
    uint64_t time; /* of all their visits in the run */
    context_id longest;
    context_id last;
};

/* For each context, whether it or a scope in it communicates. The caller frees the flags. */
static bool *find_communication(const struct model *model)
{
    bool *communicates = NEW_ARRAY(bool, model->contexts.count);
    for (context_id id = 1; id < model->contexts.count; id++)
        communicates[id] = site_is_communication_or_sync(model_context_site(model, id));
    flag_enclosing_scopes(model, communicates);
    return communicates;
}

static void add_work(struct work *work, context_id id)
{
    if (model_context_site(work->model, id)->runtime && !model_context(work->model, id)->call_site)
        return;
    if (model_context(work->model, id)->time >=
            model_context(work->model, work->longest)->time / NEGLIGIBLE_RATIO ||
        !work->longest)
        work->last = id;
    if (map_get(&work->seen, id))
        return;
    map_set(&work->seen, id, 1);
    work->time = count_add(work->time, model_context(work->model, id)->time);
    if (!work->longest ||
        model_context(work->model, id)->time > model_context(work->model, work->longest)->time)
        work->longest = id;
}

static void find_work(struct work *work, uint32_t row, struct interval within)
{
    const struct overlap_window *window = work->window;
    struct series spans = store_series(work->store, SERIES_SPANS, window->track, row);
    union item item;
    for (uint64_t at = series_first_from(&spans, within.start);
         series_get(&spans, at, &item) && item.when.start < within.end; at++) {
        const context_id context = (context_id)item.span.context;
        const bool is_loop = context_is_loop(work->model, context);
        const bool begins_later = item.when.start >= window->start &&
                                  !model_is_within(work->model, window->call, context);
        /* The wait cannot move into a loop that does not contain the call. */
        if (work->visits++ >= MOST_VISITS ||
            (is_loop && begins_later && item.when.end > window->end))
            return;
        const bool needs_buffer = model_is_within(work->model, window->needed_in, context);
        if (begins_later && item.when.end <= window->end && !work->communicates[context] &&
            !needs_buffer)
            add_work(work, context);
        else if (!site_is_communication_or_sync(model_context_site(work->model, context)))
            find_work(work, row + 1,
                      (struct interval){MAX(within.start, item.when.start),
                                        MIN(within.end, item.when.end)});
    }
}

static struct label label_work(const struct model *model, context_id context)
{
    return statement_label(model, &(struct statement){.context = context}, 0);
}

static bool ranks_share_a_host(const struct model *model)
{
    string_id host = 0;
    model_each (const struct process, process, &model->processes) {
        if (process->rank == UNKNOWN)
            continue;
        if (!process->host || (host && process->host != host))
            return false;
        host = process->host;
    }
    return host != 0;
}

static void advise(const struct model *model, const struct work *work, struct finding *finding)
{
    const struct site *call = model_context_site(model, work->window->call);
    struct slice name = slice_of(model_string(model, call->name));
    const struct label last = label_work(model, work->last);
    if (slice_find(name, "Wait") || slice_find(name, "wait"))
        bytes_printf(&finding->advice, "Wait only after %s.", last.text);
    else
        bytes_printf(&finding->advice, "Start it here without blocking, and wait after %s.",
                     last.text);
    if (ranks_share_a_host(model))
        bytes_append_string(&finding->advice, " All these ranks share a host, where waiting is "
                                              "mostly copying: expect the gain over a network.");
}

static void add(struct rule_context *rule_context, const struct work *work)
{
    const struct model *model = rule_context->model;
    const struct overlap_window *window = work->window;
    const struct context *call = model_context(model, window->call);
    const site_id place = call->call_site ? call->call_site : call->site;
    const struct label name = label_site(model, call->site);
    struct finding *finding = rule_context_add(rule_context, FINDING_OVERLAP, place);
    finding->minor = call->call_site && finding->minor;
    finding->buffer = window->buffer;
    finding->other_site = statement_site(model, &(struct statement){.context = work->last}, 0);
    finding->subject =
        label_printf("%.40s of %.48s", name.text, label_buffer(model, window->buffer).text);
    finding->caveat = caveat_about_order(rule_context, window->buffer);
    if (!finding->caveat && call->aggregated_calls)
        finding->caveat = CAVEAT_AGGREGATED;
    finding->context = window->call;
    finding->track = window->track;
    finding->at = window->start;

    /* Ranks wait concurrently, so the run gains the mean over them. */
    const bool timed = call->time != UNKNOWN && work->time != UNKNOWN;
    rule_context_set_gain(rule_context, finding, GAIN_TIME,
                          timed ? MIN(call->time, work->time) / MAX(window->tracks, 1U) : UNKNOWN);
    bytes_printf(&finding->message, "%s waits for %s, but %s%s then runs without %s it.", name.text,
                 label_buffer(model, window->buffer).text, label_work(model, work->longest).text,
                 work->seen.count > 1 ? ", among others," : "",
                 window->received ? "touching" : "changing");
    advise(model, work, finding);
}

static void examine(struct rule_context *rule_context)
{
    const struct model *model = rule_context->model;
    bool *communicates = model->overlap_windows.count ? find_communication(model) : NULL;
    model_each (const struct overlap_window, window, &model->overlap_windows) {
        struct work work = {.store = rule_context->store,
                            .model = model,
                            .window = window,
                            .communicates = communicates};
        if (window->buffer && window->start < window->end &&
            (window->tracks > 1 || query_has_track(rule_context->query, window->track)))
            find_work(&work, 0, (struct interval){window->start, window->end});
        if (work.time)
            add(rule_context, &work);
        map_free(&work.seen);
    }
    free(communicates);
}

const struct rule overlap_rule = {.name = "overlap", .examine = examine, .sums_whole_run = true};
