/* Debug annotations, which are the arguments of an event. */
#include "import/formats/perfetto/reader.h"

#ifdef HAVE_LIBPROTOBUF_C

#include <inttypes.h>
#include <math.h>

#include "base/number.h"

enum {
    DEEPEST_ARGUMENT = 32
};

static const struct repair_kind unreadable = {
    "unreadable_arguments", "arguments are damaged, or nested too deeply; left out"};

static void add_integer(struct bytes *args, struct slice key, int64_t value)
{
    args_add(args, ARG_NUMBER, key, slice_of(label_printf("%" PRId64, value).text));
}

/* With as few digits as give the same number back. */
static void add_real(struct bytes *args, struct slice key, double value)
{
    struct label text = label_printf("%.15g", value);
    if (strtod(text.text, NULL) != value)
        text = label_printf("%.17g", value);
    if (isfinite(value))
        args_add(args, ARG_NUMBER, key, slice_of(text.text));
    else
        args_add(args, ARG_LITERAL, key,
                 slice_of(isnan(value) ? "NaN"
                          : value > 0  ? "Infinity"
                                       : "-Infinity"));
}

static void add_flag(struct bytes *args, struct slice key, bool value)
{
    args_add(args, ARG_LITERAL, key, slice_of(value ? "true" : "false"));
}

/* The form of dictionaries and arrays that older writers use. */
static void add_nested(struct perfetto_reader *reader, struct slice key, ProtobufCBinaryData bytes,
                       int depth)
{
    struct bytes *args = &reader->args;
    Perfetto__NestedValue *value = depth < DEEPEST_ARGUMENT
                                       ? perfetto__nested_value__unpack(NULL, bytes.len, bytes.data)
                                       : NULL;
    if (!value) {
        sink_repair(reader->sink, &unreadable, 1);
    } else if (value->has_int_value) {
        add_integer(args, key, value->int_value);
    } else if (value->has_double_value) {
        add_real(args, key, value->double_value);
    } else if (value->has_bool_value) {
        add_flag(args, key, value->bool_value);
    } else if (value->string_value) {
        args_add(args, ARG_TEXT, key, slice_of(value->string_value));
    } else {
        args_add(args, value->n_array_values ? ARG_ARRAY : ARG_OBJECT, key, slice_of(""));
        for (size_t at = 0; at < MIN(value->n_dict_keys, value->n_dict_values); at++)
            add_nested(reader, slice_of(value->dict_keys[at]), value->dict_values[at], depth + 1);
        for (size_t at = 0; at < value->n_array_values; at++)
            add_nested(reader, slice_of(""), value->array_values[at], depth + 1);
        args_end(args);
    }
    perfetto__nested_value__free_unpacked(value, NULL);
}

static bool add_scalar(struct bytes *args, const struct sequence *sequence, struct slice key,
                       const Perfetto__DebugAnnotation *value)
{
    if (value->has_int_value)
        add_integer(args, key, value->int_value);
    else if (value->has_uint_value)
        args_add(args, ARG_NUMBER, key, slice_of(label_printf("%" PRIu64, value->uint_value).text));
    else if (value->has_double_value)
        add_real(args, key, value->double_value);
    else if (value->has_bool_value)
        add_flag(args, key, value->bool_value);
    else if (value->has_pointer_value)
        args_add(args, ARG_TEXT, key,
                 slice_of(label_printf("0x%" PRIx64, value->pointer_value).text));
    else if (value->string_value)
        args_add(args, ARG_TEXT, key, slice_of(value->string_value));
    else if (value->has_string_value_iid)
        args_add(args, ARG_TEXT, key,
                 perfetto_interned(sequence, INTERNED_ARGUMENT_VALUE, value->string_value_iid));
    else if (value->legacy_json_value)
        args_add_guessed(args, key, slice_of(value->legacy_json_value));
    else
        return false;
    return true;
}

static void add_annotation(struct perfetto_reader *reader, const struct sequence *sequence,
                           ProtobufCBinaryData bytes, int depth)
{
    Perfetto__DebugAnnotation *value =
        depth < DEEPEST_ARGUMENT && reader->args.length < INPUT_LONGEST_RECORD
            ? perfetto__debug_annotation__unpack(NULL, bytes.len, bytes.data)
            : NULL;
    if (!value) {
        sink_repair(reader->sink, &unreadable, 1);
        return;
    }
    const struct slice key =
        value->name_iid ? perfetto_interned(sequence, INTERNED_ARGUMENT_NAME, value->name_iid)
                        : perfetto_text(value->name);
    reader->unread_fields += value->base.n_unknown_fields > 0;
    if (value->has_nested_value) {
        add_nested(reader, key, value->nested_value, depth);
    } else if (!add_scalar(&reader->args, sequence, key, value)) {
        const bool is_array = value->n_array_values > 0;
        args_add(&reader->args, is_array ? ARG_ARRAY : ARG_OBJECT, key, slice_of(""));
        for (size_t at = 0; at < (is_array ? value->n_array_values : value->n_dict_entries); at++)
            add_annotation(reader, sequence,
                           (is_array ? value->array_values : value->dict_entries)[at], depth + 1);
        args_end(&reader->args);
    }
    perfetto__debug_annotation__free_unpacked(value, NULL);
}

args_id perfetto_arguments(struct perfetto_reader *reader, const struct sequence *sequence,
                           const Perfetto__TrackEvent *event)
{
    reader->args.length = 0;
    for (size_t at = 0; at < event->n_debug_annotations; at++)
        add_annotation(reader, sequence, event->debug_annotations[at], 0);
    return reader->args.length ? sink_args(reader->sink, bytes_slice(&reader->args)) : 0;
}

#endif
