/*
 * PyTorch writes source lines and whole dictionaries into names and arguments without escaping
 * them. Such a value ends where the event's next member begins, or the next event.
 */
#include "import/formats/chrome/chrome.h"

enum {
    LONGEST_RAW_VALUE = 64 * 1024
};

static bool take_token(struct slice *rest, const char *token)
{
    slice_take_blanks(rest);
    return slice_take_prefix(rest, token);
}

static bool ends_member(struct slice after)
{
    if (take_token(&after, ","))
        return take_token(&after, "\"") &&
               slice_starts_with_any(after, WORDS("pid\":", "tid\":", "ph\":", "cat\":", "ts\":",
                                                  "dur\":", "args\":"));
    if (!take_token(&after, "}"))
        return false;
    return take_token(&after, "]") || (take_token(&after, ",") && take_token(&after, "{"));
}

/* Consumes from `opener` to a `closer` that ends a member. It never runs into another event. */
static struct slice take_raw(struct json *json, enum json_type opener, char closer)
{
    const bool starts_well = json_peek(json) == opener;
    input_need(json->input, LONGEST_RAW_VALUE);
    const struct slice text = json->input->unread;
    for (size_t at = 1; starts_well && at < MIN(text.length, (size_t)LONGEST_RAW_VALUE); at++) {
        if (text.data[at] == closer && ends_member(slice_after(text, at + 1)))
            return json_take_raw(json, at + 1);
        if (text.data[at] == '\0' ||
            slice_starts_with_any(slice_after(text, at), WORDS("\"ph\":", "\"ts\":")))
            break;
    }
    json_fail(json, "this value has no end");
    return slice_of("");
}

void chrome_take_raw_name(struct json *json, struct bytes *name)
{
    const struct slice quoted = take_raw(json, JSON_STRING, '"');
    if (quoted.length)
        bytes_assign(name, (struct slice){quoted.data + 1, quoted.length - 2});
    json->broken_strings += strpbrk(bytes_string(name), "\"\\\n") != NULL;
}

bool chrome_skip_raw_arguments(struct json *json)
{
    return take_raw(json, JSON_OBJECT, '}').length > 0;
}
