/* Scopes with their attributes, samples and markers. */
#include "import/formats/otf2/reader.h"

#ifdef CAN_READ_OTF2

#include "base/hash.h"
#include "base/number.h"
#include <inttypes.h>

#define NANOSECONDS_PER_SECOND 1000000000

struct moment otf_take_record(struct otf_reader *reader, OTF2_TimeStamp ticks)
{
    const struct otf_definitions *clock = &reader->definitions;
    /* Ticks are often CPU cycles since boot, for which the product passes 64 bits. */
    const __int128 time =
        ((__int128)ticks - clock->first_tick) * NANOSECONDS_PER_SECOND / clock->ticks_per_second;
    /* Half the limit, so that differences of times can be added without overflow. */
    const bool in_range = time > -SINK_TIME_LIMIT / 2 && time < SINK_TIME_LIMIT / 2;
    reader->time_out_of_range = reader->time_out_of_range || !in_range;
    reader->records_taken++;
    return (struct moment){.track = reader->cursor.track, .time = in_range ? (int64_t)time : 0};
}

/* Gives the innermost call an argument. */
static void add_argument(struct otf_reader *reader, struct slice name, OTF2_Type type,
                         OTF2_AttributeValue value)
{
    struct label number = {""};
    if (reader->cursor.calls.count == 0)
        return;
    if (type == OTF2_TYPE_UINT64 || type == OTF2_TYPE_UINT32)
        number = label_printf("%" PRIu64, type == OTF2_TYPE_UINT64 ? value.uint64 : value.uint32);
    else if (type == OTF2_TYPE_INT64 || type == OTF2_TYPE_INT32)
        number = label_printf("%" PRId64, type == OTF2_TYPE_INT64 ? value.int64 : value.int32);
    else if (type == OTF2_TYPE_DOUBLE)
        number = label_printf("%.15g", value.float64);
    else if (type == OTF2_TYPE_STRING)
        args_add(&reader->cursor.args, ARG_TEXT, name, otf_text(reader, value.stringRef));
    if (number.text[0] && slice_is(name, "callsite id"))
        otf_link_launch(reader, hash_slice(0, slice_of(number.text)));
    if (number.text[0])
        args_add_guessed(&reader->cursor.args, name, slice_of(number.text));
}

static void take_attributes(struct otf_reader *reader, const OTF2_AttributeList *attributes,
                            struct otf_call *call)
{
    const uint32_t count = attributes ? OTF2_AttributeList_GetNumberOfElements(attributes) : 0;
    for (uint32_t at = 0; at < count; at++) {
        OTF2_AttributeRef id;
        OTF2_Type type;
        OTF2_AttributeValue value;
        if (OTF2_AttributeList_GetAttributeByIndex(attributes, at, &id, &type, &value) !=
            OTF2_SUCCESS)
            continue;
        const struct slice name = otf_name(reader, OTF_ATTRIBUTE, id);
        add_argument(reader, name, type, value);
        if (type == OTF2_TYPE_UINT64)
            otf_take_allocator_attribute(reader, call, name, value.uint64);
    }
}

static OTF2_CallbackCode on_enter(OTF_EVENT_PARAMETERS, OTF2_RegionRef region)
{
    struct otf_reader *reader = data;
    struct otf_cursor *cursor = &reader->cursor;
    const struct moment moment = otf_take_record(reader, ticks);
    const site_id site = otf_site_of(reader, region);
    sink_enter(reader->sink, moment, &(struct sink_scope){.site = site, .match = site});
    vec_push(&cursor->calls, (struct otf_call){
                                 .site = site,
                                 .start = moment.time,
                                 .args_start = cursor->args.length,
                                 .allocator = OTF_NO_ALLOCATOR_CALL,
                             });
    take_attributes(reader, attributes, vec_last(&cursor->calls));
    otf_begin_allocator_call(reader, moment, vec_last(&cursor->calls));
    return OTF2_CALLBACK_SUCCESS;
}

/* Ends the innermost call, and gives its arguments. */
static args_id end_call(struct otf_reader *reader, struct moment moment,
                        const OTF2_AttributeList *attributes)
{
    struct otf_cursor *cursor = &reader->cursor;
    struct otf_call *call = vec_last(&cursor->calls);
    take_attributes(reader, attributes, call);
    otf_end_allocator_call(reader, moment, call);
    otf_check_send_call(reader, call);
    cursor->calls.count--;
    if (cursor->args.length == call->args_start)
        return 0;
    const struct slice args = slice_after(bytes_slice(&cursor->args), call->args_start);
    cursor->args.length = call->args_start;
    return sink_args(reader->sink, args);
}

