/* Traces are written as text, and encoded by protoc. */
#include "tests/support/test.h"

#ifdef HAVE_LIBPROTOBUF_C

#include <zlib.h>

#define THREAD \
    "packet { track_descriptor { uuid: 1 thread { pid: 5 tid: 6 thread_name: 'main' } } }"
#define EVENT(time, fields) "packet { timestamp: " #time " track_event { " fields " } }"
#define BEGIN(time, name, more) EVENT(time, "type: 1 track_uuid: 1 name: '" name "' " more)
#define END(time) EVENT(time, "type: 2 track_uuid: 1")

/* In the tests' copy of the schema, annotations nest as they do in Perfetto's. */
static const char *encoded(const char *text)
{
    require_program("protoc");
    write_file("text", text);
    const char *script =
        "{ sed -E 's/bytes (debug_annotations|dict_entries|array_values)/DebugAnnotation "
        "\\1/' $0;"
        "echo 'message Trace { repeated TracePacket packet = 1; }'; } >trace.proto && "
        "protoc --encode perfetto.Trace trace.proto <text >trace";
    output_of(run_program(
        WORDS("sh", "-c", script, project_file("import/formats/perfetto/messages.proto")),
        slice_of("")));
    return "trace";
}

static yajl_val exported(const char *trace)
{
    return member(json_of_run(catscope("export", "--to", "chrome", trace)), "traceEvents");
}

TEST(slices_nest_on_tracks_that_may_be_described_later)
{
    const char *trace = encoded(
        BEGIN(100, "outer", "") BEGIN(110, "inner", "flow_ids: 7") END(130) END(200)
            EVENT(150, "type: 1 track_uuid: 2 name: 'read' flow_ids: 7")
                EVENT(170, "type: 2 track_uuid: 2")
                    EVENT(180, "type: 3 track_uuid: 1 name: 'ready' terminating_flow_ids: 7") THREAD
        "packet { track_descriptor { uuid: 2 parent_uuid: 1 name: 'io' } }");
    row_with(report("profile", trace), "name", "outer", "inclusive", "100", "self", "80");
    ck_assert_uint_eq(count_of(report("profile", trace, "--track", "thread:main / io")), 1);
    yajl_val summary = report("summary", trace);
    ck_assert_int_eq(integer(summary, "flows"), 2);
    ck_assert_int_eq(integer(summary, "markers"), 1);
    ck_assert_uint_eq(member(summary, "repairs")->u.object.len, 0);
}

#define ON(sequence, fields) "packet { trusted_packet_sequence_id: " #sequence " " fields " }"
#define CLEARED(name)                                                                    \
    "sequence_flags: 1 trace_packet_defaults { track_event_defaults { track_uuid: 1 } }" \
    "interned_data { event_names { iid: 1 text: '" name "' } }"
#define INTERNED(time) "sequence_flags: 2 timestamp: " #time " track_event { type: 3 name_iid: 1 }"

TEST(each_sequence_has_its_own_names_until_it_loses_packets)
{
    const char *trace =
        encoded(ON(1, CLEARED("a")) ON(2, CLEARED("b")) ON(1, INTERNED(1000)) ON(2, INTERNED(2000))
                    ON(1, "previous_packet_dropped: 1 " INTERNED(3000)) ON(1, CLEARED("c"))
                        ON(1, INTERNED(4000)));
    yajl_val events = exported(trace);
    row_with(events, "name", "a");
    row_with(events, "name", "b");
    row_with(events, "name", "c");
    yajl_val summary = report("summary", trace);
    ck_assert_int_eq(integer(summary, "markers"), 3);
    ck_assert_int_eq(repairs(summary, "packets_lost"), 1);
    ck_assert_int_eq(repairs(summary, "packets_without_state"), 1);
}

