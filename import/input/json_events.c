#include "import/input/json_events.h"

#include "base/alloc.h"
#include "base/worker.h"
#include "import/input/json_shapes.h"
#include "store/args.h"

enum {
    EVENTS_IN_BATCH = 4096,
    EVENTS_WITHOUT_WORKER = 16,
    TEXT_IN_BATCH = 1 << 20,
    /* Events keep their buffers from batch to batch, unless they have grown past this. */
    LONGEST_KEPT_TEXT = 4096,
    LONGEST_EXAMPLE = 16 * 1024
};

struct gatherer {
    struct json *json;
    const struct json_event_format *format;
    struct json_shapes shapes;
    struct json_example example; /* the event that the general parser is in */
    bool is_typical;             /* its shape tells all that was done with it */
};

bool json_parse_truth(struct slice text, void *out)
{
    *(bool *)out = slice_is(text, "true");
    return true;
}

/* One event, by the general parser */

/* Consumes a scalar of `type`, and notes where it lies. A literal stays part of the shape. */
static bool read_scalar(struct gatherer *gatherer, const struct json_field *field,
                        enum json_type type, struct slice *text)
{
    const struct input *input = gatherer->json->input;
    const bool is_string = type == JSON_STRING;
    const uint64_t start = input_offset(input) - gatherer->example.offset + is_string;
    if (!json_scalar(gatherer->json, text))
        return false;
    const uint64_t end = input_offset(input) - gatherer->example.offset - is_string;
    gatherer->is_typical &=
        end < LONGEST_EXAMPLE && (type != JSON_LITERAL || !field || field->type == FIELD_ARGUMENTS);
    if (gatherer->is_typical && type != JSON_LITERAL)
        vec_push(&gatherer->example.scalars,
                 (struct json_scalar){field, is_string, start, end, 0, 0});
    return true;
}

/* Consumes any value, and appends it to a list of arguments. For NULL, it is skipped. */
static void read_argument(struct gatherer *gatherer, struct slice key, struct bytes *args)
{
    static const enum arg_type types[] = {
        [JSON_OBJECT] = ARG_OBJECT, [JSON_ARRAY] = ARG_ARRAY,     [JSON_STRING] = ARG_TEXT,
        [JSON_NUMBER] = ARG_NUMBER, [JSON_LITERAL] = ARG_LITERAL,
    };
    struct json *json = gatherer->json;
    const enum json_type type = json_peek(json);
    const bool is_object = type == JSON_OBJECT;
    struct slice text = slice_of("");
    if (args && args->length >= INPUT_LONGEST_RECORD)
        args = NULL;
    if (!is_object && type != JSON_ARRAY) {
        if (!read_scalar(gatherer, args ? gatherer->example.arguments : NULL, type, &text) || !args)
            return;
        args_add(args, types[type], key, text);
        if (gatherer->is_typical && type != JSON_LITERAL) {
            struct json_scalar *scalar = vec_last(&gatherer->example.scalars);
            scalar->argument_end = args->length - 1;
            scalar->argument_start = scalar->argument_end - text.length;
        }
    } else if (is_object ? json_enter_object(json) : json_enter_array(json)) {
        if (args)
            args_add(args, types[type], key, text);
        while (is_object ? json_next_member(json, &text) : json_next_element(json))
            read_argument(gatherer, text, args);
        if (args)
            args_end(args);
    }
}

static void read_field(struct gatherer *gatherer, const struct json_field *field, void *out)
{
    struct json *json = gatherer->json;
    const enum json_type type = json_peek(json);
    struct slice text = slice_of("");
    if (field->type == FIELD_ARGUMENTS && type == JSON_OBJECT) {
        gatherer->example.arguments = field;
        for (json_enter_object(json); json_next_member(json, &text);)
            read_argument(gatherer, text, out);
    } else if (field->type == FIELD_ARGUMENTS || field->type == FIELD_SKIPPED) {
        read_argument(gatherer, text, NULL);
    } else if (field->type == FIELD_ANY && type != JSON_STRING && type != JSON_NUMBER) {
        gatherer->is_typical = false;
        json_append_value(json, out);
    } else if (!read_scalar(gatherer, field, type, &text)) {
        return;
    } else if (!field->parse) {
        bytes_assign(out, type == JSON_LITERAL && slice_is(text, "null") ? slice_of("") : text);
    } else if (!field->parse(text, out)) {
        json_fail(json, "\"%s\" must be %s, not \"%.*s\"", field->key, field->expected,
                  SLICE_ARGS(text));
    }
}

/* Returns whether there were any. */
static bool read_members(struct gatherer *gatherer, char *event, unsigned retry)
{
    struct json *json = gatherer->json;
    const bool names_unescaped = json->names_unescaped;
    bool has_members = false;
    gatherer->format->clear(event);
    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key); has_members = true) {
        const struct json_field *field = gatherer->format->fields;
        while (field->key && (field->key[0] != key.data[0] || !slice_is(key, field->key)))
            field++;
        if (gatherer->format->read_unusual(json, key, event, retry))
            gatherer->is_typical = false;
        else
            read_field(gatherer, field, event + field->offset);
        json->names_unescaped = names_unescaped;
    }
    return has_members;
}

