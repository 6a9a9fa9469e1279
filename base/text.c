#include "base/text.h"

#include <langinfo.h>
#include <wchar.h>

static bool is_encodable(uint32_t character)
{
    return character <= 0x10ffff && (character < 0xd800 || character > 0xdfff);
}

/* The length of the sequence that `lead` starts, or 0 if it starts none. */
static size_t sequence_length(uint8_t lead)
{
    if (lead < 0x80)
        return 1;
    if (lead < 0xc0)
        return 0;
    if (lead < 0xe0)
        return 2;
    if (lead < 0xf0)
        return 3;
    return lead < 0xf8 ? 4 : 0;
}

uint32_t text_take_character(struct slice *rest)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)rest->data;
    const size_t length = sequence_length(bytes[0]);

    bool valid = length > 0 && length <= rest->length;
    uint32_t character = length == 1 ? bytes[0] : bytes[0] & (0x7fU >> length);
    for (size_t at = 1; valid && at < length; at++) {
        valid = (bytes[at] & 0xc0) == 0x80;
        character = character << 6 | (bytes[at] & 0x3fU);
    }
    valid = valid && character >= smallest[length] && is_encodable(character);
    *rest = slice_after(*rest, valid ? length : 1);
    return valid ? character : TEXT_REPLACEMENT;
}

void text_append_character(struct bytes *out, uint32_t character)
{
    static const uint32_t lead_marks[] = {0x00, 0xc0, 0xe0, 0xf0};
    if (!is_encodable(character))
        character = TEXT_REPLACEMENT;
    int following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    bytes_append_byte(out, (char)(lead_marks[following] | character >> (6 * following)));
    while (following-- > 0)
        bytes_append_byte(out, (char)(0x80 | ((character >> (6 * following)) & 0x3f)));
}

bool text_is_control(uint32_t character)
{
    const bool c0_or_c1 = character < 0x20 || (character >= 0x7f && character < 0xa0);
    const bool direction_mark = character == 0x061c || character == 0x200e || character == 0x200f;
    const bool separator_or_override = character >= 0x2028 && character <= 0x202e;
    const bool isolate = character >= 0x2066 && character <= 0x2069;
    return c0_or_c1 || direction_mark || separator_or_override || isolate;
}

bool text_locale_is_utf8(void)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

int text_make_printable(uint32_t *character, bool utf8)
{
    if (*character >= 0x20 && *character < 0x7f)
        return 1;
    const int width = utf8 && !text_is_control(*character) ? wcwidth((wchar_t)*character) : -1;
    if (width >= 0)
        return width;
    *character = '?';
    return 1;
}

int text_width(const char *text, bool utf8)
{
    int width = 0;
    for (struct slice rest = slice_of(text); rest.length;) {
        uint32_t character = text_take_character(&rest);
        width += text_make_printable(&character, utf8);
    }
    return width;
}

void text_append_safe(struct bytes *out, const char *text, bool utf8)
{
    for (struct slice rest = slice_of(text); rest.length;) {
        uint32_t character = text_take_character(&rest);
        text_make_printable(&character, utf8);
        text_append_character(out, character);
    }
}

void text_append_csv(struct bytes *out, const char *text)
{
    /* Spreadsheets pass over leading blanks, and some split at semicolons. */
    const char first = text[strspn(text, " ")];
    const bool like_formula = first != '\0' && strchr("=+-@", first);
    const bool quoted = strpbrk(text, "\",;") != NULL;

    if (quoted)
        bytes_append_byte(out, '"');
    if (like_formula)
        bytes_append_byte(out, '\'');
    for (struct slice rest = slice_of(text); rest.length;) {
        const uint32_t character = text_take_character(&rest);
        if (character == '"')
            bytes_append_byte(out, '"');
        text_append_character(out, text_is_control(character) ? '?' : character);
    }
    if (quoted)
        bytes_append_byte(out, '"');
}

struct slice text_take_line(struct slice *rest, int width, bool utf8)
{
    struct slice ahead = *rest;
    size_t length = 0;
    size_t at_last_space = 0;
    for (int used = 0; ahead.length && ahead.data[0] != '\n';) {
        if (ahead.data[0] == ' ')
            at_last_space = length;
        uint32_t character = text_take_character(&ahead);
        used += text_make_printable(&character, utf8);
        if (used > width && length > 0) {
            length = at_last_space ? at_last_space : length;
            break;
        }
        length = (size_t)(ahead.data - rest->data);
    }
    const struct slice line = {rest->data, length};
    *rest = slice_after(*rest, length);
    if (!slice_take_prefix(rest, "\n"))
        slice_take_prefix(rest, " ");
    return line;
}
