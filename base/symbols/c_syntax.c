#include "base/symbols/c_syntax.h"

#include "base/file.h"

enum {
    LONGEST_PATH = 256 /* tokens */
};

static bool is_closer(const struct token *token, const char *text)
{
    return token->match < token && slice_is(token->text, text);
}

bool c_is_name(const struct token *token)
{
    return token_is_word(token) &&
           !token_is(token, "if", "else", "for", "while", "do", "switch", "case", "return", "goto",
                     "sizeof", "alignof", "new", "delete", "throw", "try", "catch", "constexpr",
                     "noexcept", "decltype", "operator");
}

const struct token *c_name_before(const struct token *open)
{
    return is_closer(open - 1, ">") ? token_before(open - 1) : open - 1;
}

const struct token *c_qualified_start(const struct token *name)
{
    while (token_is(name - 1, "::"))
        name = c_is_name(c_name_before(name - 1)) ? c_name_before(name - 1) : name - 1;
    return name;
}

/* Whether it is the brace of `a{n}` or `= {n}`, which lies within a statement. */
static bool opens_values(const struct token *brace)
{
    if (!token_is(brace, "{") || (!c_is_name(c_name_before(brace)) && !token_is(brace - 1, "=")))
        return false;
    for (const struct token *at = brace + 1; at < brace->match; at++)
        if (token_is(at, ";"))
            return false;
    return true;
}

const struct token *c_statement_start(const struct token *at)
{
    if (token_is(at, "}"))
        at = at->match;
    while (!token_is(at - 1, ";", "{", "}") || opens_values(MIN(at - 1, at[-1].match)))
        at--;
    return at;
}

const struct token *c_statement_end(const struct token *at)
{
    while (!token_is(at + 1, ";", "{", "}") || opens_values(MIN(at + 1, at[1].match)))
        at++;
    return at;
}

bool c_is_declared(const struct token *name)
{
    const struct token *before = name - 1;
    while (token_is(before, "*", "&", "&&", "const", "restrict", "__restrict", "__restrict__"))
        before--;
    /* double (*rows)[n] */
    if (token_is(before, "(") && before->match == name + 1 && token_is(before + 1, "*") &&
        token_is(name + 2, "=", "["))
        before--;
    if (token_is(before, ","))
        return (!before->parent || token_is(before->parent, "{")) &&
               !(before->parent && opens_values(before->parent));
    return (c_is_name(before) || is_closer(before, ">")) &&
           token_is(name + 1, "=", ";", ",", "(", ")", "[", "{");
}

bool c_declaration_has(const struct token *name, const char *const *words)
{
    const bool is_parameter = name->parent && token_is(name->parent, "(");
    for (const struct token *at = name - 1;
         !token_is(at, ";", "{", "}", "(") && !(is_parameter && token_is(at, ","));
         at = token_before(at))
        if (slice_is_any(at->text, words))
            return true;
    return false;
}

const struct token *c_initialised_by(const struct token *name)
{
    const struct token *at = c_qualified_start(name) - 1;
    while (token_is(at, ",") && (is_closer(at - 1, ")") || is_closer(at - 1, "}")))
        at = c_qualified_start(c_name_before(at[-1].match)) - 1;
    if (!token_is(at, ":"))
        return NULL;
    at -= token_is(at - 1, "noexcept") ? 2 : 1;
    if (!is_closer(at, ")"))
        return NULL;
    /* Not the ":" of a conditional expression, or of a label. */
    for (const struct token *before = at; !token_is(before, ";", "{", "}", "(");
         before = token_before(before))
        if (token_is(before, "?", "case"))
            return NULL;
    return at;
}

/* The name of the class that a brace opens. */
static const struct token *class_opened_by(const struct token *brace)
{
    for (const struct token *at = brace - 1; !token_is(at, ";", "{", "}", ")", "(", "=");
         at = token_before(at))
        if (token_is(at, "class", "struct", "union"))
            return at + 1;
    return NULL;
}

/* The ")" of the parameters of the function whose body a brace opens. */
static const struct token *parameters_before(const struct token *brace)
{
    const struct token *at = brace - 1;
    while (c_is_name(at) || token_is(at, "noexcept", "->", "::", "*", "&") || is_closer(at, ">"))
        at = token_before(at);
    if ((!is_closer(at, ")") && !is_closer(at, "}")) || class_opened_by(brace))
        return NULL;
    const struct token *name = c_name_before(at->match);
    if (c_is_name(name) && c_initialised_by(name))
        return c_initialised_by(name);
    const bool is_operator = token_is(name - 1, "operator") || token_is(name - 2, "operator");
    return token_is(at, ")") && (c_is_name(name) || token_is(name, "]") || is_operator) ? at : NULL;
}