enum outcome {
    EVENT_READ,
    ARRAY_ENDED,
    EVENT_BROKEN
};

static enum outcome read_in_general(struct gatherer *gatherer, void *event)
{
    struct json *json = gatherer->json;
    struct json_example *example = &gatherer->example;
    example->offset = input_offset(json->input);
    example->scalars.count = 0;
    example->arguments = NULL;
    gatherer->is_typical = !json->at_first;
    if (!json_next_element(json))
        return ARRAY_ENDED;

    const struct json_trial trial = json_begin_trial(json);
    unsigned retry = 0;
    bool has_members;
    do
        has_members = read_members(gatherer, event, retry);
    while (json_stopped(json) && retry++ < gatherer->format->retries && json_retry(json, &trial));
    if (!json_end_trial(json))
        return EVENT_BROKEN;

    example->text = input_since(json->input, example->offset);
    if (gatherer->is_typical && has_members && retry == 0 && example->text.length &&
        example->text.length < LONGEST_EXAMPLE && json->broken_strings == trial.broken_strings)
        json_shapes_learn(&gatherer->shapes, example, event);
    gatherer->format->finish(json, event, has_members);
    return EVENT_READ;
}

static enum outcome read_event(struct gatherer *gatherer, void *event)
{
    struct json *json = gatherer->json;
    enum outcome outcome = EVENT_READ;
    gatherer->format->clear(event);
    if (json_shapes_read(&gatherer->shapes, json, event))
        gatherer->format->finish(json, event, true);
    else
        outcome = read_in_general(gatherer, event);
    return outcome == EVENT_READ && json_stopped(json) ? EVENT_BROKEN : outcome;
}

/* Batches: one is parsed while a worker, if there is one, translates the one before it. */

struct batch {
    const struct json_event_format *format;
    json_event_taker take;
    void *reader;
    char *events;
    size_t count;
    size_t used; /* the events that were ever filled, wholly or not */
    VEC(char *) long_events;
};

static void release_event(const struct json_event_format *format, char *event)
{
    for (const struct json_field *field = format->fields; field->key; field++)
        if (!field->parse)
            bytes_free((void *)(event + field->offset));
    if (format->release)
        format->release(event);
}

static void take_batch(void *subject)
{
    const struct batch batch = *(const struct batch *)subject;
    for (size_t at = 0; at < batch.count; at++)
        batch.take(batch.reader, batch.events + at * batch.format->size);
}

static enum outcome fill_batch(struct gatherer *gatherer, struct batch *batch, size_t capacity)
{
    while (batch->long_events.count)
        release_event(batch->format, batch->long_events.items[--batch->long_events.count]);
    const struct input *input = gatherer->json->input;
    const uint64_t start = input_offset(input);
    enum outcome outcome = EVENT_READ;
    size_t count = 0;
    for (uint64_t end = start; count < capacity && end - start < TEXT_IN_BATCH; count++) {
        char *event = batch->events + count * batch->format->size;
        outcome = read_event(gatherer, event);
        if (outcome != EVENT_READ)
            break;
        if (input_offset(input) - end > LONGEST_KEPT_TEXT)
            vec_push(&batch->long_events, event);
        end = input_offset(input);
    }
    batch->count = count;
    batch->used = MAX(batch->used, MIN(count + 1, capacity));
    return outcome;
}

bool json_read_events(struct json *json, const struct json_event_format *format,
                      json_event_taker take, void *reader)
{
    struct gatherer gatherer = {.json = json, .format = format};
    struct worker *worker = worker_hire();
    const size_t capacity = worker ? EVENTS_IN_BATCH : EVENTS_WITHOUT_WORKER;
    struct batch batches[2];
    for (size_t turn = 0; turn < COUNT_OF(batches); turn++)
        batches[turn] =
            (struct batch){format, take, reader, .events = alloc_zeroed(capacity, format->size)};
    enum outcome outcome = json_enter_array(json) ? EVENT_READ : ARRAY_ENDED;
    for (size_t turn = 0; outcome == EVENT_READ; turn = 1 - turn) {
        outcome = fill_batch(&gatherer, &batches[turn], capacity);
        worker_give(worker, take_batch, &batches[turn]);
    }
    worker_dismiss(worker);

    for (struct batch *batch = batches; batch < batches + COUNT_OF(batches); batch++) {
        for (size_t at = 0; at < batch->used; at++)
            release_event(format, batch->events + at * format->size);
        free(batch->events);
        vec_free(&batch->long_events);
    }
    vec_free(&gatherer.example.scalars);
    json_shapes_free(&gatherer.shapes);
    return outcome == ARRAY_ENDED;
}
