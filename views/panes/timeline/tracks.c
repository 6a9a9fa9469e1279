/* Decides which tracks the timeline shows, and groups them into bands where they do not fit. */
#include <inttypes.h>

#include "base/alloc.h"
#include "store/evidence.h"
#include "views/panes/timeline/timeline.h"

enum {
    /* A band of fewer tracks hides more than it saves. */
    FEWEST_BANDED = 3,
    FEWEST_SUMMED = 4,
    DEFAULT_COLLAPSED_DEPTH = 7,
    /* Past so many, a thread is taken to be as quiet as the last in its place in a process. */
    MOST_SURVEYED = 128,
    /* Tracks, for a band and for a screen of bands. Each costs a query for every depth. */
    FEWEST_SAMPLED = 3,
    MOST_SAMPLED = 16,
    SAMPLED_IN_ALL_BANDS = 100
};

static bool has_markers(const struct timeline *timeline, track_id track)
{
    return timeline_series(timeline, SERIES_MARKERS, track, 0).root.count > 0;
}

static uint32_t sample_rows(const struct timeline *timeline, track_id track)
{
    const bool sampled = timeline_series(timeline, SERIES_SAMPLES, track, 0).root.count > 0;
    return sampled ? model_track(timeline->model, track)->sample_depth : 0;
}

static uint32_t rows_when_expanded(const struct timeline *timeline, track_id id)
{
    const struct track *track = model_track(timeline->model, id);
    if (track->kind == TRACK_COUNTER)
        return track->events > 0;
    return track->depth + sample_rows(timeline, id) + has_markers(timeline, id);
}

static uint64_t rank_of(const struct model *model, track_id track)
{
    return model_process(model, model_track(model, track)->process)->rank;
}

struct label timeline_track_label(const struct timeline *timeline, track_id id, int width)
{
    const struct model *model = timeline->model;
    const struct track *track = model_track(model, id);
    const uint64_t rank = timeline->several_ranks ? rank_of(model, id) : UNKNOWN;
    struct slice name = slice_of(model_string(model, track->name));
    if (track->lane_of)
        return label_printf("+ %s", track->collector_total ? "ranges" : "overlap");
    if (rank != UNKNOWN && timeline->displays[id].is_alone)
        return label_printf("rank %" PRIu64, rank);
    if (!name.length)
        name = slice_of(track->depth ? "thread" : "markers");
    const struct label prefix =
        rank == UNKNOWN ? (struct label){""} : label_printf("r%" PRIu64 " ", rank);
    width -= (int)strlen(prefix.text);
    /* Where room is short, "thread 7 (python)" keeps its number, and "python 7" its name. */
    if (name.length > (size_t)width)
        slice_take_prefix(&name, "thread ");
    if (name.length > (size_t)width && track->kind == TRACK_THREAD)
        name = slice_take_until(&name, ' ');
    return label_printf(
        "%.24s%.64s", prefix.text,
        label_squeeze(label_printf("%.*s", SLICE_ARGS(name)).text, width, timeline->view->utf8)
            .text);
}

struct label timeline_band_label(const struct timeline *timeline, struct band band, int width)
{
    static const char *const kinds[] = {[TIER_WORK] = "tracks",
                                        [TIER_QUIET] = "idle",
                                        [TIER_MARKERS] = "others",
                                        [TIER_COUNTERS] = "counters",
                                        [TIER_TOTALS] = "totals"};
    const track_id first = timeline->tracks.items[band.first];
    const uint64_t from = rank_of(timeline->model, first);
    const uint64_t to =
        rank_of(timeline->model, timeline->tracks.items[band.first + band.count - 1]);
    struct label label;
    if (band.tier == TIER_DEVICES)
        label = timeline->several_ranks
                    ? label_device(timeline->model, first)
                    : label_printf("gpu:%" PRIu32, model_track(timeline->model, first)->device);
    else if (band.tier == TIER_WORK && from != UNKNOWN && to != UNKNOWN && from != to &&
             !timeline->track_sort_keys)
        label = label_printf("rank %" PRIu64 "-%" PRIu64, from, to);
    else
        return label_printf("%zu %s", band.count, kinds[band.tier]);
    struct slice rest = slice_of(label.text);
    return rest.length > (size_t)width && slice_take_prefix(&rest, "rank ")
               ? label_printf("r%s", rest.data)
               : label;
}

