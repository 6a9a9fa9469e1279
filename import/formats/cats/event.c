/* Gathers the members of one event, and checks that none is missing. */
#include "base/alloc.h"
#include "base/number.h"
#include "import/formats/cats/cats.h"

static const char *const kind_names[CATS_UNKNOWN] = {
    [CATS_ACCESS] = "access",
    [CATS_SCOPE_ENTRY] = "scope_entry",
    [CATS_SCOPE_EXIT] = "scope_exit",
    [CATS_ALLOCATION] = "allocation",
    [CATS_DEALLOCATION] = "deallocation",
    [CATS_STATIC_ACCESS] = "DataAccessEvent",
    [CATS_STATIC_ALLOCATION] = "AllocationEvent",
    [CATS_STATIC_DEALLOCATION] = "DeallocationEvent",
};

static bool parse_unsigned(struct slice text, void *out)
{
    return number_parse_unsigned(text, out);
}

#define MEMBER(name) .offset = offsetof(struct cats_event, name)
#define UNSIGNED .parse = parse_unsigned, "a whole number from 0 to 2^64 - 1"

static const struct json_field fields[] = {
    {"funcname", FIELD_TEXT, MEMBER(function)},
    {"filename", FIELD_TEXT, MEMBER(file)},
    {"line", FIELD_NUMBER, MEMBER(line), UNSIGNED},
    {"col", FIELD_NUMBER, MEMBER(column), UNSIGNED},
    {"type", FIELD_TEXT, MEMBER(type)},
    {"buffer_name", FIELD_TEXT, MEMBER(buffer_name)},
    {"alloc_name", FIELD_TEXT, MEMBER(buffer_name)},
    {"buffer_id", FIELD_TEXT, MEMBER(buffer_id)},
    {"mode", FIELD_TEXT, MEMBER(mode)},
    {"id", FIELD_TEXT, MEMBER(scope_id)},
    {"size", FIELD_NUMBER, MEMBER(size), UNSIGNED},
    {"scope_type", FIELD_TEXT, MEMBER(scope_type)},
    {"conditional", FIELD_PARSED, MEMBER(conditional), json_parse_truth},
    {0},
};

static void clear(void *subject)
{
    struct cats_event *event = subject;
    event->type.length = event->function.length = event->file.length = 0;
    event->buffer_name.length = event->buffer_id.length = 0;
    event->scope_id.length = event->scope_type.length = event->mode.length = 0;
    event->line = event->column = 0;
    event->size = UNKNOWN;
    event->conditional = false;
    while (event->containers.count)
        bytes_free(&event->containers.items[--event->containers.count].name);
    event->subset.text.length = 0;
    event->subset = (struct subset){.text = event->subset.text};
}

static void release(void *subject)
{
    struct cats_event *event = subject;
    clear(event);
    vec_free(&event->containers);
    bytes_free(&event->subset.text);
}

/* Tracers from before 2025-05-27 write the kind of scope as a raw byte. */
static bool read_raw_scope_type(struct json *json, struct cats_event *event)
{
    static const char *const names[] = {"func", "loop", "cond", "para", "unst"};
    uint8_t byte;
    if (!json_take_raw_byte(json, &byte))
        return false;
    if (byte >= '0')
        byte -= '0';
    if (byte < COUNT_OF(names))
        bytes_assign(&event->scope_type, slice_of(names[byte]));
    else
        json_fail(json, "\"scope_type\" must be a name such as \"func\" or \"loop\"");
    return true;
}

static bool read_unusual(struct json *json, struct slice key, void *subject, unsigned retry)
{
    (void)retry;
    struct cats_event *event = subject;
    if (slice_is(key, "data") && json_peek(json) == JSON_ARRAY)
        cats_read_containers(json, event);
    else if (slice_is(key, "subset") && json_peek(json) == JSON_OBJECT)
        cats_read_subset(json, &event->subset);
    else
        return slice_is(key, "scope_type") && read_raw_scope_type(json, event);
    return true;
}

static const char *missing_member(const struct cats_event *event)
{
    const enum cats_event_kind kind = event->kind;
    if (kind == CATS_SCOPE_ENTRY || kind == CATS_SCOPE_EXIT)
        return event->scope_id.length ? NULL : "id";
    if (kind == CATS_STATIC_ACCESS)
        return event->buffer_name.length ? NULL : "alloc_name";
    if (kind == CATS_ACCESS && !event->mode.length)
        return "mode";
    if (kind <= CATS_DEALLOCATION && !event->buffer_id.length && !event->buffer_name.length)
        return "buffer_id";
    return kind == CATS_ALLOCATION && event->size == UNKNOWN ? "size" : NULL;
}

static void finish(struct json *json, void *subject, bool has_members)
{
    (void)has_members;
    struct cats_event *event = subject;
    event->kind =
        (enum cats_event_kind)slice_index_in(bytes_slice(&event->type), kind_names, CATS_UNKNOWN);
    const char *missing = missing_member(event);
    if (event->type.length == 0)
        json_fail(json, "this event has no \"type\", so it is no C.A.T.S. event");
    else if (missing)
        json_fail(json, "this %s%s has no \"%s\"", kind_names[event->kind],
                  event->kind < CATS_STATIC_ACCESS ? " event" : "", missing);
    vec_each (const struct container, container, &event->containers)
        if (event->kind == CATS_STATIC_ALLOCATION && container->size == UNKNOWN)
            json_fail(json, "the allocation of %.*s has no size",
                      SLICE_ARGS(bytes_slice(&container->name)));
}

const struct json_event_format cats_events = {
    .size = sizeof(struct cats_event),
    .fields = fields,
    .clear = clear,
    .read_unusual = read_unusual,
    .finish = finish,
    .release = release,
};
