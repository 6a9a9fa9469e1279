/* The lines under the timeline's rows, which sum up the range or else the window. */
#include "base/alloc.h"
#include "base/text.h"
#include "store/evidence.h"
#include "views/data/counts.h"
#include "views/data/main_loop.h"
#include "views/data/true_time.h"
#include "views/panes/timeline/timeline.h"
#include "views/reports/profile.h"

enum {
    /* With more, a window's profile would slow each key, so only a range gets one. */
    MOST_CONTEXTS = 1 << 14,
    MOST_TRACKS = 16,
    MOST_WAITS = 1 << 14, /* of a track; past that, every so manyth stands for the rest */
    FEWEST_VISITS = 4,
    NAMED = 8,
    NAME_WIDTH = 24
};

static bool tells_waits(const struct timeline *timeline)
{
    return timeline->model->delays.count && !timeline->in_program_order;
}

static bool tells_scopes(const struct timeline *timeline)
{
    const struct model *model = timeline->model;
    return !timeline->in_program_order &&
           (timeline->view->range.end != UNKNOWN ||
            (trace_has_real_time(model) && model->contexts.count <= MOST_CONTEXTS &&
             timeline->height > 10));
}

int timeline_note_rows(const struct timeline *timeline)
{
    return tells_waits(timeline) + tells_scopes(timeline);
}

static uint64_t length_of(const struct model *model, struct interval when)
{
    return model_time(model, MIN(when.end, model->overview.end)) -
           model_time(model, MIN(when.start, model->overview.end));
}

/* "advection 48%, MPI_Waitall 31%": the self time of the scopes, as shares of the tracks' time. */
static void append_scopes(struct timeline *timeline, const track_id *tracks, size_t count,
                          struct interval when, struct bytes *out)
{
    const struct model *model = timeline->model;
    /* Only samples tell the program's time from that of the probes, and they must be enough. */
    if (true_time_of(model).is_distorted ||
        (true_time_of(model).is_estimated &&
         length_of(model, when) / FEWEST_VISITS < shortest_sampled_visit(model)))
        return;
    struct query query = {.range = when,
                          .tracks = NEW_ARRAY(bool, model->tracks.count),
                          .event = timeline->view->event};
    size_t chosen = 0;
    for (size_t at = 0; at < count; at++)
        chosen += query.tracks[tracks[at]] = !model_track(model, tracks[at])->collector_total;
    struct profile profile = profile_compute(timeline->view->store, &query, false);
    profile_sort_by_self(&profile);
    uint64_t whole = 0;
    vec_each (const struct profile_row, row, &profile.rows)
        whole = count_add(whole, row->timed_self);
    if (!profile.event && !trace_has_probes_in_its_times(model))
        whole = MAX(whole, length_of(model, when) *
                               (timeline_row(timeline)->kind == ROW_DEVICE ? 1 : chosen));
    for (size_t at = 0; whole && at < MIN(profile.rows.count, (size_t)NAMED); at++) {
        const struct profile_row *row = &profile.rows.items[at];
        if (row->timed_self && (at == 0 || row->timed_self >= whole / 100))
            bytes_printf(
                out, "%s%s %s%s", at ? ", " : "",
                label_squeeze(label_scope(model, row->site).text, NAME_WIDTH, timeline->view->utf8)
                    .text,
                row->is_estimate ? "~" : "",
                number_percent(100 * (double)row->timed_self / (double)whole).text);
    }
    vec_free(&profile.rows);
    query_free(&query);
}

struct lateness {
    track_id track;
    uint64_t time;
};

static int compare_lateness(const void *a, const void *b)
{
    const struct lateness *left = a;
    const struct lateness *right = b;
    return FIRST_ORDER(COMPARE(right->time, left->time), COMPARE(left->track, right->track));
}

