/* Track events. Those without a type have a phase of Chrome's JSON format instead. */
#include "import/formats/perfetto/reader.h"

#ifdef HAVE_LIBPROTOBUF_C

#include <math.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "store/items.h"

enum {
    NS_IN_MICROSECOND = 1000,
    FLOW_IN = 1,
    FLOW_OUT = 2
};

/* An event with what it has by default. */
struct event {
    const Perfetto__TrackEvent *message;
    const Perfetto__LegacyEvent *legacy; /* never NULL */
    struct sequence *sequence;
    int32_t pid;
    uint64_t uuid;
    int64_t time;
};

static uint64_t uuid_of(struct perfetto_reader *reader, const struct event *event)
{
    const struct sequence *sequence = event->sequence;
    const Perfetto__LegacyEvent *legacy = event->legacy;
    const uint64_t uuid =
        event->message->has_track_uuid ? event->message->track_uuid : sequence->default_track;
    const bool is_on_thread = sequence->tid && (!event->message->has_track_uuid || legacy->phase);
    if (legacy->has_tid_override || (!uuid && is_on_thread))
        return perfetto_thread(reader, event->pid,
                               legacy->has_tid_override ? legacy->tid_override : sequence->tid,
                               NULL);
    return uuid;
}

static struct moment moment_on(struct perfetto_reader *reader, const struct event *event,
                               enum track_kind kind)
{
    return (struct moment){.track = perfetto_track(reader, event->uuid, kind), .time = event->time};
}

static struct slice name_of(const struct event *event)
{
    const uint64_t iid =
        event->message->name_iid ? event->message->name_iid : event->legacy->name_iid;
    return iid ? perfetto_interned(event->sequence, INTERNED_NAME, iid)
               : perfetto_text(event->message->name);
}

static struct sink_scope scope_of(struct perfetto_reader *reader, const struct event *event,
                                  enum site_kind kind)
{
    const struct slice name = name_of(event);
    const Perfetto__SourceLocation *location = event->message->source_location;
    const uint64_t place =
        location ? map_key(sink_string(reader->sink, perfetto_text(location->file_name)),
                           location->line_number)
                 : map_get(&event->sequence->interned[INTERNED_LOCATION],
                           event->message->source_location_iid);
    const struct site site = {
        .kind = kind,
        .name = sink_string(reader->sink, name.length ? name : slice_of("(unnamed)")),
        .file = (string_id)(place >> 32),
        .line = (uint32_t)place,
    };
    struct descriptor *track = perfetto_descriptor(reader, event->uuid);
    track->first_event = track->first_event ? track->first_event : site.name;
    return (struct sink_scope){.site = sink_site(reader->sink, &site, 0),
                               .args = perfetto_arguments(reader, event->sequence, event->message)};
}

static void count(struct perfetto_reader *reader, const struct event *event, uint64_t uuid,
                  double value)
{
    const struct descriptor *counter = perfetto_descriptor(reader, uuid);
    value *= (double)counter->multiplier;
    if (counter->is_incremental) {
        const uint64_t sum = map_get(&event->sequence->counter_sums, uuid);
        value += sum ? level_to_double(sum) : 0;
        map_set(&event->sequence->counter_sums, uuid, level_from_double(value));
    }
    const struct moment moment = {perfetto_track(reader, uuid, TRACK_COUNTER), 0, event->time};
    if (isfinite(value))
        sink_counter(reader->sink, moment, value);
}

static void take_extra_counters(struct perfetto_reader *reader, const struct event *event)
{
    const Perfetto__TrackEvent *message = event->message;
    track_uuids uuids = {message->extra_counter_track_uuids, message->n_extra_counter_track_uuids,
                         0};
    uuids = uuids.count ? uuids : event->sequence->default_counters;
    for (size_t at = 0; at < MIN(uuids.count, message->n_extra_counter_values); at++)
        count(reader, event, uuids.items[at], (double)message->extra_counter_values[at]);

    uuids = (track_uuids){message->extra_double_counter_track_uuids,
                          message->n_extra_double_counter_track_uuids, 0};
    uuids = uuids.count ? uuids : event->sequence->default_double_counters;
    for (size_t at = 0; at < MIN(uuids.count, message->n_extra_double_counter_values); at++)
        count(reader, event, uuids.items[at], message->extra_double_counter_values[at]);
}

static void add_flows(struct perfetto_reader *reader, const struct event *event,
                      const uint64_t *ids, size_t id_count, enum flow_step step)
{
    for (size_t at = 0; at < id_count; at++)
        sink_flow(reader->sink, moment_on(reader, event, TRACK_THREAD), ids[at], step);
}

