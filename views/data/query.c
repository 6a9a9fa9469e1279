#include "views/data/query.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/number.h"
#include "base/text.h"
#include "store/evidence.h"
#include "store/quirks.h"
#include "views/text/labels.h"

static bool take_suffix(struct slice *text, const char *suffix)
{
    if (!slice_ends_with(*text, suffix))
        return false;
    text->length -= strlen(suffix);
    *text = slice_trim(*text);
    return true;
}

bool query_parse_time(const struct model *model, const char *text, position *at,
                      struct error *error)
{
    static const struct {
        const char *suffix;
        int scale;
    } units[] = {{"ns", 0}, {"us", 3}, {"\xc2\xb5s", 3}, {"ms", 6}, {"s", 9}};
    const struct overview *overview = &model->overview;
    struct slice number = slice_trim(slice_of(text));
    int64_t time = -1;
    double percent;
    if (take_suffix(&number, "%")) {
        if (number_parse_double(number, &percent) && percent >= 0 && percent <= 100)
            time = (int64_t)((long double)model_time(model, overview->end) * percent / 100);
    } else {
        size_t unit = 0;
        while (unit < COUNT_OF(units) && !take_suffix(&number, units[unit].suffix))
            unit++;
        if (unit < COUNT_OF(units) && !trace_has_real_time(model))
            return error_set(error,
                             "\"%s\" is a time, but this trace's clock is \"%s\"; give a plain "
                             "number or a percentage",
                             text, trace_clock_name(model));
        number_parse_scaled(number, unit < COUNT_OF(units) ? units[unit].scale : 0, &time);
    }
    if (time < 0)
        return error_set(error, "\"%s\" is not a time; give one such as 1.5s, 20ms, 40%% or 1200",
                         text);
    *at = MIN((uint64_t)time, model_time(model, overview->end) + 1) << overview->subtick_bits;
    return true;
}

bool query_set_range(struct query *query, const struct model *model, const char *from,
                     const char *to, struct error *error)
{
    struct interval *range = &query->range;
    if ((from || to) && !trace_has_clock(model))
        return error_set(error, "this trace has no clock, so --from and --to cannot apply");
    if ((from && !query_parse_time(model, from, &range->start, error)) ||
        (to && !query_parse_time(model, to, &range->end, error)))
        return false;
    if (range->start > range->end)
        return error_set(error, "--from %s lies after --to %s", from, to);
    if (model_time(model, range->end) >= model_time(model, model->overview.end))
        range->end = UNKNOWN;
    return true;
}

bool query_limit_duration(struct query *query, const struct model *model, const char *text,
                          bool longer, struct error *error)
{
    position at = 0;
    if (!query_parse_time(model, text, &at, error))
        return false;
    if (longer || at == 0)
        query->calls.least = model_time(model, at) + 1;
    if (!longer)
        query->calls.too_long = MAX(model_time(model, at), 1);
    return true;
}

bool query_set_live_at(struct query *query, const struct model *model, const char *text,
                       struct error *error)
{
    if (strcmp(text, "peak") == 0 || strcmp(text, "end") == 0) {
        query->live_at = strcmp(text, "peak") == 0 ? LIVE_AT_PEAK : LIVE_AT_END;
        return true;
    }
    query->live_at = LIVE_AT_POSITION;
    if (!query_parse_time(model, text, &query->at, error))
        return false;
    /* After all the events of that time. */
    query->at |= (UINT64_C(1) << model->overview.subtick_bits) - 1;
    query->at = MIN(query->at, model->overview.end);
    return true;
}

/* Whether a list such as "0-15,20" holds `number`. `*malformed` is set if it is no such list. */
static bool list_holds(struct slice list, uint64_t number, bool *malformed)
{
    bool found = false;
    do {
        struct slice part = slice_take_until(&list, ',');
        uint64_t low = 0;
        *malformed = *malformed || !slice_take_decimal(&part, &low);
        uint64_t high = low;
        if (slice_take_prefix(&part, "-"))
            *malformed = *malformed || !slice_take_decimal(&part, &high);
        *malformed = *malformed || part.length > 0;
        found = found || (number >= low && number <= high);
    } while (list.length);
    return found;
}

