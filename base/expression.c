/* Regular expressions, and the matching of searches and filters. */
#include "base/expression.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/vec.h"

enum {
    MOST_COPIES = 1 << 14
};

struct compiled {
    char *pattern;
    bool is_valid;
    regex_t regex;
};

static bool has_capital(const char *pattern)
{
    for (const char *at = pattern; *at; at += at[0] == '\\' && at[1] ? 2 : 1)
        if (isupper((unsigned char)*at))
            return true;
    return false;
}

/* A list such as [64, 3], or a name such as [memory], would match almost any text as a class. */
static bool may_be_expression(const char *pattern)
{
    const char *bracket = strchr(pattern, '[');
    if (strpbrk(pattern, "^$|*?\\") || (strchr(pattern, '+') && !strstr(pattern, "++")))
        return true;
    return bracket ? bracket > pattern && !strchr(bracket, ',') : strpbrk(pattern, ".{") != NULL;
}

/* regcomp() copies what + and {} repeat. If that holds a repeat too, the time grows as a square. */
static bool repeats_too_often(const char *pattern)
{
    double cost = 1;
    for (const char *at = pattern; (at = strpbrk(at, "?*+{")); at++) {
        const char *most = at + strspn(at + 1, "0123456789") + 1;
        const double copies =
            *at == '{' ? 1 + MAX(strtod(at + 1, NULL), strtod(most + (*most == ','), NULL)) : 2;
        if (at > pattern && strchr("?*+})", at[-1]))
            cost *= MAX(copies, 2) * MAX(copies, 2);
        else if (*at == '+' || *at == '{')
            cost *= copies;
    }
    return !(cost <= MOST_COPIES);
}

bool expression_compile(regex_t *regex, const char *pattern, bool ignores_case)
{
    if (repeats_too_often(pattern))
        return false;
    struct bytes posix = {0};
    for (struct slice rest = slice_of(pattern); rest.length;) {
        if (slice_take_prefix(&rest, "\\d")) {
            bytes_append_string(&posix, "[0-9]");
            continue;
        }
        const size_t length = rest.data[0] == '\\' && rest.length > 1 ? 2 : 1;
        bytes_append(&posix, (struct slice){rest.data, length});
        rest = slice_after(rest, length);
    }
    const int status = regcomp(regex, bytes_string(&posix),
                               REG_EXTENDED | REG_NOSUB | (ignores_case ? REG_ICASE : 0));
    bytes_free(&posix);
    return status == 0;
}

/* Keeps the last two, since a search of arguments tries one for keys and one for values. */
static const struct compiled *compiled_of(const char *pattern)
{
    static _Thread_local struct compiled kept[2];
    static _Thread_local size_t latest;
    for (size_t at = 0; at < COUNT_OF(kept); at++)
        if (kept[at].pattern && strcmp(kept[at].pattern, pattern) == 0)
            return &kept[latest = at];
    struct compiled *oldest = &kept[latest = !latest];
    if (oldest->is_valid)
        regfree(&oldest->regex);
    free(oldest->pattern);
    oldest->pattern = alloc_string(pattern);
    oldest->is_valid = expression_compile(&oldest->regex, pattern, !has_capital(pattern));
    return oldest;
}

bool text_matches(const char *text, const char *pattern)
{
    if (has_capital(pattern) ? strstr(text, pattern) : strcasestr(text, pattern))
        return true;
    const struct compiled *compiled = may_be_expression(pattern) ? compiled_of(pattern) : NULL;
    return compiled && compiled->is_valid && regexec(&compiled->regex, text, 0, NULL, 0) == 0;
}
