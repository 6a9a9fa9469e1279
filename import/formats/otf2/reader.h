/*
 * The state that the files of the OTF2 format share. Their prefix is otf_, because libotf2 has
 * otf2_ for its own internals. Without a usable libotf2, they are all empty.
 */
#ifndef IMPORT_FORMATS_OTF2_READER_H
#define IMPORT_FORMATS_OTF2_READER_H

#include "base/map.h"
#include "import/analysis/clocks/alignment.h"
#include "import/formats/format.h"

#ifdef HAVE_OTF2
#include <otf2/otf2.h>
#if OTF2_VERSION_MAJOR >= 3
#define CAN_READ_OTF2
#endif
#endif

#ifdef CAN_READ_OTF2

/* Definitions come in any order and with sparse ids, so they refer to each other by those ids. */
enum otf_definition_kind {
    OTF_STRING,
    OTF_ATTRIBUTE,
    OTF_PARAMETER,
    OTF_NODE,
    OTF_LOCATION_GROUP,
    OTF_LOCATION,
    OTF_REGION,
    OTF_COMM_LOCATIONS, /* by paradigm */
    OTF_COMM_GROUP,
    OTF_COMMUNICATOR,
    OTF_WINDOW,
    OTF_METRIC_MEMBER,
    OTF_METRIC_CLASS,
    OTF_METRIC_INSTANCE,
    OTF_CALLING_CONTEXT,
    OTF_SAMPLE_SOURCE,
    OTF_DEFINITION_KIND_COUNT
};

struct otf_node {
    OTF2_StringRef class_name;
    OTF2_SystemTreeNodeRef parent;
    bool shares_memory;
};

struct otf_location_group {
    OTF2_LocationGroupType type;
    OTF2_SystemTreeNodeRef node;
    OTF2_LocationGroupRef creator;
};

struct otf_location {
    OTF2_LocationType type;
    OTF2_LocationGroupRef group;
    uint64_t declared_events; /* EZTrace's count is wrong, but not 0 */
    process_id process;
};

struct otf_region {
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
    OTF2_StringRef file;
    uint32_t line;
    site_id sites[2]; /* on a thread and on a stream, once it is entered there */
};

struct otf_group {
    OTF2_GroupType type;
    OTF2_Paradigm paradigm;
    bool ranks_are_global;
};

struct otf_communicator {
    OTF2_GroupRef group;
    OTF2_GroupRef other_group; /* of an inter-communicator */
};

struct otf_metric_member {
    OTF2_StringRef unit;
    double scale;
};

struct otf_metric_instance {
    OTF2_MetricRef metric_class;
    OTF2_MetricScope scope_kind;
    uint64_t scope;
};

struct otf_calling_context {
    OTF2_RegionRef region;
    OTF2_CallingContextRef parent;
    context_id stack; /* once it is sampled */
};

struct otf_definition {
    enum otf_definition_kind kind;
    uint64_t id;
    OTF2_StringRef name;
    VEC(uint64_t) members; /* of a group or a metric class */
    union {
        uint32_t text; /* of a string, in `texts` */
        struct otf_node node;
        struct otf_location_group location_group;
        struct otf_location location;
        struct otf_region region;
        struct otf_group group;
        struct otf_communicator communicator;
        OTF2_CommRef window; /* the communicator of one */
        struct otf_metric_member metric_member;
        struct otf_metric_instance metric_instance;
        struct otf_calling_context calling_context;
    };
};

struct otf_definitions {
    VEC(struct otf_definition) all;
    struct map row_of_id[OTF_DEFINITION_KIND_COUNT]; /* row + 1 */
    struct intern texts;
    uint64_t ticks_per_second;
    uint64_t first_tick;
};

/* What the attributes of an allocator's call say. Those that it lacks are UNKNOWN. */
struct otf_allocator_call {
    uint64_t size;
    uint64_t count;
    uint64_t argument;
    uint64_t result;
    uint64_t freed_size;
};

/* A region that the current location is in. */
struct otf_call {
    site_id site;
    int64_t start;
    size_t args_start; /* in the location's `args` */
    bool sent;         /* a message was recorded in it */
    struct otf_allocator_call allocator;
};

/* A step of a metric that counts the bytes in use, which shows where a call allocated. */
struct otf_memory_step {
    int64_t time;
    uint64_t change; /* a fall wraps around */
    space_id space;
};

/* The location that is being read. */
struct otf_cursor {
    const struct otf_definition *location;
    process_id process;
    track_id track;
    VEC(struct otf_call) calls;
    struct bytes args; /* of the open calls, outermost first */
    bool in_collective;
    int64_t collective_start;
    site_id copy;                     /* that a stream has begun, or 0 */
    struct map track_of_metric;       /* by metric and index of the member */
    struct map peers_of_communicator; /* the id + 1 of its remote group */
};