/* Monotonic time is 900 behind boot time. Clock 64 counts microseconds on from monotonic 200. */
TEST(snapshots_relate_clocks)
{
    const char *trace = encoded(
        "packet { clock_snapshot { clocks { clock_id: 6 timestamp: 1000 } clocks { clock_id: 3 "
        "timestamp: 100 } } }"
        "packet { clock_snapshot { clocks { clock_id: 3 timestamp: 200 } clocks { clock_id: 64 "
        "timestamp: 50 is_incremental: true unit_multiplier_ns: 1000 } } }" BEGIN(
            1000, "outer", "") "packet { timestamp_clock_id: 64 timestamp: 1 track_event { type: 1 "
                               "track_uuid: 1 name: 'inner' } }"
                               "packet { timestamp_clock_id: 64 timestamp: 2 track_event { type: 2 "
                               "track_uuid: 1 } }"
                               "packet { timestamp_clock_id: 3 timestamp: 4100 track_event { type: "
                               "2 track_uuid: 1 } }"
                               "packet { timestamp_clock_id: 65 timestamp: 1 track_event { type: 3 "
                               "track_uuid: 1 } }");
    row_with(report("profile", trace), "name", "outer", "inclusive", "4000", "self", "2000");
    row_with(report("profile", trace, "--to", "1200ns"), "name", "inner", "inclusive", "100");
    ck_assert_int_eq(repairs(report("summary", trace), "event_without_time"), 1);
}

TEST(counters_may_be_incremental_or_ride_on_slices)
{
    yajl_val counters = report(
        "counters",
        encoded(
            "packet { track_descriptor { uuid: 8 name: 'load' counter {} } }"
            "packet { track_descriptor { uuid: 9 name: 'work' counter { is_incremental: true "
            "unit_multiplier: 10 } } }" EVENT(1, "type: 4 track_uuid: 8 double_counter_value: 0.5")
                EVENT(2, "type: 4 track_uuid: 9 counter_value: 3")
                    BEGIN(3, "f", "extra_counter_track_uuids: 9 extra_counter_values: 4") END(4)));
    row_with(counters, "name", "load", "last", "0.5");
    row_with(counters, "name", "work", "min", "30", "last", "70");
}

TEST(annotations_keep_their_types)
{
    yajl_val args = member(
        row_with(exported(encoded(BEGIN(
                     1, "f",
                     "debug_annotations { name: 'n' int_value: -3 }"
                     "debug_annotations { name: 'd' dict_entries { name: 'shape' "
                     "array_values { double_value: 0.1 } array_values { string_value: 'x' } } }")
                                      END(2))),
                 "name", "f"),
        "args");
    ck_assert_int_eq(integer(args, "n"), -3);
    yajl_val shape = member(member(args, "d"), "shape");
    ck_assert_str_eq(element(shape, 0)->u.number.r, "0.1");
    ck_assert_str_eq(element(shape, 1)->u.string, "x");
}

TEST(older_writers_count_microseconds_and_give_phases)
{
    const char *trace = encoded(
        "packet { thread_descriptor { pid: 5 tid: 6 reference_timestamp_us: 1000 } }"
        "packet { track_event { timestamp_delta_us: 1 name: 'f' legacy_event { phase: 66 } } }"
        "packet { track_event { timestamp_delta_us: 2 name: 'g' legacy_event { phase: 88 "
        "duration_us: 3 } } }"
        "packet { track_event { timestamp_delta_us: 8 legacy_event { phase: 69 } } }");
    row_with(report("profile", trace, "--track", "thread:thread 6"), "name", "f", "inclusive",
             "10000", "self", "7000");
}

TEST(packed_damaged_foreign_and_cut_packets_are_accounted_for)
{
    const struct slice plain = read_file(encoded(THREAD BEGIN(1, "f", "") END(9)));
    Bytef packed[100];
    uLongf size = sizeof packed;
    ck_assert_int_eq(compress(packed, &size, (const Bytef *)plain.data, plain.length), Z_OK);
    struct bytes trace = {0};
    bytes_printf(&trace, "\n%c\x92\3%c", (int)size + 3, (int)size);
    bytes_append(&trace, (struct slice){(const char *)packed, size});
    /* An event that is a number, the kernel's events, and a packet that lacks its end. */
    bytes_append_string(&trace, "\n\2\x58\1"
                                "\n\4\n\2\x08\1"
                                "\n\7\x40\1");
    yajl_val summary = report("summary", write_bytes("mixed", bytes_slice(&trace)));
    ck_assert_int_eq(integer(summary, "scopes"), 1);
    ck_assert_int_eq(repairs(summary, "damaged_packets"), 1);
    ck_assert_int_eq(repairs(summary, "unread_records"), 1);
    ck_assert(boolean(summary, "cut"));
    bytes_free(&trace);
}

#else

TEST(without_the_library_a_trace_names_it)
{
    assert_refused(write_file("trace", "\n\4\x40\1\x50\1"), "built without protobuf-c");
}

#endif
