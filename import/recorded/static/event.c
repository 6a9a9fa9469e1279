#include "import/recorded/static/event.h"

#include "base/number.h"

static const char *const text_keys[STATIC_TEXT_COUNT] = {
    "event", "kind", "name", "function", "file", "call_function", "call_file", "class", "formula"};

static const char *const number_keys[STATIC_NUMBER_COUNT] = {
    "line",    "column", "call_line", "library", "recursive", "visits",    "trips", "total",
    "regular", "block",  "previous",  "size",    "copies",    "ambiguous", "whole", "width",
    "stride",  "low",    "high",      "offset",  "step1",     "step2",     "step3"};

static void read_number(struct static_event *event, struct json *json, size_t member)
{
    struct slice text;
    int64_t *number = &event->numbers[member];
    if (!json_scalar(json, &text))
        return;
    if (slice_is(text, "true") || slice_is(text, "false"))
        *number = slice_is(text, "true");
    else if (!number_parse_scaled(text, 0, number) || (*number < 0 && member < STATIC_STRIDE))
        json_fail(json, "\"%s\" cannot be %.*s", number_keys[member], SLICE_ARGS(text));
}

bool static_event_read(struct static_event *event, struct json *json)
{
    for (size_t at = 0; at < STATIC_TEXT_COUNT; at++)
        event->texts[at].length = 0;
    for (size_t at = 0; at < STATIC_NUMBER_COUNT; at++)
        event->numbers[at] = NO_NUMBER;
    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key);) {
        const size_t text = slice_index_in(key, text_keys, STATIC_TEXT_COUNT);
        const size_t number = slice_index_in(key, number_keys, STATIC_NUMBER_COUNT);
        if (text < STATIC_TEXT_COUNT)
            json_text(json, &event->texts[text]);
        else if (number < STATIC_NUMBER_COUNT)
            read_number(event, json, number);
        else
            json_skip(json);
    }
    return !json_stopped(json);
}

void static_event_free(struct static_event *event)
{
    for (size_t at = 0; at < STATIC_TEXT_COUNT; at++)
        bytes_free(&event->texts[at]);
}