/* "waits 24% of the time: for rank 17 (80%), rank 3 (12%)". */
static void append_waits(struct timeline *timeline, const track_id *tracks, size_t count,
                         struct interval when, struct bytes *out)
{
    const struct model *model = timeline->model;
    VEC(struct lateness) late = {0};
    vec_extend(&late, model->tracks.count);
    uint64_t whole = 0;
    bool is_estimate = false;
    for (size_t at = 0; at < count * WAITS_UNKNOWN; at++) {
        const enum wait_row row = (enum wait_row)(at % WAITS_UNKNOWN);
        struct series waits =
            store_series(timeline->view->store, SERIES_WAITS, tracks[at / WAITS_UNKNOWN], row);
        const uint64_t first = series_first_from(&waits, when.start);
        const uint64_t end = MAX(series_count_before(&waits, when.end), first);
        /* Blocks of them are taken, since a stride would read every block. */
        const uint64_t weight = (end - first) / MOST_WAITS + 1;
        union item item;
        for (uint64_t index = first; index < end && series_get(&waits, index, &item); index++) {
            const uint64_t time =
                weight * length_of(model, (struct interval){MAX(item.when.start, when.start),
                                                            MIN(item.when.end, when.end)});
            struct lateness *own = &late.items[item.wait.late_track];
            *own = (struct lateness){(track_id)item.wait.late_track, own->time + time};
            whole += time;
            is_estimate |= weight > 1 || row == WAITS_ESTIMATED;
            if ((index - first) % (MOST_WAITS / NAMED) == MOST_WAITS / NAMED - 1)
                index += (weight - 1) * (MOST_WAITS / NAMED);
        }
    }
    vec_sort(&late, compare_lateness);
    if (whole)
        bytes_printf(out, "waits %s%s", is_estimate ? "about " : "",
                     label_time(model, whole / count).text);
    for (size_t at = 0; at < MIN(late.count, (size_t)NAMED) && late.items[at].time > whole / 100;
         at++)
        bytes_printf(out, "%s %s (%s)", at ? "," : (count > 1 ? " each, for" : " for"),
                     late.items[at].track
                         ? timeline_track_label(timeline, late.items[at].track, NAME_WIDTH).text
                         : "unknown tracks",
                     number_percent(100 * (double)late.items[at].time / (double)whole).text);
    vec_free(&late);
}

typedef void (*note_writer)(struct timeline *timeline, const track_id *tracks, size_t count,
                            struct interval when, struct bytes *out);

/* It is about the tracks of the cursor's row, or else the track that was last selected. */
static void draw_note(struct timeline *timeline, struct note *note, note_writer write,
                      const char *lead, struct area line)
{
    const struct timeline_row *row = timeline_row(timeline);
    const struct view *view = timeline->view;
    const bool is_band = row->kind == ROW_BAND || row->kind == ROW_DEVICE;
    const struct band band = is_band ? timeline->bands.items[row->band] : (struct band){.count = 1};
    const track_id *tracks = is_band ? timeline->tracks.items + band.first : &view->selection.track;
    const struct interval when = view->range.end == UNKNOWN ? view->window : view->range;
    const size_t count = MIN(band.count, (size_t)MOST_TRACKS);
    if (note->track != tracks[0] || note->tracks != count ||
        memcmp(&note->when, &when, sizeof when) != 0) {
        note->text.length = 0;
        if (tracks[0])
            write(timeline, tracks, count, when, &note->text);
        *note =
            (struct note){when, store_is_stopped(view->store) ? 0 : tracks[0], count, note->text};
    }
    if (!note->text.length)
        return;
    const struct label name = is_band ? timeline_band_label(timeline, band, NAME_WIDTH)
                                      : timeline_track_label(timeline, tracks[0], NAME_WIDTH);
    const int x = draw_text(
        line, 1, 0, COLOUR_FAINT,
        label_printf("%.32s%s%.48s ", name.text, count < band.count ? ", its first 16," : "", lead)
            .text);
    /* As many whole entries as fit. */
    struct bytes shown = {0};
    bytes_append(&shown, bytes_slice(&note->text));
    for (const char *comma; x + text_width(bytes_string(&shown), view->utf8) > line.width &&
                            (comma = strrchr(shown.data, ','));)
        shown.length = (size_t)(comma - shown.data);
    draw_text(line, x, 0, COLOUR_PLAIN, bytes_string(&shown));
    bytes_free(&shown);
}

void timeline_draw_notes(struct timeline *timeline, struct area area)
{
    const struct interval range = timeline->view->range;
    const struct model *model = timeline->model;
    if (tells_scopes(timeline))
        draw_note(timeline, &timeline->scopes_note, append_scopes,
                  range.end == UNKNOWN
                      ? " in view:"
                      : label_printf(", %.20s to %.20s:",
                                     axis_label(&timeline->axis, model, range.start).text,
                                     axis_label(&timeline->axis, model, range.end).text)
                            .text,
                  area_rows(area, 0, 1));
    if (tells_waits(timeline))
        draw_note(timeline, &timeline->waits_note, append_waits, "",
                  area_rows(area, area.height - 1, 1));
}