/* A loop that is written with a macro looks like a function, so the outermost one counts. */
bool c_function_around(const struct token *at, struct c_function *function)
{
    *function = (struct c_function){0};
    for (; at; at = at->parent) {
        const bool is_brace = token_is(at, "{");
        if (is_brace && class_opened_by(at))
            break;
        const struct token *name = token_is_word(at) ? at : c_name_before(at);
        const struct token *close = c_is_name(name) ? c_initialised_by(name) : NULL;
        const struct token *body = !close && is_brace ? at : NULL;
        if (body)
            close = parameters_before(body);
        if (close)
            *function = (struct c_function){c_name_before(close->match), close->match, body};
        if (close && token_is(function->name, "]"))
            break;
    }
    return function->name != NULL;
}

const struct token *c_class_of(const struct c_function *function)
{
    const struct token *name = function->name;
    while (token_is(name - 1, "operator") || token_is(name - 2, "operator"))
        name--;
    if (token_is(name - 1, "::"))
        return c_name_before(name - 1);
    return name->parent && token_is(name->parent, "{") ? class_opened_by(name->parent) : NULL;
}

static bool defines_member(const struct source_file *file, struct slice class_name,
                           struct slice member)
{
    for (size_t index = 0; index < file->count; index++) {
        const struct token *at = &file->tokens[index];
        if (!slice_equals(at->text, member) || !at->parent || !token_is(at->parent, "{") ||
            !token_is(at + 1, ";", ",", "=", "[", "{"))
            continue;
        const struct token *owner = class_opened_by(at->parent);
        if (owner && slice_equals(owner->text, class_name))
            return !c_declaration_has(at, WORDS("static"));
    }
    return false;
}

bool c_has_member(struct source_files *files, const struct source_file *file,
                  const struct token *class_name, struct slice member)
{
    bool found = defines_member(file, class_name->text, member);
    char *folder = path_parent(file->path);
    struct bytes path = {0};
    for (size_t at = 0; at < file->includes.count && !found; at++) {
        path.length = 0;
        bytes_printf(&path, "%s/%.*s", folder, SLICE_ARGS(file->includes.items[at]));
        found =
            defines_member(source_files_get(files, bytes_string(&path)), class_name->text, member);
    }
    bytes_free(&path);
    free(folder);
    return found;
}

const struct token *c_path_start(const struct token *last)
{
    for (const struct token *at = last;; at -= 2) {
        while (is_closer(at, "]"))
            at = token_before(at);
        if (is_closer(at, ")"))
            return token_is(at->match + 1, "*") &&
                           (!c_is_name(token_before(at)) || c_is_declared(at - 1))
                       ? at->match
                       : NULL;
        if (!c_is_name(at))
            return NULL;
        if (!token_is(at - 1, ".", "->"))
            return c_qualified_start(at);
    }
}

const struct token *c_read_path(const struct token *first, const struct token *last,
                                struct holder *holder)
{
    if (first > last || last - first > LONGEST_PATH)
        return NULL;
    if (slice_ends_with(first->text, "_cast") && token_after(first + 1) == last->match)
        return c_read_path(last->match + 1, last - 1, holder);
    if (token_is(first, "(") && first->match < last && !token_is(first->match + 1, ".", "->", "["))
        return c_read_path(first->match + 1, last, holder);
    if (token_is(first, "*", "&")) {
        const struct token *root = c_read_path(first + 1, last, holder);
        holder_add_steps(holder, token_is(first, "*") ? "*" : "&");
        return root;
    }
    while (first + 2 <= last && token_is(first + 1, "::"))
        first += 2;
    const struct token *root = c_is_name(first) ? first : NULL;
    *holder = (struct holder){.root = label_printf("%.*s", SLICE_ARGS(first->text))};
    if (token_is(first, "("))
        root = c_read_path(first + 1, first->match - 1, holder);
    for (const struct token *at = token_after(first); at <= last; at = token_after(at)) {
        const char joint = token_is(at, ".") ? '.' : '>';
        if (token_is(at, "["))
            holder_add_steps(holder, "[");
        else if (token_is(at, ".", "->") && at < last)
            holder_add_member(holder, joint, (++at)->text);
        else
            return NULL;
    }
    return root;
}
