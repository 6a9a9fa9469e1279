#include "import/sink/roles.h"

#include <ctype.h>
#include <regex.h>
#include <strings.h>

#include "base/alloc.h"
#include "import/input/json.h"

struct rule {
    bool input;
    bool output;
    char *name; /* NULL for a pattern */
    regex_t pattern;
};

struct roles {
    VEC(struct rule *) rules;
};

/* The bracket expression's content for one of JavaScript's \d, \w and \s, or NULL. */
static const char *class_of(char letter)
{
    switch (tolower((unsigned char)letter)) {
    case 'd':
        return "0-9";
    case 'w':
        return "[:alnum:]_";
    case 's':
        return "[:space:]";
    default:
        return NULL;
    }
}

/* Maps use JavaScript's regular expressions. POSIX has other classes, and no (?:...) groups. */
static void translate_pattern(struct slice rest, struct bytes *out)
{
    bool in_brackets = false;
    while (rest.length) {
        if (!in_brackets && slice_take_prefix(&rest, "(?:")) {
            bytes_append_byte(out, '(');
            continue;
        }
        const bool escaped = rest.data[0] == '\\' && rest.length > 1;
        const char byte = rest.data[escaped];
        const char *members = escaped ? class_of(byte) : NULL;
        if (members && in_brackets)
            bytes_append_string(out, members);
        else if (members)
            bytes_printf(out, "[%s%s]", isupper((unsigned char)byte) ? "^" : "", members);
        else if (escaped && in_brackets)
            bytes_printf(out, "[.%c.]", byte);
        else
            bytes_append(out, (struct slice){rest.data, 1U + escaped});
        if (!escaped && (byte == '[' || byte == ']'))
            in_brackets = byte == '[';
        rest = slice_after(rest, 1U + escaped);
    }
}

static bool compile_pattern(struct json *json, const char *expression, regex_t *pattern)
{
    struct bytes translated = {0};
    translate_pattern(slice_of(expression), &translated);
    const int status = regcomp(pattern, bytes_string(&translated), REG_EXTENDED | REG_NOSUB);
    bytes_free(&translated);
    if (status == 0)
        return true;
    char cause[128];
    regerror(status, pattern, cause, sizeof cause);
    return json_fail(json, "cannot use the pattern \"%s\": %s (look-around is not supported)",
                     expression, cause);
}

/* Reads a name, or an object {"type": "regex", "expr": ...}. */
static void read_rule(struct json *json, struct roles *roles, struct rule rule)
{
    struct bytes text = {0};
    const bool is_pattern = json_peek(json) == JSON_OBJECT;
    if (is_pattern && json_enter_object(json)) {
        for (struct slice key; json_next_member(json, &key);)
            json_append_value(json, slice_is(key, "expr") ? &text : NULL);
    } else if (json_peek(json) == JSON_STRING) {
        json_append_value(json, &text);
    }
    if (text.length == 0)
        json_fail(json, "expected a name, or an object with a pattern as its \"expr\"");

    struct rule *added = NEW(struct rule);
    *added = rule;
    if (!json_stopped(json) && !is_pattern)
        added->name = bytes_release(&text);
    if (added->name ||
        (!json_stopped(json) && compile_pattern(json, bytes_string(&text), &added->pattern)))
        vec_push(&roles->rules, added);
    else
        free(added);
    bytes_free(&text);
}

static void read_lists(struct json *json, struct roles *roles)
{
    bool found = false;
    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key);) {
        const bool both = slice_is(key, "inout");
        const struct rule rule = {.input = both || slice_is(key, "in"),
                                  .output = both || slice_is(key, "out")};
        if (!rule.input && !rule.output) {
            json_skip(json);
            continue;
        }
        found = true;
        for (json_enter_array(json); json_next_element(json);)
            read_rule(json, roles, rule);
    }
    if (!found)
        json_fail(json, "this is no inputs/outputs map: it lacks \"in\", \"out\" and \"inout\"");
    json_finish(json);
    if (json->cut)
        input_fail(json->input, "the inputs/outputs map ends too soon");
}

struct roles *roles_read(const char *path, struct error *error)
{
    struct roles *roles = NEW(struct roles);
    struct input input;
    struct json json = {.input = &input};
    if (input_open(&input, path, NULL, error))
        read_lists(&json, roles);
    json_free(&json);
    input_close(&input);
    if (!error->failed)
        return roles;
    roles_free(roles);
    return NULL;
}

void roles_apply(const struct roles *roles, const char *name, struct buffer *buffer)
{
    /* As in the reference viewer: a member takes the role of its struct, in lower case. */
    char *subject = alloc_string(name);
    char *arrow = strstr(subject, "->");
    if (arrow)
        *arrow = '\0';
    for (char *letter = subject; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);

    for (size_t at = 0; at < roles->rules.count; at++) {
        const struct rule *rule = roles->rules.items[at];
        if (rule->name ? strcasecmp(rule->name, subject) == 0
                       : regexec(&rule->pattern, subject, 0, NULL, 0) == 0) {
            buffer->input = buffer->input || rule->input;
            buffer->output = buffer->output || rule->output;
        }
    }
    free(subject);
}

void roles_free(struct roles *roles)
{
    if (!roles)
        return;
    vec_each (struct rule *, rule, &roles->rules) {
        if (!(*rule)->name)
            regfree(&(*rule)->pattern);
        free((*rule)->name);
        free(*rule);
    }
    vec_free(&roles->rules);
    free(roles);
}
