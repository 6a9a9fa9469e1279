#include "import/formats/format.h"

#include <inttypes.h>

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