size_t timeline_band_sample(const struct timeline *timeline, struct band band)
{
    const size_t share =
        SAMPLED_IN_ALL_BANDS / MIN(timeline->bands.count, (size_t)timeline->track_room);
    return MIN(band.count, MAX(MIN(share, (size_t)MOST_SAMPLED), (size_t)FEWEST_SAMPLED));
}

static bool hardly_computes(struct timeline *timeline, track_id track)
{
    const struct axis whole = axis_over(timeline->bounds, 1);
    struct load load;
    load_paint_track(&timeline->painter, &whole, track, &load);
    return load_percent(timeline->model, &whole, &load, PART_BUSY) < 1;
}

void timeline_survey_tracks(struct timeline *timeline)
{
    const struct model *model = timeline->model;
    struct {
        track_id first;
        uint32_t count;
    } *threads = alloc_zeroed(model->processes.count, sizeof *threads);
    struct map was_quiet = {0}; /* by the place in its process */
    size_t surveyed = 0;
    uint64_t rank = UNKNOWN;
    for (track_id id = 1; id < model->tracks.count; id++) {
        const struct track *track = model_track(model, id);
        if (rank_of(model, id) != UNKNOWN) {
            timeline->several_ranks |= rank != UNKNOWN && rank_of(model, id) != rank;
            rank = rank_of(model, id);
        }
        timeline->deepest = MAX(timeline->deepest + 1, MAX(track->depth, track->sample_depth)) - 1;
        if (track->kind != TRACK_THREAD || track->lane_of ||
            timeline_track_tier(timeline, id) != TIER_WORK)
            continue;
        const uint32_t place = threads[track->process].count++;
        if (place == 0)
            threads[track->process].first = id;
        else if (surveyed++ < MOST_SURVEYED && trace_has_real_time(model))
            map_set(&was_quiet, place, hardly_computes(timeline, id));
        timeline->displays[id].is_quiet = place && map_get(&was_quiet, place);
        if (!timeline->displays[id].is_quiet)
            timeline->displays[threads[track->process].first].is_alone = place == 0;
    }
    map_free(&was_quiet);
    free(threads);
    timeline->painter.depth = MIN(timeline->deepest, (uint32_t)DEFAULT_COLLAPSED_DEPTH);
}

static bool track_passes(struct timeline *timeline, track_id id)
{
    const struct track *track = model_track(timeline->model, id);
    return !timeline->pane->filter.length ||
           pane_shows(timeline->pane, model_string(timeline->model, track->name)) ||
           pane_shows(timeline->pane, label_process(timeline->model, track->process).text);
}

/* A filter narrows only the parts in which it matches something. */
void timeline_list_tracks(struct timeline *timeline)
{
    const struct model *model = timeline->model;
    const struct query query = view_query(timeline->view);
    timeline->tracks.count = timeline->summed.count = timeline->hidden_tracks = 0;
    for (int pass = 0; pass < 2 && timeline->tracks.count == 0; pass++) {
        for (track_id id = 1; id < model->tracks.count; id++) {
            timeline->hidden_tracks += timeline->displays[id].hidden && pass == 0;
            if (query_has_track(&query, id) && !timeline->displays[id].hidden &&
                (model_track(model, id)->depth || rows_when_expanded(timeline, id)) &&
                (pass == 1 || track_passes(timeline, id)))
                vec_push(&timeline->tracks, id);
        }
    }
    timeline_sort_tracks(timeline);
    vec_each (const track_id, id, &timeline->tracks) {
        const struct track *track = model_track(model, *id);
        if (track->kind == TRACK_THREAD && track->depth && !track->lane_of &&
            timeline_track_tier(timeline, *id) <= TIER_WORK)
            vec_push(&timeline->summed, *id);
    }
    if (timeline->summed.count < FEWEST_SUMMED || !trace_has_common_clock(model) ||
        !trace_has_real_time(model))
        timeline->summed.count = 0;
    timeline->summed_on.columns = 0;
}

