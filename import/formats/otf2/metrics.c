/* Metrics become counters, with their values as they were recorded. */
#include "import/formats/otf2/reader.h"

#ifdef CAN_READ_OTF2

#include <inttypes.h>
#include <math.h>

#include "base/number.h"

static const struct repair_kind unusable = {
    "metric_value_unusable", "metric values have no definition, or are no finite number; dropped"};

/* What the values of a metric describe, which need not be the location that records them. */
static struct slice subject_of(const struct otf_reader *reader,
                               const struct otf_definition *instance)
{
    if (!instance)
        return otf_text(reader, reader->cursor.location->name);
    const uint64_t scope = instance->metric_instance.scope;
    switch (instance->metric_instance.scope_kind) {
    case OTF2_SCOPE_LOCATION:
        return otf_name(reader, OTF_LOCATION, scope);
    case OTF2_SCOPE_LOCATION_GROUP:
        return otf_name(reader, OTF_LOCATION_GROUP, scope);
    case OTF2_SCOPE_SYSTEM_TREE_NODE:
        return otf_name(reader, OTF_NODE, scope);
    default:
        return slice_of("");
    }
}

static track_id counter_of(struct otf_reader *reader, uint64_t key,
                           const struct otf_definition *instance,
                           const struct otf_definition *member)
{
    struct otf_cursor *cursor = &reader->cursor;
    track_id track = (track_id)map_get(&cursor->track_of_metric, key);
    if (track)
        return track;
    const struct label id = label_printf("metric %" PRIu64 " %" PRIx64, cursor->location->id, key);
    track = sink_track(reader->sink, cursor->process, TRACK_COUNTER, slice_of(id.text));
    map_set(&cursor->track_of_metric, key, track);

    const struct slice unit = otf_text(reader, member->metric_member.unit);
    const struct slice subject = subject_of(reader, instance);
    struct bytes *name = &reader->scratch;
    bytes_assign(name, otf_text(reader, member->name));
    if (unit.length && !slice_is(unit, "#"))
        bytes_printf(name, " in %.*s", SLICE_ARGS(unit));
    if (subject.length)
        bytes_printf(name, " (%.*s)", SLICE_ARGS(subject));
    sink_track_at(reader->sink, track)->name = sink_string(reader->sink, bytes_slice(name));
    return track;
}

/* Score-P has a metric such as "HIP Memory" for each allocator that gives no addresses. */
static void note_memory_step(struct otf_reader *reader, const struct otf_definition *instance,
                             struct slice name, struct moment moment, uint64_t level)
{
    if (!instance || !slice_ends_with(name, " Memory") || slice_is(name, "Host Memory"))
        return;
    const struct otf_metric_instance *owner = &instance->metric_instance;
    const uint64_t device = owner->scope_kind == OTF2_SCOPE_LOCATION_GROUP
                                ? otf_device_of(reader, owner->scope)
                                : UNKNOWN;
    const process_id process = reader->cursor.process;
    const struct otf_memory_step step = {
        .time = moment.time,
        .change = level - map_get(&reader->counter_levels, moment.track),
        .space = device == UNKNOWN ? sink_space(reader->sink, process, SPACE_HEAP, name.data)
                                   : sink_space(reader->sink, process, SPACE_DEVICE,
                                                label_printf("gpu:%" PRIu64, device).text),
    };
    map_set(&reader->counter_levels, moment.track, level);
    vec_push(&reader->memory_steps, step);
    reader->memory_steps_sorted = false;
}

static double number_of(OTF2_Type type, OTF2_MetricValue value)
{
    if (type == OTF2_TYPE_DOUBLE)
        return value.floating_point;
    return type == OTF2_TYPE_INT64 ? (double)value.signed_int : (double)value.unsigned_int;
}

static OTF2_CallbackCode on_metric(OTF_EVENT_PARAMETERS, OTF2_MetricRef metric, uint8_t count,
                                   const OTF2_Type *types, const OTF2_MetricValue *values)
{
    struct otf_reader *reader = data;
    struct moment moment = otf_take_record(reader, ticks);
    const struct otf_definition *instance = otf_find(reader, OTF_METRIC_INSTANCE, metric);
    const struct otf_definition *metric_class = otf_find(
        reader, OTF_METRIC_CLASS, instance ? instance->metric_instance.metric_class : metric);
    for (uint8_t at = 0; at < count; at++) {
        const struct otf_definition *member =
            metric_class && at < metric_class->members.count
                ? otf_find(reader, OTF_METRIC_MEMBER, metric_class->members.items[at])
                : NULL;
        const double value =
            member ? number_of(types[at], values[at]) * member->metric_member.scale : NAN;
        if (!member || !isfinite(value)) {
            sink_repair(reader->sink, &unusable, 1);
            continue;
        }
        moment.track = counter_of(reader, map_key(metric, at), instance, member);
        sink_counter(reader->sink, moment, value);
        if (types[at] == OTF2_TYPE_UINT64)
            note_memory_step(reader, instance, otf_text(reader, member->name), moment,
                             values[at].unsigned_int);
    }
    return OTF2_CALLBACK_SUCCESS;
}

void otf_add_metric_callbacks(OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReaderCallbacks_SetMetricCallback(callbacks, on_metric);
}

#endif
