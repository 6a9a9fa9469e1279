/* Perfetto's protobuf traces: a sequence of packets, each of which is decoded on its own. */
#include <inttypes.h>

#include "base/varint.h"
#include "import/formats/common/protobuf_head.h"
#include "import/formats/perfetto/reader.h"

static bool is_binary(struct slice head)
{
    for (size_t at = 0; at < head.length; at++)
        if ((uint8_t)head.data[at] < '\t')
            return true;
    return false;
}

/* There is no magic. Each packet is field 1, so the first byte is a newline. */
static enum confidence probe(struct slice head)
{
    enum {
        PACKETS_TRIED = 10
    };
    struct slice rest = head;
    int packets = 0;
    for (struct protobuf_field packet;
         packets < PACKETS_TRIED && protobuf_take_field(&rest, &packet); packets++)
        if (packet.number != 1 || !packet.has_length || !protobuf_is_message(packet.content))
            return NO_MATCH;
    const bool ends_well = packets == PACKETS_TRIED || (packets && protobuf_is_message(rest));
    return ends_well && is_binary(head) ? LIKELY : NO_MATCH;
}

#ifdef HAVE_LIBPROTOBUF_C

static void read_packets(struct perfetto_reader *reader)
{
    struct input *input = reader->reading->input;
    while (input_need(input, 1 + VARINT_MAX_SIZE) ||
           (input->unread.length && !input->error->failed)) {
        struct slice rest = input->unread;
        uint64_t length = 0;
        const bool is_packet = slice_take_prefix(&rest, "\n");
        const bool has_length = is_packet && varint_take(&rest, &length);
        const size_t header = input->unread.length - rest.length;
        if (!is_packet || length > INPUT_LONGEST_RECORD) {
            error_set(input->error, "%s: byte %" PRIu64 ": no packet of up to %d MiB starts here",
                      input->name, input_offset(input), INPUT_LONGEST_RECORD >> 20);
        } else if (!has_length || !input_need(input, header + length)) {
            reading_note_cut(reader->reading);
        } else {
            perfetto_take_packet(reader, (struct slice){input->unread.data + header, length}, true);
            input->unread = slice_after(input->unread, header + length);
            continue;
        }
        return;
    }
}

static bool read_trace(const struct reading *reading)
{
    *sink_source(reading->sink) = (struct source){.clock = CLOCK_NS, .scopes = EVIDENCE_ALL};
    struct perfetto_reader reader = {.reading = reading, .sink = reading->sink};
    read_packets(&reader);
    const bool has_system_trace = map_get(&reader.unread_packets, 1) != 0;
    if (has_system_trace && reader.descriptors.count == 0)
        error_set(reading->input->error, "%s has the kernel's events, but no track events",
                  reading->input->name);
    perfetto_finish_packets(&reader);
    perfetto_finish_tracks(&reader);
    perfetto_finish_clocks(&reader);
    bytes_free(&reader.args);
    return !reading->input->error->failed;
}

#else

static bool read_trace(const struct reading *reading)
{
    return error_set(reading->input->error,
                     "%s is a Perfetto trace, but this catscope was built without protobuf-c; run "
                     "`make deps` and build it again, or convert the trace with `traceconv json`",
                     reading->input->name);
}

#endif

const struct format perfetto_format = {
    .name = "perfetto",
    .description = "the track events of Perfetto's protobuf traces",
    .probe = probe,
    .read = read_trace,
};
