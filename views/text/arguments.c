#include "views/text/arguments.h"

/* NaN and its like are no JSON, and become strings. */
static void put_args(struct json_writer *json, struct slice args, bool with_keys)
{
    for (struct arg arg; args_next(&args, &arg);) {
        const char *key = with_keys ? arg.key.data : NULL;
        if (arg.type == ARG_NUMBER ? arg_is_number(arg.value)
                                   : arg.type == ARG_LITERAL &&
                                         slice_is_any(arg.value, WORDS("true", "false", "null"))) {
            json_put_raw(json, key, arg.value.data);
            continue;
        }
        if (key)
            json_printf(json, "%s: ", key);
        if (!arg_has_members(arg)) {
            json_printf(json, "%s", arg.value.data);
            continue;
        }
        json_printf(json, arg.type == ARG_ARRAY ? "[" : "{");
        put_args(json, arg.value, arg.type == ARG_OBJECT);
        json_printf(json, arg.type == ARG_ARRAY ? "]" : "}");
    }
}

void arguments_put(struct json_writer *json, struct slice args)
{
    put_args(json, args, true);
}

void argument_append_json(struct bytes *out, struct arg arg)
{
    struct json_writer json = {.bytes = out, .depth = 1};
    json_printf(&json, arg.type == ARG_ARRAY ? "[" : "{");
    put_args(&json, arg.value, arg.type == ARG_OBJECT);
    json_printf(&json, arg.type == ARG_ARRAY ? "]" : "}");
}

bool argument_is_bookkeeping(struct arg arg)
{
    return slice_ends_with(arg.key, " id") ||
           slice_is_any(arg.key, WORDS("Ev Idx", "Sequence number", "correlation", "cbid", "queued",
                                       "seq", "op_id", "Trace name", "Trace iteration"));
}

void arguments_append(struct bytes *out, struct slice args)
{
    const char *separator = "";
    for (struct arg arg; args_next(&args, &arg);) {
        if (argument_is_bookkeeping(arg))
            continue;
        bytes_printf(out, "%s%s=", separator, arg.key.data);
        arg_append_value(out, arg);
        separator = "  ";
    }
}
