#include "import/formats/json_trace.h"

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

bool json_trace_text(struct json *json, struct bytes *out)
{
    const bool is_literal = json_peek(json) == JSON_LITERAL;
    struct slice text;
    if (!json_scalar(json, &text))
        return false;
    bytes_assign(out, is_literal && slice_is(text, "null") ? slice_of("") : text);
    return true;
}
