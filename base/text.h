/* UTF-8, and the rules that keep text from a trace from acting on whatever displays it. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/bytes.h"

enum {
    TEXT_REPLACEMENT = 0xfffd
};

/* Consumes one character of a non-empty slice. A malformed byte gives TEXT_REPLACEMENT. */
uint32_t text_take_character(struct slice *rest);

void text_append_character(struct bytes *out, uint32_t character);

/* Whether a terminal would obey the character: C0 and C1 codes, direction and line controls. */
bool text_is_control(uint32_t character);

/* Whether the locale that setlocale() chose encodes text as UTF-8. */
bool text_locale_is_utf8(void);

/*
 * Replaces `*character` by '?' unless it can be shown as it is, and returns the number of cells
 * that it then takes: 0, 1 or 2. Without `utf8`, only ASCII can be shown.
 */
int text_make_printable(uint32_t *character, bool utf8);

/* The cells that `text` takes after text_make_printable(). */
int text_width(const char *text, bool utf8);

/* Consumes up to a newline, or as many words as fit in `width` cells; at least one character. */
struct slice text_take_line(struct slice *rest, int width, bool utf8);

/* Appends `text` in a form that is safe for a terminal, on one line. */
void text_append_safe(struct bytes *out, const char *text, bool utf8);

/* Appends `text` as one CSV field that a spreadsheet will not take for a formula. */
void text_append_csv(struct bytes *out, const char *text);

/* Whether `text` holds `pattern`, literally or as a regular expression. Capitals make case count.
 */
bool text_matches(const char *text, const char *pattern);

#endif
