/* Regular expressions: POSIX's extended ones, with \d for a digit. */
#ifndef BASE_EXPRESSION_H
#define BASE_EXPRESSION_H

#include <regex.h>
#include <stdbool.h>

/* It refuses one that would take much memory. Unless it fails, release `regex` with regfree(). */
bool expression_compile(regex_t *regex, const char *pattern, bool ignores_case);

#endif