/* The tracks from `first` on that are of one tier, and of one device. The last tiers count as one.
 */
static struct band run_from(const struct timeline *timeline, size_t first)
{
    const track_id *ids = timeline->tracks.items + first;
    const struct track *leader = model_track(timeline->model, ids[0]);
    struct band run = {first, 1, timeline_track_tier(timeline, ids[0])};
    for (; first + run.count < timeline->tracks.count; run.count++) {
        const struct track *track = model_track(timeline->model, ids[run.count]);
        const enum tier tier = timeline_track_tier(timeline, ids[run.count]);
        if (run.tier >= TIER_MARKERS && tier != run.tier)
            run.tier = TIER_MARKERS;
        else if (tier != run.tier ||
                 (run.tier == TIER_DEVICES &&
                  (track->process != leader->process || track->device != leader->device)))
            break;
    }
    return run;
}

static size_t band_size(const struct timeline *timeline, struct band run, size_t room)
{
    if (run.tier == TIER_PINNED)
        return 1;
    if (run.tier == TIER_DEVICES)
        return run.count;
    if (run.tier == TIER_WORK || run.count == timeline->tracks.count)
        return (run.count + room - 1) / room;
    return run.count >= FEWEST_BANDED ? run.count : 1;
}

static void list_bands(struct timeline *timeline)
{
    const size_t whole = (size_t)timeline->track_room;
    size_t others = 0;
    for (size_t first = 0; first < timeline->tracks.count;) {
        const struct band run = run_from(timeline, first);
        if (run.tier != TIER_WORK && run.count < timeline->tracks.count)
            others += run.count / band_size(timeline, run, whole);
        first += run.count;
    }
    const size_t room = whole - MIN(others, whole / 2);
    timeline->bands.count = 0;
    for (size_t first = 0; first < timeline->tracks.count;) {
        const struct band run = run_from(timeline, first);
        const size_t size = band_size(timeline, run, room);
        /* The first bands are one smaller, so that all rows are used. */
        const size_t smaller = run.tier == TIER_WORK && size > 1 ? size * room - run.count : 0;
        for (size_t at = 0, band = 0; at < run.count; band++) {
            const size_t count = MIN(size - (band < smaller), run.count - at);
            vec_push(&timeline->bands, (struct band){first + at, count, run.tier});
            at += count;
        }
        first += run.count;
    }
}

static uint32_t previewed_depths(const struct timeline *timeline, track_id id)
{
    const uint32_t depth = model_track(timeline->model, id)->depth;
    return depth ? depth : sample_rows(timeline, id);
}

static bool can_expand(const struct timeline *timeline, const struct band *band)
{
    return band->tier <= TIER_WORK && band->count == 1 &&
           rows_when_expanded(timeline, timeline->tracks.items[band->first]) > 1;
}