static bool track_matches(const struct model *model, const struct track *track, struct slice text,
                          bool *malformed)
{
    const struct process *process = model_process(model, track->process);
    if (slice_take_prefix(&text, "rank:"))
        return list_holds(text, process->rank, malformed) && process->rank != UNKNOWN;
    if (slice_take_prefix(&text, "gpu:"))
        return list_holds(text, track->device, malformed) && track->kind == TRACK_STREAM;
    if (slice_take_prefix(&text, "host:"))
        return slice_is(text, model_string(model, process->host));
    if (slice_take_prefix(&text, "thread:"))
        return text_matches(model_string(model, track->name), text.data);
    *malformed = true;
    return false;
}

bool query_add_tracks(struct query *query, const struct model *model, const char *text,
                      struct error *error)
{
    if (!query->tracks)
        query->tracks = NEW_ARRAY(bool, model->tracks.count);
    bool malformed = false;
    bool found = false;
    for (track_id id = 1; id < model->tracks.count; id++) {
        const struct track *track = model_track(model, id);
        if (track_matches(model, track, slice_of(text), &malformed) && track->events)
            found = query->tracks[id] = true;
    }
    if (malformed)
        return error_set(error,
                         "\"%s\" is not a choice of tracks; give rank:0-15, host:NAME, gpu:0 or "
                         "thread:NAME",
                         text);
    return found || error_set(error, "this trace has no track that matches %s", text);
}

bool query_set_event(struct query *query, const struct model *model, const char *name,
                     struct error *error)
{
    const string_id wanted = model_find_event(model, slice_of(name));
    struct map listed = {0};
    struct bytes names = {0};
    model_each (const struct sample_total, total, &model->sample_totals) {
        if (event_is_line_time(model, total->event))
            continue;
        if (total->event == wanted)
            query->event = wanted;
        if (!map_get(&listed, total->event))
            bytes_printf(&names, "%s%s", names.length ? ", " : "",
                         model_string(model, total->event));
        map_set(&listed, total->event, 1);
    }
    if (!query->event)
        error_set(error, "this trace has no samples of \"%s\"; it has %s", name,
                  names.length ? bytes_string(&names) : "none at all");
    map_free(&listed);
    bytes_free(&names);
    return query->event != 0;
}

bool query_set_scope(struct query *query, const struct model *model, const char *name,
                     struct error *error)
{
    free(query->scope_sites);
    query->scope_sites = NEW_ARRAY(bool, model->sites.count);
    bool found = false;
    for (site_id id = 1; id < model->sites.count; id++) {
        const struct site *site = model_site(model, id);
        query->scope_sites[id] =
            site->kind < SITE_ASYNC && (strcmp(model_string(model, site->name), name) == 0 ||
                                        strcmp(label_site(model, id).text, name) == 0 ||
                                        strcmp(label_scope(model, id).text, name) == 0);
        found = found || query->scope_sites[id];
    }
    return found || error_set(error, "%s has no scope \"%s\"; `report profile` lists them",
                              model_string(model, model->overview.title), name);
}

bool latencies_parse(const char *text, struct latencies *latencies, struct error *error)
{
    enum {
        LONGEST_LATENCY = 100000
    };
    struct slice rest = slice_of(text);
    bool valid = true;
    latencies->count = 0;
    do {
        uint64_t *cycles = &latencies->cycles[latencies->count++];
        valid = slice_take_decimal(&rest, cycles) && *cycles <= LONGEST_LATENCY;
    } while (valid && latencies->count < MAX_LATENCIES && slice_take_prefix(&rest, ","));
    return (valid && rest.length == 0 && latencies->count > 1) ||
           error_set(error,
                     "--latency takes the cycles of each cache and of memory, such as "
                     "4,14,40,200, not \"%s\"",
                     text);
}

uint64_t query_hash(const struct query *query, const struct model *model)
{
    return hash_slice(
        hash_word(hash_word(1, query->range.start), query->range.end),
        (struct slice){(const char *)query->tracks, query->tracks ? model->tracks.count : 0});
}

bool query_is_ranged(const struct query *query)
{
    return query->range.start > 0 || query->range.end != UNKNOWN;
}

bool query_has_track(const struct query *query, track_id track)
{
    return !query->tracks || query->tracks[track];
}

bool *query_processes(const struct query *query, const struct model *model)
{
    bool *is_chosen = NEW_ARRAY(bool, model->processes.count);
    for (process_id id = 0; id < model->processes.count; id++)
        is_chosen[id] = !query->tracks;
    for (track_id id = 1; query->tracks && id < model->tracks.count; id++)
        is_chosen[model_track(model, id)->process] |= query->tracks[id];
    return is_chosen;
}

void query_free(struct query *query)
{
    free(query->tracks);
    free(query->scope_sites);
    query->tracks = query->scope_sites = NULL;
}
