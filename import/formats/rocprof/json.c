/* The document has an object for each process, with tables of names and arrays of records. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/number.h"
#include "import/formats/common/json_trace.h"
#include "import/formats/rocprof/rocprof.h"

enum {
    AGENT_TYPE_GPU = 2
};

struct json_reader {
    struct rocprof_reader *common;
    struct json json;
    struct bytes text;
    struct bytes key;
};

/* A number, an address in hexadecimal, or an object that wraps one of those. */
static uint64_t read_number(struct json *json)
{
    uint64_t value = 0;
    struct slice text;
    if (json_peek(json) == JSON_OBJECT) {
        for (json_enter_object(json); json_next_member(json, &text);) {
            if (slice_is_any(text, WORDS("handle", "internal", "value")))
                value = read_number(json);
            else
                json_skip(json);
        }
    } else if (json_scalar(json, &text) && !slice_starts_with(text, "-") &&
               !(slice_starts_with(text, "0x") ? slice_take_hex(&text, &value)
                                               : number_parse_unsigned(text, &value))) {
        json_fail(json, "expected a whole number, not \"%.*s\"", SLICE_ARGS(text));
    }
    return value;
}

static string_id read_string(struct json_reader *reader)
{
    json_text(&reader->json, &reader->text);
    return sink_string(reader->common->sink, bytes_slice(&reader->text));
}

static void read_each(struct json_reader *reader, void (*read_element)(struct json_reader *))
{
    for (json_enter_array(&reader->json); json_next_element(&reader->json);)
        read_element(reader);
}

static void read_metadata(struct json_reader *reader)
{
    struct json *json = &reader->json;
    uint64_t pid = 0;
    struct bytes command = {0};
    struct bytes host = {0};
    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key);) {
        if (slice_is(key, "pid")) {
            pid = read_number(json);
        } else if (slice_is(key, "command")) {
            for (json_enter_array(json); json_next_element(json); bytes_append_byte(&command, ' '))
                json_append_value(json, &command);
        } else if (slice_is(key, "node")) {
            for (json_enter_object(json); json_next_member(json, &key);)
                json_append_value(json, slice_is(key, "hostname") ? &host : NULL);
        } else {
            json_skip(json);
        }
    }
    rocprof_describe_part(reader->common, pid, slice_trim(bytes_slice(&command)),
                          bytes_slice(&host));
    bytes_free(&command);
    bytes_free(&host);
}

static uint64_t read_memory_banks(struct json *json)
{
    uint64_t bytes = 0;
    for (json_enter_array(json); json_next_element(json);) {
        json_enter_object(json);
        for (struct slice key; json_next_member(json, &key);) {
            if (slice_is(key, "size_in_bytes"))
                bytes += read_number(json);
            else
                json_skip(json);
        }
    }
    return bytes;
}

static void read_agent(struct json_reader *reader)
{
    static const char *const keys[] = {"id", "type", "logical_node_type_id"};
    uint64_t capacity = 0;
    uint64_t values[COUNT_OF(keys)] = {0};
    json_enter_object(&reader->json);
    for (struct slice key; json_next_member(&reader->json, &key);) {
        const size_t at = slice_index_in(key, keys, COUNT_OF(keys));
        if (at < COUNT_OF(keys))
            values[at] = read_number(&reader->json);
        else if (slice_is(key, "mem_banks"))
            capacity = read_memory_banks(&reader->json);
        else
            json_skip(&reader->json);
    }
    if (values[1] == AGENT_TYPE_GPU)
        rocprof_define(reader->common, GPU_OF_AGENT, values[0], values[2] + 1);
    rocprof_define(reader->common, CAPACITY_OF_AGENT, values[0], capacity);
}

/* Reads an object, of which it keeps one number and one string. */
static string_id read_named(struct json_reader *reader, const char *id_key, const char *name_key,
                            uint64_t *id)
{
    string_id name = 0;
    json_enter_object(&reader->json);
    for (struct slice key; json_next_member(&reader->json, &key);) {
        if (slice_is(key, id_key))
            *id = read_number(&reader->json);
        else if (slice_is(key, name_key))
            name = read_string(reader);
        else
            json_skip(&reader->json);
    }
    return name;
}

static void read_symbol(struct json_reader *reader)
{
    uint64_t id = 0;
    const string_id name = read_named(reader, "kernel_id", "formatted_kernel_name", &id);
    rocprof_define(reader->common, NAME_OF_KERNEL, id, name);
}

static void read_message(struct json_reader *reader)
{
    struct rocprof_record record = {.kind = ROCPROF_MESSAGE};
    record.message = read_named(reader, "key", "value", &record.fields[FIELD_CORRELATION]);
    rocprof_add(reader->common, &record);
}

