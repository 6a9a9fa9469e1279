/* Packets, and the state that each sequence of them builds up. */
#include "import/formats/perfetto/reader.h"

#ifdef HAVE_LIBPROTOBUF_C

#include <zlib.h>
#include <zstd.h>

#include "base/alloc.h"
#include "base/number.h"
#include "import/formats/common/protobuf_head.h"

enum {
    STATE_CLEARED = 1,
    NEEDS_STATE = 2,
    NS_IN_MICROSECOND = 1000,
    LARGEST_UNPACKED = 4 * INPUT_LONGEST_RECORD
};

static const struct repair_kind damaged = {"damaged_packets", "packets cannot be decoded; dropped"};
static const struct repair_kind gap = {
    "packets_lost", "gaps are where the tracer lost packets, as when its buffer was full"};
static const struct repair_kind stateless = {
    "packets_without_state", "events need definitions that were lost before them; dropped"};
static const struct repair_kind timeless = {
    "event_without_time", "events have no time on a clock that the trace defines; dropped"};

static struct sequence *sequence_of(struct perfetto_reader *reader, uint32_t id)
{
    if (!map_get(&reader->sequence_of_id, id)) {
        vec_push(&reader->sequences, (struct sequence){.id = id});
        map_set(&reader->sequence_of_id, id, reader->sequences.count);
    }
    return &reader->sequences.items[map_get(&reader->sequence_of_id, id) - 1];
}

static void clear_state(struct sequence *sequence)
{
    intern_free(&sequence->texts);
    for (enum interned_kind kind = 0; kind < INTERNED_KIND_COUNT; kind++)
        map_free(&sequence->interned[kind]);
    map_free(&sequence->counter_sums);
    vec_free(&sequence->default_counters);
    vec_free(&sequence->default_double_counters);
    *sequence = (struct sequence){
        .id = sequence->id, .is_valid = true, .pid = sequence->pid, .tid = sequence->tid};
}

static void intern_strings(struct sequence *sequence, enum interned_kind kind,
                           Perfetto__InternedString *const *strings, size_t count)
{
    for (size_t at = 0; at < count; at++)
        map_set(&sequence->interned[kind], strings[at]->iid,
                intern_add(&sequence->texts, perfetto_text(strings[at]->text)));
}

static void take_interned(struct sink *sink, struct sequence *sequence,
                          const Perfetto__InternedData *data)
{
    intern_strings(sequence, INTERNED_NAME, data->event_names, data->n_event_names);
    intern_strings(sequence, INTERNED_ARGUMENT_NAME, data->debug_annotation_names,
                   data->n_debug_annotation_names);
    intern_strings(sequence, INTERNED_ARGUMENT_VALUE, data->debug_annotation_string_values,
                   data->n_debug_annotation_string_values);
    for (size_t at = 0; at < data->n_source_locations; at++) {
        const Perfetto__SourceLocation *location = data->source_locations[at];
        map_set(
            &sequence->interned[INTERNED_LOCATION], location->iid,
            map_key(sink_string(sink, perfetto_text(location->file_name)), location->line_number));
    }
}

static void take_defaults(struct sequence *sequence, const Perfetto__PacketDefaults *defaults)
{
    const Perfetto__TrackEvent *event = defaults->track_event_defaults;
    sequence->default_clock = defaults->timestamp_clock_id;
    sequence->default_track = event ? event->track_uuid : 0;
    sequence->default_counters.count = sequence->default_double_counters.count = 0;
    for (size_t at = 0; event && at < event->n_extra_counter_track_uuids; at++)
        vec_push(&sequence->default_counters, event->extra_counter_track_uuids[at]);
    for (size_t at = 0; event && at < event->n_extra_double_counter_track_uuids; at++)
        vec_push(&sequence->default_double_counters, event->extra_double_counter_track_uuids[at]);
}

static void take_thread(struct perfetto_reader *reader, struct sequence *sequence,
                        const Perfetto__ThreadDescriptor *thread)
{
    sequence->pid = thread->pid;
    sequence->tid = thread->tid;
    sequence->microseconds = (uint64_t)thread->reference_timestamp_us;
    perfetto_thread(reader, thread->pid, thread->tid, thread->thread_name);
}

static void take_definitions(struct perfetto_reader *reader, struct sequence *sequence,
                             const Perfetto__TracePacket *packet)
{
    /* A sequence's first packet always says that the one before it is missing. */
    if (packet->previous_packet_dropped) {
        sink_repair(reader->sink, &gap, sequence->has_packets);
        sequence->is_valid = false;
    }
    if (packet->incremental_state_cleared || (packet->sequence_flags & STATE_CLEARED))
        clear_state(sequence);
    sequence->has_packets = true;
    if (packet->trace_packet_defaults)
        take_defaults(sequence, packet->trace_packet_defaults);
    if (packet->interned_data)
        take_interned(reader->sink, sequence, packet->interned_data);
    if (packet->clock_snapshot)
        perfetto_take_snapshot(reader, sequence, packet->clock_snapshot);
    if (packet->track_descriptor)
        perfetto_take_descriptor(reader, packet->track_descriptor);
    if (packet->process_descriptor)
        perfetto_name_process(reader, packet->process_descriptor);
    if (packet->thread_descriptor)
        take_thread(reader, sequence, packet->thread_descriptor);
}

