#include "import/formats/format.h"

#include <inttypes.h>

#include "base/number.h"

const struct repair_kind unknown_event_repair = {"unknown_event_type",
                                                 "events are of a type that is not known; skipped"};
const struct repair_kind unparsed_line_repair = {"foreign_lines",
                                                 "lines are not the tool's; passed over"};

void reading_note_cut(const struct reading *reading)
{
    struct source *source = sink_source(reading->sink);
    if (!source->cut && !reading->input->error->failed)
        sink_warn(reading->sink,
                  "%s:%" PRIu64 ": the trace is cut short here; everything before is imported",
                  reading->input->name, reading->input->line);
    source->cut = true;
}

void reading_note_unread(const struct reading *reading, struct slice table, uint64_t records)
{
    static const struct repair_kind unread = {
        "unread_records", "records are of a kind that is not read, which a warning names"};
    sink_repair(reading->sink, &unread, records);
    if (records)
        sink_warn(reading->sink, "%s: %s of %.*s not read", reading->input->name,
                  number_counted(records, "record", "records").text, SLICE_ARGS(table));
}
