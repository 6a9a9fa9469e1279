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

static bool parse_time(struct slice text, void *out)
{
    int64_t *time = out;
    if (number_parse_scaled(text, MICROSECONDS_SCALE, time) && *time <= SINK_TIME_LIMIT &&
        *time >= -SINK_TIME_LIMIT)
        return true;
    *time = NO_TIME;
    return is_no_time(text);
}

static bool parse_phase(struct slice text, void *out)
{
    if (text.length == 1)
        *(char *)out = text.data[0];
    return true;
}

static bool parse_binding(struct slice text, void *out)
{
    *(bool *)out = slice_is(text, "e");
    return true;
}

#define MEMBER(name) .offset = offsetof(struct chrome_event, name)
#define TIME .parse = parse_time, "a number of microseconds below 4.6e15", MICROSECONDS_SCALE

static const struct json_field fields[] = {
    {"ph", FIELD_PARSED, MEMBER(phase), parse_phase},
    {"ts", FIELD_NUMBER, MEMBER(time), TIME},
    {"name", FIELD_TEXT, MEMBER(name)},
    {"pid", FIELD_TEXT, MEMBER(pid)},
    {"tid", FIELD_TEXT, MEMBER(tid)},
    {"cat", FIELD_ANY, MEMBER(category)},
    {"dur", FIELD_NUMBER, MEMBER(duration), TIME},
    {"args", FIELD_ARGUMENTS, MEMBER(arguments)},
    {"id", FIELD_TEXT, MEMBER(id)},
    {"bind_id", FIELD_TEXT, MEMBER(id)},
    {"bp", FIELD_PARSED, MEMBER(binds_to_enclosing), parse_binding},
    {"sf", FIELD_TEXT, MEMBER(frame)},
    {"weight", FIELD_ANY, MEMBER(weight)},
    {"tdur", FIELD_NUMBER, MEMBER(thread_duration), TIME},
    {"flow_in", FIELD_PARSED, MEMBER(flows_in), json_parse_truth},
    {"flow_out", FIELD_PARSED, MEMBER(flows_out), json_parse_truth},
    {0},
};

static void clear(void *subject)
{
    struct chrome_event *event = subject;
    event->frame.length = event->weight.length = 0;
    event->lost_arguments = false;
    event->phase = '\0';
    event->name.length = event->category.length = event->arguments.length = 0;
    event->pid.length = event->tid.length = event->id.length = 0;
    event->id_is_local = event->binds_to_enclosing = event->flows_in = event->flows_out = false;
    event->time = event->duration = event->thread_duration = NO_TIME;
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

/* What an attempt to read an event does not take for JSON. Each includes those before it. */
enum leniency {
    STRICT,
    RAW_NAME,
    WITHOUT_ARGUMENTS
};

static bool read_unusual(struct json *json, struct slice key, void *subject, unsigned leniency)
{
    struct chrome_event *event = subject;
    if (leniency >= RAW_NAME && slice_is(key, "name")) {
        chrome_take_raw_name(json, &event->name);
    } else if (leniency >= WITHOUT_ARGUMENTS && slice_is(key, "args")) {
        event->lost_arguments = chrome_skip_raw_arguments(json);
    } else if (slice_is(key, "id2")) {
        read_scoped_id(json, event);
    } else {
        /* PyTorch does not escape the paths of Python frames, so "torch\nn" has no newline. */
        json->names_unescaped =
            slice_is(key, "name") && slice_is(bytes_slice(&event->category), "python_function");
        return false;
    }
    return true;
}

static void finish(struct json *json, void *event, bool has_members)
{
    (void)json;
    ((struct chrome_event *)event)->is_empty = !has_members;
}

const struct json_event_format chrome_events = {
    .size = sizeof(struct chrome_event),
    .fields = fields,
    .retries = WITHOUT_ARGUMENTS,
    .clear = clear,
    .read_unusual = read_unusual,
    .finish = finish,
};

struct slice chrome_argument(const struct chrome_event *event, const char *key)
{
    const struct arg arg = args_find(bytes_slice(&event->arguments), key);
    return arg_has_members(arg) ? slice_of("") : arg.value;
}
