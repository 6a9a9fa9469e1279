#include "import/formats/common/json_trace.h"

static const struct repair_kind unescaped = {"unescaped_strings",
                                             "strings are not valid JSON; taken as they stand"};

bool json_trace_finish(const struct reading *reading, struct json *json)
{
    json_finish(json);
    if (json->cut)
        reading_note_cut(reading);
    sink_repair(reading->sink, &unescaped, json->broken_strings);
    json_free(json);
    return !reading->input->error->failed;
}