static OTF2_CallbackCode on_leave(OTF_EVENT_PARAMETERS, OTF2_RegionRef region)
{
    struct otf_reader *reader = data;
    struct otf_cursor *cursor = &reader->cursor;
    const struct moment moment = otf_take_record(reader, ticks);
    struct sink_scope exit = {.match = otf_site_of(reader, region)};
    size_t depth = cursor->calls.count;
    while (depth > 0 && cursor->calls.items[depth - 1].site != exit.match)
        depth--;
    if (depth > 0) {
        /* Inner calls that are still open end here too, as they do in the sink. */
        if (depth < cursor->calls.count)
            cursor->args.length = cursor->calls.items[depth].args_start;
        cursor->calls.count = depth;
        exit.args = end_call(reader, moment, attributes);
    }
    sink_exit(reader->sink, moment, &exit);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_RegionRef region_of(const struct otf_reader *reader, OTF2_CallingContextRef context)
{
    const struct otf_definition *frame = otf_find(reader, OTF_CALLING_CONTEXT, context);
    return frame ? frame->calling_context.region : OTF2_UNDEFINED_REGION;
}

/* libotf2 fixes the parameters of its callbacks, and most of them go unused. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

/* Where Score-P unwinds the stack, these two stand in for Enter and Leave. */
static OTF2_CallbackCode on_context_enter(OTF_EVENT_PARAMETERS, OTF2_CallingContextRef context,
                                          uint32_t unwind_distance)
{
    return on_enter(location, ticks, index, data, attributes, region_of(data, context));
}

static OTF2_CallbackCode on_context_leave(OTF_EVENT_PARAMETERS, OTF2_CallingContextRef context)
{
    return on_leave(location, ticks, index, data, attributes, region_of(data, context));
}

static OTF2_CallbackCode on_sample(OTF_EVENT_PARAMETERS, OTF2_CallingContextRef context,
                                   uint32_t unwind_distance, OTF2_InterruptGeneratorRef source)
{
    struct otf_reader *reader = data;
    const context_id stack = otf_stack_of(reader, context);
    if (!stack)
        return OTF2_CALLBACK_SUCCESS;
    struct moment moment = otf_take_record(reader, ticks);
    moment.stack = stack;
    const struct slice name = otf_name(reader, OTF_SAMPLE_SOURCE, source);
    const string_id event = sink_string(reader->sink, name.length ? name : slice_of("samples"));
    sink_sample(reader->sink, moment, event, 1, 1);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode take_parameter(struct otf_reader *reader, OTF2_TimeStamp ticks,
                                        OTF2_ParameterRef parameter, OTF2_Type type,
                                        OTF2_AttributeValue value)
{
    otf_take_record(reader, ticks);
    add_argument(reader, otf_name(reader, OTF_PARAMETER, parameter), type, value);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_text_parameter(OTF_EVENT_PARAMETERS, OTF2_ParameterRef parameter,
                                           OTF2_StringRef value)
{
    return take_parameter(data, ticks, parameter, OTF2_TYPE_STRING,
                          (OTF2_AttributeValue){.stringRef = value});
}

static OTF2_CallbackCode on_signed_parameter(OTF_EVENT_PARAMETERS, OTF2_ParameterRef parameter,
                                             int64_t value)
{
    return take_parameter(data, ticks, parameter, OTF2_TYPE_INT64,
                          (OTF2_AttributeValue){.int64 = value});
}

static OTF2_CallbackCode on_unsigned_parameter(OTF_EVENT_PARAMETERS, OTF2_ParameterRef parameter,
                                               uint64_t value)
{
    return take_parameter(data, ticks, parameter, OTF2_TYPE_UINT64,
                          (OTF2_AttributeValue){.uint64 = value});
}

static OTF2_CallbackCode take_marker(struct otf_reader *reader, OTF2_TimeStamp ticks,
                                     const char *name)
{
    const struct site site = {.kind = SITE_MARKER,
                              .name = sink_string(reader->sink, slice_of(name))};
    sink_marker(reader->sink, otf_take_record(reader, ticks),
                &(struct sink_scope){.site = sink_site(reader->sink, &site, 0)});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_measurement(OTF_EVENT_PARAMETERS, OTF2_MeasurementMode mode)
{
    return take_marker(data, ticks,
                       mode == OTF2_MEASUREMENT_ON ? "measurement on" : "measurement off");
}

static OTF2_CallbackCode on_buffer_flush(OTF_EVENT_PARAMETERS, OTF2_TimeStamp end)
{
    return take_marker(data, ticks, "trace buffer flush");
}

/* For records that add nothing to the scopes around them. */
static OTF2_CallbackCode take_time_only(struct otf_reader *reader, OTF2_TimeStamp ticks)
{
    sink_extend_trace(reader->sink, otf_take_record(reader, ticks));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_program_begin(OTF_EVENT_PARAMETERS, OTF2_StringRef program,
                                          uint32_t count, const OTF2_StringRef *arguments)
{
    struct otf_reader *reader = data;
    if (!reader->has_command) {
        bytes_assign(&reader->scratch, otf_text(reader, program));
        for (uint32_t at = 0; at < count; at++)
            bytes_printf(&reader->scratch, " %s", otf_text(reader, arguments[at]).data);
        sink_set_command(reader->sink, bytes_slice(&reader->scratch));
    }
    reader->has_command = true;
    return take_time_only(reader, ticks);
}

static OTF2_CallbackCode on_program_end(OTF_EVENT_PARAMETERS, int64_t status)
{
    return take_time_only(data, ticks);
}

static OTF2_CallbackCode on_thread(OTF_EVENT_PARAMETERS, OTF2_CommRef threads, uint64_t number)
{
    return take_time_only(data, ticks);
}

static OTF2_CallbackCode on_team(OTF_EVENT_PARAMETERS, OTF2_CommRef team)
{
    return take_time_only(data, ticks);
}

static OTF2_CallbackCode on_fork(OTF_EVENT_PARAMETERS, OTF2_Paradigm paradigm, uint32_t threads)
{
    return take_time_only(data, ticks);
}

static OTF2_CallbackCode on_join(OTF_EVENT_PARAMETERS, OTF2_Paradigm paradigm)
{
    return take_time_only(data, ticks);
}

static OTF2_CallbackCode on_request(OTF_EVENT_PARAMETERS, uint64_t request)
{
    return take_time_only(data, ticks);
}

/* NOLINTEND(misc-unused-parameters) */

OTF2_EvtReaderCallbacks *otf_new_event_callbacks(void)
{
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(callbacks, on_context_enter);
    OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(callbacks, on_context_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextSampleCallback(callbacks, on_sample);
    OTF2_EvtReaderCallbacks_SetParameterStringCallback(callbacks, on_text_parameter);
    OTF2_EvtReaderCallbacks_SetParameterIntCallback(callbacks, on_signed_parameter);
    OTF2_EvtReaderCallbacks_SetParameterUnsignedIntCallback(callbacks, on_unsigned_parameter);
    OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(callbacks, on_measurement);
    OTF2_EvtReaderCallbacks_SetBufferFlushCallback(callbacks, on_buffer_flush);
    OTF2_EvtReaderCallbacks_SetProgramBeginCallback(callbacks, on_program_begin);
    OTF2_EvtReaderCallbacks_SetProgramEndCallback(callbacks, on_program_end);
    OTF2_EvtReaderCallbacks_SetThreadCreateCallback(callbacks, on_thread);
    OTF2_EvtReaderCallbacks_SetThreadBeginCallback(callbacks, on_thread);
    OTF2_EvtReaderCallbacks_SetThreadWaitCallback(callbacks, on_thread);
    OTF2_EvtReaderCallbacks_SetThreadEndCallback(callbacks, on_thread);
    OTF2_EvtReaderCallbacks_SetThreadTeamBeginCallback(callbacks, on_team);
    OTF2_EvtReaderCallbacks_SetThreadTeamEndCallback(callbacks, on_team);
    OTF2_EvtReaderCallbacks_SetThreadForkCallback(callbacks, on_fork);
    OTF2_EvtReaderCallbacks_SetThreadJoinCallback(callbacks, on_join);
    OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(callbacks, on_request);
    OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(callbacks, on_request);
    OTF2_EvtReaderCallbacks_SetMpiRequestTestCallback(callbacks, on_request);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(callbacks, on_request);
    otf_add_message_callbacks(callbacks);
    otf_add_metric_callbacks(callbacks);
    otf_add_copy_callbacks(callbacks);
    return callbacks;
}

#endif