/* The rows that are left go to the streams of the devices, and then evenly to the threads. */
void timeline_choose_expanded(struct timeline *timeline)
{
    list_bands(timeline);
    uint32_t left = (uint32_t)timeline->track_room -
                    (uint32_t)MIN(timeline->bands.count, (size_t)timeline->track_room);
    uint32_t threads = 0;
    size_t streams = 0;
    size_t working = 0;
    vec_each (const struct band, band, &timeline->bands) {
        threads += can_expand(timeline, band);
        streams += band->tier == TIER_DEVICES && band->count > 1 ? band->count : 0;
        working += band->tier <= TIER_DEVICES;
    }
    const bool shows_streams = streams <= (threads ? left * 2 / 3 : left);
    left -= shows_streams ? (uint32_t)streams : 0;
    vec_each (const struct band, band, &timeline->bands) {
        for (size_t at = band->first; at < band->first + band->count; at++) {
            struct track_display *display = &timeline->displays[timeline->tracks.items[at]];
            display->expanded = working == 1 && band->tier <= TIER_DEVICES && band->count == 1;
            display->ungrouped = band->tier == TIER_DEVICES &&
                                 (display->expanded || (shows_streams && band->count > 1));
            display->preview = 0;
        }
        const track_id id = timeline->tracks.items[band->first];
        if (!threads || !can_expand(timeline, band) || working == 1)
            continue;
        const uint32_t share = left / threads >= 2 ? left / threads : left;
        const uint32_t needed = rows_when_expanded(timeline, id) - 1;
        timeline->displays[id].expanded = needed <= share;
        timeline->displays[id].preview =
            needed <= share ? 0 : MIN(share, previewed_depths(timeline, id));
        left -= MIN(needed, share);
        threads--;
    }
}

/* A preview leaves out the outer visits that fill most of the window, such as main's. */
static uint32_t first_previewed(const struct timeline *timeline, track_id id)
{
    const struct interval window = timeline->view->window;
    const uint64_t half = (window.end - window.start) / 2;
    const uint32_t last = previewed_depths(timeline, id) - timeline->displays[id].preview;
    for (uint32_t depth = 0; depth < last; depth++) {
        const struct visit visit =
            timeline_innermost(timeline, id, depth, window.start + half, (struct interval){0});
        if (visit.kind == SERIES_SAMPLES)
            return last / 2;
        if (!visit.found || visit.depth < depth ||
            visit.span.when.end - visit.span.when.start < half)
            return depth;
    }
    return last;
}

static void add_track_rows(struct timeline *timeline, track_id id, size_t band)
{
    const struct track *track = model_track(timeline->model, id);
    const struct track_display *display = &timeline->displays[id];
    struct timeline_row row = {.track = id, .band = band};
    const bool has_work = track->depth || sample_rows(timeline, id);
    if (track->kind == TRACK_COUNTER || (!display->expanded && has_work)) {
        row.kind = track->kind == TRACK_COUNTER ? ROW_COUNTER : ROW_COLLAPSED;
        vec_push(&timeline->rows, row);
        row.kind = track->depth ? ROW_SPANS : ROW_SAMPLES;
        row.depth = display->preview ? first_previewed(timeline, id) : 0;
        for (row.line = 1; row.line <= display->preview; row.line++, row.depth++)
            vec_push(&timeline->rows, row);
        return;
    }
    const struct {
        enum row_kind kind;
        uint32_t count;
    } parts[] = {{ROW_SPANS, track->depth},
                 {ROW_SAMPLES, sample_rows(timeline, id)},
                 {ROW_MARKERS, has_markers(timeline, id)}};
    for (size_t part = 0; part < COUNT_OF(parts); part++) {
        row.kind = parts[part].kind;
        for (row.depth = 0; row.depth < parts[part].count; row.depth++, row.line++)
            vec_push(&timeline->rows, row);
    }
}

void timeline_add_track_rows(struct timeline *timeline)
{
    list_bands(timeline);
    for (size_t index = 0; index < timeline->bands.count; index++) {
        const struct band band = timeline->bands.items[index];
        const track_id *tracks = timeline->tracks.items + band.first;
        const bool is_device = band.tier == TIER_DEVICES;
        bool opened = band.count == 1 && !is_device;
        for (size_t at = 0; at < band.count; at++)
            opened = opened || timeline->displays[tracks[at]].ungrouped;
        if (!opened || is_device)
            vec_push(&timeline->rows, (struct timeline_row){is_device ? ROW_DEVICE : ROW_BAND,
                                                            tracks[0], .band = index});
        for (size_t at = 0; opened && at < band.count; at++)
            add_track_rows(timeline, tracks[at], index);
        if (band.tier == TIER_PINNED)
            timeline->pinned_rows = timeline->rows.count - timeline->first_track_row;
    }
}
