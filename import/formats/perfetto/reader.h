/* The state that the files of Perfetto's format share. Without protobuf-c, they are empty. */
#ifndef IMPORT_FORMATS_PERFETTO_READER_H
#define IMPORT_FORMATS_PERFETTO_READER_H

#include "base/intern.h"
#include "base/map.h"
#include "import/formats/format.h"

#ifdef HAVE_LIBPROTOBUF_C

#include <messages.pb-c.h>

enum interned_kind {
    INTERNED_NAME,
    INTERNED_ARGUMENT_NAME,
    INTERNED_ARGUMENT_VALUE,
    INTERNED_LOCATION, /* map_key(file, line) */
    INTERNED_KIND_COUNT
};

typedef VEC(uint64_t) track_uuids;

/* The packets of one writer, which may refer to what its earlier ones have defined. */
struct sequence {
    uint32_t id;
    bool has_packets;
    bool is_valid; /* no packet is missing since it last cleared its state */
    struct intern texts;
    struct map interned[INTERNED_KIND_COUNT]; /* by iid: an id in `texts` */
    struct map counter_sums;                  /* by uuid, of incremental counters */
    uint32_t default_clock;
    uint64_t default_track;
    track_uuids default_counters;
    track_uuids default_double_counters;
    /* Older writers describe their thread once, and count microseconds from there. */
    int32_t pid;
    int64_t tid;
    uint64_t microseconds;
};

struct clock_state {
    uint64_t offset; /* from its nanoseconds to those of the trace */
    uint64_t unit;   /* in nanoseconds */
    uint64_t latest; /* in its own units */
    bool is_incremental;
};

struct descriptor {
    uint64_t parent;
    string_id name;
    string_id first_event; /* names a track that has no name */
    bool has_pid;
    bool is_thread;
    bool is_incremental;
    int32_t pid;
    int64_t tid;
    int32_t order;
    int64_t multiplier;
    track_id tracks[TRACK_KIND_COUNT];
};

struct perfetto_reader {
    const struct reading *reading;
    struct sink *sink;
    struct map sequence_of_id; /* index + 1, as are the next two */
    VEC(struct sequence) sequences;
    struct map clock_of_id;
    VEC(struct clock_state) clocks;
    uint32_t trace_clock; /* 0 until it is chosen */
    struct map descriptor_of_uuid;
    VEC(struct descriptor) descriptors;
    struct map uuid_of_thread;
    struct map name_of_pid;
    struct map unread_packets; /* by the number of their field */
    uint64_t unread_fields;    /* of track events */
    struct bytes args;
};

/* A string that may be absent. */
static inline struct slice perfetto_text(const char *text)
{
    return slice_of(text ? text : "");
}

static inline struct slice perfetto_interned(const struct sequence *sequence,
                                             enum interned_kind kind, uint64_t iid)
{
    return intern_key(&sequence->texts, (uint32_t)map_get(&sequence->interned[kind], iid));
}

/* packets.c */

/* Decodes and translates one packet. */
void perfetto_take_packet(struct perfetto_reader *reader, struct slice bytes, bool may_be_packed);

/* Counts what was not read, and releases the sequences. */
void perfetto_finish_packets(struct perfetto_reader *reader);

/* clocks.c */

void perfetto_take_snapshot(struct perfetto_reader *reader, const struct sequence *sequence,
                            const Perfetto__ClockSnapshot *snapshot);

/* Converts a timestamp. Fails if its clock is not defined, or if it is out of range. */
bool perfetto_time(struct perfetto_reader *reader, const struct sequence *sequence, uint32_t clock,
                   uint64_t timestamp, int64_t *time);

/* Puts the trace on the wall clock if a snapshot has that, and releases the clocks. */
void perfetto_finish_clocks(struct perfetto_reader *reader);

/* tracks.c. A descriptor may come after the events of its track. */

/* Valid until the next call of any of these. */
struct descriptor *perfetto_descriptor(struct perfetto_reader *reader, uint64_t uuid);

void perfetto_take_descriptor(struct perfetto_reader *reader,
                              const Perfetto__TrackDescriptor *message);
void perfetto_name_process(struct perfetto_reader *reader,
                           const Perfetto__ProcessDescriptor *message);

/* The uuid of a thread's track, made up if it has none. The name may be NULL. */
uint64_t perfetto_thread(struct perfetto_reader *reader, int32_t pid, int64_t tid,
                         const char *name);

track_id perfetto_track(struct perfetto_reader *reader, uint64_t uuid, enum track_kind kind);

/* Names the tracks and their processes, and releases the descriptors. */
void perfetto_finish_tracks(struct perfetto_reader *reader);

/* events.c */

void perfetto_take_event(struct perfetto_reader *reader, struct sequence *sequence,
                         const Perfetto__TrackEvent *event, int64_t time);

/* arguments.c */

args_id perfetto_arguments(struct perfetto_reader *reader, const struct sequence *sequence,
                           const Perfetto__TrackEvent *event);

#endif
#endif