static void read_domain(struct json_reader *reader, uint32_t domain)
{
    struct json *json = &reader->json;
    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key);) {
        if (!slice_is(key, "operations")) {
            json_skip(json);
            continue;
        }
        json_enter_array(json);
        for (uint32_t operation = 0; json_next_element(json); operation++)
            rocprof_define(reader->common, NAME_OF_OPERATION, map_key(domain, operation),
                           read_string(reader));
    }
}

static void read_strings(struct json_reader *reader)
{
    json_enter_object(&reader->json);
    for (struct slice key; json_next_member(&reader->json, &key);) {
        if (slice_is(key, "buffer_records") && json_enter_array(&reader->json))
            for (uint32_t domain = 0; json_next_element(&reader->json); domain++)
                read_domain(reader, domain);
        else if (slice_is(key, "marker_api"))
            read_each(reader, read_message);
        else
            json_skip(&reader->json);
    }
}

static void read_extent(struct json_reader *reader, const char *name)
{
    args_begin_array(&reader->common->args, name);
    json_enter_object(&reader->json);
    for (struct slice axis; json_next_member(&reader->json, &axis);)
        args_add_number(&reader->common->args, "", "%" PRIu64, read_number(&reader->json));
    args_end(&reader->common->args);
}

static void read_argument(struct json_reader *reader)
{
    reader->key.length = reader->text.length = 0;
    json_enter_object(&reader->json);
    for (struct slice key; json_next_member(&reader->json, &key);)
        json_append_value(&reader->json, slice_is(key, "name")    ? &reader->key
                                         : slice_is(key, "value") ? &reader->text
                                                                  : NULL);
    args_add_guessed(&reader->common->args, bytes_slice(&reader->key), bytes_slice(&reader->text));
}

static void read_fields(struct json_reader *reader, struct rocprof_record *record)
{
    struct json *json = &reader->json;
    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key);) {
        slice_take_prefix(&key, "dst_");
        const size_t field = slice_index_in(key, rocprof_fields, FIELD_COUNT);
        if (field < FIELD_COUNT)
            record->fields[field] = read_number(json);
        else if (slice_is(key, "dispatch_info"))
            read_fields(reader, record);
        else if (slice_is(key, "grid_size") || slice_is(key, "workgroup_size"))
            read_extent(reader, slice_is(key, "grid_size") ? "grid" : "workgroup");
        else if (slice_is(key, "args") && json_peek(json) == JSON_ARRAY)
            read_each(reader, read_argument);
        else
            json_skip(json);
    }
}

/* ROCPROF_MESSAGE if the records of this array are not read. */
static enum rocprof_kind kind_of_array(struct slice name)
{
    if (slice_is(name, "kernel_dispatch"))
        return ROCPROF_KERNEL;
    if (slice_is(name, "memory_copy"))
        return ROCPROF_COPY;
    if (slice_is(name, "memory_allocation"))
        return ROCPROF_MEMORY;
    return slice_ends_with(name, "_api") ? ROCPROF_CALL : ROCPROF_MESSAGE;
}

static void read_arrays(struct json_reader *reader)
{
    struct json *json = &reader->json;
    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key);) {
        const struct label name = label_printf("%.*s", SLICE_ARGS(key));
        const enum rocprof_kind kind = kind_of_array(key);
        uint64_t unread = 0;
        for (json_enter_array(json); json_next_element(json);) {
            struct rocprof_record record = {.kind = kind};
            if (kind == ROCPROF_MESSAGE) {
                unread += json_skip(json);
                continue;
            }
            read_fields(reader, &record);
            if (!json_stopped(json))
                rocprof_add(reader->common, &record);
        }
        reading_note_unread(reader->common->reading, slice_of(name.text), unread);
    }
}

static void read_process(struct json_reader *reader)
{
    rocprof_begin_part(reader->common);
    json_enter_object(&reader->json);
    for (struct slice key; json_next_member(&reader->json, &key);) {
        if (slice_is(key, "metadata"))
            read_metadata(reader);
        else if (slice_is(key, "agents"))
            read_each(reader, read_agent);
        else if (slice_is(key, "strings"))
            read_strings(reader);
        else if (slice_is(key, "kernel_symbols"))
            read_each(reader, read_symbol);
        else if (slice_is(key, "buffer_records") || slice_is(key, "callback_records"))
            read_arrays(reader);
        else
            json_skip(&reader->json);
    }
}

void rocprof_read_json(struct rocprof_reader *common)
{
    struct json_reader reader = {.common = common, .json.input = common->reading->input};
    json_enter_object(&reader.json);
    for (struct slice key; json_next_member(&reader.json, &key);) {
        if (slice_is(key, "rocprofiler-sdk-tool"))
            read_each(&reader, read_process);
        else
            json_skip(&reader.json);
    }
    bytes_free(&reader.text);
    bytes_free(&reader.key);
    json_trace_finish(common->reading, &reader.json);
}
