/* Matches the name that a user gives against that of a function. */
#ifndef BASE_SYMBOLS_FUNCTION_NAMES_H
#define BASE_SYMBOLS_FUNCTION_NAMES_H

#include "base/slice.h"

/* `name` may leave out namespaces, classes, modules, template arguments and parameters. */
static inline bool function_is_named(struct slice function, struct slice name)
{
    if (function.length == name.length && memcmp(function.data, name.data, name.length) == 0)
        return name.length > 0;
    const size_t size = strlen(" const");
    const size_t qualifier =
        function.length > size &&
                memcmp(function.data + function.length - size, " const", size) == 0
            ? size
            : 0;
    int depth = 0;
    for (size_t at = function.length - qualifier; at-- > 0;) {
        const char letter = function.data[at];
        const bool is_inside = (depth += letter == '>' || letter == ')' || letter == ']') > 0;
        depth -= is_inside && (letter == '<' || letter == '(' || letter == '[');
        if (is_inside)
            continue;
        if (!name.length)
            return letter == ':' || letter == ' ';
        if (letter != name.data[--name.length])
            return false;
    }
    return !name.length;
}

#endif