/* Any packet's timestamp moves an incremental clock on. */
static bool time_of(struct perfetto_reader *reader, struct sequence *sequence,
                    const Perfetto__TracePacket *packet, int64_t *time)
{
    enum {
        MONOTONIC = 3
    };
    const Perfetto__TrackEvent *event = packet->track_event;
    if (event && (event->has_timestamp_delta_us || event->has_timestamp_absolute_us)) {
        sequence->microseconds += (uint64_t)event->timestamp_delta_us;
        const uint64_t microseconds = event->has_timestamp_delta_us
                                          ? sequence->microseconds
                                          : (uint64_t)event->timestamp_absolute_us;
        return perfetto_time(reader, sequence, MONOTONIC, microseconds * NS_IN_MICROSECOND, time);
    }
    const uint32_t clock =
        packet->has_timestamp_clock_id ? packet->timestamp_clock_id : sequence->default_clock;
    return packet->has_timestamp && (event || clock) &&
           perfetto_time(reader, sequence, clock, packet->timestamp, time);
}

/* Returns false if the data is damaged, or too large. */
static bool unpack(const Perfetto__TracePacket *packet, struct bytes *out)
{
    for (size_t room = 1 << 20; room <= LARGEST_UNPACKED; room *= 4) {
        const ProtobufCBinaryData *deflated = &packet->compressed_packets;
        const ProtobufCBinaryData *of_zstd = &packet->zstd_compressed_packets;
        uLongf size = room;
        char *place = bytes_reserve(out, room);
        if (of_zstd->len)
            size = ZSTD_decompress(place, room, of_zstd->data, of_zstd->len);
        if (of_zstd->len
                ? !ZSTD_isError(size)
                : uncompress((Bytef *)place, &size, deflated->data, deflated->len) == Z_OK) {
            out->length = size;
            return true;
        }
    }
    return false;
}

static void take_packed(struct perfetto_reader *reader, const Perfetto__TracePacket *packet)
{
    struct bytes packets = {0};
    const bool is_sound = unpack(packet, &packets);
    struct slice rest = bytes_slice(&packets);
    for (struct protobuf_field field; protobuf_take_field(&rest, &field);)
        perfetto_take_packet(reader, field.content, false);
    sink_repair(reader->sink, &damaged, !is_sound || rest.length);
    bytes_free(&packets);
}

static void count_unread(struct perfetto_reader *reader, const ProtobufCMessage *packet)
{
    /* These describe the tracer, its writers or the system, and are no events. */
    static const uint8_t metadata[] = {2,  3,  33,  34,  35,  36,  45,  46,  47, 48,
                                       51, 61, 64,  67,  69,  72,  79,  82,  87, 89,
                                       90, 98, 107, 109, 113, 124, 126, 128, 134};
    for (unsigned at = 0; at < packet->n_unknown_fields; at++) {
        const uint32_t number = MIN(packet->unknown_fields[at].tag, (uint32_t)UINT8_MAX);
        if (!memchr(metadata, (int)number, sizeof metadata))
            map_set(&reader->unread_packets, number, map_get(&reader->unread_packets, number) + 1);
    }
}

void perfetto_take_packet(struct perfetto_reader *reader, struct slice bytes, bool may_be_packed)
{
    Perfetto__TracePacket *packet =
        perfetto__trace_packet__unpack(NULL, bytes.length, (const uint8_t *)bytes.data);
    const bool is_packed =
        packet && (packet->compressed_packets.len || packet->zstd_compressed_packets.len);
    if (!packet || (is_packed && !may_be_packed)) {
        sink_repair(reader->sink, &damaged, 1);
    } else if (is_packed) {
        take_packed(reader, packet);
    } else {
        struct sequence *sequence = sequence_of(reader, packet->trusted_packet_sequence_id);
        sink_count_records(reader->sink, 1);
        count_unread(reader, &packet->base);
        take_definitions(reader, sequence, packet);
        int64_t time;
        const bool has_time = time_of(reader, sequence, packet, &time);
        const bool has_state = sequence->is_valid || !(packet->sequence_flags & NEEDS_STATE);
        if (packet->track_event && has_time && has_state)
            perfetto_take_event(reader, sequence, packet->track_event, time);
        else if (packet->track_event)
            sink_repair(reader->sink, has_state ? &timeless : &stateless, 1);
    }
    perfetto__trace_packet__free_unpacked(packet, NULL);
}

void perfetto_finish_packets(struct perfetto_reader *reader)
{
    static const char *const names[UINT8_MAX + 1] = {
        [1] = "ftrace_events",      [5] = "chrome_events",
        [7] = "sys_stats",          [9] = "process_stats",
        [37] = "profile_packet",    [39] = "android_log",
        [52] = "gpu_counter_event", [53] = "gpu_render_stage_event",
        [66] = "perf_sample",       [54] = "streaming_profile_packet",
        [135] = "stack_sample",     [UINT8_MAX] = "extensions",
    };
    for (unsigned number = 0; number < COUNT_OF(names); number++) {
        const struct label other = label_printf("TracePacket's field %u", number);
        reading_note_unread(reader->reading, slice_of(names[number] ? names[number] : other.text),
                            map_get(&reader->unread_packets, number));
    }
    reading_note_unread(reader->reading, slice_of("TrackEvent's typed arguments and call stacks"),
                        reader->unread_fields);
    vec_each (struct sequence, sequence, &reader->sequences)
        clear_state(sequence);
    vec_free(&reader->sequences);
    map_free(&reader->sequence_of_id);
    map_free(&reader->unread_packets);
}

#endif
