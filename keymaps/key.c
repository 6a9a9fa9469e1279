#include "keymaps/key.h"

#include <ctype.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/vec.h"

static const struct {
    const char *name;
    key_press key;
} named_keys[] = {
    {"Tab", PRESS_TAB},
    {"Enter", PRESS_ENTER},
    {"Esc", PRESS_ESCAPE},
    {"Backspace", PRESS_BACKSPACE},
    {"Space", ' '},
    {"Up", PRESS_UP},
    {"Down", PRESS_DOWN},
    {"Left", PRESS_LEFT},
    {"Right", PRESS_RIGHT},
    {"S-Left", PRESS_SHIFT_LEFT},
    {"S-Right", PRESS_SHIFT_RIGHT},
    {"PgUp", PRESS_PAGE_UP},
    {"PgDn", PRESS_PAGE_DOWN},
    {"Home", PRESS_HOME},
    {"End", PRESS_END},
    {"Del", PRESS_DELETE},
    {"S-Tab", PRESS_BACK_TAB},
    {"C-Space", '\0'},
};

enum {
    LAST_COLUMN = (1 << (CLICK_ROW_SHIFT - CLICK_COLUMN_SHIFT)) - 1,
    LAST_ROW = UINT8_MAX
};

key_press key_click(uint64_t column, uint64_t row)
{
    return (key_press)(PRESS_CLICK | MIN(column, LAST_COLUMN) << CLICK_COLUMN_SHIFT |
                       MIN(row, LAST_ROW) << CLICK_ROW_SHIFT);
}

int key_click_column(key_press click)
{
    return (int)(click >> CLICK_COLUMN_SHIFT & LAST_COLUMN);
}

int key_click_row(key_press click)
{
    return (int)(click >> CLICK_ROW_SHIFT);
}

static bool is_named(struct slice text, const char *name)
{
    return text.length == strlen(name) && strncasecmp(text.data, name, text.length) == 0;
}

/* `name` is what stands between the angle brackets. */
static bool parse_name(struct slice name, key_press *key)
{
    for (size_t at = 0; at < COUNT_OF(named_keys); at++) {
        *key = named_keys[at].key;
        if (is_named(name, named_keys[at].name))
            return true;
    }
    if (is_named(name, "Lt") || is_named(name, "Gt")) {
        *key = is_named(name, "Lt") ? '<' : '>';
        return true;
    }
    if (slice_take_prefix(&name, "M-")) {
        if (name.length == 1)
            *key = (uint8_t)name.data[0];
        else if (slice_starts_with(name, "M-") || !parse_name(name, key))
            return false;
        *key |= PRESS_META;
        return true;
    }
    if (slice_take_prefix(&name, "C-")) {
        *key = name.length == 1 ? PRESS_CONTROL((key_press)name.data[0]) : 0;
        return name.length == 1 && isalpha((unsigned char)name.data[0]);
    }
    uint64_t number = 0;
    if (slice_take_prefix(&name, "Click-")) {
        uint64_t row = 0;
        const bool placed = slice_take_decimal(&name, &number) && slice_take_prefix(&name, ",") &&
                            slice_take_decimal(&name, &row);
        *key = key_click(number, row);
        return placed;
    }
    const bool numbered = slice_take_prefix(&name, "F") && slice_take_decimal(&name, &number);
    *key = PRESS_F1 + (key_press)number - 1;
    return numbered && name.length == 0 && number >= 1 && number <= 12;
}

key_press key_take(struct slice *rest)
{
    struct slice after = *rest;
    key_press key;
    if (slice_take_prefix(&after, "<") && slice_find(after, ">") &&
        parse_name(slice_take_until(&after, '>'), &key)) {
        *rest = after;
        return key;
    }
    key = (uint8_t)rest->data[0];
    *rest = slice_after(*rest, 1);
    return key;
}

struct label key_label(key_press key)
{
    if (key & PRESS_META)
        return label_printf("M-%s", key_label(key & ~(key_press)PRESS_META).text);
    for (size_t at = 0; at < COUNT_OF(named_keys); at++)
        if (named_keys[at].key == key)
            return label_printf("%s", named_keys[at].name);
    if (key >= PRESS_F1)
        return label_printf("F%u", (unsigned)(key - PRESS_F1 + 1));
    return key < ' ' ? label_printf("C-%c", (char)(key + 'a' - 1)) : label_printf("%c", (char)key);
}
