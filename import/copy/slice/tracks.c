/* Copies the series of tracks into a store slice, and recounts contexts, samples and messages. */
#include "import/copy/slice/state.h"
#include "import/sink/waits.h"
#include "store/activity.h"

struct track_copier {
    struct slicer *slicer;
    struct model *model;
    struct row_index sample_totals;
    struct row_index message_totals;
    struct row_index delays;
};

static void count_span(struct track_copier *copier, struct series_key key, struct span_item *span)
{
    struct model *model = copier->model;
    const struct interval range = copier->slicer->range;
    const struct sum sum = sum_of_span(span, range, model->overview.subtick_bits);
    span->iterations = sum.iterations;
    span->total = span->weight > 1 ? sum.amount : span->total;
    if (span->when.start < range.start)
        span->flags &= ~(uint64_t)SPAN_CONTINUED;
    const uint64_t length = model_time(model, interval_clamp(range, span->when.end)) -
                            model_time(model, interval_clamp(range, span->when.start));
    struct context *context = &model->contexts.items[span->context];
    context->calls = count_add(context->calls, sum.count);
    context->time = count_add(context->time, sum.amount);
    context->iterations = count_add(context->iterations, sum.iterations);
    if (span->flags & SPAN_LAID_OUT)
        context->aggregated_calls = count_add(context->aggregated_calls, sum.count);

    struct track *track = &model->tracks.items[key.owner];
    track->depth = MAX(track->depth, key.row + 1);
    track->scopes = count_add(track->scopes, sum.count);
    track->busy += context_makes_busy(model, track, (context_id)span->context) ? length : 0;
}

static void count_sample(struct track_copier *copier, struct series_key key,
                         const struct sample_item *sample)
{
    struct model *model = copier->model;
    const context_id context = (context_id)sample->context;
    model_join(model, TABLE_SAMPLE_TOTALS, &copier->sample_totals,
               &(struct sample_total){key.row, context, sample->count, sample->weight});
    model->overview.samples = count_add(model->overview.samples, sample->count);
    struct track *track = &model->tracks.items[key.owner];
    track->sample_depth = MAX(track->sample_depth, model->contexts.items[context].depth);
}

static void count_message(struct track_copier *copier, track_id sender,
                          const struct link_item *link)
{
    struct model *model = copier->model;
    const uint64_t rank = model->processes.items[model->tracks.items[sender].process].rank;
    model_join(model, TABLE_MESSAGE_TOTALS, &copier->message_totals,
               &(struct message_total){rank, link->other_rank, count_add(link->more_messages, 1),
                                       link->bytes});
}

static void move_link(struct track_copier *copier, track_id track, struct link_item *link)
{
    const struct slicer *slicer = copier->slicer;
    if (!interval_overlaps((struct interval){link->other_at, link->other_at}, slicer->range)) {
        link->other_track = 0;
        link->other_at = link->when.start;
    }
    if (link->outgoing && link->other_rank != UNKNOWN)
        count_message(copier, track, link);
    else if (link->outgoing && link->other_track)
        copier->model->overview.links++;
}

static void take_item(struct track_copier *copier, struct series_key key, union item *item)
{
    copier->model->tracks.items[key.owner].events++;
    copier->model->overview.events++;
    if (key.kind == SERIES_SPANS || key.kind == SERIES_MARKERS)
        item->span.args = store_writer_args(copier->slicer->writer,
                                            store_args(copier->slicer->source, item->span.args));
    if (key.kind == SERIES_SPANS)
        count_span(copier, key, &item->span);
    else if (key.kind == SERIES_MARKERS)
        copier->model->overview.markers++;
    else if (key.kind == SERIES_SAMPLES)
        count_sample(copier, key, &item->sample);
    else if (key.kind == SERIES_LINKS)
        move_link(copier, key.owner, &item->link);
}

/* A scope of no length at the very start may have a parent that ends there, and is left out. */
static bool has_lost_parent(const struct slicer *slicer, struct series_key key,
                            const union item *item)
{
    const position start = slicer->range.start;
    if (key.kind != SERIES_SPANS || item->when.end != start)
        return false;
    for (uint32_t row = key.row; row-- > 0;) {
        struct series above = store_series(slicer->source, SERIES_SPANS, key.owner, row);
        const uint64_t before = series_count_before(&above, start);
        union item last;
        if (before && series_get(&above, before - 1, &last) && last.when.end == start &&
            model_is_within(slicer->old, (context_id)item->span.context,
                            (context_id)last.span.context))
            return true;
    }
    return false;
}

static void copy_series(struct track_copier *copier, struct series_key key)
{
    struct slicer *slicer = copier->slicer;
    struct cursor cursor = slicer_open(slicer, key);
    struct series_writer series = {.key = key};
    for (union item item; slicer_take(slicer, &cursor, &item);) {
        if (!interval_overlaps(item.when, slicer->range) || has_lost_parent(slicer, key, &item))
            continue;
        take_item(copier, key, &item);
        slicer_append(slicer, &series, &item);
    }
    series_finish(slicer->writer, &series);
    cursor_close(&cursor);
}

static void copy_waits(struct track_copier *copier, struct series_key key)
{
    struct cursor cursor = slicer_open(copier->slicer, key);
    struct series_writer series = {.key = key};
    for (union item item; slicer_take(copier->slicer, &cursor, &item);) {
        if (!interval_overlaps(item.when, copier->slicer->range))
            continue;
        slicer_append(copier->slicer, &series, &item);
        delays_add(copier->model, &copier->delays, key, &item.wait);
    }
    series_finish(copier->slicer->writer, &series);
    cursor_close(&cursor);
}

static void finish_tables(const struct slicer *slicer)
{
    struct model *model = slicer->model;
    vec_each (struct context, context, &model->contexts)
        if (context->first != UNKNOWN)
            context->first = MIN(slicer_position(slicer, context->first), model->overview.end);
    for (track_id id = 1; id < model->tracks.count; id++) {
        struct track *track = &model->tracks.items[id];
        const struct track *old = model_track(slicer->old, id);
        /* The memory events of a thread that never had scopes or samples need it as their owner. */
        const bool only_memory = old->kind == TRACK_THREAD && !old->depth && !old->sample_depth;
        if (only_memory)
            track->events = old->events;
        uint64_t *scopes =
            track->kind == TRACK_ASYNC ? &model->overview.async_spans : &model->overview.scopes;
        *scopes = count_add(*scopes, track->scopes);
        const bool active = track->scopes || track->sample_depth || (only_memory && old->events);
        model->overview.tracks += active && track->kind != TRACK_ASYNC && !track->lane_of;
    }
}

void slicer_copy_tracks(struct slicer *slicer)
{
    struct track_copier copier = {.slicer = slicer, .model = slicer->model};
    slicer_copy_table(slicer, TABLE_CONTEXTS, true);
    slicer_copy_table(slicer, TABLE_TRACKS, true);
    for (context_id id = 1; id < slicer->model->contexts.count; id++)
        if (model_context_site(slicer->model, id)->kind != SITE_LOOP)
            slicer->model->contexts.items[id].iterations = UNKNOWN;
    for (struct series_root root = {0}; store_next_series(slicer->source, &root);) {
        if (root.key.kind == SERIES_WAITS)
            copy_waits(&copier, root.key);
        else if (series_schemas[root.key.kind].owner == TABLE_TRACKS)
            copy_series(&copier, root.key);
    }
    finish_tables(slicer);
    row_index_free(&copier.sample_totals);
    row_index_free(&copier.message_totals);
    row_index_free(&copier.delays);
}