static void take_flows(struct perfetto_reader *reader, const struct event *event)
{
    const Perfetto__TrackEvent *message = event->message;
    add_flows(reader, event, message->flow_ids, message->n_flow_ids, FLOW_START_OR_THROUGH);
    add_flows(reader, event, message->flow_ids_old, message->n_flow_ids_old, FLOW_START_OR_THROUGH);
    add_flows(reader, event, message->terminating_flow_ids, message->n_terminating_flow_ids,
              FLOW_FINISH);
    add_flows(reader, event, message->terminating_flow_ids_old, message->n_terminating_flow_ids_old,
              FLOW_FINISH);
    const uint32_t direction = event->legacy->flow_direction;
    const enum flow_step onward = direction & FLOW_IN ? FLOW_THROUGH : FLOW_START;
    add_flows(reader, event, &event->legacy->bind_id, direction != 0,
              direction & FLOW_OUT ? onward : FLOW_BRANCH);
}

static uint64_t legacy_id(const struct event *event)
{
    const Perfetto__LegacyEvent *legacy = event->legacy;
    return hash_word(hash_word(1, legacy->has_local_id ? (uint64_t)event->pid : 0),
                     legacy->unscoped_id | legacy->local_id | legacy->global_id);
}

static void take_scope(struct perfetto_reader *reader, const struct event *event, int32_t phase)
{
    const struct moment moment = moment_on(reader, event, TRACK_THREAD);
    if (phase == 'E') {
        const struct sink_scope exit = {
            .args = perfetto_arguments(reader, event->sequence, event->message)};
        sink_exit(reader->sink, moment, &exit);
        return;
    }
    const struct sink_scope scope = scope_of(reader, event, SITE_FUNCTION);
    const int64_t longest = (SINK_TIME_LIMIT - MAX(moment.time, 0)) / NS_IN_MICROSECOND;
    const int64_t length = event->legacy->duration_us;
    if (phase == 'B')
        sink_enter(reader->sink, moment, &scope);
    else
        sink_span(reader->sink, moment,
                  moment.time + (length > 0 && length < longest ? length * NS_IN_MICROSECOND : 0),
                  &scope);
}

static void take_async(struct perfetto_reader *reader, const struct event *event, bool begins)
{
    const struct sink_scope scope = scope_of(reader, event, SITE_ASYNC);
    (begins ? sink_async_begin : sink_async_end)(
        reader->sink, moment_on(reader, event, TRACK_ASYNC), legacy_id(event), &scope);
}

static void take_phase(struct perfetto_reader *reader, const struct event *event, int32_t phase)
{
    const Perfetto__TrackEvent *message = event->message;
    const uint64_t id = legacy_id(event);
    const enum flow_step finish =
        event->legacy->bind_to_enclosing ? FLOW_FINISH : FLOW_FINISH_AT_NEXT_SCOPE;
    if (phase == 'B' || phase == 'E' || phase == 'X') {
        take_scope(reader, event, phase);
    } else if (phase > 0 && phase <= 'z' && strchr("iIRnTp", phase)) {
        const struct sink_scope scope = scope_of(reader, event, SITE_MARKER);
        sink_marker(reader->sink, moment_on(reader, event, TRACK_THREAD), &scope);
    } else if (phase == 'b' || phase == 'S' || phase == 'e' || phase == 'F') {
        take_async(reader, event, phase == 'b' || phase == 'S');
    } else if (phase == 's' || phase == 't' || phase == 'f') {
        add_flows(reader, event, &id, 1,
                  phase == 's'   ? FLOW_START
                  : phase == 't' ? FLOW_THROUGH
                                 : finish);
    } else if (phase == 'C' && message->type) {
        count(reader, event, event->uuid,
              message->has_double_counter_value ? message->double_counter_value
                                                : (double)message->counter_value);
    } else {
        sink_repair(reader->sink, &unknown_event_repair, 1);
    }
}

void perfetto_take_event(struct perfetto_reader *reader, struct sequence *sequence,
                         const Perfetto__TrackEvent *message, int64_t time)
{
    static const Perfetto__LegacyEvent no_legacy = PERFETTO__LEGACY_EVENT__INIT;
    static const char phase_of_type[] = {0, 'B', 'E', 'i', 'C'};
    /* Categories, correlation ids, and a thread's processor time in its older forms. */
    static const uint8_t passed_over[] = {2, 3, 8, 17, 20, 22, 52, 53, 54};
    struct event event = {
        .message = message,
        .legacy = message->legacy_event ? message->legacy_event : &no_legacy,
        .sequence = sequence,
        .time = time,
    };
    event.pid = event.legacy->has_pid_override ? event.legacy->pid_override : sequence->pid;
    event.uuid = uuid_of(reader, &event);
    const int32_t typed =
        message->type < COUNT_OF(phase_of_type) ? phase_of_type[message->type] : 0;
    take_phase(reader, &event, message->type ? typed : event.legacy->phase);
    take_flows(reader, &event);
    take_extra_counters(reader, &event);
    for (unsigned at = 0; at < message->base.n_unknown_fields; at++)
        reader->unread_fields +=
            !memchr(passed_over, (int)MIN(message->base.unknown_fields[at].tag, UINT8_MAX),
                    sizeof passed_over);
}

#endif
