/* Gathers the members of one event. */
#include "base/alloc.h"
#include "base/number.h"
#include "import/formats/chrome/chrome.h"

/* Collectors write the end of a 64-bit integer's range, in either unit, for a time that they lack.
 */
static bool is_no_time(struct slice text)
{
    slice_take_prefix(&text, "-");
    double value;
    if (!number_parse_double(text, &value))
        return slice_is_any(text, WORDS("null", "NaN", "nan", "Infinity", "inf"));
    static const double ends[] = {0x1p63, 0x1p64, 0x1p63 / 1e3, 0x1p64 / 1e3};
    for (size_t at = 0; at < COUNT_OF(ends); at++)
        if (value > 0.8 * ends[at] && value < 1.001 * ends[at])
            return true;
    return false;
}

static void read_time(struct json *json, const char *member, int64_t *time)
{
    struct slice text;
    if (!json_scalar(json, &text) || (number_parse_scaled(text, MICROSECONDS_SCALE, time) &&
                                      *time <= SINK_TIME_LIMIT && *time >= -SINK_TIME_LIMIT))
        return;
    *time = NO_TIME;
    if (!is_no_time(text))
        json_fail(json, "\"%s\" must be a number of microseconds below 4.6e15, not \"%.*s\"",
                  member, SLICE_ARGS(text));
}

static void read_arguments(struct json *json, struct chrome_event *event)
{
    if (json_peek(json) != JSON_OBJECT) {
        json_skip(json);
        return;
    }
    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key);)
        json_append_arg(json, key, &event->arguments);
}

/* "id2" is {"local": ID} or {"global": ID}. */
static void read_scoped_id(struct json *json, struct chrome_event *event)
{
    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key);) {
        event->id_is_local = slice_is(key, "local");
        json_text(json, &event->id);
    }
}

static bool read_equals(struct json *json, const char *expected)
{
    struct slice text;
    return json_scalar(json, &text) && slice_is(text, expected);
}

static void read_phase(struct json *json, struct chrome_event *event)
{
    struct slice text;
    if (json_scalar(json, &text) && text.length == 1)
        event->phase = text.data[0];
}

/* PyTorch does not escape the paths of Python frames, so "torch\nn" has no newline. */
static void read_name(struct json *json, struct chrome_event *event)
{
    json->names_unescaped = slice_is(bytes_slice(&event->category), "python_function");
    json_text(json, &event->name);
    json->names_unescaped = false;
}

static inline void read_member(struct json *json, struct chrome_event *event, struct slice key)
{
    if (slice_is(key, "ph"))
        read_phase(json, event);
    else if (slice_is(key, "ts"))
        read_time(json, "ts", &event->time);
    else if (slice_is(key, "name"))
        read_name(json, event);
    else if (slice_is(key, "pid"))
        json_text(json, &event->pid);
    else if (slice_is(key, "tid"))
        json_text(json, &event->tid);
    else if (slice_is(key, "cat"))
        json_append_value(json, &event->category);
    else if (slice_is(key, "dur"))
        read_time(json, "dur", &event->duration);
    else if (slice_is(key, "args"))
        read_arguments(json, event);
    else if (slice_is(key, "id") || slice_is(key, "bind_id"))
        json_text(json, &event->id);
    else if (slice_is(key, "bp"))
        event->binds_to_enclosing = read_equals(json, "e");
    else if (slice_is(key, "sf"))
        json_text(json, &event->frame);
    else if (slice_is(key, "weight"))
        json_append_value(json, &event->weight);
    else if (slice_is(key, "tdur"))
        read_time(json, "tdur", &event->thread_duration);
    else if (slice_is(key, "id2"))
        read_scoped_id(json, event);
    else if (slice_is(key, "flow_in"))
        event->flows_in = read_equals(json, "true");
    else if (slice_is(key, "flow_out"))
        event->flows_out = read_equals(json, "true");
    else
        json_skip(json);
}

/* What an attempt to read an event does not take for JSON. Each includes those before it. */
enum leniency {
    STRICT,
    RAW_NAME,
    WITHOUT_ARGUMENTS,
    LENIENCY_COUNT
};

static inline void read_members(struct json *json, struct chrome_event *event,
                                enum leniency leniency)
{
    event->frame.length = event->weight.length = 0;
    event->lost_arguments = false;
    event->is_empty = true;
    event->phase = '\0';
    event->name.length = event->category.length = event->arguments.length = 0;
    event->pid.length = event->tid.length = event->id.length = 0;
    event->id_is_local = event->binds_to_enclosing = event->flows_in = event->flows_out = false;
    event->time = event->duration = event->thread_duration = NO_TIME;

    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key);) {
        event->is_empty = false;
        if (leniency >= RAW_NAME && slice_is(key, "name"))
            chrome_take_raw_name(json, &event->name);
        else if (leniency >= WITHOUT_ARGUMENTS && slice_is(key, "args"))
            event->lost_arguments = chrome_skip_raw_arguments(json);
        else
            read_member(json, event, key);
    }
}

bool chrome_read_event(struct json *json, struct chrome_event *event)
{
    const struct json_trial trial = json_begin_trial(json);
    enum leniency leniency = STRICT;
    do
        read_members(json, event, leniency);
    while (json_stopped(json) && ++leniency < LENIENCY_COUNT && json_retry(json, &trial));
    return json_end_trial(json);
}

void chrome_free_event(struct chrome_event *event)
{
    bytes_free(&event->name);
    bytes_free(&event->category);
    bytes_free(&event->pid);
    bytes_free(&event->tid);
    bytes_free(&event->id);
    bytes_free(&event->frame);
    bytes_free(&event->weight);
    bytes_free(&event->arguments);
}

struct slice chrome_argument(const struct chrome_event *event, const char *key)
{
    const struct arg arg = args_find(bytes_slice(&event->arguments), key);
    return arg_has_members(arg) ? slice_of("") : arg.value;
}
