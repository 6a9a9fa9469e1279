/* Score-P's launches and copies. A copy is a one-sided transfer, which the stream makes. */
#include <inttypes.h>

#include "base/hash.h"
#include "import/formats/otf2/reader.h"
#include "store/args.h"

#ifdef CAN_READ_OTF2

static bool is_stream(const struct otf_definition *location)
{
    return location && location->location.type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM;
}

/* The id is that of the launching stack. Its kernels are taken to start in the order of launch. */
void otf_link_launch(struct otf_reader *reader, uint64_t callsite)
{
    const struct otf_cursor *cursor = &reader->cursor;
    sink_flow(reader->sink,
              (struct moment){.track = cursor->track, .time = vec_last(&cursor->calls)->start},
              hash_word(callsite, cursor->process),
              is_stream(cursor->location) ? FLOW_DEQUEUE : FLOW_ENQUEUE);
}

static OTF2_CallbackCode end_copy(struct otf_reader *reader, OTF2_TimeStamp ticks)
{
    if (reader->cursor.copy)
        sink_exit(reader->sink, otf_take_record(reader, ticks),
                  &(struct sink_scope){.match = reader->cursor.copy});
    reader->cursor.copy = 0;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode begin_copy(struct otf_reader *reader, OTF2_TimeStamp ticks,
                                    const char *name, OTF2_RmaWinRef window_id, uint32_t remote,
                                    uint64_t bytes)
{
    if (!is_stream(reader->cursor.location))
        return OTF2_CALLBACK_SUCCESS;
    end_copy(reader, ticks);
    const struct otf_definition *window = otf_find(reader, OTF_WINDOW, window_id);
    const struct otf_definition *peer = window ? otf_peer(reader, window->window, remote) : NULL;
    if (!peer || is_stream(peer))
        name = peer ? "copy device to device" : "copy";
    const struct site site = {.kind = SITE_COMMUNICATION,
                              .name = sink_string(reader->sink, slice_of(name))};
    reader->cursor.copy = sink_site(reader->sink, &site, 0);
    reader->scratch.length = 0;
    args_add_number(&reader->scratch, "bytes", "%" PRIu64, bytes);
    const struct sink_scope scope = {.site = reader->cursor.copy,
                                     .match = reader->cursor.copy,
                                     .args =
                                         sink_args(reader->sink, bytes_slice(&reader->scratch))};
    sink_enter(reader->sink, otf_take_record(reader, ticks), &scope);
    return OTF2_CALLBACK_SUCCESS;
}

/* libotf2 fixes the parameters of its callbacks, and most of them go unused. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static OTF2_CallbackCode on_get(OTF_EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t remote,
                                uint64_t bytes, uint64_t match)
{
    return begin_copy(data, ticks, "copy host to device", window, remote, bytes);
}

static OTF2_CallbackCode on_put(OTF_EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t remote,
                                uint64_t bytes, uint64_t match)
{
    return begin_copy(data, ticks, "copy device to host", window, remote, bytes);
}

static OTF2_CallbackCode on_complete(OTF_EVENT_PARAMETERS, OTF2_RmaWinRef window, uint64_t match)
{
    return end_copy(data, ticks);
}

/* NOLINTEND(misc-unused-parameters) */

void otf_add_copy_callbacks(OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReaderCallbacks_SetRmaGetCallback(callbacks, on_get);
    OTF2_EvtReaderCallbacks_SetRmaPutCallback(callbacks, on_put);
    OTF2_EvtReaderCallbacks_SetRmaOpCompleteBlockingCallback(callbacks, on_complete);
    OTF2_EvtReaderCallbacks_SetRmaOpCompleteNonBlockingCallback(callbacks, on_complete);
}

#endif