struct otf_reader {
    struct sink *sink;
    struct error *error;
    struct otf_definitions definitions;
    bool from_eztrace;
    size_t rank_count;
    struct otf_cursor cursor;
    uint64_t records_taken;
    uint64_t unrecorded_sends;
    bool time_out_of_range;
    bool has_command;
    struct map counter_levels;                /* by track: the last value of a memory metric */
    VEC(struct otf_memory_step) memory_steps; /* of the current process */
    bool memory_steps_sorted;
    struct alignment alignment;
    process_id aligned_process; /* of the last sync event in it */
    struct bytes scratch;
};

/* definitions.c */

/* Reads the global definitions. */
OTF2_ErrorCode otf_read_definitions(OTF2_Reader *library, struct otf_definitions *definitions);
void otf_free_definitions(struct otf_definitions *definitions);

/* The definition with that id, or NULL. */
struct otf_definition *otf_find(const struct otf_reader *reader, enum otf_definition_kind kind,
                                uint64_t id);

/* The text of a string, and the name of a definition; each is empty if there is none. */
struct slice otf_text(const struct otf_reader *reader, OTF2_StringRef string);
struct slice otf_name(const struct otf_reader *reader, enum otf_definition_kind kind, uint64_t id);

/* tracks.c */

/* Gives every location its process, and those their names, hosts and ranks. */
void otf_define_processes(struct otf_reader *reader);

/* Defines the track of a location. */
track_id otf_track_of(struct otf_reader *reader, const struct otf_definition *location);

/* The number of the GPU that a location group stands for, or UNKNOWN if it is no GPU context. */
uint64_t otf_device_of(const struct otf_reader *reader, uint64_t location_group);

/* regions.c */

/* The site of a region on the current track. */
site_id otf_site_of(struct otf_reader *reader, OTF2_RegionRef region);

/* The stack of a calling context. */
context_id otf_stack_of(struct otf_reader *reader, OTF2_CallingContextRef context);

/* events.c */

/* The parameters that every callback for an event starts with. `data` is the reader. */
#define OTF_EVENT_PARAMETERS                                                 \
    OTF2_LocationRef location __attribute__((unused)), OTF2_TimeStamp ticks, \
        uint64_t index __attribute__((unused)), void *data,                  \
        OTF2_AttributeList *attributes __attribute__((unused))

/* The callbacks for every record that is translated. They take the reader as their user data. */
OTF2_EvtReaderCallbacks *otf_new_event_callbacks(void);

/* Counts a record as translated, and returns its moment on the current track. */
struct moment otf_take_record(struct otf_reader *reader, OTF2_TimeStamp ticks);

/* messages.c and metrics.c */

void otf_add_message_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void otf_add_metric_callbacks(OTF2_EvtReaderCallbacks *callbacks);

/* Notes a call that has ended, in case it should have recorded a message and did not. */
void otf_check_send_call(struct otf_reader *reader, const struct otf_call *call);

/* Warns of all such calls. */
void otf_warn_of_unrecorded_sends(struct otf_reader *reader, const char *archive);

/* The location that has a rank in a communicator, or NULL. */
const struct otf_definition *otf_peer(struct otf_reader *reader, OTF2_CommRef communicator,
                                      uint64_t rank);

/* gpu.c */

void otf_add_copy_callbacks(OTF2_EvtReaderCallbacks *callbacks);

/* Links the innermost call to its kernel, or the reverse, by the "callsite id" that both have. */
void otf_link_launch(struct otf_reader *reader, uint64_t callsite);

/* memory.c */

#define OTF_NO_ALLOCATOR_CALL \
    ((struct otf_allocator_call){UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN})

/* Keeps an attribute of a call's entry or exit, if it is one that allocators have. */
void otf_take_allocator_attribute(struct otf_reader *reader, struct otf_call *call,
                                  struct slice name, uint64_t value);

/* Each reports what a call has freed or allocated, once its attributes are taken. */
void otf_begin_allocator_call(struct otf_reader *reader, struct moment moment,
                              const struct otf_call *call);
void otf_end_allocator_call(struct otf_reader *reader, struct moment moment,
                            const struct otf_call *call);

/* alignment.c */

/* Notes a collective that no rank of the job leaves before all have entered. */
void otf_note_sync_event(struct otf_reader *reader, OTF2_CommRef communicator, int64_t begin,
                         int64_t end);

/* Shifts the ranks' clocks so that their sync events coincide. Fails if a rank has none. */
bool otf_align_ranks(struct otf_reader *reader);

#endif
#endif
